"""A system scores the same alone as beside others, and a user's subclass or function is always obeyed."""

from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from erisk_helpers import TVT, BagOfWords, Corpus, Representation, System, cross_score


class ChangesItsClassifier(System):
    def fit(self, train):
        super().fit(train)
        self.classifier_.class_prior_ = np.array([0.001, 0.999])
        return self


class ChangesItsRepresentation(System):
    def fit(self, train):
        super().fit(train)
        self.representation_.csa_.term_vectors_ *= 2
        return self


def frozen(name, corpus, positive):
    """Two of these have the same parameters, and differ only in what they have learnt."""
    rows, labels = TVT().fit(corpus).training_rows(corpus)
    return System(name, TVT(), FrozenEstimator(LogisticRegression().fit(rows, labels == positive)))


def in_place(name, representation):
    return System(
        name, representation, make_pipeline(StandardScaler(copy=False, with_mean=False), LogisticRegression())
    )


PAIRS = {
    "a changed classifier": lambda _: [
        ChangesItsClassifier("A", TVT(), GaussianNB()),
        System("B", TVT(), GaussianNB()),
    ],
    "a changed representation": lambda _: [
        ChangesItsRepresentation("A", TVT(), GaussianNB()),
        System("B", TVT(), GaussianNB()),
    ],
    "frozen estimators": lambda corpus: [frozen("A", corpus, 1), frozen("B", corpus, 0)],
    "input changed in place": lambda _: [
        in_place("A", BagOfWords("tf")),
        System("B", BagOfWords("tf"), MultinomialNB()),
    ],
}


@pytest.mark.parametrize("pair", PAIRS)
def test_a_system_scores_the_same_alone_as_beside_another(corpus, pair):
    systems = PAIRS[pair](corpus)
    alone = {system.name: cross_score(corpus, system, jobs=1)["score"].tolist() for system in systems}
    assert alone["A"] != alone["B"]
    for order in (systems, systems[::-1]):
        together = cross_score(corpus, *order, jobs=1)
        assert together.groupby("system")["score"].agg(list).to_dict() == alone


class Presence(BagOfWords):
    def features(self, corpus, read):
        return super().features(corpus, read).sign()


def test_a_bag_of_words_subclass_is_scored_with_its_own_features(halves):
    train, test = halves
    own, binary = (System("S", bag, LogisticRegression()).fit(train) for bag in (Presence("tf"), BagOfWords("binary")))
    np.testing.assert_allclose(own.score(test), binary.score(test), atol=1e-9)


def test_an_edited_stop_list_takes_effect(corpus):
    stop_list = set()

    def terms(text):
        return [word for word in text.split() if word not in stop_list]

    system = System("S", BagOfWords("tf", terms), MultinomialNB())
    before = cross_score(corpus, system, jobs=1)["score"]
    system.fit(corpus).score(corpus)
    stop_list.update(["ba", "be", "bi"])
    never_counted = Corpus(corpus.subjects, corpus.writings)
    after = cross_score(corpus, system, jobs=1)["score"]
    assert after.equals(cross_score(never_counted, system, jobs=1)["score"]) and not after.equals(before)
    assert system.fit(corpus).score(corpus).equals(system.fit(never_counted).score(never_counted))


@dataclass
class Mentions(Representation):
    """A dataclass, which cannot be the key of a dictionary."""

    word: str

    def features(self, corpus, read):
        return corpus.running_sum(corpus.writings["text"].str.count(self.word), read).to_frame()


def test_a_users_own_representation_is_never_taken_for_another(corpus):
    scores = cross_score(corpus, *(System(word, Mentions(word), GaussianNB()) for word in ("ba", "be")), jobs=1)
    first, second = scores.groupby("system")["score"].agg(list)
    assert first != second
