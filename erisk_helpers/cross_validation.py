"""Fit systems on each fold's training subjects and score the others, on several cores or a Dask cluster."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .conformance import check_no_look_ahead
from .corpus import PROTOCOLS, Corpus
from .counts.counting import FUNCTION_COUNTS, keeping
from .display.progress import progress
from .errors import InputError, one_of, whole_number
from .estimators import identity
from .representation import Representation
from .sharing import FITS, is_shareable, parts_of
from .splits import Folds, stages
from .systems import Systems, check_are_systems, fitted_copy, scores_of
from .tables import Scores, origin_of

_alone = threading.RLock()  # a cluster's worker has threads of its own


def cross_score(corpus: Corpus, *systems: Any, by: str = "chunk", seed: int = 0, jobs: int = -1) -> Scores:
    """Return the `systems`' table of scores on any `corpus`, split by a `seed`. Nothing is stored.

    >>> cross_score(simulate(size=0.1), LengthOnly())["stage"].unique().tolist()
    ['validation', 'test']
    """
    return score_folds(corpus, Folds.of(corpus, seed), systems, by, jobs)


def score_folds(corpus: Corpus, folds: Folds, systems: Systems, by: str, jobs: int, scheduler: str = "") -> Scores:
    """Return the `systems`' table of scores in every stage of some `folds`."""
    scored = zip(systems, score_stages(corpus, folds, systems, by, jobs=jobs, scheduler=scheduler), strict=True)
    tables = (scores[by].assign(system=system.name, origin=origin_of(system)) for system, scores in scored)
    return folds.labelled(pd.concat(tables, ignore_index=True))


def score_stages(
    corpus: Corpus, folds: Folds, systems: Systems, by: str, both: bool = False, jobs: int = -1, scheduler: str = ""
) -> list[dict[str, Scores]]:
    """Return each of the `systems`' tables for all the stages of some `folds`, `by` one protocol or by `both`."""
    one_of("by", by, *PROTOCOLS)
    whole_number("jobs", jobs, -1 if jobs else 1)
    check_are_systems(systems)
    task = joblib.delayed(partial(score_stage, by=by, both=both, function_counts={}))
    numbered = list(enumerate(stages(folds.splits)))
    together, alone = groups_that_share(systems), [[system] for system in systems if not is_shareable(system)]
    done: list[dict] = []
    # With one thread each, sums round alike for any number of jobs.
    with threadpool_limits(1), warnings_afterwards(), workers(corpus, scheduler):
        for groups, at_once in ((together, jobs), (alone, jobs if scheduler else 1)):
            if tasks := [task(corpus, group, stage, not number) for group in groups for number, stage in numbered]:
                done += progress(joblib.Parallel(at_once, return_as="generator")(tasks), "Scoring", len(tasks))

    joined = []
    steps = cache(folds.steps)
    for system in systems:
        scores = [found[system.name] for found in done if system.name in found]
        complete = pd.DataFrame(scores).dropna(axis="columns")  # a row for each stage, and a column for each protocol
        joined.append({name: steps(name).assign(score=np.concatenate(complete[name])) for name in complete})
    return joined


def score_stage(
    corpus: Corpus, systems: Systems, stage: tuple, is_first: bool, by: str, both: bool, function_counts: dict
) -> dict[str, dict]:
    """Fit the `systems` to one `stage`'s training subjects, and score its others. The first looks for leaks."""
    _, _, train_ids, scored_ids = stage
    train = corpus.select(train_ids)
    others = corpus.select(scored_ids).unlabelled()
    found = {}
    with keeping(FUNCTION_COUNTS, function_counts), keeping(FITS) if is_shareable(systems) else _alone:
        for system in systems:
            fitted = fitted_copy(system, train)
            scores = {by: scores_of(fitted, others, by)}
            for other in set(PROTOCOLS) - {by} if both else ():
                with suppress(InputError):  # some systems read by one protocol only
                    scores[other] = scores_of(fitted, others, other)
            for protocol, own in scores.items() if is_first else ():
                check_no_look_ahead(fitted, others, own, protocol)
            found[system.name] = {protocol: own.to_numpy() for protocol, own in scores.items()}
    return found


def groups_that_share(systems: Systems) -> list[list]:
    """Return the shareable `systems` in groups with no representation in common. A task holds one group's fits."""
    groups: list[list] = []
    for system in filter(is_shareable, systems):
        sharers = [group for group in groups if representations(system) & representations(group)]
        groups = [group for group in groups if group not in sharers] + [sum(sharers, []) + [system]]
    return groups


def representations(system: Any) -> set:
    """Return the identity of each representation in a `system`, or in several."""
    return {identity(part) for part in parts_of(system) if isinstance(part, Representation)}


@contextmanager
def warnings_afterwards() -> Iterator[None]:
    """Hold warnings back until the block ends, and then put them through the filters.

    scikit-learn empties and refills the filters for each tree of a forest. Two threads can leave them empty, which it
    then takes for a misuse of its `delayed`, and warns of at every tree.
    """
    with warnings.catch_warnings(record=True) as raised:
        yield
    shown: dict = {}
    for warning in raised:
        if "sklearn.utils.parallel.delayed" not in str(warning.message):
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno, registry=shown)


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
