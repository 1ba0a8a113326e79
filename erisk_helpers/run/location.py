"""Which folder a notebook works in. The one that starts a run makes it the current run, and the others follow."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..io import paths
from ..io.writing import write_atomically
from .folder import RunFolder

BESIDE = ".."  # the run_dir of a notebook that is kept inside its run, so that a copy works on the copy


def usual_folder(corpus: str) -> Path:
    """Return `$ERISK_RUN_DIR`, or else `data/runs/<the corpus's name>`."""
    named = os.environ.get("ERISK_RUN_DIR")
    return paths.find(named) if named else paths.workspace() / "data/runs" / paths.corpus_name(corpus)


def named_folder(run_dir: str) -> Path:
    """Return the folder that a notebook's `run_dir` names."""
    if run_dir == BESIDE and not (Path.cwd().parent / "manifest.json").exists():
        raise InputError("This notebook works on the run that it is kept in. Run it from its folder, or set run_dir.")
    return paths.find(run_dir)


def pointer() -> Path:
    """Return the file that says which run is the current one."""
    return (usual_folder("") if os.environ.get("ERISK_RUN_DIR") else usual_folder("").parent) / ".current"


def pointed_to(file: Path) -> Path | None:
    """Return the folder that a pointer `file` names, or None if no run has been started."""
    return paths.find(file.parent / file.read_text(encoding="utf-8")) if file.exists() else None


def make_current(folder: Path) -> None:
    """Have later notebooks follow the run in a `folder`."""
    path = str(folder)
    with suppress(ValueError):  # on Windows, there is no relative path to another drive
        path = os.path.relpath(folder, pointer().parent)
    write_atomically(pointer(), path)


def folder_to_start(corpus: str, seed: int, stamp: str = "", dates: str = "") -> Path:
    """Return the usual folder for a `corpus` or, if that holds a run with another `seed`, one beside it.

    Once the corpus has been read, its `stamp` and the digest of its `dates` must match too.
    """
    usual = usual_folder(corpus)
    for path in (usual, Path(f"{usual}-seed{seed}")):
        if not RunFolder(path).differences(seed=seed, stamp=stamp, dates=dates):
            return path
    return Path(f"{path}-{stamp[:6] + dates[:4] or 'new'}")


def folder_to_open(corpus: str, run_dir: str, seed: int | None) -> Path:
    """Return the folder that `run_dir` names, or else the current run unless `corpus` or `seed` asks for another."""
    if run_dir:
        return named_folder(run_dir)
    current = pointed_to(pointer()) or usual_folder("")
    manifest = RunFolder(current).manifest
    bound = manifest.get("corpus", {})
    if (not corpus or paths.corpus_name(corpus) == bound.get("source")) and seed in (None, manifest.get("seed")):
        return current
    corpus = corpus or bound.get("path") or ""
    return usual_folder(corpus) if seed is None else folder_to_start(corpus, seed)
