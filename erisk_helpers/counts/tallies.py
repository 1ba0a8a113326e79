"""What is kept of a block: each subject's distinct terms or edges, and the order in which it uses them."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import loops
from .arrays import Ragged, bounds_of, join_slices, narrowed
from .blocks import Layout, in_threads
from .numbering import Numbering

WINDOW = 2  # an edge joins each term to this many after it


class Tally(NamedTuple):
    """The terms or edges of a block's subjects, end to end.

    Methods take slices of the block's writings, `starts` to `stops`, each from a subject's first writing.
    """

    items: np.ndarray  # each subject's distinct ones, as ids in the vocabulary, in order of first use
    seen: np.ndarray  # seen[k]: how many of the items the block's first k writings hold
    bounds: np.ndarray  # bounds[k]: how many occurrences they hold
    stream: "np.ndarray | Tally"  # each occurrence as a place among its subject's items; or the edges' nodes

    def distinct(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return the items of each slice, end to end."""
        return join_slices(self.items, self.seen[starts], self.seen[stops])

    def places(self, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
        """Return every occurrence in the slices, as a place in what `distinct` returns."""
        offsets = bounds_of(self.seen[stops] - self.seen[starts])[:-1]
        if not isinstance(self.stream, Tally):
            return join_slices(self.stream, self.bounds[starts], self.bounds[stops], offsets)
        bounds = bounds_of(self.bounds[stops] - self.bounds[starts])
        keys = Ragged(self.stream.edge_keys(starts, stops).values, bounds)
        _, stream, _ = _tally(keys, np.arange(len(bounds)))
        return join_slices(stream, bounds[:-1], bounds[1:], offsets)

    def ids(self, starts: np.ndarray, stops: np.ndarray) -> Ragged:
        """Return every occurrence in the slices, as an id in the vocabulary."""
        ids = self.places(starts, stops)
        loops.look_up(ids, self.distinct(starts, stops))
        lengths = join_slices(np.diff(self.bounds).astype(np.uint32), starts, stops)
        return Ragged(ids, bounds_of(lengths))

    def edge_keys(self, starts: np.ndarray, stops: np.ndarray) -> Ragged:
        """Return the edges between the terms in the slices, packed as `low id << 32 | high id`."""
        nodes = self.ids(starts, stops)
        lengths = np.diff(nodes.bounds)
        bounds = bounds_of(np.maximum(lengths - np.arange(1, WINDOW + 1)[:, None], 0).sum(axis=0))
        keys = np.empty(bounds[-1], dtype=np.int64)
        loops.edge_keys(nodes.values, lengths, WINDOW, keys)
        return Ragged(keys, bounds)


def tallies(
    keys_in: Callable[[int], Ragged], layout: Layout, nodes: list[Tally] | None = None
) -> tuple[np.ndarray, list[Tally]]:
    """Tally a corpus.

    Args:
        keys_in: Gives a whole number for each term or edge in a block, from the block's number.
        layout: The corpus's blocks.
        nodes: For edges, the terms that they join, if the order of use is to be worked out from them and not kept.

    Returns:
        The distinct keys in order, and a Tally for each block, whose ids are places among those keys.
    """
    numbering, lock = Numbering(), threading.Lock()

    def count(block: int) -> Tally:
        keys = keys_in(block)
        distinct, stream, seen = _tally(keys, layout.firsts[block])
        with lock:
            items = numbering.ids(distinct)
        return Tally(items, seen, keys.bounds, nodes[block] if nodes else narrowed(stream))

    blocks = in_threads(count, range(len(layout.firsts)))
    keys, new_ids = numbering.in_order()
    in_threads(lambda block: loops.look_up(block.items, new_ids), blocks)
    return keys, blocks


def _tally(keys: Ragged, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A Tally's items (still as keys), stream and seen, for subjects whose writings start at `firsts`."""
    longest = np.diff(keys.bounds[firsts]).max()
    slots = np.empty(16 + 3 * longest, dtype=np.uint32)
    found, stream = np.empty(len(keys.values) + 1, dtype=np.int64), np.empty(len(keys.values), dtype=np.uint32)
    seen = np.zeros_like(keys.bounds)
    loops.tally(keys.values, keys.bounds, firsts, slots, found, stream, seen)
    return found[1 : seen[-1] + 1], stream, seen
