"""The terms or edges that some subjects use."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .blocks import look_up

LOW_BITS = 2**32 - 1


@dataclass(eq=False)
class Vocabulary:
    """Terms in sorted order or, with `edges`, pairs of them packed as `low term << 32 | high term`.

    An item's id is its place in that order.
    """

    terms: pa.Array
    edges: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.terms if self.edges is None else self.edges)

    def names(self, ids: np.ndarray) -> list:
        """Return the term, or the pair of terms, that each of the `ids` stands for."""
        if self.edges is None:
            return self.terms.take(pa.array(ids, pa.int64())).to_pylist()
        ends = (self.terms.take(end).to_pylist() for end in (self.edges[ids] >> 32, self.edges[ids] & LOW_BITS))
        return list(zip(*ends, strict=True))

    def only(self, wanted: np.ndarray) -> "Vocabulary":
        """Return the items that the mask `wanted` picks, and keep no text of the others."""
        if self.edges is None:
            return Vocabulary(self.terms.filter(wanted))
        ends = self.edges.compress(wanted).view(np.uint32)  # two for each edge
        joined = np.zeros(len(self.terms), dtype=bool)
        joined[ends] = True
        new_ids = joined.cumsum(dtype=np.int32) - 1
        return Vocabulary(self.terms.filter(joined), look_up(ends, new_ids).view(np.int64))

    def joining(self, nodes: np.ndarray) -> np.ndarray:
        """Return a mask of the edges whose two ends are both among the terms that the mask `nodes` picks."""
        ends = nodes[np.asarray(self.edges).view(np.uint32)]
        return ends[::2] & ends[1::2]

    def ids_in(self, other: "Vocabulary") -> np.ndarray:
        """Return each of our items' id in an `other` vocabulary, or -1 if it is not there."""
        theirs = pc.index_in(self.terms, other.terms).fill_null(-1).to_numpy()
        if self.edges is None or other.edges is None:
            return theirs.astype(np.int32)
        keys = theirs[self.edges >> 32].astype(np.int64) << 32 | theirs[self.edges & LOW_BITS]
        places = np.searchsorted(other.edges, keys)
        found = np.searchsorted(other.edges, keys, side="right") > places
        return np.where(found, places, -1).astype(np.int32)
