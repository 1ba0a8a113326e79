"""Count once: each subject's terms or edges, held so that any prefix of its writings is a running sum."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from . import loops
from .corpus import Corpus
from .parallel import in_blocks
from .terms import Terms, Tokens, encoded, sorted_ids, tokenise

T = TypeVar("T")
WINDOW = 2
LOW_BITS = 2**32 - 1
NOTHING = np.empty(0, dtype=np.int32)


@dataclass(eq=False)
class Vocabulary:
    """What each id stands for: a term, or an edge packed as `low term id << 32 | high term id`."""

    terms: pa.Array
    edges: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.terms if self.edges is None else self.edges)

    def names(self, ids: np.ndarray) -> list:
        if self.edges is None:
            return self.terms.take(pa.array(ids, pa.int64())).to_pylist()
        ends = (self.terms.take(end).to_pylist() for end in (self.edges[ids] >> 32, self.edges[ids] & LOW_BITS))
        return list(zip(*ends, strict=True))

    def carry(self, values: np.ndarray, other: "Vocabulary", absent: float = 0) -> np.ndarray:
        """Lay out values learnt per id here by the ids of another corpus's vocabulary."""
        if other is self:
            return values
        ours = pc.index_in(other.terms, self.terms).fill_null(-1).to_numpy().astype(np.int64)
        if other.edges is not None:
            ours = self._edge_index.get_indexer(ours[other.edges >> 32] << 32 | ours[other.edges & LOW_BITS])
        carried = np.full((len(other), *values.shape[1:]), absent, dtype=values.dtype)
        carried[ours >= 0] = values[ours[ours >= 0]]
        return carried

    @cached_property
    def _edge_index(self) -> pd.Index:
        return pd.Index(self.edges)


class History(NamedTuple):
    """One subject's terms or edges."""

    items: np.ndarray  # the distinct ones, as ids in the vocabulary, in order of first use
    totals: np.ndarray  # how often each occurs in the whole history
    stream: np.ndarray  # every occurrence in order, as a place in `items`
    length: np.ndarray  # length[k]: how much of the stream the first k writings hold
    seen: np.ndarray  # seen[k]: how many of the items they hold
    order: np.ndarray = NOTHING  # the places in `items` by rising id; for terms only


@dataclass(eq=False)
class Counts:
    """The histories of a whole corpus. Methods take `read`, as `Corpus.steps` gives it, or some of its rows."""

    vocabulary: Vocabulary
    subjects: pd.Index
    histories: list[History]

    def each(self, read: pd.Series, work: Callable[[History, np.ndarray], T]) -> list[T]:
        """Call `work(history, writings read at each of its steps)` for each subject in `read`."""
        codes, values = read.index.codes[0], read.to_numpy()
        bounds = np.append(np.flatnonzero(np.diff(codes, prepend=-1)), len(codes))
        histories = self._histories_of(read, bounds[:-1])
        blocks = in_blocks(
            lambda start, stop: [work(histories[i], values[bounds[i] : bounds[i + 1]]) for i in range(start, stop)],
            np.array([len(history.stream) for history in histories]),
        )
        return [result for block in blocks for result in block]

    def lengths(self, read: pd.Series) -> np.ndarray:
        """The number of occurrences in each prefix."""
        return np.concatenate(self.each(read, lambda history, k: history.length[k]))

    def sums(self, read: pd.Series, weights: np.ndarray, of: Callable = lambda count: count) -> np.ndarray:
        """For each prefix, the sum over its items of `of(count) * weights[item]`."""
        gains = np.diff(of(np.arange(1.0, self._largest + 1)).astype(float), prepend=0)
        table = np.ascontiguousarray(weights[:, None] if weights.ndim == 1 else weights, dtype=float)
        sums = self.each(read, lambda h, k: loops.running_sums(h.stream, h.length[k], table[h.items], gains))
        return np.concatenate(sums).reshape(len(read), *weights.shape[1:])

    def matrix(self, read: pd.Series, columns: np.ndarray, width: int, cumulative: bool = True) -> sparse.csr_array:
        """One row of counts per prefix or, if not `cumulative`, per step on its own.

        `columns[id]` is a term's column, rising with the id, or -1 to leave it out.
        """
        rows = self.each(
            read,
            lambda h, k: loops.prefix_counts(h.stream, h.length[k], h.seen[k], columns[h.items], h.order, cumulative),
        )
        data, indices, lengths = (np.concatenate(part) for part in zip(*rows, strict=True))
        bounds = np.append(0, np.cumsum(lengths)).astype(np.int32 if len(data) < 2**31 else np.int64)
        return sparse.csr_array((data.astype(float), indices, bounds), shape=(len(read), width))

    def usage(self, read: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        """For each id, its count summed over one prefix of each subject, and how many of them hold it."""
        totals, users = np.zeros((2, len(self.vocabulary)), dtype=np.int32)
        for history, k in zip(self._histories_of(read, slice(None)), read, strict=True):
            whole = k == len(history.length) - 1
            counts = history.totals if whole else np.bincount(history.stream[: history.length[k]]).astype(np.int32)
            loops.add_usage(totals, users, history.items, counts)
        return totals, users

    def _histories_of(self, read: pd.Series, rows: np.ndarray | slice) -> list[History]:
        places = self.subjects.get_indexer(read.index.levels[0])[read.index.codes[0][rows]]
        return [self.histories[place] for place in places]

    @cached_property
    def _largest(self) -> int:
        return max(history.totals.max(initial=1) for history in self.histories)


def term_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Counted for the whole source on first use. A fit reads only its own subjects' histories."""
    source = corpus.source
    return source.keep(("terms", terms), lambda: count_terms(source, tokenise(source.writings["text"], terms)))


def edge_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """An undirected edge joins each term to the next two in its writing."""
    return corpus.source.keep(("edges", terms), lambda: count_edges(term_counts(corpus, terms)))


def count_terms(corpus: Corpus, tokens: Tokens) -> Counts:
    bounds, first = np.append(0, np.cumsum(tokens.lengths)), corpus.first_writings

    def count(subject: int) -> History:
        own = bounds[first[subject] : first[subject] + corpus.sizes[subject] + 1]
        history = tally(tokens.ids[own[0] : own[-1]].astype(np.int32, copy=False), own - own[0])
        return history._replace(items=history.items.astype(np.int32), order=history.items.argsort().astype(np.int32))

    blocks = in_blocks(lambda *span: [*map(count, range(*span))], bounds[first + corpus.sizes] - bounds[first])
    return Counts(Vocabulary(tokens.names), corpus.subjects.index, [history for block in blocks for history in block])


def count_edges(nodes: Counts) -> Counts:
    def count(start: int, stop: int) -> tuple[list[History], pa.Array]:
        own = nodes.histories[start:stop]
        found = [tally(*loops.edge_keys(h.items.take(h.stream), h.length, WINDOW)) for h in own]
        pairs = encoded(np.concatenate([history.items for history in found]))
        return [history._replace(items=NOTHING) for history in found], pairs

    blocks, pairs = zip(*in_blocks(count, np.array([len(h.stream) for h in nodes.histories])), strict=True)
    edges, ids = sorted_ids(pa.chunked_array(pairs))
    histories = [history for block in blocks for history in block]
    own_ids = np.split(ids, np.cumsum([len(history.totals) for history in histories])[:-1])
    histories = [history._replace(items=items) for history, items in zip(histories, own_ids, strict=True)]
    return Counts(Vocabulary(nodes.vocabulary.terms, edges.to_numpy()), nodes.subjects, histories)


def tally(keys: np.ndarray, length: np.ndarray) -> History:
    items, totals, stream, seen = loops.tally(keys, length)
    return History(items, totals, stream.astype(np.uint16) if len(items) <= 2**16 else stream, length, seen)
