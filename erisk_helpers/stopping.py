"""The policy of notebook 09: alert when that is expected to cost less ERDE than reading on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from .calibration import log_odds
from .corpus import CHUNKS
from .errors import one_of
from .measures import lateness

GRID = np.linspace(-12, 12, 481)  # the log-odds at which the rule is solved
PATIENCE = 1e-3  # waiting must be expected to save at least this share of a miss


@dataclass
class ExpectedCost:
    """Backward induction over the chunks, for calibrated scores whose log-odds take a Gaussian walk.

    The writings read say only what ERDE will charge, and never how likely a subject is to be positive.
    With `delays="median"`, everyone is taken to have the training subjects' median chunk size.
    """

    o: int = 50
    delays: str = "own"
    name = "expected cost"
    chunk, threshold = None, np.nan

    def fit(self, held_out: pd.DataFrame) -> Self:
        """Learn the size of the walk's steps from the training subjects' labelled, held-out scores."""
        one_of("delays", self.delays, "own", "median")
        self.variances_ = np.diff(log_odds(held_out["score"]).reshape(-1, CHUNKS)).var(axis=0) + 1e-3
        self.false_alarm_ = held_out["label"].mean()
        self.median_read_ = np.median(held_out["read"].to_numpy().reshape(-1, CHUNKS), axis=0)
        return self

    def alerting(self, p: np.ndarray, delay: np.ndarray) -> np.ndarray:
        return p * lateness(delay, self.o) + (1 - p) * self.false_alarm_

    def waiting(self, per_chunk: np.ndarray) -> np.ndarray:
        """The expected cost of reading on and then acting well, by chunk size, chunk and grid point."""
        p = expit(GRID)
        costs = np.empty((len(per_chunk), CHUNKS, len(GRID)))
        costs[:, -1] = p  # after the last chunk, to wait is to miss
        for chunk in range(CHUNKS - 1, 0, -1):
            best_next = np.minimum(self.alerting(p, per_chunk[:, None] * (chunk + 1)), costs[:, chunk])
            costs[:, chunk - 1] = best_next @ moves(self.variances_[chunk - 1]).T
        return costs

    def alerts(self, scores: pd.DataFrame) -> np.ndarray:
        read = scores["read"].to_numpy().reshape(-1, CHUNKS)
        if self.delays == "median":
            read = np.tile(self.median_read_, (len(read), 1))
        # Coming delays are foreseen from the first chunk alone, so nothing here looks ahead.
        sizes, size = np.unique(read[:, 0], return_inverse=True)
        at = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, log_odds(scores["score"])).reshape(-1, CHUNKS)
        waiting = self.waiting(sizes)[size[:, None], np.arange(CHUNKS), at]
        return self.pays(expit(GRID[at]), read, waiting).ravel()

    def pays(self, p: np.ndarray, delay: np.ndarray, waiting: np.ndarray) -> np.ndarray:
        """A near tie with waiting goes to the alert, provided that it beats saying negative."""
        return self.alerting(p, delay) < np.minimum(waiting + PATIENCE, p)

    def boundaries(self, per_chunk: np.ndarray) -> np.ndarray:
        """For each chunk size and chunk, the lowest probability that alerts, or NaN if none does."""
        delays = np.outer(per_chunk, np.arange(1, CHUNKS + 1))[:, :, None]
        pays = self.pays(expit(GRID), delays, self.waiting(per_chunk))
        return np.where(pays.any(axis=2), expit(GRID[pays.argmax(axis=2)]), np.nan)

    def __str__(self) -> str:
        return f"{self.name}, {self.delays} delays"


def moves(variance: float) -> np.ndarray:
    """The chance of each move on the grid.

    To stay calibrated, Gaussian steps must drift by half their variance: up for a positive, down for a negative.
    """
    step, p = GRID - GRID[:, None], expit(GRID)[:, None]
    up, down = (softmax(-((step - drift) ** 2) / (2 * variance), axis=1) for drift in (variance / 2, -variance / 2))
    return p * up + (1 - p) * down
