"""Scores in a run folder. A system's file holds one model's scores, under either protocol or both."""

from typing import Any

import numpy as np
import pandas as pd

from ..checks import InputError, digest
from ..policies import remember_held_out
from ..splits import Folds
from .folder import RunFolder, check_name
from .gallery import Gallery
from .ledger import Ledger

TRIVIAL = ("Ran", "Min", "Never", "Oracle")


def protocols_of(folder: RunFolder, name: str) -> list[str]:
    """Return the protocols under which the system with this `name` has scores in a `folder`."""
    return [part.partition("|")[2] for part in folder.note(f"scores/{check_name(name)}").get("parts", {})]


def owners(folder: RunFolder) -> dict[str, tuple[str, bool]]:
    """Return the origin of each system that a `folder` knows or reserves, and whether it was imported."""
    found = dict.fromkeys(TRIVIAL, ("baseline", False))
    for part, record in Ledger(folder).all_parts("decisions").items():
        found[part.split("|")[1]] = record["origin"], part.startswith("decisions/imported ")
    for system in folder.names("scores"):
        note = folder.note(f"scores/{system}")
        found[system] = note["origin"], note.get("imported", False)
    return found


def check_names_are_free(folder: RunFolder, origins: dict[str, str], imported: bool = False) -> None:
    """Check that no name in `origins` belongs to a system of another origin, or to one spelt with other capitals.

    What is `imported` may replace an earlier import, but no system that the run has scored, and the other way round.
    """
    for system, (its_origin, was_imported) in owners(folder).items():
        for name, origin in origins.items():
            if system.casefold() == check_name(name).casefold() and (system, its_origin, was_imported) != (
                name,
                origin,
                imported,
            ):
                whose = "one of your systems" if its_origin == "user" else "one of the workbook's systems"
                raise InputError(
                    f"{system} is the name of {'an import' if was_imported else whose}. Use another{' (--name)' if imported else ''}."
                )


def read_scores(folder: RunFolder, folds: Folds, name: str, by: str, delay: str) -> pd.DataFrame:
    """Return the scores of the system with this `name` in a `folder`, `by` one protocol, not yet labelled."""
    held_out = folder.load(f"held_out/{name}", by=by) if folder.file(f"held_out/{name}").exists() else None
    key = "" if held_out is None else remember_held_out(folds.labelled(held_out, delay).assign(system=name))
    file = f"scores/{name}"
    return folder.load(file, by=by).assign(system=name, origin=folder.note(file)["origin"], held_out=key)


def write_scores(
    run: Gallery, name: str, scores: dict[str, pd.DataFrame], held_out: list[pd.DataFrame], sources: dict, **note: Any
) -> None:
    """Store a system's `scores` under each protocol and its `held_out` scores, made from some `sources`.

    A model is known by what it computes. If it is the one that is stored, the stored rows and their versions stay, and
    so does all that was made from them. Otherwise it replaces all the scores under its `name`.
    """
    folder, file = run.folder, f"scores/{name}"
    with folder.locked():
        run.guard.check()
        parts = folder.note(file).get("parts", {})
        old = dict(list(folder.load(file).groupby("by"))) if parts else {}
        # Two machines may round differently, at any scale of scores.
        same = [np.allclose(old[by]["score"], scores[by]["score"], rtol=1e-7, atol=0) for by in old if by in scores]
        is_replaced = bool(old) and not (same and all(same))
        if is_replaced:
            old, parts = {}, {}
        for by, table in (scores | old).items():
            version = parts[f"{file}|{by}"]["version"] if by in old else digest(table[["score"]])
            parts[f"{file}|{by}"] = run.record(version, sources)
        if held_out:
            folder.save(f"held_out/{name}", pd.concat(held_out))
        else:
            folder.file(f"held_out/{name}").unlink(missing_ok=True)
        folder.save(file, pd.concat((scores | old).values()), parts=parts, **note)
        if is_replaced:
            run.changed()
            if note["origin"] == "user":
                print(f"{name} scores differently now, so its earlier scores and its row are replaced.")
