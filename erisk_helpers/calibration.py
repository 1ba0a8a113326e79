"""Turn any system's scores into honest probabilities, learnt from subjects that it did not train on."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .corpus import Corpus
from .splits import inner_folds

SURE = 1e-9


def log_odds(scores: Any) -> np.ndarray:
    return logit(np.clip(np.asarray(scores), SURE, 1 - SURE))


class Calibrated:
    """Cross-validate a system on the training subjects, and map its scores to the share of positives there.

    `held_out_` holds the training subjects' calibrated scores, from which a policy can learn.
    """

    def __init__(self, name: str, system: Any, seed: int = 0, origin: str = "workbook") -> None:
        self.name, self.system, self.seed, self.origin = name, system, seed, origin

    def fit(self, train: Corpus) -> Self:
        self.system_, self.labels_ = deepcopy(self.system).fit(train), train.subjects["label"]
        self.inner_ = [(deepcopy(self.system).fit(rest), held) for rest, held in inner_folds(train, self.seed)]
        self.curves_: dict[str, Curve] = {}
        self.held_out_ = self._curve("chunk").held_out
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        return self._curve(by).apply(self.system_.score(corpus, by))

    def _curve(self, by: str) -> "Curve":
        if by not in self.curves_:
            scores = pd.concat(system.score(held, by) for system, held in self.inner_)
            self.curves_[by] = Curve(scores.sort_index(), self.labels_)
        return self.curves_[by]


class Curve:
    """A logistic curve whose intercept and slope are straight lines in log(step).

    That is four numbers for all the steps, which a few dozen positives can afford.
    """

    def __init__(self, scores: pd.Series, labels: pd.Series) -> None:
        step = scores.index.get_level_values("step").to_numpy()
        # Past the first 50 writings take only every 50th, or the longest histories would decide it all.
        sample = scores[(step <= 50) | (step % 50 == 0)]
        self.centre = log_odds(sample).mean(), np.log(sample.index.get_level_values("step").to_numpy()).mean()
        self.model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
        self.model.fit(self._design(sample), labels.loc[sample.index.get_level_values("subject")].to_numpy())
        self.held_out = self.apply(scores)

    def apply(self, scores: pd.Series) -> pd.Series:
        return pd.Series(self.model.predict_proba(self._design(scores))[:, 1], scores.index, name="score")

    def _design(self, scores: pd.Series) -> np.ndarray:
        raw = log_odds(scores) - self.centre[0]
        time = np.log(scores.index.get_level_values("step").to_numpy()) - self.centre[1]
        return np.column_stack([raw, time, raw * time])
