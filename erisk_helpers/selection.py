"""Choose policies and systems on validation subjects, always within one fold.

One fold's validation subjects are another's test subjects, so a choice pooled over the folds would leak.
"""

import zlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .checks import (
    IDENTITY,
    InputError,
    check_decisions,
    check_no_one_is_missing,
    in_order,
    of_stage,
    one_of,
    one_protocol,
)
from .measures import AIMS, LOWER_IS_BETTER, all_measures
from .policies import (
    FirstAlert,
    check_policy,
    deadline_of,
    decide_in_order,
    fit_policy,
    policy_name,
    policy_training_scores,
    stops,
    threshold_of,
)

QUANTILES = np.linspace(0.02, 1, 50)
EARLIEST = (1, 2, 3, 5, 10, 20)
Search = Sequence[Any] | Callable[[pd.DataFrame, str], Sequence[Any]]


def candidate_policies(scores: pd.DataFrame, aim: str) -> list[FirstAlert]:
    """Return the default search, which every system gets, given a fold's validation `scores` and the `aim`.

    The thresholds are quantiles of the system's own scores, at the first 50 steps so that a few long histories do not
    set the scale. Each is tried with an earliest writing, and with three scores in a row.
    """
    early = scores["score"][scores["step"] <= 50]
    thresholds = np.unique([0, *np.quantile(early, QUANTILES, method="lower")])
    rules: list[dict[str, Any]] = [*({"earliest": step} for step in EARLIEST), {"in_a_row": 3}]
    if aim == "erde5":
        rules.append({"latest": 4})  # later than this a hit saves at most half a miss, and false alarms go on
    return [FirstAlert(float(threshold), certain=1.0, **rule) for rule in rules for threshold in thresholds]


def best_of(measures: dict[str, np.ndarray], aim: str) -> int:
    """Return the place of the candidate with the best `aim`. Ties go to ERDE50, then ERDE5, then the first."""
    one_of("aim", aim, *AIMS)
    error = measures[aim] if aim in LOWER_IS_BETTER else -measures[aim]
    # Rounded, so that the last bits of a float never break a tie.
    return np.lexsort(np.round([measures["erde5"], measures["erde50"], error], 6))[0]


def best_policies(scores: pd.DataFrame, policies: Search, aims: Sequence[str], fit: Callable) -> list[Any]:
    """Return the one of the `policies` that does best on ordered, labelled `scores`, for each of the `aims`.

    `fit` trains a policy that learns.
    """
    by, unlabelled, labels = scores["by"].iloc[0], scores.drop(columns="label"), scores["label"][scores["step"] == 1]
    arrays = {column: scores[column].to_numpy() for column in ("step", "score")}
    stopped: dict[Any, tuple] = {}  # the aims try mostly the same policies

    def stop(policy: Any) -> tuple:
        plain = type(policy) is FirstAlert  # hundreds of these are tried, and they do without a slow DataFrame
        key = policy if plain else id(policy)
        if key not in stopped:
            check_policy(policy, by)
            stopped[key] = (
                policy,
                *stops(arrays if plain else unlabelled, fit(policy) if hasattr(policy, "fit") else policy),
            )
        return stopped[key]

    best = []
    for aim in aims:
        candidates = policies(scores, aim) if callable(policies) else policies
        if not len(candidates):
            raise InputError("Give one or more policies to choose from.")
        _, rows, alerts = zip(*map(stop, candidates), strict=True)
        measures = all_measures(labels, np.array(alerts), scores["delay"].to_numpy()[np.array(rows)])
        best.append(candidates[best_of(measures, aim)])
    return best


def choose_policy(
    scores: pd.DataFrame, policies: Search = candidate_policies, aim: str | Sequence[str] = "erde50"
) -> pd.DataFrame:
    """Give each system, in each fold, the policy that does best on that fold's validation subjects.

    Args:
        scores: A table of scores, with both stages.
        policies: The candidates, or a function that makes them from a fold's validation scores and the aim.
        aim: The measure to choose by: "erde5", "erde50", "f1" or "f_latency". Several give a choice for each.

    Returns:
        The decisions in both stages. `setting` says what each fold chose, and `search` among what.
    """
    aims = [aim] if isinstance(aim, str) else aim
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in aims}
    scores = in_order(scores)
    check_no_one_is_missing(scores[scores["step"] == 1])
    for _, fold in scores.groupby(["system", "by", "fold"], sort=False):
        best = best_policies(of_stage(fold, "validation"), policies, aims, partial(fit_within, fold))
        for name, policy in zip(aims, best, strict=True):
            parts[name].append(decide_in_order(fold, policy))
    chosen = pd.concat([as_chosen(pd.concat(own), name) for name, own in parts.items()], ignore_index=True)
    return chosen.assign(search=search_name(policies))


def fit_within(fold: pd.DataFrame, policy: Any) -> Any:
    """Return a `policy` that learns, fitted for the validation stage of one system's scores in a `fold`."""
    return fit_policy(policy, policy_training_scores(fold, "validation"))


def search_name(policies: Search) -> str:
    """Return a name for a search, by which two results can be seen to have had the same one."""
    if callable(policies):
        return getattr(policies, "__name__", repr(policies))
    settings = [(policy_name(policy), threshold_of(policy), deadline_of(policy)) for policy in policies]
    return f"{len(policies)} policies, {zlib.crc32(repr(settings).encode()):08x}"


def choose_system(decisions: pd.DataFrame, name: str, aim: str = "erde50") -> pd.DataFrame:
    """Return the `decisions` of the system that each fold finds best on validation by an `aim`, under a new `name`.

    Ties go to the system that comes first.
    """
    one_protocol(decisions)
    check_decisions(of_stage(decisions, "validation"), IDENTITY)
    parts = []
    for _, fold in decisions.groupby("fold"):
        candidates = [own for _, own in fold.groupby(IDENTITY, sort=False, dropna=False)]
        validated = [of_stage(own, "validation").sort_values("subject") for own in candidates]
        alerts, delays = ([own[column] for own in validated] for column in ("alert", "delay"))
        parts.append(candidates[best_of(all_measures(validated[0]["label"], alerts, delays), aim)])
    chosen = pd.concat(parts, ignore_index=True)
    origin = decisions["origin"].iloc[0] if decisions["origin"].nunique() == 1 else "user"
    setting = chosen["system"] + ", " + chosen["setting"]
    return as_chosen(chosen.assign(setting=setting, system=name, origin=origin), aim)


def as_chosen(decisions: pd.DataFrame, aim: str) -> pd.DataFrame:
    """Return `decisions` marked as chosen for an `aim`. Folds may choose differently, so only `setting` says how."""
    policy = "chosen" if aim == "erde50" else f"chosen for {aim}"
    return decisions.assign(policy=policy, chunk=np.nan, threshold=np.nan, selected_on="validation", aim=aim)
