"""report.html and the notebooks' pages, as a reader meets them."""

import base64
import re
from datetime import date
from importlib.metadata import version
from pathlib import Path

import lxml.html
import pandas as pd
import pytest
from nbformat.v4 import new_markdown_cell

from erisk_helpers import Gallery, Run, compare, publish
from erisk_helpers.run.folder import RunFolder
from erisk_helpers.run.report import write_report

from .runs import decide_papers, erisk, reopen, score_papers, write_notebook

SMALL = pd.DataFrame({"system": ["A", "B"], "erde50": [1.0, 2.0]})
MARKUP = '<script>alert("x")</script> & <b>$x$</b>'


def read(file):
    return lxml.html.fromstring(file.read_text(encoding="utf-8"))


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


@pytest.fixture(scope="module")
def folder(path, tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    run = Run.start(path, str(root / "run"))
    score_papers(run)
    decide_papers(run)
    publish(results := reopen(run, "05"))
    results.table("tvt_table_5", SMALL, "The paper's Table 5.")
    prose = new_markdown_cell("The cost is $x^2$, and `$HOME` is code. See [04](04_policies.ipynb).")
    write_notebook(root / "in/04_policies.ipynb", parameters='labels = ""')
    write_notebook(root / "in/05_results.ipynb", prose, "print('<script>')")
    assert erisk("run", "--notebooks", root / "in", "--out", root / "run", "--corpus", path, "--labels", path) == 0
    return run.folder.path


@pytest.fixture(scope="module")
def page(folder):
    return read(folder / "report.html")


def test_the_result_is_a_sentence_and_every_row_has_a_paired_test(page, folder):
    tests = compare(Run.stored(folder).rivals(), "Min").set_index("system")
    sentence = text_of(page.find(".//blockquote"))
    assert f"Min's {tests['erde50']['Min']:.2f}" in sentence and f"{tests['erde50']['Best of papers']:.2f}" in sentence
    rows = [[text_of(cell) for cell in row] for row in page.find(".//tbody")]
    assert {row[0]: row[-1] for row in rows} == tests["verdict"].to_dict()
    assert {row[0] for row in rows} == set(pd.read_csv(folder / "tables/leaderboard.csv")["system"])
    assert "90 subjects, of whom 24 are positive" in text_of(page)


def test_the_papers_tables_can_be_saved_from_the_page_alone(page, folder):
    saved = {a.get("download"): base64.b64decode(a.get("href").partition(",")[2]) for a in page.xpath("//a[@download]")}
    for name in ("tvt_table_5.csv", "tvt_table_5.tex"):
        assert saved[name] == (folder / "tables" / name).read_bytes()
    assert "The paper's Table 5. Corpus: made-up." in text_of(page)


def test_it_says_how_to_repeat_the_run_with_no_path_and_no_id(page, folder, path):
    assert "erisk run --notebooks in -p labels made-up.parquet -p corpus made-up.parquet" in text_of(page)
    assert re.search(rf"{date.today()} with version {version('erisk-workbook')}, in \d+ seconds", text_of(page))
    source = (folder / "report.html").read_text(encoding="utf-8")
    assert not [secret for secret in ("_subject", str(folder.parent), str(Path(path).parent)) if secret in source]


def test_every_link_leads_to_a_page_and_nothing_needs_the_network(page, folder):
    assert "Made in 04 policies" in text_of(page) and "Made in 05 results" in text_of(page)
    for file in folder.rglob("*.html"):
        assert not read(file).xpath("//script | //link")
        for address in read(file).xpath("//@href | //@src"):
            assert address.startswith(("#", "data:")) or (file.parent / address).is_file()
    results = read(folder / "notebooks/05_results.html")
    assert len(results.xpath("//math")) == 1 and "$HOME" in text_of(results)


def test_users_text_stays_text(run):
    with run.folder.editing() as manifest:
        manifest["corpus"]["name"] = MARKUP
        manifest["corpus"]["about"] |= {"description": MARKUP, "notes": [MARKUP], "excluded": [MARKUP]}
    reopen(run, "05").table("tvt_table_5", pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
    page = read(write_report(run.folder))
    assert not page.xpath("//script | //b") and page.findtext(".//h1").endswith(MARKUP)
    assert [cell.text_content() for cell in page.xpath("//th | //td")] == [MARKUP, MARKUP]


def test_a_folder_with_no_run_yet_has_a_report(tmp_path):
    Gallery.open("00", run_dir=str(tmp_path)).table("toy_costs", SMALL, "A table.")
    assert "There is no result yet" in text_of(read(write_report(RunFolder(tmp_path))))
