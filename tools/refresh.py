"""Rewrite the committed outputs of the numbered notebooks, or of the study, and their files in figures/."""

import argparse
import os
import shutil
import tempfile
from pathlib import Path
from subprocess import DEVNULL

import nbformat
from nbclient import NotebookClient

from erisk_helpers.cli.redraw import finish
from erisk_helpers.run.folder import RunFolder

ROOT = Path(__file__).resolve().parent.parent
STUDY = "across_corpora"


def execute(path: Path, workspace: str) -> None:
    """Run a notebook from a `workspace`, and save it with only those outputs that are the same every time."""
    print(path.name, flush=True)
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.execute(cwd=workspace, stderr=DEVNULL)
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)


def main() -> None:
    """Run the notebooks in an empty folder, and copy what they make into the checkout."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--study", action="store_true", help="run the study across corpora, and no other notebook")
    study = parser.parse_args().study
    os.environ.pop("ERISK_RUN_DIR", None)
    os.environ.update(TQDM_DISABLE="1", HF_HUB_DISABLE_PROGRESS_BARS="1")

    with tempfile.TemporaryDirectory() as workspace:
        for path in sorted((ROOT / "notebooks").glob(f"{STUDY}.ipynb" if study else "[0-9]*.ipynb")):
            execute(path, workspace)
        run = Path(workspace, "data/runs", STUDY if study else "sotu")
        if not run.exists():
            raise SystemExit("A notebook no longer has the default corpus, run folder and seed.")
        if not study:
            finish(RunFolder(run))  # later notebooks add to the leaderboard, whose pictures must then be drawn again
        for path in (ROOT / "figures").iterdir():
            if path.stem.endswith(STUDY) == study:
                path.unlink()
        for kind in ("tables", "figures"):
            shutil.copytree(run / kind, ROOT / "figures", dirs_exist_ok=True)


if __name__ == "__main__":
    main()
