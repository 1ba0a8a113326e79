"""What each stored thing was made from, and whether that still stands.

A part is the smallest thing with a version of its own. Its name starts with its file's:

    choices|f
    scores/TVT-NB|chunk
    decisions/chosen|TVT-NB|chunk|erde50       (batch, system, protocol, aim)
    exhibits/leaderboard

Its record has its `version`, a digest of its content; its `sources`, the versions of the parts that it was made from;
and the `notebook` that made it.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from .folder import RunFolder

Record = dict[str, Any]


class Outdated(NamedTuple):
    """Why some parts no longer stand. Both are empty if they do."""

    changed: set[str]  # the parts whose change began it
    notebooks: set[str]  # those that must be run again


class Ledger:
    """The records in a `folder` at one moment. Make a new one for each check."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.manifest = folder, folder.manifest
        self._notes: dict[str, dict[str, Any]] = {}
        self._outdated: dict[str, Outdated] = {}

    def parts(self, file: str) -> dict[str, Record]:
        """Return the record of each part of a `file`."""
        if file == "choices":
            choices = self.manifest.get("choices", {})
            return {f"choices|{name}": {"version": repr(value), "sources": {}} for name, value in choices.items()}
        return self.note(file).get("parts", {})

    def note(self, file: str) -> dict[str, Any]:
        """Return the note of a `file`."""
        if file not in self._notes:
            self._notes[file] = self.folder.note(file)
        return self._notes[file]

    def all_parts(self, subfolder: str) -> dict[str, Record]:
        """Return the record of each part of each file in a `subfolder`."""
        files = (self.parts(f"{subfolder}/{name}") for name in self.folder.names(subfolder))
        return {part: record for parts in files for part, record in parts.items()}

    def record(self, part: str) -> Record:
        """Return the record of a `part`, which is empty if there is none."""
        return self.parts(file_of(part)).get(part, {})

    def changed(self, versions: Mapping[str, str]) -> set[str]:
        """Return the parts that are no longer at these `versions`. Scores deleted to save room contradict nothing."""
        present = (part for part in versions if not part.startswith("scores/") or self.parts(file_of(part)))
        return {part for part in present if self.record(part).get("version") != versions[part]}

    def outdated(self, *parts: str) -> Outdated:
        """Return why any of the `parts` no longer stand, following their sources all the way back."""
        found = Outdated(set(), set())
        for part in parts:
            if part not in self._outdated:
                record = self.record(part)
                sources = record.get("sources", {})
                own = self._outdated[part] = self.outdated(*sources)
                own.changed.update(self.changed(sources))
                own.notebooks.update([record["notebook"]] if own.changed else [])
            found.changed.update(self._outdated[part].changed)
            found.notebooks.update(self._outdated[part].notebooks)
        return found


def file_of(part: str) -> str:
    """Return the name of the file that holds a `part`."""
    return part.partition("|")[0]


def system_of(part: str) -> str:
    """Return the name of the system whose decisions a `part` holds."""
    return part.split("|")[1]


def protocol_of(part: str) -> str:
    """Return the protocol of the decisions that a `part` holds."""
    return part.split("|")[2]


def version_of(table: pd.DataFrame) -> str:
    """Return a digest of a `table`'s content."""
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()).hexdigest()[:16]


def what_changed(parts: Iterable[str]) -> str:
    """Return a clause that names the first cause among some changed `parts`."""
    order = ["choices", "scores", "decisions"]
    file, name, *_ = min(parts, key=lambda part: (order.index(file_of(part).partition("/")[0]), part)).split("|")
    kind, _, owner = file.partition("/")
    return {"choices": f"{name} has changed", "scores": f"{owner} has been scored anew"}.get(
        kind, f"the decisions '{owner}' have changed"
    )


def notebook_list(notebooks: Iterable[str], otherwise: str) -> str:
    """Return some `notebooks` in words, or `otherwise` if none is known by name."""
    *others, last = sorted(filter(None, notebooks)) or [""]
    return f"notebooks {', '.join(others)} and {last}" if others else f"notebook {last}" if last else otherwise
