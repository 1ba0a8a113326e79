"""Rebuild a run's tables, figures and report from its stored results, with no corpus and no training."""

from importlib.metadata import version
from pathlib import Path

from nbformat.v4 import new_code_cell, new_notebook

from ..errors import InputError
from ..io import paths
from ..run.folder import RunFolder
from ..run.gallery import REDRAWING, outdated_notice, set_aside_outdated, standing_exhibits, stored_table, write_table
from ..run.report import write_report
from .execute import execute
from .notebooks import code_cells, find_notebooks, recipe

OPENING = """import erisk_helpers, matplotlib.style
run = gallery = erisk_helpers.Gallery.open({!r}, run_dir={!r})
matplotlib.style.use({!r})"""


def redraw_all(folder: RunFolder, notebooks: Path, style: str) -> Path:
    """Write a `folder`'s tables again, and its figures by the cells of `notebooks` in a `style`. Returns the report."""
    from ..run.leaderboard import LEADERBOARDS, publish  # late, since `finish` can do without scikit-learn
    from ..run.run import Run

    style = style and str(Path(style).expanduser().resolve(strict=True))
    for by, name in LEADERBOARDS.items():
        if name in folder.names("exhibits"):
            try:
                publish(Run.stored(folder.path), by)
            except InputError as error:
                print(f"The {name} is left out. {error}")
    with folder.locked():
        set_aside_outdated(folder)
        for name in standing_exhibits(folder):
            write_table(folder, name, stored_table(folder, name))
    before = pictures(folder)
    draw(folder, notebooks, {"figure"}, style)
    if kept := sorted(dict(before.items() & pictures(folder).items())):
        print(f"No cell redraws these figures, so they stay as they are: {', '.join(kept)}.")
    return finish(folder)


def report(run: str) -> None:
    """Draw any picture of the leaderboards that is missing, and write the report.

    Args:
        run: The run folder.
    """
    print(f"The report is up to date: {finish(RunFolder.existing(run))}")


def finish(folder: RunFolder, *own_notebooks: Path) -> Path:
    """Write the report of a `folder`, after drawing each missing picture NAME by the cell tagged `draws:NAME`."""
    set_aside_outdated(folder)
    if notice := outdated_notice(folder):
        print(notice)
    for notebooks in (*own_notebooks, paths.shipped("notebooks")):
        draw(folder, notebooks, {f"draws:{name}" for name in standing_exhibits(folder).difference(pictures(folder))})
    return write_report(folder, recipe(folder))


def pictures(folder: RunFolder) -> dict[str, int]:
    """Return when each picture in a `folder` was drawn, by its name."""
    with folder.locked():  # since a notebook at work beside us may take one away
        return {path.stem: path.stat().st_mtime_ns for path in folder.path.glob("figures/*.png")}


def draw(folder: RunFolder, notebooks: Path, tags: set[str], style: str = "") -> None:
    """Run the cells that have one of the `tags`, after their notebooks' `imports`.

    No code comes from the run `folder`, which may be someone else's.
    """
    # A cell may find its table missing or out of date. Another release's table may also have other columns.
    is_ours = folder.manifest.get("versions", {}).get("erisk-workbook") == version("erisk-workbook")
    metadata = {"passed_over_on": "InputError" if is_ours else "any error"}
    cells: list = []
    for path in find_notebooks(notebooks):
        if drawing := code_cells(path, tags):
            opening = OPENING.format(REDRAWING, str(folder.path), style or {})
            imports = ["%reset -f", *code_cells(path, {"imports"}), opening]
            cells += (new_code_cell(source, metadata={"tags": ["imports"]}) for source in imports)
            cells += (new_code_cell(source, metadata=metadata) for source in drawing)
    if cells:
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        execute(new_notebook(cells=cells, metadata={"kernelspec": kernel}), "Redrawing", {}, folder.path)
