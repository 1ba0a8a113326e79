"""Sphinx's settings for `make book`. The sources are the checkout's own README, notebooks and docs."""

import os
from pathlib import Path

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

project = html_title = "eRisk workbook"
author = "the eRisk workbook contributors"
extensions = ["myst_nb", "sphinx-mathjax-offline"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "_build", "data", "lab"]  # folders that are too large to search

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


def link_folders(app: Sphinx, doctree: nodes.document) -> None:
    """Point links to folders at the repository or, in a local build, at the checkout around _build/."""
    for link in list(doctree.findall(pending_xref)):
        path, on_disk = app.env.relfn2path(link["reftarget"])
        if not link["refdomain"] and Path(on_disk).is_dir():
            checkout = "../" * (app.env.docname.count("/") + 1)
            base = f"{repository}/tree/{commit}/" if repository else checkout
            link.replace_self(nodes.reference("", "", *link.children, refuri=base + path))


def keep_equations_as_written(app: Sphinx, doctree: nodes.document) -> None:
    r"""Stop Sphinx from wrapping an equation of several lines in `split`, where \tag is an error."""
    for equation in doctree.findall(nodes.math_block):
        if not equation.get("no-wrap", equation.get("nowrap")):
            equation["no-wrap"] = equation["nowrap"] = True
            equation.children = [nodes.Text(rf"\[{equation.astext()}\]")]


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("doctree-read", link_folders)
    app.connect("doctree-read", keep_equations_as_written)
