"""Fit systems on each fold's training subjects and score the others, on several cores or a Dask cluster."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .chunks import PROTOCOLS
from .corpus import Corpus
from .folds import Folds
from .splits import stages
from .support.cores import Turns
from .support.errors import OTHER_PROTOCOL_ONLY, InputError, Stopped, one_of
from .support.progress import progress
from .support.sharing import settings, sharing


class Scored(NamedTuple):
    """What one system made of one stage, or of all of them."""

    scores: dict[str, np.ndarray]  # for each protocol, in the order of `Folds.steps`
    held_out: pd.DataFrame | None  # its training subjects' held-out scores, if it cross-validates itself


def score_stage(
    corpus: Corpus, systems: Sequence[Any], by: str, also: Sequence[str], stage: tuple[int, str, pd.Series, pd.Series]
) -> list[Scored]:
    """Fit and score the `systems` in one `stage`. Those named in `also` try the other protocol too."""
    from .systems import fitted_copy, scores_of

    fold, name, fit_ids, ids = stage
    train, scored = corpus.select(fit_ids), corpus.select(ids).unlabelled()
    found = []
    with sharing():
        for system in systems:
            fitted = fitted_copy(system, train)
            scores = {by: scores_of(fitted, scored, by).to_numpy()}
            for other in set(PROTOCOLS) - {by} if system.name in also else []:
                with suppress(*OTHER_PROTOCOL_ONLY):
                    scores[other] = scores_of(fitted, scored, other).to_numpy()
            held_out = getattr(fitted, "held_out_", {}).get(by)
            if held_out is not None:
                which = {"fold": fold, "stage": name, "subject": train.subjects.index[held_out["subject"]], "by": by}
                held_out = held_out.assign(**which)[[*which, "step", "read", "score"]]
            found.append(Scored(scores, held_out))
    return found


def score_stages(
    corpus: Corpus,
    splits: pd.DataFrame,
    systems: Sequence[Any],
    by: str,
    also: Sequence[str] = (),
    jobs: int = -1,
    scheduler: str = "",
) -> list[Scored]:
    """Return what each of the `systems` makes of all the stages of some `splits`, which are `jobs` at a time."""
    one_of("by", by, *PROTOCOLS)
    check_are_systems(systems)
    groups, every_stage = groups_that_share(systems), list(stages(splits))
    tasks = [(corpus, group, by, also, stage) for group in groups for stage in every_stage]
    done = iter(run_tasks(tasks, jobs, scheduler))
    by_system: dict[str, tuple[Scored, ...]] = {}
    for group in groups:
        by_stage = [next(done) for _ in every_stage]
        by_system |= dict(zip((system.name for system in group), zip(*by_stage, strict=True), strict=True))
    joined = []
    for parts in (by_system[system.name] for system in systems):
        complete = [protocol for protocol in PROTOCOLS if all(protocol in part.scores for part in parts)]
        scores = {protocol: np.concatenate([part.scores[protocol] for part in parts]) for protocol in complete}
        held_out = None if parts[0].held_out is None else pd.concat([part.held_out for part in parts])
        joined.append(Scored(scores, held_out))
    return joined


def groups_that_share(systems: Sequence[Any]) -> list[list[Any]]:
    """Return the `systems` in groups that have no representation in common. A task holds one group's fits at a time."""
    groups: list[list[Any]] = []
    for system in systems:
        sharers = [group for group in groups if any(building_blocks(system) & building_blocks(s) for s in group)]
        groups = [group for group in groups if all(group is not other for other in sharers)] + [
            sum(sharers, []) + [system]
        ]
    return groups


def building_blocks(part: Any) -> set:
    """Return the kinds of representation in a `part` of a system, found through its members and what it wraps."""
    inner = [getattr(part, name) for name in ("system", "representation", "graphs") if hasattr(part, name)]
    for several in (getattr(part, "members", None), getattr(part, "parts", None)):
        inner += several if isinstance(several, list | tuple) else []
    return set().union(*map(building_blocks, inner)) if inner else {settings(part)}


def cross_score(corpus: Corpus, *systems: Any, by: str = "chunk", seed: int = 0, jobs: int = -1) -> pd.DataFrame:
    """Return the `systems`' table of scores on any `corpus`, split by a `seed`. Nothing is stored."""
    folds = Folds.of(corpus, seed)
    scored = score_stages(corpus, folds.splits, systems, by, jobs=jobs)
    return table_of_scores(folds.labelled(folds.steps(by)), systems, [own.scores[by] for own in scored])


def table_of_scores(steps: pd.DataFrame, systems: Sequence[Any], scores: Sequence[np.ndarray]) -> pd.DataFrame:
    """Return the labelled `steps` once for each of the `systems`, with its `scores` at them."""
    pairs = zip(systems, scores, strict=True)
    tables = (steps.assign(score=own, system=system.name, origin=origin_of(system)) for system, own in pairs)
    return pd.concat(tables, ignore_index=True)


def check_are_systems(systems: Sequence[Any]) -> None:
    """Refuse `systems` that lack what a system needs, or that share a name."""
    for system in systems:
        if isinstance(system, type) or not all(hasattr(system, part) for part in ("name", "fit", "score")):
            raise InputError(f"A system is an object with a name, fit(train) and score(corpus, by), unlike {system!r}.")
    if not systems or len({str(system.name).casefold() for system in systems}) < len(systems):
        raise InputError("Give one or more systems, each with a name of its own.")


def origin_of(system: Any) -> str:
    """Return where a `system` comes from: "paper", "baseline", "workbook" or "user"."""
    return getattr(system, "origin", "user")


def check_jobs(jobs: object) -> None:
    """Refuse a number of `jobs` that is none."""
    if not isinstance(jobs, int) or jobs == 0:
        raise InputError(f"jobs is the number of tasks to run at once, or -1 for one for each core, not {jobs!r}.")


def run_tasks(tasks: list[tuple], jobs: int, scheduler: str = "") -> list[list[Scored]]:
    """Return `score_stage(*task)` for all `tasks`. Threads share a corpus's counts, and so do a Dask worker's."""
    check_jobs(jobs)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # so that sums round alike for any number of jobs
        stack.enter_context(warnings.catch_warnings())  # forests in two threads can leave the user's filters empty
        work: Callable = score_stage
        if scheduler:
            stack.enter_context(dask_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", scatter=[tasks[0][0]]))
        else:
            stack.enter_context(joblib.parallel_config("threading"))
            work = partial(Turns(joblib.effective_n_jobs(jobs)).take, score_stage)
        calls = (joblib.delayed(work)(*task) for task in tasks)
        try:
            return list(progress(joblib.Parallel(jobs, return_as="generator")(calls), "Scoring", len(tasks)))
        except KeyboardInterrupt:
            raise Stopped("Scoring was stopped, and nothing was stored.") from None


def dask_client(scheduler: str) -> Any:
    """Return a client of the Dask `scheduler` at an address."""
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
