"""A hash table that gives ids to whole numbers, such as the packed ends of an edge."""

import numpy as np

from . import loops


class Numbering:
    """Numbers keys from 0, in order of first use."""

    def __init__(self) -> None:
        self._size = 0
        self._make_room(2**14, np.empty(0, dtype=np.int64))

    def ids(self, keys: np.ndarray) -> np.ndarray:
        """Return the id of each of the `keys`, giving new ids to those not seen before."""
        ids, done = np.empty(len(keys), dtype=np.uint32), 0
        while True:
            numbered, self._size = loops.number(keys[done:], ids[done:], self._slots, self._keys, self._size)
            done += numbered
            if done == len(keys):
                return ids
            self._make_room(2 * len(self._keys), self._keys)

    def in_order(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct keys in rising order, and the place there of each id."""
        order = self._keys[: self._size].argsort()
        return self._keys[order], ranks(order)

    def _make_room(self, room: int, keys: np.ndarray) -> None:
        self._slots = np.zeros(2 * room, dtype=np.uint32)
        self._keys = np.empty(room, dtype=np.int64)
        self._size = 0
        self.ids(keys)


def ranks(order: np.ndarray) -> np.ndarray:
    """Return the place of each thing once sorted, given the `order` that sorts them."""
    places = np.empty(len(order), dtype=np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places
