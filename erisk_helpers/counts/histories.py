"""Each subject's terms or edges, held so that any prefix of its writings is a running sum."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from . import loops
from .blocks import in_blocks
from .vocabulary import Vocabulary

T = TypeVar("T")
NOTHING = np.empty(0, dtype=np.int32)


class History(NamedTuple):
    """One subject's terms or edges."""

    items: np.ndarray  # the distinct ones, as ids in the vocabulary, in order of first use
    totals: np.ndarray  # how often each occurs in the whole history
    stream: np.ndarray  # every occurrence in order, as a place in `items`
    length: np.ndarray  # length[k]: how much of the stream the first k writings hold
    seen: np.ndarray  # seen[k]: how many of the items they hold
    order: np.ndarray = NOTHING  # the places in `items` by rising id; for terms only


class Usage(NamedTuple):
    """For each item of a corpus's vocabulary, how much some subjects use it."""

    totals: np.ndarray  # its occurrences
    users: np.ndarray  # the subjects who have it


class Overlap(NamedTuple):
    """Documents against two weighted sets of items. Each has a row for each document."""

    size: np.ndarray  # one column: the document's distinct items
    shared: np.ndarray  # a column for each set: how many of those it has too
    ratios: np.ndarray  # a column for each set: min(count, weight) / max(count, weight), summed over them


@dataclass(eq=False)
class Counts:
    """The histories of a whole corpus.

    Methods take `read`, which is `Corpus.steps` or some of its rows, and answer with a row for each. `known` is a
    vocabulary learnt from training subjects, of this corpus or any other. Items outside it count for nothing.
    """

    vocabulary: Vocabulary
    subjects: pd.Index
    histories: list[History]
    _ids: WeakKeyDictionary[Vocabulary, np.ndarray] = field(default_factory=WeakKeyDictionary)

    def usage(self, read: pd.Series) -> Usage:
        """Add up one prefix of each subject in `read`."""
        totals, users = np.zeros((2, len(self.vocabulary)), dtype=np.int32)
        for history, k in zip(self._histories_of(read, slice(None)), read, strict=True):
            whole = k == len(history.length) - 1
            counts = history.totals if whole else np.bincount(history.stream[: history.length[k]]).astype(np.int32)
            loops.add_usage(totals, users, history.items, counts)
        return Usage(totals, users)

    def only(self, wanted: np.ndarray) -> Vocabulary:
        """Return the vocabulary of the items that the mask `wanted` picks."""
        known = self.vocabulary.only(wanted)
        self._ids[known] = np.where(wanted, np.cumsum(wanted, dtype=np.int32) - 1, -1)
        return known

    def lengths(self, read: pd.Series) -> np.ndarray:
        """Return the number of occurrences in each prefix, known or not."""
        return np.concatenate(self._each(read, lambda history, k: history.length[k]))

    def sums(self, read: pd.Series, known: Vocabulary, weights: np.ndarray, of: Callable = np.asarray) -> np.ndarray:
        """Return each prefix's sum of `of(count) * weights[item]`. An item's weight may be a row of numbers."""
        gains = np.diff(of(np.arange(1.0, self._largest + 1)).astype(float), prepend=0)
        ids, table = self._ids_in(known), with_zero_row(weights)
        sums = self._each(read, lambda h, k: loops.running_sums(h.stream, h.length[k], table[ids[h.items]], gains))
        return np.concatenate(sums).reshape(len(read), *weights.shape[1:])

    def matrix(self, read: pd.Series, known: Vocabulary, cumulative: bool = True) -> sparse.csr_array:
        """Return the counts of the known terms in each prefix or, if not `cumulative`, in each step on its own."""
        ids = self._ids_in(known)

        def count(history: History, k: np.ndarray) -> tuple:
            ends, columns = history.length[k], ids[history.items]
            if cumulative:
                return loops.prefix_counts(history.stream, ends, history.seen[k], columns, history.order)
            return loops.step_counts(history.stream, ends, columns)

        rows = self._each(read, count)
        data, indices, lengths = (np.concatenate(part) for part in zip(*rows, strict=True))
        bounds = np.append(0, np.cumsum(lengths)).astype(np.int32 if len(data) < 2**31 else np.int64)
        return sparse.csr_array((data.astype(float), indices, bounds), shape=(len(read), len(known)))

    def overlap(self, read: pd.Series, known: Vocabulary, weights: np.ndarray, ratios: bool = True) -> Overlap:
        """Compare each prefix with two sets, given as two columns of `weights` in which 0 means absent."""
        ids, table = self._ids_in(known), with_zero_row(weights)

        def compare(history: History, k: np.ndarray) -> np.ndarray:
            items = ids[history.items[: history.seen[k[-1]]]]
            found = [loops.running_overlap(items, history.seen[k], table)]
            if ratios:
                found.append(loops.running_ratios(history.stream, history.length[k], items, table))
            return np.hstack(found)

        return Overlap(*np.split(np.vstack(self._each(read, compare)), [1, 3], axis=1))

    def _ids_in(self, known: Vocabulary) -> np.ndarray:
        if known not in self._ids:
            self._ids[known] = self.vocabulary.ids_in(known)
        return self._ids[known]

    def _each(self, read: pd.Series, work: Callable[[History, np.ndarray], T]) -> list[T]:
        """Call `work(history, writings read at each of its steps)` for each subject in `read`."""
        codes, values = read.index.codes[0], read.to_numpy()
        # A step that goes back in time starts the history afresh, so the rows may come in any order.
        starts = (np.diff(codes, prepend=-1) != 0) | (np.diff(values, prepend=0) < 0)
        bounds = np.append(np.flatnonzero(starts), len(codes))
        histories = self._histories_of(read, bounds[:-1])
        blocks = in_blocks(
            lambda start, stop: [work(histories[i], values[bounds[i] : bounds[i + 1]]) for i in range(start, stop)],
            np.array([len(history.stream) for history in histories]),
        )
        return [result for block in blocks for result in block]

    def _histories_of(self, read: pd.Series, rows: np.ndarray | slice) -> list[History]:
        places = self.subjects.get_indexer(read.index.levels[0])[read.index.codes[0][rows]]
        return [self.histories[place] for place in places]

    @cached_property
    def _largest(self) -> int:
        return max(history.totals.max(initial=1) for history in self.histories)


def with_zero_row(weights: np.ndarray) -> np.ndarray:
    """Return the weights as columns, with a last row for the id -1."""
    columns = weights[:, None] if weights.ndim == 1 else weights
    return np.vstack([columns, np.zeros((1, columns.shape[1]))])
