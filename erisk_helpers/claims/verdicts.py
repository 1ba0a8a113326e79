"""The one rule by which a claim holds, fails or cannot be told."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

VERDICTS = HOLDS, FAILS, CANNOT_TELL = "holds", "fails", "cannot tell"
RULE = (
    "A claim holds if the whole 95% interval of each of its parts agrees with it, and fails if the whole interval of "
    "any part disagrees. Otherwise the corpus cannot tell."
)


class Part(NamedTuple):
    """One quantity that a claim puts above or below a bar."""

    part: str  # what is measured
    value: float
    value_low: float
    value_high: float
    side: str  # "above" or "below"
    bar: float
    condition: bool  # the paper takes it for granted, so it can keep a claim from holding, but cannot refute it

    @property
    def verdict(self) -> str:
        """Whether the whole interval is on the claim's side of the bar, or on the other."""
        over, under = self.value_low > self.bar, self.value_high < self.bar
        agrees, disagrees = (over, under) if self.side == "above" else (under, over)
        return HOLDS if agrees else FAILS if disagrees and not self.condition else CANNOT_TELL

    def __str__(self) -> str:
        if np.isnan(self.value):
            return f"{self.part} is undefined, for want of alerts"
        ends = f"[{self.value_low:z.2f}, {self.value_high:z.2f}]".replace("[nan, nan]", "(too few alerts to bound)")
        return f"{self.part} is {self.value:z.2f} {ends}, where the claim needs it {self.side} {round(self.bar, 2):g}"


def part(text: str, intervals: pd.DataFrame, side: str = "above", bar: float = 0, condition: bool = False) -> Part:
    """Return the part, described by `text`, that every row of some `intervals` is on one `side` of a `bar`.

    With several rows, its value and each end are the least favourable among them.
    """
    weakest: Any = intervals.min(skipna=False) if side == "above" else intervals.max(skipna=False)
    bounded = np.isfinite(weakest).all()
    low, high = (weakest["low"], weakest["high"]) if bounded else (np.nan, np.nan)
    return Part(text, weakest["value"], low, high, side, bar, condition)


def judge(parts: list[Part]) -> tuple[str, str]:
    """Return the verdict of the `RULE` on a claim with these `parts`, and a sentence on the part that settles it."""
    parts = sorted(parts, key=lambda own: own.condition)
    verdicts = [own.verdict for own in parts]
    verdict = next(found for found in (FAILS, CANNOT_TELL, HOLDS) if found in verdicts)
    tally = f"Parts: {verdicts.count(HOLDS)} for, {verdicts.count(FAILS)} against, {verdicts.count(CANNOT_TELL)} open."
    return verdict, f"{parts[verdicts.index(verdict)]}. {tally}"
