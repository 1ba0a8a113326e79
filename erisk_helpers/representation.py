"""What every representation shares: it learns from training subjects, then describes any prefix of a history."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from .checks import InputError
from .corpus import CHUNKS, Corpus
from .counts import Counts
from .counts.sharing import settings, shared

FEWEST_TO_SHOW = 5  # a term that fewer training subjects use might identify one of them


class Representation(BaseEstimator):
    """Turns writings into features. A subclass gives `fit` and `features`."""

    shared_ = False  # true of a copy from `fitted_to`, which several systems may hold and none may fit again

    def fit(self, train: Corpus) -> Self:
        """Learn from the labelled subjects in `train`, and return this representation."""
        self.fitted_ = True
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        """Return a row for each (subject, step) of `read`, from that many of the subject's writings in `corpus`."""
        raise NotImplementedError

    def transform(self, corpus: Corpus, by: str = "chunk") -> Any:
        """Return the features at every step `by` "chunk" or "writing": a DataFrame, or a sparse matrix."""
        check_is_fitted(self)
        return self.features(corpus, corpus.steps(by))

    def examples(self, train: Corpus) -> pd.Series:
        """Return the steps of `train` on which a classifier trains: everyone's whole history."""
        return train.prefixes(CHUNKS)

    def training_rows(self, train: Corpus) -> tuple[Any, np.ndarray]:
        """Return the features and the labels of the `examples` in `train`."""
        read = self.examples(train)
        return shared_features(self, train, read), train.labels_at(read)

    def probabilities(self, classifier: Any, corpus: Corpus, read: pd.Series) -> np.ndarray:
        """Return a fitted `classifier`'s probability of the positive class, for each row of `read`."""
        return classifier.predict_proba(shared_features(self, corpus, read))[:, 1]

    def fitted_to(self, train: Corpus) -> Self:
        """Return a copy fitted to `train`, and leave this one as it is."""

        def fit_a_copy() -> Any:
            copy = clone(self).fit(train)
            copy.shared_ = True
            return copy

        return shared(("fit", settings(self), train), fit_a_copy)


def shared_features(fitted: Representation, corpus: Corpus, read: pd.Series) -> Any:
    """Return `fitted.features(corpus, read)`, computed once in a task if `fitted` comes from `fitted_to`."""
    if not fitted.shared_:
        return fitted.features(corpus, read)
    steps = b"".join(array.tobytes() for array in (*read.index.codes, read.to_numpy()))
    return shared(("features", fitted, corpus, steps), lambda: fitted.features(corpus, read))


class SideBySide(Representation):
    """The columns of several representations, `parts`, together. It trains on the first one's examples."""

    def __init__(self, parts: tuple[Representation, ...]) -> None:
        self.parts = parts

    def fit(self, train: Corpus) -> Self:
        self.parts_ = [part.fitted_to(train) for part in self.parts]
        return self

    def examples(self, train: Corpus) -> pd.Series:
        return self.parts_[0].examples(train)

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        blocks = [shared_features(part, corpus, read) for part in self.parts_]
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return pd.concat([block.add_prefix(f"{i}_") for i, block in enumerate(blocks, 1)], axis="columns")


class RawText(Representation):
    """Each prefix as one string, for a pipeline with its own vectoriser. Simple, but it rereads the text."""

    def features(self, corpus: Corpus, read: pd.Series) -> list[str]:
        texts = corpus.writings["text"].tolist()
        starts = corpus.first_writings.loc[read.index.get_level_values("subject")]
        return ["\n".join(texts[start : start + k]) for start, k in zip(starts, read, strict=True)]


def training_terms(
    counts: Counts, train: Corpus, most: int = 0, min_subjects: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Pick the terms to learn from.

    Args:
        counts: The corpus's terms.
        train: The training subjects.
        most: Keep only this many of the commonest terms. 0 keeps all.
        min_subjects: Keep only terms that this many training subjects use.

    Returns:
        A mask over the corpus's terms, and how many training subjects use each term that it picks.
    """
    totals, users = counts.usage(train.prefixes(CHUNKS))
    wanted = users >= min_subjects
    if most > 0:
        wanted[np.argsort(-totals, kind="stable")[most:]] = False
    if not wanted.any():
        raise InputError("The training subjects' writings hold no terms to learn from.")
    return wanted, users[wanted]
