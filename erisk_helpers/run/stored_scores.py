"""Scores in a run folder. A system's file holds one model's scores, under either protocol or both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..baselines import TRIVIAL
from ..checks import InputError
from ..choices import Choices, choices_behind
from ..corpus import PROTOCOLS
from ..counts.sharing import settings
from ..scoring import Scored, check_are_systems, origin_of
from .folder import RunFolder, check_name
from .ledger import Ledger, system_of, version_of
from .provenance import Provenance


def protocols_of(folder: RunFolder, name: str) -> list[str]:
    """Return the protocols under which the system with this `name` has scores in a `folder`."""
    parts = folder.note(f"scores/{check_name(name)}").get("parts", {})
    return [by for by in PROTOCOLS if f"scores/{name}|{by}" in parts]


def check_systems(provenance: Provenance, systems: Sequence[Any]) -> None:
    """Refuse `systems` whose scores could be taken for another's."""
    check_are_systems(systems)
    ledger = provenance.ledger()
    for system in systems:
        check_name_is_free(ledger, system.name, origin_of(system))
        if origin_of(system) == "paper":
            from ..papers import paper_systems

            expected = paper_systems(Choices(**ledger.manifest["choices"]), seed=0).get(system.name, system)
            if recipe(system) != recipe(expected):
                raise InputError(
                    f"This {system.name} was not built with the run's choices. Run the notebook from the top."
                )


def recipe(system: Any) -> Any:
    """Return all that the choices can change in one of the papers' systems."""
    if hasattr(system, "members"):
        return system.votes, [recipe(member) for member in system.members]
    steps = getattr(getattr(system, "classifier", None), "steps", [])
    return settings(getattr(system, "representation", None)), [name for name, _ in steps]


def check_name_is_free(ledger: Ledger, name: str, origin: str, imported: bool = False, scored: bool = True) -> None:
    """Refuse a `name` that is another system's: one of another `origin`, or spelt with other capitals.

    What is `imported` may replace an earlier import, but no system that the run has scored, and the other way round.
    A row that is not `scored` itself may take no name that has scores.
    """
    if not scored and protocols_of(ledger.folder, name):
        raise InputError(f"{name} is the name of a system. Use another.")
    for system, owner in owners(ledger).items():
        if system.casefold() == check_name(name).casefold() and (system, *owner) != (name, origin, imported):
            its_origin, was_imported = owner
            whose = "one of your systems" if its_origin == "user" else "one of the workbook's systems"
            whose = "an import" if was_imported else whose
            raise InputError(f"{system} is the name of {whose}. Use another{' (--name)' * imported}.")


def owners(ledger: Ledger) -> dict[str, tuple[str, bool]]:
    """Return the origin of each system that a `ledger` knows or reserves, and whether it was imported."""
    found = dict.fromkeys(TRIVIAL, ("baseline", False))
    for part, record in ledger.all_parts("decisions").items():
        found[system_of(part)] = record["origin"], part.startswith("decisions/imported ")
    for system in ledger.folder.names("scores"):
        note = ledger.note(f"scores/{system}")
        found[system] = note["origin"], note.get("imported", False)
    return found


def read_scores(provenance: Provenance, name: str, by: str) -> pd.DataFrame:
    """Return the scores of the system with this `name`, `by` one protocol, not yet labelled."""
    file = f"scores/{check_name(name)}"
    with provenance.folder.reading():
        ledger = provenance.ledger()
        if not ledger.record(f"{file}|{by}"):
            raise provenance.missing(f"scores of {name} by {by}")
        provenance.read(ledger, [f"{file}|{by}"])
        return provenance.folder.load(file, by=by).assign(system=name, origin=ledger.note(file)["origin"])


def read_held_out(folder: RunFolder, name: str, by: str) -> pd.DataFrame | None:
    """Return the training subjects' held-out scores for the system with this `name`, if it has any `by` a protocol."""
    file = f"held_out/{name}"
    table = folder.load(file, by=by) if folder.file(file).exists() else pd.DataFrame()
    return None if table.empty else table.assign(system=name)


def write_scores(
    provenance: Provenance, name: str, origin: str, steps: pd.DataFrame, scored: Scored, imported: bool = False
) -> None:
    """Store what a system `scored` at some `steps`, all of one protocol.

    Its scores under the other protocol stay if they are the same model's. A model is known by what it computes.
    """
    folder, file, by = provenance.folder, f"scores/{name}", steps["by"].iloc[0]
    behind = choices_behind(name) if origin == "paper" else []
    if behind:
        provenance.choices(*behind)
    with folder.locked():
        parts = dict(provenance.ledger().parts(file))
        old = dict(list(folder.load(file).groupby("by"))) if parts else {}
        comparable = [protocol for protocol in old if protocol in scored.scores]
        same_model = bool(comparable) and all(close(old[kind]["score"], scored.scores[kind]) for kind in comparable)
        if not same_model:
            for part in parts:
                provenance.seen.pop(part, None)
            old, parts = {}, {}
        # Equal scores keep their rows and their version, and so all that was made from them stays valid.
        rows = old | {by: old.get(by, steps.assign(score=scored.scores[by]))}
        part = f"{file}|{by}"
        version = parts[part]["version"] if part in parts else version_of(rows[by][["score"]])
        parts[part] = provenance.record(version, [f"choices|{choice}" for choice in behind])

        tables = [*(read_held_out(folder, name, other) for other in old if other != by), scored.held_out]
        held_out = [table.drop(columns="system", errors="ignore") for table in tables if table is not None]
        if held_out:
            folder.save(f"held_out/{name}", pd.concat(held_out))
        else:
            folder.file(f"held_out/{name}").unlink(missing_ok=True)
        folder.save(file, pd.concat(rows.values()), origin=origin, imported=imported, parts=parts)
        provenance.seen[part] = version


def close(old: pd.Series, new: np.ndarray) -> bool:
    """Return whether `old` and `new` scores differ by no more than two machines' rounding."""
    return len(old) == len(new) and np.allclose(old, new, rtol=0, atol=1e-9)
