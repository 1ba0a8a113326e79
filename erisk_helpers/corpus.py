"""A corpus: subjects, their writings in order of time, and the steps in which they are read."""

import hashlib
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from .checks import InputError, one_of

CHUNKS = 10
PROTOCOLS = ("chunk", "writing")  # a step reads one more of these


def official_delay(writings: ArrayLike, chunk: ArrayLike) -> np.ndarray:
    """Return how many of a subject's `writings` the official scorer takes to have been read by a `chunk`.

    Chunks 1 to 9 hold a tenth each, rounded down but at least one, and chunk 10 holds the rest.
    """
    writings, chunk = np.asarray(writings), np.asarray(chunk)
    per_chunk = np.maximum(writings // CHUNKS, 1)
    return np.where(chunk == CHUNKS, writings, np.minimum(per_chunk * chunk, writings))


def official_chunks(sizes: np.ndarray) -> np.ndarray:
    """Return the chunk of every writing, for subjects who have these `sizes` of history."""
    chunks = np.arange(1, CHUNKS + 1)
    in_each = np.diff(official_delay(sizes[:, None], chunks), prepend=0)
    return np.repeat(np.tile(chunks, len(sizes)), in_each.ravel())


def positions(sizes: np.ndarray) -> np.ndarray:
    """Return each writing's place in its history, from 0: `sizes` [2, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


@dataclass
class About:
    """What is known of a corpus beside its tables. Only `excluded` names a subject, and nothing quotes one."""

    description: str = ""  # what the subjects and the label are, in a sentence or two
    notes: list[str] = field(default_factory=list)  # what the loader noticed
    excluded: list[str] = field(default_factory=list)  # the subjects that were left out on request
    chunks_so_far: int = CHUNKS  # fewer for a release that is still arriving


class Corpus:
    """Subjects and their writings. Treat both tables as read-only, since their terms are counted only once.

    Args:
        subjects: Indexed by id, with `label` (0 or 1, absent for new subjects), and perhaps `split` and `group`.
        writings: `subject` and `text`, and perhaps `date` and `chunk`, oldest first within a subject.
        name: What tables and figures call the corpus.
        about: Its description, and the loader's notes.

    `load_corpus` makes and checks these tables. Subjects are kept in order of id, and `sizes` holds the number
    of writings of each.
    """

    def __init__(
        self, subjects: pd.DataFrame, writings: pd.DataFrame, name: str = "corpus", about: About | None = None
    ) -> None:
        self.name, self.about = name, about or About()
        kinds = ({"label": "int64"} if "label" in subjects else {}) | {"split": "str", "group": "str"}
        self.subjects = subjects.rename_axis("subject").sort_index().reindex(columns=list(kinds)).astype(kinds)
        self.subjects["group"] = self.subjects["group"].fillna(self.subjects.index.to_series())

        codes, ids = pd.factorize(writings["subject"])
        owner = self.subjects.index.get_indexer(ids)[codes]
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
        cell = np.sort(owner) * CHUNKS + self.writings["chunk"].to_numpy() - 1
        self._read_by_chunk = np.bincount(cell, minlength=len(subjects) * CHUNKS).reshape(-1, CHUNKS).cumsum(axis=1)
        self._source: Corpus | None = None
        self._some_steps: pd.Series | None = None

    @property
    def source(self) -> "Corpus":
        """The whole corpus from which this one was selected."""
        return self if self._source is None else self._source

    @cached_property
    def writings(self) -> pd.DataFrame:
        """One row a writing: subject, date, text and chunk. A selection copies them only if someone asks."""
        first = self.source.first_writings.loc[self.subjects.index].to_numpy()
        return self.source.writings.iloc[np.repeat(first, self.sizes) + positions(self.sizes)].reset_index(drop=True)

    @property
    def first_writings(self) -> pd.Series:
        """For each subject, the row of `writings` at which its history starts."""
        return pd.Series(np.cumsum(self.sizes) - self.sizes, self.subjects.index)

    @property
    def labels(self) -> np.ndarray:
        """Each subject's label: 1 for a positive, and 0 for a negative."""
        if "label" not in self.subjects:
            raise InputError("The subjects being scored have no labels. Learn from labels in `fit` only.")
        return self.subjects["label"].to_numpy()

    def select(self, subject_ids: Iterable[str]) -> "Corpus":
        """Return a corpus of the subjects with these ids, in order of id."""
        wanted = pd.Index(subject_ids if isinstance(subject_ids, pd.Index | pd.Series) else list(subject_ids))
        rows = self.subjects.index.get_indexer(wanted)
        if (rows < 0).any():
            raise InputError(f"{self.name} has no subject {wanted[rows < 0][0]!r}.")
        rows = np.unique(rows)
        part = copy(self)
        for of_the_whole in ("writings", "fingerprint"):
            vars(part).pop(of_the_whole, None)
        part.subjects, part.sizes = self.subjects.iloc[rows], self.sizes[rows]
        part._source, part._read_by_chunk, part._some_steps = self.source, self._read_by_chunk[rows], None
        return part

    def unlabelled(self) -> "Corpus":
        """Return the same subjects with no `label` column, as a system gets them for scoring."""
        part = self.select(self.subjects.index)
        part.subjects = part.subjects.drop(columns="label", errors="ignore")
        return part

    def stopping_at(self, read: pd.Series) -> "Corpus":
        """Return the same subjects, whose `steps("writing")` are only the rows in `read`."""
        part = self.select(self.subjects.index)
        part._some_steps = read
        return part

    def steps(self, by: str = "chunk") -> pd.Series:
        """Return how many writings have been read at each (subject, step), reading `by` "chunk" or "writing"."""
        one_of("by", by, *PROTOCOLS)
        if by == "writing" and self._some_steps is not None:
            return self._some_steps
        if by == "writing":
            lengths, read = self.sizes, positions(self.sizes) + 1
        else:
            lengths, read = np.full(len(self), CHUNKS), self._read_by_chunk.ravel()
        index = pd.MultiIndex(
            levels=[self.subjects.index, np.arange(lengths.max(initial=0)) + 1],
            codes=[np.repeat(np.arange(len(self)), lengths), positions(lengths)],
            names=["subject", "step"],
            verify_integrity=False,
        )
        return pd.Series(read, index=index, name="read")

    def prefixes(self, *chunks: int) -> pd.Series:
        """Return the rows of `steps()` at some `chunks` only. `prefixes(10)` is everyone's whole history."""
        read = self.steps()
        return read[read.index.get_level_values("step").isin(chunks)]

    def labels_at(self, read: pd.Series) -> np.ndarray:
        """Return the label of the subject in each row of `read`, which holds rows of `steps()`."""
        return self.labels[self._places(read)]

    def running_sum(self, values: ArrayLike, by: str | pd.Series = "chunk") -> pd.Series | pd.DataFrame:
        """Add up a number for each writing, over the writings read so far.

        Args:
            values: One number, or one row of numbers, for each row of `writings`.
            by: "chunk" or "writing", or some rows of `steps()`.

        Returns:
            The sums, indexed by (subject, step): a Series, or a DataFrame if each writing has a row.

        >>> toy_corpus([["a", "b", "c"]]).running_sum([1, 0, 2], by="writing").tolist()
        [1.0, 1.0, 3.0]
        """
        table = pd.DataFrame(values).reset_index(drop=True).astype(float)
        if len(table) != self.sizes.sum():
            raise InputError(
                f"A running sum takes a value for each of {self.sizes.sum():,} writings, not {len(table):,}."
            )
        read = self.steps(by) if isinstance(by, str) else by
        so_far = table.groupby(np.repeat(np.arange(len(self)), self.sizes)).cumsum().to_numpy()
        last = self.first_writings.to_numpy()[self._places(read)] + read.to_numpy() - 1
        sums = pd.DataFrame(np.where(read.to_numpy()[:, None] > 0, so_far[last], 0), read.index, table.columns)
        return sums if np.ndim(values) == 2 else sums.iloc[:, 0]

    def text_bytes(self) -> np.ndarray:
        """Return the size of each writing, in bytes of UTF-8."""
        return pc.binary_length(pa.array(self.writings["text"])).to_numpy()

    def _places(self, read: pd.Series) -> np.ndarray:
        return self.subjects.index.get_indexer(read.index.levels[0])[read.index.codes[0]]

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the subjects, labels, splits, groups, chunks and text."""
        digest = hashlib.sha256(self.subjects.to_csv(lineterminator="\n").encode())
        digest.update(self._read_by_chunk.astype("<i8").tobytes())
        texts = self.writings["text"]
        digest.update(self.text_bytes().astype("<i8").tobytes())
        for start in range(0, len(texts), 10_000):
            digest.update("".join(texts.iloc[start : start + 10_000].tolist()).encode())
        return digest.hexdigest()[:16]

    def __len__(self) -> int:
        return len(self.subjects)

    def __repr__(self) -> str:
        return f"Corpus {self.name}: {len(self):,} subjects, {self.sizes.sum():,} writings"


def check_corpus(corpus: object) -> None:
    """Check that `corpus` is a `Corpus`. A DataFrame is the usual slip."""
    if not isinstance(corpus, Corpus):
        raise InputError(f"Expected a corpus, not a {type(corpus).__name__}. Make one with load_corpus(table).")


def toy_corpus(positives: Sequence[Sequence[str]] = (), negatives: Sequence[Sequence[str]] = ()) -> Corpus:
    """Make a corpus by hand, for worked examples.

    Args:
        positives: The positive subjects, each a list of writings.
        negatives: The negative subjects, likewise.

    Returns:
        A corpus of "negative 1", "negative 2", ..., then "positive 1", ..., each class in the order given.

    >>> toy_corpus(positives=[["so tired", "alone"]], negatives=[["good game"]])
    Corpus toy: 2 subjects, 3 writings
    """
    labels, writings = {}, []
    for label, side, members in ((1, "positive", positives), (0, "negative", negatives)):
        digits = len(str(len(members)))  # ids are sorted as text, so 2 must be written 02 beside 10
        for number, texts in enumerate(members, 1):
            if isinstance(texts, str) or not len(texts):
                raise InputError('Each subject is a list of one or more writings, such as ["one", "two"].')
            subject = f"{side} {number:0{digits}}"
            labels[subject] = label
            writings += [(subject, text) for text in texts]
    return Corpus(pd.Series(labels).to_frame("label"), pd.DataFrame(writings, columns=["subject", "text"]), "toy")
