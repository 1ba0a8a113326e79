"""The report and the executed notebooks as HTML, which reads whole with no network."""

import re
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from .text import html_text

TEMPLATES = Path(__file__).parent
MATHS = re.compile(r"(`+).*?\1|(\$\$?)(.+?)\2", re.DOTALL)  # code comes first, since a $ in it is no maths
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>{}</title><style>{}</style>
<p><a href="../report.html">Back to the report</a></p>{}</html>"""


def report_page(**parts: Any) -> str:
    """Return the report, from the `parts` that its template names."""
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)
    return environment.get_template("report.html.jinja").render(parts).lstrip()


def notebook_page(notebook: Any, title: str) -> str:
    """Return an executed `notebook` as a page with this `title`, whose links lead to the other pages."""
    from latex2mathml.converter import convert

    def as_mathml(found: re.Match) -> str:
        return found[0] if found[1] else convert(found[3], display="block" if found[2] == "$$" else "inline")

    notebook = deepcopy(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"(\]\(\w+)\.ipynb", r"\1.html", MATHS.sub(as_mathml, cell.source))
    style = (TEMPLATES / "page.css").read_text(encoding="utf-8")
    return PAGE.format(html_text(title), style, exporter().from_notebook_node(notebook)[0])


@cache
def exporter() -> Any:
    """Return nbconvert's exporter for the one template that loads no script."""
    from nbconvert.exporters.html import HTMLExporter

    return HTMLExporter(template_name="basic")
