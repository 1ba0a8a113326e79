"""The two papers' systems, and what we chose where the papers are silent."""

import threading
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.extmath import safe_sparse_dot

from .bow import BagOfWords
from .concepts import TVT
from .corpus import CHUNKS
from .errors import InputError, one_of, whole_number
from .estimators import identity
from .graphs import GraphFeatures
from .policies import CERTAIN
from .representation import SideBySide
from .systems import System, Vote

THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 1.0)  # the TVT paper's
ALTERNATIVES = {
    "vocabulary": 3000,
    "eq3": "normalised",
    "partial_examples": False,
    "prototype_mean": "all",
    "scaling": "raw",
    "votes": "so far",
    "certain": 1.0,
    "delay": "read",
}

# The papers' systems whose scores depend on a choice, by how their names begin.
SCORES_TOUCHED = {
    "vocabulary": ("BoW", "CSA", "TVT", "LyRA", "LyRC", "LyRD", "LyRE"),
    "eq3": ("CSA", "TVT"),
    "partial_examples": ("TVT",),
    "prototype_mean": ("LyR",),
    "scaling": ("LyR",),
    "votes": ("LyRD", "LyRE"),
    "f": ("TVT",),
}


@dataclass(frozen=True)
class Choices:
    """One value for each choice. The defaults are the workbook's, and `ALTERNATIVES` has the other interpretations."""

    vocabulary: int = 0  # keep only this many of the commonest training words; 0 keeps all
    eq3: str = "raw"  # Eq. 3 divides by the row sum of the raw weights, as printed, or of the Eq. 2 values
    partial_examples: bool = True  # TVT's partial documents also train the classifier
    prototype_mean: str = "present"  # an edge's mean is over the subjects that have it, or over all
    scaling: str = "minmax"  # graph features are scaled for the nearest neighbour, or raw
    votes: str = "now"  # LyRD and LyRE count the votes at this chunk, or the alerts so far
    certain: float = CERTAIN  # the lowest probability that counts as "p = 1"
    delay: str = "official"  # ERDE charges the official scorer's delay, or the writings really read
    f: int = 4  # TVT's number of partial concepts, which the paper does state

    def __post_init__(self) -> None:
        for name in ("eq3", "partial_examples", "prototype_mean", "scaling", "votes", "delay"):
            one_of(name, getattr(self, name), getattr(Choices, name), ALTERNATIVES[name])
        whole_number("vocabulary", self.vocabulary)
        whole_number("f", self.f, 0, CHUNKS - 1)
        if not isinstance(self.certain, int | float) or not 0.9 < self.certain <= 1:
            raise InputError(f"certain must be a number above 0.9 and at most 1, not {self.certain!r}.")


def choices_behind(system: str) -> list[str]:
    """Return the names of the choices on which the scores of one of the papers' systems depend."""
    return [choice for choice, families in SCORES_TOUCHED.items() if system.startswith(families)]


_liblinear = threading.Lock()  # all threads share its random numbers, and every fit reseeds them


class LinearSVM(LinearSVC):
    """A linear SVM whose score is the logistic function of its margin.

    The margin is 1 for a support vector however many subjects train, so a threshold survives a second training. A
    curve that is fitted to a few held-out positives may not.
    """

    shareable = linear = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        with _liblinear:
            return super().fit(X, y, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return a column of scores for the negative class, and one for the positive."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))


class ExactSVM(LinearSVM):
    """The same SVM for raw counts, on which liblinear either crawls or stops far short, at a place set by rounding.

    Once we know which subjects lie within the margin, the optimum solves a linear system. Newton's method guesses them,
    solves, and guesses again. That takes memory for each pair of subjects, so above 5,000 liblinear is left to crawl.
    """

    shareable = linear = True

    def __init__(self, C: float = 1.0) -> None:
        super().__init__(C=C, dual=True, random_state=0, max_iter=100_000)

    def fit(self, X: Any, y: Any) -> Self:  # type: ignore[override]
        if len(y) <= 5000:
            products = safe_sparse_dot(X, X.T, dense_output=True) + 1  # the intercept is a term that everyone uses once
            sign, within = 2 * np.asarray(y) - 1, np.ones(len(y), dtype=bool)
            for _ in range(100):  # it could go round in a circle
                dual, system = np.zeros(len(y)), products[np.ix_(within, within)]
                system[np.diag_indices_from(system)] += 1 / (2 * self.C)
                dual[within] = cho_solve(cho_factor(system, overwrite_a=True), sign[within])
                before, within = within, np.where(within, sign * dual > 0, sign * (products @ dual) < 1)
                if (within == before).all():
                    self.classes_, self.coef_, self.intercept_ = np.arange(2), dual[None] @ X, dual.sum(keepdims=True)
                    return self
        return super().fit(X, y)


def term_systems(choices: Choices, seed: int) -> dict[str, System]:
    """Return the TVT paper's systems by name: five representations, each with naive Bayes, a forest and an SVM."""
    words = choices.vocabulary
    with_their_bayes = {
        "BoW": (BagOfWords("binary", vocabulary=words), BernoulliNB(binarize=None)),
        "BoW-tf": (BagOfWords("tf", vocabulary=words), MultinomialNB()),
        "BoW-tfidf": (BagOfWords("tfidf", vocabulary=words), MultinomialNB()),
        "CSA": (TVT(0, choices.eq3, vocabulary=words), GaussianNB()),
        "TVT": (TVT(choices.f, choices.eq3, choices.partial_examples, vocabulary=words), GaussianNB()),
    }
    forest = RandomForestClassifier(100, random_state=seed)
    systems = []
    for name, (representation, bayes) in with_their_bayes.items():
        # On binary words the dual solver is over ten times quicker.
        svm = ExactSVM() if name == "BoW-tf" else LinearSVM(dual=name == "BoW", random_state=seed, max_iter=100_000)
        if isinstance(representation, TVT) and choices.eq3 == "raw":
            svm = make_pipeline(StandardScaler(), svm)  # concepts are then near 0.001, and the penalty would swamp them
        for kind, classifier in {"NB": bayes, "RF": forest, "SVM": svm}.items():
            systems.append(System(f"{name}-{kind}", representation, classifier, "paper"))
    return {system.name: system for system in systems}


def graph_systems(choices: Choices) -> dict[str, Any]:
    """Return the graph paper's systems by name, LyRA to LyRE."""
    words = GraphFeatures("word", choices.prototype_mean, choices.vocabulary)
    characters = GraphFeatures("char3", choices.prototype_mean)
    scalers = [MinMaxScaler()] if choices.scaling == "minmax" else []
    neighbour = make_pipeline(*scalers, KNeighborsClassifier(1, algorithm="kd_tree"))
    members: list = [
        System("LyRA", words, neighbour, "paper"),
        System("LyRB", characters, neighbour, "paper"),
        System("LyRC", SideBySide((words, characters)), neighbour, "paper"),
    ]
    votes = [
        Vote("LyRD", members, needed=3, votes=choices.votes, origin="paper"),
        Vote("LyRE", members, needed=2, votes=choices.votes, from_chunk=9, origin="paper"),
    ]
    return {system.name: system for system in (*members, *votes)}


def paper_systems(choices: Choices | None = None, seed: int = 0) -> dict[str, Any]:
    """Return all twenty systems by name, under some `choices`. The `seed` is for the forests and the SVMs.

    >>> paper_systems()["TVT-NB"]
    TVT-NB: TVT() + GaussianNB()
    """
    choices = choices or Choices()
    return term_systems(choices, seed) | graph_systems(choices)


def is_as_published(system: Any, choices: Choices, seed: int) -> bool:
    """Return whether a `system` has its namesake's parameters under some `choices`, and this `seed` or 0."""
    namesakes = (paper_systems(choices, own).get(system.name, system) for own in (seed, 0))
    return identity(system) in map(identity, namesakes)
