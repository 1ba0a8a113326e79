"""One table as plain text, HTML, Markdown, LaTeX and CSV. Users' text stays text in each of them."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import repeat
from typing import Any

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_object_dtype

from ..errors import InputError
from ..measures import AIMS, LOWER_IS_BETTER, MEASURES, TIMELINESS

IN_CAPITALS = ["erde5", "erde50", "f1", "auc", "p@10", "ndcg@10", "ndcg@100"]
HEADINGS = {"f_latency": "F-latency", "p_holm": "p (Holm)"}
RANKED = MEASURES + TIMELINESS + IN_CAPITALS
NOT_CONTENDERS = ["Oracle", "Bayes", "Ideal observer"]  # they are told the answer
# The measure that a policy was chosen for, by what the column `aim` or `policy` says.
AIM_OF = {said: aim for aim in AIMS for said in (aim, f"chosen for {aim}")} | {"chosen": "erde50"}
ROWS_TO_A_PAGE = 22
CELL = '<{0} style="text-align:{1}">{2}</{0}>'
IN_SIGHT = "left;position:sticky;left:0;background:var(--jp-layout-color0,var(--pst-color-background,#fff))"
HTML_TABLE = '<div style="overflow-x:auto"><table class="dataframe"><thead>{}</thead><tbody>{}</tbody></table></div>'
LATEX_FLOAT = r"""\begin{table}[htbp]\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}
\caption{%s}%s
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%s}
\toprule
%s\midrule
%s\bottomrule
\end{tabular}}\end{table}
"""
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


@dataclass(repr=False)
class Table:
    """A DataFrame that shows whole and rounded.

    Args:
        data: Anything that makes a DataFrame. Its index shows too, unless it only counts from 0. Beside a column `x`,
            `x_low` and `x_high` show as its interval, and `x_note` follows its value.
        caption: A sentence above it.
        digits: The decimals to show.
        best: Put the best value of each measure in bold, on each corpus, among the systems that found a positive.
            Where a column `aim` or `policy` says that policies were chosen for one measure, no other is ranked.
            A column `x_contends` says for itself which rows may be best in `x`.
        folded: Show only the caption until it is clicked.
        hidden: Columns that only the CSV has.
        corpus: Its name follows the caption, and fills the CSV's last column.

    >>> Table({"system": ["Mine"], "f1": [0.5], "f1_low": [0.25], "f1_high": [0.75]})
    system                F1
      Mine 0.50 [0.25, 0.75]
    """

    data: Any
    caption: str = ""
    digits: int = 2
    best: bool = True
    folded: bool = False
    hidden: Sequence[str] = ()
    corpus: str = ""

    def __post_init__(self) -> None:
        data = pd.DataFrame(self.data)
        data.columns = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in data.columns]
        only_counts = data.index.name is None and data.index.equals(pd.RangeIndex(len(data)))
        data = data.reset_index(drop=only_counts, allow_duplicates=True).infer_objects()
        if data.columns.has_duplicates:
            raise InputError("This table has two columns of one name, or a column with the name of its index.")
        self.data = data.astype({column: "str" for column in data if is_object_dtype(data[column])})
        self._numbers = [column for column in data if is_any_real_numeric_dtype(data[column])]
        self._texts = {column: self._spell(column) for column in data}
        self._aims = data.get("aim", data.get("policy", pd.Series(index=data.index))).map(AIM_OF)
        self.title = self.caption
        aims = self._aims.dropna().unique()
        if len(aims) and len(set(data) & set(RANKED)) > 1:
            self.title += f" Where a policy was chosen, it was for {' or '.join(map(heading, aims))}."
        if "p_holm" in data and "difference_low" in data:
            self.title += " Only the test is corrected for the number of rows, and not the intervals."
        if self.corpus not in ("", "none") and "corpus" not in data:
            self.title += f" Corpus: {self.corpus}."
        self.title = self.title.lstrip()

    def __repr__(self) -> str:
        rows = self._cells(str, "{}", "{} {}").to_string(index=False, header=False)
        return f"{self.title}\n{rows}".lstrip("\n")

    def _repr_html_(self) -> str:
        layout = "<details><summary><i>{}</i></summary>{}</details>" if self.folded else "<p><i>{}</i></p>{}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{layout.format(html_text(self.title), self.html())}</div>'

    def html(self) -> str:
        """Return the table alone, with no caption, as HTML that scrolls sideways under its first column if it must."""
        cells = self._cells(html_text, "<b>{}</b>", '{}<br><small style="white-space:nowrap">{}</small>')
        sides = [IN_SIGHT, *("right" if column in self._numbers else "left" for column in cells.columns[1:])]

        def row(texts: Iterable[str], tag: str = "td") -> str:
            return "<tr>{}</tr>".format("".join(map(CELL.format, repeat(tag), sides, texts)))

        head, *rows = cells.to_numpy()
        return HTML_TABLE.format(row(head, "th"), "".join(map(row, rows)))

    def markdown(self) -> str:
        """Return the table as Markdown, with its caption beneath."""
        cells = self._cells(markdown_text, "**{}**", "{} {}")
        rule = ["--:" if column in self._numbers else ":--" for column in cells]
        head, *rows = cells.to_numpy()
        lines = "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *rows])
        return f"{lines}\n{markdown_text(self.title)}\n"

    def latex(self, label: str) -> str:
        """Return floats for booktabs and graphicx, as many as the rows need, under the label `tab:<label>`."""
        stacked = r"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{}\\[-.4ex]{{\scriptsize {}}}\end{{tabular}}"
        cells = self._cells(lambda text: f"{{{latex_text(text)}}}" if text else "", r"\textbf{}", stacked)
        columns = "".join(map(self._latex_column, cells))
        head, *rows = (" & ".join(row) + " \\\\\n" for row in cells.to_numpy())
        caption = latex_text(self.title)
        label = rf"\label{{tab:{re.sub('[^A-Za-z0-9_-]', '-', label)}}}"
        text = "% Needs \\usepackage{booktabs,graphicx}\n"
        for start in range(0, len(rows), ROWS_TO_A_PAGE):
            text += LATEX_FLOAT % (caption, label, columns, head, "".join(rows[start : start + ROWS_TO_A_PAGE]))
            caption = "(Continued.)"
            label = ""
        return text

    def files(self, name: str) -> dict[str, str]:
        """Return the text of `<name>.tex` and `.csv`, whose last column is `run_corpus` if the table has a `corpus`."""
        stamp = "corpus"
        while stamp in self.data:
            stamp = f"run_{stamp}"
        stamped = self.data.assign(**{stamp: self.corpus or "none"})
        return {f"{name}.csv": csv_text(stamped), f"{name}.tex": self.latex(name)}

    def _latex_column(self, column: str) -> str:
        is_prose = any(len(text) > 36 for text in self._texts[column])
        return "r" if column in self._numbers else r"p{.42\linewidth}" if is_prose else "l"

    def _cells(self, escape: Callable[[str], str], bold: str, with_interval: str) -> pd.DataFrame:
        """Return a row of headings and then the cells, as text.

        `bold` is the format of a best value, and `with_interval` of a value and its interval.
        """
        cells = {}
        joined = list(self.hidden)
        for column in self.data:
            note, low, high = f"{column}_note", f"{column}_low", f"{column}_high"
            texts = list(map(escape, self._texts[column]))
            for row in self._best_rows(column):
                texts[row] = bold.format(texts[row])
            if note in self._texts:
                texts = [text + escape(own) for text, own in zip(texts, self._texts[note], strict=True)]
                joined.append(note)
            if {column, low, high}.issubset(self._numbers):
                rows = zip(texts, self._texts[low], self._texts[high], strict=True)
                texts = [with_interval.format(text, escape(f"[{a}, {b}]")) if a else text for text, a, b in rows]
                joined += [low, high]
            cells[column] = [escape(heading(column)), *texts]
        return pd.DataFrame(cells, range(len(self.data) + 1), dtype=object).drop(columns=joined, errors="ignore")

    def _spell(self, column: str) -> list[str]:
        digits = 4 if column in ("p", "p_holm") else self.digits

        def spell(value: Any) -> str:
            if pd.isna(value):
                return ""
            if isinstance(value, float):
                return format(value, ".12g" if column == "threshold" else f"z.{digits}f").replace("-", "−")
            return ("yes" if value else "no") if isinstance(value, bool) else str(value)

        return list(map(spell, self.data[column].tolist()))

    def _best_rows(self, column: str) -> Iterable[int]:
        data = self.data
        measure = column.split(" ")[0].lower()  # "AUC at 1" is an AUC
        if not (self.best and len(data) > 1 and measure in RANKED and column in self._numbers):
            return []
        if self._aims.any() and measure not in self._aims.mode().tolist():
            return []
        contends = data.get(f"{column}_contends", (data.filter(["f1", "recall"]) != 0).all(axis="columns"))
        contends = contends & (self._aims.fillna(measure) == measure)
        contends &= ~data.filter(["system", "verdict"]).isin([*NOT_CONTENDERS, "not tested"]).any(axis="columns")
        values = data[column].astype(float).round(self.digits).where(contends)
        by_corpus = values.groupby(data.get("corpus", contends))
        return data.index[values == by_corpus.transform("min" if measure in LOWER_IS_BETTER else "max")]


def heading(column: str) -> str:
    """Return a `column`'s name as a reader should see it."""
    return column.upper() if column in IN_CAPITALS else HEADINGS.get(column, column.replace("_", " "))


def html_text(text: str) -> str:
    """Return `text` as HTML in which neither a browser nor MathJax finds anything to interpret."""
    return html.escape(text).replace("$", "<span>$</span>")


def markdown_text(text: str) -> str:
    """Return `text` on one line, with nothing left in it for Markdown to interpret."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    """Return `text` as LaTeX."""
    return "".join(map(latex_character, text))


@cache
def latex_character(char: str) -> str:
    """Return a `char` as LaTeX. One that pdfLaTeX lacks is spelt as its code point, so that a table always compiles."""
    known = char.isprintable() and ord(char) < 256 and unicodedata.normalize("NFD", char)[0].isascii()
    return LATEX.get(char, char if known else f"[U+{ord(char):04X}]")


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
