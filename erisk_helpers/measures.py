"""ERDE, precision, recall and F1, and the measures that eRisk added in 2019. Needs only NumPy.

`label`, `alert` and `delay` hold one value for each subject: whether it is positive, whether it was alerted,
and how many writings had been read by then.
"""

from typing import Any

import numpy as np

from .arithmetic import ratio

MEASURES = ["erde5", "erde50", "f1", "precision", "recall"]
TIMELINESS = ["latency", "speed", "f_latency"]
LOWER_IS_BETTER = ["erde5", "erde50", "latency"]
AIMS = ("erde5", "erde50", "f1", "f_latency")  # those by which a policy can be chosen


def lateness(delay: Any, o: int) -> np.ndarray:
    """Return ERDE's cost of a correct alert after `delay` writings: the logistic function of `delay - o`."""
    return np.exp(-np.logaddexp(0, o - np.asarray(delay, dtype=float)))


def outcomes(label: Any, alert: Any, delay: Any) -> np.ndarray:
    """Return a row for each subject: 1, positive, hit, false alarm, and a hit's cost at o = 5 and o = 50.

    The five `MEASURES` follow from the sums of these rows, so resampling subjects is only summing again.
    """
    label, alert = np.asarray(label, dtype=bool), np.asarray(alert, dtype=bool)
    hit = label & alert
    columns = [1, label, hit, alert & ~label, hit * lateness(delay, 5), hit * lateness(delay, 50)]
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def erde_parts(sums: np.ndarray, o: int, prevalence: Any = None) -> dict[str, Any]:
    """Return ERDE_o in percent, by cause, from the `sums` of `outcomes`.

    A false alarm costs the share of positives in the set being scored, unless another `prevalence` is given.
    """
    subjects, positives, hits, false_alarms, late5, late50 = sums.T
    prevalence = positives / subjects if prevalence is None else prevalence
    costs = {"misses": positives - hits, "false alarms": false_alarms * prevalence, "delay": {5: late5, 50: late50}[o]}
    return {cause: 100 * cost / subjects for cause, cost in costs.items()}


def from_sums(sums: np.ndarray) -> dict[str, Any]:
    """Return the five `MEASURES` from the `sums` of `outcomes`. Several rows of sums give several values of each."""
    _, positives, hits, false_alarms = sums.T[:4]
    return {
        "erde5": sum(erde_parts(sums, 5).values()),
        "erde50": sum(erde_parts(sums, 50).values()),
        "f1": ratio(2 * hits, positives + hits + false_alarms),
        "precision": ratio(hits, hits + false_alarms),
        "recall": ratio(hits, positives),
    }


def measure(label: Any, alert: Any, delay: Any) -> dict[str, float]:
    """Return ERDE5, ERDE50, F1, precision and recall, for one decision on each subject."""
    return {name: float(value) for name, value in from_sums(outcomes(label, alert, delay).sum(axis=0)).items()}


def penalty(delay: Any) -> np.ndarray:
    """Return what a correct alert after `delay` writings takes off the speed: 0 at the first, and nearly 1 late."""
    return -1 + 2 / (1 + np.exp(-0.0078 * (delay - 1)))


def all_measures(label: Any, alert: Any, delay: Any, weights: Any = None) -> dict[str, np.ndarray]:
    """Return the `MEASURES`, and latency, speed and F-latency, for many sets of decisions at once.

    Either `alert` and `delay` have a row for each set, or `weights` has, and says how often each subject counts.
    With no correct alert, latency and speed are NaN and F-latency is 0.
    """
    label, alert, delay = np.asarray(label, dtype=bool), np.atleast_2d(alert), np.atleast_2d(delay)
    rows = outcomes(label, alert, delay)
    found = from_sums(rows.sum(axis=1) if weights is None else weights @ rows[0])

    hits = alert[:, label].astype(int) * (1 if weights is None else weights[:, label])
    middle = middle_values(delay[:, label], hits)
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
    ties = np.flatnonzero(np.diff(np.asarray(score)[order], prepend=np.inf))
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
