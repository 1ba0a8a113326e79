"""Fit systems on each fold's training subjects and score the others, on several cores or a Dask cluster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .errors import InputError, one_of, whole_number
from .tables import Scores, origin_of
from .corpus import PROTOCOLS, Corpus
from .counts.sharing import FITS, FUNCTION_COUNTS, keeping, settings
from .display.progress import progress
from .policies import remember_held_out
from .splits import Folds, stages
from .systems import Systems, fitted_copy, scores_of

# One system's scores under each protocol, and its training subjects' held-out scores if it cross-validates itself.
Scored = tuple[dict, list[Scores]]


def cross_score(corpus: Corpus, *systems: Any, by: str = "chunk", seed: int = 0, jobs: int = -1) -> Scores:
    """Return the `systems`' table of scores on any `corpus`, split by a `seed`. Nothing is stored.

    >>> cross_score(simulate(size=0.1), LengthOnly())["stage"].unique().tolist()
    ['validation', 'test']
    """
    return score_folds(corpus, Folds.of(corpus, seed), systems, by, jobs)


def score_folds(corpus: Corpus, folds: Folds, systems: Systems, by: str, jobs: int) -> Scores:
    """Return the `systems`' table of scores in every stage of some `folds`."""
    tables = []
    for system, (scores, held_out) in zip(systems, score_stages(corpus, folds, systems, by, jobs=jobs), strict=True):
        key = remember_held_out(folds.labelled(pd.concat(held_out).query("by == @by"))) if held_out else ""
        tables.append(scores[by].assign(system=system.name, origin=origin_of(system), held_out=key))
    return folds.labelled(pd.concat(tables, ignore_index=True))


def score_stages(
    corpus: Corpus, folds: Folds, systems: Systems, by: str, both: bool = False, jobs: int = -1, scheduler: str = ""
) -> list[Scored]:
    """Return each of the `systems`' tables for all the stages of some `folds`, `by` one protocol or by `both`."""
    one_of("by", by, *PROTOCOLS)
    whole_number("jobs", jobs, -1 if jobs else 1)
    check_are_systems(systems)
    task = joblib.delayed(partial(score_stage, by=by, both=both, function_counts={}))
    tasks = [task(corpus, group, stage) for group in groups_that_share(systems) for stage in stages(folds.splits)]
    # With one thread each, sums round alike for any number of jobs. Forests can leave the warning filters empty.
    with threadpool_limits(1), warnings.catch_warnings(), workers(corpus, scheduler):
        done = list(progress(joblib.Parallel(jobs, return_as="generator")(tasks), "Scoring", len(tasks)))

    joined: list[Scored] = []
    steps = cache(folds.steps)
    for system in systems:
        scores, held_out = zip(*(found[system.name] for found in done if system.name in found), strict=True)
        complete = pd.DataFrame(scores).dropna(axis="columns")  # a row for each stage, and a column for each protocol
        tables = {name: steps(name).assign(score=np.concatenate(complete[name])) for name in complete}
        joined.append((tables, sum(held_out, [])))
    return joined


def score_stage(
    corpus: Corpus, systems: Systems, stage: tuple, by: str, both: bool, function_counts: dict
) -> dict[str, Scored]:
    """Fit the `systems` to one `stage`'s training subjects, and score its others."""
    fold, name, train_ids, scored_ids = stage
    train = corpus.select(train_ids)
    others = corpus.select(scored_ids).unlabelled()
    found = {}
    with keeping(FUNCTION_COUNTS, function_counts), keeping(FITS) if representations(systems) else nullcontext():
        for system in systems:
            fitted = fitted_copy(system, train)
            scores = {by: scores_of(fitted, others, by).to_numpy()}
            for other in set(PROTOCOLS) - {by} if both else []:
                with suppress(InputError):  # some systems read by one protocol only
                    scores[other] = scores_of(fitted, others, other).to_numpy()
            held_out = []
            for protocol, table in getattr(fitted, "held_out_", {}).items():
                ids = train.subjects.index[table["subject"]]
                held_out.append(table.drop(columns="label").assign(fold=fold, stage=name, subject=ids, by=protocol))
            found[system.name] = scores, held_out
    return found


def groups_that_share(systems: Systems) -> list[list]:
    """Return the `systems` in groups that have no representation in common. A task holds one group's fits at a time."""
    groups: list[list] = []
    for system in systems:
        sharers = [group for group in groups if representations(system) & representations(group)]
        groups = [group for group in groups if group not in sharers] + [sum(sharers, []) + [system]]
    return groups


def representations(part: Any) -> set:
    """Return the representations in a `part` of a system. With a user's own class in it, none may be shared."""
    if isinstance(part, list | tuple):
        found = list(map(representations, part))
        return set().union(*found) if all(found) else set()
    if not type(part).__module__.startswith(f"{__package__}."):
        return set()
    for name in ("system", "members", "representation", "parts", "graphs"):
        if hasattr(part, name):
            return representations(getattr(part, name))
    return {settings(part)}


def check_are_systems(systems: Systems) -> None:
    """Check that each of the `systems` has all that a system needs, and a name of its own."""
    for system in systems:
        if isinstance(system, type) or not all(hasattr(system, part) for part in ("name", "fit", "score")):
            raise InputError(f"A system is an object with a name, fit(train) and score(corpus, by), unlike {system!r}.")
    if not systems or len({str(system.name).casefold() for system in systems}) < len(systems):
        raise InputError("Give one or more systems, each with a name of its own.")


@contextmanager
def workers(corpus: Corpus, scheduler: str) -> Iterator[None]:
    """Work in threads, which share the `corpus`'s counts, or on a Dask `scheduler`, where each worker has its own."""
    if not scheduler:
        with joblib.parallel_config("threading"):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client, joblib.parallel_config("dask", scatter=[corpus]):
        yield
