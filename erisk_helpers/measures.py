"""ERDE, precision, recall and F1, and the measures that eRisk added in 2019. Needs only NumPy."""

from typing import Any

import numpy as np

MEASURES = ["erde5", "erde50", "f1", "precision", "recall"]
LAST_CHUNK = 10


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """top / bottom, and 0 where that is undefined."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.not_equal(bottom, 0))


def official_delay(writings: Any, chunk: Any) -> np.ndarray:
    """The writings charged for a decision at a chunk: (n // 10) * chunk, and all n at chunk 10."""
    per_chunk = np.maximum(writings // LAST_CHUNK, 1)
    return np.where(chunk == LAST_CHUNK, writings, np.minimum(per_chunk * chunk, writings))


def lateness(delay: Any, o: int) -> np.ndarray:
    """The cost of a true positive: the logistic function of delay - o."""
    return np.exp(-np.logaddexp(0, o - np.asarray(delay, dtype=float)))


def outcomes(label: Any, alert: Any, delay: Any) -> np.ndarray:
    """One row a subject. Every measure is a function of the column sums, so resampling is re-summing."""
    label, alert = np.asarray(label, dtype=bool), np.asarray(alert, dtype=bool)
    hit, everyone = label & alert, np.ones(len(label))
    return np.column_stack([everyone, label, hit, alert & ~label, hit * lateness(delay, 5), hit * lateness(delay, 50)])


def erde_parts(sums: np.ndarray, o: int, prevalence: Any = None) -> dict[str, Any]:
    """ERDE in percent, by cause. A false alarm costs the share of positives in the set being scored."""
    subjects, positives, hits, false_alarms, late5, late50 = sums.T
    prevalence = positives / subjects if prevalence is None else prevalence
    costs = {"misses": positives - hits, "false alarms": false_alarms * prevalence, "delay": {5: late5, 50: late50}[o]}
    return {cause: 100 * cost / subjects for cause, cost in costs.items()}


def from_sums(sums: np.ndarray) -> dict[str, Any]:
    """The five measures of summed outcomes. Several rows of sums give several values of each."""
    _, positives, hits, false_alarms = sums.T[:4]
    return {
        "erde5": sum(erde_parts(sums, 5).values()),
        "erde50": sum(erde_parts(sums, 50).values()),
        "f1": ratio(2 * hits, positives + hits + false_alarms),
        "precision": ratio(hits, hits + false_alarms),
        "recall": ratio(hits, positives),
    }


def measure(label: Any, alert: Any, delay: Any) -> dict[str, float]:
    return {name: float(value) for name, value in from_sums(outcomes(label, alert, delay).sum(axis=0)).items()}


def timeliness(label: Any, alert: Any, delay: Any, weights: Any = None) -> dict[str, np.ndarray]:
    """Latency, speed and F-latency, for each row of `weights`, which says how often each subject counts.

    With no true positive, latency and speed are undefined.
    """
    weights = np.ones((1, len(label)), dtype=int) if weights is None else weights
    rows = outcomes(label, alert, delay)
    hits = np.flatnonzero(rows[:, 2])
    hits = hits[np.argsort(np.asarray(delay)[hits])]
    so_far, total = weights[:, hits].cumsum(axis=1), weights[:, hits].sum(axis=1, keepdims=True)
    delays = np.append(np.asarray(delay)[hits], np.nan)
    middle = [delays[(so_far <= place).sum(axis=1)] for place in (np.maximum(total, 1) / 2 - 0.5, total / 2)]
    speed = 1 - np.mean([-1 + 2 / (1 + np.exp(-0.0078 * (k - 1))) for k in middle], axis=0)
    f_latency = np.nan_to_num(from_sums(weights @ rows)["f1"] * speed)
    return {"latency": np.mean(middle, axis=0), "speed": speed, "f_latency": f_latency}


def ranking(label: Any, score: Any, weights: Any = None) -> dict[str, np.ndarray]:
    """P@10, NDCG@10 and NDCG@100, for each row of `weights`. Subjects with one score share their gains."""
    weights = np.ones((1, len(label)), dtype=int) if weights is None else weights
    order = np.argsort(-np.asarray(score))
    ties = np.flatnonzero(np.diff(np.asarray(score)[order], prepend=np.inf))
    sizes = np.add.reduceat(weights[:, order], ties, axis=1, dtype=int)
    positives = np.add.reduceat(weights[:, order] * np.asarray(label, dtype=bool)[order], ties, axis=1, dtype=int)
    ends, gains = sizes.cumsum(axis=1), ratio(positives, sizes)

    def share_of(discounts: np.ndarray, best: np.ndarray) -> np.ndarray:
        """The discounted gain, over what it would be if the `best` first places were all positives."""
        worth = np.append(0, discounts.cumsum())
        gain = (gains * np.diff(worth.take(ends, mode="clip"), prepend=0)).sum(axis=1)
        return np.where(best > 0, ratio(gain, worth.take(best, mode="clip")), np.nan)

    ndcg = {f"ndcg@{k}": share_of(1 / np.log2(np.arange(k) + 2), positives.sum(axis=1)) for k in (10, 100)}
    return {"p@10": share_of(np.ones(10), ends[:, -1])} | ndcg
