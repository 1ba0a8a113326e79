"""A policy turns scores into one decision for each subject. It reads no text and never looks ahead.

All that it needs is `alerts(scores)`, which says whether to alert at each row. One that learns also has `fit(scores)`.
Its attributes are its parameters, and its identity in a table. What it learns goes in attributes that end in `_`.
"""

from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from .corpus import CHUNKS, Mask
from .errors import InputError, one_of, whole_number
from .estimators import Estimator, parameters
from .measures import lateness, log_odds
from .tables import Decisions, Scores, in_order, of_stage

CERTAIN = 0.9995  # the lowest score that prints as 1.000, which is how we read the paper's "p = 1"
GRID = np.linspace(-12, 12, 481)  # the log-odds at which `ExpectedCost` is solved
PATIENCE = 1e-3  # waiting must be expected to save at least this share of a miss
TOO_LATE = 5  # this many writings after the deadline, a correct alert costs 99% of a miss


@dataclass(unsafe_hash=True)
class FirstAlert(Estimator):
    """The papers' dynamic policy: alert at the first score that reaches a threshold, or say negative at the end.

    Args:
        threshold: From 0 to 1.
        chunk: A deadline, at which reading stops.
        certain: A threshold of 1 is met by any score from this one up.
        earliest: Give no alert before this step.
        in_a_row: Alert only when this many scores in a row reach the threshold. An empty chunk does not count.
        latest: Give no alert after this step. That can suit an ERDE, and never suits a person.

    >>> scores = pd.DataFrame({"subject": "A", "step": [1, 2, 3], "score": [0.2, 0.7, 0.4]})
    >>> decide(scores, FirstAlert(0.6))[["step", "alert"]]
       step  alert
    0     2   True
    """

    threshold: float
    chunk: int | None = None
    certain: float = CERTAIN
    earliest: int = 1
    in_a_row: int = 1
    latest: int | None = None
    name = "dynamic"

    def __post_init__(self) -> None:
        if not isinstance(self.threshold, Real) or not 0 <= self.threshold <= 1:
            raise InputError(f"A threshold is a probability from 0 to 1, not {self.threshold!r}.")
        one_of("chunk", self.chunk, None, *range(1, CHUNKS + 1))
        whole_number("earliest", self.earliest, 1)
        whole_number("in_a_row", self.in_a_row, 1)

    def alerts(self, scores: Scores) -> Mask:
        """Return whether the rule is met at each row of `scores`."""
        step = np.asarray(scores["step"])
        high = np.asarray(scores["score"]) >= (self.certain if self.threshold == 1 else self.threshold)
        alerts = high & (step >= self.earliest)
        if self.in_a_row > 1:
            alerts &= run_lengths(high, step, np.asarray(scores.get("read", step))) >= self.in_a_row
        return alerts if self.latest is None else alerts & (step <= self.latest)

    def __str__(self) -> str:
        return describe(self)


def run_lengths(high: Mask, step: np.ndarray, read: np.ndarray) -> np.ndarray:
    """Return, at each row, how many steps have brought a writing since the subject's last score that was not `high`."""
    is_first = step == 1
    brings_a_writing = np.where(is_first, read, np.diff(read, prepend=0)) > 0
    so_far = brings_a_writing.cumsum()
    before_the_run = np.where(high, (so_far - brings_a_writing) * is_first, so_far)
    return so_far - np.maximum.accumulate(before_the_run)


class AtChunk(FirstAlert):
    """The papers' static policy: everyone is decided at one `chunk`, by whether the score reaches a `threshold`.

    >>> scores = pd.DataFrame({"subject": "A", "step": [1, 2, 3], "score": [0.9, 0.2, 0.9]})
    >>> decide(scores, AtChunk(2, 0.6))[["step", "alert"]]
       step  alert
    0     2  False
    """

    name = "static"

    def __init__(self, chunk: int, threshold: float, certain: float = CERTAIN) -> None:
        super().__init__(threshold, chunk, certain)

    def alerts(self, scores: Scores) -> Mask:
        """Return whether each row of `scores` is at our chunk, and reaches the threshold."""
        return super().alerts(scores) & (scores["step"].to_numpy() == self.chunk)


PLAIN = (FirstAlert, AtChunk)  # these are known to take each history on its own, and in order


def threshold_of(policy: Any) -> float | None:
    """Return a `policy`'s threshold, if it has one that is a number."""
    threshold = getattr(policy, "threshold", None)
    return float(threshold) if isinstance(threshold, Real) else None


def deadline_of(policy: Any) -> int | None:
    """Return the chunk at which a `policy` stops reading. Only a `FirstAlert` has one."""
    return policy.chunk if isinstance(policy, FirstAlert) else None


def in_words(policy: Any, certain: float = CERTAIN) -> list[str]:
    """Return a `policy`'s name, and then each parameter that is not at its default, but its threshold and deadline.

    `certain` is the usual meaning of "p = 1", which goes without saying.
    """
    kind, own = type(policy), parameters(policy)
    words = [own.pop("name", vars(kind).get("name", kind.__name__))]
    defaults = {name: parameter.default for name, parameter in signature(kind).parameters.items()}
    if threshold_of(policy) is not None:
        defaults["threshold"] = policy.threshold
    if isinstance(policy, FirstAlert):
        defaults |= {"chunk": policy.chunk, "certain": certain if policy.threshold == 1 else policy.certain}
    for name, value in own.items():
        if repr(value) != repr(defaults.get(name, getattr(kind, name, None))):
            whole = value.tolist() if hasattr(value, "tolist") else value  # NumPy prints arrays rounded and cut short
            words.append(f"{name.replace('_', ' ')} = {whole}")
    return words


def identity_of(policy: Any, certain: float = CERTAIN) -> dict:
    """Return the columns that tell a `policy` from every other in a table. Together they hold all its parameters."""
    chunk, threshold = np.float64(deadline_of(policy)), np.float64(threshold_of(policy))
    return {"policy": ", ".join(in_words(policy, certain)), "chunk": chunk, "threshold": threshold}


def describe(policy: Any) -> str:
    """Return a `policy` in words, with all its parameters."""
    words = in_words(policy)
    if chunk := deadline_of(policy):
        words.insert(1, f"chunk {chunk}")
    if (threshold := threshold_of(policy)) is not None:
        shown = f"{threshold:.4g}"
        if shown == "1":
            shown = f"1 − {1 - threshold:.2g}"
        words.insert(1, "p = 1" if threshold == 1 else f"p ≥ {shown}")
    return ", ".join(words)


def alerts_of(policy: Any, scores: Scores) -> Mask:
    """Return any `policy`'s answer at each row of ordered `scores`, checked."""
    answers = np.asarray(policy.alerts(scores))
    alerts = answers.astype(bool, copy=False)
    if alerts.shape != scores["step"].shape or (alerts != answers).any():
        raise InputError(f"The policy '{describe(policy)}' must return True or False for each row of the scores.")
    return alerts


def check_reads_in_order(policy: Any, scores: Scores) -> None:
    """Check that a `policy`'s early answers stay as they are when the later `scores` change or, by writing, go."""
    alerts, step = alerts_of(policy, scores), scores["step"]
    for cut in (1, int(step.median())):
        read = step <= cut
        kept = read | (scores.get("by") != "writing")
        others = scores.assign(score=scores["score"].where(read, 1 - scores["score"]))[kept]
        if len(changes := step[read][alerts_of(policy, others)[read[kept]] != alerts[read]]):
            raise InputError(
                f"The policy '{describe(policy)}' looks ahead: an answer at step {changes.min()} changed with the "
                f"scores after step {cut}. It may use only its own subject's rows up to that step, and no chance."
            )


def stops(scores: Scores, policy: Any, allowed: Any = True) -> tuple[np.ndarray, Mask]:
    """Return the row of ordered `scores` at which a `policy` stops for each subject, and whether that is an alert.

    It may alert only at the rows that are `allowed`.
    """
    step, alerts = np.asarray(scores["step"]), alerts_of(policy, scores) & allowed
    starts = np.flatnonzero(step == 1)
    may_stop = alerts | (step == (deadline_of(policy) or 0))
    may_stop[starts - 1] = True  # each subject's last row
    ends = np.flatnonzero(may_stop)
    rows = ends[ends.searchsorted(starts)]
    return rows, alerts[rows]


def stopping_rows(scores: Scores, policy: Any, allowed: Any = True) -> pd.DataFrame:
    """Return those rows themselves, each with its `alert`. The `policy` is not shown the labels."""
    unlabelled = scores.drop(columns="label", errors="ignore")
    if type(policy) not in PLAIN:
        check_reads_in_order(policy, unlabelled)
    rows, alert = stops(unlabelled, policy, allowed)
    return scores.take(rows).assign(alert=alert).reset_index(drop=True)


def check_is_policy(policy: Any, by: str) -> None:
    """Check that `policy` is a policy, and that it can read `by` this protocol."""
    if isinstance(policy, type) or not hasattr(policy, "alerts"):
        raise InputError(f"A policy is an object with alerts(scores), such as FirstAlert(0.6), unlike {policy!r}.")
    if by == "writing" and deadline_of(policy):
        raise InputError(f"The policy '{describe(policy)}' counts chunks, but these scores are by writing.")


def fit_policy(policy: Any, fold: Scores) -> Any:
    """Return a `policy` as it is or, if it learns, a copy that has learnt from the validation scores of a `fold`."""
    if hasattr(policy, "fit"):
        policy = deepcopy(policy)
        policy.fit(of_stage(fold, "validation"))
    return policy


def decide(scores: Scores, policy: Any, stage: str | None = None) -> Decisions:
    """Apply a policy to scores.

    Args:
        scores: A table of scores, in any order.
        policy: Such as `FirstAlert(0.6)`. One that learns does so from each system's validation scores in each fold.
        stage: Decide only "validation" or "test", and not both.

    Returns:
        A table of decisions: each subject's row at the step where reading stopped, with `alert`.

    >>> scores = pd.DataFrame({"subject": ["A", "A", "B", "B"], "step": [1, 2, 1, 2], "score": [0.9, 0.1, 0.2, 0.3]})
    >>> decide(scores, FirstAlert(0.5))[["subject", "step", "alert"]].to_numpy().tolist()
    [['A', 1, True], ['B', 2, False]]
    """
    scores = in_order(scores)
    check_is_policy(policy, "writing" if np.any(scores.get("by") == "writing") else "chunk")
    return decide_in_order(scores, policy, stage)


def decide_in_order(scores: Scores, policy: Any, stage: str | None = None) -> Decisions:
    """Return what `decide` does, for `scores` that are known to be in order."""
    if type(policy) in PLAIN or "fold" not in scores:
        parts = [stopping_rows(of_stage(scores, stage) if stage else scores, policy)]
    else:
        parts = []
        for _, fold in scores.groupby(["system", "by", "fold"], sort=False):  # so that it meets each subject once
            fitted = fit_policy(policy, fold)
            parts += [
                stopping_rows(of_stage(fold, name), fitted) for name in ([stage] if stage else fold["stage"].unique())
            ]
    stopped = pd.concat(parts, ignore_index=True).drop(columns="score")
    return stopped.assign(**identity_of(policy), setting=describe(policy), selected_on="fixed")


@dataclass
class ExpectedCost(Estimator):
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

    def fit(self, scores: Scores) -> Self:
        """Learn how far a score moves in one step, from other subjects' labelled `scores`. Returns this policy."""
        one_of("delays", self.delays, "own", "median")
        self.by_writing_ = scores.iloc[0].get("by") == "writing"
        steps = range(1, (self.o + TOO_LATE if self.by_writing_ else CHUNKS) + 1)
        paths = scores.assign(odds=log_odds(scores["score"])).pivot(index="subject", columns="step")
        odds = paths["odds"].reindex(columns=steps)
        variances = odds.diff(axis="columns").var(ddof=0).ffill().fillna(0) + 1e-3
        self.moves_ = list(map(moves, variances.iloc[1:]))
        self.false_alarm_ = paths["label"][1].mean()
        self.median_read_ = paths["read"].median().reindex(steps).to_numpy()
        # Writing by writing, a history may end at any step. Where no one was seen so far, we take it to go on.
        still_there = odds.count()
        self.ending_ = -still_there.where(still_there > 0).pct_change().fillna(0).to_numpy()
        return self

    def alerting(self, p: np.ndarray, delay: np.ndarray) -> np.ndarray:
        """Return the expected cost of an alert at probability `p`, after `delay` writings."""
        return p * lateness(delay, self.o) + (1 - p) * self.false_alarm_

    def waiting(self, per_step: np.ndarray) -> np.ndarray:
        """Return the expected cost of reading on and then acting well, by writings `per_step`, step and grid point."""
        p, steps = expit(GRID), len(self.moves_) + 1
        costs = np.empty((len(per_step), steps, len(GRID)))
        costs[:, -1] = p  # after the last step, to wait is to miss
        for step in range(steps - 1, 0, -1):
            best_next = np.minimum(self.alerting(p, per_step[:, None] * (step + 1)), costs[:, step])
            ends = self.ending_[step]
            costs[:, step - 1] = ends * p + (1 - ends) * (best_next @ self.moves_[step - 1].T)
        return costs

    def alerts(self, scores: Scores) -> Mask:
        """Return whether an alert pays, at each row of `scores`."""
        if not hasattr(self, "moves_"):
            raise InputError("ExpectedCost must first learn from labelled scores, with fit(scores).")
        step, read = scores["step"].to_numpy(), scores["read"].to_numpy()
        if self.delays == "median" and not self.by_writing_:
            read = self.median_read_[step - 1]
        # Coming delays are foreseen from the first step alone, so nothing here looks ahead.
        sizes, size = np.unique(read[np.arange(len(step)) - step + 1], return_inverse=True)
        at = np.searchsorted((GRID[1:] + GRID[:-1]) / 2, log_odds(scores["score"]))
        waiting = self.waiting(sizes)[size, np.minimum(step - 1, len(self.moves_)), at]
        p = expit(GRID[at])
        # A near tie with waiting goes to the alert, if that beats saying negative.
        return self.alerting(p, read) < np.minimum(waiting + PATIENCE, p)


def moves(variance: float) -> np.ndarray:
    """Return the chance of moving from each point of the grid to each other, in one step with this `variance`.

    To stay calibrated, Gaussian steps must drift by half their variance: up for a positive, down for a negative.
    """
    up = softmax(-((GRID - GRID[:, None] - variance / 2) ** 2) / (2 * variance), axis=1)
    down, p = np.flip(up), expit(GRID)[:, None]
    return p * up + (1 - p) * down
