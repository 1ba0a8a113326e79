"""One table as plain text, HTML, LaTeX and CSV. In each, text that came from a user stays text."""

import html
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

LOWER_IS_BETTER = {"erde5", "erde50", "excess", "ratio", "latency"}
HIGHER_IS_BETTER = {"f1", "precision", "recall", "auc", "speed", "f_latency", "p@10", "ndcg@10", "ndcg@100"}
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
}
LINES_TO_A_PAGE = 44


def heading(column: str) -> str:
    return HEADINGS.get(column, column.replace("_", " "))


def latex_text(text: str) -> str:
    """Letters that pdfLaTeX lacks are spelt as code points, so that the table always compiles."""

    def spell(char: str) -> str:
        known = char.isprintable() and ord(char) < 256 and unicodedata.normalize("NFD", char)[0].isascii()
        return LATEX.get(char, char if known else f"[U+{ord(char):04X}]")

    return "".join(map(spell, text))


@dataclass(repr=False)
class Table:
    """A DataFrame that shows whole and rounded. Columns `x_low` and `x_high` become the interval of `x`."""

    data: pd.DataFrame
    caption: str = ""
    digits: int = 2
    best: bool = True

    def __post_init__(self) -> None:
        data = pd.DataFrame(self.data)
        self.data = data.reset_index(drop=not any(data.index.names)).rename(columns=str).rename_axis(columns=None)

    def _shown(self, column: str) -> pd.Series:
        values, digits = self.data[column], 4 if column in ("p", "p_holm") else self.digits
        if column == "threshold":
            texts = values.map("{:g}".format)
        elif is_float_dtype(values):
            texts = values.map(lambda value: f"{value:z.{digits}f}".replace("-", "−"))
        elif is_bool_dtype(values):
            texts = values.map({True: "yes", False: "no"})
        else:
            texts = values.astype(object).map(str)
        return texts.astype(object).where(values.notna(), "")

    def _is_best(self, column: str) -> np.ndarray:
        """The Oracle is the floor, not a contender."""
        measure = column.split(" ")[0].lower()  # "AUC at 1" is an AUC
        if not self.best or measure not in LOWER_IS_BETTER | HIGHER_IS_BETTER or len(self.data) < 2:
            return np.zeros(len(self.data), dtype=bool)
        contends = self.data.get("system", pd.Series("", self.data.index)) != "Oracle"
        values = self.data[column].round(self.digits).where(contends)
        return (values == (values.min() if measure in LOWER_IS_BETTER else values.max())).to_numpy()

    def _cells(self) -> dict[str, list[tuple[str, str, bool]]]:
        """For each column, its cells as (value, interval, is the best)."""
        cells = {}
        for column in self.data:
            if column.endswith(("_low", "_high")):
                continue
            intervals = pd.Series("", self.data.index)
            if f"{column}_low" in self.data:
                low, high = self._shown(f"{column}_low"), self._shown(f"{column}_high")
                intervals = ("[" + low + ", " + high + "]").where(low != "", "")
            cells[column] = list(zip(self._shown(column), intervals, self._is_best(column), strict=True))
        return cells

    def _is_number(self, column: str) -> bool:
        return is_numeric_dtype(self.data[column]) and not is_bool_dtype(self.data[column])

    def __repr__(self) -> str:
        texts = {heading(c): [f"{v} {i}".strip() for v, i, _ in cells] for c, cells in self._cells().items()}
        return f"{self.caption}\n{pd.DataFrame(texts).to_string(index=False)}".lstrip("\n")

    def _repr_html_(self) -> str:
        def tag(name: str, column: str, value: str, interval: str = "", best: bool = False) -> str:
            text = f"<b>{html.escape(value)}</b>" if best else html.escape(value)
            text += f'<br><small style="white-space:nowrap;opacity:.7">{interval}</small>' if interval else ""
            return f'<{name} style="text-align:{"right" if self._is_number(column) else "left"}">{text}</{name}>'

        cells = self._cells()
        head = "".join(tag("th", column, heading(column)) for column in cells)
        rows = zip(*([tag("td", column, *cell) for cell in cells[column]] for column in cells), strict=True)
        body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
        caption = f"<p><i>{html.escape(self.caption)}</i></p>" if self.caption else ""
        return as_plain_html(f"{caption}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>")

    def latex(self, label: str) -> str:
        """Floats for booktabs and graphicx, as many as the rows need, never wider than the line."""

        def cell(value: str, interval: str, best: bool) -> str:
            text = rf"\textbf{{{latex_text(value)}}}" if best else f"{{{latex_text(value)}}}"
            below = rf"\\[-.4ex]{{\scriptsize {latex_text(interval)}}}"
            return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{text}{below}\end{{tabular}}" if interval else text

        def alignment(column: str) -> str:
            prose = self._shown(column).map(len).max() > 36
            return r"p{.42\linewidth}" if prose else "r" if self._is_number(column) else "l"

        cells = self._cells()
        rows = [" & ".join(cell(*part) for part in row) + r" \\" for row in zip(*cells.values(), strict=True)]
        to_a_page = LINES_TO_A_PAGE // (2 if len(cells) < self.data.shape[1] else 1)
        lines = [r"% Needs \usepackage{booktabs,graphicx}"]
        for start in range(0, len(rows), to_a_page):
            caption = latex_text(self.caption + (" (Continued.)" if start else ""))
            lines += [
                r"\begin{table}[htbp]\centering\small\setlength{\tabcolsep}{4pt}\setlength{\belowcaptionskip}{4pt}",
                rf"\caption{{{caption}}}" + ("" if start else rf"\label{{tab:{label}}}"),
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{''.join(map(alignment, cells))}}}\toprule",
                " & ".join(cell(heading(column), "", False) for column in cells) + r" \\ \midrule",
                *rows[start : start + to_a_page],
                r"\bottomrule\end{tabular}}\end{table}",
            ]
        return "\n".join(lines) + "\n"

    def csv(self, corpus: str) -> str:
        """Four decimals. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
        data = self.data.assign(corpus=corpus)
        for column in data:
            if is_float_dtype(data[column]):
                data[column] = data[column].round(4) + 0.0
            elif not is_numeric_dtype(data[column]):
                data[column] = data[column].astype("str").str.replace(r"^(\s*[=+@-]|[\t\r])", r"'\1", regex=True)
        return data.to_csv(index=False, lineterminator="\n")


def as_plain_html(markup: str) -> str:
    """Keep MathJax away from dollar signs."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup.replace("$", "<span>$</span>")}</div>'
