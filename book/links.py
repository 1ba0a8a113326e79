"""Check the built pages, with no network: each link in the book must lead somewhere, and each picture have a text."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from lxml import html
from sphinx.application import Sphinx
from sphinx.util import logging


def faults(site: Path) -> list[str]:
    """Return the dead links of a `site`, and its pictures with no description. Other sites are not visited."""
    site = site.resolve()
    pages = {path: html.fromstring(path.read_bytes()) for path in site.rglob("*.html") if "_static" not in path.parts}
    anchors = {path: {"", *page.xpath("//@id")} for path, page in pages.items()}
    found = []
    for path, page in pages.items():
        for link in map(urlsplit, page.xpath("//@href | //@src")):
            if link.scheme or link.netloc:
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            lacks_anchor = target in anchors and unquote(link.fragment) not in anchors[target]
            if lacks_anchor or not (target.is_file() and target.is_relative_to(site)):
                found.append(f"{path.relative_to(site)} has a dead link to {link.geturl()}")
        for picture in page.iter("img"):
            if picture.get("alt", "") in ("", picture.get("src")):  # Sphinx's default is the file's path
                found.append(f"{path.relative_to(site)} has no alt text for {picture.get('src')}")
    return found


def warn_of_faults(app: Sphinx, error: Exception | None) -> None:
    """Warn of each fault, which fails `make book`."""
    for fault in [] if error else faults(Path(app.outdir)):
        logging.getLogger(__name__).warning(fault)


def setup(app: Sphinx) -> None:
    app.connect("build-finished", warn_of_faults)
