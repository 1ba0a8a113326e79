"""One table as plain text, HTML, LaTeX and CSV."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype, is_object_dtype

from ..checks import InputError
from ..measures import LOWER_IS_BETTER, MEASURES, TIMELINESS
from .board import as_shown
from .shown import Shown
from .text import csv_text, heading, html_text, latex_text, without_maths

LOWEST_WINS = {*LOWER_IS_BETTER, "excess", "ratio"}  # these two are columns in run folders of format 1
HIGHEST_WINS = {*MEASURES, *TIMELINESS, "auc", "p@10", "ndcg@10", "ndcg@100"} - LOWEST_WINS
NOT_CONTENDERS = ["Oracle", "Bayes"]  # they are told the answer
LINES_TO_A_PAGE = 44


@dataclass(repr=False)
class Table(Shown):
    """A DataFrame that shows whole and rounded.

    Args:
        data: Anything that makes a DataFrame. Numbers in `x_low` and `x_high` become the interval of those in `x`.
            A leaderboard is shown in short, while `data` and the CSV keep all of it.
        caption: A sentence above it.
        digits: The decimals to show.
        best: Put the best value of each measure in bold, among the systems that found a positive.
        folded: Show only the caption until it is clicked.
    """

    data: Any
    caption: str = ""
    digits: int = 2
    best: bool = True
    folded: bool = False

    def __post_init__(self) -> None:
        data = pd.DataFrame(self.data)
        data.columns = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in data.columns]
        numbered = data.index.nlevels == 1 and data.index.name is None and is_numeric_dtype(data.index)
        data = data.reset_index(drop=numbered or data.empty, allow_duplicates=True).infer_objects()
        if data.columns.has_duplicates:
            raise InputError(f"This table has two columns called {data.columns[data.columns.duplicated()][0]}.")
        self.data = data.astype({column: "str" for column in data if is_object_dtype(data[column])})
        self._shown = as_shown(self.data)

    def __repr__(self) -> str:
        cells = self._cells(lambda value, interval, best: f"{value} {interval}".strip())
        return f"{self.caption}\n{cells.rename(columns=heading).to_string(index=False)}".lstrip("\n")

    def _repr_html_(self) -> str:
        caption = f"<i>{html_text(self.full_caption())}</i>"
        if self.folded:
            return without_maths(f"<details><summary>{caption}</summary>{self.html()}</details>")
        return without_maths(f"<p>{caption}</p>" * bool(self.full_caption()) + self.html())

    def words(self) -> list:
        """Return its headings, and every cell that is not a number."""
        return [*self.data.columns, *self.data.select_dtypes(exclude="number").to_numpy().ravel()]

    def full_caption(self) -> str:
        """Return the caption, with what bold means if anything is bold."""
        bold = any(self._is_best(column).any() for column in self._shown)
        left_out = not self._contends().all()
        meaning = f" Bold is the best in its column{', of the real systems that found a positive' * left_out}."
        return f"{self.caption}{meaning * bold}".strip()

    def html(self) -> str:
        """Return the table alone, with no caption, as HTML."""

        def cell(value: str, interval: str, best: bool) -> str:
            below = f'<br><small style="white-space:nowrap;opacity:.7">{interval}</small>' * bool(interval)
            return (f"<b>{html_text(value)}</b>" if best else html_text(value)) + below

        def aligned(column: str, markup: Any) -> Any:
            return f'<div style="text-align:{"right" if self._is_number(column) else "left"}">' + markup + "</div>"

        cells = self._cells(cell)
        cells = pd.DataFrame({aligned(name, html_text(heading(name))): aligned(name, cells[name]) for name in cells})
        with pd.option_context("display.max_colwidth", None):
            lines = cells.to_html(index=False, escape=False, border=0).splitlines()
        return "".join(line.strip() for line in lines)

    def latex(self, label: str) -> str:
        """Return floats for booktabs and graphicx, as many as the rows need, under the label `tab:<label>`."""

        def cell(value: str, interval: str = "", best: bool = False) -> str:
            text = rf"\textbf{{{latex_text(value)}}}" if best else f"{{{latex_text(value)}}}"
            below = rf"\\[-.4ex]{{\scriptsize {latex_text(interval)}}}"
            return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}{below}\end{{tabular}}" if interval else text

        def alignment(column: str) -> str:
            prose = self._texts(column).map(len).max() > 36
            return r"p{.42\linewidth}" if prose else "r" if self._is_number(column) else "l"

        cells = self._cells(cell)
        columns = "".join(map(alignment, cells))
        cells = cells.rename(columns=lambda name: cell(heading(name)))
        to_a_page = LINES_TO_A_PAGE // (2 if cells.shape[1] < self._shown.shape[1] else 1)
        lines = [r"% Needs \usepackage{booktabs,graphicx}"]
        for start in range(0, len(cells), to_a_page):
            caption = latex_text(self.full_caption() + (" (Continued.)" if start else ""))
            page = cells.iloc[start : start + to_a_page].style.hide(axis="index")
            lines += [
                r"\begin{table}[htbp]\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
                rf"\caption{{{caption}}}" + ("" if start else rf"\label{{tab:{label}}}"),
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                page.to_latex(column_format=columns, hrules=True).rstrip() + r"}\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def csv(self, corpus: str) -> str:
        """Return the table as CSV, with the `corpus` in a last column: `run_corpus` if the table has its own."""
        stamp = "corpus"
        while stamp in self.data:
            stamp = f"run_{stamp}"
        return csv_text(self.data.assign(**{stamp: corpus}))

    def _cells(self, write: Callable[[str, str, bool], str]) -> pd.DataFrame:
        """Each cell as `write(value, interval, is the best)`."""
        ends = {column: [f"{column}_low", f"{column}_high"] for column in self._shown}
        ends = {column: pair for column, pair in ends.items() if all(map(self._is_number, [column, *pair]))}
        cells = {}
        for column in self._shown.columns.drop([end for pair in ends.values() for end in pair]):
            intervals = pd.Series("", self._shown.index)
            if column in ends:
                low, high = map(self._texts, ends[column])
                intervals = ("[" + low + ", " + high + "]").where(low != "", "")
            cells[column] = list(map(write, self._texts(column), intervals, self._is_best(column)))
        return pd.DataFrame(cells, dtype=object)

    def _texts(self, column: str) -> pd.Series:
        values, digits = self._shown[column], 4 if column in ("p", "p_holm") else self.digits
        if is_float_dtype(values):
            style = "g" if column == "threshold" else f"z.{digits}f"
            texts = values.astype(float).map(lambda value: format(value, style).replace("-", "−"))
        elif is_bool_dtype(values):
            texts = values.map({True: "yes", False: "no"})
        else:
            texts = values.astype(object).map(str)
        return texts.astype(object).where(values.notna(), "")

    def _is_number(self, column: str) -> bool:
        return (
            column in self._shown and is_numeric_dtype(self._shown[column]) and not is_bool_dtype(self._shown[column])
        )

    def _contends(self) -> pd.Series:
        """Whether each row may be bold: its system is not told the answer, and it found a positive."""
        contends = ~self._shown.get("system", pd.Series("", self._shown.index)).isin(NOT_CONTENDERS)
        for found_any in filter(self._is_number, ["f1", "recall"]):
            contends &= self._shown[found_any].astype(float) != 0
        return contends

    def _is_best(self, column: str) -> pd.Series:
        measure = column.split(" ")[0].lower()  # "AUC at 1" is an AUC
        ranked = measure in LOWEST_WINS | HIGHEST_WINS and self._is_number(column)
        if not (self.best and ranked and len(self._shown) > 1):
            return pd.Series(False, self._shown.index)
        values = self._shown[column].astype(float).round(self.digits).where(self._contends())
        return values == (values.min() if measure in LOWEST_WINS else values.max())
