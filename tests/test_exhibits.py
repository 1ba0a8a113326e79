"""Users' tables stay theirs, and their text stays text in every format."""

import io

import pandas as pd
import pytest
from lxml import html

from erisk_helpers import Gallery, InputError, Plot, Table, say
from erisk_helpers.display.looks import palette

from .runs import erisk

NASTY = ["=1+1", "<script>x</script>", r"$\frac{a$ & 50% #1 a_b ~^", "語😀", "[x]", "-2"]


def test_csv_disarms_formulas_but_not_numbers():
    csv = Table(pd.DataFrame({"term": NASTY, "weight": -1.23456})).csv("@corpus")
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


def test_a_label_that_looks_like_broken_maths_is_drawn_the_same_each_time(tmp_path):
    def drawn():
        data = pd.DataFrame({"term": [r"$\frac{a$", "_b"], "weight": [1.0, 2.0]})
        Gallery.open("00", run_dir=str(tmp_path)).figure("terms", data, "Terms.", "dots", x="weight", y="term")
        return [(tmp_path / f"figures/terms.{suffix}").read_bytes() for suffix in ("pdf", "png")]

    assert drawn() == drawn()


def bold(data):
    return [cell.text for cell in html.fromstring(Table(data)._repr_html_()).iter("b")]


def test_text_is_never_bold_and_nor_is_a_system_that_never_alerts():
    assert bold({"erde50": ["9.50*", "16.00", "12.10"]}) == []
    assert bold({"system": ["A", "Silent"], "erde5": [20.0, 16.0], "f1": [0.3, 0.0]}) == ["20.00", "0.30"]


def test_a_table_keeps_the_users_own_columns(run):
    data = pd.DataFrame(
        {"corpus": ["a"], "income_low": [1], "risk_high": ["yes"], "x": [1.0], "x_low": [0.5], "=A1": [2]}
    )
    shown = run.table("mine", data, "Mine.")
    stored = pd.read_csv(run.folder.path / "tables/mine.csv")
    assert stored.equals(data.rename(columns={"=A1": "'=A1"}).assign(run_corpus="made-up"))
    assert len(list(html.fromstring(shown._repr_html_()).iter("td"))) == data.shape[1]


def test_seaborn_and_matplotlib_calls_are_redrawn_in_another_style(run, tmp_path):
    data = pd.DataFrame({"x": [1, 2] * 2, "y": [1.0, 3, 2, 4], "system": ["A", "A", "B" * 80, "B" * 80]})
    plot = Plot("A title").lineplot(x="x", y="y", hue="system").fill_between("x", 0, "y", rows={"system": "A"})
    before, file = (
        run.figure("mine", data, "Mine.", plot.axhline(2, label="two")).png,
        run.folder.path / "figures/mine.png",
    )
    file.unlink()
    assert erisk("run", "--out", run.folder.path, "--redraw") == 0 and file.read_bytes() == before
    (tmp_path / "narrow.mplstyle").write_text("figure.figsize: 3.3, 2.2\nfigure.labelsize: 0")
    assert erisk("run", "--out", run.folder.path, "--redraw", "--style", tmp_path / "narrow.mplstyle") == 0
    assert int.from_bytes(file.read_bytes()[16:20]) == 660


def test_a_stored_plot_can_only_draw():
    with pytest.raises(InputError, match="no drawing call figure"):
        Plot.from_stored({"calls": [["figure", [], {}]]})
    with pytest.raises(InputError, match="only numbers, text"):
        Plot().lineplot(estimator=max)


def test_a_system_keeps_its_colour_in_any_company():
    alone, crowded = palette(["CSA-NB"]), palette(["Mine", "TVT-NB", "Yours", "CSA-NB"])
    assert alone["CSA-NB"] == crowded["CSA-NB"] and len(set(crowded.values())) == 4
