"""Tables and figures in a run folder. A figure's numbers are stored, so it can be drawn again without training."""

import io
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from ..display.notebook import is_live, shell
from ..display.table import Table
from ..errors import InputError, known
from ..io.writing import write_atomically
from ..tables import digest
from . import location
from .folder import RunFolder
from .staleness import STAMP, Ledger, Versions, guard_for_a_run, notebook_list, survey

SAME_EVERY_TIME = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
PIXELS_TO_AN_INCH = 115  # on screen
REDRAWING = "redrawing"  # the notebook that draws stored tables again, and makes none
REPORTED = {
    "leaderboard_erde50",
    "leaderboard_f_latency",
    "tvt_table_4_published",
    "tvt_table_5",
    "tvt_table_6",
    "graph_table_1",
}
PAGE_TOP = b'<p><a href="../report.html">'
MARKED_TOP = (
    b'<p class="alarm" role="alert">This page is out of date: what its numbers were made from has changed. '
    b'<code>erisk run</code> writes it again. <a href="../report.html">'
)


class Gallery:
    """Where a notebook stores the tables and figures that it shows."""

    corpus_name = ""

    def __init__(self, folder: RunFolder, notebook: str) -> None:
        self.folder = folder
        self.notebook = notebook
        self.guard = guard_for_a_run()
        if notebook and self.guard.opened.setdefault(notebook, folder.path) != folder.path and is_live():
            self.guard.reason = f"{STAMP} has changed."
        if folder.stamp:
            self.read(f"choices|{STAMP}")

    @staticmethod
    def open(
        notebook: str, corpus: str = "", run_dir: str = "", seed: int | None = None, needs: Sequence[str] = ()
    ) -> "Gallery":
        """Return the gallery of a `notebook` that needs no run. The arguments are those of `Run`."""
        folder = RunFolder(location.folder_to_open(corpus, run_dir, seed))
        with folder.editing():
            return Gallery(folder, notebook)

    def table(self, name: str, data: Any, caption: str, *, corpus: str = "", **looks: Any) -> Table:
        """Store `data` as `tables/<name>.csv` and `.tex`. Name its `corpus` if that is not the run's.

        It returns a `Table`, which takes the `looks`: `digits`, `best`, `folded` and `hidden`.
        """
        file = self.folder.place("exhibits", name)
        corpus = corpus or ("invented text" if name.startswith("toy_") else self.corpus_name)
        table = Table(data, caption, corpus=corpus, **looks)
        with self.storing() as folder:
            if not folder.note(file) or folder.load(file).to_csv() != table.data.to_csv():
                set_aside(folder, name)  # a picture of other numbers must not outlive them
            # When a cell is run again, the table is not made from itself, or from those that were made from it.
            others = Ledger(folder.path, without=file)
            read = self.guard.sources(folder.path).items()
            sources = {part: version for part, version in read if not others.changed({part: version})}
            parts = {file: self.record(digest(table.data), sources)}
            folder.save(file, table.data, parts=parts, caption=caption, corpus=corpus, **looks)
            write_table(folder, name, table)
        return table

    def exhibit(self, name: str) -> pd.DataFrame:
        """Return the data of the stored table with this `name`.

        What is stored from here on depends on it, unless it was only read to be drawn, as the `figure` of that name.
        """
        with self.folder.locked():
            known("table", name, self.folder.names("exhibits"))
            self.read(file := f"exhibits/{name}")
            return self.folder.load(file)

    def figure(self, name: str, drawn: Any, caption: str = "") -> None:
        """Show a Matplotlib figure, and store it as `figures/<name>.pdf` and `.png`.

        Args:
            name: That of the table which it draws, if there is one.
            drawn: A figure, its axes, or a seaborn grid. It gets the corpus's name in a corner.
            caption: What it shows, for readers who cannot see it. By default, the table's.
        """
        import matplotlib.pyplot as plt

        figure = getattr(drawn, "figure", None)
        if not isinstance(figure, plt.Figure):
            raise InputError("run.figure takes a Matplotlib figure, its axes or a seaborn grid.")
        plt.close(figure)
        folder = self.folder
        file = folder.place("exhibits", name)
        if self.notebook != REDRAWING and (not folder.note(file) or folder.load(file).columns.empty):
            self.table(name, {}, caption)  # which lets a picture with no table go out of date too
        self.exhibit(name)
        note = folder.note(file)
        if note["corpus"] not in ("", "none") and plt.rcParams["figure.labelsize"] != 0:
            own_label = figure.get_supxlabel().partition("Corpus: ")[0]
            figure.supxlabel(f"{own_label}    Corpus: {note['corpus']}".lstrip(), x=0.99, ha="right", color="0.4")
        show_dollars_as_written(figure)
        images = {kind: io.BytesIO() for kind in SAME_EVERY_TIME}
        for kind, image in images.items():
            figure.savefig(image, format=kind, metadata=SAME_EVERY_TIME[kind])
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
        with folder.locked():
            self.guard.check()
            for kind, image in images.items():
                write_file(folder, f"figures/{name}.{kind}", image.getvalue())
        del self.guard.seen[folder.path][file]
        if shell():
            from IPython.display import Image, display

            width = round(PIXELS_TO_AN_INCH * figure.get_figwidth())
            display(Image(images["png"].getvalue(), width=width, alt=caption or note["caption"]))

    def record(self, version: str, sources: Versions, **more: str) -> dict:
        """Return the record of something that this notebook has made from some `sources`."""
        return dict(more, version=version, sources=sources, notebook=self.notebook, time=time.time())

    def read(self, *parts: str) -> Versions:
        """Note that this notebook depends on some `parts`, and the choices behind them, and return their versions."""
        self.guard.check()
        path = self.folder.path
        ledger = Ledger(path)
        versions = {part: ledger.record(part)["version"] for part in parts}
        if cause := ledger.changed(versions):
            raise InputError(f"Some results are out of date, since {cause}")
        for part in parts:
            sources = ledger.record(part).get("sources", {})
            versions |= {source: sources[source] for source in sources if source.startswith("choices|")}
        self.guard.seen[path] = versions | self.guard.seen[path]
        return versions

    @contextmanager
    def storing(self) -> Iterator[RunFolder]:
        """Yield the locked folder to a block that stores results, and then take account of what it has replaced."""
        folder = self.folder
        with folder.locked():
            self.guard.check()
            yield folder
            self.guard.forget_replaced(folder.path)
            set_aside_outdated(folder)
            if folder.path.parent.name == "sweeps":
                set_aside_outdated(RunFolder(folder.path.parents[1]))


def show_dollars_as_written(figure: Any) -> None:
    """Stop Matplotlib from reading a `figure`'s terms and names as maths. A log axis's own numbers stay maths."""
    from matplotlib.text import Text

    for ax in figure.axes:
        ax.get_xticklabels()  # ticks have no text until it is asked for
        ax.get_yticklabels()
    for text in figure.findobj(Text):
        if "$" in text.get_text() and not text.get_text().startswith(r"$\mathdefault"):
            text.set_parse_math(False)


def stored_table(folder: RunFolder, name: str) -> Table:
    """Return the table with this `name` in a `folder`, as it was shown."""
    note = folder.note(file := f"exhibits/{name}")
    return Table(folder.load(file), **{key: note[key] for key in note.keys() & signature(Table).parameters})


def write_table(folder: RunFolder, name: str, table: Table) -> None:
    """Write the files of a `table` with this `name`, unless it only stands in for a picture."""
    if len(table.data.columns):
        for file, text in table.files(name).items():
            write_file(folder, f"tables/{file}", text)


def write_file(folder: RunFolder, file: str, content: bytes | str) -> None:
    """Write a table's or a figure's `file`, in place of any that was set aside."""
    write_atomically(folder.path / file, content)
    (folder.path / "outdated" / file).unlink(missing_ok=True)


def standing_exhibits(folder: RunFolder) -> set[str]:
    """Return the name of each exhibit in a `folder` that is not out of date."""
    records = survey(folder, "exhibits")
    return {part.removeprefix("exhibits/") for part in records if not records[part]["outdated"]}


def set_aside_outdated(folder: RunFolder) -> None:
    """Set aside each exhibit in a `folder` that has gone out of date since the last time."""
    with folder.locked():
        outdated = set(folder.names("exhibits")) - standing_exhibits(folder)
        for name in outdated & {file.stem for file in files_shown(folder)}:
            set_aside(folder, name)


def set_aside(folder: RunFolder, name: str) -> None:
    """Move an exhibit's files to `outdated/`, mark its notebook's page, and delete a report that shows it."""
    path = folder.path
    if name in REPORTED:
        (path / "report.html").unlink(missing_ok=True)
    for record in folder.parts(f"exhibits/{name}").values():
        for page in path.glob(f"notebooks/{record['notebook']}_*.html"):
            write_atomically(page, page.read_bytes().replace(PAGE_TOP, MARKED_TOP))
    for file in files_shown(folder):
        if file.stem == name:
            write_atomically(path / "outdated" / file.relative_to(path), file.read_bytes())
            file.unlink()


def files_shown(folder: RunFolder) -> list[Path]:
    """Return the files of the tables and figures in a `folder`."""
    return [*folder.path.glob("tables/*"), *folder.path.glob("figures/*")]


def outdated_notice(folder: RunFolder) -> str:
    """Return a sentence on the notebooks whose latest exhibit in a `folder` is out of date, if there are any."""
    by_age = sorted(survey(folder, "exhibits").values(), key=itemgetter("time"))
    latest = {record["notebook"]: record["outdated"] for record in by_age}
    stale = [notebook for notebook in latest if notebook and latest[notebook]]
    return f"Some tables and figures are out of date, and left out. Rerun {notebook_list(stale)}." if stale else ""
