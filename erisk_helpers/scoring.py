"""Fit systems on each fold's training subjects and score the others, on several cores or a Dask cluster."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .checks import OTHER_PROTOCOL_ONLY, InputError, one_of
from .corpus import PROTOCOLS, Corpus
from .counts.sharing import settings, sharing
from .folds import Folds
from .splits import stages
from .support.tasks import run_tasks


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
    done = iter(run_tasks(score_stage, tasks, jobs, scheduler))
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
        apart, sharers = [], []
        for group in groups:
            if any(building_blocks(system) & building_blocks(other) for other in group):
                sharers += group
            else:
                apart.append(group)
        groups = [*apart, [*sharers, system]]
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
