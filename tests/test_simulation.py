import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn.metrics import log_loss, roc_auc_score

from erisk_helpers import InputError, toy_corpus
from erisk_helpers.corpus import Corpus
from erisk_helpers.detector import make_detector
from erisk_helpers.papers import Choices, paper_systems
from erisk_helpers.simulation import MARKERS, VOCABULARY, Bayes, simulate

SCENARIOS = [
    {},
    {"signal": 3, "when": "early"},
    {"signal": 3, "when": "late", "shorter": 1},
    {"signal": 3, "carrier": "order"},
    {"signal": 0, "shorter": 2},
]


def train_and_test(corpus):
    split = corpus.subjects["split"]
    return corpus.select(split.index[split == "train"]), corpus.select(split.index[split == "test"])


def final_aucs(names, seed=0, **parameters):
    """Each system's AUC at chunk 10 on 104 positives and 698 negatives. Its standard error is about 0.035."""
    train, test = train_and_test(simulate(seed=seed, longest=40, size=2, **parameters))
    systems = paper_systems(Choices(), 0) | {"Detector": make_detector(), "Bayes": Bayes(longest=40, **parameters)}
    scores = {name: systems[name].fit(train).score(test.unlabelled()).xs(10, level="step") for name in names}
    return pd.Series({name: roc_auc_score(test.labels, found) for name, found in scores.items()})


def test_it_has_the_shape_of_erisk_2017():
    corpus = simulate()
    counts = corpus.subjects.groupby(["split", "label"]).size().to_dict()
    assert counts == {("train", 0): 403, ("train", 1): 83, ("test", 0): 349, ("test", 1): 52}
    assert corpus.name == "simulated" and corpus.sizes.min() == 10 and corpus.sizes.max() <= 400
    assert corpus.sizes.mean() > 1.4 * np.median(corpus.sizes)
    assert roc_auc_score(corpus.labels, np.arange(len(corpus))) == pytest.approx(0.5, abs=0.08)


def test_the_seed_decides_the_corpus():
    first, again, other = (simulate(seed=seed, longest=20, size=0.2).fingerprint for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    "parameters", [{"signal": -1}, {"when": "soon"}, {"carrier": "tone"}, {"longest": 5}, {"size": 0}]
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(InputError, match=next(iter(parameters))):
        simulate(**parameters)


def test_with_no_signal_every_system_is_at_chance():
    names = ["Bayes", "Detector", "BoW-NB", "CSA-NB", "TVT-NB", "LyRA"]
    aucs = sum(final_aucs(names, seed, signal=0) for seed in range(3)) / 3
    assert aucs["Bayes"] == 0.5
    np.testing.assert_allclose(aucs, 0.5, atol=0.06)


def test_no_system_beats_bayes_beyond_noise():
    aucs = final_aucs(["Bayes", "Detector", "BoW-tfidf-SVM", "CSA-NB", "TVT-NB"])
    assert aucs.max() < aucs["Bayes"] + 0.01  # the noise in a paired difference
    assert aucs["Detector"] > aucs["Bayes"] - 0.05 > 0.8


def test_bags_of_words_cannot_detect_a_signal_in_word_order():
    aucs = final_aucs(["Bayes", "Detector", "BoW-tf-NB", "CSA-NB"], signal=5, carrier="order")
    assert aucs[["Bayes", "Detector"]].min() > 0.8
    np.testing.assert_allclose(aucs[["BoW-tf-NB", "CSA-NB"]], 0.5, atol=0.1)


@pytest.mark.parametrize(("when", "chunks"), [("early", [1, 2]), ("late", [9, 10]), ("steady", list(range(1, 11)))])
def test_the_signal_comes_when_it_is_told_to(when, chunks):
    corpus = simulate(signal=3, when=when, longest=40)
    markers = corpus.writings["text"].str.count("|".join(VOCABULARY.take(MARKERS).to_pylist()))
    rates = markers.groupby([np.repeat(corpus.labels, corpus.sizes), corpus.writings["chunk"]]).mean()
    assert list(rates[1].index[rates[1] > 2 * rates[0]]) == chunks


@pytest.mark.parametrize("by", ["chunk", "writing"])
@pytest.mark.parametrize("parameters", SCENARIOS, ids=str)
def test_bayes_is_calibrated(parameters, by):
    corpus = simulate(longest=40, size=4, **parameters)
    scores = Bayes(longest=40, **parameters).fit(corpus).score(corpus.unlabelled(), by)
    for step in (2, 10) if by == "chunk" else (2, 10, 25):
        p = scores.xs(step, level="step")
        labels = corpus.subjects["label"][p.index]
        for part in (p <= p.median(), p >= p.median()):
            spread = np.sqrt((p * (1 - p))[part].sum())
            assert abs(labels[part].sum() - p[part].sum()) < 4 * spread
    assert log_loss(corpus.labels_at(scores), scores) < log_loss(corpus.labels_at(scores), scores * 0 + scores.mean())


@pytest.mark.parametrize("when", ["steady", "early", "late"])
def test_bayes_equals_a_sum_over_every_length_and_rate(when):
    parameters = {"signal": 2, "when": when, "shorter": 1, "longest": 35}
    corpus = simulate(size=0.1, **parameters)
    subject = corpus.subjects.index[corpus.sizes.argmax()]
    markers = set(VOCABULARY.take(MARKERS).to_pylist())
    hits = [sum(word in markers for word in text.split()) for text in corpus.select([subject]).writings["text"]]
    grid = np.linspace(0, 1, 2001)[1:-1]

    def likelihood(label, read, lengths):
        total = 0
        for n in lengths:
            density = beta.pdf(grid, 4 + 8 * label, 196)
            for k in range(read):
                inside = {"steady": True, "early": k < 2 * (n // 10), "late": k >= 8 * (n // 10)}[when]
                rate = grid if inside else 0.02
                density = density * rate ** hits[k] * (1 - rate) ** (16 - hits[k])
            total += density.sum() * n ** (-1.0 - label) / (np.arange(10, 36) ** (-1.0 - label)).sum()
        return total * np.mean(corpus.labels == label)

    cases = [("writing", k, k, range(max(k, 10), 36)) for k in (1, 5, 18, 30)]
    cases += [("chunk", 9, 27, range(30, 36)), ("chunk", 10, len(hits), [len(hits)])]
    for by, step, read, lengths in cases:
        negative, positive = (likelihood(label, read, lengths) for label in (0, 1))
        found = Bayes(**parameters).fit(corpus).score(corpus, by)[subject, step]
        assert found == pytest.approx(positive / (negative + positive), rel=1e-4)


@pytest.mark.parametrize("parameters", SCENARIOS, ids=str)
def test_bayes_never_reads_ahead(parameters):
    corpus = simulate(longest=60, size=0.2, **parameters)
    so_far = Corpus(corpus.subjects, corpus.writings.groupby("subject").head(15))
    bayes = Bayes(longest=60, **parameters).fit(corpus)
    early = bayes.score(so_far, "writing")
    np.testing.assert_allclose(early, bayes.score(corpus, "writing")[early.index])


def test_bayes_refuses_what_it_knows_nothing_of():
    toy, long = toy_corpus([["a b"]], [["c d"]]), simulate(size=0.1)
    with pytest.raises(InputError, match="only a simulated corpus"):
        Bayes().fit(toy).score(toy)
    with pytest.raises(InputError, match="parameters that simulate had"):
        Bayes(longest=20).fit(long).score(long)
