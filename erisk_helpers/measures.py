"""ERDE, precision, recall and F1, the measures that eRisk added in 2019, and the AUC.

`label`, `alert` and `delay` hold one value for each subject: whether it is positive, whether it was alerted, and how
many writings had been read by then. To measure many sets of decisions at once, give `alert` and `delay` a row for each.
Each row of `weights` says how many times each subject counts, and gets a result of its own: that is how we resample.
"""

from typing import Any

import numpy as np
import pandas as pd

from .checks import IDENTITY, InputError, check_decisions, check_no_one_is_missing, of_stage, one_protocol, ratio

MEASURES = ["erde5", "erde50", "f1", "precision", "recall"]
TIMELINESS = ["latency", "speed", "f_latency"]
LOWER_IS_BETTER = ["erde5", "erde50", "latency"]
AIMS = ("erde5", "erde50", "f1", "f_latency")  # those by which a policy can be chosen


def total(values: np.ndarray, weights: Any) -> Any:
    """Add up `values` over the subjects."""
    return values.sum(axis=-1) if weights is None else values @ weights.T


def lateness(delay: Any, o: int) -> np.ndarray:
    """Return ERDE's cost of a correct alert after `delay` writings: the logistic function of `delay - o`."""
    return np.exp(-np.logaddexp(0, o - np.asarray(delay, dtype=float)))


def erde(label: Any, alert: Any, delay: Any, o: int, weights: Any = None) -> Any:
    """Return Losada and Crestani's early risk detection error with the deadline `o`, in percent.

    >>> float(erde(label=[1, 1, 0, 0], alert=[1, 0, 1, 0], delay=[5, 9, 9, 9], o=5))  # (0.5 + 1 + 0.5 + 0) / 4
    50.0
    """
    label, alert = np.asarray(label, dtype=bool), np.asarray(alert, dtype=bool)
    subjects = total(np.ones(len(label)), weights)
    misses = total(label & ~alert, weights)
    false_alarms = total(alert & ~label, weights) * total(label, weights) / subjects  # each costs the positives' share
    late_hits = total((label & alert) * lateness(delay, o), weights)
    return 100 * (misses + false_alarms + late_hits) / subjects


def measure(label: Any, alert: Any, delay: Any, weights: Any = None) -> dict[str, Any]:
    """Return ERDE5, ERDE50, F1, precision and recall. The last three are 0 where they are undefined.

    >>> float(measure(label=[1, 1, 0, 0], alert=[1, 0, 0, 0], delay=1)["recall"])
    0.5
    """
    label, alert = np.asarray(label, dtype=bool), np.asarray(alert, dtype=bool)
    hits, false_alarms, positives = (total(flags, weights) for flags in (label & alert, alert & ~label, label))
    return {
        "erde5": erde(label, alert, delay, 5, weights),
        "erde50": erde(label, alert, delay, 50, weights),
        "f1": ratio(2 * hits, positives + hits + false_alarms),
        "precision": ratio(hits, hits + false_alarms),
        "recall": ratio(hits, positives),
    }


def penalty(delay: Any) -> np.ndarray:
    """Return what a correct alert after `delay` writings takes off the speed: 0 at the first, and nearly 1 late."""
    return -1 + 2 / (1 + np.exp(-0.0078 * (delay - 1)))


def all_measures(label: Any, alert: Any, delay: Any, weights: Any = None) -> dict[str, Any]:
    """Return what `measure` does, with latency, speed and F-latency (Sadeque, Xu and Bethard, 2018).

    Either `alert` and `delay` may have several rows, or `weights`. With no correct alert, latency and speed are NaN.
    """
    found, label = measure(label, alert, delay, weights), np.asarray(label, dtype=bool)
    hits = np.atleast_2d(alert)[:, label].astype(int) * (1 if weights is None else weights[:, label])
    middle = middle_values(np.atleast_2d(delay)[:, label], hits).reshape(2, *np.shape(found["f1"]))
    speed = 1 - penalty(middle).mean(axis=0)
    return found | {"latency": middle.mean(axis=0), "speed": speed, "f_latency": np.nan_to_num(found["f1"] * speed)}


def middle_values(values: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Return the two middle `values` of each row, when each is repeated so many `times`. Their mean is the median."""
    order = np.argsort(values, axis=1)
    so_far, total = np.take_along_axis(times, order, axis=1).cumsum(axis=1), times.sum(axis=1, keepdims=True)
    places = np.hstack([(so_far <= half).sum(axis=1, keepdims=True) for half in (total / 2 - 0.5, total / 2)])
    ordered = np.pad(np.sort(values, axis=1).astype(float), [(0, 0), (0, 1)])
    return np.where(total > 0, np.take_along_axis(ordered, places, axis=1), np.nan).T


def ranking(label: Any, score: Any, weights: Any = None) -> dict[str, np.ndarray]:
    """Return P@10, NDCG@10 and NDCG@100 as the eRisk lab computes them, for subjects ranked by `score`.

    Each row of `weights` says how often each subject counts, and gets a value of its own. Subjects with one score
    share their gains, which is the mean over all their orders. With no positive, NDCG is NaN.
    """
    weights = np.ones((1, len(label)), dtype=int) if weights is None else weights
    order = np.argsort(-np.asarray(score))
    ties = np.flatnonzero(np.diff(np.asarray(score, dtype=float)[order], prepend=np.inf))
    sizes = np.add.reduceat(weights[:, order], ties, axis=1, dtype=int)
    positives = np.add.reduceat(weights[:, order] * np.asarray(label, dtype=bool)[order], ties, axis=1, dtype=int)
    ends, gains = sizes.cumsum(axis=1), ratio(positives, sizes)

    def gain(worth_of_places: np.ndarray) -> np.ndarray:
        worth_so_far = np.append(0, worth_of_places.cumsum()).take(ends, mode="clip")
        return (gains * np.diff(worth_so_far, prepend=0)).sum(axis=1)

    found = {"p@10": gain(np.ones(10)) / 10}
    for k in (10, 100):
        worth = 1 / np.log2(np.arange(1, k + 1).clip(min=2))  # places 1 and 2 both count in full
        ideal = np.append(np.nan, worth.cumsum()).take(positives.sum(axis=1), mode="clip")
        found[f"ndcg@{k}"] = gain(worth) / ideal
    return found


def headline(decisions: pd.DataFrame, aim: str = "erde50") -> pd.DataFrame:
    """Return the test `decisions` of one setting for each system and protocol, none picked on the test set.

    That is the policy chosen on validation for the `aim`, or else a fixed one, or else one chosen for another aim.
    """
    fair = of_stage(decisions, "test").query("selected_on != 'test'")
    chosen, aimed = fair["selected_on"] == "validation", fair.get("aim", aim) == aim
    settings = fair[IDENTITY].assign(preference=np.select([chosen & aimed, ~chosen], [0, 1], 2)).drop_duplicates()
    first = settings.sort_values(["preference", *IDENTITY]).drop_duplicates(["system", "by"])
    return fair.merge(first[IDENTITY])


def causes(decisions: pd.DataFrame, o: int = 50) -> pd.DataFrame:
    """Return each system's test ERDE_o split into misses, false alarms and delay, given one setting's `decisions`."""
    tested, rows = of_stage(decisions, "test"), []
    check_decisions(tested, ["system"])
    for system, own in tested.groupby("system", sort=False):
        label, alert = own["label"] == 1, own["alert"]
        misses, if_in_time = 100 * (label & ~alert).mean(), erde(label, alert, -np.inf, o)
        rows.append((system, misses, if_in_time - misses, erde(label, alert, own["delay"], o) - if_in_time))
    return pd.DataFrame(rows, columns=["system", "misses", "false alarms", "delay"])


def auc(scores: pd.DataFrame, stage: str = "validation") -> pd.DataFrame:
    """Return the chance that a positive outscores a negative in one `stage`, averaged over the folds.

    There is a row for each system and step of the `scores`, whose column is called `chunk` or `writing`.
    """
    scores, cell = of_stage(scores, stage).reset_index(drop=True), ["system", "step", "fold"]
    if scores.duplicated([*cell, "by", "subject"]).any():
        raise InputError("A subject is repeated in these scores.")
    check_no_one_is_missing(scores)
    ranks = scores.groupby(cell)["score"].rank()
    sums = scores.assign(rank=ranks * scores["label"], negative=1 - scores["label"])
    sums = sums.groupby(cell, sort=False)[["rank", "label", "negative"]].sum()
    by_fold = (sums["rank"] - sums["label"] * (sums["label"] + 1) / 2) / (sums["label"] * sums["negative"])
    step = one_protocol(scores)
    return by_fold.groupby(cell[:2], sort=False).mean().rename_axis(["system", step]).reset_index(name="auc")
