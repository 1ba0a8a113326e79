"""Fit systems on each fold's training subjects and score the others, on several cores or a Dask cluster."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .checks import InputError, one_of, whole_number
from .corpus import PROTOCOLS, Corpus
from .counts.sharing import FITS, FUNCTION_COUNTS, keeping, settings
from .io.progress import progress
from .policies import remember_held_out
from .splits import Folds, stages
from .systems import fitted_copy, scores_of


class Scored(NamedTuple):
    """What one system made of one stage, or of all of them."""

    scores: dict[str, np.ndarray]  # for each protocol, in the order of `Folds.steps`
    held_out: list[pd.DataFrame]  # its training subjects' held-out scores, if it cross-validates itself


def cross_score(corpus: Corpus, *systems: Any, by: str = "chunk", seed: int = 0, jobs: int = -1) -> pd.DataFrame:
    """Return the `systems`' table of scores on any `corpus`, split by a `seed`. Nothing is stored.

    >>> from erisk_helpers import LengthOnly, simulate
    >>> cross_score(simulate(size=0.1), LengthOnly())["stage"].unique().tolist()
    ['validation', 'test']
    """
    return score_folds(corpus, Folds.of(corpus, seed), systems, by, jobs)


def score_folds(corpus: Corpus, folds: Folds, systems: Sequence[Any], by: str, jobs: int) -> pd.DataFrame:
    """Return the `systems`' table of scores in every stage of some `folds`."""
    steps, tables = folds.labelled(folds.steps(by)), []
    for system, scored in zip(systems, score_stages(corpus, folds.splits, systems, by, jobs=jobs), strict=True):
        key = (
            remember_held_out(folds.labelled(pd.concat(scored.held_out).query("by == @by"))) if scored.held_out else ""
        )
        origin = getattr(system, "origin", "user")
        tables.append(steps.assign(score=scored.scores[by], system=system.name, origin=origin, held_out=key))
    return pd.concat(tables, ignore_index=True)


def score_stages(
    corpus: Corpus,
    splits: pd.DataFrame,
    systems: Sequence[Any],
    by: str,
    both: bool = False,
    jobs: int = -1,
    scheduler: str = "",
) -> list[Scored]:
    """Return what each of the `systems` makes of all the stages of some `splits`, `by` one protocol or by `both`."""
    one_of("by", by, *PROTOCOLS)
    check_are_systems(systems)
    function_counts: dict = {}
    groups = groups_that_share(systems)
    tasks = [(corpus, group, by, both, function_counts, stage) for group in groups for stage in stages(splits)]
    done = [pair for task in run_tasks(score_stage, tasks, jobs, scheduler) for pair in task.items()]
    joined = []
    for system in systems:
        parts = [part for name, part in done if name == system.name]
        complete = [protocol for protocol in PROTOCOLS if all(protocol in part.scores for part in parts)]
        scores = {protocol: np.concatenate([part.scores[protocol] for part in parts]) for protocol in complete}
        joined.append(Scored(scores, [table for part in parts for table in part.held_out]))
    return joined


def score_stage(
    corpus: Corpus, systems: Sequence[Any], by: str, both: bool, function_counts: dict, stage: tuple
) -> dict[str, Scored]:
    """Fit the `systems` to one `stage`'s training subjects, and score its others."""
    fold, name, train_ids, scored_ids = stage
    train, others = corpus.select(train_ids), corpus.select(scored_ids).unlabelled()
    found = {}
    with keeping(FUNCTION_COUNTS, function_counts), keeping(FITS) if representations(systems[0]) else nullcontext():
        for system in systems:
            fitted = fitted_copy(system, train)
            scores = {by: scores_of(fitted, others, by).to_numpy()}
            for other in set(PROTOCOLS) - {by} if both else []:
                with suppress(InputError):  # some systems read by one protocol only
                    scores[other] = scores_of(fitted, others, other).to_numpy()
            held_out = []
            for protocol, table in getattr(fitted, "held_out_", {}).items():
                which = {"fold": fold, "stage": name, "subject": train.subjects.index[table["subject"]], "by": protocol}
                held_out.append(table.assign(**which)[[*which, "step", "read", "score"]])
            found[system.name] = Scored(scores, held_out)
    return found


def groups_that_share(systems: Sequence[Any]) -> list[list[Any]]:
    """Return the `systems` in groups that have no representation in common. A task holds one group's fits at a time."""
    groups: list[list[Any]] = []
    for system in systems:
        apart, sharers = [], []
        for group in groups:
            if any(representations(system) & representations(other) for other in group):
                sharers += group
            else:
                apart.append(group)
        groups = [*apart, [*sharers, system]]
    return groups


def representations(part: Any) -> set:
    """Return the representations in a `part` of a system. With a user's own class in it, none may be shared."""
    if not type(part).__module__.startswith(f"{__package__}."):
        return set()
    inner = [getattr(part, name) for name in ("system", "representation", "graphs") if hasattr(part, name)]
    found = [representations(own) for own in (*inner, *getattr(part, "members", ()), *getattr(part, "parts", ()))]
    if not found:
        return {settings(part)}
    return set().union(*found) if all(found) else set()


def check_are_systems(systems: Sequence[Any]) -> None:
    """Check that each of the `systems` has all that a system needs, and a name of its own."""
    for system in systems:
        if isinstance(system, type) or not all(hasattr(system, part) for part in ("name", "fit", "score")):
            raise InputError(f"A system is an object with a name, fit(train) and score(corpus, by), unlike {system!r}.")
    if not systems or len({str(system.name).casefold() for system in systems}) < len(systems):
        raise InputError("Give one or more systems, each with a name of its own.")


def run_tasks(work: Callable, tasks: list[tuple], jobs: int, scheduler: str) -> list:
    """Return `work(*task)` for all `tasks`, so many `jobs` at a time. Each task starts with its corpus.

    Threads share the corpus's counts. A Dask `scheduler` is sent the corpus once, and each worker counts for itself.
    """
    whole_number("jobs", jobs, -1 if jobs else 1)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # so that sums round alike for any number of jobs
        stack.enter_context(warnings.catch_warnings())  # forests in two threads can leave the user's filters empty
        if scheduler:
            stack.enter_context(dask_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", scatter=[tasks[0][0]]))
        else:
            stack.enter_context(joblib.parallel_config("threading"))
        calls = (joblib.delayed(work)(*task) for task in tasks)
        return list(progress(joblib.Parallel(jobs, return_as="generator")(calls), "Scoring", len(tasks)))


def dask_client(scheduler: str) -> Any:
    """Return a client of the Dask `scheduler` at an address."""
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
