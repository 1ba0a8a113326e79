"""report.html, the short answer. The executed notebooks, as pages beside it, are the long one."""

import base64
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from ..display.pages import notebook_page, report_page
from ..display.table import Table
from ..io.writing import write_atomically
from ..measures import headline
from ..uncertainty import compare, with_intervals
from .folder import RunFolder
from .gallery import outdated_notice, standing_exhibits, table_of
from .run import Run

PAPERS_TABLES = ["tvt_table_4_published", "tvt_table_5", "tvt_table_6", "graph_table_1"]


def write_report(folder: RunFolder) -> Path:
    """Write `report.html` from what still stands in a `folder`, and return its path."""
    for path in folder.path.glob("notebooks/*.ipynb"):
        if not path.with_suffix(".html").exists():
            write_page(path)
    with folder.locked():
        manifest, standing = folder.manifest, standing_exhibits(folder)
        parts: dict[str, Any] = {"about": manifest.get("corpus", {}).get("about", {}), "papers": []}
        for name in filter(standing.__contains__, PAPERS_TABLES):
            note = folder.note(file := f"exhibits/{name}")
            parts["papers"].append(
                part(name, table_of(note, folder.load(file)), note["corpus"], [note["parts"][file]["notebook"]])
            )
        if folder.stamp:
            subjects = folder.load("subjects")
            parts["counts"] = f"There are {len(subjects):,} subjects, of whom {subjects['label'].sum():,} are positive."
        if "leaderboard" in standing:
            parts |= leaderboard_with_tests(Run.stored(folder.path))
        pages = sorted(path.stem for path in folder.path.glob("notebooks/*.html"))
        page = report_page(manifest=manifest, notice=outdated_notice(folder), pages=pages, **parts)
        write_atomically(folder.path / "report.html", page)
    return folder.path / "report.html"


def write_page(path: Path) -> None:
    """Write the executed notebook at `path` as a page beside it."""
    write_atomically(path.with_suffix(".html"), notebook_page(nbformat.read(path, as_version=4), path.stem))


def part(name: str, table: Table, corpus: str, notebooks: Any) -> dict[str, Any]:
    """Return a `table` for the report, with its files inside the page, and the `notebooks` that made it."""
    files = {f"{name}.csv": table.csv(corpus), f"{name}.tex": table.latex(name)}
    downloads = {file: base64.b64encode(text.encode()).decode() for file, text in files.items()}
    return {"table": table, "downloads": downloads, "notebooks": notebooks}


def leaderboard_with_tests(run: Run) -> dict[str, Any]:
    """Return a `run`'s leaderboard with a paired test for every row, and its result in a sentence."""
    fair, stored = (
        headline(run.decisions()),
        table_of(run.folder.note("exhibits/leaderboard"), run.exhibit("leaderboard")),
    )
    board = stored.data.set_index("system")
    board = board[board.index.isin(fair["system"])]
    baseline = "Min" if "Min" in board.index else board.index[-1]
    board = board[with_intervals("erde5", "erde50", "f1")].join(
        compare(fair, baseline).set_index("system").drop(columns=["erde50", "p"])
    )
    caption = f"{stored.caption} The difference is in ERDE50, from {baseline}. Its paired test is corrected for the number of rows."
    leaderboard = part(
        "leaderboard_with_tests", Table(board, caption), run.corpus_name, set(run.catalogue("chunk")["notebook"])
    )
    return {"leaderboard": leaderboard, "result": result_in_words(board, baseline)}


def result_in_words(board: pd.DataFrame, baseline: str) -> str:
    """Return what a `board` with its paired tests against a `baseline` comes to."""
    real = board.drop(["Oracle", baseline], errors="ignore")
    text = f"""Of {len(real)} systems and baselines, {sum(real["verdict"] == "better")} have a significantly lower test
    error (ERDE50) than {baseline}'s {board["erde50"][baseline]:.2f}."""
    if "Best of papers" in real.index:
        best = real.loc["Best of papers"]
        text += f""" The papers' system that did best on validation has {best.erde50:.2f}, a difference of
        {best.difference:+z.2f} (95% interval {best.difference_low:+z.2f} to {best.difference_high:+z.2f})."""
    for name, error in real["erde50"].filter(["Date", "Length"]).items():
        text += f" {name}, which reads no text, has {error:.2f}."
    return text
