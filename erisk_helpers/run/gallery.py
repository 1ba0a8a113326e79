"""Tables, figures and findings in a run folder. Each is stored as data, so it can be redrawn without training."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ..display.picture import Picture
from ..display.plot import Plot
from ..display.shown import Shown, Statement, say
from ..display.table import Table
from ..io.writing import write_atomically
from ..support import caveats
from . import location
from .folder import RunFolder, check_name
from .ledger import Ledger
from .provenance import Provenance

DRAWN = ["tables/{}.csv", "tables/{}.tex", "figures/{}.pdf", "figures/{}.png"]


class Gallery:
    """Where a notebook puts what it shows. Each call stores an exhibit, writes its files, and returns it to show.

    Args:
        provenance: What the notebook has read. An exhibit may derive from any of it.
        corpus: The name that each exhibit carries. One whose own name starts with `toy_` carries none.
        style: A Matplotlib style file for the figures.
    """

    _kernels_last: ClassVar[Provenance | None] = None

    def __init__(self, provenance: Provenance, corpus: str, style: Path | None = None) -> None:
        self.provenance, self.corpus, self.style = provenance, corpus, style
        self._places: dict[str, int] = {}  # the order of exhibits in the report
        self._seen_earlier: dict[str, str] = {}

    @classmethod
    def open(
        cls, notebook: str, corpus: str = "", run_dir: str = "", seed: int | None = None, needs: Sequence[str] = ()
    ) -> "Gallery":
        """Return the gallery of a `notebook` that needs no run. The arguments are those of `Run`."""
        folder = RunFolder(location.folder_to_open(corpus, run_dir, seed))
        with folder.editing():
            return cls(Provenance(folder, notebook, needs), "")

    def guard_kernel(self) -> None:
        """Check before anything is shown in this kernel, whose variables may be left from an earlier opening."""
        last = Gallery._kernels_last
        if last and (last.folder.path, last.notebook) == (self.provenance.folder.path, self.provenance.notebook):
            self._seen_earlier = last.seen
        Gallery._kernels_last, Shown.guard = self.provenance, [self.provenance.check]

    def table(
        self,
        name: str,
        data: Any,
        caption: str,
        digits: int = 2,
        best: bool = True,
        folded: bool = False,
        corpus: str = "",
    ) -> Table:
        """Store `data` as `tables/<name>.csv` and `.tex`. Name its `corpus` if that is not the run's.

        The other arguments are those of `Table`, which is what it returns.
        """
        return self._store(name, data, corpus, kind="table", caption=caption, digits=digits, best=best, folded=folded)

    def figure(
        self, name: str, data: Any, caption: str, plot: Plot | str, digits: int = 2, corpus: str = "", **options: Any
    ) -> Picture:
        """Store a `plot` of `data` as `figures/<name>.pdf` and `.png`, and its numbers as CSV. Returns the picture.

        `plot` is a `Plot`, or the name of one drawing call, whose `options` follow.
        """
        plot = Plot.of_kind(plot, **options) if isinstance(plot, str) else plot
        return self._store(name, data, corpus, kind="figure", caption=caption, digits=digits, plot=vars(plot))

    def finding(self, name: str, text: str, evidence: str = "") -> Statement:
        """Store a computed `text` for the report's list of findings, and return it to show.

        The report links it to the exhibit named as its `evidence`, or else to the one just before it.
        """
        note = {"kind": "finding", "caption": say(text).text, "digits": 0, "evidence": evidence}
        return self._store(name, pd.DataFrame(), "", **note)

    def _store(self, name: str, data: Any, corpus: str, **note: Any) -> Any:
        provenance, folder, file = self.provenance, self.provenance.folder, f"exhibits/{check_name(name)}"
        data = Table(data).data
        note["corpus"] = corpus or ("invented text" if name.startswith("toy_") else self.corpus)
        note["place"] = [provenance.notebook, self._places.setdefault(name, len(self._places))]
        shown, files = drawn(name, note, data, self.style)
        with folder.locked():
            # If this exhibit's sources were read only before the run was opened again, so were its variables.
            for source in Ledger(folder).record(file).get("sources", {}).keys() & self._seen_earlier.keys():
                provenance.seen.setdefault(source, self._seen_earlier[source])
            provenance.check()
            write_files(folder, name, files)
            folder.save(file, data, parts={file: provenance.record("", provenance.seen)}, **note)
        shown.guard = [provenance.check]
        return shown


def table_of(note: dict[str, Any], data: pd.DataFrame) -> Table:
    """Return an exhibit's `data` as its `note` says to show it."""
    stamp = f" Corpus: {note['corpus']}." if note["corpus"] not in ("", "none") else ""
    return Table(data, note["caption"] + stamp, note["digits"], note.get("best", False), note.get("folded", False))


def drawn(name: str, note: dict[str, Any], data: pd.DataFrame, style: Path | None = None) -> tuple[Any, dict]:
    """Return an exhibit to show, and the content of each of its files."""
    if note["kind"] == "finding":
        return Statement(note["caption"]), {}
    table = table_of(note, data)
    files: dict[str, str | bytes] = {f"tables/{name}.csv": table.csv(note["corpus"] or "none")}
    if note["kind"] == "table":
        return table, files | {f"tables/{name}.tex": table.latex(name)}
    from ..display.render import render

    stamp = f"Corpus: {note['corpus']}" if note["corpus"] not in ("", "none") else ""
    if caveats.shows_detector([note["caption"], *table.words()]):  # an image travels without its caption
        stamp = ". ".join(filter(None, [stamp, caveats.DETECTOR_IN_A_FIGURE]))
    images = render(Plot.from_stored(note["plot"]), table.data, stamp, style)
    return Picture(images["png"], table), files | {f"figures/{name}.{kind}": image for kind, image in images.items()}


def write_files(folder: RunFolder, name: str, files: dict[str, str | bytes]) -> None:
    """Write the `files` of the exhibit with this `name`, in place of any that it had."""
    for path, content in files.items():
        write_atomically(folder.path / path, content)
    for path in (pattern.format(name) for pattern in DRAWN):
        (folder.path / "outdated" / path).unlink(missing_ok=True)
        if path not in files:
            (folder.path / path).unlink(missing_ok=True)


def redraw(folder: RunFolder, name: str, style: Path | None = None) -> None:
    """Write the files of the stored exhibit with this `name` again, in another `style` if one is given."""
    file = f"exhibits/{name}"
    write_files(folder, name, drawn(name, folder.note(file), folder.load(file), style)[1])


def set_aside_outdated(folder: RunFolder) -> None:
    """Move the files of outdated exhibits to `outdated/`, since a CSV cannot check itself, and current ones back."""
    with folder.locked():
        ledger = Ledger(folder)
        for part in ledger.all_parts("exhibits"):
            stale = bool(ledger.outdated(part).changed)
            places = (folder.path, folder.path / "outdated") if stale else (folder.path / "outdated", folder.path)
            for pattern in DRAWN:
                source, target = (place / pattern.format(part.removeprefix("exhibits/")) for place in places)
                if source.exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.replace(target)
                    (folder.path / "report.html").unlink(missing_ok=True)


def retire_outdated(folder: RunFolder, notebooks: Collection[str]) -> None:
    """Move to `outdated/` what some `notebooks` have just been run without making again, so that no one asks for it."""
    with folder.locked():
        set_aside_outdated(folder)
        ledger = Ledger(folder)
        for part, record in ledger.all_parts("exhibits").items():
            if record["notebook"] in notebooks and ledger.outdated(part).changed:
                target = folder.path / "outdated" / folder.file(part).relative_to(folder.path)
                target.parent.mkdir(parents=True, exist_ok=True)
                folder.file(part).replace(target)
