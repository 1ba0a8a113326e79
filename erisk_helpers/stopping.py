"""A policy that alerts when that is expected to cost less ERDE than reading on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from .arithmetic import log_odds, ratio
from .checks import InputError, one_of
from .corpus import CHUNKS
from .measures import lateness

GRID = np.linspace(-12, 12, 481)  # the log-odds at which the rule is solved
PATIENCE = 1e-3  # waiting must be expected to save at least this share of a miss
TOO_LATE = 5  # this many writings after the deadline, a correct alert costs 99% of a miss


@dataclass
class ExpectedCost:
    """Backward induction over the steps, for calibrated scores whose log-odds take a Gaussian walk.

    It serves ERDE and nothing else: once an alert would be late it stays silent, however sure it is. Never use it
    on real people. The writings read say only what ERDE will charge, and never how likely a subject is to be positive.

    Args:
        o: ERDE's deadline, in writings.
        delays: Plan with each subject's "own" chunk size, or with the training subjects' "median".
    """

    o: int = 50
    delays: str = "own"
    name = "expected cost"

    def fit(self, scores: pd.DataFrame) -> Self:
        """Learn how far a score moves in one step, from other subjects' labelled `scores`. Returns this policy."""
        one_of("delays", self.delays, "own", "median")
        self.by_writing_ = "by" in scores and scores["by"].iloc[0] == "writing"
        steps = range(1, (self.o + TOO_LATE if self.by_writing_ else CHUNKS) + 1)
        paths = scores.assign(odds=log_odds(scores["score"])).pivot(index="subject", columns="step")
        odds = paths["odds"].reindex(columns=steps)
        self.variances_ = odds.diff(axis="columns").var(ddof=0).ffill().fillna(0).to_numpy()[1:] + 1e-3
        self.false_alarm_ = paths["label"][1].mean()
        self.median_read_ = paths["read"].median().reindex(steps).to_numpy()
        # Writing by writing, a history may end at any step. Where no one was seen so far, we take it to go on.
        still_there = odds.count().to_numpy()
        self.ending_ = np.where(still_there[1:] > 0, 1 - ratio(still_there[1:], still_there[:-1]), 0)
        self.moves_ = [moves(variance) for variance in self.variances_]
        return self

    def alerting(self, p: np.ndarray, delay: np.ndarray) -> np.ndarray:
        """Return the expected cost of an alert at probability `p`, after `delay` writings."""
        return p * lateness(delay, self.o) + (1 - p) * self.false_alarm_

    def waiting(self, per_step: np.ndarray) -> np.ndarray:
        """Return the expected cost of reading on and then acting well, by writings `per_step`, step and grid point."""
        p, steps = expit(GRID), len(self.variances_) + 1
        costs = np.empty((len(per_step), steps, len(GRID)))
        costs[:, -1] = p  # after the last step, to wait is to miss
        for step in range(steps - 1, 0, -1):
            best_next = np.minimum(self.alerting(p, per_step[:, None] * (step + 1)), costs[:, step])
            ends = self.ending_[step - 1]
            costs[:, step - 1] = ends * p + (1 - ends) * (best_next @ self.moves_[step - 1].T)
        return costs

    def alerts(self, scores: pd.DataFrame) -> np.ndarray:
        """Return whether an alert pays, at each row of `scores`."""
        if not hasattr(self, "variances_"):
            raise InputError("ExpectedCost must first learn from labelled scores, with fit(scores).")
        step, read = scores["step"].to_numpy(), scores["read"].to_numpy()
        if self.delays == "median" and not self.by_writing_:
            read = self.median_read_[step - 1]
        # Coming delays are foreseen from the first step alone, so nothing here looks ahead.
        sizes, size = np.unique(read[np.arange(len(step)) - step + 1], return_inverse=True)
        at = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, log_odds(scores["score"]))
        waiting = self.waiting(sizes)[size, np.minimum(step - 1, len(self.variances_)), at]
        p = expit(GRID[at])
        # A near tie with waiting goes to the alert, if that beats saying negative.
        return self.alerting(p, read) < np.minimum(waiting + PATIENCE, p)


def moves(variance: float) -> np.ndarray:
    """Return the chance of moving from each point of the grid to each other, in one step with this `variance`.

    To stay calibrated, Gaussian steps must drift by half their variance: up for a positive, down for a negative.
    """
    step, p = GRID - GRID[:, None], expit(GRID)[:, None]
    up, down = (softmax(-((step - drift) ** 2) / (2 * variance), axis=1) for drift in (variance / 2, -variance / 2))
    return p * up + (1 - p) * down
