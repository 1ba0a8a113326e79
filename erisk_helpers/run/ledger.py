"""What each stored thing was made from, and whether that still stands.

A part is the smallest thing with a version of its own. Its name starts with its file's:

    choices|f
    scores/TVT-NB|chunk
    decisions/chosen|TVT-NB|chunk|erde50       (batch, system, protocol, aim)
    exhibits/leaderboard
    sweeps/variants/scores/Mine|chunk

Its record has its `version`, a digest of its content; its `sources`, the versions of the parts that it was made from;
and the `notebook` that made it. A part stands while all of its sources are at those versions, and stand too.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from .folder import RunFolder

Record = dict[str, Any]


class Ledger:
    """The records in a `folder` at one moment. Make a new one for each check."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.parts, self.outdated = cache(self._parts), cache(self._outdated)

    def all_parts(self, subfolder: str) -> dict[str, Record]:
        """Return the record of each part of each file in a `subfolder`."""
        files = (self.parts(f"{subfolder}/{name}") for name in self.folder.names(subfolder))
        return {part: record for parts in files for part, record in parts.items()}

    def record(self, part: str) -> Record:
        """Return the record of a `part`, which is empty if there is none."""
        return self.parts(file_of(part)).get(part, {})

    def changed(self, versions: Mapping[str, str]) -> list[str]:
        """Return the parts that no longer stand at these `versions`, each after those that caused it."""
        found = []
        for part, version in versions.items():
            # Scores and sweeps may be deleted to save room, which contradicts nothing.
            is_deleted = part.startswith(("scores/", "sweeps/")) and not self.parts(file_of(part))
            if not is_deleted and (self.outdated(part) or self.record(part).get("version") != version):
                found += [*self.outdated(part), part]
        return list(dict.fromkeys(found))

    def advice(self, changed: list[str], apart_from: str = "") -> str:
        """Return the first cause among some `changed` parts, and the notebooks to rerun, `apart_from` one."""
        file, *details = changed[0].split("|")
        cause = details[0] if file.endswith("choices") else file
        notebooks = {self.record(part)["notebook"] for part in changed if self.outdated(part)} - {apart_from}
        return f"{cause} has changed." + (f" Rerun {notebook_list(notebooks)}." if notebooks else "")

    def _parts(self, file: str) -> dict[str, Record]:
        if file == "choices":
            manifest = self.folder.manifest
            choices = manifest.get("choices", {}) | {"the corpus or the seed": manifest.get("stamp")}
            return {f"choices|{name}": {"version": repr(value), "sources": {}} for name, value in choices.items()}
        if file.startswith("sweeps/"):
            _, name, inner = file.split("/", 2)
            parts = Ledger(RunFolder(self.folder.path / "sweeps" / name)).parts(inner)
            return {f"sweeps/{name}/{part}": record | {"sources": {}} for part, record in parts.items()}
        return self.folder.note(file).get("parts", {})

    def _outdated(self, part: str) -> list[str]:
        return self.changed(self.record(part).get("sources", {}))


def file_of(part: str) -> str:
    """Return the name of the file that holds a `part`."""
    return part.partition("|")[0]


def notebook_list(notebooks: Iterable[str]) -> str:
    """Return some `notebooks` in words."""
    numbers = sorted(filter(None, notebooks))
    return f"notebook{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}" if numbers else "what made them"
