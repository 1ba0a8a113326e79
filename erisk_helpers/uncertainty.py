"""Intervals and paired tests. Both treat a group of subjects as one unit, since its members err together."""

from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from .checks import check_decisions, known, of_stage, one_of
from .measures import LOWER_IS_BETTER, MEASURES, TIMELINESS, all_measures, erde_parts, from_sums, outcomes

RESAMPLES = 2_000
SIGN_FLIPS = 9_999
AT_ONCE = 5_000_000


class Bootstrap:
    """Resample the test subjects' groups, the same way for every system, so that differences are paired.

    Args:
        decisions: A table of decisions. Only its test stage is used.
        key: The column or columns that tell its systems apart. Each must decide every subject once.
    """

    def __init__(self, decisions: pd.DataFrame, key: str | list[str] = "system") -> None:
        self.decisions = of_stage(decisions, "test")
        check_decisions(self.decisions, [key] if isinstance(key, str) else key)
        systems = self.decisions.groupby(key, sort=False, dropna=False)
        self.keys, self._system = systems.size().index, systems.ngroup().to_numpy()
        group, self.groups = pd.factorize(self.decisions["group"], sort=True)

        self._by_group = np.zeros((len(self.groups), systems.ngroups, 6))
        rows = outcomes(self.decisions["label"], self.decisions["alert"], self.decisions["delay"])
        np.add.at(self._by_group, (group, self._system), rows)
        drawn = resamples(len(self.groups))
        # With no positive there is nothing to detect, so such a resample says nothing about anyone.
        usable = drawn[:, self._by_group[:, 0, 1] > 0].any(axis=1)
        self._draws = np.vstack([np.ones_like(drawn[:1]), drawn[usable]])

    def values(self, measure: str) -> pd.DataFrame:
        """Return a `measure`, with a column for each system. Row 0 is the test set, and the rest are its resamples."""
        one_of("measure", measure, *MEASURES, *TIMELINESS)
        if measure in MEASURES:
            return pd.DataFrame(self._from_sums[measure].T, columns=self.keys)
        return pd.DataFrame(np.column_stack([own[measure] for own in self._timeliness]), columns=self.keys)

    def interval(self, values: pd.DataFrame, name: str) -> pd.DataFrame:
        """Return each column's value as `name`, with its 95% interval, for `values` or any arithmetic on them.

        Plain percentiles are too narrow when few groups hold positives, so these are Hesterberg's expanded
        ones, which widen as Student's t does.
        """
        n = max(int(np.count_nonzero(self._by_group[:, 0, 1])), 2)
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        low, high = values.iloc[1:].quantile([tail, 1 - tail], interpolation="nearest").to_numpy()
        return pd.DataFrame({name: values.iloc[0], f"{name}_low": low, f"{name}_high": high})

    def row(self, values: pd.DataFrame) -> pd.Series:
        """Return each column of resampled `values` with its interval, side by side."""
        return pd.concat(self.interval(values[[name]], name).iloc[0] for name in values)

    def weights(self, rows: pd.DataFrame) -> np.ndarray:
        """Return how often the test set and each resample hold the subject of each of the `rows`."""
        return self._draws[:, self.groups.get_indexer(rows["group"])]

    def p_values(self, baseline: str, measure: str) -> pd.Series:
        """Return each system's p-value against the `baseline`, from a paired permutation test of a `measure`.

        If two systems are alike, swapping their decisions within any group should make no difference.
        """
        base = self.keys.get_loc(baseline)
        if measure.startswith("erde"):
            observed, swapped = self._erde_gaps(base, int(measure.removeprefix("erde")))
        else:
            gaps = np.column_stack([self._swapped_gaps(own, base, measure) for own in range(len(self.keys))])
            observed, swapped = gaps[0], gaps[1:]
        less_far = abs(swapped) < abs(observed) - (1e-4 if measure.startswith("erde") else 1e-9)
        return pd.Series(((~less_far).sum(axis=0) + 1) / (SIGN_FLIPS + 1), self.keys)

    def _erde_gaps(self, base: int, o: int) -> tuple[np.ndarray, np.ndarray]:
        """ERDE is a sum over groups, so a swap only flips the sign of that group's share of the gap."""
        subjects, positives, _, false_alarms = self._by_group.T[:4]
        prevalence = positives[0].sum() / subjects[0].sum()
        shares = sum(erde_parts(self._by_group, o, prevalence).values()) * subjects
        # A group's positives also raise the price of everyone's false alarms. These terms add up to zero.
        false_alarm_rate = false_alarms.sum(axis=1, keepdims=True) / subjects[0].sum()
        shares += 100 * false_alarm_rate * (positives - prevalence * subjects)
        gaps = (shares - shares[base]).round(6).T
        return gaps.sum(axis=0), np.concatenate([signs @ gaps for signs in in_parts(sign_flips(len(gaps)))])

    def _swapped_gaps(self, own: int, base: int, measure: str) -> np.ndarray:
        """The gap as it is, and then after each random swap."""
        both = self.decisions[np.isin(self._system, [own, base])]
        side = np.where(self._system[np.isin(self._system, [own, base])] == own, 1, -1)
        columns, group = (both["label"], both["alert"], both["delay"]), self.groups.get_indexer(both["group"])
        flips = sign_flips(len(self.groups))
        gaps = []
        for signs in [np.ones((1, len(self.groups))), *in_parts(flips)] if own != base else []:
            first = signs[:, group] == side
            gaps.append(all_measures(*columns, first)[measure] - all_measures(*columns, ~first)[measure])
        return np.concatenate(gaps or [np.zeros(len(flips) + 1)])

    @cached_property
    def _from_sums(self) -> dict[str, np.ndarray]:
        return from_sums(np.concatenate([np.tensordot(part, self._by_group, 1) for part in in_parts(self._draws)]))

    @cached_property
    def _timeliness(self) -> list[dict[str, np.ndarray]]:
        systems = (self.decisions[self._system == own] for own in range(len(self.keys)))
        return [all_measures(own["label"], own["alert"], own["delay"], self.weights(own)) for own in systems]


@lru_cache(maxsize=1)
def resamples(groups: int) -> np.ndarray:
    """Return how many times each resample draws each of so many `groups`."""
    random = np.random.default_rng(0)
    draws = (random.integers(groups, size=groups) for _ in range(RESAMPLES))
    return np.array([np.bincount(drawn, minlength=groups).astype(np.uint8) for drawn in draws])


@lru_cache(maxsize=1)
def sign_flips(groups: int) -> np.ndarray:
    """Return 1 or -1 for each random swap and each of so many `groups`."""
    return np.random.default_rng(0).integers(2, size=(SIGN_FLIPS, groups), dtype=np.int8) * 2 - 1


def in_parts(weights: np.ndarray) -> Iterator[np.ndarray]:
    """Yield a few rows of `weights` at a time as floats, since all of them at once may not fit in memory."""
    return (part.astype(float) for part in np.array_split(weights, 1 + weights.size // AT_ONCE))


def holm(p: pd.Series) -> pd.Series:
    """Return some `p` values corrected by Holm's method: the smallest of n is multiplied by n, the next by n - 1."""
    ordered = p.sort_values()
    return (ordered * np.arange(len(p), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def compare(decisions: pd.DataFrame, baseline: str, measure: str = "erde50") -> pd.DataFrame:
    """Test each system against a baseline, on the same test subjects.

    Args:
        decisions: A table of decisions under one protocol, with one setting for each system.
        baseline: The name of one of them.
        measure: "erde5", "erde50", "f1", "precision", "recall", "latency", "speed" or "f_latency".

    Returns:
        For each system: its measure, the `difference` from the baseline's with a 95% interval, the paired test's `p`,
        `p_holm` corrected for the number of systems, and a `verdict`: better, worse or not told apart.
    """
    bootstrap = Bootstrap(decisions)
    known("system", baseline, bootstrap.keys)
    values = bootstrap.values(measure)
    table = bootstrap.interval(values.sub(values[baseline], axis="index"), "difference")
    table.insert(0, measure, values.iloc[0])
    others = table.index != baseline
    table["p"] = bootstrap.p_values(baseline, measure).where(others)
    table["p_holm"] = holm(table["p"][others])
    direction = np.where((table["difference"] < 0) == (measure in LOWER_IS_BETTER), "better", "worse")
    table["verdict"] = np.select([~others, table["p_holm"] < 0.05], ["baseline", direction], "not told apart")
    return table.reset_index()
