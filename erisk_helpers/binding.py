"""Tie a run folder to one corpus, split and seed, and keep all others out."""

import hashlib
import platform
from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from .choices import Choices
from .corpus import CHUNKS, Corpus
from .errors import InputError
from .io import cache, paths
from .io.run_folder import RunFolder
from .parallel import progress

LIBRARIES = ["erisk-workbook", "matplotlib", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
READ = [f"read_{chunk}" for chunk in range(1, CHUNKS + 1)]
IN_MEMORY: dict[Path, Corpus] = {}


def load(corpus: str, reading: Mapping[str, Any]) -> Corpus:
    from .io.loading import load_corpus

    (loaded,) = (load_corpus(path, **reading) for path in progress([corpus], "Loading"))
    return loaded


def reload(folder: RunFolder, corpus: str, subjects: pd.DataFrame) -> Corpus:
    """The corpus that a folder is bound to. A kernel keeps it, with its counts, for when a cell is run again."""
    bound = folder.manifest["corpus"]
    reading = bound["reading"] if corpus else {}
    file = cache.corpus_file(corpus, reading)
    if not corpus and bound["source"] != paths.corpus_name(""):
        raise InputError(f"{folder.path} holds a run on {bound['name']}. Name that corpus again (corpus, or --corpus).")
    if file not in IN_MEMORY:
        IN_MEMORY.clear()
        cached = cache.read_corpus(file, subjects, bound["name"], bound["fingerprint"])
        IN_MEMORY[file] = cached or load(corpus, reading)
    loaded = IN_MEMORY[file]
    refuse_other(folder, "corpus", bound["name"], loaded.name, bound["fingerprint"] == loaded.fingerprint)
    return loaded


def refuse_other(folder: RunFolder, what: str, bound: object, given: object, same: bool | None = None) -> None:
    if not (bound == given if same is None else same):
        other = f"not {given}" if bound != given else "and this one differs from it"
        raise InputError(
            f"{folder.path} holds a run with {what} {bound}, {other}. "
            "Name another folder (run_dir, or --out), or delete that one."
        )


def bind(folder: RunFolder, corpus: Corpus, splits: pd.DataFrame, seed: int, about: dict) -> None:
    """Stamp a folder with a corpus, split and seed, or refuse if it has others."""
    stamp = hashlib.sha256(f"{corpus.fingerprint} {seed} {splits.to_csv(lineterminator=';')}".encode()).hexdigest()[:16]
    with folder.editing() as manifest:
        if "stamp" in manifest:
            bound = manifest["corpus"]
            refuse_other(folder, "corpus", bound["name"], corpus.name, bound["fingerprint"] == corpus.fingerprint)
            refuse_other(folder, "seed", manifest["seed"], seed)
            refuse_other(folder, "split", manifest["stamp"], stamp)
        folder.stamp = stamp
        read = pd.DataFrame(corpus.steps().to_numpy().reshape(-1, CHUNKS), corpus.subjects.index, READ)
        folder.save("subjects", corpus.subjects.assign(writings=corpus.sizes).join(read).reset_index())
        folder.save("splits", splits)
        manifest.setdefault("choices", asdict(Choices()))
        manifest |= {"stamp": stamp, "seed": seed}
        manifest["corpus"] = about | {"name": corpus.name, "fingerprint": corpus.fingerprint}
        manifest["versions"] = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
