"""Run notebooks side by side, as far as what they need, `jobs` and memory allow.

A few kernels start before their turn, and do their imports while they wait.
"""

import sys
import threading
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import nbformat
import psutil

from ..io.limits import memory
from ..io.writing import write_atomically
from ..run.folder import RunFolder
from ..run.report import write_page
from .execute import execute
from .notebooks import choices_of, declared

# A generous guess at a notebook's peak, with one that waits: their imports, and so many times the corpus's text.
KERNEL_BYTES, TIMES_THE_TEXT = 2**30, 12
MOST_WAITING = 2
BEFORE_ITS_TURN = {"parameters", "injected-parameters", "imports"}  # the tags of the cells that need nothing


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
        self.memory, self.changed, self.stopped = memory("available"), threading.Condition(), False
        self.started: dict[Path, float] = {}
        self.finished: set[Path] = set()

    def run(self) -> None:
        """Run them all, or stop them all at the first failure."""
        not_ours = psutil.Process().children(recursive=True)
        with ThreadPoolExecutor(self._room() + min(self._room(), MOST_WAITING)) as pool:
            try:
                for done, future in enumerate(
                    as_completed([pool.submit(self._run_one, path) for path in self.needs]), 1
                ):
                    print(f"[{done}/{len(self.needs)}] {future.result()}", file=sys.stderr)
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                with self.changed:
                    self.stopped = True
                    self.changed.notify_all()
                for process in set(psutil.Process().children(recursive=True)).difference(not_ours):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()

    def _run_one(self, path: Path) -> str:
        def before_cell(cell: Any, **_: Any) -> None:
            is_early = cell.cell_type != "code" or BEFORE_ITS_TURN & set(cell.metadata["tags"])
            if not is_early and path not in self.started:
                self._wait_for_turn(path)

        defaults, kept = declared(path), self.folder.path / "notebooks" / path.name
        own = {name: value for name, value in self.parameters.items() if name in defaults}
        write_atomically(
            kept, execute(nbformat.read(path, as_version=4), path.name, own, self.folder.path, before_cell)
        )
        with self.changed:
            seconds = round(time.perf_counter() - self.started.setdefault(path, time.perf_counter()), 1)
            self.finished.add(path)
            self.changed.notify_all()
        write_page(kept)
        used = {name: value for name, value in (defaults | own).items() if name not in ("corpus", "run_dir", "seed")}
        with self.folder.editing() as manifest:
            manifest.setdefault("seconds", {})[path.stem] = seconds
            manifest.setdefault("parameters", {})[path.stem] = used
        return f"{path.stem} took {seconds} s"

    def _wait_for_turn(self, path: Path) -> None:
        def has_turn() -> bool:
            return self.needs[path] <= self.finished and len(self.started) - len(self.finished) < self._room()

        with self.changed:
            self.changed.wait_for(lambda: self.stopped or has_turn())
            if self.stopped:
                raise CancelledError
            self.started[path] = time.perf_counter()
            # One notebook may use a choice that another sets, and the order in which they run must not matter.
            if len(self.needs) > 1 and choices_of([path], self.parameters):
                with self.folder.editing() as manifest:
                    manifest.get("choices", {}).update(choices_of(list(self.needs), self.parameters))

    def _room(self) -> int:
        text = self.folder.manifest.get("corpus", {}).get("bytes", 0)
        return max(1, min(self.jobs, self.memory // (KERNEL_BYTES + TIMES_THE_TEXT * text)))
