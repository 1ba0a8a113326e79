"""Lists of different lengths, held end to end in one array."""

from typing import NamedTuple

import numpy as np

from . import loops


class Ragged(NamedTuple):
    """A list of numbers for each of some writings."""

    values: np.ndarray
    bounds: np.ndarray  # bounds[k]: how many of the values the first k writings hold


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """Return where lists of these `lengths` start and stop when laid end to end: [2, 3] gives [0, 2, 5]."""
    bounds = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def join_slices(
    values: np.ndarray, starts: np.ndarray, stops: np.ndarray, offsets: np.ndarray | None = None
) -> np.ndarray:
    """Return the slices of `values` from `starts` to `stops`, end to end, each raised by its offset."""
    joined = np.empty((stops - starts).sum(), dtype=np.uint32)
    loops.copy_slices(values, starts, stops, np.zeros_like(starts) if offsets is None else offsets, joined)
    return joined


def looked_up(places: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Return `table[places]`."""
    found = places.astype(np.uint32)
    loops.look_up(found, table)
    return found


def narrowed(places: np.ndarray) -> np.ndarray:
    """Return a copy of `places` in two bytes each, if they fit."""
    return places.astype(np.uint16 if places.max(initial=0) < 2**16 else np.uint32)
