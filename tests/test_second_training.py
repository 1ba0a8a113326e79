"""A policy is chosen on one model's scores and applied to another's, so the scale of the scores must hold still."""

import warnings

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from erisk_helpers import BagOfWords, Calibrated, System, choose_policy, cross_score, load_corpus, summarise, tuned_lr
from erisk_helpers.papers import ExactSVM, paper_systems
from erisk_helpers.selection import jump_in

from .made_up import make_table


def test_an_svms_score_is_the_logistic_function_of_its_margin(halves):
    train, test = halves
    bag = BagOfWords("tfidf").fit(train)
    margin = LinearSVC(dual=False).fit(*bag.training_rows(train)).decision_function(bag.transform(test))
    svm = paper_systems()["BoW-tfidf-SVM"].fit(train)
    np.testing.assert_allclose(svm.score(test), expit(margin), atol=1e-9)
    np.testing.assert_allclose(svm.classifier_.predict_proba(bag.transform(test)), expit(np.outer(margin, [-1, 1])))


def test_on_the_default_corpus_the_svm_beats_alerting_on_everyone():
    scores = cross_score(load_corpus(), paper_systems()["BoW-SVM"], by="writing")
    assert summarise(choose_policy(scores, aim="f_latency"))["f_latency"].item() > 0.28


def test_the_svm_on_counts_reaches_its_optimum_on_histories_of_very_different_lengths():
    table = make_table(subjects=300, positives=170, test_share=0, writings=(1, 2), words=(3, 60))
    repeats = table["subject"].map(lambda subject: 2 ** (int(subject[7:]) % 10))
    noise = table["subject"].map(lambda subject: int(subject[7:]) % 3 > 0)
    corpus = load_corpus(table.assign(text=(table["text"] + " ").str.repeat(repeats), label=noise))
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        svm = paper_systems()["BoW-tf-SVM"].fit(corpus)
    rows, labels = svm.representation_.training_rows(corpus)
    sign, margin = 2 * labels - 1, svm.classifier_.decision_function(rows)
    pull = 2 * sign * np.maximum(1 - sign * margin, 0)  # where the gradient is 0, the weights are the sum of these
    np.testing.assert_allclose(svm.classifier_.coef_[0], pull @ rows, atol=1e-4)
    np.testing.assert_allclose(svm.classifier_.intercept_, pull.sum(), atol=1e-4)


@pytest.mark.parametrize("subjects", [200, 5001])
def test_the_exact_svm_is_liblinears(subjects):
    rows = np.random.default_rng(0).poisson(1, (subjects, 5)).astype(float)
    labels = (rows[:, 0] + np.arange(subjects) % 3 > 2).astype(int)
    theirs = LinearSVC(C=0.3, dual=False, tol=1e-10).fit(rows, labels).decision_function(rows)
    np.testing.assert_allclose(ExactSVM(C=0.3).fit(rows, labels).decision_function(rows), theirs, atol=1e-3)


def test_tuned_lrs_scale_does_not_move_with_c(halves):
    train, test = halves
    weak, strong = (logit(tuned_lr().set_params(grid={"C": [C]}).fit(train).score(test)) for C in (0.1, 100))
    assert 1 / 1.5 < weak.std() / strong.std() < 1.5 and abs(weak.mean() - strong.mean()) < weak.std() / 2
    assert weak.mean() == pytest.approx(0, abs=0.5) and weak.std() == pytest.approx(1, abs=0.6)


class PicksAnotherC(System):
    def few(self, train):
        return len(train) < 45  # in the validation stage, whether or not a fifth is held out

    def fit(self, train):
        self.classifier = LogisticRegression(C=0.1 if self.few(train) else 100, class_weight="balanced")
        return super().fit(train)


def test_trial_says_when_a_scale_jumps_and_the_cure_that_it_names_works(run, capsys):
    jumpy = PicksAnotherC("Jumpy", BagOfWords("tfidf"), LogisticRegression())
    run.trial("mine", [jumpy, System("Steady", BagOfWords("tfidf"), LogisticRegression())])
    said = capsys.readouterr().out
    assert "Jumpy change their scale" in said and 'Calibrated("Jumpy", system)' in said and "Steady" not in said
    assert not jump_in(run.score(Calibrated("Cured", jumpy)))
