"""The one form of a table of scores, and of a table of decisions, with the checks that refuse any other.

Both say whose rows they hold (`system`, `origin`), under which protocol (`by`), of whom (`fold`, `stage`, `subject`,
`label`, `group`) and when (`step`, the writings `read`, and the `delay` that is charged). `stage_size` is the number of
subjects in that stage, over all folds.
"""

import hashlib
from typing import TypeAlias

import numpy as np
import pandas as pd

from .errors import InputError

CASE = ["system", "by", "fold", "stage", "subject"]
IDENTITY = ["system", "by", "policy", "chunk", "threshold"]  # `policy` spells out every other setting
TRIVIAL = ["Ran", "Min", "Never", "Oracle"]  # the baselines that have decisions and no scores
OUTCOME = ["label", "alert", "delay"]
SETTING = [*IDENTITY, "origin", "selected_on"]

Scores: TypeAlias = pd.DataFrame  # a row for each subject and step, with a `score`
Decisions: TypeAlias = pd.DataFrame  # a row for each subject, where reading stopped, with `alert` and the `SETTING`


def origin_of(system: object) -> str:
    """Return whose a `system` is. One that does not say is the user's."""
    return getattr(system, "origin", "user")


def in_order(scores: Scores) -> pd.DataFrame:
    """Return the `scores` with each subject's steps together and rising, or refuse if one is repeated or missing."""
    require(scores, "scores", ["subject", "step", "score"])
    case = scores.groupby(list(scores.filter(CASE)), sort=False).ngroup()
    scores = scores.take(np.lexsort((scores["step"], case)))
    expected = scores.groupby(np.sort(case)).cumcount() + 1
    if (scores["step"] != expected).any() or scores["score"].hasnans:
        raise InputError(
            "In a table of scores, each subject must have one score at every step from 1, and no more. "
            "If two systems have one name, rename one."
        )
    return scores


def of_stage(table: pd.DataFrame, stage: str) -> pd.DataFrame:
    """Return the rows of one `stage` in a `table` of scores or decisions, of which there must be some."""
    rows = table[table["stage"] == stage]
    if rows.empty:
        raise InputError(f'This table has no rows of the stage {stage!r}. The stages are "validation" and "test".')
    return rows


def one_protocol(table: pd.DataFrame) -> str:
    """Return "chunk" or "writing", whichever a `table` is by, or refuse one that mixes them."""
    if table["by"].nunique() > 1:
        raise InputError("This table mixes reading by chunk and by writing. The two protocols cannot be compared.")
    return table["by"].iloc[0]


def check_decisions(decisions: Decisions, key: list[str]) -> None:
    """Check that, in one stage's `decisions`, each value of the `key` columns decides every subject exactly once."""
    require(decisions, "decisions", [*key, "subject", *OUTCOME])
    if decisions[OUTCOME].isna().any(axis=None):
        raise InputError("Some of these decisions lack a label, an alert or a delay.")
    if "by" in decisions and "by" not in key:
        one_protocol(decisions)
    if decisions.filter(key + IDENTITY).drop_duplicates().duplicated(key).any():
        raise InputError(
            f"One {' and '.join(key)} has decisions under several policies here, which cannot be pooled. "
            "Pick one for each, as headline(decisions) does, or name them apart."
        )
    cases = decisions.filter(["fold", "subject"])
    if decisions.duplicated([*key, *cases]).any():
        raise InputError("A subject is repeated in these decisions. Each setting must decide each subject once.")
    if (decisions.value_counts(key, dropna=False) != len(cases.drop_duplicates())).any():
        raise InputError("Some subjects are missing: these settings do not all decide the same subjects.")
    check_no_one_is_missing(decisions, key)


def check_no_one_is_missing(table: pd.DataFrame, key: list[str]) -> None:
    """Check that each value of the `key` columns has a whole stage's subjects, in a `table` with a row for each."""
    sizes = table.groupby(key, dropna=False).transform("size")
    if "stage_size" in table and (sizes != table["stage_size"]).any():
        raise InputError(
            "Some subjects of this stage are missing or unknown. To use only a part, drop the column stage_size."
        )


def digest(table: pd.DataFrame) -> str:
    """Return a short text that changes whenever a `table`'s content does."""
    return hashlib.sha256(pd.util.hash_pandas_object(table, index=False).to_numpy()).hexdigest()[:16]


def require(table: pd.DataFrame, kind: str, columns: list[str]) -> None:
    """Check that a `table` has all the `columns` of its `kind`."""
    for column in columns:
        if column not in getattr(table, "columns", []):
            raise InputError(f"This is not a table of {kind}: it has no column {column}.")
