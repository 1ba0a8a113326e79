"""Decisions in a run folder. A batch is one file, in which each system's rows are replaced only by its own."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from ..checks import IDENTITY
from .folder import check_name
from .ledger import Ledger, Record, file_of, protocol_of, system_of, version_of
from .provenance import Provenance

DERIVED = ["label", "group", "delay", "stage_size"]  # added on reading


def parts_of(file: str, decisions: pd.DataFrame) -> pd.Series:
    """Return the name of the part that each of the `decisions` in a `file` belongs to."""
    return f"{file}|" + decisions["system"] + "|" + decisions["by"] + "|" + decisions["aim"]


def write_decisions(
    provenance: Provenance, batch: str, decisions: pd.DataFrame, sources: Mapping[str, Sequence[str]]
) -> None:
    """Add `decisions` to a `batch`. `sources` has the parts from which each system's were made."""
    folder, file = provenance.folder, f"decisions/{check_name(batch)}"
    new = decisions.drop(columns=DERIVED, errors="ignore").assign(aim=decisions.get("aim", "")).reset_index(drop=True)
    records = {}
    for part, own in new.groupby(parts_of(file, new), sort=False):
        about = {"origin": own["origin"].iloc[0], "selected_on": own["selected_on"].iloc[0]}
        records[part] = provenance.record(version_of(own), sources.get(own["system"].iloc[0], []), **about)
    with folder.locked():
        parts = provenance.ledger().parts(file)
        if parts:
            old = folder.load(file)
            new = pd.concat([old[~parts_of(file, old).isin(list(records))], new])
        folder.save(file, new, parts=parts | records)
        provenance.seen |= {part: record["version"] for part, record in records.items()}


def read_decisions(provenance: Provenance, choose: Callable[[Ledger], Sequence[str]]) -> pd.DataFrame:
    """Return the rows of the parts that `choose` picks, not yet labelled.

    Where several parts hold one setting of a system, one that was fixed in advance stands, and then the latest.
    """
    with provenance.folder.reading():
        ledger = provenance.ledger()
        parts = choose(ledger)
        provenance.read(ledger, parts)
        tables = []
        for file in dict.fromkeys(map(file_of, parts)):
            table = provenance.folder.load(file)
            tables.append(table.assign(part=parts_of(file, table)))
    table = pd.concat(tables, ignore_index=True)
    table = table[table["part"].isin(parts)]
    settings = table[[*IDENTITY, "stage", "selected_on", "part"]].drop_duplicates()
    settings["age"] = [-ledger.record(part)["time"] for part in settings["part"]]
    standing = settings.sort_values(["selected_on", "age", "part"]).drop_duplicates([*IDENTITY, "stage"])
    return table.merge(standing[[*IDENTITY, "stage", "part"]]).drop(columns="part")


def by_protocol(ledger: Ledger, by: str) -> dict[str, Record]:
    """Return the record of every part of decisions `by` one protocol, but for those that are superseded."""
    parts = ledger.all_parts("decisions")
    return without_superseded(ledger, {part: record for part, record in parts.items() if protocol_of(part) == by})


def without_superseded(ledger: Ledger, parts: dict[str, Record]) -> dict[str, Record]:
    """Return the `parts`, less the outdated ones whose system has been decided again, for whatever aim."""

    def row(part: str) -> tuple:
        return system_of(part), parts[part]["selected_on"]

    current = {row(part) for part in parts if not ledger.outdated(part).changed}
    return {part: parts[part] for part in parts if not ledger.outdated(part).changed or row(part) not in current}


def withdraw_decisions(provenance: Provenance, system: str) -> None:
    """Take a `system`'s rows out of every batch."""
    folder, ledger = provenance.folder, Ledger(provenance.folder)
    for file in {file_of(part) for part in ledger.all_parts("decisions") if system_of(part) == system}:
        kept = {part: record for part, record in ledger.parts(file).items() if system_of(part) != system}
        for part in ledger.parts(file).keys() - kept.keys():
            provenance.seen.pop(part, None)
        if kept:
            folder.save(file, folder.load(file).query("system != @system"), parts=kept)
        else:
            folder.file(file).unlink()
