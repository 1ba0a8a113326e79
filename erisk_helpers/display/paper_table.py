"""A table for a paper, as LaTeX, Markdown or CSV: a row for each corpus and system, and a column for each measure."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from ..measures import LOWER_IS_BETTER
from .table import NOT_CONTENDERS
from .text import csv_text, heading, latex_text

DIGITS = 2
MARKS = {"better": "†", "worse": "‡"}
LATEX_MARKS = {"†": r"$^\dagger$", "‡": r"$^\ddagger$"}
SIGNATURE = "Written by `erisk table`, which may write over it."
# What each kind of file looks like while it holds one of these tables, and nothing else.
WHOLE_FILE = {
    ".tex": rf"% {re.escape(SIGNATURE)}(?:(?!\\end{{table}})[\s\S])*\\end{{table}}\s*",
    ".md": rf"<!-- {re.escape(SIGNATURE)} -->\n\n(\|.*\n)+\n.*\s*",
    ".csv": r"corpus,system(,(\w+),\2_sd)+\n[\s\S]*",
}


@dataclass
class PaperTable:
    """Pooled results, as an author wants them shown.

    Args:
        results: The `mean`, `sd`, `verdict` and `finds_any` of each `corpus`, `system` and `measure`.
        names: The author's name for each system to show, in the order of the rows.
        caption: What the numbers and the marks mean.
    """

    results: pd.DataFrame
    names: dict[str, str]
    caption: str

    def csv(self) -> str:
        """Return each corpus and system, with each measure's mean and, as `MEASURE_sd`, its standard deviation."""
        rows = self._rows()
        columns: dict[str, pd.Series] = {}
        for measure, own in rows.groupby("measure", sort=False):
            own = own.set_index(["corpus", "system"])
            columns |= {measure: own["mean"], f"{measure}_sd": own["sd"]}
        return csv_text(pd.DataFrame(columns).reset_index())

    def markdown(self) -> str:
        """Return the table as Markdown, with its caption beneath."""
        cells = self._cells(markdown_text, "**{}**")
        rule = [":--" if column in ("corpus", "system") else "--:" for column in cells]
        lines = ["| " + " | ".join(row) + " |" for row in [map(heading, cells), rule, *cells.to_numpy()]]
        return "\n".join([f"<!-- {SIGNATURE} -->", "", *lines, "", markdown_text(self.caption), ""])

    def latex(self, label: str) -> str:
        """Return a float for booktabs and graphicx, under the label `tab:<label>`."""
        cells = self._cells(marked_latex, r"\textbf{{{}}}")
        alignment = "".join("l" if column in ("corpus", "system") else "r" for column in cells)
        label = re.sub(r"[^A-Za-z0-9_-]", "-", label)
        lines = [
            rf"% {SIGNATURE} Needs \usepackage{{booktabs,graphicx}}",
            r"\begin{table}[htbp]\centering\small\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{marked_latex(self.caption)}}}\label{{tab:{label}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}\toprule",
            " & ".join(latex_text(heading(column)) for column in cells) + r" \\",
        ]
        for place, (first, *rest) in enumerate(cells.to_numpy()):
            if place % len(self.names) == 0:
                lines.append(r"\midrule")
            lines.append(" & ".join([f"{{{first}}}", *rest]) + r" \\")  # a bare [ or * would join the line before
        return "\n".join([*lines, r"\bottomrule\end{tabular}}", r"\end{table}", ""])

    def plain(self) -> str:
        """Return the table and its caption for a terminal, with stars for bold."""
        return f"{self._cells(str, '*{}*').rename(columns=heading).to_string(index=False)}\n\n{self.caption}"

    def _rows(self) -> pd.DataFrame:
        """The results to show, in order and under the author's names, with whether each is the `best`."""
        order = pd.MultiIndex.from_product([self.results["corpus"].unique(), self.names], names=["corpus", "system"])
        rows = order.to_frame(index=False).merge(self.results)
        contends = rows["finds_any"] & ~rows["system"].isin(NOT_CONTENDERS) & (len(self.names) > 1)
        as_shown = rows["mean"].map(lambda mean: round(mean, DIGITS)).where(contends)
        merit = as_shown.where(~rows["measure"].isin(LOWER_IS_BETTER), -as_shown)
        best = merit == merit.groupby([rows["corpus"], rows["measure"]]).transform("max")
        return rows.assign(best=best, system=rows["system"].map(self.names))

    def _cells(self, escape: Callable[[str], str], bold: str) -> pd.DataFrame:
        """Each cell as text. The corpus is named once above its rows, or left to the caption if there is only one."""
        lines: dict[tuple[str, str], dict[str, str]] = {}
        for row in self._rows().itertuples():
            mean = "n/a" if pd.isna(row.mean) else f"{row.mean:.{DIGITS}f}"
            spread = "" if pd.isna(row.sd) else f" ± {row.sd:.{DIGITS}f}"
            line = lines.setdefault(
                (row.corpus, row.system), {"corpus": escape(row.corpus), "system": escape(row.system)}
            )
            line[row.measure] = (bold.format(mean) if row.best else mean) + escape(spread + MARKS.get(row.verdict, ""))
        cells = pd.DataFrame(lines.values())
        if cells["corpus"].nunique() == 1:
            return cells.drop(columns="corpus")
        return cells.assign(corpus=cells["corpus"].mask(cells["corpus"].duplicated(), ""))


def marked_latex(text: str) -> str:
    """Return `text` as LaTeX, with the marks of the paired tests raised."""
    return "".join(LATEX_MARKS.get(char) or latex_text(char) for char in text)


def markdown_text(text: str) -> str:
    """Return `text` on one line, with nothing left in it for Markdown to interpret."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
