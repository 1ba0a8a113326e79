"""A drawn figure, with its numbers folded beneath it. nbval checks those in place of the pixels."""

import base64
import struct
from dataclasses import dataclass
from typing import Any

from .plot import Plot
from .shown import Shown
from .table import Table
from .text import html_text, without_maths

MOST_ROWS_SHOWN = 120
WIDEST, TALLEST = 640, 580  # pixels, so that a figure fits a laptop's screen


@dataclass(repr=False)
class Picture(Shown):
    """The `png` of a figure, and the `table` that it draws."""

    png: bytes
    table: Table

    def numbers(self) -> Table:
        """Return the figure's numbers, or a summary of them if there are many."""
        data = self.table.data
        if len(data) > MOST_ROWS_SHOWN:
            data = data.describe().rename_axis("summary")
        return Table(data, "The numbers", self.table.digits, best=False, folded=True)

    def _repr_html_(self) -> str:
        return without_maths(f"<p><i>{html_text(self.table.caption)}</i></p>") + self.numbers()._repr_html_()

    def _metadata(self) -> dict[str, Any]:
        width, height = struct.unpack(">II", self.png[16:24])
        return {"image/png": {"width": min(WIDEST, round(TALLEST * width / height))}}

    def _outputs(self) -> list[dict[str, Any]]:
        image = {"image/png": base64.b64encode(self.png).decode(), "text/plain": "<figure>"}
        return [image, {"text/html": self._repr_html_(), "text/plain": repr(self.numbers())}]


def sketch(data: Any, plot: Plot, caption: str = "", digits: int = 2) -> Picture:
    """Return a `plot` of `data` to show, with a `caption`. Unlike `run.figure`, it stores nothing."""
    from .render import render

    table = Table(data, caption, digits, best=False)
    return Picture(render(plot, table.data, "", formats=["png"])["png"], table)
