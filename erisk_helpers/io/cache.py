"""Spare a notebook the wait for what another has already read. All that is here counts as text."""

import contextlib
import hashlib
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..corpus import Corpus
from . import paths
from .files import write_atomically

WORTH_CACHING = 100_000  # writings. Fewer load in about a second.


def cache_file(name: str) -> Path:
    return paths.workspace() / "data/cache" / name


def store(file: Path, content: bytes) -> None:
    """A cache is a convenience, so a folder that cannot be written is no error."""
    with contextlib.suppress(OSError):
        write_atomically(file.with_name(".gitignore"), "*\n")
        write_atomically(file, content)


def corpus_file(corpus: str, reading: Mapping[str, str]) -> Path:
    """Named after the source's files as they are now, so that a change to any of them misses the cache."""
    sources = [paths.find(path) for path in (corpus, reading.get("test")) if path]
    files = sorted(str(file) for source in sources for file in (source, *source.rglob("*")) if file.is_file())
    states = [(file, (stat := Path(file).stat()).st_size, stat.st_mtime_ns) for file in files]
    digest = hashlib.sha256(ascii((sources, sorted(reading.items()), states)).encode()).hexdigest()
    return cache_file(f"corpus-{digest[:16]}.arrow")


def write_corpus(file: Path, corpus: Corpus, run_folder: Path) -> None:
    """Only the latest corpus is kept, and never inside the run folder."""
    if len(corpus.writings) >= WORTH_CACHING and not file.resolve().is_relative_to(run_folder.resolve()):
        for older in file.parent.glob("corpus-*.arrow"):
            older.unlink(missing_ok=True)
        corpus.writings.to_feather(sink := pa.BufferOutputStream())
        store(file, sink.getvalue().to_pybytes())


def read_corpus(file: Path, subjects: pd.DataFrame, name: str, fingerprint: str) -> Corpus | None:
    """The run's corpus, if the cache holds exactly that."""
    with contextlib.suppress(OSError, ValueError, KeyError):
        corpus = Corpus(subjects, pd.read_feather(file), name)
        if corpus.fingerprint == fingerprint:
            return corpus
    return None
