"""Rewrite the notebooks' committed outputs and figures/, from the default corpus and parameters."""

import os
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from erisk_helpers.cli.kernels import Kernels
from erisk_helpers.cli.notebooks import declared, find_notebooks, needs
from erisk_helpers.cli.schedule import Schedule
from erisk_helpers.run.folder import RunFolder

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    """Run every notebook in an empty folder, and copy the results into the checkout."""
    notebooks = find_notebooks(ROOT / "notebooks")
    for path in notebooks:
        if any(declared(path).get(name) for name in ("corpus", "run_dir", "seed", "test_corpus")):
            raise SystemExit(f"{path.name} no longer has the default corpus, run folder and seed.")
    with tempfile.TemporaryDirectory() as workspace, chdir(workspace):
        run = Path(os.path.realpath(workspace), "data/runs/sotu")
        Schedule(needs(notebooks), {}, RunFolder(run)).run(Kernels(run))
        shutil.copytree(run / "notebooks", ROOT / "notebooks", dirs_exist_ok=True)
        shutil.rmtree(ROOT / "figures", ignore_errors=True)
        for kind in ("tables", "figures"):
            shutil.copytree(run / kind, ROOT / "figures", dirs_exist_ok=True)


if __name__ == "__main__":
    main()
