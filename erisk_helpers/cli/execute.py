"""Run notebooks with papermill, in the environment that is running us and never in an installed kernel's.

They run side by side, as far as what they need, `jobs` and memory allow. The next kernel starts before its turn,
since starting is mostly waiting. While a core is free, it also runs the cells that need nothing.
"""

import logging
import math
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import joblib
import nbformat
import papermill
import psutil
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines
from papermill.iorw import load_notebook_node
from papermill.translators import PythonTranslator

from ..errors import InputError
from ..io import paths
from ..io.limits import memory
from ..io.writing import write_atomically
from ..run.folder import RunFolder
from ..run.location import BESIDE
from .notebooks import FACTS, choices_of, declared, without_ids

# A generous guess at a notebook's peak, with one that waits: their imports, and so many times the corpus's text.
KERNEL_BYTES, TIMES_THE_TEXT = 2**30, 12
BEFORE_ITS_TURN = {"parameters", "injected-parameters", "imports", "toy"}  # the tags of the cells that need nothing
LOG = logging.getLogger("papermill")  # what it has to say, we say in a line or two
UNLESS_SET = {
    # Arrays of a few MB come and go all the time. By default glibc hands each back, and then pays for fresh pages.
    "MALLOC_MMAP_THRESHOLD_": str(2**24),
    "MALLOC_TOP_PAD_": str(2**26),
    "MALLOC_ARENA_MAX": "1",  # so that what one thread has freed can serve another
    "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin, on cores that other notebooks need
}


class Client(PapermillNotebookClient):
    """Papermill's client, for a batch run."""

    def on_comm_open_jupyter_widget(self, message: dict) -> None:
        """nbclient's imitation of the Output widget writes to the socket that it is polling, and can wait for ever."""

    def execute_cell(self, cell: NotebookNode, index: int) -> None:
        """Run a cell. What the imports make stays to the end, so garbage collection need never go through it."""
        if is_imports := "imports" in cell.metadata.tags:
            self.run_unseen("__import__('gc').disable()")
        try:
            super().execute_cell(cell, index)
        except CellExecutionError as error:
            if cell.metadata.get("passed_over_on") not in (error.ename, "any error"):
                raise
            cell.outputs.clear()
        if is_imports:
            self.run_unseen("__import__('gc').freeze(); __import__('gc').enable()")

    def papermill_execute_cells(self) -> None:
        """Run the cells, and then drop their variables, which closes any open file before the kernel is killed."""
        super().papermill_execute_cells()
        self.run_unseen("%reset -f")

    def run_unseen(self, code: str) -> None:
        """Run some `code` that is no part of the notebook."""
        self.wait_for_reply(self.kc.execute(code, silent=True))


class OurEngine(Engine):
    """Has papermill use that client, wait for output however busy the machine is, and end a kernel without delay."""

    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **options: Any) -> NotebookNode:
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=LOG)
        client = Client(manager, kernel, on_cell_start=options["before_cell"], log=LOG, shutdown_kernel="immediate")
        client.startup_timeout, client.iopub_timeout = 180, 3600
        return client.execute(env=options["env"], stdout=DEVNULL, stderr=DEVNULL, cleanup_kc=True)


papermill_engines.register("erisk", OurEngine)


def execute(
    notebook: NotebookNode, name: str, parameters: dict, run_dir: Path, before_cell: Callable | None = None
) -> str:
    """Run a `notebook` with some `parameters` in a `run_dir`, and return it as text. Messages call it `name`."""
    LOG.setLevel(logging.CRITICAL + 1)
    try:
        notebook = papermill.execute_notebook(
            load_notebook_node(notebook),  # and not its path, in which papermill would read braces as a template
            None,
            parameters,
            engine_name="erisk",
            kernel_name="python3",
            progress_bar=False,
            before_cell=before_cell,
            env=dict(UNLESS_SET | os.environ, ERISK_RUN_DIR=str(run_dir), ERISK_RUNNER="1", TQDM_DISABLE="1"),
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
        raise InputError(f"{name} failed in cell {error.exec_count}{failing_line(error.traceback)}\n{cause}") from None
    except RuntimeError:
        raise InputError(
            f"The kernel of {name} died. If memory ran out, try -p jobs 1. "
            f"If it died as it started, `{sys.executable} -m ipykernel_launcher` shows why."
        ) from None
    return as_kept(notebook, name)


def failing_line(traceback: list[str]) -> str:
    """Return the end of a sentence, with the last line of the notebook's own in IPython's `traceback`."""
    frames = (re.sub(r"\x1b\[[\d;]*m", "", frame) for frame in traceback)
    own = "\n".join(frame for frame in frames if frame.startswith(("Cell", "---->")))
    lines = re.findall(r"^-*> *\d+ +(.*)", own, re.MULTILINE)
    return f", at the line\n    {lines[-1]}" if lines else ":"


def as_kept(notebook: NotebookNode, name: str) -> str:
    """Return an executed `notebook` without what differs from run to run. Its warnings are printed under its `name`."""
    given = without_ids(notebook.metadata.papermill.parameters) | {"run_dir": BESIDE}
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in ("tags", "jupyter") if cell.metadata.get(key)}
        if "injected-parameters" in cell.metadata.get("tags", []):
            cell.id = "injected-parameters"
            cell.source = PythonTranslator.codify(given).rstrip()
        for output in list(cell.get("outputs", [])):
            if output.get("ename") == "SystemExit":  # papermill takes that for success
                raise InputError(f"{name} stopped in cell {cell.execution_count}, which calls sys.exit().")
            if output.get("name") == "stderr":
                print(f"{name}: {output.text.strip()}", file=sys.stderr)
                cell.outputs.remove(output)
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"


def allow_more_open_files() -> None:
    """Raise the soft limit on open files, as Jupyter Server does. A kernel takes about 28, and macOS allows 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 4096)), hard))


class Schedule:
    """One `erisk run`.

    Args:
        needs: The notebooks to run, in order, each with those that must finish before it.
        parameters: Each notebook gets those that it declares.
        folder: The run folder.
    """

    stopped = False

    def __init__(self, needs: dict[Path, set[Path]], parameters: dict, folder: RunFolder) -> None:
        self.needs, self.parameters, self.folder = needs, parameters, folder
        self.jobs = min(joblib.effective_n_jobs(parameters.get("jobs", -1)), joblib.cpu_count())
        self.memory, self.changed = memory("available"), threading.Condition()
        self.busy: set[Path] = set()  # those that have a core
        self.started: dict[Path, float] = {}
        self.finished: set[Path] = set()

    def run(self) -> None:
        """Run them all, or stop them all at the first failure."""
        allow_more_open_files()
        not_ours = set(psutil.Process().children(recursive=True))
        with self.folder.editing():  # which makes it a run's folder, before anything else is written there
            pool = ThreadPoolExecutor(self._room() + 1)
        try:
            # Those that need least go first, so that a late notebook is not left to run alone at the end.
            order = sorted(self.needs, key=lambda path: len(self.needs[path]))
            for future in as_completed(pool.submit(self._run_one, path) for path in order):
                future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            with self.changed:
                self.stopped = True
                self.changed.notify_all()
            for process in set(psutil.Process().children(recursive=True)) - not_ours:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            pool.shutdown()

    def _run_one(self, path: Path) -> None:
        """Run a notebook, and keep it with its parameters and the seconds from its turn to its end."""

        def before_cell(cell: NotebookNode, **_: int) -> None:
            if cell.cell_type == "code" and BEFORE_ITS_TURN.isdisjoint(cell.metadata.tags) and path not in self.started:
                self._wait_for_turn(path)
            elif path not in self.busy:
                self._wait_for_a_core(path, after=set())

        used, kept = declared(path), self.folder.path / "notebooks" / path.name
        given = {name: value for name, value in self.parameters.items() if name in used}
        notebook = nbformat.read(path, as_version=4)
        executed = execute(notebook, path.name, given | self._share_of_cores(path), self.folder.path, before_cell)
        with self.changed:
            seconds = round(time.perf_counter() - self.started.setdefault(path, time.perf_counter()), 1)
            self.finished.add(path)
            self.busy.discard(path)
            self.changed.notify_all()
            print(f"[{len(self.finished)}/{len(self.needs)}] {path.stem} took {seconds} s", file=sys.stderr)
        from ..run.report import write_page  # late, so that no kernel need wait for it

        write_atomically(kept, executed)
        write_page(kept, {other.stem for other in (*self.needs, *kept.parent.iterdir())})
        if path.parent != paths.shipped("notebooks"):
            given["notebooks"] = path.parent.name
        with self.folder.editing() as manifest:
            manifest.setdefault("seconds", {})[path.stem] = seconds
            manifest.setdefault("parameters", {})[path.stem] = {
                name: value
                for name, value in (used | given).items()
                if name not in ("corpus", "run_dir", "seed", *FACTS)
            }

    def _share_of_cores(self, path: Path) -> dict:
        """A notebook that may have another beside it takes half of the cores. More threads would only cost memory."""
        beside = [other for other in self.needs if other not in self.needs[path] and path not in self.needs[other]]
        return {"jobs": math.ceil(self.jobs / 2)} if len(beside) > 1 and "jobs" in declared(path) else {}

    def _wait_for_a_core(self, path: Path, after: set[Path]) -> None:
        """Give up any core that a notebook has, and take one `after` some others have finished."""
        with self.changed:
            self.busy.discard(path)
            self.changed.notify_all()
            self.changed.wait_for(lambda: self.stopped or after <= self.finished and len(self.busy) < self._room())
            if self.stopped:
                raise CancelledError
            self.busy.add(path)

    def _wait_for_turn(self, path: Path) -> None:
        self._wait_for_a_core(path, after=self.needs[path])
        self.started[path] = time.perf_counter()
        # One notebook may use a choice that another sets, and the order in which they run must not matter.
        if choices_of([path], self.parameters):
            with self.folder.editing() as manifest:
                manifest.get("choices", {}).update(choices_of(self.needs, self.parameters))

    def _room(self) -> int:
        text = self.folder.manifest.get("corpus", {}).get("bytes", 0)
        return max(1, min(self.jobs, self.memory // (KERNEL_BYTES + TIMES_THE_TEXT * text)))
