"""One rule against stale numbers: once anything that a kernel has read is out of date, it must be restarted.

Any of its variables may derive from what it has read, and we cannot tell which. So until then it shows and stores
nothing. A script has a guard for each run that it opens, and a kernel has one for them all.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..checks import InputError
from ..display.notebook import is_live, scroll_to_error, shell
from . import location
from .folder import RunFolder
from .ledger import Ledger

RESTART = "To go on, choose Restart Kernel and Run All Cells from the Kernel menu."


class Guard:
    """What a kernel or a script has read: the version of each part, in each folder."""

    def __init__(self) -> None:
        self.seen: dict[Path, dict[str, str]] = defaultdict(dict)
        self.opened: dict[str, Path] = {}  # the folder in which each notebook has worked
        self.followed: dict[Path, Path] = {}  # a file that names the current run, and the run that it named
        self.replaced = ""  # what this cell has itself replaced, which makes the later ones stale
        self.refusal = ""

    def open(self, folder: RunFolder, notebook: str, following: bool = False) -> None:
        """Note that a `notebook` works in a `folder`, perhaps only because it is `following` the current run."""
        if notebook and self.opened.setdefault(notebook, folder.path) != folder.path and is_live():
            self.refuse("the corpus or the seed has changed.")
        if following:
            self.followed.setdefault(location.pointer(), folder.path)
        if folder.stamp:
            self.seen[folder.path].setdefault("choices|the corpus or the seed", repr(folder.stamp))
        self.check()

    def check(self) -> None:
        """Raise an error if anything that has been read is out of date."""
        if self.refusal:
            raise InputError(self.refusal)
        if any(location.pointed_to(file) not in (None, run) for file, run in self.followed.items()):
            self.refuse("another run has been started.")
        for path, versions in self.seen.items():
            ledger = Ledger(RunFolder(path))
            if changed := ledger.changed(versions):
                self.refuse(ledger.advice(changed, *list(self.opened)[:1]))

    def refuse(self, why: str) -> None:
        """Raise an error now, and at every later check."""
        self.refusal = f"What this notebook holds is out of date, since {why} {RESTART}"
        if kernel := shell():
            everything = kernel.display_formatter.ipython_display_formatter
            everything.for_type(object, lambda _: print(f"Not shown. {self.refusal}"))
        raise InputError(self.refusal)

    def read(self, ledger: Ledger, parts: Any) -> None:
        """Note that some `parts` are being read, if the `ledger` says that they still stand."""
        versions = {part: ledger.record(part)["version"] for part in parts}
        if changed := ledger.changed(versions):
            raise InputError(f"Some results are out of date, since {ledger.advice(changed)}")
        self.seen[ledger.folder.path] = versions | self.seen[ledger.folder.path]

    def wrote(self, folder: RunFolder) -> None:
        """Forget what we have ourselves replaced in a `folder`.

        A program's lines run in order, so it may go on. In a live kernel any cell may come next, so only this one may.
        """
        ledger, versions = Ledger(folder), self.seen[folder.path]
        changed = ledger.changed(versions)
        for part in changed:
            versions.pop(part, None)
        if changed and is_live():
            self.replaced = ledger.advice(changed, *list(self.opened)[:1])

    def sources(self, folder: RunFolder) -> dict[str, str]:
        """Return all that has been read in a `folder` and its sweeps, as the sources of something stored there."""
        inside = {path: versions for path, versions in self.seen.items() if path.is_relative_to(folder.path)}
        prefixes = {path: f"sweeps/{path.name}/" if path != folder.path else "" for path in inside}
        return {prefixes[path] + part: version for path in inside for part, version in inside[path].items()}

    def before_a_cell(self, _: Any) -> None:
        """Stop showing things, if the time has come. An error here would not stop the cell."""
        with suppress(InputError):
            if self.replaced:
                self.refuse(self.replaced)
            self.check()


KERNELS_GUARD = Guard()


def guard_for_a_run() -> Guard:
    """Return the guard of the kernel that we are in, or else a new one."""
    if not hasattr(shell(), "kernel"):
        return Guard()
    shell().events.register("pre_run_cell", KERNELS_GUARD.before_a_cell)
    if is_live():
        shell().events.register("post_run_cell", scroll_to_error)
    return KERNELS_GUARD
