"""Check that a system or a policy keeps its side of the bargain, and above all that it never looks ahead."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from .corpus import CHUNKS, PROTOCOLS, Corpus, StepScores, positions
from .errors import InputError
from .io.loading import load_corpus
from .policies import deadline_of, decide, describe
from .simulation import simulate
from .splits import Folds, stages
from .systems import check_are_systems, fitted_copy, name_of, scores_at, scores_of

FEW = 6  # subjects are scored twice


def check_system(system: Any, corpus: Corpus | None = None) -> None:
    """Raise an `InputError` that says what is wrong with a system, if anything is.

    It must give a probability at each step, use only the writings read by then, give the same scores when it is fitted
    again or cloned, forget an earlier fit, and score a subject alike beside any others. It is tried under each protocol
    that it does not refuse with an `InputError`.

    Args:
        system: Anything with `name`, `fit` and `score`. It is left as it is.
        corpus: Labelled subjects to try it on. By default, the default corpus.

    >>> check_system(LengthOnly(), simulate(size=0.1, longest=30))
    """
    check_are_systems([system])
    corpus = load_corpus() if corpus is None else corpus
    _, _, train, others = next(stages(Folds.of(corpus, 0).splits))
    train, others = corpus.select(train), corpus.select(others)
    fitted = fitted_copy(system, train)
    refits = {
        "Seed whatever is random, since a second fit": fitted_copy(system, train),
        "Have fit start afresh, since a fit after one to other subjects": fitted_copy(
            fitted_copy(system, others), train
        ),
    }
    if hasattr(system, "get_params"):
        refits["Store each argument under its own name, since a clone"] = fitted_copy(clone(system), train)

    others = others.unlabelled()
    half = others.select(others.subjects.index[::2])
    for by in [by for by in PROTOCOLS if not refuses(fitted, half, by)] or PROTOCOLS:
        scores = scores_of(fitted, others, by)
        check_no_look_ahead(fitted, others, scores, by, range(1, CHUNKS))
        again = {fault: scores_of(refit, others, by) for fault, refit in refits.items()}
        again["Score each subject on its own, since leaving out the others"] = scores_of(fitted, half, by)
        if by == "writing":
            some = others.steps(by).iloc[2::3]
            again["Set memoryless = False, since scoring only some steps"] = scores_at(fitted, others, some)
        for fault, own in again.items():
            if len(differing(scores, own)):
                raise InputError(f"{fault} gives {system.name} other scores.")


def refuses(fitted: Any, corpus: Corpus, by: str) -> bool:
    """Return whether a system says, with an `InputError` of its own, that it does not read `by` this protocol."""
    try:
        fitted.score(corpus, by)
    except Exception as error:
        return isinstance(error, InputError)
    return False


def check_no_look_ahead(fitted: Any, corpus: Corpus, scores: StepScores, by: str, cuts: Iterable[int] = (1,)) -> None:
    """Score a few subjects of a `corpus` again, without what they wrote after each of the steps in `cuts`, and halfway.

    They are spread from the lowest of the `scores` to the highest, so that one with a rare feature is among them.
    """
    has_a_future = corpus.steps(by).xs(1, level="step").between(1, corpus.sizes - 1)
    ranked = scores.groupby("subject").max()[has_a_future].sort_values(kind="stable")
    if ranked.empty:
        return
    few = corpus.select(ranked.index[np.linspace(0, len(ranked) - 1, FEW, dtype=int)]).unlabelled()
    halfway = few.steps(by).index.unique("step").max() // 2
    for cut in sorted({*cuts, halfway}):
        early = scores_of(fitted, cut_short(few, cut, by), by).loc[:, :cut]
        changes = differing(scores, early)
        if len(changes):  # which may be only because fewer subjects were scored together
            changes = differing(scores_of(fitted, few, by), early)
        if len(changes):
            (_, step), (before, after) = next(changes.sort_index(level="step").iterrows())
            raise InputError(
                f"{name_of(fitted)} looks ahead: a subject's score at {by} {step} changed from {before:.6g} to "
                f"{after:.6g} when the writings after {by} {cut} were taken away. A score may depend only on the "
                "writings read by its step, and not on a whole history's mean, maximum or length, nor on chance or on "
                "another subject's rows. "
                "corpus.running_sum, corpus.running_max and corpus.steps give what has been read so far."
            )


def cut_short(corpus: Corpus, step: int, by: str) -> Corpus:
    """Return a `corpus` with only what has been read by a `step`.

    An honest system need not expect an empty chunk, so each later chunk gets a copy of the last writing read.
    """
    read = corpus.steps(by).loc[:, :step].groupby("subject").last().to_numpy()
    writings = corpus.writings[positions(corpus.sizes) < read.repeat(corpus.sizes)]
    if by == "writing":
        return Corpus(corpus.subjects, writings.drop(columns="chunk"))  # which tells the length of a history
    last = writings.groupby("subject").tail(1)
    fillers = [last.assign(chunk=chunk) for chunk in range(step + 1, CHUNKS + 1)]
    return Corpus(corpus.subjects, pd.concat([writings, *fillers]))


def differing(scores: StepScores, others: StepScores) -> pd.DataFrame:
    """Return the steps at which `others` differ from `scores` by more than a network's last digits may."""
    before = scores.reindex(others.index)
    is_close = np.isclose(before, others, rtol=1e-5, atol=1e-4 * np.ptp(scores))
    return pd.DataFrame({"before": before, "after": others})[~is_close]


def check_policy(policy: Any) -> None:
    """Raise an `InputError` that says what is wrong with a policy, if anything is.

    On made-up scores, it must answer at each row without looking ahead, decide the same again or when it is cloned,
    and decide on each subject whatever the order of the subjects.

    >>> check_policy(FirstAlert(0.6, in_a_row=2))
    """
    folds = Folds.of(simulate(size=0.1, longest=30), 0)
    for by in ["chunk"] if deadline_of(policy) else PROTOCOLS:
        steps = folds.labelled(folds.steps(by)).assign(system="Made up")
        scores = steps.assign(score=np.random.default_rng(0).beta(1 + steps["label"], 1.5))
        backwards = scores.sort_values("subject", ascending=False)
        trials = {
            "decides otherwise the second time. Seed whatever is random": (scores, policy),
            "lets one subject's rows bear on the next one's. Each history starts at step 1": (backwards, policy),
            "differs from its clone. Store each argument under its own name": (scores, clone(policy, safe=False)),
        }
        expected = decide(scores, policy).set_index(["subject", "step"])["alert"].to_dict()
        for fault, trial in trials.items():
            if decide(*trial).set_index(["subject", "step"])["alert"].to_dict() != expected:
                raise InputError(f"The policy '{describe(policy)}' {fault}.")
