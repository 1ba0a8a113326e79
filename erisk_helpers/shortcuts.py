"""Score a bag of words from a fitted classifier's own numbers, without the matrix of every prefix and every term."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from .counts import loops
from .counts.blocks import bounds_of


def linear_form(classifier: Any) -> tuple[np.ndarray, float] | None:
    """Return the coefficients and intercept of a fitted `classifier`'s log-odds, or None if they are not linear."""
    kind = type(classifier)
    if kind is LogisticRegression or vars(kind).get("linear"):  # a subclass may score otherwise, so it must say
        return classifier.coef_[0], classifier.intercept_[0]
    if kind is MultinomialNB or (kind is BernoulliNB and classifier.binarize is None):
        negative, positive = classifier.feature_log_prob_
        if kind is BernoulliNB:  # where a word's absence counts too
            negative, positive = logit(np.exp(classifier.feature_log_prob_))
        with_no_words = classifier.predict_joint_log_proba(np.zeros((1, len(positive))))
        return positive - negative, np.diff(with_no_words).item()
    return None


def columns_used(classifier: Any, width: int) -> tuple[np.ndarray, Callable]:
    """Return a mask of the columns that a classifier asks about, and a function that scores rows of only those.

    A forest asks about few of the `width` columns. Any other classifier is taken to need them all.
    """
    if type(classifier) is not RandomForestClassifier:
        return np.ones(width, dtype=bool), lambda rows: classifier.predict_proba(rows)[:, 1]
    forest = Forest(classifier)
    return np.isin(np.arange(width), forest.columns), forest.probabilities


class Forest:
    """A `forest` that was fitted to features of 0 or more. `columns` lists those that its trees split on.

    A tree grown on words is mostly long chains of "no, it lacks this one too". A document that lacks a split's term
    goes left, so it follows a chain of left turns until the first split that it passes, or else to the chain's leaf.
    Only the splits on terms that it has need a visit.
    """

    def __init__(self, forest: RandomForestClassifier) -> None:
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        roots = bounds_of(sizes)[:-1]
        left, right, feature, threshold = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("children_left", "children_right", "feature", "threshold")
        )
        is_split, offset = left >= 0, np.repeat(roots, sizes)

        # A chain is known by the leaf at its end. Each round doubles how far down a node can see.
        chain = np.where(is_split, left + offset, np.arange(len(left)))
        while is_split[chain].any():
            chain = chain[chain]

        splits = np.flatnonzero(is_split)
        splits = splits[np.argsort(feature[splits], kind="stable")]
        self.columns, per_column = np.unique(feature[splits], return_counts=True)
        self._splits = bounds_of(per_column), splits, threshold[splits], chain[splits]
        turns = chain[right + offset]  # the chain that follows each split's right turn
        self._trees = chain[roots], turns, np.concatenate([tree.value[:, 0, 1] for tree in trees])

    def probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        """Return the probability of the positive class for `rows` that hold only the `columns`."""
        roots, turns, _ = self._trees
        # Trees compare in single precision.
        cells = rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data.astype(np.float32)
        votes = np.zeros(rows.shape[0])
        loops.forest_votes(cells, self._splits, self._trees, np.zeros_like(turns), votes)
        return votes / len(roots)
