"""Decisions in a run folder. A batch is one file, in which each system's rows are replaced only by its own."""

from collections.abc import Mapping

import pandas as pd

from ..checks import IDENTITY, InputError, digest
from .folder import RunFolder, check_name
from .gallery import Gallery
from .ledger import Ledger, file_of
from .stored_scores import TRIVIAL

DERIVED = ["label", "group", "delay", "stage_size"]  # added on reading


def parts_of(file: str, decisions: pd.DataFrame) -> pd.Series:
    """Return the name of the part that each of the `decisions` in a `file` belongs to."""
    return f"{file}|" + decisions["system"] + "|" + decisions["by"] + "|" + decisions["aim"]


def write_decisions(
    run: Gallery, batch: str, decisions: pd.DataFrame, sources: Mapping[str, Mapping[str, str]]
) -> None:
    """Add `decisions` to a `batch`. `sources` has the versions of the parts from which each system's were made."""
    folder, file = run.folder, f"decisions/{check_name(batch)}"
    new = decisions.drop(columns=DERIVED, errors="ignore").reset_index(drop=True)
    new = new.assign(aim=new.get("aim", ""), search=new.get("search", ""))
    records = {}
    for part, own in new.groupby(parts_of(file, new), sort=False):
        first = own.iloc[0]
        records[part] = run.record(digest(own), sources.get(first["system"], {}), **first[["origin", "selected_on"]])
    with folder.locked():
        run.guard.check()
        parts = folder.note(file).get("parts", {})
        if parts:
            old = folder.load(file)
            new = pd.concat([old[~parts_of(file, old).isin(list(records))], new])
        folder.save(file, new, parts=parts | records)
        if any(parts[part]["version"] != records[part]["version"] for part in parts.keys() & records):
            run.changed()
        run.read(Ledger(folder), records)


def catalogue(ledger: Ledger, by: str) -> pd.DataFrame:
    """Return a row for each stored `part` of decisions `by` one protocol, with its record and whether it is `outdated`.

    An outdated part is left out if its system has been decided again since. Others are measured against a `yardstick`.
    """
    rows = []
    for part, record in ledger.all_parts("decisions").items():
        file, system, protocol, _ = part.split("|")
        if protocol == by:
            chosen = record["origin"] in ("paper", "baseline") and record["selected_on"] == "validation"
            about = {"part": part, "batch": file.removeprefix("decisions/"), "system": system}
            rows.append(
                record | about | {"outdated": bool(ledger.outdated(part)), "yardstick": chosen or system in TRIVIAL}
            )
    if not rows:
        raise InputError(f"{ledger.folder.path} has no decisions by {by}. Run the notebooks that make them first.")
    parts = pd.DataFrame(rows)
    return parts[parts["outdated"] == parts.groupby(["system", "selected_on"])["outdated"].transform("all")]


def read_decisions(folder: RunFolder, parts: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions in some `parts` of the `catalogue`, not yet labelled.

    Where several parts hold one setting of a system, one that was fixed in advance stands, and then the latest.
    """
    tables = {file: folder.load(file) for file in dict.fromkeys(map(file_of, parts["part"]))}
    table = pd.concat([own.assign(part=parts_of(file, own)) for file, own in tables.items()], ignore_index=True)
    settings = table[[*IDENTITY, "stage", "part"]].drop_duplicates().merge(parts[["part", "selected_on", "time"]])
    standing = settings.sort_values(["selected_on", "time"], ascending=[True, False]).drop_duplicates(
        [*IDENTITY, "stage"]
    )
    return table.merge(standing[[*IDENTITY, "stage", "part"]]).drop(columns="part")


def remove_system(run: Gallery, system: str) -> None:
    """Delete a `system`'s scores, and take its rows out of every batch."""
    folder = run.folder
    for file in (f"decisions/{batch}" for batch in folder.names("decisions")):
        parts = folder.note(file)["parts"]
        kept = {part: record for part, record in parts.items() if part.split("|")[1] != system}
        if not kept:
            folder.file(file).unlink()
        elif kept != parts:
            folder.save(file, folder.load(file).query("system != @system"), parts=kept)
    for kind in ("scores", "held_out"):
        folder.file(f"{kind}/{system}").unlink(missing_ok=True)
    run.changed()
