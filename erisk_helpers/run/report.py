"""report.html, the short answer. The executed notebooks, as pages beside it, are the long one.

Both read whole with no network.
"""

import base64
import re
from collections.abc import Container
from pathlib import Path

import nbformat
import pandas as pd
from jinja2 import Environment, PackageLoader
from latex2mathml.converter import convert
from nbconvert.exporters.html import HTMLExporter

from ..display.table import Table
from ..io.writing import write_atomically
from ..uncertainty import compare, with_intervals
from .folder import RunFolder
from .gallery import outdated_notice, standing_exhibits, stored_table
from .leaderboard import board_of
from .run import Run
from .stored import catalogue

PAPERS_TABLES = ["tvt_table_4_published", "tvt_table_5", "tvt_table_6", "graph_table_1"]
TEMPLATES = Environment(loader=PackageLoader("erisk_helpers.display", "."), autoescape=True, trim_blocks=True)
EXPORTER = HTMLExporter(template_name="basic")  # the one template that loads no script
MATHS = re.compile(r"(`+).*?\1|(\$\$?)(.+?)\2", re.DOTALL)  # code comes first, since a $ in it is no maths


def write_report(folder: RunFolder) -> Path:
    """Write `report.html` from what still stands in a `folder`, and return its path."""
    notebooks, report = sorted(folder.path.glob("notebooks/*.ipynb")), folder.path / "report.html"
    for path in notebooks:
        if not path.with_suffix(".html").exists():
            write_page(path)
    with folder.locked():
        standing = standing_exhibits(folder)
        page = TEMPLATES.get_template("report.html.jinja").render(
            leaderboard_with_tests(Run.stored(folder.path)) if "leaderboard" in standing else {},
            papers=[
                part(name, stored_table(folder, name), [standing[name]]) for name in PAPERS_TABLES if name in standing
            ],
            labels=folder.load("subjects")["label"] if folder.stamp else None,
            manifest=folder.manifest,
            notice=outdated_notice(folder),
            pages=[path.stem for path in notebooks],
        )
        write_atomically(report, page.lstrip())
    return report


def part(name: str, table: Table, notebooks: Container[str]) -> dict:
    """Return a `table` for the report, with its files inside the page, and the `notebooks` that made it."""
    downloads = {file: base64.b64encode(text.encode()).decode() for file, text in table.files(name).items()}
    return {"table": table, "downloads": downloads, "notebooks": notebooks}


def leaderboard_with_tests(run: Run) -> dict:
    """Return a `run`'s leaderboard with a paired test for every row, and its result in a sentence."""
    stored = stored_table(run.folder, "leaderboard")
    fair = run.rivals(*stored.data["system"])
    board = board_of(fair, "erde50").set_index("system")[with_intervals("erde5", "erde50", "f1")]
    baseline = "Min" if "Min" in board.index else board.index[-1]
    board = board.join(compare(fair, baseline).set_index("system").drop(columns=["erde50", "p"]))
    caption = (
        f"{stored.caption} The difference is in ERDE50, from {baseline}. "
        "Its paired test is corrected for the number of rows."
    )
    table, notebooks = Table(board, caption, corpus=run.corpus_name), set(catalogue(run.folder, "chunk")["notebook"])
    return {"leaderboard": part("leaderboard_with_tests", table, notebooks), "result": in_words(board, baseline)}


def in_words(board: pd.DataFrame, baseline: str) -> str:
    """Return what a `board` with its paired tests against a `baseline` comes to."""
    real = board.drop(["Oracle", baseline], errors="ignore")
    text = f"""Of {len(real)} systems and baselines, {sum(real["verdict"] == "better") or "none"} had a significantly
    lower test error (ERDE50) than {baseline}'s {board["erde50"][baseline]:.2f}."""
    if "Best of papers" in real.index:
        text += """ The papers' system that did best on validation had {erde50:.2f}, a difference of {difference:+z.2f}
        (95% interval {difference_low:+z.2f} to {difference_high:+z.2f}).""".format_map(real.loc["Best of papers"])
    for name, error in real["erde50"].filter(["Date", "Length"]).items():
        text += f" {name}, which reads no text, had {error:.2f}."
    return text


def write_page(path: Path) -> None:
    """Write the executed notebook at `path` as a page beside it, whose links lead to the other pages."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"(\]\(\w+)\.ipynb", r"\1.html", MATHS.sub(as_mathml, cell.source))
    cells, _ = EXPORTER.from_notebook_node(notebook)
    page = TEMPLATES.get_template("notebook.html.jinja").render(title=path.stem, cells=cells)
    write_atomically(path.with_suffix(".html"), page)


def as_mathml(found: re.Match) -> str:
    """Return a formula that was `found` as MathML, which needs no script. Code stays as it is."""
    return found[0] if found[1] else convert(found[3], display="block" if found[2] == "$$" else "inline")
