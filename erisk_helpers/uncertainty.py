"""Intervals and paired tests. Both treat a group of subjects as one unit, since its members err together."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from .errors import one_of
from .measures import erde_parts, from_sums, outcomes

RESAMPLES = 2_000
SIGN_FLIPS = 9_999
AT_ONCE = 250


class Bootstrap:
    """Resample the test subjects' groups, the same way for every system, so that differences are paired.

    `decisions` are labelled, and `key` names the column or columns that tell its systems apart.
    """

    def __init__(self, decisions: pd.DataFrame, key: str | list[str] = "system") -> None:
        decisions = decisions[decisions["stage"] == "test"]
        systems = decisions.groupby(key, sort=False, dropna=False)
        group = pd.factorize(decisions["group"], sort=True)[0]
        self.keys = systems.size().index
        self.by_group = np.zeros((group.max() + 1, systems.ngroups, 6))
        rows = outcomes(decisions["label"], decisions["alert"], decisions["delay"])
        np.add.at(self.by_group, (group, systems.ngroup().to_numpy()), rows)
        if (self.by_group[:, :, 0] != self.by_group[:, :1, 0]).any():
            raise ValueError("Every system must decide each test subject once.")

        random, groups = np.random.default_rng(0), len(self.by_group)
        sums = [self.by_group.sum(axis=0, keepdims=True)]
        for _ in range(RESAMPLES // AT_ONCE):
            picks = random.integers(groups, size=(AT_ONCE, groups))
            times = np.array([np.bincount(row, minlength=groups) for row in picks], dtype=float)
            sums.append(np.tensordot(times, self.by_group, axes=1))
        self.measures = from_sums(np.concatenate(sums))

    def values(self, measure: str) -> pd.DataFrame:
        """A column for each system. Row 0 is the test set itself, and the others are its resamples."""
        return pd.DataFrame(self.measures[measure].T, columns=self.keys)

    def interval(self, values: pd.DataFrame, name: str) -> pd.DataFrame:
        """Each column's value with its 95% interval, for `values` or any arithmetic on them.

        Plain percentiles are too narrow when few groups hold positives, so these are Hesterberg's expanded
        ones, which widen as Student's t does.
        """
        n = max(np.count_nonzero(self.by_group[:, 0, 1]), 2)
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        low, high = np.nanquantile(values.iloc[1:], [tail, 1 - tail], axis=0, method="inverted_cdf")
        return pd.DataFrame({name: values.iloc[0], f"{name}_low": low, f"{name}_high": high})

    def p_values(self, baseline: str, o: int) -> pd.Series:
        """A paired permutation test of ERDE: swap the two systems' costs within each group, at random."""
        subjects, positives = self.by_group[:, 0, :2].sum(axis=0)
        costs = sum(erde_parts(self.by_group, o, positives / subjects).values()) * self.by_group[:, :, 0].T
        gaps = (costs - costs[self.keys.get_loc(baseline)]).round(6).T
        random, as_far = np.random.default_rng(0), np.ones(len(self.keys))
        for done in range(0, SIGN_FLIPS, AT_ONCE):
            signs = (
                random.integers(2, size=(min(AT_ONCE, SIGN_FLIPS - done), len(gaps)), dtype=np.int8) * 2.0 - 1
            )
            as_far += (abs(signs @ gaps) >= abs(gaps.sum(axis=0)) - 1e-7).sum(axis=0)
        return pd.Series(as_far / (SIGN_FLIPS + 1), self.keys)


def compare(decisions: pd.DataFrame, baseline: str, o: int = 50) -> pd.DataFrame:
    """Each system's test ERDE minus the baseline's, with an interval and Holm's corrected p-value."""
    from statsmodels.stats.multitest import multipletests

    bootstrap = Bootstrap(decisions)
    one_of("The baseline", baseline, *bootstrap.keys)
    erde = bootstrap.values(f"erde{o}")
    table = bootstrap.interval(erde.sub(erde[baseline], axis="index"), "difference")
    table.insert(0, f"erde{o}", erde.iloc[0])
    table["p"] = bootstrap.p_values(baseline, o).drop(baseline)
    others = table.index != baseline
    table.loc[others, "p_holm"] = multipletests(table["p"][others], method="holm")[1]
    direction = np.where(table["difference"] < 0, "better", "worse")
    table["verdict"] = np.select([~others, table["p_holm"] < 0.05], ["baseline", direction], "not told apart")
    return table.reset_index()
