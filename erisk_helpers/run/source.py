"""Tie a run folder to one corpus, split and seed, and find that corpus again unchanged. It is never copied to disk."""

import hashlib
import os
import platform
import re
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..checks import InputError
from ..corpus import Corpus
from ..io import paths
from ..splits import Folds
from .folder import RunFolder

LIBRARIES = ["erisk-workbook", "matplotlib", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
PATH_OPTIONS = ("test", "labels")
_in_memory: dict[tuple[str, str], Corpus] = {}  # the latest corpus, with its counts, for when a cell is run again


def load(source: str, reading: dict[str, str]) -> tuple[Corpus, dict[str, Any]]:
    """Return the corpus at `source`, read with the options in `reading`, and its entry for the manifest."""
    from ..io.loading import load_corpus

    path = absolute(source)
    reading = {name: absolute(value) if name in PATH_OPTIONS else value for name, value in reading.items() if value}
    try:
        corpus = load_corpus(path, **reading)  # type: ignore[arg-type]
    except InputError as error:
        raise fit_for_a_notebook(error, path, reading.get("test", "")) from None
    entry = {
        "source": paths.corpus_name(source),
        "path": path,
        "reading": reading,
        "files": state_of_files(path, reading),
    }
    size = int(corpus.text_bytes().sum())
    return corpus, entry | identity(corpus) | {"about": asdict(corpus.about), "bytes": size}


def fit_for_a_notebook(error: InputError, path: str, test: str) -> InputError:
    """Return an `error` in reading `path` and `test`, but without subjects' ids if a notebook is going to keep it."""
    is_kept = (
        "ipykernel" in sys.modules and "ERISK_RUNNER" not in os.environ
    )  # `erisk run` keeps no notebook that fails
    is_release = any(Path(given).is_dir() or ".zip" in given.lower() for given in (path, test) if given)
    if not (is_kept and is_release and re.search(r"\.xml|\.json|--exclude", str(error), re.IGNORECASE)):
        return error
    command = shlex.join(["erisk", "check", path, *(["--test-corpus", test] if test else [])])
    return InputError(
        "Some subjects of this release cannot be read. A notebook should store no one's id, so to see who and why, run "
        f"`{command}` in a terminal. Then correct them, or name them in `exclude`."
    )


def check_unchanged(folder: RunFolder, source: str) -> None:
    """Check that the run's corpus, or the one named as `source`, still holds what the `folder` was made from."""
    bound = folder.manifest["corpus"]
    path = absolute(source) if source else bound["path"]
    if path is None or not source and Path(path).is_absolute() and not paths.on_disk(Path(path)):
        return  # stored results need no corpus
    if path != bound["path"] or state_of_files(path, bound["reading"]) != bound.get("files"):
        _in_memory.clear()
        read_again(folder, source)


def corpus_of(folder: RunFolder, source: str) -> Corpus:
    """Return the corpus of the run in a `folder`, from `source` if that is given."""
    bound = folder.manifest["corpus"]
    return _in_memory.get((bound["fingerprint"], bound.get("dates", ""))) or read_again(folder, source)


def read_again(folder: RunFolder, source: str) -> Corpus:
    """Return the corpus of the run in a `folder`, read anew from `source` or from where it was."""
    bound = folder.manifest["corpus"]
    if not source and bound["path"] is None:
        raise InputError(f"{folder.path} holds a run on {bound['name']}. Name that corpus again (corpus, or --corpus).")
    corpus, entry = load(source or bound["path"], bound["reading"])
    if not is_same_corpus(bound, entry):
        raise another_run(folder, "corpus", bound["name"], corpus.name)
    return remember(corpus, bound)


def remember(corpus: Corpus, entry: dict[str, Any]) -> Corpus:
    """Keep a `corpus` in this kernel, in place of any other than the one its `entry` describes, and return it."""
    _in_memory.clear()
    _in_memory[entry["fingerprint"], entry.get("dates", "")] = corpus
    return corpus


def absolute(source: str | os.PathLike) -> str:
    """Return a `source` that means the same from any folder: a whole path, or the name of a corpus."""
    return str(paths.find(source)) if source and paths.on_disk(paths.find(source)) else str(source)


def state_of_files(path: str, reading: dict[str, str]) -> str:
    """Return a digest that changes whenever a file is touched at `path`, or at a path in `reading`."""
    digest = hashlib.sha256()
    named = [Path(given) for given in (path, *(reading.get(option, "") for option in PATH_OPTIONS))]
    for root in filter(None, (paths.on_disk(given) for given in named if given.is_absolute())):
        inside = (f"{folder}/{name}" for folder, _, names in os.walk(root, followlinks=True) for name in names)
        for file in sorted(inside) or [str(root)]:
            with suppress(OSError):  # a broken link
                stat = os.stat(file)  # noqa: PTH116 - a release has up to a million files, and pathlib is slow
                digest.update(ascii((file, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    return digest.hexdigest()[:16]


def stamp_of(fingerprint: str, seed: int, folds: Folds) -> str:
    """Return a digest of a corpus's `fingerprint`, a `seed` and the `folds` that it gave."""
    splits = folds.splits.to_csv(lineterminator=";")
    return hashlib.sha256(f"{fingerprint} {seed} {splits}".encode()).hexdigest()[:16]


def identity(corpus: Corpus) -> dict[str, str]:
    """Return what the manifest knows a `corpus` by. Dates matter only to the baseline that reads them."""
    dates = hashlib.sha256(corpus.writings["date"].to_numpy().astype("<i8").tobytes()).hexdigest()[:16]
    return {"name": corpus.name, "fingerprint": corpus.fingerprint, "dates": dates}


def is_same_corpus(bound: dict[str, Any], other: dict[str, Any]) -> bool:
    """Return whether the corpus that a folder is `bound` to has the same content as an `other`."""
    return all(bound[key] == other[key] for key in ("fingerprint", "dates") if key in bound and key in other)


def another_run(folder: RunFolder, what: str, bound: object, given: object) -> InputError:
    """Return the error for a `folder` that is `bound` to another corpus or seed than the one `given`."""
    other = f"not {given}" if bound != given else "and this one differs from it"
    return InputError(
        f"{folder.path} holds a run with {what} {bound}, {other}. To start a new run, which keeps that one, "
        "run notebook 01 with run_dir empty, or give `erisk run` another --out."
    )


def start(folder: RunFolder, folds: Folds, seed: int, corpus: dict[str, Any], choices: dict[str, Any]) -> None:
    """Stamp a `folder` with some `folds`, their `seed` and the manifest's entry for their `corpus`.

    It gets the `choices` that it lacks. A folder that has another run is refused, and left as it is.
    """
    stamp = stamp_of(corpus["fingerprint"], seed, folds)
    with folder.editing() as manifest:
        if "stamp" in manifest:
            if not is_same_corpus(manifest["corpus"], corpus):
                raise another_run(folder, "corpus", manifest["corpus"]["name"], corpus["name"])
            if manifest["seed"] != seed:
                raise another_run(folder, "seed", manifest["seed"], seed)
            if manifest["stamp"] != stamp:
                raise another_run(folder, "split", manifest["stamp"], stamp)
        folder.stamp = stamp
        folder.save("subjects", folds.subjects.reset_index())
        folder.save("splits", folds.splits)
        manifest["choices"] = choices | manifest.get("choices", {})
        manifest |= {"stamp": stamp, "seed": int(seed), "corpus": corpus}
        manifest["versions"] = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
