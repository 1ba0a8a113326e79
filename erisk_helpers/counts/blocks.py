"""A corpus is counted a block of subjects at a time, so that the arrays being worked on stay small.

Within a block, the lists that belong to its writings or subjects lie end to end in one array, and a second array
of `bounds` says where each list starts and stops.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus import Corpus
from . import loops

S = TypeVar("S")
T = TypeVar("T")
BLOCK = 500_000  # bytes of text
_threads = joblib.cpu_count()  # which, unlike the operating system's count, respects a container's limit
_one_pool = threading.Lock()  # callers take turns, since more threads than cores would only cost memory


class Layout(NamedTuple):
    """Where a corpus's subjects are among its blocks."""

    subjects: pd.Index
    block: np.ndarray  # each subject's block
    first: np.ndarray  # the place of its first writing there
    firsts: list[np.ndarray]  # the same for each block's subjects, followed by the block's number of writings


class Ragged(NamedTuple):
    """A list of numbers for each of some writings."""

    values: np.ndarray
    bounds: np.ndarray  # bounds[k]: how many of the values the first k writings hold


class Keys(NamedTuple):
    """A whole number for each term or edge of some writings. Values that lie between two writings are ignored."""

    values: np.ndarray
    starts: np.ndarray  # where each writing's values start
    lengths: np.ndarray  # how many it has


class Tally(NamedTuple):
    """What is kept of a block: each subject's distinct terms or edges, its "items", and the order of their use.

    Methods take slices of the block's writings, `starts` to `stops`, each from a subject's first writing.
    """

    items: np.ndarray  # as ids in the vocabulary, subject after subject, in order of first use
    seen: np.ndarray  # seen[k]: how many of the items the block's first k writings hold
    bounds: np.ndarray  # bounds[k]: how many occurrences they hold
    # Each occurrence, as a place among its subject's items. To save memory, edges may hold their terms' Tally instead.
    stream: "np.ndarray | Tally"

    def distinct(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return the items of each slice, end to end."""
        return join_slices(self.items, self.seen[starts], self.seen[stops])

    def places(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return every occurrence in the slices, as a place in what `distinct` returns."""
        offsets = bounds_of(self.seen[stops] - self.seen[starts])
        if not isinstance(self.stream, Tally):
            return join_slices(self.stream, self.bounds[starts], self.bounds[stops], offsets)
        firsts = bounds_of(stops - starts)
        return tally(edge_keys(self.stream.ids(starts, stops)), firsts).places(firsts[:-1], firsts[1:])

    def ids(self, starts: np.ndarray, stops: np.ndarray) -> Ragged:
        """Return every occurrence in the slices, as an id in the vocabulary."""
        ids = look_up(self.places(starts, stops), self.distinct(starts, stops))
        return Ragged(ids, bounds_of(join_slices(np.diff(self.bounds).astype(np.uint32), starts, stops)))


def tally(keys: Keys, firsts: np.ndarray) -> Tally:
    """Return the Tally of the subjects whose writings start at `firsts`. Its items are `keys`, and not yet ids."""
    bounds = bounds_of(keys.lengths)
    afresh = np.zeros(len(bounds), dtype=bool)
    afresh[firsts] = True
    slots = np.zeros(2 * np.diff(bounds[firsts]).max() + 2, dtype=np.uint32)
    found = np.empty(bounds[-1] + 1, dtype=np.int64)
    stream, seen = np.empty(bounds[-1], dtype=np.uint32), np.zeros_like(bounds)
    loops.number_keys(keys.values, keys.starts, bounds, afresh, slots, found, stream, seen)
    return Tally(found[1 : seen[-1] + 1], seen, bounds, stream)


def edge_keys(terms: Ragged) -> Keys:
    """Return the edges from each of the `terms` to the next two in its writing, as `low id << 32 | high id`."""
    keys = np.empty(2 * len(terms.values), dtype=np.int64)
    ids = np.append(terms.values, np.uint32(0))  # so that the last term but one has two after it
    loops.edge_keys(ids, ids[1:], ids[2:], keys)
    # Each term starts two edges, but a writing's last three would reach into the next writing.
    return Keys(keys, 2 * terms.bounds[:-1], np.maximum(2 * np.diff(terms.bounds) - 3, 0))


def lay_out(corpus: Corpus) -> Layout:
    """Return the subjects of a `corpus` cut into blocks of about BLOCK bytes."""
    first = corpus.first_writings.to_numpy()
    bytes_before = bounds_of(corpus.text_bytes())[first]
    _, starts, block = np.unique(bytes_before // BLOCK, return_index=True, return_inverse=True)
    firsts = [bounds_of(sizes) for sizes in np.split(corpus.sizes, starts[1:])]
    return Layout(corpus.subjects.index, block, first - first[starts][block], firsts)


def texts_by_block(corpus: Corpus, layout: Layout) -> list[pa.Array]:
    """Return the text of each block's writings. It is copied only where the column comes in pieces."""
    column = pa.chunked_array(pa.array(corpus.writings["text"]))
    bounds = bounds_of([firsts[-1] for firsts in layout.firsts])
    parts = [column[start:stop] for start, stop in pairwise(bounds)]
    return [part.chunk(0) if part.num_chunks == 1 else part.combine_chunks() for part in parts]


def limit_threads(jobs: int) -> None:
    """Count in at most `jobs` threads from now on. -1 is one for each core."""
    global _threads
    _threads = min(joblib.effective_n_jobs(jobs), joblib.cpu_count())


def in_threads(work: Callable[[S], T], blocks: Sequence[S]) -> list[T]:
    """Return `work(block)` for each of the `blocks`. The compiled loops release Python's lock, so threads help."""
    if len(blocks) == 1 or _threads == 1:
        return [work(block) for block in blocks]
    with _one_pool, ThreadPoolExecutor(_threads) as pool:
        return list(pool.map(work, blocks))


def bounds_of(lengths: np.ndarray | list) -> np.ndarray:
    """Return where lists of these `lengths` start and stop when laid end to end: [2, 3] gives [0, 2, 5]."""
    bounds = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def join_slices(
    values: np.ndarray, starts: np.ndarray, stops: np.ndarray, offsets: np.ndarray | None = None
) -> np.ndarray:
    """Return the slices of `values` from `starts` to `stops`, end to end, with each slice's offset added to it."""
    joined = np.empty((stops - starts).sum(), dtype=np.uint32)
    loops.copy_slices(values, starts, stops, np.zeros_like(starts) if offsets is None else offsets, joined)
    return joined


def look_up(places: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Overwrite `places` with `table[places]`, and return them. Both hold integers of four bytes."""
    loops.look_up(places, table.view(np.uint32))
    return places.view(table.dtype)


def narrowed(places: np.ndarray) -> np.ndarray:
    """Return a copy of `places` in two bytes each, if they fit."""
    return places.astype(np.uint16 if places.max(initial=0) < 2**16 else np.uint32)
