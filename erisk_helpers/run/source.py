"""Tie a run folder to one corpus, split and seed, and find that corpus again unchanged. It is never copied to disk."""

import hashlib
import os
import platform
import re
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..corpus import Corpus
from ..errors import InputError
from ..io import paths
from ..splits import Folds
from .folder import RunFolder

LIBRARIES = ["erisk-workbook", "matplotlib", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
PATH_OPTIONS = ("test", "labels")


def load(source: str, reading: dict) -> tuple[Corpus, dict]:
    """Return the corpus at `source`, read with the options in `reading`, and its entry for the manifest."""
    if not all(isinstance(given, str | os.PathLike | None) for given in (source, *map(reading.get, PATH_OPTIONS))):
        raise InputError("A run must find its corpus again, so it takes paths or names. Save your table to a file.")
    options = [(name, value) for name, value in sorted(reading.items()) if value not in ("", None)]  # 0 is a label
    reading = {name: absolute(value) if name in PATH_OPTIONS else value for name, value in options}
    path = absolute(source)
    return load_once(path, state_of_files(path, reading), **reading)


@lru_cache(maxsize=1)
def load_once(path: str, files: str, **reading: Any) -> tuple[Corpus, dict]:
    """Do the work of `load`. The latest corpus is kept, with its counts, while its `files` stay in that state."""
    from ..io.loading import load_corpus

    try:
        corpus = load_corpus(path, **reading)
    except InputError as error:
        if may_name_subjects(error, path, reading.get("test", "")):
            raise InputError(
                "Some subjects of this release cannot be read. A notebook should store no one's id, so to see who and "
                "why, run `erisk check` on the release in a terminal. Then correct or `exclude` them."
            ) from None
        raise
    dates = corpus.writings["date"].to_numpy().astype("<i8")  # they matter only to the baseline that reads them
    return corpus, {
        "name": corpus.name,
        "source": paths.corpus_name(path),
        "path": path,
        "reading": reading,
        "files": files,
        "fingerprint": corpus.fingerprint,
        "dates": hashlib.sha256(dates.tobytes()).hexdigest()[:16],
        "about": asdict(corpus.about),
        "bytes": int(corpus.text_bytes().sum()),
    }


def may_name_subjects(error: InputError, *sources: str) -> bool:
    """Return whether an `error` in reading some `sources` may leave ids in a notebook. `erisk run` keeps no failure."""
    is_kept = "ipykernel" in sys.modules and "ERISK_RUNNER" not in os.environ
    is_release = any(os.path.isdir(path) or ".zip" in path.lower() for path in sources)  # noqa: PTH112 - "" is none
    return is_kept and is_release and bool(re.search(r"(?i)\.xml|\.json|--exclude", str(error)))


def check_unchanged(folder: RunFolder, source: str) -> None:
    """Check that the run's corpus, or the one named as `source`, still holds what the `folder` was made from.

    Stored results need no corpus, so it may be gone.
    """
    bound = folder.manifest["corpus"]
    is_touched = "files" in bound and state_of_files(bound["path"], bound["reading"]) not in ("", bound["files"])
    if is_touched or absolute(source) not in ("", bound["path"]):
        corpus_of(folder, source)


def corpus_of(folder: RunFolder, source: str) -> Corpus:
    """Return the corpus of the run in a `folder`, from `source` or else from where it was."""
    bound = folder.manifest["corpus"]
    if not source and bound["path"] is None:
        raise InputError(f"{folder.path} holds a run on {bound['name']}. Name that corpus again (corpus, or --corpus).")
    corpus, entry = load(source or bound["path"], bound["reading"])
    check_holds(folder, **entry)
    return corpus


def absolute(source: str) -> str:
    """Return a `source` that means the same from any folder: a whole path, or the name of a corpus."""
    return str(paths.find(source)) if source and paths.on_disk(paths.find(source)) else str(source)


def state_of_files(path: str, reading: dict) -> str:
    """Return a digest that changes when a file is touched at `path` or at a path in `reading`, or "" if one is gone."""
    digest = hashlib.sha256()
    named = [path, *(reading.get(option, "") for option in PATH_OPTIONS)]
    for root in (paths.on_disk(Path(given)) for given in named if given not in ("", *paths.NAMED_CORPORA)):
        if not root:
            return ""
        inside = (f"{folder}/{name}" for folder, _, names in os.walk(root, followlinks=True) for name in names)
        for file in sorted(inside) or [str(root)]:
            with suppress(OSError):  # a broken link
                stat = os.stat(file)  # noqa: PTH116 - a release has up to a million files, and pathlib is slow
                digest.update(ascii((file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    return digest.hexdigest()[:16]


def stamp_of(corpus: dict, seed: int, folds: Folds) -> str:
    """Return a digest of a `corpus`'s fingerprint, a `seed` and the `folds` that it gave."""
    splits = folds.splits.to_csv(lineterminator=";")
    return hashlib.sha256(f"{corpus['fingerprint']} {seed} {splits}".encode()).hexdigest()[:16]


def check_holds(folder: RunFolder, **wanted: Any) -> None:
    """Check that a `folder` holds the run that is `wanted`, or none."""
    if differences := folder.differences(**wanted):
        held = "a run on {corpus[name]} with seed {seed}".format_map(folder.manifest)
        what = "seed" if "seed" in differences else "corpus or split"
        raise InputError(
            f"{folder.path} holds {held}, and this one differs in its {what}. To start a new run, which keeps that "
            "one, run notebook 01 with run_dir empty, or give `erisk run` another --out."
        )


def start(folder: RunFolder, folds: Folds, seed: int, corpus: dict, choices: dict) -> None:
    """Stamp a `folder` with some `folds`, their `seed` and the manifest's entry for their `corpus`.

    It gets the `choices` that it lacks. A folder that has another run is refused, and left as it is.
    """
    stamp = stamp_of(corpus, seed, folds)
    with folder.editing() as manifest:
        check_holds(folder, seed=seed, stamp=stamp, **corpus)
        folder.stamp = stamp
        folder.save("subjects", folds.subjects.reset_index())
        folder.save("splits", folds.splits)
        versions = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
        choices = choices | manifest.get("choices", {})
        manifest.update(stamp=stamp, seed=int(seed), corpus=corpus, choices=choices, versions=versions)
