"""A policy turns scores into one decision per subject. It sees no text and never looks ahead.

Scores come as a table in which each case (a subject in one fold and stage) is a run of rows from step 1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .choices import Choices
from .corpus import CHUNKS
from .errors import InputError, one_of

THRESHOLDS = (0.6, 0.7, 0.8, 0.9, 1.0)
CASE = ["fold", "stage", "subject"]


@dataclass(frozen=True)
class FirstAlert:
    """The papers' dynamic policy: alert at the first score that reaches the threshold, or say negative last.

    With `chunk`, the deadline, reading stops there. A threshold of 1 is met by any score from `certain` up.
    """

    threshold: float
    chunk: int | None = None
    certain: float = Choices.certain
    name = "dynamic"

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError(f"A threshold is a probability from 0 to 1, not {self.threshold}.")
        one_of("chunk", self.chunk, None, *range(1, CHUNKS + 1))

    def alerts(self, scores: pd.DataFrame) -> np.ndarray:
        return scores["score"].to_numpy() >= (self.certain if self.threshold == 1 else self.threshold)

    def __str__(self) -> str:
        rule = "p = 1" if self.threshold == 1 else f"p ≥ {self.threshold:g}"
        return f"{self.name}, {rule}" + (f", chunk {self.chunk}" if self.chunk else "")


class AtChunk(FirstAlert):
    """The papers' static policy: everyone is decided at one chunk."""

    name = "static"

    def __init__(self, chunk: int, threshold: float, certain: float = Choices.certain) -> None:
        super().__init__(threshold, chunk, certain)

    def alerts(self, scores: pd.DataFrame) -> np.ndarray:
        return super().alerts(scores) & (scores["step"].to_numpy() == self.chunk)


def paper_policies(certain: float = Choices.certain, by: str = "chunk") -> list[FirstAlert]:
    """Every policy that the TVT paper tries, in the order that breaks ties."""
    chunks = range(1, CHUNKS + 1) if by == "chunk" else []
    dynamic = [FirstAlert(threshold, certain=certain) for threshold in THRESHOLDS]
    return dynamic + [AtChunk(chunk, threshold, certain) for chunk in chunks for threshold in THRESHOLDS]


def stops(scores: pd.DataFrame, policy: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each case, the row at which reading stops, and whether that is an alert."""
    step, alerts = scores["step"].to_numpy(), policy.alerts(scores)
    ends = np.flatnonzero(alerts | np.append(step[1:] == 1, True) | (step == (policy.chunk or 0)))
    rows = ends[np.searchsorted(ends, np.flatnonzero(step == 1))]
    return rows, alerts[rows]


def decide(scores: pd.DataFrame, policy: Any, selected_on: str = "fixed") -> pd.DataFrame:
    """One row a case: the step at which it was decided, the writings read by then, and the alert."""
    rows, alert = stops(scores, policy)
    return scores.iloc[rows][["system", "origin", *CASE, "by", "step", "read"]].assign(
        alert=alert,
        policy=policy.name,
        chunk=float(policy.chunk or np.nan),
        threshold=float(policy.threshold),
        setting=str(policy),
        selected_on=selected_on,
    )
