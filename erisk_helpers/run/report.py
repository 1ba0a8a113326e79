"""Gather what a run's report shows: its exhibits, its notebooks' headings, and how it was made."""

import json
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from ..display.report import Exhibit, report_page
from ..io import paths
from ..io.editions import recognise
from ..io.writing import write_atomically
from .folder import RunFolder
from .gallery import DRAWN, set_aside_outdated, table_of
from .ledger import Ledger, notebook_list
from .source import PATH_OPTIONS

HEADING = re.compile(r"\s*#+ +(?:\d+\W+)?(?P<title>.+)\s*(?:\*\*(?P<question>[^*]+)\*\*)?")
LOOKS_LIKE_A_PATH = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]")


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
        exhibits = standing_exhibits(folder)
        notebooks = {exhibit.note["place"][0] for exhibit in exhibits}
        headings = {notebook: heading_of(folder, notebook) for notebook in notebooks}
        page = report_page(about_run(folder), exhibits, headings, outdated_notice(folder))
        write_atomically(folder.path / "report.html", page)
    return folder.path / "report.html"


def standing_exhibits(folder: RunFolder) -> list[Exhibit]:
    """Return the exhibits in a `folder` that are not out of date, each with the files that it has."""
    ledger, exhibits = Ledger(folder), []
    for part in ledger.all_parts("exhibits"):
        if not ledger.outdated(part).changed:
            name, note = part.removeprefix("exhibits/"), ledger.note(part)
            drawn = (folder.path / pattern.format(name) for pattern in DRAWN)
            files = {file.suffix.removeprefix("."): file.read_bytes() for file in drawn if file.exists()}
            exhibits.append(Exhibit(name, note, table_of(note, folder.load(part)), files))
    return exhibits


def heading_of(folder: RunFolder, notebook: str) -> tuple[str, str]:
    """Return the title and question that open a `notebook`: as it was run in a `folder`, or else as it is shipped."""
    files = [*sorted(folder.path.glob("notebooks/*.ipynb")), *sorted(paths.shipped("notebooks").glob("*.ipynb"))]
    for file in files:
        if notebook in (file.stem, file.stem.partition("_")[0]):
            with suppress(ValueError, KeyError, TypeError):  # a heading is not worth the loss of the report
                cells = json.loads(file.read_bytes())["cells"]
                prose = "\n\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
                if found := HEADING.match(prose):
                    return found["title"].strip(), found["question"] or ""
            return file.stem.removeprefix(f"{notebook}_").replace("_", " ").capitalize(), ""
    return "Your own notebook", ""


def about_run(folder: RunFolder) -> dict[str, Any]:
    """Return what the report says of the run in a `folder` and of its corpus, with no path of this machine."""
    manifest = folder.manifest
    if "corpus" not in manifest:
        return {}
    corpus, subjects = manifest["corpus"], folder.load("subjects")
    tests = folder.load("splits").query("role == 'test'")
    tested_positives = subjects[subjects["subject"].isin(tests["subject"]) & (subjects["label"] == 1)]
    parameters = manifest.get("parameters", {})
    return {"description": "", "notes": [], "excluded": []} | {
        **corpus.get("about", {}),
        "name": corpus["name"],
        "fingerprint": corpus["fingerprint"],
        "reading": without_paths(corpus["reading"]),
        "collection": recognise(subjects),
        "subjects": len(subjects),
        "positives": int(subjects["label"].sum()),
        "writings": int(subjects["writings"].sum()),
        "folds": tests["fold"].nunique(),
        "tested": len(tests),
        "tested_positives": len(tested_positives),
        "tested_groups": tested_positives["group"].nunique(),
        "seed": manifest["seed"],
        "choices": manifest["choices"],
        "versions": manifest.get("versions", {}),
        "seconds": manifest.get("seconds", {}),
        "parameters": {notebook: without_paths(values) for notebook, values in parameters.items()},
    }


def without_paths(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the `settings` that are not empty, with each path cut down to its last name."""
    shown = {}
    for name, value in settings.items():
        names_a_file = name.removesuffix("_corpus") in PATH_OPTIONS or LOOKS_LIKE_A_PATH.match(str(value))
        if value != "":
            shown[name] = PureWindowsPath(str(value)).name if names_a_file else value  # it knows both kinds of slash
    return shown
