"""Where things are, whether the caller is in a checkout, in its notebooks or somewhere else."""

import os
from pathlib import Path

from ..errors import InputError

PACKAGE = Path(__file__).resolve().parent.parent


def shipped(name: str) -> Path:
    """`notebooks` or `data`: inside an installed package, and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def workspace() -> Path:
    """The checkout when we are inside one, and otherwise the current folder."""
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / PACKAGE.name / "run.py").is_file()), here)


def find(path: str) -> Path:
    """JupyterLab works in the notebook's folder and papermill in the caller's, so look in both."""
    given = Path(path).expanduser()
    return (workspace() / given if not given.exists() else given).absolute()


def corpus_name(source: object) -> str:
    if source is None or isinstance(source, str) and not source:
        return "sotu"
    if not isinstance(source, str | os.PathLike):
        return "table"
    path = Path(os.path.normpath(find(os.fspath(source))))
    return path.name if path.is_dir() else path.stem


def run_folder(corpus: str, run_dir: str) -> Path:
    chosen = run_dir or os.environ.get("ERISK_RUN_DIR") or f"data/runs/{corpus_name(corpus)}"
    path = find(chosen)
    if path.exists() and not path.is_dir():
        raise InputError(f"{chosen} is a file, and a run needs a folder.")
    return path
