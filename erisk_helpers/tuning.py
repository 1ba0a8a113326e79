"""Choose any system's parameters by cross-validation among its training subjects."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import ParameterGrid

from .corpus import Corpus, StepScores
from .estimators import Estimator, with_parameters
from .measures import log_odds, ratio, roc_area
from .representation import training_words
from .splits import inner_folds
from .systems import fitted_copy, is_memoryless, scores_of


@dataclass(eq=False)
class Tuned(Estimator):
    """A system that takes the parameters in a grid that have the best AUC on its training subjects.

    The whole system, its representation included, is fitted anew in each of three folds that keep subjects and groups
    whole. The AUC is over the scores at all ten chunks. `best_params_` has the choice, `best_score_` its AUC,
    and `system_` the final fit.

    Args:
        system: Anything with `name`, `fit` and `score`.
        grid: The values to try, by path, as in `{"representation__f": [0, 2, 4]}`. A name that the system lacks,
            such as "C", is its classifier's. The parameters of a plain class are its constructor's arguments.
        seed: For splitting the training subjects into folds.
        name: What tables and files call it. By default, the system's own.
        origin: As for `System`.
        standardise: Put the log-odds in standard units of the held-out subjects'. A parameter such as `C` stretches
            the scores, and without this a threshold does not survive a second training that picks another value.

    >>> from sklearn.naive_bayes import GaussianNB
    >>> tuned = Tuned(System("TVT-NB", TVT(), GaussianNB()), {"representation__f": [0, 4]}, name="TVT, tuned")
    >>> list(tuned.fit(simulate(size=0.1, longest=20)).best_params_)
    ['representation__f']
    """

    system: Any
    grid: dict[str, list]
    seed: int = 0
    name: str = ""
    origin: str = "user"
    standardise: bool = False
    shareable = True

    def __post_init__(self) -> None:
        self.name = self.name or self.system.name

    def fit(self, train: Corpus) -> Self:
        """Try the grid on `train`, fit the best of it to all of `train`, and return this system."""
        self.training_words_ = training_words(train)
        grid = ParameterGrid(self.grid or {})
        candidates = list(map(self._variant, grid))
        areas, held_out = [], []  # a row for each fold, and a column for each candidate
        for rest, held in inner_folds(train, self.seed, 3):
            if np.ptp(rest.labels):  # a few groups may hold one class only
                unlabelled = held.unlabelled()  # one for all the candidates, so that they can share its features
                held_out.append([scores_of(fitted_copy(own, rest), unlabelled) for own in candidates])
                areas.append([roc_area(held.labels_at(scores), scores) for scores in held_out[-1]])
        means = pd.DataFrame(areas).mean().to_numpy()
        best = means.argmax()
        self.best_score_ = means[best]
        self.best_params_ = grid[best]
        self.system_ = fitted_copy(candidates[best], train)
        odds = log_odds(np.hstack(held_out)[best])
        self.centre_, self.spread_ = odds.mean(), odds.std()
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return the chosen system's probability at each (subject, step), `by` "chunk" or "writing"."""
        scores = scores_of(self.system_, corpus, by)
        if self.standardise:
            scores[:] = expit(ratio(log_odds(scores) - self.centre_, self.spread_))
        return scores

    @property
    def memoryless(self) -> bool:
        """Whether the chosen system can score some steps without the others."""
        return is_memoryless(self.system_)

    def _variant(self, settings: dict) -> Any:
        by_path = {}
        for path, value in settings.items():
            is_classifiers = hasattr(self.system, "classifier") and not hasattr(self.system, path.partition("__")[0])
            by_path[f"classifier__{path}" if is_classifiers else path] = value
        return with_parameters(self.system, by_path)
