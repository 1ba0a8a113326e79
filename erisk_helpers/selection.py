"""Choose policies and systems on validation subjects, always within one fold.

One fold's validation subjects are another's test subjects, so a choice pooled over folds would leak.
Tables here are labelled: they hold each row's `label` and the `delay` that ERDE would charge.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .measures import from_sums, outcomes
from .policies import FirstAlert, decide, stops


def errors_by_fold(fold: np.ndarray, label: np.ndarray, alert: np.ndarray, delay: np.ndarray) -> np.ndarray:
    """ERDE50 and ERDE5 of each fold, rounded so that the last bits of a float never break a tie."""
    measures = from_sums((np.unique(fold)[:, None] == fold) @ outcomes(label, alert, delay))
    return np.column_stack([measures["erde50"], measures["erde5"]]).round(6)


def lowest(errors: Sequence[np.ndarray]) -> np.ndarray:
    """Each fold's best candidate: by ERDE50, then by ERDE5, then the first in order."""
    erde50, erde5 = np.transpose(errors, (2, 1, 0))
    return np.lexsort((erde5, erde50))[:, 0]


def policy_errors(scores: pd.DataFrame, policies: Sequence[FirstAlert]) -> list[np.ndarray]:
    fold, label, delay = (scores[column].to_numpy() for column in ("fold", "label", "delay"))
    stopped = (stops(scores, policy) for policy in policies)
    return [errors_by_fold(fold[rows], label[rows], alert, delay[rows]) for rows, alert in stopped]


def choose_policy(scores: pd.DataFrame, policies: Sequence[FirstAlert]) -> pd.DataFrame:
    """One system's decisions in both stages, under the policy that each fold found best on validation."""
    best = lowest(policy_errors(scores[scores["stage"] == "validation"], policies))
    folds = (part for _, part in scores.groupby("fold"))
    return as_chosen(pd.concat(decide(part, policies[i]) for part, i in zip(folds, best, strict=True)))


def choose_system(decisions: pd.DataFrame, name: str) -> pd.DataFrame:
    """The decisions of the system that each fold found best on validation, under a name of their own."""
    candidates = [part for _, part in decisions.groupby("system", sort=False)]
    validated = (part[part["stage"] == "validation"] for part in candidates)
    errors = [errors_by_fold(*(part[c].to_numpy() for c in ("fold", "label", "alert", "delay"))) for part in validated]
    folds = np.unique(decisions["fold"])
    chosen = pd.concat(
        candidates[i][candidates[i]["fold"] == fold] for fold, i in zip(folds, lowest(errors), strict=True)
    )
    return as_chosen(chosen.assign(setting=chosen["system"] + ", " + chosen["setting"], system=name))


def as_chosen(decisions: pd.DataFrame) -> pd.DataFrame:
    """Folds may choose differently, so only `setting` says what each one did."""
    return decisions.assign(policy="chosen", chunk=np.nan, threshold=np.nan, selected_on="validation")
