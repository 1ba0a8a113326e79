"""Results with intervals, and paired tests. Both take a group as one unit, since its members err together."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit
from sklearn.utils import gen_batches

from .errors import InputError, known, one_of
from .measures import (
    LOWER_IS_BETTER,
    MEASURES,
    TIMELINESS,
    Measures,
    all_measures,
    lateness,
    measure,
    measures_of,
    ranking,
    roc_area,
)
from .tables import SETTING, Decisions, Scores, check_decisions, in_order, of_stage, one_protocol

RESAMPLES = 2_000
SWAPS = 9_999
AT_ONCE = 5_000_000


class Bootstrap:
    """Resample the test subjects' groups, the same way for every system, so that differences are paired.

    Args:
        decisions: A table of decisions. Only its test stage is used.
        key: The column or columns that tell its systems apart. Each must decide every subject once.

    >>> bootstrap = Bootstrap(decide(cross_score(simulate(size=0.1), LengthOnly()), FirstAlert(0)))
    >>> bootstrap.interval(bootstrap.values("recall"), "recall").loc["Length"].tolist()  # it alerts on everyone
    [1.0, 1.0, 1.0]
    """

    def __init__(self, decisions: Decisions, key: str | list[str] = "system") -> None:
        tested = of_stage(decisions, "test")
        check_decisions(tested, [key] if isinstance(key, str) else key)
        systems = tested.groupby(key, sort=False, dropna=False)
        self.keys = systems.size().index

        # A row for each system, and a column for each subject.
        subject = tested.groupby(list(tested.filter(["fold", "subject"]))).ngroup()
        rows = np.lexsort((subject, systems.ngroup())).reshape(systems.ngroups, -1)
        self._alert = tested["alert"].to_numpy(bool)[rows]
        self._delay = tested["delay"].to_numpy()[rows]
        self._label = tested["label"].to_numpy(bool)[rows[0]]
        self._group, self.groups = pd.factorize(tested["group"].take(rows[0]), sort=True)

        self._drawn = resamples(len(self.groups))
        usable = self._drawn[:, self._group[self._label]].sum(axis=1) > 0  # with no positive, nothing can be detected
        usable[0] = True  # the test set itself
        self._usable = np.flatnonzero(usable)

    def values(self, measure: str) -> pd.DataFrame:
        """Return a `measure`, with a column for each system. Row 0 is the test set, and the rest are its resamples."""
        one_of("measure", measure, *MEASURES, *TIMELINESS)
        by_system = self._measures[measure] if measure in MEASURES else [own[measure] for own in self._timeliness]
        return pd.DataFrame(np.transpose(by_system), columns=self.keys)

    def auc(self, scores: pd.DataFrame) -> pd.DataFrame:
        """Return the test AUC of each system's `scores` at one step, as a mean over the folds, laid out as `values`."""
        areas = {}
        for key, own in of_stage(scores, "test").groupby(["system", "fold"], sort=False):
            area = partial(roc_area, own["label"], own["score"])
            areas[key] = np.concatenate(list(map(area, self.weights(own))))
        return pd.DataFrame(areas).T.groupby(level=0, sort=False).mean().T

    def interval(self, values: pd.DataFrame, name: str) -> pd.DataFrame:
        """Return each column's value as `name`, with its 95% interval, for `values` or any arithmetic on them.

        Plain percentiles are too narrow when few groups hold positives, so these are Hesterberg's expanded
        ones, which widen as Student's t does.
        """
        values = pd.DataFrame(values)
        n = max(len(set(self._group[self._label])), 2)
        tail = ndtr(np.sqrt(n / (n - 1)) * stdtrit(n - 1, 0.025))
        low, high = values.iloc[1:].quantile([tail, 1 - tail], interpolation="nearest").to_numpy()
        return pd.DataFrame({name: values.iloc[0], f"{name}_low": low, f"{name}_high": high})

    def weights(self, rows: pd.DataFrame | None = None) -> Iterator[np.ndarray]:
        """Yield how often the test set and each resample hold every subject, or that of some `rows`, in batches."""
        group = self._group if rows is None else self.groups.get_indexer(rows["group"])
        for batch in np.array_split(self._usable, 1 + RESAMPLES * len(group) // AT_ONCE):
            yield self._drawn[batch][:, group].astype(float)

    def p_values(self, baseline: str, measure: str) -> pd.Series:
        """Return each system's p-value against the `baseline`, from a paired permutation test of a `measure`.

        If two systems are alike, swapping their decisions within any group should make no difference.
        """
        base = self.keys.get_loc(baseline)
        gaps_after, tolerance = (self._erde_gaps, 1e-4) if "erde" in measure else (self._gaps, 1e-9)
        gaps = abs(np.vstack([gaps_after(signs, base, measure) for signs in swaps(len(self.groups), len(self._label))]))
        smaller = gaps < gaps[0] - tolerance
        return pd.Series((~smaller).mean(axis=0), self.keys)

    def _erde_gaps(self, signs: np.ndarray, base: int, name: str) -> np.ndarray:
        """ERDE is a sum over groups, so a swap only flips the sign of that group's share of the gap."""
        label, alert, price = self._label, self._alert, self._label.mean()
        late = lateness(self._delay, int(name.removeprefix("erde")))
        costs = np.select([alert & label, alert, label], [late, price, 1])
        # A positive also raises the price of everyone's false alarms. These terms add up to zero.
        costs += (alert & ~label).mean(axis=1, keepdims=True) * (label - price)
        by_group = pd.DataFrame(100 * (costs - costs[base]).T).groupby(self._group).sum()
        return signs @ by_group.to_numpy().round(6)

    def _gaps(self, signs: np.ndarray, base: int, name: str) -> np.ndarray:
        """Each system's gap to the baseline after each swap, from measuring both sides again."""
        kept, gaps = signs[:, self._group] > 0, []
        ours = np.hstack([kept, ~kept]).astype(float)  # which of a subject's two decisions each side gets
        theirs = 1 - ours
        measured = measure if name in MEASURES else all_measures
        for own in range(len(self.keys)):
            pair = [own, base]
            both = np.tile(self._label, 2), self._alert[pair].ravel(), self._delay[pair].ravel()
            gaps.append(measured(*both, ours)[name] - measured(*both, theirs)[name])
        return np.transpose(gaps)

    @cached_property
    def _measures(self) -> Measures:
        return joined(measure(self._label, self._alert, self._delay, weights) for weights in self.weights())

    @cached_property
    def _timeliness(self) -> list[Measures]:
        systems = list(zip(self._alert, self._delay, strict=True))
        batches = [[all_measures(self._label, *own, weights) for own in systems] for weights in self.weights()]
        return list(map(joined, zip(*batches, strict=True)))


def joined(batches: Iterable[Measures]) -> Measures:
    """Return the measures of some `batches` of resamples, end to end."""
    return {name: np.hstack(own.tolist()) for name, own in pd.DataFrame(list(batches)).items()}


@lru_cache(maxsize=1)
def resamples(groups: int) -> np.ndarray:
    """Return how many times each resample draws each of so many `groups`. Row 0 has each once."""
    random = np.random.default_rng(0)
    draws = np.ones((1 + RESAMPLES, groups), dtype=np.uint8)
    for row in draws[1:]:
        row[:] = np.bincount(random.integers(groups, size=groups), minlength=groups)
    return draws


def swaps(groups: int, subjects: int) -> Iterator[np.ndarray]:
    """Yield rows of 1 (keep) or -1 (swap) for each of some `groups` of `subjects`, in batches. The first swaps none."""
    yield np.ones((1, groups), dtype=np.int8)
    random = np.random.default_rng(0)
    # NumPy draws four bytes at a time, so a multiple of four rows gives the same signs however they are batched.
    # More than a thousand would no longer fit the processor's cache.
    for batch in gen_batches(SWAPS, 4 * np.clip(AT_ONCE // subjects // 4, 1, 250)):
        yield random.integers(2, size=(batch.stop - batch.start, groups), dtype=np.int8) * 2 - 1


def holm(p: pd.Series) -> pd.Series:
    """Return some `p` values corrected by Holm's method: the smallest of n is multiplied by n, the next by n - 1."""
    ordered = p.sort_values()
    return (ordered * np.arange(len(p), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def with_intervals(*measures: str) -> list[str]:
    """Return the columns that hold some `measures` and then their intervals.

    >>> with_intervals("f1")
    ['f1', 'f1_low', 'f1_high']
    """
    return [*measures, *(f"{name}_{end}" for name in measures for end in ("low", "high"))]


def summarise(decisions: Decisions, stage: str = "test", measures: Sequence[str] = ()) -> pd.DataFrame:
    """Measure decisions. Each value is what `measures.measures_of` gives, and only the intervals need resampling.

    Args:
        decisions: A table of decisions, of any number of systems and settings.
        stage: "test" decisions are pooled over the folds, and get 95% intervals. "validation" ones are measured in
            each fold, and the measures are averaged.
        measures: By default ERDE5, ERDE50, F1, precision and recall, with latency, speed and F-latency by writing.

    Returns:
        A row for each system, protocol and setting.

    >>> scores = cross_score(simulate(signal=9, longest=10, size=0.1), Bayes(signal=9, longest=10))
    >>> summarise(decide(scores, FirstAlert(0)))[["system", "recall", "recall_low"]]  # alerting on everyone
      system  recall  recall_low
    0  Bayes     1.0         1.0
    """
    decisions = of_stage(decisions, stage)
    by_writing = (decisions["by"] == "writing").any()
    names = list(measures) or (MEASURES + TIMELINESS if by_writing else MEASURES)
    if stage == "test":
        bootstrap = Bootstrap(decisions, SETTING)
        columns = [bootstrap.interval(bootstrap.values(name), name) for name in names]
        table = pd.concat(columns, axis="columns")[with_intervals(*names)]
    else:
        check_decisions(decisions, SETTING)
        by_fold = decisions.groupby([*SETTING, "fold"], sort=False, dropna=False).apply(measures_of)
        table = by_fold[names].groupby(SETTING, sort=False, dropna=False).mean()
    return table.reset_index().astype({"chunk": "Int64"})


def compare(decisions: Decisions, baseline: str, measure: str = "erde50") -> pd.DataFrame:
    """Test each system against a baseline, on the same test subjects.

    Args:
        decisions: A table of decisions under one protocol, with one setting for each system.
        baseline: The name of one of them.
        measure: "erde5", "erde50", "f1", "precision", "recall", "latency", "speed" or "f_latency".

    Returns:
        For each system: its measure, the `difference` from the baseline's with a 95% interval, the paired test's `p`,
        `p_holm` corrected for the number of systems, and a `verdict`: better, worse or not significant. Only the
        test is corrected, so an interval may exclude 0 beside "not significant". Where either policy was chosen for
        another measure the two did not have the same chance, and the verdict is "not tested".

    >>> scores = cross_score(simulate(signal=9, longest=10, size=0.1), Bayes(signal=9, longest=10), LengthOnly())
    >>> compare(decide(scores, FirstAlert(0.9)), baseline="Length")["difference"].round().tolist()
    [-12.0, 0.0]
    """
    bootstrap = Bootstrap(decisions)
    known("system", baseline, bootstrap.keys)
    values = bootstrap.values(measure)
    table = bootstrap.interval(values.sub(values[baseline], axis="index"), "difference")
    table.insert(0, measure, values.iloc[0])
    aim = decisions.assign(aim=decisions.get("aim")).groupby("system")["aim"].first().fillna("")
    is_fair = aim.isin(["", measure])
    p = bootstrap.p_values(baseline, measure)[is_fair & is_fair[baseline]].drop(baseline, errors="ignore")
    table = table.assign(p=p, p_holm=holm(p))
    direction = np.where((table["difference"] < 0) == (measure in LOWER_IS_BETTER), "better", "worse")
    table["verdict"] = np.where(table["p_holm"] < 0.05, direction, "not significant")
    table.loc[table["p"].isna(), "verdict"] = "not tested"
    table.loc[baseline, "verdict"] = "baseline"
    return table.reset_index()


def rankings(scores: Scores, after: Sequence[int] = (1, 100, 500, 1000)) -> pd.DataFrame:
    """Rank each fold's test subjects by their latest score, as eRisk has since 2019.

    Args:
        scores: A table of scores by writing.
        after: The numbers of writings to rank after. Those that no history reaches are left out.

    Returns:
        P@10, NDCG@10 and NDCG@100 with 95% intervals, for each `system` and number of `writings`. Two folds' scores
        come from two models, so each fold is ranked alone, and the measures are averaged.
    """
    scores = in_order(of_stage(scores, "test"))
    if one_protocol(scores) != "writing":
        raise InputError('Rankings count writings, so they need scores by="writing".')
    rows = {}
    for system, own in scores.groupby("system", sort=False):
        bootstrap = Bootstrap(own[own["step"] == 1].assign(alert=False))
        length = own.groupby(["fold", "subject"])["step"].transform("max")
        for writings in (count for count in after if count <= length.max()):
            folds = own[own["step"] == length.clip(upper=writings)].groupby("fold")
            ranked = [
                joined(ranking(fold["label"], fold["score"], weights) for weights in bootstrap.weights(fold))
                for _, fold in folds
            ]
            mean = pd.concat(map(pd.DataFrame, ranked)).groupby(level=0).mean()
            rows[system, writings] = pd.concat(bootstrap.interval(mean, name).loc[name] for name in mean)
    return pd.DataFrame(rows).T.rename_axis(["system", "writings"]).reset_index()
