"""report.html, the short answer. The executed notebooks, as pages in the run folder, are the long one.

Both read whole with no network.
"""

import re
from base64 import b64encode
from collections.abc import Container, Iterable
from pathlib import Path

import nbformat
from jinja2 import Environment, PackageLoader
from latex2mathml.converter import convert
from nbconvert.exporters.html import HTMLExporter
from nbconvert.exporters.templateexporter import TemplateExporter
from nbconvert.filters.highlight import Highlight2HTML

from ..io.writing import write_atomically
from .folder import RunFolder
from .gallery import REPORTED, standing_exhibits, stored_table

TEMPLATES = Environment(loader=PackageLoader("erisk_helpers.display", "."), autoescape=True, trim_blocks=True)
EXPORTER = HTMLExporter(
    template_name="basic",  # the one that loads no script
    template_file=str(Path(__file__).parents[1] / "display/cells.html.jinja"),
    filters={"highlight_code": Highlight2HTML(pygments_lexer="python")},
)
MATHS = re.compile(r"(`+).*?\1|(\$\$?)(.+?)\2", re.DOTALL)  # code comes first, since a $ in it is no maths
LINK = re.compile(r"\[([^][]*)\]\((\w+)\.ipynb[^)]*\)")


def write_report(folder: RunFolder, commands: Iterable[str] = ()) -> Path:
    """Write `report.html` from what still stands in a `folder`, and the `commands` that repeat it. Returns its path."""
    path = folder.path
    with folder.locked():
        standing = standing_exhibits(folder)
        page = TEMPLATES.get_template("report.html.jinja").render(
            tables={name: stored_table(folder, name) for name in REPORTED & standing},
            outdated=REPORTED.intersection(folder.names("exhibits")) - standing,
            pictures={file.stem: file.read_bytes() for file in path.glob("figures/leaderboard_*.png")},
            pages=sorted(file.stem for file in path.glob("notebooks/*.html")),
            labels=folder.load("subjects")["label"] if folder.stamp else None,
            manifest=folder.manifest,
            commands=commands,
            b64encode=b64encode,
        )
        # The report's links to the pages show only where this is found, so a mailed copy has no dead one.
        write_atomically(path / "notebooks/links.css", ".links[hidden] { display: revert }\n")
        write_atomically(path / "report.html", page.lstrip())
    return path / "report.html"


def write_page(path: Path, pages: Container[str]) -> None:
    """Write the executed notebook at `path` as a page beside it. It links only to the notebooks that have `pages`."""

    def as_link(found: re.Match) -> str:
        return f"[{found[1]}]({found[2]}.html)" if found[2] in pages else found[1]

    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = LINK.sub(as_link, MATHS.sub(as_mathml, cell.source))
    cells, _ = TemplateExporter.from_notebook_node(EXPORTER, notebook)  # HTMLExporter would parse its own page again
    page = TEMPLATES.get_template("notebook.html.jinja").render(title=path.stem, cells=cells)
    write_atomically(path.with_suffix(".html"), page)


def as_mathml(found: re.Match) -> str:
    """Return a formula that was `found` as MathML, which needs no script. Code stays as it is."""
    if found[1]:
        return found[0]
    formula = re.sub(r"\\tag\{(.*?)\}", r"\\qquad\\qquad\\text{(Eq. \1)}", found[3])  # or it would read as a factor
    return convert(formula, display="block" if found[2] == "$$" else "inline")
