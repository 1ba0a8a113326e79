"""report.html, as a reader meets it on a screen, in the mail and on paper."""

import base64
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import lxml.html
import numpy as np
import pandas as pd
import pytest

from erisk_helpers import Run
from erisk_helpers.run.folder import RunFolder
from erisk_helpers.run.gallery import Gallery
from erisk_helpers.run.leaderboard import publish
from erisk_helpers.run.report import write_report
from erisk_helpers.support import caveats

from .runs import decide_papers, reopen, score_papers

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
SMALL = pd.DataFrame({"system": ["A", "B"], "erde50": [1.0, 2.0]})
MARKUP = '<script>alert("x")</script> & <b>$x$</b>'


def page_of(folder):
    return lxml.html.fromstring(write_report(RunFolder(Path(folder))).read_text(encoding="utf-8"))


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


def summary_of(page):
    return text_of(page.get_element_by_id("part:summary"))


def fold_of(page, name):
    return page.get_element_by_id(name).getparent()


def check_links(page):
    addresses = page.xpath("//@href | //@src")
    assert all(address.startswith(("#", "data:")) for address in addresses) and not page.xpath("//script | //link")
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {unquote(address[1:]) for address in addresses if address.startswith("#")} <= set(ids)


def check_report_with_verdicts(run_folder):
    """For a run of notebooks 01 to 05 on a corpus with the counts of eRisk 2017."""
    folder = RunFolder(Path(run_folder))
    page = lxml.html.fromstring((folder.path / "report.html").read_text(encoding="utf-8"))
    check_links(page)
    summary = summary_of(page)
    assert "887 subjects, 135 of them positive" in summary and "rest on 52 positive subjects" in summary
    assert "There is none yet" not in summary
    for name in ("results_finding", "claims_finding", "published_finding"):
        assert folder.note(f"exhibits/{name}")["caption"] in summary
        assert page.get_element_by_id(name).find_class("evidence")

    assert "open" in fold_of(page, "tvt_table_5").attrib and "open" in fold_of(page, "tvt_table_6").attrib
    # Min's ERDE50 is both published and ours here, and 8.17 is the paper's headline.
    assert text_of(fold_of(page, "tvt_table_5")).count("15.03") >= 2
    assert "8.17" in text_of(fold_of(page, "tvt_table_6"))

    verdicts = pd.read_csv(folder.path / "tables/published.csv")["verdict"].value_counts()
    cells = pd.Series([text_of(cell) for cell in fold_of(page, "published").iter("td")]).value_counts()
    assert verdicts["equal"] >= 5 and cells[verdicts.index].tolist() == verdicts.tolist()
    tally = re.findall(r"\d+", folder.note("exhibits/published_finding")["caption"])
    assert {str(count) for count in verdicts} <= set(tally)


@pytest.fixture(scope="module")
def full(path, tmp_path_factory):
    run = Run.start(path, str(tmp_path_factory.mktemp("report") / "run"))
    score_papers(run)
    decide_papers(run)
    results = reopen(run, "05")
    publish(results)
    results.table("short one", SMALL, "A short table.")
    results.finding("claims_finding", "No claim holds.")
    results.table("long", pd.DataFrame({"row": range(200)}), "A long table.")
    results.finding("results_finding", "Nothing beats Min.", evidence="leaderboard")
    results.finding("lost", "Its evidence was never made.", evidence="absent")
    reopen(run, "06").finding("paired_finding", "All may be chance.")
    return run.folder.path


@pytest.fixture(scope="module")
def page(full):
    return page_of(full)


def test_the_first_screen_says_what_this_is_and_gives_the_verdict_with_its_caveats(page, table):
    summary = summary_of(page)
    assert f"90 subjects, 24 of them positive, and {len(table):,} writings" in summary
    assert "does not say what they mean" in summary and "rest on 8 positive subjects" in summary
    for words in ("Temporal Variation of Terms", "UAM Cuajimalpa", "early risk detection error", "no diagnosis"):
        assert words in summary
    assert summary.index("Nothing beats Min.") < summary.index("No claim holds.") < summary.index("All may be chance.")


def test_exhibits_are_numbered_and_each_finding_leads_to_its_own_evidence(page):
    check_links(page)
    numbers = [text_of(number) for number in page.xpath("//summary/b")]
    assert len(numbers) >= 6 and numbers == [f"Exhibit {n}" for n in range(1, len(numbers) + 1)]
    for finding, evidence in {"claims_finding": "short~one", "results_finding": "leaderboard"}.items():
        (link,) = page.get_element_by_id(finding).find_class("evidence")
        assert link.get("href") == f"#{evidence}"
        assert link.text.lower().endswith(fold_of(page, evidence).findtext("summary/b").lower())
    assert not page.xpath("//*[@id='lost' or @id='paired_finding']/a")


def test_long_tables_are_folded_and_the_names_of_systems_are_pinned(page):
    is_open = {name: "open" in fold_of(page, name).attrib for name in ("leaderboard", "short~one", "results", "long")}
    assert is_open == {"leaderboard": True, "short~one": True, "results": False, "long": False}
    assert {"TVT-NB", "Min"} <= {text_of(cell) for cell in fold_of(page, "leaderboard").find_class("name")}


def test_every_file_can_be_saved_from_the_page_alone(page, full):
    saved = {a.get("download"): base64.b64decode(a.get("href").partition(",")[2]) for a in page.xpath("//a[@download]")}
    files = {file.name: file.read_bytes() for file in [*full.glob("tables/*"), *full.glob("figures/*.pdf")]}
    assert saved == files and {Path(name).suffix for name in saved} == {".csv", ".tex", ".pdf"}


def test_a_leak_and_what_is_out_of_date_come_before_all_else(run):
    score_papers(run)
    showing = reopen(run, "05")
    showing.finding("results_finding", f"A stale verdict on {len(showing.scores('TVT-NB'))} rows.")
    reopen(run, "01").finding("leak_finding", "Warning: length gives the label away.")
    score_papers(run, f=1)
    page = page_of(run.folder.path)
    assert re.match(r"1 tables.* Rerun notebook 05\. Warning: length gives", summary_of(page))
    assert "A stale verdict" not in text_of(page) and "There is none yet" in summary_of(page)
    reopen(run, "01").finding("leak_finding", "Length tells nothing.")
    assert "Length tells nothing" not in summary_of(page_of(run.folder.path))


def test_the_detectors_figures_carry_their_caveat_once(run):
    run.table("with", SMALL.assign(system=["Detector", "B"]), "A table.")
    run.table("said", SMALL.assign(system=["Detector", "B"]), caveats.DETECTOR)
    run.table("without", SMALL, "A table.")
    run.finding("detector_finding", "The Detector scores 1.00.")
    page = page_of(run.folder.path)
    times = [text_of(fold_of(page, name)).count(caveats.DETECTOR) for name in ("with", "said", "without")]
    assert times == [1, 1, 0] and summary_of(page).count(caveats.DETECTOR) == 1


def test_the_run_is_described_without_its_paths_or_its_subjects(table, path, tmp_path):
    left_out, labels = table["subject"].iloc[0], tmp_path / "private" / "labels.csv"
    labels.parent.mkdir()
    table[["subject", "label"]].drop_duplicates().to_csv(labels, index=False)
    run = Run.start(path, str(tmp_path / "run"), seed=3, labels=str(labels), exclude=left_out)
    with run.folder.editing() as manifest:
        used = {"labels": "private/labels.csv", "model": r"C:\private\model", "hub": "maker/model", "repeats": 4}
        manifest |= {"parameters": {"01_data_split": used}, "seconds": {"01_data_split": 8.1}}
        manifest["corpus"]["about"]["description"] = "Each subject is an invented writer."
    page = page_of(run.folder.path)
    made = text_of(page.get_element_by_id("part:run"))
    assert "Each subject is an invented writer." in summary_of(page)
    for words in ("Seed 3", "8.1 s", "repeats = 4", "labels = labels.csv", "hub = maker/model", "f = 4", "pandas ="):
        assert words in made
    assert run.corpus.about.notes and all(note in made for note in run.corpus.about.notes)
    source = (run.folder.path / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r"\w+_subject\d+", source)) == {left_out}
    assert not [place for place in ("private", str(tmp_path), str(Path(path).parent)) if place in source]


def test_a_corpus_with_all_of_erisks_counts_is_told_its_label(run):
    kinds = {"split": ["train", "train", "test", "test"], "label": [1, 0, 1, 0]}
    subjects = pd.DataFrame(kinds).loc[np.repeat(range(4), [83, 403, 52, 349])]
    subjects = subjects.assign(subject=range(887), group=range(887), writings=0)
    subjects.loc[~subjects.index.duplicated(), "writings"] = [30_851, 264_172, 18_706, 217_665]
    run.folder.save("subjects", subjects)
    assert "diagnosed with depression" in summary_of(page_of(run.folder.path))
    run.folder.save("subjects", subjects.assign(writings=10))
    assert "diagnosed with depression" not in summary_of(page_of(run.folder.path))


def test_sections_take_their_headings_from_the_notebooks_that_were_run(run):
    opening = {"cell_type": "markdown", "source": ["# 42 · My idea\n", "\n", "**Does it work?**\n"]}
    (run.folder.path / "notebooks").mkdir()
    (run.folder.path / "notebooks/42_idea.ipynb").write_text(json.dumps({"cells": [opening]}))
    (run.folder.path / "notebooks/43_half_saved.ipynb").write_text("{")
    for notebook in ("06", "42", "43", "my notes"):
        reopen(run, notebook).table(f"from {notebook}", SMALL, "A table.")
    page = page_of(run.folder.path)
    check_links(page)
    assert "06 Robustness 42 My idea 43 Half saved my notes" in text_of(page.find(".//nav"))
    assert text_of(page.get_element_by_id("notebook:42").find_class("question")[0]) == "Does it work?"


def test_users_text_stays_text(run):
    with run.folder.editing() as manifest:
        manifest["corpus"]["name"] = MARKUP
        manifest["corpus"]["about"] |= {"description": MARKUP, "notes": [MARKUP], "excluded": [MARKUP]}
    mine = reopen(run, MARKUP)
    mine.table("mine", pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
    mine.table("empty", pd.DataFrame(), "Nothing.")
    mine.finding("results_finding", MARKUP)
    page = page_of(run.folder.path)
    check_links(page)
    assert not page.xpath("//b[contains(., '$x$')]")
    assert [cell.text_content() for cell in fold_of(page, "mine").xpath(".//th | .//td")] == [MARKUP, MARKUP]
    assert page.findtext(".//h1").endswith(MARKUP) and summary_of(page).count(MARKUP) == 2


def test_a_folder_with_no_run_yet_has_a_report(tmp_path):
    Gallery.open("00", run_dir=str(tmp_path)).table("toy_costs", SMALL, "A table.")
    page = page_of(tmp_path)
    check_links(page)
    assert "No corpus has been read yet" in summary_of(page) and "open" in fold_of(page, "toy_costs").attrib


def test_a_released_folder_whose_figures_are_gone_shows_their_numbers(tmp_path):
    page = page_of(shutil.copytree(Path(__file__).parent / "fixtures/run-format-1", tmp_path / "run"))
    check_links(page)
    assert "A made-up finding." in text_of(page) and "false alarms" in text_of(fold_of(page, "erde_causes"))


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="needs Chromium and pdftotext")
def test_printing_keeps_every_column_of_every_table(full, tmp_path):
    folder = shutil.copytree(full, tmp_path / "run")
    numbers = np.arange(1000.25, 1040.25).reshape(2, 20)
    wide = pd.DataFrame(numbers).add_prefix("m")
    wide = pd.concat([wide, (wide - 500).add_suffix("_low"), (wide + 500).add_suffix("_high")], axis="columns")
    Run.stored(folder).table("wide", wide.assign(last="rightmost"), "Far wider than a page.", folded=True)
    page = page_of(folder)

    quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
    quiet += ["--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}"]
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    printing = ["--headless", f"--print-to-pdf={tmp_path / 'report.pdf'}", (folder / "report.html").as_uri()]
    subprocess.run([CHROMIUM, *quiet, *as_root, *printing], check=True, capture_output=True, timeout=120)
    reading = ["pdftotext", "-raw", tmp_path / "report.pdf", "-"]
    printed = subprocess.run(reading, check=True, capture_output=True, encoding="utf-8").stdout

    rows = ["".join(text_of(row).split()) for row in page.iter("tr")]
    on_paper = "".join(printed.split())
    assert len(rows) > 200 and any(row.endswith("rightmost") for row in rows)
    assert not [row for row in rows if row not in on_paper]
