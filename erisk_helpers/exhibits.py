"""Tables, figures and findings. Each is stored as data, so that it can be redrawn without training."""

import base64
import html
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from .io import paths
from .io.files import write_atomically
from .io.run_folder import RunFolder, check_name
from .io.table_formats import Table, as_plain_html

MOST_ROWS_SHOWN = 120


@dataclass(repr=False)
class Statement:
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_plain_html(f"<blockquote>{html.escape(self.text)}</blockquote>")


def say(text: str) -> Statement:
    """Show a sentence that was computed from a result, and so stays true on any corpus."""
    return Statement(" ".join(text.split()))


@dataclass(repr=False)
class Picture:
    """A figure with its numbers folded beneath it, which nbval checks in place of the pixels."""

    png: bytes
    table: Table

    def numbers(self) -> Table:
        data = self.table.data
        if len(data) > MOST_ROWS_SHOWN:
            data = data.describe().rename_axis("summary")
        return Table(data, digits=self.table.digits, best=False)

    def caption_html(self) -> str:
        numbers = f"<details><summary>The numbers</summary>{self.numbers()._repr_html_()}</details>"
        return as_plain_html(f"<p><i>{html.escape(self.table.caption)}</i></p>") + numbers

    def _ipython_display_(self) -> None:
        from IPython.display import display

        image = {"image/png": base64.b64encode(self.png).decode(), "text/plain": "<figure>"}
        display(image, raw=True, metadata={"image/png": {"width": 640}})
        display({"text/html": self.caption_html(), "text/plain": repr(self.numbers())}, raw=True)


def load_exhibit(folder: RunFolder, name: str) -> tuple[dict[str, Any], Table]:
    note = folder.note(f"exhibits/{name}")
    data = folder.load(f"exhibits/{name}")
    return note, Table(data, f"{note['caption']} Corpus: {note['corpus']}.", note["digits"], note["best"])


def draw(folder: RunFolder, name: str, style: Path | None = None) -> Table | Picture | Statement:
    """Write a stored exhibit's files: CSV and LaTeX for a table; CSV, PDF and PNG for a figure."""
    note, table = load_exhibit(folder, name)
    if note["kind"] == "finding":
        return Statement(note["caption"])
    write_atomically(folder.path / f"tables/{name}.csv", table.csv(note["corpus"]))
    if note["kind"] == "table":
        write_atomically(folder.path / f"tables/{name}.tex", table.latex(name))
        return table
    from .plots import render

    images = render(note["kind"], table.data, note["options"], note["corpus"], style)
    for suffix, content in images.items():
        write_atomically(folder.path / f"figures/{name}.{suffix}", content)
    return Picture(images["png"], table)


class Gallery:
    """Where a notebook puts what it shows. Each call stores the exhibit, writes its files and displays it.

    An exhibit names the run's corpus, unless its own name starts with `toy_`.
    """

    def __init__(self, notebook: str, corpus: str = "", run_dir: str = "") -> None:
        self.notebook, self.folder = notebook, RunFolder(paths.run_folder(corpus, run_dir))
        self.corpus_name = "none"
        self.sources: set[str] = set()  # all that was read so far: an exhibit may derive from any of it
        self.places: dict[str, int] = {}  # the order of exhibits in the report

    def table(self, name: str, data: Any, caption: str, digits: int = 2, best: bool = True) -> Any:
        return self._show(name, "table", data, caption, digits, best, {})

    def figure(self, name: str, data: Any, caption: str, kind: str, digits: int = 2, **options: Any) -> Any:
        """`kind` names a function in `plots.py`, and `options` are its arguments."""
        return self._show(name, kind, data, caption, digits, False, options)

    def finding(self, name: str, text: str) -> Any:
        """A computed sentence that also leads the report."""
        return self._show(name, "finding", pd.DataFrame(), say(text).text, 0, False, {})

    def _show(self, name: str, kind: str, data: Any, caption: str, digits: int, best: bool, options: dict) -> Any:
        if not (self.folder.path / "manifest.json").exists():
            with self.folder.editing():
                pass
        place = [self.notebook, self.places.setdefault(name, len(self.places))]
        note = {"kind": kind, "caption": caption, "digits": digits, "best": best, "options": options, "place": place}
        stored = f"exhibits/{check_name(name)}"
        corpus = "invented text" if name.startswith("toy_") else self.corpus_name
        self.folder.save(stored, Table(data).data, self.sources, corpus=corpus, **note)
        return draw(self.folder, name)
