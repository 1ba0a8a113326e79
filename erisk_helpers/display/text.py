"""Headings, and users' text made safe for each format."""

import html
import re
import unicodedata

import pandas as pd

HEADINGS = {name: name.upper() for name in ["erde5", "erde50", "f1", "auc", "p@10", "ndcg@10", "ndcg@100"]} | {
    "f_latency": "F-latency",
    "p_holm": "p (Holm)",
}
LATEX = {symbol: f"\\{symbol}" for symbol in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "-": "-{}",
    "≥": r"$\geq$",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "’": "'",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}


def heading(column: object) -> str:
    """Return a `column`'s name as a reader should see it."""
    return HEADINGS.get(str(column), str(column).replace("_", " "))


def html_text(text: str) -> str:
    """Return `text` as HTML in which neither a browser nor MathJax finds anything to interpret."""
    return html.escape(text).replace("$", "<span>$</span>")


def markdown_text(text: str) -> str:
    """Return `text` on one line, with nothing left in it for Markdown to interpret."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    """Return `text` as LaTeX. Letters that pdfLaTeX lacks are spelt as code points, so that it always compiles."""

    def spell(char: str) -> str:
        known = char.isprintable() and ord(char) < 256 and unicodedata.normalize("NFD", char)[0].isascii()
        return LATEX.get(char, char if known else f"[U+{ord(char):04X}]")

    return "".join(map(spell, text))


def csv_text(data: pd.DataFrame, exact: str = "threshold") -> str:
    """Return `data` as CSV, with four decimals in all but the column that must be `exact`.

    Text that a spreadsheet would run gets a leading apostrophe.
    """

    def disarm(texts: pd.Series | pd.Index) -> pd.Series | pd.Index:
        return texts.astype("str").str.replace(r"^(\s*[=+@-]|[\t\r])", r"'\1", regex=True)

    data = data.copy()
    for column in data.select_dtypes("floating").columns.difference([exact]):
        data[column] = data[column].round(4) + 0.0
    for column in data.select_dtypes(exclude=["number", "bool"]):
        data[column] = disarm(data[column])
    return data.set_axis(disarm(data.columns), axis="columns").to_csv(index=False, lineterminator="\n")
