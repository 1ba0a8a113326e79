"""Count a corpus's terms and edges, once for as long as the corpus lives."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from ..corpus import Corpus
from . import loops
from .blocks import in_blocks
from .histories import NOTHING, Counts, History
from .terms import Terms, encoded, sorted_ids, tokenise
from .vocabulary import Vocabulary

T = TypeVar("T")
WINDOW = 2
_counted: WeakKeyDictionary[Corpus, dict[Hashable, Any]] = WeakKeyDictionary()
_counting = threading.RLock()


def once(corpus: Corpus, kind: Hashable, count: Callable[[Corpus], T]) -> T:
    """Return `count(corpus.source)`, computed on first use. It must depend on the text alone, never on a label."""
    counted = _counted.setdefault(corpus.source, {})
    if kind not in counted:
        with _counting:
            if kind not in counted:
                counted[kind] = count(corpus.source)
    return counted[kind]


def term_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of one kind of `terms`, which a corpus shares with its selections."""
    return once(corpus, ("terms", terms), lambda source: _count_terms(source, terms))


def edge_counts(corpus: Corpus, terms: Terms = "word") -> Counts:
    """Return the counts of the undirected edges that join each of the `terms` to the next two in its writing."""
    return once(corpus, ("edges", terms), lambda source: _count_edges(term_counts(source, terms)))


def _count_terms(corpus: Corpus, terms: Terms) -> Counts:
    tokens = tokenise(corpus.writings["text"], terms)
    bounds, first = np.append(0, np.cumsum(tokens.lengths)), corpus.first_writings.to_numpy()

    def count(subject: int) -> History:
        own = bounds[first[subject] : first[subject] + corpus.sizes[subject] + 1]
        history = _tally(tokens.ids[own[0] : own[-1]].astype(np.int32, copy=False), own - own[0])
        return history._replace(items=history.items.astype(np.int32), order=history.items.argsort().astype(np.int32))

    blocks = in_blocks(lambda *span: [*map(count, range(*span))], bounds[first + corpus.sizes] - bounds[first])
    return Counts(Vocabulary(tokens.names), corpus.subjects.index, [history for block in blocks for history in block])


def _count_edges(nodes: Counts) -> Counts:
    def count(start: int, stop: int) -> tuple[list[History], pa.Array]:
        own = nodes.histories[start:stop]
        found = [_tally(*loops.edge_keys(h.items.take(h.stream), h.length, WINDOW)) for h in own]
        pairs = encoded(np.concatenate([history.items for history in found]))
        return [history._replace(items=NOTHING) for history in found], pairs

    blocks, pairs = zip(*in_blocks(count, np.array([len(h.stream) for h in nodes.histories])), strict=True)
    edges, ids = sorted_ids(pa.chunked_array(pairs))
    histories = [history for block in blocks for history in block]
    own_ids = np.split(ids, np.cumsum([len(history.totals) for history in histories])[:-1])
    histories = [history._replace(items=items) for history, items in zip(histories, own_ids, strict=True)]
    return Counts(Vocabulary(nodes.vocabulary.terms, edges.to_numpy()), nodes.subjects, histories)


def _tally(keys: np.ndarray, length: np.ndarray) -> History:
    items, totals, stream, seen = loops.tally(keys, length)
    return History(items, totals, stream.astype(np.uint16) if len(items) <= 2**16 else stream, length, seen)
