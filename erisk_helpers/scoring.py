"""Fit systems on a fold's training subjects, score the others, and check what comes back."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from .corpus import Corpus
from .errors import InputError
from .io.run_folder import RunFolder, check_name

RESERVED = ["ran", "min", "never", "oracle", "best of papers"]


def score_stage(
    corpus: Corpus, systems: Sequence[Any], by: str, fold: int, stage: str, fit_ids: pd.Series, ids: pd.Series
) -> list[pd.DataFrame]:
    """Each system's scores. One that cross-validates itself adds its training subjects' held-out scores."""
    train, scored = corpus.select(fit_ids), corpus.select(ids).unlabelled()
    tables = []
    for system in deepcopy(systems):
        system.fit(train)
        table = checked(system.name, system.score(scored, by), scored.steps(by)).assign(held_out=False)
        if by == "chunk" and hasattr(system, "held_out_"):
            table = pd.concat([table, checked(system.name, system.held_out_, train.steps()).assign(held_out=True)])
        table = table.assign(fold=fold, stage=stage, by=by)
        tables.append(table[["fold", "stage", "subject", "by", "step", "read", "score", "held_out"]])
    return tables


def check_systems(systems: Sequence[Any], folder: RunFolder) -> None:
    for system in systems:
        if isinstance(system, type) or not all(hasattr(system, part) for part in ("name", "fit", "score")):
            raise InputError(f"A system is an object with a name, fit(train) and score(corpus, by), unlike {system!r}.")
    names = [check_name(system.name).casefold() for system in systems]
    if not names or len({*names, *RESERVED}) < len(names) + len(RESERVED):
        raise InputError("Give one or more systems, each with a name of its own that no baseline has.")
    for system in systems:
        origin, imported = getattr(system, "origin", "user"), folder.file(f"decisions/imported {system.name}")
        if imported.exists():
            raise InputError(f"{system.name} is the name of an imported run. Use another, or delete {imported}.")
        if folder.note(f"scores/{system.name}").get("origin", origin) != origin:
            raise InputError(f"{system.name} is the name of one of the workbook's systems. Use another.")


def checked(name: str, scores: Any, read: pd.Series) -> pd.DataFrame:
    if np.shape(scores) != read.shape:
        raise InputError(
            f"{name}.score returned shape {np.shape(scores)}, but one score for each row of corpus.steps(by) "
            f"has shape {read.shape}."
        )
    if isinstance(getattr(scores, "index", None), pd.MultiIndex) and not scores.index.equals(read.index):
        if not read.index.isin(scores.index).all():
            raise InputError(f"{name}.score returned other subjects or steps than corpus.steps(by) has.")
        scores = scores.reindex(read.index)
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name}.score must return numbers.") from None
    for problem, wrong in {"NaN": np.isnan(values), "outside 0 to 1": (values < 0) | (values > 1)}.items():
        if wrong.any():
            subject, step = read.index[wrong.argmax()]
            raise InputError(
                f"{name} must score with probabilities, but {wrong.sum():,} of its scores are {problem}. "
                f"The first is for subject {subject} at step {step}."
            )
    return read.to_frame().assign(score=values).reset_index()
