"""Read a fitted classifier's own numbers, so that it can score prefixes without their full matrix."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC

from .forests import Forest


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
        if not others and getattr(type(only.estimator), "decision_function", None) is LinearSVC.decision_function:
            svm, sigmoid = only.estimator, only.calibrators[0]
            return Linear(-sigmoid.a_ * svm.coef_[0], -sigmoid.a_ * svm.intercept_[0] - sigmoid.b_)
    return None


def columns_used(classifier: Any, width: int) -> tuple[np.ndarray, Callable]:
    """Return a mask of the columns that a classifier asks about, and a function that scores rows of only those.

    A forest asks about few of the `width` columns. Any other classifier is taken to need them all.
    """
    if type(classifier) is not RandomForestClassifier:
        return np.ones(width, dtype=bool), lambda rows: classifier.predict_proba(rows)[:, 1]
    forest = Forest(classifier)
    used = np.zeros(width, dtype=bool)
    used[forest.columns] = True
    return used, forest.probabilities
