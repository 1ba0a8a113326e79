"""Train a system on all the labelled subjects, and decide on new ones. Training is quick, so no model is saved.

`predict` takes whole histories. A `Stream` takes them round by round, as eRisk's server has sent them since 2019.
"""

import warnings
from collections import namedtuple
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .calibration import Calibrated
from .conformance import check_no_look_ahead
from .corpus import Corpus, Effects, Steps, StepScores, check_corpus, positions
from .counts import term_counts
from .counts.counting import FUNCTION_COUNTS, keeping
from .cross_validation import score_folds
from .errors import InputError, one_of, whole_number
from .io.rounds import RoundLog, read_round
from .measures import AIMS, measures_of
from .policies import FirstAlert, check_is_policy, describe, fit_policy, stopping_rows, threshold_of
from .representation import NO_EFFECTS, free_of_ids, training_words
from .selection import Search, best_of, best_policies, candidate_policies
from .splits import Folds, subjects_of, validation_splits
from .systems import fitted_copy, name_of, scores_at, scores_of
from .tables import Decisions, Scores
from .tuning import Tuned

UNNAMED = "(terms that are not shown)"
REASONS = 5
EXPLAINED_AT_ONCE = 500  # subjects. Each has a row for every term that it uses

Round = list[dict[str, Any]]  # what the server sends or is sent, with an item for each subject


class PredictionWarning(UserWarning):
    """Something about the new subjects that whoever acts on the alerts should know."""


class Trained(namedtuple("Trained", ["system", "policy", "measures"])):
    """A `system` and a `policy` that are ready for new subjects, and their `measures` in cross-validation.

    `candidates` has those measures for each system that was tried, and for `Min`, which alerts on everyone.
    """

    candidates: pd.DataFrame


def train_for_use(
    system: Any,
    corpus: Corpus,
    policies: Search = candidate_policies,
    by: str = "writing",
    aim: str = "f_latency",
    seed: int = 0,
    jobs: int = -1,
) -> Trained:
    """Choose a policy, and perhaps a system, by cross-validation on a corpus, and fit the system to all of it.

    Each fold is decided by the policy that is best on the other four, so the measures are not flattered by the search.
    If they are no better than those of alerting on everyone, an `InputError` says so.

    Args:
        system: Anything with `name`, `fit` and `score`, or a list of them to pick from.
        corpus: Labelled subjects. All of them train, whatever their split.
        policies: The candidates, or a function that makes them from scores.
        by: "writing" or "chunk".
        aim: The measure to choose by. An ERDE gives no credit for a late alert, so it does not suit real people.
        seed: For splitting the subjects into five folds.
        jobs: How many folds to work on at once. -1 is one for each core.

    Returns:
        The fitted system, the policy, and their measures. `false_alarms` is the share of negatives who get an alert.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> system, policy, measures = trained = train_for_use([DateOnly(), SS3()], toy)
    >>> trained.candidates["f_latency"].round(2).to_dict()
    {'Min': 0.67, 'Date': 0.67, 'SS3': 1.0}
    """
    one_of("aim", aim, *AIMS)
    systems = system if isinstance(system, list | tuple) else [system]
    folds = Folds(subjects_of(corpus), validation_splits(corpus.subjects, seed))
    scores = [own for _, own in score_folds(corpus, folds, systems, by, jobs).groupby("system", sort=False)]

    def best_policy(seen: Scores) -> Any:
        return fit_policy(best_policies(seen, policies, [aim])[aim], seen)

    decisions = [stopping_rows(scores[0], FirstAlert(0))]
    for own in scores:
        parts = [stopping_rows(fold, best_policy(own.drop(fold.index))) for _, fold in own.groupby("fold")]
        decisions.append(pd.concat(parts))
    candidates = pd.DataFrame(map(measures_of, decisions), pd.Index(["Min", *map(name_of, systems)], name="system"))
    candidates["false_alarms"] = [own.query("label == 0")["alert"].mean() for own in decisions]

    best = best_of(candidates, aim)
    policy = best_policy(scores[best - 1])
    if np.isclose(*candidates[aim].iloc[[0, best]]) or threshold_of(policy) == 0:
        shown = ", ".join(f"{name} {value:.2f}" for name, value in candidates[aim][1:].items())
        raise InputError(
            f"On {corpus.name}, no policy does better than alerting on everyone, whatever they write. In "
            f"cross-validation that has {aim} {candidates[aim].iloc[0]:.2f}, against {shown}. "
            "Try other systems, or more training subjects."
        )
    trained = Trained(fit_for_use(systems[best - 1], corpus), policy, candidates.iloc[best].to_dict())
    trained.candidates = candidates
    return trained


def fit_for_use(system: Any, corpus: Corpus) -> Any:
    """Return a copy of any `system` that is fitted to a `corpus`, and that knows which words it holds."""
    fitted = fitted_copy(system, corpus)
    with suppress(AttributeError):  # a class with slots
        fitted.training_words_ = training_words(corpus)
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

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> predict(SS3().fit(toy), FirstAlert(0.6), toy_corpus([["so", "tired"]]))[["alert", "step", "because"]]
       alert  step because
    0   True     2   tired
    """
    check_is_policy(policy, by)
    check_corpus(new)
    scores = scores_of(system, new.unlabelled(), by)
    check_no_look_ahead(system, new, scores, by)
    if by == "chunk":
        scores = scores.loc[:, : new.about.chunks_so_far]
    if isinstance(policy, FirstAlert):
        if_certain = stopping_rows(new.steps(by)[scores.index].reset_index().assign(score=1.0), policy)
        if too_few := (~if_certain["alert"]).sum():
            warn(
                f"The policy gives no alert before {by} {max(policy.earliest, policy.in_a_row)}. So far {too_few:,} of "
                f"{len(new):,} subjects have too few writings for it ever to flag them."
            )

    decided = decide_on(system, policy, new, scores, by)[["subject", "alert", "step", "read", "score"]]
    decided["because"] = ""
    for _, alerts in decided[decided["alert"]].groupby(lambda row: row // EXPLAINED_AT_ONCE):
        effects = effects_on(system, new, alerts.set_index(["subject", "step"])["read"])
        reasons = effects.query("effect > 0 and term != @UNNAMED").groupby("prefix").head(REASONS)
        decided.update(reasons.groupby(alerts.index[reasons["prefix"]])["term"].agg(because="; ".join))
    return decided


def decide_on(system: Any, policy: Any, new: Corpus, scores: StepScores, by: str) -> Decisions:
    """Apply a `policy` to a `system`'s `scores` of some `new` subjects, with no alert before a word that it knows.

    A user's own class that was fitted by hand does not say which words those are, so there any word counts.
    """
    table = scores.to_frame().assign(read=new.steps(by), by=by)
    counts, read = term_counts(new), table["read"]
    words = system.training_words_.value if hasattr(system, "training_words_") else counts.vocabulary
    known = pd.Series(counts.sums(read, words, np.ones(len(words))), read.index)  # the known words in each prefix

    in_the_end = known.groupby("subject").last()
    if undecided := (in_the_end == 0).sum():
        warn(f"Subjects who have written no word of the training corpus ({undecided:,}) are left undecided.")
    if in_the_end.sum() < counts.lengths(read.groupby("subject").tail(1)).sum() / 2:
        warn("Most words of the new writings are not in the training corpus, so the scores mean little.")
    return stopping_rows(table.reset_index(), policy, allowed=known.to_numpy() > 0)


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

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> explain(SS3().fit(toy), toy, "positive 1", read=2)
        term  effect
    0  tired     2.0
    1     so     0.0
    """
    check_corpus(corpus)
    steps = corpus.select([subject]).steps("writing")
    whole_number("read", read, 1, len(steps))
    return effects_on(system, corpus, steps.iloc[[read - 1]]).drop(columns="prefix")


def effects_on(system: Any, corpus: Corpus, read: Steps) -> Effects:
    """Return the rows of `explain` for all the prefixes in `read` together, the largest first."""
    while isinstance(system, Calibrated | Tuned):
        system = system.system_
    own = corpus.select(read.index.unique("subject")).unlabelled()
    effects = system.term_effects(own, read) if hasattr(system, "term_effects") else NO_EFFECTS
    names = effects["term"].dropna().unique()
    shown = effects["term"].where(effects["term"].isin(names[free_of_ids(names, corpus)]), UNNAMED)
    by_term = effects.assign(term=shown).groupby(["prefix", "term"], as_index=False).sum()
    return by_term.sort_values("effect", ascending=False, kind="stable", ignore_index=True)


class Stream:
    """A fitted system and a policy, with all that they have read so far.

    As in `predict`, no one is alerted on before they have written a word that the training corpus holds.

    Args:
        system: Any fitted system.
        policy: Any policy that reads by writing, fitted if it is one that learns.
        log: A file in which to keep each round before it is answered, so that a new `Stream` on the same file goes on
            from there. It holds the writings as text, and only you can read it.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> stream = Stream(SS3().fit(toy), FirstAlert(0.6))
    >>> stream.step([{"nick": "ann", "number": 0, "title": "", "content": "tired", "date": ""}])
    [{'nick': 'ann', 'decision': 1, 'score': 1.0}]
    """

    def __init__(self, system: Any, policy: Any, log: str | Path | None = None) -> None:
        check_is_policy(policy, "writing")
        self.system = system
        self.policy = policy
        self._log = RoundLog(log, f"{system.name}; {describe(policy)}") if log else None
        self._rounds = self._log.read() if self._log else []  # each with subject, date, text, score and alert
        if self._rounds:
            self._check_same_model()

    def step(self, round_: Round) -> Round:
        """Read one round, and answer it. One that has been read before, or is refused, changes nothing.

        Args:
            round_: The server's list, with a writing or a thread for each subject that still has one.

        Returns:
            The list to post: `nick`, `decision` (1 for an alert, which is final) and `score`, for every subject so far.
        """
        number, writings = read_round(round_)
        if number is None:
            return answer(self._rounds)
        expected = len(self._rounds)
        if number > expected:
            raise InputError(
                f"This is round {number}, but round {expected} has not been read (the server counts from 0). It never "
                "sends an earlier round again, so a new Stream needs the log of the one before."
            )
        if number == expected:
            decided = self._decide(writings)
            if self._log:
                self._log.append(decided)
            self._rounds.append(decided)
        elif not self._rounds[number][["subject", "text"]].equals(writings[["subject", "text"]]):
            raise InputError(f"Round {number} has been read before, with other writings. Is this another task's log?")
        return answer(self._rounds[: number + 1])

    def history(self) -> pd.DataFrame:
        """Return each `subject`'s `score` at each `step` so far, and whether it has had an `alert` by then."""
        columns = ["subject", "step", "score", "alert"]
        if not self._rounds:
            return pd.DataFrame(columns=columns)
        table = pd.concat(self._rounds).sort_values("subject", kind="stable", ignore_index=True)
        subjects = table.groupby("subject")
        return table.assign(step=subjects.cumcount() + 1, alert=subjects["alert"].cummax())[columns]

    def _decide(self, new: pd.DataFrame) -> pd.DataFrame:
        """Score the whole histories of those with a new writing, so that each method has one implementation."""
        so_far = new[["subject"]].merge(pd.concat([*self._rounds, new.assign(score=np.nan)]))
        corpus = Corpus(new.set_index("subject"), so_far)
        read = corpus.steps("writing")
        latest = scores_at(self.system, corpus, read.groupby("subject").tail(1))
        scores = so_far.set_axis(read.index)["score"].fillna(latest)
        decided = decide_on(self.system, self.policy, corpus, scores, "writing")
        return new.assign(score=latest.to_numpy(), alert=decided["alert"])

    def _check_same_model(self) -> None:
        """A name says little, so the log is ours only if we would have given its scores and its alerts."""
        writings, logged = pd.concat(self._rounds), self.history().set_index(["subject", "step"])
        subjects = logged.groupby("subject").last()
        corpus = Corpus(subjects, writings)
        same_scores = np.allclose(scores_of(self.system, corpus, "writing"), logged["score"], rtol=1e-6, atol=0)
        decided = decide_on(self.system, self.policy, corpus, logged["score"], "writing")
        if not same_scores or list(decided["alert"]) != list(subjects["alert"]):
            raise InputError(
                "This log was written by another model: its scores or alerts are not this one's. Train as you did "
                "before, with the same corpus and seed, or give this Stream a file of its own."
            )


def answer(rounds: list[pd.DataFrame]) -> Round:
    """Return what to post after some decided `rounds`: everyone's decision and latest score."""
    if not rounds:
        return []
    subjects = pd.concat(rounds).groupby("subject").agg({"alert": "max", "score": "last"})
    return [{"nick": nick, "decision": int(alert), "score": score} for nick, alert, score in subjects.itertuples()]


def replay(corpus: Corpus) -> Iterator[Round]:
    """Yield the rounds in which the server would send a `corpus`, without its labels.

    >>> [len(round_) for round_ in replay(toy_corpus([["a", "b"], ["c"]]))]
    [2, 1]
    """
    check_corpus(corpus)
    items = corpus.writings[["subject", "text", "date"]].set_axis(["nick", "content", "date"], axis="columns")
    items = items.assign(number=positions(corpus.sizes), date=items["date"].astype("str").fillna(""), title="")
    for _, round_ in items.groupby("number"):
        yield round_.to_dict("records")
