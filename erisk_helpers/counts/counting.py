"""Count a corpus's terms and edges, once for as long as the corpus lives."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pyarrow as pa

from ..corpus import Corpus, check_corpus
from .arrays import Ragged
from .blocks import lay_out, texts_by_block
from .histories import Counts
from .sharing import FUNCTION_COUNTS
from .tallies import WINDOW, tallies
from .terms import Terms, Tokens, characters, custom_terms, ngram_keys, ngram_names, unit_and_size, words
from .vocabulary import Vocabulary

T = TypeVar("T")
MOST_KEPT = 60_000_000  # occurrences of edges. With more, their order is worked out from the terms at each use
_counted: WeakKeyDictionary[Corpus, dict[Hashable, Any]] = WeakKeyDictionary()
_counting = threading.RLock()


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


def term_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of one kind of `terms`, which a corpus shares with its selections."""
    return once(corpus, ("terms", terms), lambda source: _count_terms(source, terms))


def edge_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of the undirected edges that join each of the `terms` to the next two in its writing."""
    return once(corpus, ("edges", terms), lambda source: _count_edges(term_counts(source, terms)))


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
    keys, blocks = tallies(lambda block: ngram_keys(units, n, block), layout)
    return Counts(Vocabulary(ngram_names(units, n, keys, " " if unit == "word" else "")), layout, blocks)


def _as_tokens(counts: Counts) -> Tokens:
    def ids_in(block: int) -> Ragged:
        firsts = counts.layout.firsts[block]
        return counts.blocks[block].ids(firsts[:-1], firsts[1:])

    return Tokens(counts.vocabulary.terms, ids_in)


def _count_edges(nodes: Counts) -> Counts:
    def keys_in(block: int) -> Ragged:
        firsts = nodes.layout.firsts[block]
        return nodes.blocks[block].edge_keys(firsts[:-1], firsts[1:])

    too_many = WINDOW * sum(block.bounds[-1] for block in nodes.blocks) > MOST_KEPT
    edges, blocks = tallies(keys_in, nodes.layout, nodes.blocks if too_many else None)
    return Counts(Vocabulary(nodes.vocabulary.terms, edges), nodes.layout, blocks)
