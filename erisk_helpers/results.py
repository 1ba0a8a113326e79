"""Tables of results, always derived from tables of decisions or scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .checks import (
    IDENTITY,
    SETTING,
    InputError,
    check_decisions,
    check_no_one_is_missing,
    in_order,
    of_stage,
    one_of,
    one_protocol,
)
from .measures import MEASURES, TIMELINESS, all_measures, erde_parts, outcomes, ranking
from .uncertainty import Bootstrap


def with_intervals(*measures: str) -> list[str]:
    """Return the columns that hold some `measures` and then their intervals."""
    return [*measures, *(f"{name}_{end}" for name in measures for end in ("low", "high"))]


def summarise(decisions: pd.DataFrame, stage: str = "test", measures: Sequence[str] = ()) -> pd.DataFrame:
    """Measure decisions.

    Args:
        decisions: A table of decisions, of any number of systems and settings.
        stage: "test" decisions are pooled over the folds, and get 95% intervals. "validation" ones are measured in
            each fold, and the measures are averaged.
        measures: By default ERDE5, ERDE50, F1, precision and recall, with latency, speed and F-latency by writing.

    Returns:
        A row for each system, protocol and setting.
    """
    decisions = of_stage(decisions, stage)
    names = list(measures) or MEASURES + TIMELINESS * bool((decisions["by"] == "writing").any())
    if stage == "test":
        bootstrap = Bootstrap(decisions, SETTING)
        columns = [bootstrap.interval(bootstrap.values(name), name).reset_index(drop=True) for name in names]
        table = pd.concat([bootstrap.keys.to_frame(index=False), *columns], axis="columns")
        return table[SETTING + with_intervals(*names)].astype({"chunk": "Int64"})
    check_decisions(decisions, SETTING)
    folds = decisions.groupby([*SETTING, "fold"], sort=False, dropna=False)
    columns = [decisions[column].to_numpy() for column in ("label", "alert", "delay")]
    number = folds.ngroup().to_numpy()
    measured = (all_measures(*(column[number == fold] for column in columns)) for fold in range(folds.ngroups))
    by_fold = pd.DataFrame([{name: found[name].item() for name in names} for found in measured], folds.size().index)
    return by_fold.groupby(SETTING, sort=False, dropna=False).mean().reset_index().astype({"chunk": "Int64"})


def headline(decisions: pd.DataFrame, aim: str = "erde50") -> pd.DataFrame:
    """Return the test `decisions` of one setting for each system and protocol, none picked on the test set.

    That is the policy chosen on validation for the `aim`, or else a fixed one, or else one chosen for another aim.
    """
    fair = of_stage(decisions, "test").query("selected_on != 'test'")
    chosen, aimed = fair["selected_on"] == "validation", fair.get("aim", aim) == aim
    settings = fair[IDENTITY].assign(preference=np.select([chosen & aimed, ~chosen], [0, 1], 2)).drop_duplicates()
    first = settings.sort_values(["preference", *IDENTITY]).drop_duplicates(["system", "by"])
    return fair.merge(first[IDENTITY])


def causes(decisions: pd.DataFrame, o: int = 50) -> pd.DataFrame:
    """Return each system's test ERDE_o split into misses, false alarms and delay, given one setting's `decisions`."""
    one_of("o", o, 5, 50)
    tested = of_stage(decisions, "test")
    check_decisions(tested, ["system"])
    systems = tested.groupby("system", sort=False)
    parts = {name: erde_parts(outcomes(d["label"], d["alert"], d["delay"]).sum(axis=0), o) for name, d in systems}
    return pd.DataFrame(parts).T.rename_axis("system").reset_index()


def auc(scores: pd.DataFrame, stage: str = "validation") -> pd.DataFrame:
    """Return the chance that a positive outscores a negative in one `stage`, averaged over the folds.

    There is a row for each system and step of the `scores`, whose column is called `chunk` or `writing`.
    """
    scores, cell = of_stage(scores, stage).reset_index(drop=True), ["system", "step", "fold"]
    if scores.duplicated([*cell, "by", "subject"]).any():
        raise InputError("A subject is repeated in these scores.")
    check_no_one_is_missing(scores)
    ranks = scores.round({"score": 12}).groupby(cell)["score"].rank()
    sums = scores.assign(rank=ranks * scores["label"], negative=1 - scores["label"])
    sums = sums.groupby(cell, sort=False)[["rank", "label", "negative"]].sum()
    by_fold = (sums["rank"] - sums["label"] * (sums["label"] + 1) / 2) / (sums["label"] * sums["negative"])
    step = one_protocol(scores)
    return by_fold.groupby(cell[:2], sort=False).mean().rename_axis(["system", step]).reset_index(name="auc")


def rankings(scores: pd.DataFrame, after: Sequence[int] = (1, 100, 500, 1000)) -> pd.DataFrame:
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
        step = own["step"].to_numpy()
        for writings in (count for count in after if count <= step.max()):
            latest = own[(step == writings) | (np.append(step[1:] == 1, True) & (step < writings))]
            folds = [fold for _, fold in latest.groupby("fold")]
            ranked = [pd.DataFrame(ranking(f["label"], f["score"].round(9), bootstrap.weights(f))) for f in folds]
            rows[system, writings] = bootstrap.row(pd.concat(ranked).groupby(level=0).mean())
    return pd.DataFrame(rows).T.rename_axis(["system", "writings"]).reset_index()
