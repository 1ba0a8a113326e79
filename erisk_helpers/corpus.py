"""A corpus: subjects, their writings in order of time, and the steps in which they are read."""

import hashlib
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from .errors import InputError, one_of

CHUNKS = 10
PROTOCOLS = ("chunk", "writing")  # a step reads one more of these
ERISK_2017 = {("train", 0): 403, ("train", 1): 83, ("test", 0): 349, ("test", 1): 52}  # subjects by split and label
WRITINGS = {"subject": "str", "date": "datetime64[us]", "text": "str", "chunk": "int64"}

Subjects: TypeAlias = pd.DataFrame  # a row for each subject, indexed by its id
Mask = np.ndarray  # True or False for each of some subjects, steps or terms
Steps: TypeAlias = pd.Series  # the writings read at each (subject, step): `Corpus.steps`, or some of its rows
StepScores: TypeAlias = pd.Series  # a system's probability at each (subject, step)
Effects: TypeAlias = pd.DataFrame  # the `effect` of each `term` on the score of each `prefix`, a place in some `Steps`


def official_delay(writings: ArrayLike, chunk: ArrayLike) -> np.ndarray:
    """Return how many of a subject's `writings` the official scorer takes to have been read by a `chunk`.

    Chunks 1 to 9 hold a tenth each, rounded down but at least one, and chunk 10 holds the rest.
    """
    per_chunk = np.maximum(np.asarray(writings) // CHUNKS, 1)
    return np.where(np.equal(chunk, CHUNKS), writings, np.minimum(per_chunk * np.asarray(chunk), writings))


def official_chunks(sizes: np.ndarray) -> np.ndarray:
    """Return the chunk of every writing, for subjects who have these `sizes` of history."""
    per_chunk = np.repeat(official_delay(sizes, 1), sizes)
    return np.minimum(positions(sizes) // per_chunk + 1, CHUNKS)


def positions(sizes: np.ndarray) -> np.ndarray:
    """Return each writing's place in its history, from 0: `sizes` [2, 3] give [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def steps_of(ids: pd.Index, read_by_chunk: np.ndarray, by: str) -> Steps:
    """Return the steps `by` "chunk" or "writing" of the subjects with these `ids`, given their chunks' ends."""
    one_of("by", by, *PROTOCOLS)
    lengths = read_by_chunk[:, -1] if by == "writing" else np.full(len(ids), CHUNKS)
    step = positions(lengths)
    index = pd.MultiIndex(
        levels=[ids, np.arange(lengths.max(initial=0)) + 1],
        codes=[np.arange(len(ids)).repeat(lengths), step],
        names=["subject", "step"],
        verify_integrity=False,
    )
    return pd.Series(step + 1 if by == "writing" else read_by_chunk.ravel(), index, name="read")


@dataclass
class About:
    """What is known of a corpus beside its tables. Only the two lists of ids name anyone, and nothing quotes anyone."""

    description: str = ""  # what the subjects and the label are, in a sentence or two
    notes: list[str] = field(default_factory=list)  # what the loader noticed
    excluded: list[str] = field(default_factory=list)  # the subjects that were left out on request
    other_ids: list[str] = field(default_factory=list)  # every id that was read and is no subject's, so it stays masked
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

    >>> corpus = toy_corpus(positives=[["so tired", "alone"]], negatives=[["good game"]])
    >>> corpus.select(["positive 1"]).steps(by="writing").tolist()
    [1, 2]
    """

    def __init__(
        self, subjects: Subjects, writings: pd.DataFrame, name: str = "corpus", about: About | None = None
    ) -> None:
        self.name, self.about = name, about or About()
        kinds = {"label": "int64", "split": "str", "group": "str"}
        if "label" not in subjects:
            del kinds["label"]
        self.subjects = subjects.rename_axis("subject").sort_index().reindex(columns=kinds).astype(kinds)
        self.subjects["group"] = self.subjects["group"].fillna(self.subjects.index.to_series())

        owner = self.subjects.index.get_indexer(writings["subject"])
        self.sizes = np.bincount(owner, minlength=len(subjects))
        writings = writings.take(np.argsort(owner, kind="stable")).reset_index(drop=True)
        if "chunk" not in writings:
            writings["chunk"] = official_chunks(self.sizes)
        self.writings = writings.reindex(columns=WRITINGS).astype(WRITINGS)

        in_chunk = np.zeros((len(subjects), CHUNKS), dtype=int)
        np.add.at(in_chunk, (np.sort(owner), self.writings["chunk"] - 1), 1)
        self._read_by_chunk = in_chunk.cumsum(axis=1)
        self._source: Corpus | None = None
        self._some_steps: Steps | None = None

    @property
    def source(self) -> "Corpus":
        """The whole corpus from which this one was selected."""
        return self if self._source is None else self._source

    @cached_property
    def writings(self) -> pd.DataFrame:
        """One row a writing: subject, date, text and chunk. A selection copies them only if someone asks."""
        return self.source.writings[self.rows_in_source].reset_index(drop=True)

    @property
    def rows_in_source(self) -> Mask:
        """Which of the `source`'s writings are these subjects'."""
        return self.source.subjects.index.isin(self.subjects.index).repeat(self.source.sizes)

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
        wanted = subject_ids if isinstance(subject_ids, pd.Index) else list(subject_ids)
        rows = self.subjects.index.get_indexer(wanted)
        if -1 in rows:
            raise InputError(f"{self.name} has no subject {wanted[rows.argmin()]!r}.")
        return self._only(np.unique(rows))

    def _only(self, rows: np.ndarray | slice) -> "Corpus":
        part = copy(self)
        vars(part).pop("writings", None)
        part.subjects = self.subjects.iloc[rows]
        part.sizes = self.sizes[rows]
        part._read_by_chunk = self._read_by_chunk[rows]
        part._source = self.source
        part._some_steps = None
        return part

    def unlabelled(self) -> "Corpus":
        """Return the same subjects with no `label` column, as a system gets them for scoring."""
        part = self._only(slice(None))
        if "label" in part.subjects:
            del part.subjects["label"]
        return part

    def stopping_at(self, read: Steps) -> "Corpus":
        """Return the same subjects, whose `steps("writing")` are only the rows in `read`."""
        part = self._only(slice(None))
        part._some_steps = read
        return part

    def steps(self, by: str = "chunk") -> Steps:
        """Return how many writings have been read at each (subject, step), reading `by` "chunk" or "writing"."""
        if by == "writing" and self._some_steps is not None:
            return self._some_steps
        return steps_of(self.subjects.index, self._read_by_chunk, by)

    def prefixes(self, *chunks: int) -> Steps:
        """Return the rows of `steps()` at some `chunks` only. `prefixes(10)` is everyone's whole history."""
        return self.steps().iloc[np.tile(np.isin(range(1, CHUNKS + 1), chunks), len(self))]

    def labels_at(self, read: Steps) -> np.ndarray:
        """Return the label of the subject in each row of `read`, which holds rows of `steps()`."""
        return self.labels[self._places(read)]

    def starts_at(self, read: Steps) -> np.ndarray:
        """Return the row of `writings` at which the history starts, for the subject in each row of `read`."""
        return self.first_writings.to_numpy()[self._places(read)]

    def running_sum(self, values: ArrayLike, by: str | Steps = "chunk") -> pd.Series | pd.DataFrame:
        """Add up a number for each writing, over the writings read so far.

        Args:
            values: One number, or one row of numbers, for each row of `writings`.
            by: "chunk" or "writing", or some rows of `steps()`.

        Returns:
            The sums, indexed by (subject, step): a Series, or a DataFrame if each writing has a row.

        >>> toy_corpus([["a", "b", "c"]]).running_sum([1, 0, 2], by="writing").tolist()
        [1.0, 1.0, 3.0]
        """
        return self._running("cumsum", values, by)

    def running_max(self, values: ArrayLike, by: str | Steps = "chunk") -> pd.Series | pd.DataFrame:
        """Take the largest of a number for each writing, over the writings read so far. The rest is as `running_sum`.

        >>> toy_corpus([["a", "b", "c"]]).running_max([1, 0, 2], by="writing").tolist()
        [1.0, 1.0, 2.0]
        """
        return self._running("cummax", values, by)

    def _running(self, how: str, values: ArrayLike, by: str | Steps) -> pd.Series | pd.DataFrame:
        table = pd.DataFrame(values, dtype=float)
        authors = np.arange(len(self)).repeat(self.sizes)
        if len(table) != len(authors):
            raise InputError(f"Give a value for each of {len(authors):,} writings, not {len(table):,}.")
        read = self.steps(by) if isinstance(by, str) else by
        so_far = table.groupby(authors).transform(how).take(self.starts_at(read) + read - 1).set_axis(read.index)
        so_far[read == 0] = 0
        return so_far if np.ndim(values) == 2 else so_far.iloc[:, 0]

    def text_bytes(self) -> np.ndarray:
        """Return the size of each writing, in bytes of UTF-8."""
        return pc.binary_length(pa.array(self.writings["text"])).to_numpy()

    def _places(self, read: Steps) -> np.ndarray:
        return self.subjects.index.get_indexer(read.index.levels[0])[read.index.codes[0]]

    @property
    def fingerprint(self) -> str:
        """A digest of the subjects, labels, splits, groups, chunks and text."""
        digest = hashlib.sha256(self.subjects.to_csv(lineterminator="\n").encode())
        digest.update(self._read_by_chunk.astype("<i8").tobytes())
        digest.update(self.text_bytes().astype("<i8").tobytes())
        for start in range(0, len(self.writings), 10_000):
            digest.update("".join(self.writings["text"][start : start + 10_000].tolist()).encode())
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
    writings = []
    for label, side, members in ((1, "positive", positives), (0, "negative", negatives)):
        digits = len(str(len(members)))  # ids are sorted as text, so 2 must be written 02 beside 10
        for number, texts in enumerate(members, 1):
            if isinstance(texts, str) or not len(texts):
                raise InputError('Each subject is a list of one or more writings, such as ["one", "two"].')
            writings += [(f"{side} {number:0{digits}}", label, text) for text in texts]
    table = pd.DataFrame(writings, columns=["subject", "label", "text"])
    return Corpus(table.groupby("subject").first(), table, "toy")
