"""The ten chunks of eRisk 2017, and the rule that fills them. Needs only NumPy."""

import numpy as np
from numpy.typing import ArrayLike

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
