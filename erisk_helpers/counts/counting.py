"""Count a corpus's terms and edges, once for as long as the corpus lives."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from ..corpus import Corpus, check_corpus
from . import loops
from .blocks import Keys, Layout, Ragged, Tally, edge_keys, in_threads, lay_out, narrowed, tally, texts_by_block
from .histories import Counts
from .terms import Terms, Tokens, characters, custom_terms, ngram_keys, ngram_names, ranks, unit_and_size, words
from .vocabulary import Vocabulary

T = TypeVar("T")
MOST_KEPT = 30_000_000  # occurrences of terms. With more, the order of their edges is worked out again at each use
_counted: WeakKeyDictionary[Corpus, dict[Hashable, Any]] = WeakKeyDictionary()
_counting = threading.RLock()
# A user's function may give other terms tomorrow, so its counts last only for the call that needs them.
FUNCTION_COUNTS: ContextVar[dict | None] = ContextVar("function_counts", default=None)


@contextmanager
def keeping(store: ContextVar, kept: dict | None = None) -> Iterator[None]:
    """Let a `store` remember things until the block ends: in `kept`, in what it has already, or else afresh."""
    token = store.set(store.get({}) if kept is None else kept)
    try:
        yield
    finally:
        store.reset(token)


def once(corpus: Corpus, kind: Hashable, count: Callable[[Corpus], T]) -> T:
    """Return `count(corpus.source)`, computed on first use. It must depend on the text alone, never on a label."""
    check_corpus(corpus)
    of_a_function = isinstance(kind, tuple) and callable(kind[-1])
    store: Any = FUNCTION_COUNTS.get() if of_a_function else _counted
    counted = {} if store is None else store.setdefault(corpus.source, {})
    if kind not in counted:
        with _counting:
            if kind not in counted:
                counted[kind] = count(corpus.source)
                pa.default_memory_pool().release_unused()
    return counted[kind]


class Later:
    """`work(*arguments)`, whose `value` few fits ever need. A pickle holds that value, and not the arguments."""

    def __init__(self, work: Callable, *arguments: Any) -> None:
        self.work = partial(work, *arguments)

    @cached_property
    def value(self) -> Any:
        return self.work()

    def __getstate__(self) -> dict:
        return {"value": self.value}


def term_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of one kind of `terms`, which a corpus shares with its selections."""
    return once(corpus, ("terms", terms), lambda source: _count_terms(source, terms))


def edge_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of the undirected edges that join each of the `terms` to the next two in its writing."""
    return once(corpus, ("edges", terms), lambda source: _count_edges(term_counts(source, terms)))


class Numbering:
    """A hash table that numbers whole-number keys from 0, in order of first use."""

    def __init__(self) -> None:
        self.keys = self._found = np.empty(0, dtype=np.int64)

    def ids(self, keys: np.ndarray) -> np.ndarray:
        """Return the id of each of the `keys`, giving new ids to those not seen before."""
        needed = len(self.keys) + len(keys) + 1
        if needed > len(self._found):
            self._found = np.empty(4 * needed, dtype=np.int64)
            self._slots = np.zeros(2 * len(self._found), dtype=np.uint32)
            self._number(self.keys, known=0)  # put the old keys in the new table
        return self._number(keys, known=len(self.keys))

    def _number(self, keys: np.ndarray, known: int) -> np.ndarray:
        # To the loop, all the keys are one more writing by the same subject.
        bounds, afresh = np.array([0, len(keys)]), np.array([False])
        ids, seen = np.empty(len(keys), dtype=np.uint32), np.array([known, 0])
        loops.number_keys(keys, bounds[:1], bounds, afresh, self._slots, self._found, ids, seen)
        self.keys = self._found[1 : seen[1] + 1]
        return ids


def _count_terms(corpus: Corpus, terms: Terms) -> Counts:
    layout = once(corpus, "layout", lay_out)
    unit, n = ("", 1) if callable(terms) else unit_and_size(terms)
    if callable(terms):
        units = custom_terms(texts_by_block(corpus, layout), terms)
    elif unit == "char":
        units = characters(texts_by_block(corpus, layout))
    elif n == 1:
        units = words(texts_by_block(corpus, layout))
    else:
        units = _as_tokens(term_counts(corpus, "word"))
    keys, blocks = _tally_blocks(lambda block: ngram_keys(units, n, block), layout)
    return Counts(Vocabulary(ngram_names(units, n, keys, " " if unit == "word" else "")), layout, blocks)


def _as_tokens(counts: Counts) -> Tokens:
    def ids_in(block: int) -> Ragged:
        firsts = counts.layout.firsts[block]
        return counts.blocks[block].ids(firsts[:-1], firsts[1:])

    return Tokens(counts.vocabulary.terms, ids_in)


def _count_edges(nodes: Counts) -> Counts:
    names, ids_in = _as_tokens(nodes)
    too_many = sum(block.bounds[-1] for block in nodes.blocks) > MOST_KEPT
    stand_ins = nodes.blocks if too_many else None
    edges, blocks = _tally_blocks(lambda block: edge_keys(ids_in(block)), nodes.layout, stand_ins)
    return Counts(Vocabulary(names, edges), nodes.layout, blocks)


def _tally_blocks(
    keys_in: Callable[[int], Keys], layout: Layout, nodes: list[Tally] | None = None
) -> tuple[np.ndarray, list[Tally]]:
    """Tally every block of a corpus.

    Args:
        keys_in: Gives a whole number for each term or edge in a block, from the block's number.
        layout: The corpus's blocks.
        nodes: For edges, the terms that they join, if the order of use is to be worked out from them and not kept.

    Returns:
        The distinct keys in order, and a Tally for each block, whose ids are places among those keys.
    """
    numbering, lock = Numbering(), threading.Lock()

    def count(block: int) -> Tally:
        keys, seen, bounds, stream = tally(keys_in(block), layout.firsts[block])
        with lock:
            items = numbering.ids(keys)
        return Tally(items, seen, bounds, nodes[block] if nodes else narrowed(np.asarray(stream)))

    blocks = in_threads(count, range(len(layout.firsts)))
    order = numbering.keys.argsort()
    new_ids = ranks(order)
    in_threads(lambda block: loops.look_up(block.items, new_ids), blocks)
    return numbering.keys[order], blocks
