from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from erisk_helpers import (
    Calibrated,
    ChunkRidge,
    ExpectedCost,
    FirstAlert,
    cross_score,
    decide,
    explain,
    load_corpus,
    toy_corpus,
)
from erisk_helpers.calibration import Evidence, sampled_writings
from erisk_helpers.detector import PENALTY, make_detector, telling_terms
from erisk_helpers.measures import measure
from erisk_helpers.policies import GRID, moves, stops
from erisk_helpers.simulation import simulate
from erisk_helpers.systems import scores_at

from . import oracles
from .made_up import RISK_WORDS, WORDS, make_table
from .runs import tvt


def test_chunk_ridge_matches_scikit_learn(halves):
    train, test = halves
    histories = train.writings.groupby("subject")["text"].agg(" ".join)
    known = CountVectorizer(analyzer=oracles.words, min_df=2).fit(histories).vocabulary_
    vectoriser = CountVectorizer(analyzer=oracles.words, vocabulary=known, binary=True)

    def vectors(part):
        dense = normalize(vectoriser.transform(part.writings["text"]).toarray())
        return pd.DataFrame(dense, part.writings["subject"])

    rows = vectors(train).groupby("subject").mean().to_numpy()
    ridge = Ridge(PENALTY * rows.var(axis=0).sum()).fit(rows, train.labels)
    fitted = ridge.predict(rows)
    each = (ridge.predict(vectors(test).to_numpy()) - fitted.mean()) / fitted.std()
    expected = pd.Series(each).groupby(test.writings["subject"]).expanding().mean()

    found = ChunkRidge(("word",), telling=False).fit(train).score(test, "writing")
    np.testing.assert_allclose(logit(found), expected, atol=1e-6)


def test_some_steps_alone_get_the_same_scores(halves):
    train, test = halves
    detector, some = make_detector().fit(train), test.steps("writing").iloc[2::7]
    np.testing.assert_allclose(scores_at(detector, test, some), detector.score(test, "writing")[some.index])


def test_evidence_finds_the_levels_and_is_calibrated_at_every_step():
    random = np.random.default_rng(0)
    labels = random.binomial(1, 0.2, 4000)
    writings = random.normal(random.normal(labels - 2, 0.5)[:, None], 2, (4000, 40))
    index = pd.MultiIndex.from_product([range(4000), range(1, 41)], names=["subject", "step"])
    read = pd.Series(index.get_level_values("step"), index)
    scores = expit(writings.cumsum(axis=1).ravel() / read)

    curve = Evidence().fit(scores, read, np.repeat(labels, 40))
    found = [curve.gap_, curve.halfway_, curve.between_, curve.within_]
    np.testing.assert_allclose(found, [1, -1.5, 0.25, 4], rtol=0.1)
    for step in (1, 5, 40):
        p = curve.apply(scores, read).xs(step, level="step")
        assert labels[p > 0.3].mean() == pytest.approx(p[p > 0.3].mean(), abs=0.05)


def test_the_detector_learns_nothing_from_length():
    corpus = simulate(signal=0, shorter=3, longest=60, size=2)
    train, test = (corpus.select(ids.index) for _, ids in corpus.subjects.groupby(corpus.subjects["split"] == "test"))
    scores = make_detector().fit(train).score(test).xs(10, level="step")
    assert roc_auc_score(test.labels, -test.sizes) > 0.75
    assert roc_auc_score(test.labels, scores) == pytest.approx(0.5, abs=0.1)


def test_with_word_pairs_and_groups_it_matches_scikit_learn_on_whitened_rows(table):
    corpus = load_corpus(table.drop(columns="split").assign(group=pd.factorize(table["subject"])[0] // 4))
    train, test = corpus.select(corpus.subjects.index[:70]), corpus.select(corpus.subjects.index[70:])

    def terms(text):
        writings = [oracles.words(line) for line in text.splitlines()]
        return [term for words in writings for term in (*words, *map(" ".join, pairwise(words)))]

    known = CountVectorizer(analyzer=terms, min_df=2).fit(train.writings.groupby("subject")["text"].agg("\n".join))

    def vectors(part):
        return pd.DataFrame(
            normalize(known.transform(part.writings["text"]).sign().toarray()), part.writings["subject"]
        )

    # Generalised least squares is ordinary least squares once the errors have been made independent.
    rows, group = vectors(train).groupby("subject").mean().to_numpy(), train.subjects["group"].to_numpy()
    whiten = np.linalg.inv(np.linalg.cholesky(0.7 * np.eye(len(train)) + 0.3 * (group[:, None] == group)))
    ridge = Ridge(PENALTY * rows.var(axis=0).sum(), fit_intercept=False)
    ridge.fit(whiten @ (rows - rows.mean(axis=0)), whiten @ (train.labels - train.labels.mean()))

    fitted = rows @ ridge.coef_
    expected = ((vectors(test) @ ridge.coef_ - fitted.mean()) / fitted.std()).groupby("subject").expanding().mean()
    found = ChunkRidge(telling=False, group_share=0.3).fit(train).score(test, "writing")
    np.testing.assert_allclose(logit(found), expected, atol=1e-6)


def test_telling_terms_move_the_weight_to_the_words_that_carry_the_signal(halves):
    every_word = toy_corpus([[" ".join(WORDS)]])

    def share_of_the_signal(telling):
        effects = explain(ChunkRidge(("word",), telling).fit(halves[0]), every_word, "positive 1", 1)
        weights = effects.set_index("term")["effect"].filter(WORDS).abs()
        return weights.filter(WORDS[RISK_WORDS]).sum() / weights.sum()

    assert share_of_the_signal(True) > 1.25 * share_of_the_signal(False)


class Distorted:
    """Reads a subject's true log-odds from its writings, and reports them overconfident and shifted."""

    def fit(self, train):
        return self

    def score(self, corpus, by):
        return expit(2 * corpus.running_sum(corpus.writings["text"].astype(float), by) + 1.5)


@pytest.mark.parametrize("by", ["chunk", "writing"])
def test_calibration_recovers_probabilities_that_are_known(by):
    truth = walks(np.random.default_rng(0), 3000, [1])
    evidence = logit(truth["score"]).groupby(truth["subject"]).diff().fillna(logit(truth["score"]))
    corpus = load_corpus(truth.assign(subject=truth["subject"].map("{:04}".format), text=evidence.astype(str)))
    raw, calibrated = Distorted().score(corpus, by), Calibrated("C", Distorted()).fit(corpus).score(corpus, by)
    assert (
        abs(calibrated.to_numpy() - truth["score"]).mean() < 0.01 < 0.05 < abs(raw.to_numpy() - truth["score"]).mean()
    )


def test_an_explanation_adds_up_to_the_score(halves):
    train, test = halves
    model, subject = ChunkRidge().fit(train), test.subjects.index[0]
    moved = explain(model, test, subject, 9)["effect"].sum() - explain(model, test, subject, 2)["effect"].sum()
    raw = logit(model.score(test, "writing")[subject])
    assert moved == pytest.approx(raw[9] - raw[2], abs=1e-8)


def test_a_policy_learns_from_the_validation_scores_in_the_table_that_it_is_given(corpus):
    scores = cross_score(corpus, make_detector(), tvt(), jobs=1)
    found = []
    for table in (scores, scores.assign(score=scores["score"] ** 3)):
        own = table[table["system"] == "Detector"]
        tested = own[own["stage"] == "test"].reset_index(drop=True)
        by_hand = tested["step"][stops(tested, ExpectedCost(12).fit(own[own["stage"] == "validation"]))[0]]
        decided = decide(table.sample(frac=1, random_state=0), ExpectedCost(12), "test").query("system == 'Detector'")
        found.append(decided.sort_values("subject")["step"].tolist())
        assert found[-1] == by_hand.tolist()
    assert found[0] != found[1]


def walks(random, subjects, per_chunk):
    """Scores that are truly calibrated, with a fifth of the subjects positive."""
    label = random.random(subjects) < 0.2
    steps = random.normal(np.where(label, 0.4, -0.4)[:, None], 0.8**0.5, (subjects, 10))
    step = np.tile(np.arange(1, 11), subjects)
    read = step * np.repeat(random.choice(per_chunk, subjects), 10)
    scores = expit(logit(0.2) + steps.cumsum(axis=1)).ravel()
    return pd.DataFrame(
        {
            "subject": np.repeat(range(subjects), 10),
            "step": step,
            "read": read,
            "score": scores,
            "label": np.repeat(label, 10),
        }
    )


def erde50(scores, policy):
    rows, alert = stops(scores, policy)
    return measure(scores["label"][rows], alert, scores["read"][rows])["erde50"]


def test_the_rule_beats_every_threshold_and_deadline():
    random = np.random.default_rng(0)
    known, new = walks(random, 2000, [3, 8, 20]), walks(random, 5000, [3, 8, 20])
    best = min(erde50(new, FirstAlert(t / 10, chunk)) for t in range(1, 10) for chunk in range(1, 11))
    own, median = (erde50(new, ExpectedCost(delays=delays).fit(known)) for delays in ("own", "median"))
    assert own < 0.9 * best and own < median


def test_writing_by_writing_the_rule_waits_for_its_deadline_or_the_end_of_a_history():
    known, new = (walks(np.random.default_rng(seed), 4000, [1]).assign(by="writing") for seed in (0, 1))
    best = min(erde50(new, FirstAlert(t / 10, earliest=k)) for t in range(1, 10) for k in range(1, 11))
    ended = pd.concat([known, known.query("step == 10").head(1).assign(step=11, read=11)])
    assert erde50(new, ExpectedCost().fit(ended)) < 1.05 * best < erde50(new, FirstAlert(0.5))


def test_the_rule_never_looks_ahead():
    random = np.random.default_rng(0)
    scores, other = walks(random, 500, [3, 8, 20]), walks(random, 500, [1, 50])
    rule, early = ExpectedCost().fit(scores), scores["step"] <= 3
    mixed = scores.where(early, other, axis="index")
    assert rule.alerts(scores)[early].any() and (rule.alerts(mixed)[early] == rule.alerts(scores)[early]).all()


def test_the_walk_keeps_probabilities_calibrated():
    middle = abs(GRID) < 6
    np.testing.assert_allclose((moves(0.7) @ expit(GRID))[middle], expit(GRID)[middle], atol=1e-6)


@pytest.mark.parametrize(("shuffle", "lowest", "highest"), [(False, 0, 0.6), (True, 0.9, 1.2)])
def test_it_learns_from_real_labels_and_not_from_shuffled_ones(shuffle, lowest, highest):
    table = make_table(subjects=600, positives=120, test_share=0.6, writings=(10, 20))
    labels = table.groupby("subject")["label"].first()
    if shuffle:
        labels[:] = np.random.default_rng(0).permutation(labels)
    corpus = load_corpus(table.assign(label=table["subject"].map(labels)))
    new, known = (own.reset_index() for _, own in cross_score(corpus, make_detector()).groupby("stage"))
    share = new.query("step == 1")["label"].mean()
    assert lowest < erde50(new, ExpectedCost().fit(known)) / (100 * share * (1 - share)) < highest


def test_a_terms_freedom_is_its_squared_correlation_with_the_label_over_its_use():
    random = np.random.default_rng(0)
    rows, labels = random.random((40, 5)) ** 3, np.arange(40) % 2
    roots, use = np.sqrt(rows), rows.mean(axis=0)
    covariance = np.array([np.cov(column, labels, bias=True)[0, 1] for column in roots.T])
    expected = covariance**2 / (roots.var(axis=0) + roots.var(axis=0).mean() / 10) / (use + use.mean())
    np.testing.assert_allclose(telling_terms(csr_array(rows), labels), expected)


def test_a_curve_is_learnt_from_the_first_fifty_writings_and_then_every_fiftieth():
    assert sampled_writings(toy_corpus([["a"] * 160])).tolist() == [*range(1, 51), 100, 150]


def test_waiting_is_priced_by_the_chance_that_the_history_ends():
    scores = walks(np.random.default_rng(0), 400, [1]).assign(by="writing")
    rule = ExpectedCost(5).fit(scores[(scores["step"] < 10) | (scores["subject"] % 4 > 0)])
    p = expit(GRID)
    at_the_last_step = np.minimum(rule.alerting(p, 10), p)
    np.testing.assert_allclose(rule.waiting(np.ones(1))[0, 8], 0.25 * p + 0.75 * rule.moves_[8] @ at_the_last_step)


def test_a_term_needs_a_fiftieth_of_the_training_subjects():
    train = toy_corpus([["three four"]] * 3 + [["four"]] + [["all"]] * 96, [["all"]] * 100)
    (known,) = ChunkRidge(("word",)).fit(train).known_
    assert known.vocabulary.terms.to_pylist() == ["all", "four"]
