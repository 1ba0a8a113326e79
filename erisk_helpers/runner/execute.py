"""Run notebooks with papermill, in the environment that is running us."""

import logging
import os
import sys
import time
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import nbformat
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient.exceptions import DeadKernelError
from papermill.iorw import load_notebook_node

from ..errors import InputError
from ..io.files import write_atomically
from ..io.run_folder import RunFolder
from .parameters import declared


class OwnKernel(AsyncKernelManager):
    """Ignore installed kernels, which may belong to any environment, and draw no widgets that nobody sees."""

    def _kernel_spec_manager_default(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, env=os.environ | {"TQDM_DISABLE": "1"}, stderr=DEVNULL)


def execute(path: Path, parameters: dict[str, Any]) -> str:
    """The executed notebook, without what differs from run to run or holds local paths."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        # Paths are kept from papermill, which would read braces in them as a template.
        notebook = papermill.execute_notebook(
            load_notebook_node(nbformat.read(path, as_version=4)),
            None,
            parameters,
            kernel_name="python3",
            kernel_manager_class=OwnKernel,
            request_save_on_cell_execute=False,
            progress_bar={"desc": path.stem, "leave": False, "disable": None},
        )
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
        first_line = error.source.strip().splitlines()[0]
        raise InputError(f"{path.name} failed in cell {error.exec_count} ({first_line}):\n{cause}") from None
    except DeadKernelError:
        raise InputError(f"The kernel died in {path.name}. If memory ran out, try -p jobs 1.") from None
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {key: cell.metadata[key] for key in ("tags", "jupyter") if cell.metadata.get(key)}
        if cell.cell_type == "code":
            for warning in (output.text for output in cell.outputs if output.get("name") == "stderr"):
                print(f"{path.stem}: {warning.strip()}", file=sys.stderr)
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    return nbformat.writes(nbformat.from_dict(notebook)) + "\n"


def run_notebooks(notebooks: list[Path], parameters: dict[str, Any], folder: RunFolder) -> None:
    for number, path in enumerate(notebooks, 1):
        started, defaults = time.perf_counter(), declared(path)
        own = {name: value for name, value in parameters.items() if name in defaults}
        write_atomically(folder.path / "notebooks" / path.name, execute(path, own))
        seconds = round(time.perf_counter() - started, 1)
        with folder.editing() as manifest:
            manifest.setdefault("seconds", {})[path.stem] = seconds
            manifest.setdefault("parameters", {})[path.stem] = {
                name: value for name, value in (defaults | own).items() if name not in ("corpus", "run_dir")
            }
        print(f"[{number}/{len(notebooks)}] {path.stem} took {seconds} s", file=sys.stderr)
