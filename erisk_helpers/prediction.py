"""Train a system on all the labelled subjects, and decide on new ones. Training is quick, so nothing is saved."""

import warnings
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .checks import one_of, whole_number
from .corpus import Corpus, check_corpus
from .counts import term_counts
from .counts.sharing import FUNCTION_COUNTS, keeping
from .measures import AIMS, all_measures
from .policies import check_policy, decisions_of, fit_policy, stops
from .representation import free_of_ids, training_words
from .scoring import score_folds
from .selection import Search, best_policies, candidate_policies
from .splits import Folds, subjects_of, validation_splits
from .systems import fitted_copy, scores_of

UNNAMED = "(terms that are not shown)"
REASONS = 5


class PredictionWarning(UserWarning):
    """Something about the new subjects that whoever acts on the alerts should know."""


class Trained(NamedTuple):
    """A system and a policy that are ready for new subjects."""

    system: Any
    policy: Any
    measures: dict[str, float]  # in cross-validation; optimistic, since the policy was chosen on the same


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
        seed: For splitting the subjects into five folds.
        jobs: How many folds to work on at once. -1 is one for each core.

    Returns:
        The fitted system, the policy, and how the two did in cross-validation.
    """
    one_of("aim", aim, *AIMS)
    folds = Folds(subjects_of(corpus), validation_splits(corpus.subjects, seed))
    scores = score_folds(corpus, folds, [system], by, jobs)
    fit = partial(fit_policy, training_scores=scores)
    policy = fit(*best_policies(scores, policies, [aim], fit))
    decided = decisions_of(scores, policy, policy)
    measures = all_measures(decided["label"], decided["alert"], decided["delay"])
    return Trained(fit_for_use(system, corpus), policy, {name: float(value) for name, value in measures.items()})


def fit_for_use(system: Any, corpus: Corpus) -> Any:
    """Return a copy of any `system` that is fitted to a `corpus`, and that knows which words it holds."""
    fitted = fitted_copy(system, corpus)
    with suppress(AttributeError):  # a class with slots
        fitted.words_ = training_words(corpus)
    return fitted


@keeping(FUNCTION_COUNTS)
def predict(system: Any, policy: Any, new: Corpus, by: str = "writing") -> pd.DataFrame:
    """Read new subjects' writings in order, and decide on them.

    No one is alerted on before they have written a word that the training corpus holds.

    Args:
        system: A fitted system.
        policy: A policy, fitted if it is one that learns.
        new: The subjects. Any labels are not looked at.
        by: "writing" or "chunk". Of a release that is still arriving, only the chunks so far are read.

    Returns:
        For each `subject`: the `alert`, and the `step`, the writings `read` and the `score` at that alert, or else at
        the latest step. `because` has the terms that did most to raise an alert, if the system can tell.
    """
    check_policy(policy, by)
    check_corpus(new)
    new = new.unlabelled()
    scores = new.steps(by).reset_index().assign(score=scores_of(system, new, by).to_numpy(), by=by)
    allowed = has_known_word(system, new, new.steps(by))
    arrived = (scores["step"] <= new.about.chunks_so_far).to_numpy() | (by == "writing")
    rows, alert = stops(scores[arrived], policy, allowed[arrived])
    decided = scores[arrived].iloc[rows].assign(alert=alert, because="").reset_index(drop=True)

    if scores["step"][arrived].max() < (earliest := getattr(policy, "earliest", 1)):
        warn(f"The policy gives no alert before {by} {earliest}, and no one has reached that yet.")
    for row in decided[alert].itertuples():
        effects = explain(system, new, row.subject, row.read).query("effect > 0 and term != @UNNAMED")
        decided.loc[row.Index, "because"] = "; ".join(effects["term"].head(REASONS))
    return decided[["subject", "alert", "step", "read", "score", "because"]]


def has_known_word(system: Any, corpus: Corpus, read: pd.Series) -> np.ndarray:
    """Return whether each prefix in `read` holds a word of a `system`'s training corpus, and warn if some never do.

    A user's own class that was fitted by hand does not say which words those are, so there any word counts.
    """
    counts = term_counts(corpus, "word")
    words = getattr(system, "words_", counts.vocabulary)
    found = pd.DataFrame(
        {"known": counts.sums(read, words, np.ones(len(words))), "all": counts.lengths(read)}, read.index
    )
    latest = found.groupby("subject").last()
    if undecided := (latest["known"] == 0).sum():
        warn(f"Subjects who have written no word of the training corpus ({undecided:,}) are left undecided.")
    if 2 * latest["known"].sum() < latest["all"].sum():
        warn("Most words of the new writings are not in the training corpus, so the scores mean little.")
    return found["known"].to_numpy() > 0


def warn(message: str) -> None:
    """Pass a `message` on to whoever is predicting."""
    warnings.warn(message, PredictionWarning, stacklevel=1)


def explain(system: Any, corpus: Corpus, subject: str, read: int) -> pd.DataFrame:
    """Say which terms made a subject's score what it was, after so many writings.

    Args:
        system: A fitted system.
        corpus: Holds the subject.
        subject: Its id.
        read: How many of its writings to take, as in the column `read` of any table, by chunk or by writing.

    Returns:
        Each `term` with its `effect` on the score before calibration, the largest first. Terms that are rare or hold a
        subject's id share one nameless row. The table is empty if the system cannot tell.
    """
    check_corpus(corpus)
    own = corpus.select([subject]).unlabelled()
    whole_number("read", read, 1, own.sizes[0])
    prefix = own.steps("writing").iloc[[read - 1]]
    effects = system.term_effects(own, prefix) if hasattr(system, "term_effects") else None
    if effects is None:
        effects = pd.Series([], pd.Index([], dtype="str"), dtype=float)
    names = effects.index.fillna(UNNAMED)
    by_term = effects.groupby(names.where(free_of_ids(names, corpus), UNNAMED).rename("term")).sum()
    return by_term.sort_values(ascending=False, kind="stable").reset_index(name="effect")
