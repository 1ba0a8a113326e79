"""Choose policies and systems on validation subjects, always within one fold.

One fold's validation subjects are another's test subjects, so a choice pooled over the folds would leak.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError, one_of
from .measures import AIMS, LOWER_IS_BETTER, Measures, all_measures, measure, measures_of
from .policies import (
    FirstAlert,
    check_is_policy,
    deadline_of,
    decide_in_order,
    fit_policy,
    identity_of,
    stops,
    threshold_of,
)
from .tables import (
    IDENTITY,
    Decisions,
    Scores,
    check_decisions,
    check_no_one_is_missing,
    in_order,
    of_stage,
    one_protocol,
)

QUANTILES = np.linspace(0.02, 1, 50)
EARLIEST = (1, 2, 3, 5, 10, 20)

Search = Sequence[Any] | Callable[[Scores, str], Sequence[Any]]


def candidate_policies(scores: Scores, aim: str) -> list[FirstAlert]:
    """Return the default search, which every system gets, given a fold's validation `scores` and the `aim`.

    The thresholds are quantiles of the system's own scores, at the first 50 steps so that a few long histories do not
    set the scale. Each is tried with an earliest writing, and with three scores in a row.
    """
    early = scores["score"][scores["step"] <= 50]
    thresholds = np.unique([0, *np.quantile(early, QUANTILES, method="lower")]).tolist()
    rules = [{"earliest": step} for step in EARLIEST] + [{"in_a_row": 3}]
    if aim == "erde5":
        rules.append({"latest": 4})  # later than this a hit saves at most half a miss, and false alarms go on
    return [FirstAlert(threshold, certain=1.0, **rule) for rule in rules for threshold in thresholds]


def best_of(measures: Measures, aim: str) -> int:
    """Return the place of the candidate with the best `aim`. Ties go to ERDE50, then ERDE5, then the first."""
    one_of("aim", aim, *AIMS)
    error = measures[aim] if aim in LOWER_IS_BETTER else -measures[aim]
    # Rounded, so that the last bits of a float never break a tie.
    return np.lexsort(np.round([measures["erde5"], measures["erde50"], error], 6))[0]


def best_policies(fold: Scores, policies: Search, aims: Sequence[str]) -> dict[str, Any]:
    """Return the one of the `policies` that does best on the validation scores of a `fold`, for each of the `aims`."""
    scores = of_stage(fold, "validation")
    by, delays = one_protocol(scores), scores["delay"].to_numpy()
    labels = scores["label"][scores["step"] == 1].to_numpy()
    arrays = {name: column.to_numpy() for name, column in scores.filter(["step", "read", "score"]).items()}
    # A search tries hundreds of plain FirstAlerts, mostly the same for every aim. They do without a slow DataFrame.
    plain_stops = cache(partial(stops, arrays))

    def stop(policy: Any) -> tuple:
        check_is_policy(policy, by)
        if type(policy) is FirstAlert:
            return plain_stops(policy)
        return stops(scores.drop(columns="label"), fit_policy(policy, fold))

    best = {}
    for aim in aims:
        candidates = policies(scores, aim) if callable(policies) else policies
        if not len(candidates):
            raise InputError("Give one or more policies to choose from.")
        rows, alerts = zip(*map(stop, candidates), strict=True)
        measured = all_measures if aim == "f_latency" else measure  # the medians are the slow part
        best[aim] = candidates[best_of(measured(labels, np.array(alerts), delays.take(rows)), aim)]
    return best


def choose_policy(
    scores: Scores, policies: Search = candidate_policies, aim: str | Sequence[str] = "erde50"
) -> Decisions:
    """Give each system, in each fold, the policy that does best on that fold's validation subjects.

    Args:
        scores: A table of scores, with both stages.
        policies: The candidates, or a function that makes them from a fold's validation scores and the aim.
        aim: The measure to choose by: "erde5", "erde50", "f1" or "f_latency". Several give a choice for each.

    Returns:
        The decisions in both stages. `setting` says what each fold chose, and `search` among what.

    >>> scores = cross_score(simulate(signal=9, longest=10, size=0.1), Bayes(signal=9, longest=10))
    >>> choose_policy(scores, [FirstAlert(0), FirstAlert(0.9)])["setting"].unique().tolist()
    ['dynamic, p ≥ 0.9']
    """
    aims = [aim] if isinstance(aim, str) else aim
    scores, parts = in_order(scores), defaultdict(list)
    check_no_one_is_missing(scores[scores["step"] == 1], ["system", "by", "stage"])
    for _, fold in scores.groupby(["system", "by", "fold"], sort=False):
        for name, policy in best_policies(fold, policies, aims).items():
            parts[name].append(decide_in_order(fold, policy))
    chosen = pd.concat([as_chosen(pd.concat(parts[name]), name) for name in parts], ignore_index=True)
    return chosen.assign(search=search_name(policies))


def jump_in(scores: Scores) -> str:
    """Return a warning if one system's `scores` change their scale between the stages of a fold, and otherwise "".

    That is when under a sixth of one stage's scores lie in the middle 90% of the other's. It reads no label.
    """
    jumped = 0
    for _, fold in scores[scores["step"] <= 50].groupby("fold"):
        stages = [of_stage(fold, name)["score"] for name in ("validation", "test")]
        jumped += any(one.between(*other.quantile([0.05, 0.95])).mean() < 1 / 6 for one, other in permutations(stages))
    name = scores["system"].iloc[0]
    warning = (
        f"The scores of {name} change their scale between validation and test in {jumped} of "
        f"{scores['fold'].nunique()} folds, so its thresholds may flag everyone or no one. If it is Tuned, give it "
        f'standardise=True. Otherwise wrap it in Calibrated("{name}", system).'
    )
    return warning if jumped else ""


def search_name(policies: Search) -> str:
    """Return a name for a search, by which two results can be seen to have had the same one."""
    if callable(policies):
        return getattr(policies, "__name__", repr(policies))
    settings = [(identity_of(policy)["policy"], threshold_of(policy), deadline_of(policy)) for policy in policies]
    return f"{len(policies)} policies, {zlib.crc32(repr(settings).encode()):08x}"


def choose_system(decisions: Decisions, name: str, aim: str = "erde50") -> Decisions:
    """Return the `decisions` of the system that each fold finds best on validation by an `aim`, under a new `name`.

    Ties go to the system that comes first.
    """
    one_protocol(decisions)
    check_decisions(of_stage(decisions, "validation"), IDENTITY)
    parts = []
    for _, fold in decisions.groupby("fold"):
        candidates = [own for _, own in fold.groupby(IDENTITY, sort=False, dropna=False)]
        measures = pd.DataFrame(measures_of(of_stage(own, "validation")) for own in candidates)
        parts.append(candidates[best_of(measures, aim)])
    chosen = as_chosen(pd.concat(parts, ignore_index=True), aim)
    origin = decisions["origin"].iloc[0] if decisions["origin"].nunique() == 1 else "user"
    return chosen.assign(setting=chosen["system"] + ", " + chosen["setting"], system=name, origin=origin)


def as_chosen(decisions: Decisions, aim: str) -> Decisions:
    """Return `decisions` marked as chosen for an `aim`. Folds may choose differently, so only `setting` says how."""
    policy = "chosen" if aim == "erde50" else f"chosen for {aim}"
    return decisions.assign(policy=policy, chunk=np.nan, threshold=np.nan, selected_on="validation", aim=aim)
