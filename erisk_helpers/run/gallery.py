"""Tables and figures in a run folder. A figure's numbers are stored, so it can be drawn again without training."""

import io
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from operator import itemgetter
from typing import Any

import pandas as pd

from ..display.notebook import is_live, shell
from ..display.table import Table
from ..errors import InputError, known
from ..io.writing import write_atomically
from . import location
from .folder import RunFolder, check_name
from .staleness import STAMP, Ledger, Versions, guard_for_a_run, notebook_list, survey

SAME_EVERY_TIME = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
PIXELS_TO_AN_INCH = 115  # on screen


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
        folder = self.folder
        file = f"exhibits/{check_name(name)}"
        corpus = corpus or ("invented text" if name.startswith("toy_") else self.corpus_name)
        table = Table(data, caption, corpus=corpus, **looks)
        with folder.locked():
            self.guard.check()
            if folder.note(file) and folder.load(file).to_csv() != table.data.to_csv():
                for kind in SAME_EVERY_TIME:  # a picture of other numbers must not outlive them
                    (folder.path / f"figures/{name}.{kind}").unlink(missing_ok=True)
            parts = {file: self.record("", self.guard.sources(folder.path))}
            folder.save(file, table.data, parts=parts, caption=caption, corpus=corpus, **looks)
            write_table(folder, name, table)
        return table

    def exhibit(self, name: str) -> pd.DataFrame:
        """Return the data of the stored table with this `name`, to draw."""
        folder = self.folder
        file = f"exhibits/{name}"
        with folder.locked():
            known("table", name, folder.names("exhibits"))
            self.guard.check()
            # A table may be stored again at any time. It is what it was made from that must stand.
            if cause := Ledger(folder.path).record(file)["outdated"]:
                raise InputError(f"The table {name} is out of date, since {cause} Make it again.")
            return folder.load(file)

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
        # An empty table lets a picture go out of date as any exhibit does. Redrawing has no notebook, and keeps it.
        try:
            needs_a_table = self.exhibit(name).empty and self.notebook
        except InputError:
            needs_a_table = True
        if needs_a_table:
            self.table(name, {}, caption)
        note = self.folder.note(f"exhibits/{name}")
        if note["corpus"] not in ("", "none") and plt.rcParams["figure.labelsize"] != 0:
            own_label = figure.get_supxlabel().partition("Corpus: ")[0]
            figure.supxlabel(f"{own_label}    Corpus: {note['corpus']}".lstrip(), x=0.99, ha="right", color="0.4")
        for kind, metadata in SAME_EVERY_TIME.items():
            figure.savefig(image := io.BytesIO(), format=kind, metadata=metadata)
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
            write_atomically(self.folder.path / f"figures/{name}.{kind}", image.getvalue())
        if shell():
            from IPython.display import Image, display

            width = round(PIXELS_TO_AN_INCH * figure.get_figwidth())
            png = self.folder.path / f"figures/{name}.png"
            display(Image(filename=png, width=width, alt=caption or note["caption"]))

    def record(self, version: str, sources: Versions, **more: str) -> dict:
        """Return the record of something that this notebook has made from some `sources`."""
        return dict(more, version=version, sources=sources, notebook=self.notebook, time=time.time())

    def read(self, *parts: str) -> Versions:
        """Note that this notebook depends on some `parts`, and return their versions. All must stand."""
        self.guard.check()
        path = self.folder.path
        ledger = Ledger(path)
        versions = {part: ledger.record(part)["version"] for part in parts}
        if cause := ledger.changed(versions):
            raise InputError(f"Some results are out of date, since {cause}")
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


def stored_table(folder: RunFolder, name: str) -> Table:
    """Return the table with this `name` in a `folder`, as it was shown."""
    note = folder.note(file := f"exhibits/{name}")
    return Table(folder.load(file), **{key: note[key] for key in note.keys() & signature(Table).parameters})


def write_table(folder: RunFolder, name: str, table: Table) -> None:
    """Write the files of a `table` with this `name`, unless it only stands in for a picture."""
    if len(table.data.columns):
        for file, text in table.files(name).items():
            write_atomically(folder.path / "tables" / file, text)


def standing_exhibits(folder: RunFolder) -> dict[str, str]:
    """Return the notebook of each exhibit in a `folder` that is not out of date, by the exhibit's name."""
    records = survey(folder, "exhibits").items()
    return {part.removeprefix("exhibits/"): record["notebook"] for part, record in records if not record["outdated"]}


def set_aside_outdated(folder: RunFolder) -> None:
    """Move the files of outdated exhibits to `outdated/`, and delete the report, since a file cannot check itself."""
    path = folder.path
    with folder.locked():
        outdated = folder.names("exhibits") - standing_exhibits(folder).keys()
        for file in [*path.glob("tables/*"), *path.glob("figures/*")]:
            if file.stem in outdated:
                write_atomically(path / "outdated" / file.relative_to(path), file.read_bytes())
                file.unlink()
                (path / "report.html").unlink(missing_ok=True)


def outdated_notice(folder: RunFolder) -> str:
    """Return a sentence on the notebooks whose latest exhibit in a `folder` is out of date, if there are any."""
    by_age = sorted(survey(folder, "exhibits").values(), key=itemgetter("time"))
    latest = {record["notebook"]: record["outdated"] for record in by_age}
    stale = [notebook for notebook in latest if notebook and latest[notebook]]
    return f"Some tables and figures are out of date, and left out. Rerun {notebook_list(stale)}." if stale else ""
