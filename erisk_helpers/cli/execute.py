"""Run one notebook with papermill, in the environment that is running us."""

import logging
import sys
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines
from papermill.iorw import load_notebook_node

from ..checks import InputError
from ..run.location import BESIDE
from .kernels import LOG, Kernels


class Client(PapermillNotebookClient):
    """Runs a notebook in one of our `kernels`."""

    kernels: Kernels

    def create_kernel_manager(self) -> AsyncKernelManager:
        self.km = self.kernels.new()
        return self.km

    def start_new_kernel(self, **options: Any) -> None:
        super().start_new_kernel(**options | self.kernels.options, stdout=DEVNULL)

    def on_comm_open_jupyter_widget(self, message: dict) -> None:
        """nbclient's imitation of the Output widget writes to the socket that it is polling, and can wait for ever."""


class OurEngine(Engine):
    """Has papermill use our client."""

    @classmethod
    def execute_managed_notebook(cls, manager: Any, kernel_name: str, **options: Any) -> NotebookNode:
        client = Client(manager, kernel_name=kernel_name, timeout=None, startup_timeout=180, log=LOG)
        client.kernels = options["kernels"]
        return client.execute()


papermill_engines.register("erisk", OurEngine)


def execute(path: Path, parameters: dict[str, Any], kernels: Kernels) -> str:
    """Run the notebook at `path` with some `parameters`, in one of the `kernels`, and return it as text."""
    LOG.setLevel(logging.CRITICAL + 1)
    # Paths are kept from papermill, which would read braces in them as a template.
    notebook = load_notebook_node(nbformat.read(path, as_version=4))
    options = {"kernels": kernels, "progress_bar": False}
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
