"""Rebuild a run's tables, figures and report from its stored results, with no corpus and no training."""

import re
from pathlib import Path
from textwrap import indent

from nbformat.v4 import new_code_cell, new_notebook

from ..errors import InputError
from ..io import paths
from ..run.folder import RunFolder
from ..run.gallery import outdated_notice, set_aside_outdated, standing_exhibits, stored_table, write_table
from ..run.leaderboard import LEADERBOARDS, publish
from ..run.report import write_report
from ..run.run import Run
from .execute import execute
from .notebooks import code_cells, find_notebooks

OPENING = """import contextlib, erisk_helpers, matplotlib.style
run = gallery = erisk_helpers.Gallery.open("", run_dir={!r})
matplotlib.style.use({!r})"""


def redraw_all(folder: RunFolder, notebooks: Path, style: str) -> Path:
    """Write a `folder`'s tables again, and its figures by the cells of `notebooks` in a `style`. Returns the report."""
    style = style and str(Path(style).expanduser().resolve(strict=True))
    for by, name in LEADERBOARDS.items():
        if name in folder.names("exhibits"):
            try:
                publish(Run.stored(folder.path), by)
            except InputError as error:
                print(f"The {name} is left out. {error}")
    set_aside_outdated(folder)
    for name in standing_exhibits(folder):
        write_table(folder, name, stored_table(folder, name))
    before = {path: path.stat().st_mtime_ns for path in sorted(folder.path.glob("figures/*.png"))}
    draw(folder, notebooks, [], style)
    if kept := [path.stem for path, time in before.items() if path.stat().st_mtime_ns == time]:
        print(f"No cell redraws these figures, so they stay as they are: {', '.join(kept)}.")
    return write_report(folder)


def finish(folder: RunFolder, notebooks: Path | None = None) -> Path:
    """Draw the figures in a `folder` whose numbers have changed, such as the leaderboard's. Returns the report."""
    set_aside_outdated(folder)
    draw(folder, notebooks or paths.shipped("notebooks"), [path.stem for path in folder.path.glob("figures/*.png")])
    return write_report(folder)


def draw(folder: RunFolder, notebooks: Path, drawn: list[str], style: str = "") -> None:
    """Run the cells tagged `figure` whose tables stand, after their notebooks' `imports`. Those `drawn` are skipped.

    No code comes from the run `folder`, which may be someone else's.
    """
    if notice := outdated_notice(folder):
        print(notice)
    sources, standing = [], set(standing_exhibits(folder))
    for path in find_notebooks(notebooks):
        cells = []
        for source in code_cells(path, "figure"):
            names = re.findall(r"""\.(?:exhibit|figure)\(\s*["'](.+?)["']""", source)
            tables = names[:-1] or names  # a diagram draws no table, and goes by its own name
            if names and standing.issuperset(tables) and names[-1] not in drawn:
                # An earlier release's table may have other columns than the cell expects.
                is_old = "kind" in folder.note(f"exhibits/{names[0]}")
                cells.append(f"with contextlib.suppress(Exception):\n{indent(source, ' ')}" if is_old else source)
        if cells:
            opening = OPENING.format(str(folder.path), style or {})
            sources += ["%reset -f", *code_cells(path, "imports"), opening, *cells]
    if sources:
        notebook = new_notebook(cells=list(map(new_code_cell, sources)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        execute(notebook, "Redrawing", {}, folder.path)
