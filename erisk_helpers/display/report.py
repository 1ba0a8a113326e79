"""report.html: a run's findings, then its tables and figures, in one file that needs no network."""

import base64
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader

from .picture import Picture
from .table import Table


class Exhibit(NamedTuple):
    """A stored table, figure or finding."""

    name: str
    note: dict[str, Any]
    table: Table
    png: bytes


def report_page(manifest: dict[str, Any], exhibits: list[Exhibit], notice: str) -> str:
    """Return the page for a run's `manifest` and `exhibits`, with a `notice` of what is out of date."""
    shown = []
    for name, note, table, png in sorted(exhibits, key=lambda exhibit: exhibit.note["place"]):
        html = (Picture(png, table) if png else table)._repr_html_()
        shown.append(
            note | {"name": name, "notebook": note["place"][0], "html": html, "png": base64.b64encode(png).decode()}
        )
    rest = [exhibit for exhibit in shown if exhibit["kind"] != "finding"]
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    return environment.get_template("report.html.jinja").render(
        manifest=manifest,
        notice=notice,
        findings=[exhibit for exhibit in shown if exhibit["kind"] == "finding"],
        leaderboard=[exhibit for exhibit in rest if not exhibit["notebook"]],
        sections={title: list(part) for title, part in groupby(rest, lambda exhibit: exhibit["notebook"]) if title},
    )
