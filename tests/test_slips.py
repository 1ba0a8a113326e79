"""A beginner's slip gets a few lines that name their own line or value."""

import pytest
from sklearn.naive_bayes import GaussianNB

import erisk_helpers as helpers
from erisk_helpers import (
    TVT,
    BagOfWords,
    FirstAlert,
    GraphFeatures,
    InputError,
    OutOfFold,
    PerChunk,
    cross_score,
    toy_corpus,
)
from erisk_helpers.papers import Choices, paper_systems

from .runs import Plain, tvt

PAPERS = paper_systems(Choices(), 0)
SYSTEMS = {name: PAPERS[name] for name in ("BoW-NB", "BoW-SVM", "TVT-NB", "LyRA", "LyRD")} | {
    "Detector": helpers.make_detector(),
    "ChunkRidge": helpers.ChunkRidge(),
    "SS3": helpers.SS3(),
    "Tuned LR": helpers.tuned_lr(),
    "Length": helpers.LengthOnly(),
    "Date": helpers.DateOnly(),
    "Bayes": helpers.Bayes(),
    "out of fold": PerChunk("out of fold", OutOfFold(GraphFeatures("word")), GaussianNB()),
}


class Typo(Plain):
    def score(self, corpus, by):
        return corpus.writtings


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_typo_in_a_users_class_shows_its_line(corpus, jobs):
    with pytest.raises(InputError) as caught:
        cross_score(corpus, Typo(), jobs=jobs)
    assert "AttributeError" in str(caught.value) and "return corpus.writtings" in str(caught.value)
    assert len("\n".join(caught.value._render_traceback_()).splitlines()) <= 4


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_system_refuses_a_table_in_place_of_a_corpus(halves, table, name):
    with pytest.raises(InputError, match="not a DataFrame.*load_corpus"):
        SYSTEMS[name].fit(table)
    with pytest.raises(InputError, match="not a DataFrame.*load_corpus"):
        SYSTEMS[name].fit(halves[0]).score(table)


@pytest.mark.parametrize(
    "call",
    [
        lambda table, _: cross_score(table, tvt()),
        lambda table, _: helpers.train_for_use(tvt(), table),
        lambda table, train: helpers.predict(tvt().fit(train), FirstAlert(0.5), table),
        lambda table, train: helpers.explain(tvt().fit(train), table, "someone", 1),
        lambda table, _: list(helpers.replay(table)),
        lambda table, _: TVT().fit(table),
        lambda table, _: BagOfWords().fit(table),
        lambda table, _: GraphFeatures().fit(table),
        lambda table, train: TVT().fit(train).transform(table),
    ],
)
def test_a_function_refuses_a_table_in_place_of_a_corpus(halves, table, call):
    with pytest.raises(InputError, match="not a DataFrame.*load_corpus"):
        call(table, halves[0])


@pytest.mark.parametrize(
    "learn",
    [
        SYSTEMS["Detector"].fit,
        SYSTEMS["Tuned LR"].fit,
        lambda train: cross_score(train, tvt()),
        lambda train: helpers.train_for_use(tvt(), train),
    ],
)
def test_one_positive_is_too_few(learn):
    with pytest.raises(InputError, match="1 positives|positives to split: 1"):
        learn(toy_corpus([["so tired"]], [[f"so good {number}"] for number in range(9)]))


def test_f_must_be_a_whole_number(corpus):
    for use in (lambda: TVT(f=4.0).fit(corpus), lambda: Choices(f=4.0), lambda: cross_score(corpus, tvt(f=4.0))):
        with pytest.raises(InputError, match=r"f must be a whole number from 0 to 9, not 4\.0"):
            use()


def test_a_system_that_was_never_fitted_says_so(corpus):
    with pytest.raises(InputError, match="has not been fitted"):
        helpers.predict(tvt(), FirstAlert(0.5), corpus)
