"""ERDE, precision, recall and F1, the measures that eRisk added in 2019, and the AUC.

`label`, `alert` and `delay` hold one value for each subject: whether it is positive, whether it was alerted, and how
many writings had been read by then. To measure many sets of decisions at once, give `alert` and `delay` a row for each.
Each row of `weights` says how many times each subject counts, and gets a result of its own: that is how we resample.

A table of decisions has a row for each subject, with those three as columns. `measures_of` measures one, and
`uncertainty.summarise` adds intervals. A writing is a post, and eRisk 2017 sent a history in ten chunks. By chunk, the
default `delay` is counted as that contest's scorer did, in `corpus.official_delay`: of n writings, n // 10 (at least 1)
for each chunk read, up to n, and all n at chunk 10.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from .errors import InputError
from .tables import (
    CASE,
    IDENTITY,
    OUTCOME,
    Decisions,
    Scores,
    check_decisions,
    check_no_one_is_missing,
    in_order,
    of_stage,
    one_protocol,
)

MEASURES = ["erde5", "erde50", "f1", "precision", "recall"]
TIMELINESS = ["latency", "speed", "f_latency"]
LOWER_IS_BETTER = ["erde5", "erde50", "latency"]
AIMS = ("erde5", "erde50", "f1", "f_latency")  # those by which a policy can be chosen
SURE = 1e-9  # how near to 0 or 1 a probability may come, when we take its log-odds

Measures = dict[str, Any]  # for each measure's name, its value or an array of them


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """Return `top / bottom`, and 0 where that is undefined."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.not_equal(bottom, 0))[()]


def log_odds(probabilities: ArrayLike) -> np.ndarray:
    """Return log(p / (1 - p)), kept finite at 0 and 1."""
    p = np.clip(np.asarray(probabilities), SURE, 1 - SURE)
    return np.log(p / (1 - p))


def total(values: Any, weights: Any) -> Any:
    """Add up `values` over the subjects."""
    return np.asarray(values).sum(axis=-1) if weights is None else np.dot(values, weights.T)


def lateness(delay: Any, o: int) -> np.ndarray:
    """Return ERDE's cost of a correct alert after `delay` writings: the logistic function of `delay - o`."""
    return expit(np.asarray(delay, dtype=float) - o)


def erde(label: Any, alert: Any, delay: Any, o: int, weights: Any = None) -> Any:
    """Return Losada and Crestani's early risk detection error with the deadline `o`, in percent.

    It is the mean cost of a subject. A hit costs its `lateness`, a miss 1, a false alarm the share of subjects who are
    positive, and a correct negative nothing. Here is one of each, with the hit just at the deadline:

    >>> float(erde(label=[1, 1, 0, 0], alert=[1, 0, 1, 0], delay=[5, 9, 9, 9], o=5))  # (0.5 + 1 + 2 / 4 + 0) / 4
    50.0
    """
    label, alert = np.asarray(label, dtype=bool), np.asarray(alert, dtype=bool)
    subjects = total(np.ones(len(label)), weights)
    misses = total(label & ~alert, weights)
    false_alarms = total(alert & ~label, weights) * total(label, weights) / subjects  # each costs the positives' share
    late_hits = total((label & alert) * lateness(delay, o), weights)
    return 100 * (misses + false_alarms + late_hits) / subjects


def measure(label: Any, alert: Any, delay: Any, weights: Any = None) -> Measures:
    """Return ERDE5, ERDE50, F1, precision and recall. The last three are 0 where they are undefined.

    >>> float(measure(label=[1, 1, 0, 0], alert=[1, 0, 0, 0], delay=1)["recall"])
    0.5
    """
    alert, _ = np.broadcast_arrays(alert, label)  # one value may stand for everyone's
    hits = total(np.logical_and(label, alert), weights)
    alerts, positives = total(alert, weights), total(label, weights)
    return {
        "erde5": erde(label, alert, delay, 5, weights),
        "erde50": erde(label, alert, delay, 50, weights),
        "f1": ratio(2 * hits, positives + alerts),
        "precision": ratio(hits, alerts),
        "recall": ratio(hits, positives),
    }


def penalty(delay: Any) -> np.ndarray:
    """Return what a correct alert after `delay` writings takes off the speed: 0 at the first, and nearly 1 late."""
    return 2 * expit(0.0078 * (delay - 1)) - 1


def all_measures(label: Any, alert: Any, delay: Any, weights: Any = None) -> Measures:
    """Return what `measure` does, with latency, speed and F-latency (Sadeque, Xu and Bethard, 2018).

    Either `alert` and `delay` may have several rows, or `weights`. With no correct alert, latency and speed are NaN.
    """
    found, label = measure(label, alert, delay, weights), np.asarray(label, dtype=bool)
    hits = np.asarray(alert)[..., label] * (1 if weights is None else weights[:, label])
    middle = middle_values(np.asarray(delay)[..., label], hits)
    speed = 1 - penalty(middle).mean(axis=0)
    return found | {"latency": middle.mean(axis=0), "speed": speed, "f_latency": np.nan_to_num(found["f1"] * speed)}


def measures_of(decisions: Decisions) -> pd.Series:
    """Return `all_measures` for the `decisions` of one system under one setting."""
    return pd.Series(all_measures(*decisions[OUTCOME].to_numpy(float).T))


def middle_values(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the two middle `values` of each row, when each is repeated so many `times`. Their mean is the median."""
    so_far = np.take_along_axis(times, np.broadcast_to(values.argsort(), times.shape), axis=-1).cumsum(axis=-1)
    share = ratio(so_far, so_far[..., -1:])
    # The first value at which half is reached, and the first at which it is passed. NaN if there is none.
    candidates = np.where([share >= 0.5, share > 0.5], np.sort(values), np.nan)
    return np.fmin.reduce(candidates, axis=-1, initial=np.nan)


def ranking(label: Any, score: Any, weights: Any = None) -> Measures:
    """Return P@10, NDCG@10 and NDCG@100 as the eRisk lab computes them, for subjects ranked by `score`.

    Each row of `weights` says how often each subject counts, and gets a value of its own. Subjects with one score
    share their gains, which is the mean over all their orders. With no positive, NDCG is NaN.
    """
    counts = pd.DataFrame(np.ones(len(label)) if weights is None else weights.T, dtype=int)
    best_first = -np.asarray(score, dtype=float)
    sizes = counts.groupby(best_first).sum().to_numpy()  # a row for each distinct score
    positives = counts.mul(np.asarray(label, dtype=int), axis="index").groupby(best_first).sum().to_numpy()

    def gain(worth_of_places: np.ndarray) -> np.ndarray:
        worth_so_far = np.append(0, worth_of_places.cumsum()).take(sizes.cumsum(axis=0), mode="clip")
        return (ratio(positives, sizes) * np.diff(worth_so_far, axis=0, prepend=0)).sum(axis=0)

    found = {"p@10": gain(np.ones(10)) / 10}
    for k in (10, 100):
        worth = 1 / np.log2([2, *range(2, k + 1)])  # places 1 and 2 both count in full
        ideal = np.append(np.nan, worth.cumsum()).take(positives.sum(axis=0), mode="clip")
        found[f"ndcg@{k}"] = gain(worth) / ideal
    return found


def headline(decisions: Decisions, aim: str = "erde50") -> Decisions:
    """Return the test `decisions` of one setting for each system and protocol, none picked on the test set.

    That is the policy chosen on validation for the `aim`, or else a fixed one, or else one chosen for another aim.
    """
    fair = of_stage(decisions, "test").query("selected_on != 'test'")
    if_chosen = np.where(fair.get("aim", aim) == aim, 0, 2)
    preference = np.where(fair["selected_on"] == "validation", if_chosen, 1)
    settings = fair[IDENTITY].assign(preference=preference).sort_values(["preference", *IDENTITY])
    return fair.merge(settings[IDENTITY].drop_duplicates(["system", "by"]))


def causes(decisions: Decisions, o: int = 50) -> pd.DataFrame:
    """Return each system's test ERDE_o split into misses, false alarms and delay, given one setting's `decisions`."""
    tested, rows = of_stage(decisions, "test"), []
    check_decisions(tested, ["system"])
    for system, own in tested.groupby("system", sort=False):
        label, alert, delay = own[OUTCOME].to_numpy(float).T
        misses = 100 * np.mean(label > alert)
        if_in_time = erde(label, alert, -np.inf, o)
        rows.append((system, misses, if_in_time - misses, erde(label, alert, delay, o) - if_in_time))
    return pd.DataFrame(rows, columns=["system", "misses", "false alarms", "delay"])


def roc_area(label: ArrayLike, score: ArrayLike, weights: Any = None) -> Any:
    """Return the AUC: the chance that a positive has a higher `score` than a negative, with a tie counting half.

    >>> float(roc_area(label=[1, 1, 0], score=[0.9, 0.2, 0.2]))
    0.75
    """
    label, score = np.asarray(label, dtype=bool), np.asarray(score)
    weights = np.ones(len(label)) if weights is None else weights
    order = score.argsort()
    negatives_below = np.insert((weights * ~label)[..., order].cumsum(axis=-1), 0, 0, axis=-1)
    beaten, or_tied = (
        negatives_below[..., score[order].searchsorted(score[label], side)] for side in ("left", "right")
    )
    positives = weights[..., label]
    with np.errstate(invalid="ignore"):  # with one class only, it is NaN
        return (positives * (beaten + or_tied) / 2).sum(axis=-1) / positives.sum(axis=-1) / negatives_below[..., -1]


def auc(scores: Scores, stage: str = "validation") -> pd.DataFrame:
    """Return the chance that a positive outscores a negative in one `stage`, averaged over the folds.

    There is a row for each system and step of the `scores`, whose column is called `chunk` or `writing`. A subject
    whose history has ended keeps its last score.

    >>> scores = cross_score(simulate(signal=9, longest=10, size=0.1), Bayes(signal=9, longest=10))
    >>> auc(scores).query("chunk == 10")
      system  chunk  auc
    9  Bayes     10  1.0
    """
    scores = of_stage(scores, stage)
    by = one_protocol(scores)
    if scores.duplicated([*CASE, "step"]).any():
        raise InputError("A subject is repeated in these scores.")
    check_no_one_is_missing(scores.drop_duplicates(CASE), ["system"])
    areas = {}
    for system, own in scores.groupby("system", sort=False):
        curves = own.pivot(index=["fold", "label", "subject"], columns="step", values="score")
        if curves.isna().any(axis=None):
            in_order(own)  # only a table with every step shows where a history ends
        folds = curves.ffill(axis="columns").groupby("fold")
        by_fold = [fold.apply(partial(roc_area, fold.index.get_level_values("label")), raw=True) for _, fold in folds]
        areas[system] = pd.DataFrame(by_fold).mean()
    return pd.concat(areas, names=["system", by]).reset_index(name="auc")
