import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from erisk_helpers import Calibrated, ChunkRidge, ExpectedCost, FirstAlert, RawText, load_corpus
from erisk_helpers.detector import PENALTY
from erisk_helpers.measures import measure
from erisk_helpers.policies import stops
from erisk_helpers.stopping import GRID, moves

from . import oracles
from .made_up import make_table


def test_chunk_ridge_matches_scikit_learn(halves):
    train, test = halves
    vectoriser = TfidfVectorizer(analyzer=oracles.words, min_df=2, use_idf=False, sublinear_tf=True)
    vectoriser.fit(RawText().features(train, train.prefixes(10)))
    chunks = vectoriser.transform(train.writings.groupby(["subject", "chunk"])["text"].agg(" ".join)).toarray()
    rows = chunks.reshape(len(train), 10, -1).mean(axis=1)
    ridge = Ridge(PENALTY * rows.var(axis=0).sum()).fit(rows, train.labels - train.labels.mean())

    expected = ridge.predict(vectoriser.transform(RawText().features(test, test.steps("writing"))))
    found = ChunkRidge(("word",), telling=False).fit(train).score(test, "writing")
    np.testing.assert_allclose(logit(found), expected, atol=1e-7)


def test_an_explanation_adds_up_and_names_only_common_terms(halves):
    train, test = halves
    model, subject = ChunkRidge().fit(train), test.subjects.index[0]
    moved, raw = model.explain(test, subject, chunk=10), logit(model.score(test)[subject])
    assert moved["moved"].sum() == pytest.approx(raw[10] - raw[9], abs=1e-8) and "(rarer terms)" in set(moved["term"])
    histories = [f" {' | '.join(texts)} " for _, texts in train.writings.groupby("subject")["text"]]
    users = [sum(f" {term} " in history for history in histories) for term in set(moved["term"]) - {"(rarer terms)"}]
    assert min(users) == 5


def walks(random, subjects, per_chunk):
    """Scores that are truly calibrated, with a fifth of the subjects positive."""
    label = random.random(subjects) < 0.2
    steps = random.normal(np.where(label, 0.4, -0.4)[:, None], 0.8**0.5, (subjects, 10))
    step = np.tile(np.arange(1, 11), subjects)
    read = step * np.repeat(random.choice(per_chunk, subjects), 10)
    scores = expit(logit(0.2) + steps.cumsum(axis=1)).ravel()
    return pd.DataFrame({"step": step, "read": read, "score": scores, "label": np.repeat(label, 10)})


def erde50(scores, policy):
    rows, alert = stops(scores, policy)
    return measure(scores["label"][rows], alert, scores["read"][rows])["erde50"]


def test_the_rule_beats_every_threshold_and_deadline():
    random = np.random.default_rng(0)
    known, new = walks(random, 2000, [3, 8, 20]), walks(random, 5000, [3, 8, 20])
    best = min(erde50(new, FirstAlert(t / 10, chunk)) for t in range(1, 10) for chunk in range(1, 11))
    own, median = (erde50(new, ExpectedCost(delays=delays).fit(known)) for delays in ("own", "median"))
    assert own < 0.9 * best and own < median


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
    train, test = (corpus.select(ids.index) for _, ids in corpus.subjects.groupby(corpus.subjects["split"] == "test"))
    system = Calibrated("Detector", ChunkRidge()).fit(train)
    known, new = (
        scores.to_frame().join(part.steps()).join(labels).reset_index()
        for scores, part in [(system.held_out_, train), (system.score(test), test)]
    )
    share = test.labels.mean()
    assert lowest < erde50(new, ExpectedCost().fit(known)) / (100 * share * (1 - share)) < highest
