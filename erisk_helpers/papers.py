"""The two papers' systems."""

from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from .bow import BagOfWords
from .choices import Choices
from .concepts import TVT
from .graphs import GraphFeatures
from .representation import SideBySide
from .support.svm import LinearSVM
from .systems import System, Vote


def term_systems(choices: Choices, seed: int) -> dict[str, System]:
    """Return the TVT paper's systems by name: five representations, each with naive Bayes, a forest and an SVM."""
    words = choices.vocabulary
    tvt = TVT(choices.f, choices.eq3, choices.partial_examples, vocabulary=words)
    with_their_bayes = {
        "BoW": (BagOfWords("binary", vocabulary=words), BernoulliNB(binarize=None)),
        "BoW-tf": (BagOfWords("tf", vocabulary=words), MultinomialNB()),
        "BoW-tfidf": (BagOfWords("tfidf", vocabulary=words), MultinomialNB()),
        "CSA": (TVT(0, choices.eq3, vocabulary=words), GaussianNB()),
        "TVT": (tvt, GaussianNB()),
    }
    forest = RandomForestClassifier(100, random_state=seed)
    systems = {}
    for name, (representation, bayes) in with_their_bayes.items():
        # On binary words the dual solver is over ten times quicker, and on counts it does not converge.
        svm = CalibratedClassifierCV(LinearSVM(dual=name == "BoW", random_state=seed), cv=3, ensemble=False)
        for kind, classifier in {"NB": bayes, "RF": forest, "SVM": svm}.items():
            systems[f"{name}-{kind}"] = System(f"{name}-{kind}", representation, classifier, "paper")
    return systems


def graph_systems(choices: Choices) -> dict[str, Any]:
    """Return the graph paper's systems by name, LyRA to LyRE."""
    words = GraphFeatures("word", choices.prototype_mean, choices.vocabulary)
    characters = GraphFeatures("char3", choices.prototype_mean)
    scalers = [MinMaxScaler()] if choices.scaling == "minmax" else []
    neighbour = make_pipeline(*scalers, KNeighborsClassifier(1, algorithm="kd_tree"))
    members = [
        System("LyRA", words, neighbour, "paper"),
        System("LyRB", characters, neighbour, "paper"),
        System("LyRC", SideBySide((words, characters)), neighbour, "paper"),
    ]
    votes = [
        Vote("LyRD", members, needed=3, votes=choices.votes, origin="paper"),
        Vote("LyRE", members, needed=2, votes=choices.votes, from_chunk=9, origin="paper"),
    ]
    everyone: list[Any] = [*members, *votes]
    return {system.name: system for system in everyone}


def paper_systems(choices: Choices, seed: int) -> dict[str, Any]:
    """Return all twenty systems by name, under some `choices`. The `seed` is for the forests and the SVMs."""
    return term_systems(choices, seed) | graph_systems(choices)
