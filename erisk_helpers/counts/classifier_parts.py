"""Read a fitted classifier's own numbers, so that it can score prefixes without their full matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import LinearSVC

from .forests import Forest


def linear_form(classifier: Any) -> tuple[np.ndarray, float] | None:
    """Return the coefficients and intercept of a fitted `classifier`'s log-odds, or None if they are not linear."""
    kind = type(classifier)
    if kind is LogisticRegression:
        return classifier.coef_[0], classifier.intercept_[0]
    if kind is MultinomialNB or (kind is BernoulliNB and classifier.binarize is None):
        negative, positive = classifier.feature_log_prob_
        if kind is BernoulliNB:  # where a word's absence counts too
            negative, positive = logit(np.exp(classifier.feature_log_prob_))
        with_no_words = classifier.predict_joint_log_proba(np.zeros((1, len(positive))))
        return positive - negative, np.diff(with_no_words).item()
    if kind is CalibratedClassifierCV and classifier.method == "sigmoid":
        only, *others = classifier.calibrated_classifiers_
        svm, sigmoid = only.estimator, only.calibrators[0]
        if not others and getattr(type(svm), "decision_function", None) is LinearSVC.decision_function:
            return -sigmoid.a_ * svm.coef_[0], -sigmoid.a_ * svm.intercept_[0] - sigmoid.b_
    return None


def columns_used(classifier: Any, width: int) -> tuple[np.ndarray, Callable]:
    """Return a mask of the columns that a classifier asks about, and a function that scores rows of only those.

    A forest asks about few of the `width` columns. Any other classifier is taken to need them all.
    """
    if type(classifier) is not RandomForestClassifier:
        return np.ones(width, dtype=bool), lambda rows: classifier.predict_proba(rows)[:, 1]
    forest = Forest(classifier)
    return np.isin(np.arange(width), forest.columns), forest.probabilities
