"""Turn the lists of names in docs/reference.md into their docstrings, and link to them from other pages."""

import inspect
import pkgutil
import re

from docutils import nodes
from numpy.typing import ArrayLike
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.util.typing import stringify_annotation

import erisk_helpers

PAGE = "docs/reference"
LIST_OF_NAMES = re.compile(r"^`[\w.]+`(?:,\s`[\w.]+`)*$", re.MULTILINE)
PAGES_ABOUT_PYTHON = ("docs/api", "docs/papers", "notebooks/")  # elsewhere, `check` or `predict` is a command


def entry(name: str) -> str:
    """Return the directive that documents a `name`. A class names its base if that has an entry too."""
    module, _, own = f"erisk_helpers.{name}".rpartition(".")
    found = pkgutil.resolve_name(f"{module}:{own}")
    if not inspect.isclass(found):
        return f".. currentmodule:: {module}\n.. autofunction:: {own}\n"
    directive = f".. currentmodule:: {module}\n.. autoclass:: {own}\n   :members:\n"
    if name == "Run":  # a reader looks for run.table and run.figure here
        return directive + "   :inherited-members:\n"
    return directive + ("   :show-inheritance:\n" if found.__bases__[0].__name__ in erisk_helpers.__all__ else "")


def entries(listed: re.Match) -> str:
    """Return a table of the `listed` names with a line on each, and then their docstrings."""
    names = re.findall(r"[\w.]+", listed[0])
    summary = "".join(f"   {name}\n" for name in names)
    table = f".. currentmodule:: erisk_helpers\n.. autosummary::\n   :nosignatures:\n\n{summary}"
    return "\n".join(["```{eval-rst}", table, *map(entry, names), "```"])


def expand_lists(app: Sphinx, docname: str, source: list[str]) -> None:
    """Expand the reference, which in the checkout is plain Markdown."""
    if docname == PAGE:
        source[0] = LIST_OF_NAMES.sub(entries, source[0])


def shorten_types(app: Sphinx, what: str, name: str, found: object, options: object, *signature: str) -> tuple | None:
    """Call ArrayLike, and a function that is a default, by their names. Sphinx would spell them out."""
    arguments, result = signature
    if not arguments:
        return None
    arguments = arguments.replace(stringify_annotation(ArrayLike, "smart"), "ArrayLike")
    return re.sub(r"<function (\w+)>", r"\1", arguments), result


def is_not_ours(app: Sphinx, what: str, name: str, member: object, skip: bool, options: object) -> bool | None:
    """Leave out the methods that scikit-learn adds to every estimator, such as `set_fit_request`."""
    return True if re.fullmatch(r"set_\w+_request", name) else None


def link_names(app: Sphinx, doctree: nodes.document) -> None:
    """Link each exported name that stands alone as code to its entry."""
    if not app.env.docname.startswith(PAGES_ABOUT_PYTHON):
        return
    for code in list(doctree.findall(nodes.literal)):
        name = re.sub(r"^run\.", "Run.", code.astext().partition("(")[0])
        is_linkable = not isinstance(code.parent, nodes.reference | nodes.title | nodes.inline)
        if is_linkable and name.partition(".")[0] in erisk_helpers.__all__:
            target = f"erisk_helpers.{name}"
            code.replace_self(pending_xref("", code.deepcopy(), refdomain="py", reftype="obj", reftarget=target))


def set_dashes(app: Sphinx, doctree: nodes.document) -> None:
    """Put a dash after each argument's name. Sphinx leaves that to smart quotes, which would also spoil --options."""
    for text in list(doctree.findall(nodes.Text)):
        if text == " -- ":
            text.parent.replace(text, nodes.Text(" – "))


def setup(app: Sphinx) -> None:
    app.connect("source-read", expand_lists)
    app.connect("autodoc-process-signature", shorten_types)
    app.connect("autodoc-skip-member", is_not_ours)
    app.connect("doctree-read", link_names)
    app.connect("doctree-read", set_dashes)
