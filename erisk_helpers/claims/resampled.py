"""Measure any system under any policy on one set of resamples, so that all arithmetic on the results is paired."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from ..checks import InputError, in_order, of_stage
from ..measures import from_sums, outcomes
from ..policies import FirstAlert, decide, stops
from ..uncertainty import Bootstrap


class Resampled:
    """The subjects of one `stage` in a table of `scores`, pooled over the folds, and their resamples.

    A subject who validates in several folds is drawn with all of those, since its group is the unit.
    """

    def __init__(self, scores: pd.DataFrame, stage: str) -> None:
        scores = in_order(of_stage(scores, stage).sort_values(["fold", "subject"], kind="stable"))
        self._scores = dict(list(scores.groupby("system", sort=False)))
        everyone = decide(next(iter(self._scores.values())), FirstAlert(0)).assign(stage="test")
        for system, own in self._scores.items():
            if not np.array_equal(own["subject"][own["step"] == 1], everyone["subject"]):
                raise InputError(f"The scores of {system} are not of the same {stage} subjects as the others'.")
        self._bootstrap = Bootstrap(everyone)
        self._weights = self._bootstrap.weights(everyone).astype(float)

    def measures(self, system: str, policy: FirstAlert) -> pd.DataFrame:
        """Return the measures of a `system` under a `policy`. Row 0 is the stage itself, and the rest its resamples."""
        return self.pooled([system], [policy])

    def pooled(self, systems: Iterable[str], policies: Sequence[FirstAlert]) -> pd.DataFrame:
        """Return the measures of the decisions of some `systems` under some `policies`, all taken together.

        Precision is NaN with no alert. `share` is the share of positives, and `edge` is recall minus the share of
        negatives alerted, which is 0 for guessing, for silence and for alerting on everyone.
        """
        by_subject = np.sum([self._outcomes(system, policy) for system in systems for policy in policies], axis=0)
        sums = self._weights @ by_subject
        subjects, positives, hits, false_alarms = sums.T[:4]
        with np.errstate(invalid="ignore"):
            precision = hits / (hits + false_alarms)
            edge = hits / positives - false_alarms / (subjects - positives)
        return pd.DataFrame(from_sums(sums) | {"precision": precision, "share": positives / subjects, "edge": edge})

    def interval(self, values: pd.Series | pd.DataFrame) -> pd.DataFrame:
        """Return the `value`, `low` and `high` of each column of resampled `values`.

        A resample in which a value is undefined might lie on either side, so it widens both ends.
        """
        values = pd.DataFrame(values).round(9)
        low = self._bootstrap.interval(values.fillna(-np.inf), "end")["end_low"]
        high = self._bootstrap.interval(values.fillna(np.inf), "end")["end_high"]
        return pd.DataFrame({"value": values.iloc[0], "low": low, "high": high})

    def _outcomes(self, system: str, policy: FirstAlert) -> np.ndarray:
        own = self._scores[system]
        rows, alert = stops(own, policy)
        return outcomes(own["label"].to_numpy()[rows], alert, own["delay"].to_numpy()[rows])
