"""Run one notebook with papermill, in the environment that is running us."""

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

from ..run.location import BESIDE
from ..support.errors import InputError
from .notebooks import NEEDS

DRAWS = re.compile(r"\b(figure|publish)\(")
LOG = logging.getLogger("papermill")  # what it has to say, we say in one line


class Kernels:
    """The kernels of one command, which all get some `environment` variables and inherit some file `descriptors`."""

    def __init__(self, environment: dict[str, str] | None = None, descriptors: tuple[int, ...] = ()) -> None:
        self.options = {"env": os.environ | {"TQDM_DISABLE": "1"} | (environment or {}), "pass_fds": descriptors}
        self._managers: list[AsyncKernelManager] = []

    def new(self) -> AsyncKernelManager:
        """Return the manager of one more. It ignores installed kernels, which may belong to any environment."""
        self._managers.append(AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=LOG))
        return self._managers[-1]

    def kill(self) -> None:
        """End them all at once."""
        for manager in self._managers:
            if process := getattr(manager.provisioner, "process", None):
                process.kill()


class Client(PapermillNotebookClient):
    """Runs the cells that come before a notebook opens its run, such as its imports, while it awaits its turn."""

    kernels: Kernels
    await_turn: Callable[[], None]

    def create_kernel_manager(self) -> AsyncKernelManager:
        self.km = self.kernels.new()
        return self.km

    def start_new_kernel(self, **options: Any) -> None:
        super().start_new_kernel(**options | self.kernels.options, stdout=DEVNULL, stderr=DEVNULL)

    def execute_cell(self, cell: NotebookNode, index: int, *more: Any, **options: Any) -> NotebookNode:
        opening = (at for at, own in enumerate(self.nb.cells) if own.cell_type == "code" and NEEDS.search(own.source))
        if index == next(opening, 0):
            if index and self.kc and any(DRAWS.search(own.source) for own in self.nb.cells):
                self.kc.execute("__import__('erisk_helpers.display.render')", silent=True)  # seaborn takes a second
            self.await_turn()
        return super().execute_cell(cell, index, *more, **options)

    def on_comm_open_jupyter_widget(self, message: dict) -> None:
        """nbclient's imitation of the Output widget writes to the socket that it is polling, and can wait for ever."""


class OurEngine(Engine):
    """Has papermill use our client."""

    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **options: Any) -> NotebookNode:
        client = Client(manager, kernel_name=kernel_name, timeout=None, startup_timeout=180, log=LOG)
        client.kernels, client.await_turn = options["kernels"], options["await_turn"]
        return client.execute()


papermill_engines.register("erisk", OurEngine)


def execute(
    path: Path,
    parameters: dict[str, Any],
    kernels: Kernels | None = None,
    await_turn: Callable[[], None] = lambda: None,
) -> str:
    """Run the notebook at `path` with some `parameters`, in one of the `kernels`, and return it as text."""
    LOG.setLevel(logging.CRITICAL + 1)
    # Paths are kept from papermill, which would read braces in them as a template.
    notebook = load_notebook_node(nbformat.read(path, as_version=4))
    options = {"kernels": kernels or Kernels(), "await_turn": await_turn, "progress_bar": False}
    try:
        notebook = papermill.execute_notebook(
            notebook, None, parameters, "erisk", request_save_on_cell_execute=False, kernel_name="python3", **options
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
        first_line = error.source.strip().splitlines()[0]
        raise InputError(f"{path.name} failed in cell {error.exec_count} ({first_line}):\n{cause}") from None
    except RuntimeError:
        raise InputError(
            f"The kernel of {path.name} died. If memory ran out, try -p jobs 1. "
            f"If it died as it started, `{sys.executable} -m ipykernel_launcher` shows why."
        ) from None
    return as_kept(notebook, path.stem)


def as_kept(notebook: NotebookNode, name: str) -> str:
    """Return an executed `notebook` without what differs from run to run. Its warnings are printed under its `name`."""
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: cell.metadata[key] for key in ("tags", "jupyter") if cell.metadata.get(key)}
        if "injected-parameters" in cell.metadata.get("tags", []):
            lines = cell.source.splitlines()
            cell.source = "\n".join(f'run_dir = "{BESIDE}"' if line.startswith("run_dir =") else line for line in lines)
        if cell.cell_type == "code":
            for warning in (output.text for output in cell.outputs if output.get("name") == "stderr"):
                print(f"{name}: {warning.strip()}", file=sys.stderr)
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"
