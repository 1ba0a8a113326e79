"""Intervals and paired tests. Both treat a group of subjects as one unit, since its members err together."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from .errors import known
from .measures import erde_parts, from_sums, outcomes

RESAMPLES = 2_000
SIGN_FLIPS = 9_999
AT_ONCE = 5_000_000


class Bootstrap:
    """Resample the test subjects' groups, the same way for every system, so that differences are paired.

    `decisions` are labelled, and `key` names the column or columns that tell its systems apart.
    """

    def __init__(self, decisions: pd.DataFrame, key: str | list[str] = "system") -> None:
        decisions = decisions[decisions["stage"] == "test"]
        systems = decisions.groupby(key, sort=False, dropna=False)
        group, groups = pd.factorize(decisions["group"], sort=True)
        self.keys = systems.size().index
        self.by_group = np.zeros((group.max() + 1, systems.ngroups, 6))
        rows = outcomes(decisions["label"], decisions["alert"], decisions["delay"])
        np.add.at(self.by_group, (group, systems.ngroup().to_numpy()), rows)
        if (self.by_group[:, :, 0] != self.by_group[:, :1, 0]).any():
            raise ValueError("Every system must decide each test subject once.")

        self.groups = pd.Index(groups)
        resampled = weighted_sums(resamples(len(groups)), self.by_group)
        # With no positive there is nothing to detect, so such a resample says nothing about anyone.
        self.usable = np.append(True, resampled[:, 0, 1] > 0)
        self.measures = from_sums(np.concatenate([self.by_group.sum(axis=0, keepdims=True), resampled])[self.usable])

    def weights(self, groups: pd.Series) -> np.ndarray:
        """How often the test set and each resample hold these subjects, for measures that are not sums."""
        drawn = resamples(len(self.groups))[:, self.groups.get_indexer(groups)]
        return np.vstack([np.ones_like(drawn[:1]), drawn])[self.usable]

    def values(self, measure: str) -> pd.DataFrame:
        """A column for each system. Row 0 is the test set itself, and the others are its resamples."""
        return pd.DataFrame(self.measures[measure].T, columns=self.keys)

    def interval(self, values: pd.DataFrame, name: str) -> pd.DataFrame:
        """Each column's value with its 95% interval, for `values` or any arithmetic on them.

        Plain percentiles are too narrow when few groups hold positives, so these are Hesterberg's expanded
        ones, which widen as Student's t does.
        """
        n = max(int(np.count_nonzero(self.by_group[:, 0, 1])), 2)
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        low, high = values.iloc[1:].quantile([tail, 1 - tail], interpolation="nearest").to_numpy()
        return pd.DataFrame({name: values.iloc[0], f"{name}_low": low, f"{name}_high": high})

    def row(self, values: Mapping[str, np.ndarray]) -> pd.Series:
        """Several measures of one system, each with its interval."""
        return pd.concat(self.interval(pd.DataFrame(value), name).iloc[0] for name, value in values.items())

    def p_values(self, baseline: str, o: int) -> pd.Series:
        """A paired permutation test of ERDE: flip the sign of each group's share of the gap, at random."""
        subjects, positives, _, false_alarms = self.by_group.T[:4]
        prevalence = positives[0].sum() / subjects[0].sum()
        shares = sum(erde_parts(self.by_group, o, prevalence).values()) * subjects
        # A group's positives also raise the price of everyone's false alarms. These terms add up to zero.
        shares += (
            100 * false_alarms.sum(axis=1, keepdims=True) / subjects[0].sum() * (positives - prevalence * subjects)
        )
        gaps = (shares - shares[self.keys.get_loc(baseline)]).round(6).T
        flipped = weighted_sums(sign_flips(len(gaps)), gaps)
        as_far = (abs(flipped) >= abs(gaps.sum(axis=0)) - 1e-4).sum(axis=0)
        return pd.Series((as_far + 1) / (SIGN_FLIPS + 1), self.keys)


@lru_cache(maxsize=1)
def resamples(groups: int) -> np.ndarray:
    """How many times each resample draws each group."""
    random = np.random.default_rng(0)
    draws = (random.integers(groups, size=groups) for _ in range(RESAMPLES))
    return np.array([np.bincount(drawn, minlength=groups).astype(np.uint8) for drawn in draws])


@lru_cache(maxsize=1)
def sign_flips(groups: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2, size=(SIGN_FLIPS, groups), dtype=np.int8) * 2 - 1


def weighted_sums(weights: np.ndarray, by_group: np.ndarray) -> np.ndarray:
    """A few rows of weights at a time, since all of them as floats may not fit in memory."""
    parts = np.array_split(weights, 1 + weights.size // AT_ONCE)
    return np.concatenate([np.tensordot(part.astype(float), by_group, axes=1) for part in parts])


def compare(decisions: pd.DataFrame, baseline: str, o: int = 50) -> pd.DataFrame:
    """Each system's test ERDE minus the baseline's, with an interval and Holm's corrected p-value."""
    from statsmodels.stats.multitest import multipletests

    bootstrap = Bootstrap(decisions)
    known("system", baseline, bootstrap.keys)
    erde = bootstrap.values(f"erde{o}")
    table = bootstrap.interval(erde.sub(erde[baseline], axis="index"), "difference")
    table.insert(0, f"erde{o}", erde.iloc[0])
    table["p"] = bootstrap.p_values(baseline, o).drop(baseline)
    others = table.index != baseline
    table.loc[others, "p_holm"] = multipletests(table["p"][others], method="holm")[1]
    direction = np.where(table["difference"] < 0, "better", "worse")
    table["verdict"] = np.select([~others, table["p_holm"] < 0.05], ["baseline", direction], "not told apart")
    return table.reset_index()


def in_words(comparison: pd.DataFrame) -> str:
    """What a table from `compare` comes to."""
    rows = comparison[comparison["verdict"] != "baseline"]
    better, worse = ((rows["verdict"] == verdict).sum() for verdict in ("better", "worse"))
    span = f"{rows['difference'].min():+z.2f} to {rows['difference'].max():+z.2f}"
    return f"{len(rows)} variants change ERDE50 by {span}, and the paired test finds {better} better and {worse} worse"
