"""One table as plain text, HTML, Markdown, LaTeX and CSV."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import pandas as pd
from pandas.api.types import is_any_real_numeric_dtype, is_object_dtype

from ..checks import InputError
from ..measures import LOWER_IS_BETTER, MEASURES, TIMELINESS
from .text import csv_text, heading, html_text, latex_text, markdown_text

RANKED = {*MEASURES, *TIMELINESS, "auc", "p@10", "ndcg@10", "ndcg@100"}
NOT_CONTENDERS = ["Oracle", "Bayes", "Ideal observer"]  # they are told the answer
ROWS_TO_A_PAGE = 22
CELL = '<{0} style="text-align:{1}">{2}</{0}>'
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


@dataclass(repr=False)
class Table:
    """A DataFrame that shows whole and rounded.

    Args:
        data: Anything that makes a DataFrame. Its index shows too, unless it only counts from 0. Beside a column `x`,
            `x_low` and `x_high` show as its interval, and `x_note` follows its value.
        caption: A sentence above it.
        digits: The decimals to show.
        best: Put the best value of each measure in bold, on each corpus, among the systems that found a positive.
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
            raise InputError(f"This table has two columns called {data.columns[data.columns.duplicated()][0]}.")
        self.data = data.astype({column: "str" for column in data if is_object_dtype(data[column])})
        self._numbers = [column for column in data if is_any_real_numeric_dtype(data[column])]
        is_named = self.corpus in ("", "none") or "corpus" in data
        self.title = self.caption if is_named else f"{self.caption} Corpus: {self.corpus}."

    def __repr__(self) -> str:
        cells = self._cells(str, "{}", "{} {}")
        return f"{self.title}\n{cells.rename(columns=heading).to_string(index=False)}".lstrip("\n")

    def _repr_html_(self) -> str:
        layout = "<details><summary><i>{}</i></summary>{}</details>" if self.folded else "<p><i>{}</i></p>{}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{layout.format(html_text(self.title), self.html())}</div>'

    def html(self) -> str:
        """Return the table alone, with no caption, as HTML that scrolls sideways if it must."""
        cells = self._cells(html_text, "<b>{}</b>", '{}<br><small style="white-space:nowrap">{}</small>')
        sides = ["right" if column in self._numbers else "left" for column in cells]

        def row(texts: Iterable[str], tag: str = "td") -> str:
            return "<tr>{}</tr>".format("".join(map(CELL.format, repeat(tag), sides, texts)))

        return HTML_TABLE.format(row(map(html_text, map(heading, cells)), "th"), "".join(map(row, cells.to_numpy())))

    def markdown(self) -> str:
        """Return the table as Markdown, with its caption beneath."""
        cells = self._cells(markdown_text, "**{}**", "{} {}")
        rule = ["--:" if column in self._numbers else ":--" for column in cells]
        rows = [[markdown_text(heading(name)) for name in cells], rule, *cells.to_numpy()]
        return "".join(f"| {' | '.join(row)} |\n" for row in rows) + f"\n{markdown_text(self.title)}\n"

    def latex(self, label: str) -> str:
        """Return floats for booktabs and graphicx, as many as the rows need, under the label `tab:<label>`."""
        stacked = r"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{}\\[-.4ex]{{\scriptsize {}}}\end{{tabular}}"
        cells = self._cells(lambda text: f"{{{latex_text(text)}}}" if text else "", r"\textbf{}", stacked)
        columns = "".join(map(self._latex_column, cells))
        headings = [f"{{{latex_text(heading(name))}}}" for name in cells]
        head, *rows = (" & ".join(row) + " \\\\\n" for row in [headings, *cells.to_numpy()])
        caption, label = latex_text(self.title), rf"\label{{tab:{re.sub('[^A-Za-z0-9_-]', '-', label)}}}"
        text = "% Needs \\usepackage{booktabs,graphicx}\n"
        for start in range(0, len(rows), ROWS_TO_A_PAGE):
            text += LATEX_FLOAT % (caption, label, columns, head, "".join(rows[start : start + ROWS_TO_A_PAGE]))
            caption, label = "(Continued.)", ""
        return text

    def files(self, name: str) -> dict[str, str]:
        """Return the text of `<name>.tex` and `.csv`, whose last column is `run_corpus` if the table has a `corpus`."""
        stamp = "corpus"
        while stamp in self.data:
            stamp = f"run_{stamp}"
        stamped = self.data.assign(**{stamp: self.corpus or "none"})
        return {f"{name}.csv": csv_text(stamped), f"{name}.tex": self.latex(name)}

    def _latex_column(self, column: str) -> str:
        is_prose = any(len(text) > 36 for text in self._texts(column))
        return "r" if column in self._numbers else r"p{.42\linewidth}" if is_prose else "l"

    def _cells(self, escape: Callable[[str], str], bold: str, with_interval: str) -> pd.DataFrame:
        """Each cell as text. `bold` is the format of a best value, and `with_interval` of a value and its interval."""
        cells, joined = {}, list(self.hidden)
        for column in self.data:
            texts = list(map(escape, self._texts(column)))
            for row in self._best_rows(column):
                texts[row] = bold.format(texts[row])
            if (note := f"{column}_note") in self.data:
                texts = [text + escape(own) for text, own in zip(texts, self._texts(note), strict=True)]
                joined.append(note)
            if {column, *(ends := [f"{column}_low", f"{column}_high"])} <= set(self._numbers):
                rows = zip(texts, *map(self._texts, ends), strict=True)
                texts = [with_interval.format(text, escape(f"[{a}, {b}]")) if a else text for text, a, b in rows]
                joined += ends
            cells[column] = texts
        return pd.DataFrame(cells, dtype=object).drop(columns=joined)

    def _texts(self, column: str) -> list[str]:
        digits = 4 if column in ("p", "p_holm") else self.digits

        def spell(value: Any) -> str:
            if pd.isna(value):
                return ""
            if isinstance(value, float):
                return format(value, ".12g" if column == "threshold" else f"z.{digits}f").replace("-", "−")
            return ("yes" if value else "no") if isinstance(value, bool) else str(value)

        return list(map(spell, self.data[column].tolist()))

    def _best_rows(self, column: str) -> Iterable[int]:
        data, measure = self.data, column.split(" ")[0].lower()  # "AUC at 1" is an AUC
        if not (self.best and len(data) > 1 and measure in RANKED and column in self._numbers):
            return []
        contends = ~data.filter(["system"]).isin(NOT_CONTENDERS).any(axis="columns")
        contends &= (data.filter(["f1", "recall"]) != 0).all(axis="columns")
        values = data[column].astype(float).round(self.digits).where(contends)
        by_corpus = values.groupby(data.get("corpus", contends))
        return data.index[values == by_corpus.transform("min" if measure in LOWER_IS_BETTER else "max")]
