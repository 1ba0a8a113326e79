"""Rewrite the notebooks' committed outputs and figures/, from the default corpus and parameters."""

import os
import shutil
import tempfile
from pathlib import Path

from erisk_helpers.io.files import write_atomically
from erisk_helpers.runner.execute import execute
from erisk_helpers.runner.parameters import declared, find_notebooks

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    notebooks = find_notebooks(ROOT / "notebooks")
    for path in notebooks:
        parameters = declared(path)
        if parameters["corpus"] or parameters["run_dir"] or parameters["seed"] or parameters.get("test_corpus"):
            raise SystemExit(f"{path.name} no longer has the default corpus, run folder and seed.")
    with tempfile.TemporaryDirectory() as run:
        os.environ["ERISK_RUN_DIR"] = run
        executed = {}
        for path in notebooks:
            print(path.name, flush=True)
            executed[path] = execute(path, {})
        for path, notebook in executed.items():
            write_atomically(path, notebook)
        shutil.rmtree(ROOT / "figures", ignore_errors=True)
        for kind in ("tables", "figures"):
            shutil.copytree(Path(run, kind), ROOT / "figures", dirs_exist_ok=True)


if __name__ == "__main__":
    main()
