"""Run notebooks side by side, as far as what they need, `jobs` and memory allow."""

import os
import sys
import tempfile
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import joblib

from ..io.files import write_atomically
from ..io.limits import memory
from ..run.folder import RunFolder
from ..run.location import HANDOVER
from .execute import Kernels, execute
from .notebooks import choices_of, declared

# A generous guess at a notebook's peak: its imports, and so many times the corpus's text.
KERNEL_BYTES, TIMES_THE_TEXT = 2**29, 12


class Schedule:
    """One `erisk run`.

    Args:
        needs: The notebooks to run, in order, each with those that must finish before it.
        parameters: Each notebook gets those that it declares.
        folder: The run folder.
    """

    def __init__(self, needs: dict[Path, set[Path]], parameters: dict[str, Any], folder: RunFolder) -> None:
        self.needs, self.parameters, self.folder = needs, parameters, folder
        self.jobs = min(joblib.effective_n_jobs(parameters.get("jobs", -1)), joblib.cpu_count())
        self.memory = memory("available")
        self.started: dict[Path, float] = {}
        self.finished: set[Path] = set()
        self.stopping = False
        self.changed = threading.Condition()

    def run(self) -> None:
        """Run them all, or stop them all at the first failure."""
        with tempfile.TemporaryFile() as handover:
            inherited = (handover.fileno(),) if os.name == "posix" else ()
            environment = {
                "ERISK_RUN_DIR": str(self.folder.path),
                HANDOVER: f"{''.join(map(str, inherited))} {os.getpid()}",
            }
            kernels = Kernels(environment, inherited)
            # Twice as many kernels as can work, so that the next ones have done their imports when their turn comes.
            with ThreadPoolExecutor(2 * self.jobs if self.jobs > 1 else 1) as pool:
                try:
                    for future in as_completed([pool.submit(self._run_one, path, kernels) for path in self.needs]):
                        future.result()
                finally:
                    with self.changed:
                        self.stopping = True
                        self.changed.notify_all()
                    kernels.kill()

    def _run_one(self, path: Path, kernels: Kernels) -> None:
        if self.stopping:
            return
        defaults = declared(path)
        own = {name: value for name, value in self.parameters.items() if name in defaults}
        executed = execute(path, own, kernels, lambda: self._await_turn(path))
        write_atomically(self.folder.path / "notebooks" / path.name, executed)
        seconds = round(time.perf_counter() - self.started[path], 1)
        used = {name: value for name, value in (defaults | own).items() if name not in ("corpus", "run_dir", "seed")}
        with self.folder.editing() as manifest:
            manifest.setdefault("seconds", {})[path.stem] = seconds
            manifest.setdefault("parameters", {})[path.stem] = used
        with self.changed:
            self.finished.add(path)
            print(f"[{len(self.finished)}/{len(self.needs)}] {path.stem} took {seconds} s", file=sys.stderr)
            self.changed.notify_all()

    def _await_turn(self, path: Path) -> None:
        def is_our_turn() -> bool:
            waiting = [other for other in self.needs if other not in self.started]
            first_ready = next((other for other in waiting if self.needs[other] <= self.finished), None)
            return path == first_ready and len(self.started) - len(self.finished) < self._room()

        with self.changed:
            self.changed.wait_for(lambda: self.stopping or is_our_turn())
            if self.stopping:
                raise CancelledError
            self._settle_choices(path)
            self.started[path] = time.perf_counter()
            self.changed.notify_all()

    def _settle_choices(self, path: Path) -> None:
        """One notebook may use a choice that another sets, and the order in which they run must not matter."""
        unstarted = [other for other in self.needs if other not in self.started]
        if len(unstarted) > 1 and choices_of([path], self.parameters):
            with self.folder.editing() as manifest:
                manifest.get("choices", {}).update(choices_of(unstarted, self.parameters))

    def _room(self) -> int:
        text = self.folder.manifest.get("corpus", {}).get("bytes", 0)
        return max(1, min(self.jobs, self.memory // (KERNEL_BYTES + TIMES_THE_TEXT * text)))
