"""Each subject's terms or edges, read so that any prefix of its writings is a running sum."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from . import loops
from .blocks import Layout, Tally, bounds_of, in_threads, look_up
from .vocabulary import Vocabulary

T = TypeVar("T")
FEWEST_FOR_THREADS = 1_000_000  # occurrences. With fewer, threads spend their time waiting for the interpreter


class Histories(NamedTuple):
    """Some rows of `read` that lie in one block. A history is a run of rows that go forward in time for one subject."""

    block: Tally
    starts: np.ndarray  # for each step, the place in the block of the subject's first writing
    stops: np.ndarray  # and of the first that it has not read
    afresh: np.ndarray  # whether the step starts a history
    last: np.ndarray  # whether it ends one

    def items(self) -> np.ndarray:
        """Return each history's distinct terms or edges, as ids in the vocabulary."""
        return self.block.distinct(self.starts[self.last], self.stops[self.last])

    def stream(self) -> np.ndarray:
        """Return every occurrence in order, as a place in the items."""
        return self.block.places(self.starts[self.last], self.stops[self.last])

    def lengths(self) -> np.ndarray:
        """Return the number of occurrences read at each step."""
        return self.block.bounds[self.stops] - self.block.bounds[self.starts]

    def seen(self) -> np.ndarray:
        """Return how far into the items each step reaches."""
        return self._reach(self.block.seen)

    def ends(self) -> np.ndarray:
        """Return how far into the stream each step reaches."""
        return self._reach(self.block.bounds)

    def _reach(self, bounds: np.ndarray) -> np.ndarray:
        own = bounds[self.stops] - bounds[self.starts]
        return own + bounds_of(own * self.last)[:-1]


class Usage(NamedTuple):
    """How much some sets of subjects use a corpus's vocabulary: a row for each set, and a column for each item."""

    totals: np.ndarray  # its occurrences
    users: np.ndarray  # the subjects who have it


class Overlap(NamedTuple):
    """Documents against two weighted sets of items. Each has a row for each document."""

    size: np.ndarray  # one column: the document's distinct items
    shared: np.ndarray  # a column for each set: how many of those it has too
    ratios: np.ndarray  # a column for each set: min(count, weight) / max(count, weight), summed over them


@dataclass(eq=False)
class Counts:
    """The terms or edges of a whole corpus.

    Methods take `read`, which is `Corpus.steps` or some of its rows, and answer with a row for each. `known` is a
    vocabulary learnt from training subjects, of this corpus or any other. Items outside it are ignored.
    """

    vocabulary: Vocabulary
    layout: Layout
    blocks: list[Tally]
    _ids: WeakKeyDictionary[Vocabulary, np.ndarray] = field(default_factory=WeakKeyDictionary)

    def usage(self, *reads: pd.Series) -> Usage:
        """Return how much the subjects in each of the `reads` use each item. A read has one row for each subject."""
        totals, users = np.zeros((2, len(reads), len(self.vocabulary)), dtype=np.int32)
        for row, read in enumerate(reads):
            for own in self._histories(read):
                items = own.items()
                loops.add_usage(own.stream(), items, np.zeros_like(items), totals[row], users[row])
        return Usage(totals, users)

    def only(self, wanted: np.ndarray) -> Vocabulary:
        """Return the vocabulary of the items that the mask `wanted` picks."""
        known, ids = self.vocabulary.only(wanted), np.full(len(wanted), -1, dtype=np.int32)
        ids[np.flatnonzero(wanted)] = np.arange(len(known), dtype=np.int32)
        self._ids[known] = ids
        return known

    def lengths(self, read: pd.Series) -> np.ndarray:
        """Return the number of occurrences in each prefix, known or not."""
        return np.concatenate([own.lengths() for own in self._histories(read)])

    def sums(self, read: pd.Series, known: Vocabulary, weights: np.ndarray, of: Callable = np.asarray) -> np.ndarray:
        """Return each prefix's sum of `of(count) * weights[item]`. An item's weight may be a row of numbers."""
        largest = self.lengths(read).max(initial=1)
        gains = np.diff(of(np.arange(1.0, largest + 1)).astype(float), prepend=0)
        table = np.pad(np.column_stack([weights]).astype(float), [(0, 1), (0, 0)])  # the last row is for the id -1
        ids = self._ids_in(known)

        def add_up(own: Histories) -> np.ndarray:
            items, sums = look_up(own.items(), ids), np.empty((len(own.stops), table.shape[1]))
            rows, counts = table.take(items, axis=0), np.zeros(len(items), dtype=np.uint32)
            loops.running_sums(own.stream(), own.ends(), own.afresh, rows, gains, counts, sums)
            return sums

        return np.concatenate(self._each(read, add_up)).reshape(len(read), *weights.shape[1:])

    def matrix(self, read: pd.Series, known: Vocabulary, cumulative: bool = True) -> sparse.csr_array:
        """Return the counts of the known terms in each prefix or, if not `cumulative`, in each step on its own."""
        ids = self._ids_in(known)
        rows = _prefix_rows if cumulative else _step_rows
        parts = self._each(read, lambda own: rows(own, look_up(own.items(), ids)))
        counts, columns, lengths = zip(*parts, strict=True)
        data, bounds = np.concatenate(counts, dtype=float), bounds_of(np.concatenate(lengths))
        bounds = bounds.astype(np.int32 if len(data) < 2**31 else np.int64)
        return sparse.csr_array((data, np.concatenate(columns), bounds), shape=(len(read), len(known)))

    def overlap(self, read: pd.Series, known: Vocabulary, weights: np.ndarray, ratios: bool = True) -> Overlap:
        """Compare each prefix with two sets, given as two rows of `weights` in which 0 means absent."""
        ids = self._ids_in(known)
        table = np.ascontiguousarray(weights, dtype=float) if len(known) else np.zeros((2, 1))

        def compare(own: Histories) -> np.ndarray:
            columns = look_up(own.items(), ids)
            state, sums = np.empty((len(columns), 5)), np.empty((len(own.stops), 5))
            stream = own.stream() if ratios else np.empty(0, dtype=np.uint32)
            loops.running_overlap(stream, own.ends() * ratios, own.afresh, own.seen(), columns, table, state, sums)
            return sums

        return Overlap(*np.split(np.vstack(self._each(read, compare)), [1, 3], axis=1))

    def _ids_in(self, known: Vocabulary) -> np.ndarray:
        if known not in self._ids:
            self._ids[known] = self.vocabulary.ids_in(known)
        return self._ids[known]

    def _each(self, read: pd.Series, work: Callable[[Histories], T]) -> list[T]:
        """Return `work(histories)` for each block of `read`, in threads if there is enough to do."""
        blocks = self._histories(read)
        # In one of the scorer's threads, the other cores are likely to be busy.
        fewest = FEWEST_FOR_THREADS * (1 if threading.current_thread() is threading.main_thread() else 10)
        if sum(own.lengths() @ own.last for own in blocks) < fewest:
            return [work(own) for own in blocks]
        return in_threads(work, blocks)

    def _histories(self, read: pd.Series) -> list[Histories]:
        """Cut `read` wherever it passes into another block."""
        subject = self.layout.subjects.get_indexer(read.index.levels[0])[read.index.codes[0]]
        block, starts = self.layout.block[subject], self.layout.first[subject]
        stops = starts + read.to_numpy()
        # A step that goes back in time starts the history afresh, so the rows may come in any order.
        afresh = (np.diff(subject, prepend=-1) != 0) | (np.diff(stops, prepend=0) < 0)
        last = np.roll(afresh, -1)
        cuts = [*np.flatnonzero(np.diff(block, prepend=-1)), len(read)]
        spans = [slice(*span) for span in pairwise(cuts)]
        return [Histories(self.blocks[block[s.start]], starts[s], stops[s], afresh[s], last[s]) for s in spans]


def _prefix_rows(own: Histories, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each prefix's counts, their columns, and how many there are. Items whose column is -1 are left out."""
    seen, history = own.seen(), np.cumsum(own.afresh) - 1
    wanted = np.flatnonzero(columns >= 0)
    bounds = np.searchsorted(wanted, np.append(0, seen[own.last]))
    keys = columns[wanted].astype(np.int64) << 32 | wanted
    for start, stop in pairwise(bounds.tolist()):
        keys[start:stop].sort()
    starts, stops = bounds[history], bounds[history + 1]

    room = (np.searchsorted(wanted, seen) - starts).sum()
    cells = np.empty((2, 1 + room), dtype=np.int32)
    counts, filled = np.zeros(len(columns), dtype=np.uint32), np.empty_like(seen)
    loops.prefix_counts(own.stream(), own.ends(), keys, starts, stops, counts, cells, filled)
    return cells[0, : filled[-1]], cells[1, : filled[-1]], np.diff(filled, prepend=0)


def _step_rows(own: Histories, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the same for each step on its own, with its columns in order of first use."""
    stream = own.stream()
    cells, filled = np.empty((2, len(stream)), dtype=np.int32), np.empty(len(own.stops), dtype=np.int64)
    loops.step_counts(stream, own.ends(), columns, np.full(len(columns), -1), cells, filled)
    return cells[0, : filled[-1]].copy(), cells[1, : filled[-1]].copy(), np.diff(filled, prepend=0)
