"""Result tables, always derived from labelled decisions or scores."""

import numpy as np
import pandas as pd

from .measures import MEASURES, erde_parts, measure, outcomes
from .uncertainty import Bootstrap

SETTING = ["system", "policy", "chunk", "threshold", "origin", "selected_on"]
BOUNDS = [f"{name}_{end}" for name in MEASURES for end in ("low", "high")]


def summarise(decisions: pd.DataFrame, stage: str = "test") -> pd.DataFrame:
    """One row a setting. Test decisions are pooled and get intervals; validation is averaged over folds."""
    decisions = decisions[decisions["stage"] == stage]
    if stage == "test":
        bootstrap = Bootstrap(decisions, SETTING)
        columns = [bootstrap.interval(bootstrap.values(name), name).reset_index(drop=True) for name in MEASURES]
        table = pd.concat([bootstrap.keys.to_frame(index=False), *columns], axis="columns")
        return table[SETTING + MEASURES + BOUNDS].astype({"chunk": "Int64"})
    folds = decisions.groupby([*SETTING, "fold"], sort=False, dropna=False)
    label, alert, delay = (decisions[column].to_numpy() for column in ("label", "alert", "delay"))
    number = folds.ngroup().to_numpy()
    rows = (np.flatnonzero(number == fold) for fold in range(folds.ngroups))
    by_fold = pd.DataFrame([measure(label[i], alert[i], delay[i]) for i in rows], folds.size().index)
    return by_fold.groupby(SETTING, sort=False, dropna=False).mean().reset_index().astype({"chunk": "Int64"})


def headline(decisions: pd.DataFrame) -> pd.DataFrame:
    """One setting a system, none picked on the test set: its validated policy, or else its first fixed one."""
    fair = decisions[(decisions["stage"] == "test") & (decisions["selected_on"] != "test")]
    fair = fair.sort_values("selected_on", ascending=False, kind="stable")
    return fair.drop_duplicates(["system", "subject"])


def causes(decisions: pd.DataFrame, o: int = 50) -> pd.DataFrame:
    """Each system's test ERDE, split into misses, false alarms and delay."""
    systems = decisions[decisions["stage"] == "test"].groupby("system", sort=False)
    parts = {name: erde_parts(outcomes(d["label"], d["alert"], d["delay"]).sum(axis=0), o) for name, d in systems}
    return pd.DataFrame(parts).T.rename_axis("system").reset_index()


def auc(scores: pd.DataFrame, stage: str = "validation") -> pd.DataFrame:
    """The chance that a positive outscores a negative, for each system and chunk, averaged over folds."""
    scores, cell = scores[scores["stage"] == stage], ["system", "step", "fold"]
    ranks = scores["score"].round(12).groupby([scores[column] for column in cell]).rank()
    sums = scores.assign(rank=ranks * scores["label"], negative=1 - scores["label"])
    sums = sums.groupby(cell, sort=False)[["rank", "label", "negative"]].sum()
    by_fold = (sums["rank"] - sums["label"] * (sums["label"] + 1) / 2) / (sums["label"] * sums["negative"])
    return by_fold.groupby(cell[:2], sort=False).mean().rename_axis(["system", "chunk"]).reset_index(name="auc")
