"""Read a fitted classifier's own numbers, so that it can score prefixes without their full matrix."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC


class Linear(NamedTuple):
    """The log-odds of the positive class are `features @ coefficients + intercept`."""

    coefficients: np.ndarray
    intercept: float


def linear_form(classifier: Any) -> Linear | None:
    """Return a fitted `classifier`'s coefficients and intercept, or None if its log-odds are not linear."""
    kind = type(classifier)
    if kind is LogisticRegression:
        return Linear(classifier.coef_[0], classifier.intercept_[0])
    if kind is MultinomialNB or (kind is BernoulliNB and classifier.binarize is None):
        present, prior = classifier.feature_log_prob_, classifier.class_log_prior_
        if kind is BernoulliNB:
            absent = np.log1p(-np.exp(present))
            present, prior = present - absent, prior + absent.sum(axis=1)
        return Linear(present[1] - present[0], prior[1] - prior[0])
    if kind is CalibratedClassifierCV and classifier.method == "sigmoid":
        only, *others = classifier.calibrated_classifiers_
        if not others and isinstance(only.estimator, LinearSVC):
            svm, sigmoid = only.estimator, only.calibrators[0]
            return Linear(-sigmoid.a_ * svm.coef_[0], -sigmoid.a_ * svm.intercept_[0] - sigmoid.b_)
    return None


def columns_used(classifier: Any, width: int) -> tuple[np.ndarray, Callable]:
    """Return a mask of the columns that a classifier asks about, and a function that scores rows of only those.

    A forest asks about few of the `width` columns. Any other classifier is taken to need them all.
    """
    if type(classifier) is not RandomForestClassifier:
        return np.ones(width, dtype=bool), lambda rows: classifier.predict_proba(rows)[:, 1]
    trees = [deepcopy(estimator.tree_) for estimator in classifier.estimators_]
    columns = np.unique(np.concatenate([tree.feature for tree in trees]).clip(min=0))
    for tree in trees:
        splits = tree.feature >= 0
        tree.feature[splits] = np.searchsorted(columns, tree.feature[splits])

    def predict(rows: sparse.csr_array) -> np.ndarray:
        narrow = sparse.csr_matrix(rows, dtype=np.float32)
        # A tree reads a whole sparse row, but only the cells that it needs of a dense one.
        narrow = narrow.toarray() if rows.nnz > 0.01 * rows.shape[0] * rows.shape[1] else narrow
        return np.sum([tree.predict(narrow)[:, 1] for tree in trees], axis=0) / len(trees)

    return np.isin(np.arange(width), columns), predict
