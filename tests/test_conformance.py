"""All that is ours passes the public checks, each likely slip fails them, and looking ahead is refused unasked."""

import random
import threading
import time

import numpy as np
import pytest
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline

from erisk_helpers import (
    SS3,
    TVT,
    AtChunk,
    BagOfWords,
    Bayes,
    Calibrated,
    ChunkRidge,
    DateOnly,
    ExpectedCost,
    FirstAlert,
    GraphFeatures,
    InputError,
    LengthOnly,
    OutOfFold,
    PerChunk,
    RawText,
    Representation,
    SideBySide,
    System,
    Tuned,
    Vote,
    check_policy,
    check_system,
    choose_policy,
    cross_score,
    decide,
    load_corpus,
    make_detector,
    predict,
    simulate,
    toy_corpus,
    train_for_use,
    tuned_lr,
)
from erisk_helpers.conformance import cut_short
from erisk_helpers.papers import paper_systems
from erisk_helpers.sharing import is_shareable

from .made_up import make_table
from .runs import Plain, tvt

WORDS = OutOfFold(GraphFeatures("word"))
OURS = [
    *paper_systems().values(),
    make_detector(),
    tuned_lr(),
    SS3(),
    ChunkRidge(),
    LengthOnly(),
    DateOnly(),
    Bayes(longest=20),
    PerChunk("Per chunk", WORDS, GaussianNB()),
    System("Side by side", SideBySide((TVT(), WORDS, BagOfWords())), LogisticRegression()),
    Tuned(tvt("Tuned TVT"), {"representation__f": [0, 2]}),
    Tuned(Vote("Tuned vote", [SS3(), tvt()], 1, "so far"), {"needed": [1, 2]}),
    Calibrated("Calibrated length", LengthOnly()),
]
MIXED = [
    Plain(),
    System("Raw", RawText(), make_pipeline(CountVectorizer(), MultinomialNB())),
    Vote("Vote of wrappers", [Calibrated("C", Plain()), Tuned(Plain(), {})], 1),
]


@pytest.fixture(scope="module")
def small():
    return simulate(signal=4, size=0.15, longest=20)


@pytest.mark.parametrize("system", OURS + MIXED, ids=lambda system: system.name)
def test_our_systems_and_their_compositions_pass(system, small):
    check_system(system, small)
    assert not [name for name in vars(system) if name.endswith("_")]
    assert is_shareable(system) == (system in OURS)


@pytest.mark.parametrize(
    "policy",
    [FirstAlert(0.8), FirstAlert(0.4, earliest=2, in_a_row=3, latest=8), AtChunk(3, 0.5), ExpectedCost(8)],
    ids=str,
)
def test_our_policies_pass_and_stay_unfitted(policy):
    check_policy(policy)
    assert not [name for name in vars(policy) if name.endswith("_")]


class Scoring:
    """A system whose score is a function of each writing's length, the corpus and the protocol."""

    name = "Mine"

    def __init__(self, rule):
        self.rule = rule

    def fit(self, train):
        return self

    def score(self, corpus, by):
        return expit(np.asarray(self.rule(corpus.writings["text"].str.len() / 50, corpus, by), float))


def over_history(how):
    return lambda x, corpus, by: corpus.running_max(x.groupby(corpus.writings["subject"]).transform(how), by)


AHEAD = {
    "a whole history's mean": over_history("mean"),
    "a whole history's maximum": over_history("max"),
    "the final length": lambda x, corpus, by: corpus.running_sum(x / corpus.sizes.repeat(corpus.sizes), by),
    "the next writing": lambda x, corpus, by: corpus.running_sum(x.shift(-1, fill_value=0), by) / 50,
    "only later on": lambda x, corpus, by: over_history("mean")(x, corpus, by) * (corpus.steps(by) >= 8),
    "a rare feature": lambda x, corpus, by: over_history("mean")(x > 1.68, corpus, by),
}


@pytest.mark.parametrize("by", ["chunk", "writing"])
@pytest.mark.parametrize("slip", AHEAD)
def test_looking_ahead_is_refused_wherever_a_system_is_used(corpus, run, slip, by):
    system = Scoring(AHEAD[slip])
    for use in (
        lambda: run.trial("mine", [system], by=by),
        lambda: train_for_use(system, corpus, by=by),
        lambda: predict(system, FirstAlert(0.5), corpus, by),
        lambda: cross_score(corpus, Calibrated("Mine", system), by=by),
        lambda: check_system(system, corpus),
    ):
        with pytest.raises(InputError, match=r"Mine looks ahead: a subject's score at \w+ \d+ changed from"):
            use()
    assert not run.systems("user")


def test_by_writing_a_chunks_number_gives_away_the_length(corpus):
    system = Scoring(lambda x, corpus, by: corpus.running_max(corpus.writings["chunk"], by) / 10)
    assert len(cross_score(corpus, system, by="chunk"))
    with pytest.raises(InputError, match="looks ahead: a subject's score at writing"):
        cross_score(corpus, system, by="writing")


def each_chunks_mean(x, corpus, by):
    return x.groupby([corpus.writings["subject"], corpus.writings["chunk"]]).mean()


HONEST = {
    "a running maximum": ("writing", lambda x, corpus, by: corpus.running_max(x, by)),
    "last digits from the batch": ("writing", lambda x, corpus, by: corpus.running_max(x, by) + 1e-6 * np.sin(len(x))),
    "a rank in the round": ("writing", lambda x, c, by: c.running_sum(x, by).groupby("step").rank(pct=True)),
    "no empty chunk expected": ("chunk", each_chunks_mean),
}


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_system_is_not_refused(corpus, kind):
    by, rule = HONEST[kind]
    assert cross_score(corpus, Scoring(rule), by=by)["score"].nunique() > 10


def test_histories_of_one_or_two_writings_can_be_checked():
    corpus = load_corpus(make_table(writings=(1, 2)))
    assert len(cross_score(corpus, LengthOnly(), SS3())) and len(cross_score(corpus, SS3(), by="writing"))
    with pytest.raises(InputError, match="looks ahead"):
        cross_score(corpus, Scoring(over_history("mean")))


class Unseeded(Plain):
    def fit(self, train):
        self.usual = np.random.default_rng().random()


class Remembers(Plain):
    usual = 0

    def fit(self, train):
        self.usual += 0.2


class NotMemoryless(Plain):
    memoryless = True

    def score(self, corpus, by):
        return expit(corpus.steps(by).groupby("subject").cumsum() / 100)


class Misspelt:
    name, fit, scores = "Misspelt", Plain.fit, Plain.score


class Loudest(Representation):
    def features(self, corpus, read):
        return corpus.running_max(corpus.writings["text"].str.count("!"), read).to_frame("marks")


@pytest.mark.parametrize(
    ("system", "message"),
    [
        (Unseeded(), "Seed whatever is random"),
        (Remembers(), "Have fit start afresh"),
        (NotMemoryless(), "Set memoryless = False"),
        (Scoring(lambda x, c, by: c.running_sum(x, by).groupby("step").rank(pct=True)), "each subject on its own"),
        (Scoring(lambda x, c, by: c.steps(by) if by == "chunk" else x.typo), "failed with AttributeError"),
        (Scoring(lambda x, c, by: c.steps("chunk")), "returned shape"),
        (Misspelt(), "Misspelt has no score"),
        (Plain, "Plain is a class"),
    ],
)
def test_each_slip_in_a_system_is_named(corpus, system, message):
    with pytest.raises(InputError, match=message):
        check_system(system, corpus)


def test_with_no_corpus_a_system_is_tried_on_real_words():
    check_system(System("Loudest", Loudest(), LogisticRegression()))
    with pytest.raises(InputError, match="looks ahead"):
        check_system(Scoring(lambda x, c, by: over_history("mean")(c.writings["text"].str.count(r"\?"), c, by)))


class Rule:
    def __init__(self, rule):
        self.rule = rule

    def alerts(self, scores):
        return self.rule(scores)


def ever_high(scores):
    return scores.groupby(["stage", "subject"])["score"].transform("max") > 0.9


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (ever_high, "looks ahead: an answer at step 1"),
        (lambda s: (s["step"].shift(-1) == 1) & (s["by"] == "writing"), "looks ahead"),
        (lambda s: s["score"].diff() > 0.3, "looks ahead|bear on the next"),
        (lambda s: (np.arange(len(s)) < 40) & (s["step"] == 3), "bear on the next"),
        (lambda s: s.groupby("subject")["score"].last() > 0.5, "for each row"),
        (lambda s: s["score"].where(s["score"] > 0.9), "True or False"),
    ],
)
def test_each_slip_in_a_policy_is_named(rule, message):
    with pytest.raises(InputError, match=message):
        check_policy(Rule(rule))


def test_a_policy_may_group_by_subject_though_a_subject_is_in_several_folds_and_systems():
    scores = cross_score(load_corpus(make_table(test_share=0)), tvt(), SS3())
    own = decide(scores, Rule(lambda s: s.groupby("subject")["score"].cummax() >= 0.6))
    assert own[["subject", "step", "alert"]].equals(decide(scores, FirstAlert(0.6))[["subject", "step", "alert"]])


def test_a_policy_that_looks_ahead_is_refused_unasked(corpus):
    scores = cross_score(corpus, tvt())
    for use in (lambda: decide(scores, Rule(ever_high)), lambda: choose_policy(scores, [Rule(ever_high)])):
        with pytest.raises(InputError, match="looks ahead"):
            use()


class DrawsGlobally(Plain):
    def __init__(self, draw):
        self.draw = draw

    def fit(self, train):
        self.usual = 0
        for _ in range(3):
            self.usual += self.draw()
            time.sleep(0.005)  # long enough for another thread to draw


def test_scores_depend_neither_on_jobs_nor_on_global_random_numbers():
    corpus = load_corpus(make_table(test_share=0))
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", C=100, random_state=0)
    systems = [
        System("Lasso", BagOfWords(), lasso),
        Calibrated("NumPy", DrawsGlobally(lambda: np.random.random())),  # noqa: NPY002
        DrawsGlobally(lambda: random.random()),
        paper_systems()["BoW-SVM"],
        paper_systems()["BoW-tf-SVM"],
    ]
    state = random.getstate()
    first, *others = (cross_score(corpus, *systems, jobs=jobs)["score"] for jobs in (1, 4, 4))
    assert all(first.equals(other) for other in others) and random.getstate() == state


def test_a_history_that_is_cut_short_keeps_nothing_later():
    corpus = toy_corpus([list("abcdefghijklmnopqrst")])
    assert "".join(cut_short(corpus, 3, "writing").writings["text"]) == "abc"
    assert "".join(cut_short(corpus, 3, "chunk").writings["text"]) == "abcdef" + "f" * 7


def test_code_that_is_not_ours_runs_in_the_callers_thread(corpus):
    seen = []
    system = Scoring(lambda x, c, by: seen.append(threading.current_thread()) or c.steps(by))
    cross_score(corpus, system, tvt("TVT"), jobs=4)
    assert set(seen) == {threading.current_thread()}
    assert not is_shareable(System("S", TVT(), LogisticRegression(solver="liblinear")))
