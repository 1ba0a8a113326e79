"""Turn any system's scores into calibrated probabilities, learnt from subjects that it did not train on."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .corpus import Corpus, Steps, StepScores
from .errors import InputError
from .estimators import Estimator
from .measures import log_odds, ratio
from .representation import training_words
from .splits import inner_folds
from .systems import fitted_copy, is_memoryless, scores_at, scores_of

EARLY = 50  # later than this only every 50th writing counts, or the longest histories would decide it all
SLOWEST = 500  # the most writings that it may take for a mean to earn half of its final trust


class Curve(Estimator):
    """A logistic curve whose intercept and slope are straight lines in log(step).

    That is four numbers for all the steps, which a few dozen positives can afford. It does not use `read`.
    """

    shareable = True

    def fit(self, scores: StepScores, read: Steps, labels: np.ndarray) -> Self:
        """Learn from `scores`, indexed by (subject, step), and the label of each. Returns this curve."""
        self.centre_ = self._inputs(scores).mean(axis=1, keepdims=True)
        self.model_ = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(self._design(scores), labels)
        return self

    def apply(self, scores: StepScores, read: Steps) -> StepScores:
        """Return the probability that goes with each of the `scores`."""
        return pd.Series(self.model_.predict_proba(self._design(scores))[:, 1], scores.index, name="score")

    def _inputs(self, scores: StepScores) -> np.ndarray:
        return np.stack([log_odds(scores), np.log(scores.index.get_level_values("step"))])

    def _design(self, scores: StepScores) -> np.ndarray:
        raw, time = self._inputs(scores) - self.centre_
        return np.column_stack([raw, time, raw * time])


class Evidence(Estimator):
    """Bayes's rule for a score that is a mean over writings, so that a probability means the same at every step.

    Each subject has a level, which is normal around its class's, and each writing is that level plus noise. A mean
    of k writings then has the variance `between_ + within_ / k`, and is trusted more as k grows. That is all that k
    does: a mean halfway between the classes gives the prior, however long the history.
    """

    shareable = True

    def fit(self, scores: StepScores, read: Steps, labels: np.ndarray) -> Self:
        """Learn from `scores` in order of (subject, step), and the writings `read` and label of each."""
        rows = pd.DataFrame({"mean": log_odds(scores), "read": read, "label": labels})[read > 0]
        by_subject = rows.groupby("subject")
        last, own_last = by_subject.last(), by_subject.transform("last")
        levels = last.groupby("label")["mean"].mean()
        self.prior_ = last["label"].mean()
        self.halfway_ = levels.mean()

        # The means of a subject's first k and first n writings differ with the variance within_ * (1/k - 1/n).
        drift = rows["mean"] - own_last["mean"]
        self.within_ = float(ratio((drift**2).sum(), (1 / rows["read"] - 1 / own_last["read"]).sum()))
        spread = ((last["mean"] - last["label"].map(levels)) ** 2).mean()
        self.between_ = max(spread - (self.within_ / last["read"]).mean(), self.within_ / SLOWEST)

        # A gap below its standard error is noise, and must not turn the ranking upside down.
        standard_error = np.sqrt((spread / last["label"].value_counts()).sum())
        self.gap_ = max(levels[1] - levels[0], standard_error)
        return self

    def apply(self, scores: StepScores, read: Steps) -> StepScores:
        """Return the probability that goes with each of the `scores`, after so many writings `read`."""
        k = read.to_numpy()
        trust = ratio(k, k * self.between_ + self.within_)
        evidence = self.gap_ * (log_odds(scores) - self.halfway_) * trust
        return pd.Series(expit(log_odds(self.prior_) + evidence), scores.index, name="score")


@dataclass(eq=False)
class Calibrated(Estimator):
    """Cross-validate a system on the training subjects, and map its scores to the share of positives there.

    Args:
        name: What tables and files call it.
        system: Anything with `fit` and `score`.
        seed: For splitting the training subjects into folds.
        origin: As for `System`.
        curve: How a score becomes a probability: `Curve()`, which suits any system and is the default, or
            `Evidence()` for one whose log-odds are a mean over the writings read.

    >>> corpus = simulate(size=0.1, longest=20)
    >>> scores = Calibrated("Length, calibrated", LengthOnly()).fit(corpus).score(corpus)
    >>> bool(abs(scores.mean() - corpus.labels.mean()) < 0.02)  # the mean score is near the share of positives
    True
    """

    name: str
    system: Any
    seed: int = 0
    origin: str = "user"
    curve: Curve | Evidence | None = None
    shareable = True

    def fit(self, train: Corpus) -> Self:
        """Fit the system to `train`, and a curve for each protocol. Returns this system."""
        self.training_words_ = training_words(train)
        folds = [(fitted_copy(self.system, rest), held.unlabelled()) for rest, held in inner_folds(train, self.seed)]
        self.system_ = fitted_copy(self.system, train)
        scores = {"chunk": pd.concat(scores_of(*fold) for fold in folds)}
        with suppress(InputError):  # some systems only read by chunk, and say so when asked to score
            scores["writing"] = pd.concat(scores_at(system, held, sampled_writings(held)) for system, held in folds)

        self.curves_ = {}
        for by, raw in scores.items():
            read, raw = train.steps(by).align(raw, join="inner")
            self.curves_[by] = copy(self.curve or Curve()).fit(raw, read, train.labels_at(read))
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return the calibrated probability at each (subject, step), `by` "chunk" or "writing"."""
        raw = scores_of(self.system_, corpus, by)
        if by not in self.curves_:
            raise InputError(
                f"{self.name} is not calibrated by {by}: its system could not score the training subjects so."
            )
        return self.curves_[by].apply(raw, corpus.steps(by))

    @property
    def memoryless(self) -> bool:
        """Whether its system can score some steps without the others."""
        return is_memoryless(self.system_)


def sampled_writings(corpus: Corpus) -> Steps:
    """Return the steps by writing on which a curve is learnt."""
    read = corpus.steps("writing")
    return read[(read <= EARLY) | (read % EARLY == 0)]
