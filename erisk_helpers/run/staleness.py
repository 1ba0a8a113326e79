"""What each stored thing was made from, and the one rule against stale numbers.

A part is the smallest thing with a version of its own. Its name starts with its file's:

    choices|f
    scores/TVT-NB|chunk
    decisions/chosen|TVT-NB|chunk|erde50       (batch, system, protocol, aim)
    exhibits/leaderboard
    sweeps/variants/scores/Mine|chunk

Its record has its `version`, a digest of its content; its `sources`, the versions of the parts that it was made from;
and the `notebook` that made it. A part stands while all of its sources are at those versions, and stand too.

Once anything that a kernel has read no longer stands, the kernel shows and stores nothing until it is restarted. Any
of its variables may derive from what it has read, and we cannot tell which.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from ..display.notebook import is_live, scroll_to_error, shell
from ..errors import InputError
from . import location
from .folder import Records, RunFolder

Versions = dict[str, str]  # of parts, by their names
STAMP = "the corpus or the seed"


class Ledger:
    """The records in the folder at `path`, at one moment. Make a new one for each check.

    It can be asked how things would stand `without` one file.
    """

    def __init__(self, path: Path, without: str = "") -> None:
        self.folder = RunFolder(path)
        self.without = without
        self.parts = cache(self._parts)
        self.record = cache(self._record)
        self.ledger_of = cache(Ledger)  # for the sweeps

    def changed(self, versions: Versions) -> str:
        """Return why some part no longer stands at one of these `versions`, and what to rerun. It is "" if all do."""
        for record in map(self.record, versions):
            if record["outdated"]:
                return f"{record['outdated']} Rerun {notebook_list([record['notebook']])}."
        for part in sorted(versions):  # so a choice comes first, and is named as the cause
            if self.record(part).get("version") != versions[part]:
                file = part.removeprefix("choices|").split("|")[0]
                # Scores and sweeps may be deleted to save room, which contradicts nothing.
                if not file.startswith(("scores/", "sweeps/")) or self.parts(file):
                    return f"{file} has changed."
        return ""

    def _record(self, part: str) -> dict:
        """Return the record of a `part`, if there is one, and why it is `outdated`, if it is."""
        record = self.parts(part.split("|")[0]).get(part, {})
        return record | {"outdated": self.changed(record.get("sources", {}))}

    def _parts(self, file: str) -> Records:
        if file == "choices" and self.folder.stamp:
            choices = self.folder.manifest["choices"] | {STAMP: self.folder.stamp}
            return {f"choices|{name}": {"version": repr(value)} for name, value in choices.items()}
        if file.startswith("sweeps/"):
            _, name, inner = file.split("/", 2)
            parts = self.ledger_of(self.folder.path / "sweeps" / name).parts(inner)
            return {f"sweeps/{name}/{part}": {"version": record["version"]} for part, record in parts.items()}
        return {} if file == self.without else self.folder.parts(file)


def survey(folder: RunFolder, subfolder: str) -> Records:
    """Return the record of each part in a `folder`'s `subfolder`, with why it is `outdated`, or "" if it stands."""
    ledger = Ledger(folder.path)
    return {part: ledger.record(part) for part in folder.all_parts(subfolder)}


class Guard:
    """What has been read. A script has a guard for each run that it opens, and a kernel has one for them all."""

    reason = ""  # why nothing more may be shown or stored
    reason_after_this_cell = ""

    def __init__(self) -> None:
        self.seen: dict[Path, Versions] = defaultdict(dict)
        self.opened: dict[str, Path] = {}  # the folder in which each notebook has worked
        self.followed: dict[Path, Path] = {}  # a file that names the current run, and the run that it named

    def check(self) -> None:
        """Raise an error if anything that has been read is out of date, and from then on."""
        if any(location.pointed_to(file) not in (None, run) for file, run in self.followed.items()):
            self.reason = "another run has been started."
        for path, versions in self.seen.items():
            self.reason = self.reason or Ledger(path).changed(versions)
        if self.reason:
            raise InputError(
                f"What this notebook holds is out of date, since {self.reason} "
                "To go on, choose Restart Kernel and Run All Cells from the Kernel menu."
            )

    def forget_replaced(self, path: Path) -> None:
        """Forget what we have ourselves replaced in the folder at `path`.

        A program's lines run in order, so it may go on. In a live kernel any cell may come next, so only this one may.
        """
        ledger = Ledger(path)
        seen = self.seen[path]
        for part, version in list(seen.items()):
            if cause := ledger.changed({part: version}):
                del seen[part]
                if is_live():
                    self.reason_after_this_cell = cause

    def sources(self, path: Path) -> Versions:
        """Return all that has been read in the folder at `path` and in its sweeps."""
        sweeps = [sweep for sweep in self.seen if sweep.parent == path / "sweeps"]
        return self.seen[path] | {
            f"sweeps/{sweep.name}/{part}": version for sweep in sweeps for part, version in self.seen[sweep].items()
        }

    def before_a_cell(self, _: Any) -> None:
        """Stop the kernel from showing anything, if the time has come. An error here would not stop the cell."""
        self.reason = self.reason or self.reason_after_this_cell
        try:
            self.check()
        except InputError as error:
            refusal = f"Not shown. {error}"
            shell().display_formatter.ipython_display_formatter.for_type(object, lambda _: print(refusal))


KERNELS_GUARD = Guard()


def guard_for_a_run() -> Guard:
    """Return the guard of the kernel that we are in, or else a new one."""
    if not hasattr(shell(), "kernel"):
        return Guard()
    shell().events.register("pre_run_cell", KERNELS_GUARD.before_a_cell)
    if is_live():
        shell().events.register("post_run_cell", scroll_to_error)
    return KERNELS_GUARD


def notebook_list(notebooks: Iterable[str]) -> str:
    """Return some `notebooks` in words."""
    numbers = sorted(filter(None, notebooks))
    return f"notebook{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}" if numbers else "what made them"
