"""Train a system on all the labelled subjects, and decide on new ones. Training is quick, so nothing is saved."""

from typing import Any, NamedTuple

import pandas as pd

from .checks import in_order, one_of
from .corpus import Corpus
from .folds import Folds
from .measures import AIMS, all_measures
from .policies import check_policy, decisions_of, ready, stops
from .scoring import score_stages
from .selection import Search, best_policies, candidate_policies
from .systems import fitted_copy, scores_of


class Trained(NamedTuple):
    """A system and a policy that are ready for new subjects."""

    system: Any
    policy: Any
    measures: dict[str, float]  # in cross-validation; a little flattering, since the policy was chosen on the same


def train_for_use(
    system: Any,
    corpus: Corpus,
    policies: Search = candidate_policies,
    by: str = "writing",
    aim: str = "f_latency",
    seed: int = 0,
    jobs: int = -1,
) -> Trained:
    """Fit a system to a whole corpus, and choose its policy by cross-validation there.

    Args:
        system: Anything with `name`, `fit` and `score`.
        corpus: Labelled subjects. All of them train, whatever their split.
        policies: The candidates, or a function that makes them from scores.
        by: "writing" or "chunk".
        aim: The measure to choose by. An ERDE gives no credit for a late alert, so it does not suit real people.
        seed: Deals the subjects into five folds.
        jobs: How many folds to work on at once. -1 is one for each core.

    Returns:
        The fitted system, the policy, and how the two did in cross-validation.
    """
    one_of("aim", aim, *AIMS)
    folds = Folds.for_cross_validation(corpus, seed)
    (scored,) = score_stages(corpus, folds.splits, [system], by, jobs=jobs)
    scores = folds.labelled(folds.steps(by)).assign(score=scored.scores[by], system=system.name)
    (policy,) = best_policies(in_order(scores), policies, [aim], lessons=scores)
    policy = ready(policy, scores)
    decided = decisions_of(scores, policy, policy)
    measures = all_measures(decided["label"], decided["alert"], decided["delay"])
    return Trained(fitted_copy(system, corpus), policy, {name: value.item() for name, value in measures.items()})


def predict(system: Any, policy: Any, new: Corpus, by: str = "writing") -> pd.DataFrame:
    """Read new subjects' writings in order, and decide on them.

    Args:
        system: A fitted system.
        policy: A policy, fitted if it is one that learns.
        new: The subjects. Any labels are not looked at.
        by: "writing" or "chunk". Of a release that is still arriving, only the chunks so far are read.

    Returns:
        For each `subject`: the `alert`, and the `step`, the writings `read` and the `score` at that alert, or else at
        the latest step.
    """
    check_policy(policy, by)
    new = new.unlabelled()
    scores = new.steps(by).reset_index().assign(score=scores_of(system, new, by).to_numpy(), by=by)
    if by == "chunk":
        scores = scores[scores["step"] <= new.about.chunks_so_far]
    rows, alert = stops(scores, policy)
    return scores.iloc[rows].assign(alert=alert)[["subject", "alert", "step", "read", "score"]].reset_index(drop=True)
