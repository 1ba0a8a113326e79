"""Run one notebook with papermill, in the environment that is running us and never in an installed kernel's."""

import logging
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines
from papermill.iorw import load_notebook_node

from ..checks import InputError
from ..run.location import BESIDE

LOG = logging.getLogger("papermill")  # what it has to say, we say in a line or two
UNLESS_SET = {
    # Arrays of a few MB come and go all the time. By default glibc hands each back, and then pays for fresh pages.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TOP_PAD_": str(2**26),
    "MALLOC_ARENA_MAX": "1",  # so that what one thread has freed can serve another
    "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin, on cores that other notebooks need
}


class Client(PapermillNotebookClient):
    """Papermill's client, without the one habit that can hang a run."""

    def on_comm_open_jupyter_widget(self, message: dict) -> None:
        """nbclient's imitation of the Output widget writes to the socket that it is polling, and can wait for ever."""


class OurEngine(Engine):
    """Has papermill use that client, and wait for a cell's output however busy the machine is."""

    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **options: Any) -> NotebookNode:
        kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=LOG)
        patience = {"timeout": None, "startup_timeout": 180, "iopub_timeout": 3600}
        client = Client(manager, kernel, on_cell_start=options["before_cell"], log=LOG, **patience)
        return client.execute(env=options["env"], stdout=DEVNULL, stderr=DEVNULL, cleanup_kc=True)


papermill_engines.register("erisk", OurEngine)


def execute(
    notebook: NotebookNode, name: str, parameters: dict[str, Any], run_dir: Path, before_cell: Callable | None = None
) -> str:
    """Run a `notebook` with some `parameters` in a `run_dir`, and return it as text. Messages call it `name`."""
    LOG.setLevel(logging.CRITICAL + 1)
    env = UNLESS_SET | os.environ.copy() | {"ERISK_RUN_DIR": str(run_dir), "ERISK_RUNNER": "1", "TQDM_DISABLE": "1"}
    options = {"before_cell": before_cell, "env": env, "progress_bar": False, "request_save_on_cell_execute": False}
    try:
        # Paths are kept from papermill, which would read braces in them as a template.
        notebook = papermill.execute_notebook(
            load_notebook_node(notebook), None, parameters, "erisk", kernel_name="python3", **options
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
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: cell.metadata[key] for key in ("tags", "jupyter") if cell.metadata.get(key)}
        if "injected-parameters" in cell.metadata.get("tags", []):
            lines = cell.source.splitlines()
            cell.source = "\n".join(f'run_dir = "{BESIDE}"' if line.startswith("run_dir =") else line for line in lines)
        if cell.cell_type == "code":
            if any(output.get("ename") == "SystemExit" for output in cell.outputs):  # papermill takes that for success
                raise InputError(f"{name} stopped in cell {cell.execution_count}, which calls sys.exit().")
            for warning in (output.text for output in cell.outputs if output.get("name") == "stderr"):
                print(f"{name}: {warning.strip()}", file=sys.stderr)
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"
