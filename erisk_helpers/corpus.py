"""A corpus: subjects, their writings in order of time, and the steps in which they are read."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .errors import InputError

CHUNKS = 10
T = TypeVar("T")


def positions(sizes: np.ndarray) -> np.ndarray:
    """Count from 0 within each of several consecutive runs: sizes [2, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def official_chunks(sizes: np.ndarray) -> np.ndarray:
    """Each writing's chunk: n // 10 writings (at least one) in chunks 1 to 9, and the rest in chunk 10."""
    per_chunk = np.repeat(np.maximum(sizes // CHUNKS, 1), sizes)
    return np.minimum(positions(sizes) // per_chunk + 1, CHUNKS)


class Corpus:
    """Subjects and writings. Treat both tables as read-only, since what is counted from them is kept.

    `subjects` has the index `subject` and the columns `label`, `split` and `group`. `writings` has the
    columns `subject`, `date`, `text` and `chunk`, oldest first within a subject.
    """

    def __init__(self, subjects: pd.DataFrame, writings: pd.DataFrame, name: str = "corpus") -> None:
        """Take checked tables, as `load_corpus` makes them."""
        subjects = subjects.rename_axis("subject").sort_index()
        self.subjects = subjects.reindex(columns=["label", "split", "group"]).astype(
            {"label": "int64", "split": "str", "group": "str"}
        )
        self.subjects["group"] = self.subjects["group"].fillna(subjects.index.to_series())
        self.name = name

        codes, names = pd.factorize(writings["subject"])
        owner = subjects.index.get_indexer(names)[codes]
        self.sizes = np.bincount(owner, minlength=len(subjects))
        if (np.diff(owner) < 0).any():
            writings = writings.iloc[np.argsort(owner, kind="stable")]
        chunk = writings["chunk"].to_numpy() if "chunk" in writings else official_chunks(self.sizes)
        self.writings = (
            writings.reindex(columns=["subject", "date", "text"])
            .assign(chunk=chunk)
            .astype({"subject": "str", "date": "datetime64[us]", "text": "str", "chunk": "int64"})
            .reset_index(drop=True)
        )
        self.rows = np.arange(len(subjects))
        self._source: Corpus | None = None
        self._kept: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    @property
    def source(self) -> "Corpus":
        """The whole corpus from which this one was selected. `rows` are our subjects' places in it."""
        return self if self._source is None else self._source

    @cached_property
    def writings(self) -> pd.DataFrame:
        """A selection copies its text only if someone asks for it."""
        first = np.repeat(self.first_writings, self.sizes)
        return self.source.writings.iloc[first + positions(self.sizes)].reset_index(drop=True)

    @property
    def first_writings(self) -> np.ndarray:
        """Where each subject starts among the source's writings."""
        return (np.cumsum(self.source.sizes) - self.source.sizes)[self.rows]

    @property
    def labels(self) -> np.ndarray:
        if "label" not in self.subjects:
            raise InputError("The subjects being scored have no labels. Learn from labels in `fit` only.")
        return self.subjects["label"].to_numpy()

    def select(self, subject_ids: Iterable[str]) -> "Corpus":
        """Some of the subjects, in the corpus's own order. They share the counts already made."""
        wanted = pd.Index(subject_ids if isinstance(subject_ids, pd.Index | pd.Series) else list(subject_ids))
        found = self.subjects.index.get_indexer(wanted)
        if (found < 0).any():
            raise InputError(f"{self.name} has no subject {wanted[found < 0][0]!r}.")
        found = np.unique(found)
        part = object.__new__(Corpus)
        part.__setstate__({"name": self.name, "_source": self.source})
        part.subjects, part.sizes, part.rows = self.subjects.iloc[found], self.sizes[found], self.rows[found]
        return part

    def unlabelled(self) -> "Corpus":
        """The same subjects with no `label` column, as a system gets them for scoring."""
        part = self.select(self.subjects.index)
        part.subjects = part.subjects.drop(columns="label", errors="ignore")
        return part

    def steps(self, by: str = "chunk") -> pd.Series:
        """How many writings have been read at each (subject, step), reading by "chunk" or by "writing"."""
        return self.keep(("steps", by), lambda: self._steps(by))

    def prefixes(self, *chunks: int) -> pd.Series:
        """The steps at some chunks only. `prefixes(10)` is everyone's whole history."""
        read = self.steps()
        return read[np.isin(read.index.codes[1] + 1, chunks)]

    def labels_at(self, read: pd.Series) -> np.ndarray:
        """The label of each step's subject."""
        return self.subjects["label"].loc[read.index.levels[0]].to_numpy()[read.index.codes[0]]

    def _steps(self, by: str) -> pd.Series:
        if by == "writing":
            lengths, read = self.sizes, positions(self.sizes) + 1
        elif by == "chunk":
            lengths = np.full(len(self), CHUNKS)
            read = self.source.keep("read", self.source._read_by_chunk)[self.rows].ravel()
        else:
            raise InputError(f'by must be "chunk" or "writing", not {by!r}.')
        index = pd.MultiIndex(
            levels=[self.subjects.index, np.arange(lengths.max(initial=0)) + 1],
            codes=[np.repeat(np.arange(len(self)), lengths), positions(lengths)],
            names=["subject", "step"],
        )
        return pd.Series(read, index=index, name="read")

    def _read_by_chunk(self) -> np.ndarray:
        cell = np.repeat(self.rows, self.sizes) * CHUNKS + self.writings["chunk"].to_numpy() - 1
        return np.bincount(cell, minlength=len(self) * CHUNKS).reshape(-1, CHUNKS).cumsum(axis=1)

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about this corpus once, however many systems or threads ask for it."""
        if key not in self._kept:
            with self._lock:
                if key not in self._kept:
                    self._kept[key] = compute()
        return self._kept[key]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that can change a result: subjects, labels, splits, groups, chunks and text."""
        digest = hashlib.sha256(self.subjects.to_csv(lineterminator="\n").encode())
        digest.update(self.steps().to_numpy().astype("<i8").tobytes())
        texts = self.writings["text"]
        digest.update(pc.binary_length(pa.array(texts)).to_numpy().astype("<i8").tobytes())
        for start in range(0, len(texts), 10_000):
            digest.update("".join(texts.iloc[start : start + 10_000].tolist()).encode())
        return digest.hexdigest()[:16]

    def __len__(self) -> int:
        return len(self.subjects)

    def __repr__(self) -> str:
        return f"Corpus {self.name}: {len(self):,} subjects, {self.sizes.sum():,} writings"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_kept", "_lock")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _kept={}, _lock=threading.RLock())


def toy_corpus(positives: Sequence[Sequence[str]] = (), negatives: Sequence[Sequence[str]] = ()) -> Corpus:
    """A corpus typed by hand, for worked examples. Each subject is a list of writings."""
    subjects, writings = {}, []
    for label, side, members in ((1, "positive", positives), (0, "negative", negatives)):
        for number, texts in enumerate(members, 1):
            if isinstance(texts, str) or not len(texts):
                raise InputError('Each subject is a list of one or more writings, such as ["one", "two"].')
            subjects[f"{side} {number}"] = label
            writings += [(f"{side} {number}", text) for text in texts]
    table = pd.DataFrame(writings, columns=["subject", "text"])
    return Corpus(pd.Series(subjects).to_frame("label"), table, "toy")
