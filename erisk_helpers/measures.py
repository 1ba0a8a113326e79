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


def timeliness(label: Any, alert: Any, delay: Any) -> dict[str, float]:
    """Latency, speed and F-latency. With no true positive the first two are undefined."""
    hits = np.asarray(delay)[np.asarray(label, dtype=bool) & np.asarray(alert, dtype=bool)]
    if not len(hits):
        return {"latency": np.nan, "speed": np.nan, "f_latency": 0.0}
    speed = 1 - float(np.median(-1 + 2 / (1 + np.exp(-0.0078 * (hits - 1)))))
    return {"latency": float(np.median(hits)), "speed": speed, "f_latency": measure(label, alert, delay)["f1"] * speed}


def ranking(label: Any, score: Any) -> dict[str, float]:
    """P@10, NDCG@10 and NDCG@100. Subjects with one score share their gains, so their order cannot matter."""
    label = np.asarray(label, dtype=float)
    _, tie, sizes = np.unique(-np.asarray(score, dtype=float), return_inverse=True, return_counts=True)
    gains, ideal = np.repeat(np.bincount(tie, label) / sizes, sizes), np.sort(label)[::-1]
    discount = 1 / np.log2(np.arange(len(label)) + 2)
    ndcg = {f"ndcg@{k}": float(ratio(gains[:k] @ discount[:k], ideal[:k] @ discount[:k])) for k in (10, 100)}
    return {"p@10": float(gains[:10].mean())} | ndcg
