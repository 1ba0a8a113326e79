"""A run's corpus: load it, note where it came from, and find it again unchanged. No copy of it is left on disk."""

import hashlib
import mmap
import os
import re
import shlex
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..checks import InputError
from ..corpus import About, Corpus
from ..io import paths
from .folder import RunFolder
from .location import HANDOVER
from .start import another_run, identity, is_same_corpus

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
    is_kept = "ipykernel" in sys.modules and HANDOVER not in os.environ  # `erisk run` keeps no notebook that fails
    is_release = any(Path(given).is_dir() or ".zip" in given.lower() for given in (path, test) if given)
    if not (is_kept and is_release and re.search(r"\.xml|\.json|--exclude", str(error), re.IGNORECASE)):
        return error
    command = shlex.join(["erisk", "check", path, *(["--test-corpus", test] if test else [])])
    return InputError(
        "Some subjects of this release cannot be read. A notebook should store no one's id, so to see who and why, run "
        f"`{command}` in a terminal. Then mend them, or name them in `exclude`."
    )


def check_unchanged(folder: RunFolder, source: str) -> None:
    """Refuse if the run's corpus, or the one named as `source`, no longer holds what the `folder` was made from."""
    bound = folder.manifest["corpus"]
    path = absolute(source) if source else bound["path"]
    if path is None or not source and Path(path).is_absolute() and not paths.on_disk(Path(path)):
        return  # stored results need no corpus
    if was_handed_over():
        return  # this very command has read it
    if path != bound["path"] or state_of_files(path, bound["reading"]) != bound.get("files"):
        _in_memory.clear()
        read_again(folder, source)


def corpus_of(folder: RunFolder, source: str, subjects: pd.DataFrame) -> Corpus:
    """Return the corpus of the run in a `folder`, which has these `subjects`, from `source` if that is given."""
    bound = folder.manifest["corpus"]
    key = bound["fingerprint"], bound.get("dates", "")
    return _in_memory.get(key) or remember(taken_over(bound, subjects) or read_again(folder, source), bound)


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


def hand_over(corpus: Corpus) -> None:
    """Spare the other kernels of this `erisk run` the wait for a `corpus` that we have read."""
    if (descriptor := handover_file()) is not None and not was_handed_over():
        table = pa.Table.from_pandas(corpus.writings).replace_schema_metadata({"fingerprint": corpus.fingerprint})
        with os.fdopen(descriptor, "wb", closefd=False) as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write(table)


def taken_over(bound: dict[str, Any], subjects: pd.DataFrame) -> Corpus | None:
    """Return the corpus that a folder is `bound` to, if it was handed over. All kernels share its memory."""
    if (descriptor := handover_file()) is None or not was_handed_over():
        return None
    table = pa.ipc.open_file(pa.py_buffer(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))).read_all()
    if table.schema.metadata[b"fingerprint"].decode() != bound["fingerprint"]:
        return None
    return Corpus(subjects, table.to_pandas(), bound["name"], About(**bound["about"]))


def was_handed_over() -> bool:
    """Return whether a kernel of this `erisk run` has read the corpus, and started the run from it."""
    return (descriptor := handover_file()) is not None and os.fstat(descriptor).st_size > 0


def handover_file() -> int | None:
    """Return the descriptor of the file for handing over, if this process is a kernel that inherited it."""
    with suppress(ValueError, OSError):
        descriptor, inode = map(int, os.environ.get(HANDOVER, "").split())
        return descriptor if os.fstat(descriptor).st_ino == inode else None
    return None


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
