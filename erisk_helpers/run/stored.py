"""Scores and decisions in a run folder.

A system's file holds one model's scores, under either protocol or both. A batch of decisions is one file, in which
each system's rows are replaced only by its own.
"""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables import IDENTITY, TRIVIAL, digest
from .folder import RunFolder, check_name
from .gallery import Gallery
from .staleness import Versions, survey

OWNERS = {"import": "an import", "user": "one of your systems"}
DERIVED = ["label", "group", "delay", "stage_size"]  # added on reading


def owners(folder: RunFolder) -> dict[str, str]:
    """Return the origin of each system that a `folder` knows or reserves, or "import" for one that was imported."""
    found = dict.fromkeys(TRIVIAL, "baseline")
    found |= {system: folder.note(f"scores/{system}")["origin"] for system in folder.names("scores")}
    for part, record in folder.all_parts("decisions").items():
        file, system, *_ = part.split("|")
        if file.startswith("decisions/imported "):
            found[system] = "import"
        found.setdefault(system, record["origin"])
    return found


def check_name_is_free(folder: RunFolder, name: str, owner: str) -> None:
    """Check that a `name` belongs to no system of another `owner`, or to one that is spelt with other capitals."""
    for system, its_owner in owners(folder).items():
        if system.casefold() == check_name(name).casefold() and (system, its_owner) != (name, owner):
            whose = OWNERS.get(its_owner, "one of the workbook's systems")
            raise InputError(f"{system} is the name of {whose}. Use another name (for an import, --name).")


def write_scores(run: Gallery, name: str, origin: str, scores: dict, sources: Versions) -> None:
    """Store a system's table of `scores` under each protocol, made from some `sources`.

    A model is known by what it computes. If that is, to the last bit, what is stored, the stored rows and their
    versions stay, and so does all that was made from them. Otherwise it replaces all the scores under its `name`.
    Call it while the `run` is `storing`.
    """
    folder = run.folder
    file = f"scores/{name}"
    before = folder.parts(file)
    old = dict(list(folder.load(file).groupby("by"))) if before else {}
    same = {np.array_equal(old[by]["score"], scores[by]["score"]) for by in old.keys() & scores}
    versions = {f"{file}|{by}": digest(scores[by][["score"]]) for by in scores}
    if same == {True}:
        scores = scores | old
        versions |= {part: before[part]["version"] for part in before}
    elif before and origin == "user":
        print(f"{name} scores differently now, so its earlier scores and its row are replaced.")
    parts = {part: run.record(version, sources) for part, version in versions.items()}
    folder.save(file, pd.concat(scores.values()), parts=parts, origin=origin)


def parts_of(file: str, decisions: pd.DataFrame) -> pd.Series:
    """Return the name of the part that each of the `decisions` in a `file` belongs to."""
    return f"{file}|" + decisions["system"] + "|" + decisions["by"] + "|" + decisions["aim"]


def write_decisions(run: Gallery, batch: str, decisions: pd.DataFrame, sources: dict[str, Versions]) -> None:
    """Add `decisions` to a `batch`. `sources` has the versions of the parts from which each system's were made."""
    file = run.folder.place("decisions", batch)
    new = decisions.drop(columns=DERIVED, errors="ignore")
    new = new.assign(aim=new.get("aim", ""), search=new.get("search", ""))
    with run.storing() as folder:
        before = folder.parts(file)
        parts = {}
        groups = new.groupby([parts_of(file, new), "system", "origin", "selected_on"], sort=False)
        for (part, system, origin, selected_on), own in groups:
            parts[part] = run.record(digest(own), sources.get(system, {}), origin=origin, selected_on=selected_on)
            if origin == "user" and part in before and before[part]["version"] != parts[part]["version"]:
                print(f"The row of {system} is replaced.")
        if before:
            old = folder.load(file)
            new = pd.concat([old[~parts_of(file, old).isin(parts.keys())], new])
        folder.save(file, new, parts=before | parts)
    run.read(*parts)


def catalogue(folder: RunFolder, by: str, by_batch: bool = False) -> pd.DataFrame:
    """Return a row for each stored `part` of decisions `by` one protocol, with its record and whether it is `outdated`.

    An outdated part is left out if its system has been decided again since: in any batch, or `by_batch` in its own.
    A `yardstick` is a part that every other system is measured against.
    """
    rows = []
    for part, record in survey(folder, "decisions").items():
        batch, system, protocol, _ = part.removeprefix("decisions/").split("|")
        if protocol == by:
            rows.append(dict(record, part=part, batch=batch, system=system, outdated=bool(record["outdated"])))
    if not rows:
        raise InputError(f"{folder.path} has no decisions by {by}. Run the notebooks that make them first.")
    parts = pd.DataFrame(rows)
    chosen = parts["origin"].isin(["paper", "baseline"]) & (parts["selected_on"] == "validation")
    parts["yardstick"] = chosen | parts["system"].isin(TRIVIAL)
    alike = parts.groupby(["system", "batch" if by_batch else "selected_on"])
    return parts[parts["outdated"] == alike["outdated"].transform("all")]


def read_decisions(folder: RunFolder, parts: pd.DataFrame) -> pd.DataFrame:
    """Return the decisions in some `parts` of the `catalogue`, not yet labelled.

    Where several parts hold one setting of a system, one that was fixed in advance stands, and then the latest.
    """
    tables = {file: folder.load(file) for file in ("decisions/" + parts["batch"]).unique()}
    table = pd.concat(own.assign(part=parts_of(file, own)) for file, own in tables.items())
    setting = [*IDENTITY, "stage"]
    preferred = parts.sort_values(["selected_on", "time"], ascending=[True, False])[["part"]]
    standing = preferred.merge(table[[*setting, "part"]].drop_duplicates()).drop_duplicates(setting)
    return table.merge(standing).drop(columns="part")


def remove_system(run: Gallery, system: str) -> None:
    """Delete a `system`'s scores, and take its rows out of every batch."""
    with run.storing() as folder:
        for batch in folder.names("decisions"):
            parts = folder.parts(file := f"decisions/{batch}")
            kept = {part: record for part, record in parts.items() if part.split("|")[1] != system}
            if not kept:
                folder.file(file).unlink()
            elif kept != parts:
                folder.save(file, folder.load(file).query("system != @system"), parts=kept)
        folder.file(f"scores/{system}").unlink(missing_ok=True)
