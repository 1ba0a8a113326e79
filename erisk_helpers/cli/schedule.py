"""Run notebooks side by side, as far as what they need, `jobs` and memory allow."""

import sys
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path
from typing import Any

import joblib

from ..io.limits import memory
from ..io.writing import write_atomically
from ..run.folder import RunFolder
from .execute import execute
from .kernels import Kernels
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

    def run(self, kernels: Kernels) -> None:
        """Run them all in some `kernels`, or stop them all at the first failure."""
        waiting, finished = list(self.needs), set[Path]()
        running: dict[Future, Path] = {}
        with ThreadPoolExecutor(self.jobs) as pool, closing(kernels):  # or the pool would wait for them
            while waiting or running:
                ready = [path for path in waiting if self.needs[path] <= finished]
                for path in ready[: max(self._room() - len(running), 0)]:
                    self._settle_choices(path, waiting)
                    waiting.remove(path)
                    running[pool.submit(self._run_one, path, kernels)] = path
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    path, seconds = running.pop(future), future.result()
                    finished.add(path)
                    print(f"[{len(finished)}/{len(self.needs)}] {path.stem} took {seconds} s", file=sys.stderr)

    def _run_one(self, path: Path, kernels: Kernels) -> float:
        started, defaults = time.perf_counter(), declared(path)
        own = {name: value for name, value in self.parameters.items() if name in defaults}
        write_atomically(self.folder.path / "notebooks" / path.name, execute(path, own, kernels))
        seconds = round(time.perf_counter() - started, 1)
        used = {name: value for name, value in (defaults | own).items() if name not in ("corpus", "run_dir", "seed")}
        with self.folder.editing() as manifest:
            manifest.setdefault("seconds", {})[path.stem] = seconds
            manifest.setdefault("parameters", {})[path.stem] = used
        return seconds

    def _settle_choices(self, path: Path, waiting: list[Path]) -> None:
        """One notebook may use a choice that another sets, and the order in which they run must not matter."""
        if len(waiting) > 1 and choices_of([path], self.parameters):
            with self.folder.editing() as manifest:
                manifest.get("choices", {}).update(choices_of(waiting, self.parameters))

    def _room(self) -> int:
        text = self.folder.manifest.get("corpus", {}).get("bytes", 0)
        return max(1, min(self.jobs, self.memory // (KERNEL_BYTES + TIMES_THE_TEXT * text)))
