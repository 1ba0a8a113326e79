"""The systems that a new method is expected to beat.

`Ran`, `Min`, `Never` and `Oracle` decide at once. `LengthOnly` and `DateOnly` read no text, so a system that cannot
beat them has gained nothing by reading. SS3 and a tuned logistic regression are what a reviewer asks for today.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .bow import BagOfWords
from .corpus import CHUNKS, Corpus, Effects, Steps, StepScores, check_corpus
from .counts import term_counts
from .errors import InputError
from .estimators import Estimator
from .measures import ratio
from .policies import FirstAlert, decide
from .representation import KnownTerms, training_words
from .splits import Folds
from .systems import System, fit_each_chunk, score_each_chunk
from .tables import TRIVIAL, Decisions
from .tuning import Tuned


def trivial_decisions(folds: Folds, by: str, seed: int) -> Decisions:
    """Return the decisions of four baselines in some `folds`, at the first step `by` "chunk" or "writing".

    `Ran` tosses a coin with this `seed`, `Min` alerts on everyone, and `Never` on no one. `Oracle` knows the labels.
    """
    steps = folds.labelled(folds.steps(by)).assign(origin="baseline")
    coin = np.random.default_rng(seed).integers(2, size=len(steps))
    answers = zip(TRIVIAL, [coin, 1, 0, steps["label"]], strict=True)
    scores = pd.concat(steps.assign(system=name, score=answer).query("step == 1") for name, answer in answers)
    return decide(scores, FirstAlert(0.5)).assign(
        policy="static", chunk=1.0 if by == "chunk" else np.nan, threshold=np.nan, setting=f"decided at {by} 1"
    )


class LengthOnly(Estimator):
    """A system that knows only how many writings have been read. A chunk's size gives away the total."""

    name = "Length"
    origin = "baseline"
    shareable = True

    def fit(self, train: Corpus) -> Self:
        """Fit a logistic curve for each chunk to `train`, and return this system."""
        self.models_ = fit_each_chunk(LogisticRegression(), self._lengths(train), train.labels)
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return a probability at each (subject, step). It reads `by` "chunk" only."""
        if by != "chunk":
            raise InputError("Length needs chunks. Writing by writing, everyone has read the same number.")
        return score_each_chunk(self.models_, self._lengths(corpus))

    def _lengths(self, corpus: Corpus) -> pd.DataFrame:
        check_corpus(corpus)
        return np.log1p(corpus.steps()).to_frame()


class DateOnly(Estimator):
    """A system that knows only the date of a subject's first writing. With no dates, it scores everyone alike."""

    name = "Date"
    origin = "baseline"
    shareable = True

    def fit(self, train: Corpus) -> Self:
        """Fit a logistic curve to the first dates in `train`, and return this system."""
        unknown_as_usual = SimpleImputer(strategy="median", keep_empty_features=True)
        self.model_ = make_pipeline(unknown_as_usual, StandardScaler(), LogisticRegression())
        self.model_.fit(first_days(train).to_frame(), train.labels)
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return a probability at each (subject, step), `by` "chunk" or "writing". It never changes."""
        days, read = first_days(corpus), corpus.steps(by)
        # A release may leave a first chunk empty, and then no date has been read yet.
        known = days.reindex(read.index, level="subject").where(read > 0)
        return pd.Series(self.model_.predict_proba(known.to_frame())[:, 1], read.index, name="score")


def first_days(corpus: Corpus) -> pd.Series:
    """Return the date of each subject's first writing, in days since 1970, or NaN if it has none."""
    check_corpus(corpus)
    first = corpus.source.first_writings[corpus.subjects.index]
    dates = corpus.source.writings["date"].take(first).set_axis(first.index)
    return (dates - np.datetime64(0, "us")) / np.timedelta64(1, "D")


@dataclass(eq=False)
class SS3(Estimator):
    """Burdisso, Errecalde and Montes-y-Gómez's classifier, with the defaults of their package, pyss3.

    Each word has a value for each class, and a subject's confidence in a class is the sum of its words' values. The
    score is the positive class's share of the two, so SS3's own stopping rule is `FirstAlert(0.5)`.

    Args:
        s: Smoothness: the power to which a word's relative frequency is raised.
        l: Significance: how far a word must stand out in one class to count.
        p: Sanction: how much a word loses for standing out in the other class too.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> SS3().fit(toy).score(toy_corpus([["tired", "good"]]), by="writing").tolist()
    [1.0, 0.5]
    """

    s: float = 0.45
    l: float = 0.5  # noqa: E741 - the paper's names
    p: float = 1
    name = "SS3"
    origin = "baseline"
    memoryless = shareable = True

    def fit(self, train: Corpus) -> Self:
        """Learn each word's value for the negatives and for the positives, and return this system."""
        self.known_ = KnownTerms(train, "word")
        self.training_words_ = training_words(train)
        histories = term_counts(train).matrix(train.prefixes(CHUNKS), self.known_.vocabulary)
        frequency = histories.T @ np.eye(2)[train.labels]  # a row for each word, and a column for each class
        local = ratio(frequency * (frequency > 1), frequency.max(axis=0)) ** self.s

        lower = local.min(axis=1, keepdims=True)
        spread = np.maximum(lower, 0.03 / self.l)
        is_stop_word = (lower >= 0.3) | (lower > 0.09) & (spread <= 0.1)
        significance = expit(6 * (local - lower) / (self.l * spread) - 6) * (frequency > 0) * ~is_stop_word
        in_the_other_class = significance[:, ::-1]
        values = local * significance * ((1 - in_the_other_class) / (1 + in_the_other_class)) ** self.p
        self.values_ = ratio(values, values.max(axis=0))
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return the positive class's share of the confidence at each (subject, step), `by` "chunk" or "writing"."""
        counts, read = term_counts(corpus), corpus.steps(by)
        confidence = counts.sums(read, self.known_.vocabulary, self.values_)
        return pd.Series(ratio(confidence[:, 1], confidence.sum(axis=1)), read.index, name="score")

    def term_effects(self, corpus: Corpus, read: Steps) -> Effects:
        """Return what each word of each prefix in `read` adds to the positive class's lead in confidence."""
        rows = term_counts(corpus).matrix(read, self.known_.vocabulary)
        return self.known_.named(rows * (self.values_ @ [-1, 1]))


def tuned_lr(seed: int = 0) -> Tuned:
    """Return "Tuned LR": tf-idf with a logistic regression, whose `C` is chosen on the training subjects.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> (tuned_lr().fit(toy).score(toy_corpus([["good", "tired tired"]]), by="writing") > 0.5).tolist()
    [False, True]
    """
    logistic = LogisticRegression(class_weight="balanced", solver="newton-cg")
    system = System("Tuned LR", BagOfWords("log-tfidf", min_subjects=2), logistic)
    return Tuned(system, {"C": [0.1, 1, 10, 100]}, seed, origin="baseline", standardise=True)
