"""Sphinx's settings for `make book`. The sources are the checkout's own README, notebooks and docs."""

import base64
import hashlib
import os
import sys
from itertools import groupby
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.addnodes import download_reference, pending_xref
from sphinx.application import Sphinx

project = html_title = "eRisk workbook"
author = "the eRisk workbook contributors"

sys.path.insert(0, str(Path(__file__).parent.parent))
extensions = [
    "myst_nb",
    "sphinx-mathjax-offline",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
]
extensions += ["book.reference", "book.links"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "book/figures.md", "book/licence.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "_build", "data", "lab"]  # folders that are too large to search
PAGES_OF_FILES = {"LICENSE": "/book/licence", "CITATION.cff": "/book/licence", "figures": "/book/figures"}

default_role = "code"  # docstrings put a name in single backticks
autodoc_member_order = "bysource"
autosummary_generate = False
napoleon_custom_sections = ["Returns"]  # as plain text, or the words before a colon are taken for a type
add_module_names = False
python_use_unqualified_type_names = True
python_maximum_signature_line_length = 100
toc_object_entries_show_parents = "hide"

myst_enable_extensions = ["amsmath", "dollarmath", "html_image", "strikethrough"]
myst_dmath_double_inline = True
myst_heading_anchors = 6
smartquotes = False  # or --option gets a dash

nb_execution_mode = "off"
nb_render_markdown_format = "myst"  # tables and maths in Markdown outputs too
nb_code_prompt_show = "Show solution"
nb_code_prompt_hide = "Hide solution"

html_theme = "sphinx_book_theme"
html_static_path = ["book.css"]
html_css_files = ["book.css"]
html_show_copyright = False
html_use_index = False
html_theme_options = {"home_page_in_toc": True, "use_fullscreen_button": False, "navbar_persistent": []}

# Only a workflow knows the repository's address, so a local build has no buttons that need it.
server, name, commit = (os.environ.get(f"GITHUB_{key}") for key in ("SERVER_URL", "REPOSITORY", "SHA"))
repository = f"{server}/{name}" if server and name and commit else None
if repository:
    html_theme_options |= {
        "repository_url": repository,
        "repository_provider": "github",
        "repository_branch": commit,
        "use_repository_button": True,
    }
    if server == "https://github.com":  # Binder cannot reach a company's own server
        html_theme_options["launch_buttons"] = {
            "binderhub_url": "https://mybinder.org",
            "notebook_interface": "jupyterlab",
        }


def add_contents(app: Sphinx, docname: str, source: list[str]) -> None:
    """Append the contents to the front page, so that the README itself stays plain Markdown."""
    if docname == root_doc:
        source[0] += "\n\n" + Path(app.confdir, "contents.md").read_text(encoding="utf-8")


def list_figures(app: Sphinx, docname: str, source: list[str]) -> None:
    """Fill the table of the page that stands for the folder figures/."""
    if docname == "book/figures":
        files = sorted(Path(app.srcdir, "figures").iterdir())
        for name, own in groupby(files, key=lambda file: file.stem):
            links = (f"[{file.suffix[1:].upper()}](../figures/{file.name})" for file in own)
            source[0] += f"| `{name}` | {' '.join(links)} |\n"


def link_files_to_pages(app: Sphinx, doctree: nodes.document) -> None:
    """Point a link to the licence or to figures/ at its page, since a browser could show neither."""
    for link in list(doctree.findall(lambda node: isinstance(node, pending_xref | download_reference))):
        path, _ = app.env.relfn2path(link["reftarget"])
        if page := PAGES_OF_FILES.get(path):
            text = nodes.inline("", "", *link.children)
            link.replace_self(pending_xref("", text, refdomain="std", reftype="doc", reftarget=page, refexplicit=True))


def describe_pictures(app: Sphinx, doctree: nodes.document) -> None:
    """Give a notebook's pictures the alt text of their outputs. MyST-NB drops it, and names each file by its hash."""
    path = app.env.doc2path(app.env.docname)
    if path.suffix != ".ipynb":
        return
    texts = {}
    for cell in nbformat.read(path, as_version=4).cells:
        for output in cell.get("outputs", []):
            if text := output.get("metadata", {}).get("image/png", {}).get("alt"):
                texts[hashlib.sha256(base64.b64decode(output.data["image/png"])).hexdigest()] = text
    for picture in doctree.findall(nodes.image):
        if text := texts.get(Path(picture["uri"]).stem):
            picture["alt"] = text


def keep_equations_as_written(app: Sphinx, doctree: nodes.document) -> None:
    r"""Stop Sphinx from wrapping an equation of several lines in `split`, where \tag is an error."""
    for equation in doctree.findall(nodes.math_block):
        if not equation.get("no-wrap", equation.get("nowrap")):
            equation["no-wrap"] = equation["nowrap"] = True
            equation.children = [nodes.Text(rf"\[{equation.astext()}\]")]


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("source-read", list_figures)
    app.connect("doctree-read", link_files_to_pages)
    app.connect("doctree-read", describe_pictures)
    app.connect("doctree-read", keep_equations_as_written)
