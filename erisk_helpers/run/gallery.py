"""Tables and figures in a run folder. A figure's numbers are stored, so it can be drawn again without training."""

import io
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from ..checks import InputError, known
from ..display.notebook import shell
from ..display.table import Table
from ..io.writing import write_atomically
from . import location
from .folder import RunFolder, check_name
from .guard import Guard, guard_for_a_run
from .ledger import Ledger, Record, notebook_list

FILES = ["tables/{}.csv", "tables/{}.tex", "figures/{}.pdf", "figures/{}.png"]
SAME_EVERY_TIME = {"png": {"Software": None}, "pdf": {"CreationDate": None}}
PIXELS_TO_AN_INCH = 115  # on screen


class Gallery:
    """Where a notebook stores the tables and figures that it shows."""

    def __init__(self, folder: RunFolder, notebook: str, guard: Guard, corpus_name: str = "") -> None:
        self.folder, self.notebook, self.guard, self.corpus_name = folder, notebook, guard, corpus_name

    @staticmethod
    def open(
        notebook: str, corpus: str = "", run_dir: str = "", seed: int | None = None, needs: Sequence[str] = ()
    ) -> "Gallery":
        """Return the gallery of a `notebook` that needs no run. The arguments are those of `Run`."""
        folder, guard = RunFolder(location.folder_to_open(corpus, run_dir, seed)), guard_for_a_run()
        guard.open(folder, notebook)
        with folder.editing():
            return Gallery(folder, notebook, guard)

    def table(
        self,
        name: str,
        data: Any,
        caption: str,
        digits: int = 2,
        best: bool = True,
        folded: bool = False,
        corpus: str = "",
        hidden: Sequence[str] = (),
    ) -> Table:
        """Store `data` as `tables/<name>.csv` and `.tex`. Name its `corpus` if that is not the run's.

        The other arguments are those of `Table`, which is what it returns.
        """
        data, file = Table(data).data, f"exhibits/{check_name(name)}"
        note = {"caption": caption, "digits": digits, "best": best, "folded": folded, "hidden": hidden}
        note["corpus"] = corpus or ("invented text" if name.startswith("toy_") else self.corpus_name)
        with self.folder.locked():
            self.guard.check()
            # A picture of other numbers must not outlive them.
            if not (self.folder.note(file) and self.folder.load(file).to_csv() == data.to_csv()):
                for pattern in FILES:
                    (self.folder.path / pattern.format(name)).unlink(missing_ok=True)
            self.folder.save(file, data, parts={file: self.record("", self.guard.sources(self.folder))}, **note)
            return write_table(self.folder, name, note, data)

    def exhibit(self, name: str) -> pd.DataFrame:
        """Return the data of the stored table with this `name`, to draw."""
        with self.folder.reading():
            known("table", name, self.folder.names("exhibits"))
            self.guard.check()
            ledger = Ledger(self.folder)
            # A table may be stored again at any time. It is what it was made from that must stand.
            if changed := ledger.outdated(f"exhibits/{name}"):
                raise InputError(f"The table {name} is out of date, since {ledger.advice(changed)} Make it again.")
            return self.folder.load(f"exhibits/{name}")

    def figure(self, name: str, drawn: Any, caption: str = "") -> None:
        """Show a Matplotlib figure, and store it as `figures/<name>.pdf` and `.png`.

        Args:
            name: That of the table which it draws, if there is one.
            drawn: A figure, its axes, or a seaborn grid. It gets the corpus's name in a corner.
            caption: What it shows, for readers who cannot see it. By default, the table's.
        """
        import matplotlib.pyplot as plt

        figure, file = getattr(drawn, "figure", None), f"exhibits/{check_name(name)}"
        if not isinstance(figure, plt.Figure):
            raise InputError(f"run.figure takes a Matplotlib figure or axes, not a {type(drawn).__name__}.")
        plt.close(figure)
        self.guard.check()
        if not self.folder.note(file) or Ledger(self.folder).outdated(file) or self.folder.load(file).empty:
            self.table(name, {}, caption)  # so that the picture goes out of date as any exhibit does
        note = self.folder.note(file)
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
            display(
                Image(filename=self.folder.path / f"figures/{name}.png", width=width, alt=caption or note["caption"])
            )

    def record(self, version: str, sources: Mapping[str, str], **more: Any) -> Record:
        """Return the record of something that this notebook has made from some `sources`."""
        return {"version": version, "sources": dict(sources), "notebook": self.notebook, "time": time.time()} | more

    def read(self, ledger: Ledger, parts: Iterable[str]) -> dict[str, str]:
        """Note that this notebook depends on some `parts`, and return their versions."""
        self.guard.read(ledger, parts := list(parts))
        return {part: ledger.record(part)["version"] for part in parts}

    def changed(self) -> None:
        """Take account of something that this notebook has replaced."""
        self.guard.wrote(self.folder)
        set_aside_outdated(self.folder)
        if self.folder.path.parent.name == "sweeps":
            set_aside_outdated(RunFolder(self.folder.path.parent.parent))


def table_of(note: dict[str, Any], data: pd.DataFrame) -> Table:
    """Return an exhibit's `data` as its `note` says to show it."""
    stamp = "" if note["corpus"] in ("", "none") or "corpus" in data else f" Corpus: {note['corpus']}."
    looks = {name: note[name] for name in ("digits", "best", "folded", "hidden") if name in note}
    return Table(data, note["caption"] + stamp, **looks)


def write_table(folder: RunFolder, name: str, note: dict[str, Any], data: pd.DataFrame) -> Table:
    """Write the files of the table with this `name`, `note` and `data`, unless it is only a picture's. Returns it."""
    table = table_of(note, data)
    if len(data.columns):
        write_atomically(folder.path / f"tables/{name}.csv", table.csv(note["corpus"] or "none"))
        write_atomically(folder.path / f"tables/{name}.tex", table.latex(name))
    return table


def standing_exhibits(folder: RunFolder) -> list[str]:
    """Return the names of the exhibits in a `folder` that are not out of date."""
    ledger = Ledger(folder)
    return [name for name in folder.names("exhibits") if not ledger.outdated(f"exhibits/{name}")]


def set_aside_outdated(folder: RunFolder) -> None:
    """Move the files of outdated exhibits to `outdated/`, and with them the report, since a file cannot check itself."""
    with folder.locked():
        outdated = set(folder.names("exhibits")).difference(standing_exhibits(folder))
        files = [pattern.format(name) for name in outdated for pattern in FILES]
        if files := [file for file in files if (folder.path / file).exists()]:
            (folder.path / "report.html").unlink(missing_ok=True)
        for file in files:
            (folder.path / "outdated" / file).parent.mkdir(parents=True, exist_ok=True)
            (folder.path / file).replace(folder.path / "outdated" / file)


def outdated_notice(folder: RunFolder) -> str:
    """Return a sentence on the notebooks whose latest exhibit in a `folder` is out of date, if there are any."""
    ledger = Ledger(folder)
    by_age = sorted(ledger.all_parts("exhibits").items(), key=lambda pair: pair[1]["time"])
    latest = {record["notebook"]: part for part, record in by_age}
    stale = [notebook for notebook, part in latest.items() if notebook and ledger.outdated(part)]
    return f"Some tables and figures are out of date, and left out. Rerun {notebook_list(stale)}." if stale else ""
