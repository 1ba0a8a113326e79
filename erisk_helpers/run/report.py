"""Gather a run's exhibits for its report."""

from pathlib import Path

from ..display.report import Exhibit, report_page
from ..io.files import write_atomically
from .folder import RunFolder
from .gallery import set_aside_outdated, table_of
from .ledger import Ledger, notebook_list


def outdated_notice(folder: RunFolder) -> str:
    """Return a sentence on the exhibits in a `folder` that are out of date, if there are any."""
    ledger = Ledger(folder)
    stale = [part for part in ledger.all_parts("exhibits") if ledger.outdated(part).changed]
    rerun = notebook_list(ledger.outdated(*stale).notebooks, "`erisk run --redraw`")
    return f"{len(stale)} tables, figures and findings are out of date, and left out. Rerun {rerun}." if stale else ""


def write_report(folder: RunFolder) -> Path:
    """Write `report.html` from the exhibits in a `folder` that still stand, and return its path."""
    with folder.locked():
        set_aside_outdated(folder)
        ledger, exhibits = Ledger(folder), []
        for part in ledger.all_parts("exhibits"):
            if not ledger.outdated(part).changed:
                name, note = part.removeprefix("exhibits/"), ledger.note(part)
                image = folder.path / f"figures/{name}.png"
                table = table_of(note, folder.load(part))
                exhibits.append(Exhibit(name, note, table, image.read_bytes() if image.exists() else b""))
        write_atomically(folder.path / "report.html", report_page(folder.manifest, exhibits, outdated_notice(folder)))
    return folder.path / "report.html"
