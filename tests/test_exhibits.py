"""Users' tables stay theirs, and their text stays text in every format."""

import io

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from lxml import html

import erisk_helpers
from erisk_helpers import FirstAlert, Gallery, InputError, Run, Table, publish, say

from .runs import tvt

NASTY = ["=1+1", "<script>x</script>", r"$\frac{a$ & 50% #1 a_b ~^", "語😀", "[x]", "-2"]


def test_csv_disarms_formulas_but_not_numbers():
    csv = Table(pd.DataFrame({"term": NASTY, "weight": -1.23456}), corpus="@corpus").files("terms")["terms.csv"]
    table = pd.read_csv(io.StringIO(csv))
    assert list(table["term"]) == ["'=1+1", *NASTY[1:5], "'-2"]
    assert set(table["weight"]) == {-1.2346} and set(table["corpus"]) == {"'@corpus"}


def test_html_shows_text_as_typed():
    page = html.fromstring(Table(pd.DataFrame({"term": NASTY}), NASTY[1])._repr_html_() + say(NASTY[1])._repr_html_())
    assert [cell.text_content() for cell in page.iter("td")] == NASTY and not list(page.iter("script"))


def test_latex_escapes_everything():
    latex = Table(pd.DataFrame({"term": NASTY})).latex("terms")
    assert r"{\$\textbackslash{}frac\{a\$ \& 50\% \#1 a\_b \textasciitilde{}\textasciicircum{}}" in latex
    assert "{[U+8A9E][U+1F600]}" in latex and "{[x]}" in latex


def test_the_best_is_bold_and_the_oracle_does_not_count():
    table = Table(pd.DataFrame({"system": ["Oracle", "A", "B"], "erde50": [0, 2.0, 3.0], "f1": [1, 0.4, 0.5]}))
    assert [bold.text for bold in html.fromstring(table._repr_html_()).iter("b")] == ["2.00", "0.50"]
    assert table.latex("x").count(r"\textbf") == 2 and r"\textbf{0.50}" in table.latex("x")


def bold(data):
    return [cell.text for cell in html.fromstring(Table(data)._repr_html_()).iter("b")]


def test_text_is_never_bold_and_nor_is_a_system_that_never_alerts():
    assert bold({"erde50": ["9.50*", "16.00", "12.10"]}) == []
    assert bold({"system": ["A", "Silent"], "erde5": [20.0, 16.0], "f1": [0.3, 0.0]}) == ["20.00", "0.30"]


def test_only_the_measure_that_policies_were_chosen_for_is_bold_and_the_caption_names_it():
    rows = {"system": ["A", "B", "Min"], "erde5": [20.0, 19.0, 16.0], "erde50": [9.0, 8.0, 12.0]}
    assert bold(rows | {"policy": ["dynamic", "dynamic", "static"]}) == ["8.00", "16.00"]
    assert bold(rows | {"policy": ["chosen", "chosen", "static"]}) == ["8.00"]
    assert bold(rows | {"aim": ["erde5", "erde5", ""]}) == ["16.00"]
    assert bold(rows | {"aim": ["erde50", "f1", "erde50"]}) == ["9.00"]
    assert Table(rows | {"aim": ["erde5", "erde5", ""]}).title == "Where a policy was chosen, it was for ERDE5."


def test_a_caption_says_that_only_the_test_is_corrected():
    effect = {"difference": [1.0], "difference_low": [0.5], "difference_high": [2.0]}
    assert "Only the test is corrected" in Table(effect | {"p_holm": [0.2]}).latex("x") and not Table(effect).title


def test_a_name_must_suit_every_system_of_files(run):
    def attempts(name):
        return [
            lambda: run.table(name, {"a": [1]}, "A."),
            lambda: run.figure(name, plt.figure()),
            lambda: run.sweep(name),
            lambda: run.trial(name, tvt(), FirstAlert(0.5)),
        ]

    for attempt in attempts("Auxiliary"):
        attempt()
    for name, message in {"Aux": "device", "nul.txt": "device", "COM1": "device", "auxiliary": "capitals"}.items():
        for attempt in attempts(name):
            with pytest.raises(InputError, match=message):
                attempt()


def test_a_table_keeps_the_users_own_columns(run):
    data = pd.DataFrame(
        {"corpus": ["a"], "income_low": [1], "risk_high": ["yes"], "x": [1.0], "x_low": [0.5], "=A1": [2]}
    )
    shown = run.table("mine", data, "Mine.")
    stored = pd.read_csv(run.folder.path / "tables/mine.csv")
    assert stored.equals(data.rename(columns={"=A1": "'=A1"}).assign(run_corpus="made-up"))
    assert len(list(html.fromstring(shown._repr_html_()).iter("td"))) == data.shape[1]


def test_a_system_keeps_its_colour_in_any_company():
    alone, crowded = erisk_helpers.colours(["CSA-NB"]), erisk_helpers.colours(["Mine", "TVT-NB", "Yours", "CSA-NB"])
    assert alone["CSA-NB"] == crowded["CSA-NB"] and len(set(crowded.values())) == 4


def test_a_label_that_looks_like_broken_maths_is_drawn_the_same_each_time(tmp_path):
    def drawn():
        with plt.style.context("erisk_helpers.display.style"):
            ax = pd.Series([1.0, 2.0], [r"$\frac{a$", "_b"]).plot.barh()
            Gallery.open("00", run_dir=str(tmp_path)).figure("terms", ax, "Terms.")
        return [(tmp_path / f"figures/terms.{suffix}").read_bytes() for suffix in ("pdf", "png")]

    assert drawn() == drawn()


def test_a_gallery_goes_on_when_a_run_starts_in_its_folder(path, tmp_path):
    gallery = Gallery.open("11", run_dir=str(tmp_path))
    Run.start(path, str(tmp_path), notebook="01").table("counts", {"y": [1]}, "Counts.")
    gallery.table("line", {"y": [1, 2]}, "A line.")
    gallery.figure("line", gallery.exhibit("line").plot())
    assert Run.stored(tmp_path).exhibit("line")["y"].tolist() == [1, 2]


def test_a_picture_does_not_outlive_its_numbers(run):
    for numbers, is_kept in [([1, 2], True), ([1, 3], False)]:
        run.table("line", {"y": [1, 2]}, "A line.")
        run.figure("line", run.exhibit("line").plot())
        run.table("line", {"y": numbers}, "A line.")
        assert (run.folder.path / "figures/line.png").exists() == is_kept
    with pytest.raises(InputError, match="takes a Matplotlib figure"):
        run.figure("line", run.exhibit("line"))


def test_an_unnamed_index_of_numbers_is_kept(run):
    run.table("by size", pd.DataFrame({"f1": [0.5, 0.6]}, index=[100, 3000]), "By size.")
    assert pd.read_csv(run.folder.path / "tables/by size.csv").iloc[:, 0].tolist() == [100, 3000]


def test_thresholds_that_are_nearly_equal_stay_apart_in_the_results(run):
    run.score(tvt())
    run.decide("sure", {"Mine": [FirstAlert(1), FirstAlert(0.99999)]})
    publish(run)
    assert sorted(pd.read_csv(run.folder.path / "tables/results.csv")["threshold"]) == [0.99999, 1]


def test_a_systems_name_brings_no_caveat(run):
    run.table("mine", {"system": ["DepressionDetector", "Detector"], "f1": [0.5, 0.6]}, "Mine.")
    assert r"\caption{Mine. Corpus: made-{}up.}" in (run.folder.path / "tables/mine.tex").read_text(encoding="utf-8")


def test_a_log_axis_is_maths_and_a_name_with_dollars_is_text(tmp_path):
    name = r"$\frac{a$"
    with plt.style.context("erisk_helpers.display.style"):
        _, ax = plt.subplots()
        ax.plot([0.001, 10], [name, "$5 or $6"], label=name)
        ax.set(xscale="log", title=name)
        ax.legend()
        Gallery.open("00", run_dir=str(tmp_path)).figure("terms", ax, "Terms.")
    assert all(tick.get_parse_math() for tick in ax.get_xticklabels())
    assert [tick.get_parse_math() for tick in ax.get_yticklabels()] == [False, False]
