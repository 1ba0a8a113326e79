"""What one notebook has read from its run, so that it never shows or stores what has since gone out of date."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any

from ..checks import InputError
from ..choices import Choices
from . import location
from .folder import RunFolder
from .ledger import Ledger, Record, notebook_list, what_changed

AFRESH = "restart this notebook's kernel, and run it from the top"


class Provenance:
    """The versions that a `notebook` has `seen` in a `folder`.

    Args:
        needs: The notebooks whose results it uses.
        following: Whether it came to the folder only because that was the current run.
    """

    def __init__(self, folder: RunFolder, notebook: str, needs: Sequence[str] = (), following: bool = False) -> None:
        self.folder, self.notebook, self.needs = folder, notebook, needs
        self._pointer = location.pointer() if following else None
        self.seen: dict[str, str] = {}

    def ledger(self) -> Ledger:
        """Return the folder's records, once it is clear that no one else has changed what we have seen."""
        ledger = Ledger(self.folder)
        replaced = self.folder.stamp and ledger.manifest.get("stamp") != self.folder.stamp
        if replaced or self._pointer and location.pointed_to(self._pointer) not in (None, self.folder.path):
            raise InputError(
                f"Another run has been started since this notebook opened its own. To follow it, {AFRESH}."
            )
        if changed := ledger.changed(self.seen):
            self._refuse(changed | ledger.outdated(*self.seen).changed, ledger.outdated(*self.seen).notebooks)
        return ledger

    def check(self) -> None:
        """Refuse to go on if anything that we have seen is out of date, since any variable may derive from it."""
        changed, notebooks = self.ledger().outdated(*self.seen)
        if changed:
            self._refuse(changed, notebooks)

    def read(self, ledger: Ledger, parts: Iterable[str]) -> None:
        """Note that we are reading some `parts`, if the `ledger` says that they still stand."""
        parts = list(parts)
        changed, notebooks = ledger.outdated(*parts)
        if changed:
            rerun = notebook_list(notebooks, "the notebooks that made them")
            raise InputError(f"Some results are out of date, since {what_changed(changed)}. Rerun {rerun} first.")
        self.seen |= {part: ledger.record(part)["version"] for part in parts}

    def choices(self, *names: str) -> Choices:
        """Return the run's choices, and note that we depend on those with these `names`, or else on all."""
        ledger = self.ledger()
        self.read(ledger, [f"choices|{name}" for name in names or [field.name for field in fields(Choices)]])
        return Choices(**ledger.manifest["choices"])

    def record(self, version: str, sources: Iterable[str], **more: Any) -> Record:
        """Return the record of something that we have made from `sources`, all of which we have seen."""
        versions = {source: self.seen[source] for source in sorted(sources)}
        return {"version": version, "sources": versions, "notebook": self.notebook, "time": time.time()} | more

    def check_needs(self) -> None:
        """Refuse at once if a notebook that we need has left nothing in the folder."""
        have_run = {record["notebook"] for record in self.ledger().all_parts("exhibits").values()} if self.needs else ()
        if absent := [notebook for notebook in self.needs if notebook not in have_run]:
            raise InputError(f"Run {notebook_list(absent, '')} first. This one builds on what is stored there.")

    def missing(self, what: str) -> InputError:
        """Return the error for `what` the run lacks."""
        rerun = notebook_list(self.needs, "the notebook that makes them")
        return InputError(f"This run has no {what}. Run {rerun} from top to bottom first.")

    def _refuse(self, changed: set[str], notebooks: set[str]) -> None:
        others = notebook_list(notebooks - {self.notebook}, "")
        advice = f"Rerun {others}. Then {AFRESH}" if others else AFRESH.capitalize()
        raise InputError(f"What this notebook holds is out of date, since {what_changed(changed)}. {advice}.")
