"""No alert on someone who cannot be read, a reason for each alert, and no one's id in it."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from erisk_helpers import (
    SS3,
    TVT,
    BagOfWords,
    Corpus,
    DateOnly,
    FirstAlert,
    GraphFeatures,
    InputError,
    Stream,
    System,
    explain,
    make_detector,
    predict,
    replay,
    simulate,
    toy_corpus,
    train_for_use,
    tuned_lr,
)
from erisk_helpers.papers import Choices, paper_systems
from erisk_helpers.prediction import UNNAMED, PredictionWarning

from .runs import Plain

PAPERS = paper_systems(Choices(), 0)
ALWAYS = FirstAlert(0)
EXPLAINED = [
    make_detector(),
    System("BoW-LR", BagOfWords("tf"), LogisticRegression()),
    *(PAPERS[name] for name in ("BoW-NB", "TVT-NB", "CSA-NB")),
    SS3(),
    tuned_lr(),
]


def name_of(system):
    return system.name


def corpus_of(histories, labels=None):
    writings = pd.Series(histories, name="text").explode().rename_axis("subject").reset_index()
    return Corpus(pd.DataFrame({} if labels is None else {"label": labels}, index=list(histories)), writings)


@pytest.mark.parametrize(
    "system", [*(PAPERS[name] for name in ("TVT-NB", "CSA-NB", "BoW-SVM", "LyRB")), Plain()], ids=name_of
)
def test_no_alert_comes_before_a_known_word(halves, system):
    is_plain = isinstance(system, Plain)
    fitted = train_for_use(system, halves[0]).system if is_plain else system.fit(halves[0])
    new = corpus_of({"late": ["привет", "", "ba"], "other script": ["как дела", "хорошо"], "silent": ["", "..."]})

    with pytest.warns(PredictionWarning) as offline:
        decided = predict(fitted, ALWAYS, new)
    assert decided["alert"].tolist() == [True, False, False] and decided["step"][0] == 3
    assert any("(2) are left undecided" in str(warning.message) for warning in offline)
    assert any("Most words" in str(warning.message) for warning in offline)

    stream = Stream(fitted, ALWAYS)
    with pytest.warns(PredictionWarning, match="left undecided|Most words"):
        answers = [[item["decision"] for item in stream.step(round_)] for round_ in replay(new)]
    assert answers == [[0, 0, 0], [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    ("policy", "by"),
    [
        (FirstAlert(1, earliest=3), "writing"),
        (FirstAlert(1, in_a_row=3), "writing"),
        (FirstAlert(1, in_a_row=3), "chunk"),
    ],
)
def test_it_says_how_many_have_too_few_writings_to_be_flagged(halves, policy, by):
    new = corpus_of({"one": ["ba"], "two": ["ba", "be"], "three": ["ba", "be", "bi"]})
    with pytest.warns(PredictionWarning, match=f"no alert before {by} 3. So far 2 of 3 subjects have too few"):
        predict(PAPERS["TVT-NB"].fit(halves[0]), policy, new, by)


def test_cross_validation_picks_among_several_systems_and_shows_how_each_did(corpus):
    system, _, measures = trained = train_for_use([DateOnly(), tuned_lr(), PAPERS["LyRB"]], corpus)
    table = trained.candidates
    assert system.name == table["f_latency"].idxmax() == "Tuned LR" and measures == table.loc["Tuned LR"].to_dict()
    assert table.loc["Min", ["precision", "recall", "false_alarms"]].tolist() == pytest.approx([24 / 90, 1, 1])
    hits = 24 * measures["recall"]
    assert measures["precision"] == pytest.approx(hits / (hits + 66 * measures["false_alarms"]))
    assert train_for_use(tuned_lr(), corpus).measures == measures


def test_a_policy_that_alerts_on_everyone_is_refused(corpus):
    for system, policies in ((SS3(), [ALWAYS]), (SS3(), [FirstAlert(1e-300)]), (SS3(), [FirstAlert(0, earliest=30)])):
        with pytest.raises(InputError, match="no policy does better than alerting on everyone"):
            train_for_use(system, corpus, policies)


def test_the_luck_of_the_search_does_not_pass_for_a_signal():
    """The best of hundreds of policies nearly always beats `Min` by a little, on the subjects that it was chosen on."""
    refused = 0
    for seed in range(6):
        try:
            train_for_use(SS3(), simulate(signal=0, seed=seed, size=0.2, longest=15))
        except InputError:
            refused += 1
    assert refused >= 4


def test_only_the_chunks_that_have_arrived_are_read(halves):
    new = Corpus(halves[1].subjects, halves[1].writings.query("chunk <= 3"))
    new.about.chunks_so_far = 3
    assert predict(PAPERS["TVT-NB"].fit(halves[0]), FirstAlert(0.5), new, "chunk")["step"].max() == 3


def chatter(positive, negative):
    """Twelve subjects of each class, who say these things among words that all of them use."""
    random = np.random.default_rng(0)
    common = ["the", "a", "of", "to", "and", "it", "is", "was"]
    histories = {
        f"user{number:02}": [" ".join([*random.choice(common, 4), said]) for _ in range(random.integers(10, 14))]
        for number, said in enumerate([positive] * 12 + [negative] * 12)
    }
    return histories, [1] * 12 + [0] * 12


@pytest.mark.parametrize("by", ["chunk", "writing"])
@pytest.mark.parametrize("system", EXPLAINED, ids=name_of)
def test_an_alert_is_explained_by_what_had_been_written_by_then(system, by):
    system.fit(corpus_of(*chatter("tired alone", "good game")))
    new = corpus_of({"new": ["the tired"] * 4 + ["alone alone alone"] * 16})
    alert = predict(system, FirstAlert(0, earliest=2), new, by).iloc[0]
    assert alert["read"] == {"chunk": 4, "writing": 2}[by]
    assert "tired" in alert["because"].split("; ") and "alone" not in alert["because"]
    assert "alone" not in set(explain(system, new, "new", 4)["term"])
    assert "alone" in set(explain(system, new, "new", 5)["term"])


@pytest.mark.parametrize("system", EXPLAINED, ids=name_of)
def test_alerts_that_are_explained_together_get_the_reasons_that_each_would_alone(halves, system, monkeypatch):
    monkeypatch.setattr("erisk_helpers.prediction.EXPLAINED_AT_ONCE", 7)
    train, test = halves
    new = test.select(test.subjects.index[:20])
    threshold = system.fit(train).score(new, "writing").groupby("subject").max().quantile(0.3)
    alerts = predict(system, FirstAlert(threshold, certain=threshold), new)
    assert alerts["because"].nunique() > 5
    for row in alerts.itertuples():
        alone = explain(system, new, row.subject, row.read).query("effect > 0")["term"]
        assert row.because == ("; ".join(alone[alone != UNNAMED][:5]) if row.alert else "")


def test_a_linear_systems_effects_add_up_to_its_log_odds(halves):
    train, test = halves
    system = System("S", BagOfWords("tfidf"), LogisticRegression(fit_intercept=False)).fit(train)
    subject = test.subjects.index[0]
    expected = logit(system.score(test, "writing")[subject, 7])
    assert explain(system, test, subject, 7)["effect"].sum() == pytest.approx(expected)


def test_a_system_that_cannot_tell_gives_no_reason(halves):
    assert set(predict(Plain().fit(halves[0]), ALWAYS, halves[1])["because"]) == {""}


MENTIONS = "ask u/Marlowe or marlowe's friend _marlowe_ quill99 tired"


@pytest.fixture(scope="module")
def mentioned():
    """Training subjects who often name one of their own, Marlowe, and someone held out for testing, quill99."""
    histories, labels = chatter(f"{MENTIONS} newcomer", "good game")
    whole = corpus_of(histories | {"Marlowe": ["good game"], "quill99": ["good game"]}, [*labels, 0, 0])
    return whole.select(whole.subjects.index.drop("quill99"))


@pytest.mark.parametrize("representation", [TVT(), TVT(terms="word2"), TVT(terms=str.split), GraphFeatures("word")])
def test_a_look_inside_shows_no_id(mentioned, representation):
    shown = representation.fit(mentioned).inspect(top=1000).to_csv().lower()
    assert "tired" in shown and "marlowe" not in shown and "quill99" not in shown


@pytest.mark.parametrize("system", EXPLAINED, ids=name_of)
def test_an_explanation_shows_no_id(mentioned, system):
    new = corpus_of({"asker": [f"{MENTIONS} newcomer"], "newcomer": ["good game"]})
    system.fit(mentioned)
    shown = (explain(system, new, "asker", 1).to_csv() + predict(system, ALWAYS, new)["because"].sum()).lower()
    assert "tired" in shown and not [name for name in ("marlowe", "quill99", "newcomer") if name in shown]


def test_an_explanation_names_only_terms_that_five_subjects_use():
    train = toy_corpus([["tired"] * 2] * 5 + [["seldom"] * 2] * 4, [["good"] * 2] * 5)
    terms = explain(SS3().fit(train), toy_corpus([["tired seldom"]]), "positive 1", 1)["term"]
    assert "tired" in set(terms) and "seldom" not in set(terms)


def test_tvts_effect_is_the_fall_in_log_odds_when_a_term_is_taken_out(halves):
    system = System("S", TVT(eq3="normalised"), LogisticRegression()).fit(halves[0])
    effect = explain(system, toy_corpus([["ba be be unknown"]]), "positive 1", 1).set_index("term")["effect"]["be"]
    whole, without = logit(system.score(toy_corpus([["ba be be unknown"], ["ba unknown"]]), "writing"))
    assert effect == pytest.approx(whole - without) and abs(effect) > 1e-4


@pytest.mark.filterwarnings("error")
def test_subjects_like_the_training_subjects_raise_no_warning(halves):
    assert len(predict(SS3().fit(halves[0]), ALWAYS, halves[1])) == 30
