"""N-gram graphs: a prototype for each class, and a document's similarities to them.

The nodes of a document's graph are its terms. An undirected edge joins each term to the next two in its writing, and
its weight is how often that happens. A class's prototype is the union of its training subjects' graphs.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from sklearn.base import clone

from .corpus import CHUNKS, Corpus, Steps
from .counts import Terms, edge_counts, term_counts
from .counts.counting import FUNCTION_COUNTS, Later, keeping
from .errors import one_of, whole_number
from .measures import ratio
from .representation import KnownTerms, Representation, may_be_named, shared_features, widely_used
from .splits import inner_folds

COLUMNS = [f"{measure}_{side}" for side in ("pos", "neg") for measure in ("cs", "vs", "nvs", "dice")]


class Union(NamedTuple):
    """Sums over some subjects' graphs. Each has a row for the positives, and then one for the negatives."""

    edge_totals: np.ndarray  # each edge's weights, added up
    edge_users: np.ndarray  # how many subjects have each edge
    node_users: np.ndarray  # how many have each node
    subjects: np.ndarray  # how many subjects there are

    def without(self, part: "Union") -> "Union":
        """Return the union with the subjects in `part` left out. Sums make that a subtraction."""
        return Union(*map(np.subtract, self, part))


@dataclass(eq=False, repr=False)
class GraphFeatures(Representation):
    """Containment (CS), value (VS), normalised value (NVS) and Dice similarity to the prototype of each class.

    Args:
        terms: The nodes: "word", "char3" and so on, or a function from a writing to a list of strings.
        prototype_mean: An edge's weight is its mean over the subjects that have it ("present"), or over "all".
        vocabulary: Keep only this many of the commonest training terms in the prototypes. 0 keeps all.
        chunk: The prototypes hold the writings up to this chunk.

    >>> toy = toy_corpus(positives=[["so tired again"]], negatives=[["home again"]])
    >>> GraphFeatures("word").fit(toy).transform(toy_corpus([["so tired", "at home"]]), "writing")["cs_pos"].tolist()
    [1.0, 0.5]
    """

    terms: Terms = "char3"
    prototype_mean: str = "present"
    vocabulary: int = 0
    chunk: int = CHUNKS
    shareable = True

    def union(self, train: Corpus) -> Union:
        """Return the sums over the graphs of the subjects in `train`."""
        nodes, edges = term_counts(train, self.terms), edge_counts(train, self.terms)
        read = train.prefixes(self.chunk)
        classes = [read[train.labels == 1], read[train.labels == 0]]
        subjects = np.array([[len(members)] for members in classes])
        return Union(*edges.usage(*classes), nodes.usage(*classes).users, subjects)

    @keeping(FUNCTION_COUNTS)
    def fit(self, train: Corpus, union: Union | None = None) -> Self:
        """Build the two prototypes from `train`, or from its `union` if you have that already. Returns itself."""
        one_of("prototype_mean", self.prototype_mean, "present", "all")
        whole_number("chunk", self.chunk, 1, CHUNKS)
        union = union or self.union(train)
        nodes, edges = term_counts(train, self.terms), edge_counts(train, self.terms)
        has_node, has_edge = np.logical_or(*union.node_users), np.logical_or(*union.edge_users)  # in either class
        if self.vocabulary:
            commonest = KnownTerms(train, self.terms, self.vocabulary).vocabulary
            has_node &= nodes.vocabulary.ids_in(commonest) >= 0
            has_edge &= edges.vocabulary.joining(has_node)  # both ends must be kept

        self.nodes_ = nodes.only(has_node)
        self.edges_ = edges.only(has_edge)

        # As in the union, there is a row for each class.
        self.subjects_ = union.subjects
        self.node_users_ = union.node_users.compress(has_node, axis=1)
        self.edge_users_ = union.edge_users.compress(has_edge, axis=1)
        divisor = self.edge_users_ if self.prototype_mean == "present" else self.subjects_
        self.edge_weights_ = union.edge_totals.compress(has_edge, axis=1) / np.maximum(divisor, 1)
        self.node_count_ = np.count_nonzero(self.node_users_, axis=1)
        self.edge_count_ = np.count_nonzero(self.edge_users_, axis=1)
        self.showable_ = Later(may_be_named, train, nodes, self.nodes_, np.add(*self.node_users_))
        self.common_ = Later(widely_used, train, edges, self.edges_, np.add(*self.edge_users_))
        return self

    def features(self, corpus: Corpus, read: Steps) -> pd.DataFrame:
        """Return the four similarities to each prototype, for each row of `read` in `corpus`.

        `overlap` gives the `size` of each document's graph, and how many of its edges or nodes each prototype `shared`.
        """
        edges = edge_counts(corpus, self.terms).overlap(read, self.edges_, self.edge_weights_)
        nodes = term_counts(corpus, self.terms).overlap(read, self.nodes_, self.node_users_, ratios=False)
        smaller, larger = np.minimum(edges.size, self.edge_count_), np.maximum(edges.size, self.edge_count_)

        # `ratios` is the sum, over the shared edges, of the smaller weight over the larger.
        cs = ratio(edges.shared, smaller)
        vs = ratio(edges.ratios, larger)
        nvs = ratio(edges.ratios, smaller)
        dice = ratio(2 * nodes.shared, nodes.size + self.node_count_)
        return pd.DataFrame(np.dstack([cs, vs, nvs, dice]).reshape(len(read), -1), read.index, COLUMNS)

    def inspect(self, top: int = 8) -> pd.DataFrame:
        """Return the `top` edges that most favour each class, with the share of each class that has them.

        Only edges that five or more groups of training subjects have are named, and none that holds a subject's id.
        """
        showable = self.nodes_.only(self.showable_.value)
        ends = pc.is_in(self.edges_.terms, showable.terms).to_numpy(zero_copy_only=False)
        common = np.flatnonzero(self.common_.value & self.edges_.joining(ends))
        positives, negatives = self.edge_users_[:, common] / self.subjects_
        gap = pd.Series(positives - negatives).round(12)
        best = gap[gap > 0].nlargest(top).index.append(gap[gap < 0].nsmallest(top).index)
        edges = pd.DataFrame(self.edges_.names(common[best]), columns=["source", "target"])
        return edges.assign(**{"of positives": positives[best], "of negatives": negatives[best]})


@dataclass(eq=False, repr=False)
class OutOfFold(Representation):
    """Similarities to prototypes that never hold the subject whom they describe.

    The training subjects are split into five parts, and each part is described by prototypes of the other four.
    A new subject gets the mean of its five descriptions.

    Args:
        graphs: The similarities to compute.
        seed: For that split.
    """

    graphs: GraphFeatures
    seed: int = 0
    shareable = True

    def fit(self, train: Corpus) -> Self:
        """Build the prototypes that lack each part of `train`, and return this representation."""
        whole = self.graphs.union(train)
        self.parts_, self.others_ = [], []
        for _, part in inner_folds(train, self.seed):
            the_rest = whole.without(self.graphs.union(part))
            self.parts_.append(train.subjects.index.get_indexer(part.subjects.index))  # places, so no id is kept
            self.others_.append(clone(self.graphs).fit(train, the_rest))
        return self

    def features(self, corpus: Corpus, read: Steps) -> pd.DataFrame:
        return sum(graphs.features(corpus, read) for graphs in self.others_) / len(self.others_)

    def training_features(self, train: Corpus, read: Steps) -> pd.DataFrame:
        """Return the features at each row of `read` in `train`, from the prototypes that lack its subject."""
        rows = []
        for graphs, places in zip(self.others_, self.parts_, strict=True):
            own = read[read.index.isin(train.subjects.index[places], level="subject")]
            rows.append(shared_features(graphs, train, own))
        return pd.concat(rows).reindex(read.index)
