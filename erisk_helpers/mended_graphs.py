"""Graph systems that train on rows like those that they score."""

from typing import Any, Self

import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .errors import InputError
from .corpus import CHUNKS, Corpus, Steps, StepScores, check_corpus
from .counts.sharing import shared
from .graphs import GraphFeatures
from .representation import Representation, shared_features
from .splits import inner_folds
from .systems import System, fit_each_chunk, score_each_chunk


class OutOfFold(Representation):
    """Similarities to prototypes that never hold the subject whom they describe.

    The training subjects are split into five parts, and each part is described by prototypes of the other four.
    A new subject gets the mean of its five descriptions.

    Args:
        graphs: The similarities to compute.
        seed: For that split.
    """

    def __init__(self, graphs: GraphFeatures, seed: int = 0) -> None:
        self.graphs = graphs
        self.seed = seed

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

    def held_out(self, train: Corpus, *chunks: int) -> pd.DataFrame:
        """Return the features of the subjects in `train` at some `chunks`, each from the prototypes that lack it."""
        rows = []
        for graphs, places in zip(self.others_, self.parts_, strict=True):
            part = train.select(train.subjects.index[places])
            rows.append(graphs.features(part, part.prefixes(*chunks)))
        return pd.concat(rows).sort_index()

    def training_rows(self, train: Corpus) -> tuple[pd.DataFrame, Any]:
        return self.held_out(train, CHUNKS), train.labels


class PerChunk(System):
    """A system with a classifier for each chunk, trained on that chunk's rows. Its representation is an `OutOfFold`."""

    representation_: OutOfFold

    def _fit_classifier(self, train: Corpus) -> list:
        graphs = self.representation_
        rows = shared(("held out", graphs), lambda: graphs.held_out(train, *range(1, CHUNKS + 1)))
        return fit_each_chunk(self.classifier, rows, train.labels)

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return a probability at each (subject, step). It reads `by` "chunk" only."""
        if by != "chunk":
            raise InputError(f"{self.name} has a classifier for each chunk, so it cannot read by writing.")
        check_corpus(corpus)
        return score_each_chunk(self.classifier_, shared_features(self.representation_, corpus, corpus.steps()))


def mended(name: str, graphs: GraphFeatures, seed: int = 0) -> PerChunk:
    """Return a system with out-of-fold prototypes of some `graphs`, and a logistic regression for each chunk."""
    logistic = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
    return PerChunk(name, OutOfFold(graphs, seed), logistic)
