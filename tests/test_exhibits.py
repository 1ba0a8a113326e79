"""Users' text stays text in every format."""

import io

import pandas as pd
from lxml import html

from erisk_helpers import Gallery, Table, say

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
        Gallery("00", run_dir=str(tmp_path)).figure("terms", data, "Terms.", "dots", x="weight", y="term")
        return [(tmp_path / f"figures/terms.{suffix}").read_bytes() for suffix in ("pdf", "png")]

    assert drawn() == drawn()
