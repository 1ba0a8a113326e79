"""Where things are, whether the caller is in a checkout, in its notebooks or somewhere else."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent
NAMED_CORPORA = ["sotu", "simulated", "committee", "senators", "negotiations", "cssrs"]
PACKED = (".gz", ".bz2", ".xz", ".zst")


def shipped(name: str) -> Path:
    """Return the folder `notebooks` or `data`: inside an installed package, and beside it in a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def workspace() -> Path:
    """Return the checkout when we are inside one, and otherwise the current folder."""
    here = Path.cwd()
    return next((up for up in (here, *here.parents) if (up / PACKAGE.name / "corpus.py").is_file()), here)


def on_disk(path: Path) -> Path | None:
    """Return the `path` if it exists, or the zip that it leads into, or None."""
    zips = (up for up in path.parents if up.suffix.lower() == ".zip" and up.is_file())
    return path if os.path.exists(path) else next(zips, None)  # noqa: PTH110 - pathlib raises if the name is too long


def find(path: str | os.PathLike) -> Path:
    """Return a `path` made absolute. JupyterLab works in the notebook's folder, so we look in the checkout too."""
    given = Path(path).expanduser()
    return Path(os.path.normpath((Path.cwd() if on_disk(given) else workspace()) / given))


def corpus_name(source: object) -> str:
    """Return what tables and folders call the corpus that `load_corpus(source)` gives."""
    if not isinstance(source, str | os.PathLike | None):
        return "table"
    if not source:
        return "sotu"
    path = find(source)
    if path.is_dir() or on_disk(path) not in (None, path) and path.suffix.lower() != ".zip":
        return path.name
    return Path(path.stem).stem if path.suffix.lower() in PACKED else path.stem
