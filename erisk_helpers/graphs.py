"""N-gram graphs: class prototypes, and a document's similarities to them."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from . import loops
from .corpus import CHUNKS, Corpus
from .counts import LOW_BITS, History, edge_counts, term_counts
from .errors import one_of
from .measures import ratio
from .representation import Representation, known_columns
from .terms import Terms

COLUMNS = [f"{measure}_{side}" for side in ("pos", "neg") for measure in ("cs", "vs", "nvs", "dice")]


class Union(NamedTuple):
    """Sums over training subjects' graphs, with one row for each class: positive, then negative."""

    edge_totals: np.ndarray
    edge_users: np.ndarray
    node_users: np.ndarray
    subjects: np.ndarray

    def without(self, part: "Union") -> "Union":
        """Counts are sums, so leaving subjects out is a subtraction."""
        return Union(*(whole - some for whole, some in zip(self, part, strict=True)))


class GraphFeatures(Representation):
    """Containment, value, normalised value and Dice similarity to the prototype of each class.

    A prototype edge's weight is its mean over the subjects that have it (`prototype_mean="present"`) or
    over all the class's subjects (`"all"`). Prototypes hold the writings up to `chunk`.
    """

    def __init__(
        self, terms: Terms = "char3", prototype_mean: str = "present", vocabulary: int = 0, chunk: int = CHUNKS
    ) -> None:
        self.terms, self.prototype_mean, self.vocabulary, self.chunk = (terms, prototype_mean, vocabulary, chunk)

    def union(self, train: Corpus) -> Union:
        read = train.prefixes(self.chunk)
        classes = [read[train.labels_at(read) == label] for label in (1, 0)]
        totals, users = zip(*map(edge_counts(train, self.terms).usage, classes), strict=True)
        nodes = [term_counts(train, self.terms).usage(members)[1] for members in classes]
        return Union(np.stack(totals), np.stack(users), np.stack(nodes), np.array([[len(part)] for part in classes]))

    def fit(self, train: Corpus, union: Union | None = None) -> Self:
        """Pass the training subjects' `union` if you have it already."""
        one_of("prototype_mean", self.prototype_mean, "present", "all")
        one_of("chunk", self.chunk, *range(1, CHUNKS + 1))
        union = union or self.union(train)
        nodes = term_counts(train, self.terms)
        self.nodes_, self.edges_ = nodes.vocabulary, edge_counts(train, self.terms).vocabulary
        holders = union.edge_users if self.prototype_mean == "present" else union.subjects
        # The loops want an id's two classes side by side.
        self.edge_weights_ = np.empty((len(self.edges_), 2))
        np.divide(union.edge_totals, np.maximum(holders, 1), out=self.edge_weights_.T)
        self.node_users_ = np.ascontiguousarray(union.node_users.T, dtype=float)
        if self.vocabulary:
            known, pairs = known_columns(nodes, train, self.vocabulary) >= 0, np.asarray(self.edges_.edges)
            self.node_users_[~known] = 0
            self.edge_weights_[~(known[pairs >> 32] & known[pairs & LOW_BITS])] = 0
        self.sizes_ = [sizes(self.edge_weights_), sizes(self.node_users_)]
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> pd.DataFrame:
        edges, nodes = edge_counts(corpus, self.terms), term_counts(corpus, self.terms)
        edge_weights = self.edges_.carry(self.edge_weights_, edges.vocabulary)
        node_users = self.nodes_.carry(self.node_users_, nodes.vocabulary)

        def compare_edges(history: History, k: np.ndarray) -> np.ndarray:
            items = history.items[: history.seen[k[-1]]]
            ratios = loops.running_ratios(history.stream, history.length[k], items, edge_weights)
            return np.concatenate([loops.running_overlap(items, history.seen[k], edge_weights), ratios], axis=1)

        def compare_nodes(history: History, k: np.ndarray) -> np.ndarray:
            return loops.running_overlap(history.items, history.seen[k], node_users)

        size, shared, r = np.split(np.vstack(edges.each(read, compare_edges)), [1, 3], axis=1)
        order, shared_nodes = np.split(np.vstack(nodes.each(read, compare_nodes)), [1], axis=1)
        smaller, larger = np.minimum(size, self.sizes_[0]), np.maximum(size, self.sizes_[0])
        cs, vs, nvs = ratio(shared, smaller), ratio(r, larger), ratio(r, smaller)
        dice = ratio(2 * shared_nodes, order + self.sizes_[1])
        return pd.DataFrame(np.dstack([cs, vs, nvs, dice]).reshape(len(read), -1), read.index, COLUMNS)

    def prototype(self, label: int) -> pd.DataFrame:
        """A class's prototype as a list of edges, for small corpora."""
        ids = np.flatnonzero(self.edge_weights_[:, 1 - label])
        edges = pd.DataFrame(self.edges_.names(ids), columns=["source", "target"])
        return edges.assign(weight=self.edge_weights_[ids, 1 - label]).sort_values(["source", "target"])


def sizes(weights: np.ndarray) -> np.ndarray:
    """How many edges or nodes each class's prototype has."""
    return np.array([np.count_nonzero(column) for column in (weights > 0).T])
