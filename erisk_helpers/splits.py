"""Who trains, who validates and who is tested. Every split is stratified and keeps groups whole."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

from .corpus import CHUNKS, Corpus, Subjects, check_corpus, official_delay, steps_of
from .errors import InputError, whole_number
from .tables import Scores

READ = [f"read_{chunk}" for chunk in range(1, CHUNKS + 1)]
FOLDS = 5
VALIDATION_SHARE = 0.3
FEWEST_TO_TRAIN = 3  # a system that tunes itself needs three folds
FEWEST_IN_ROLE = {"train": FEWEST_TO_TRAIN, "validation": 1, "test": 1}  # of each class
PAPER_VALIDATION = (115, 20)  # how many of eRisk 2017's 403 negatives and 83 positives validate
SIDES = ("negatives", "positives")

Splits: TypeAlias = pd.DataFrame  # a row for each `fold` and `subject`, with its `role`


def assign_folds(subjects: Subjects, seed: int, fewest: int = FOLDS, most: int = FOLDS) -> list[pd.Index]:
    """Shuffle the `subjects` into the `most` folds that their classes can fill, and return the ids in each."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # slow, so only when splitting

    labels, groups = subjects["label"], pd.factorize(subjects["group"])[0]
    found, side = min((len(set(groups[labels == label])), side) for label, side in enumerate(SIDES))
    if found < fewest:
        raise InputError(f"Too few {side} to split: {found}, where {fewest} folds need one each. A group counts once.")
    splitter = StratifiedGroupKFold
    if subjects["group"].is_unique:
        splitter, groups = StratifiedKFold, None
    parts = splitter(min(found, most), shuffle=True, random_state=seed).split(labels, labels, groups)
    return [subjects.index[held] for _, held in parts]


def inner_folds(train: Corpus, seed: int = 0, most: int = FOLDS) -> list[tuple[Corpus, Corpus]]:
    """Return pairs of (the rest of `train`, a held-out part), for a system that cross-validates itself."""
    folds = assign_folds(train.subjects, seed, 2, most)
    return [(train.select(train.subjects.index.drop(held)), train.select(held)) for held in folds if len(held)]


def pick_validation(subjects: Subjects, seed: int, fold: int) -> list[str]:
    """Return the ids of about 30% of a `fold`'s training `subjects`, or a third if whole groups must move together."""
    random = np.random.default_rng([seed, fold])
    if not subjects["group"].is_unique:
        return list(assign_folds(subjects, seed, 3, 3)[random.integers(3)])
    is_erisk_2017 = np.bincount(subjects["label"]).tolist() == [403, 83]
    picked: list[str] = []
    for label, members in subjects.groupby("label"):
        size = PAPER_VALIDATION[label] if is_erisk_2017 else round(VALIDATION_SHARE * len(members))
        picked.extend(random.permutation(members.index)[:size])
    return picked


def make_splits(subjects: Subjects, seed: int) -> Splits:
    """Split a corpus's `subjects` by a `seed`: into one fold if it has its own test set, and otherwise five.

    Returns:
        A row for each `fold` and `subject`, whose `role` is "train", "validation" or "test".
    """
    whole_number("seed", seed)
    split, groups = subjects["split"], subjects["group"]
    has_own_test_set = split.notna().any()
    test_sets = [split.index[split == "test"]] if has_own_test_set else assign_folds(subjects, seed)
    roles = {}
    for fold, tested in enumerate(test_sets, 1):
        if straddling := groups[tested].isin(groups.drop(tested)).sum():
            raise InputError(f"{straddling} test subjects are in groups that have training subjects too.")
        role = roles[fold] = pd.Series("train", subjects.index)
        role[tested] = "test"
        role[pick_validation(subjects.drop(tested), seed, fold)] = "validation"
        for name, needed in FEWEST_IN_ROLE.items():
            found = np.bincount(subjects["label"][role == name], minlength=2)
            if min(found) < needed:
                side = SIDES[found.argmin()]
                raise InputError(f"Too few {side} to split: fold {fold} needs {needed} in its {name} set.")
    return pd.concat(roles, names=["fold", "subject"]).reset_index(name="role")


def validation_splits(subjects: Subjects, seed: int) -> Splits:
    """Return folds like those of `make_splits`, but with no test set: each of the `subjects` validates once."""
    whole_number("seed", seed)
    roles = {}
    for fold, held in enumerate(assign_folds(subjects, seed, FEWEST_TO_TRAIN + 1), 1):
        role = roles[fold] = pd.Series("train", subjects.index)
        role[held] = "validation"
    return pd.concat(roles, names=["fold", "subject"]).reset_index(name="role")


def stages(splits: Splits) -> Iterator[tuple[int, str, pd.Series, pd.Series]]:
    """Yield each fold and stage of the `splits`, with the ids to fit on and the ids to score."""
    for fold, table in splits.groupby("fold"):
        ids, role = table["subject"], table["role"]
        for stage, fitted in {"validation": role == "train", "test": role != "test"}.items():
            if stage in set(role):
                yield fold, stage, ids[fitted], ids[role == stage]


class Folds:
    """Who is scored in which fold and stage, and what is known of them. It holds no text.

    Args:
        subjects: As `Corpus.subjects`, with each one's number of `writings` and those read by each chunk.
        splits: As `make_splits` gives them.
    """

    def __init__(self, subjects: Subjects, splits: Splits) -> None:
        self.subjects = subjects
        self.splits = splits

    @classmethod
    def of(cls, corpus: Corpus, seed: int) -> "Folds":
        """Return the folds into which a `seed` splits a `corpus`."""
        return cls(subjects_of(corpus), make_splits(corpus.subjects, seed))

    def steps(self, by: str) -> pd.DataFrame:
        """Return every fold, stage, subject and step that a system must score `by` "chunk" or "writing"."""
        parts = {}
        for fold, stage, _, ids in stages(self.splits):
            own = self.subjects.loc[ids, READ]
            parts[fold, stage] = steps_of(own.index, own.to_numpy(), by)
        table = pd.concat(parts, names=["fold", "stage"]).reset_index()
        table.insert(3, "by", by)
        return table

    def labelled(self, table: pd.DataFrame, delay: str = "official") -> pd.DataFrame:
        """Return a `table` of scores or decisions with its `label`, `group`, `delay` and `stage_size`.

        By chunk, the `delay` that is charged is the "official" scorer's, or the writings really "read".
        """
        places, ids = pd.factorize(table["subject"], use_na_sentinel=False)  # so that each id is looked up once
        about = self.subjects[["label", "group", "writings"]].reindex(ids).take(places).set_axis(table.index)
        if about["label"].hasnans:
            raise InputError("This table has subjects that are not in the run's corpus.")
        official = (table["by"] == "chunk") & (delay == "official")
        charged = np.where(official, official_delay(about["writings"], table["step"]), table["read"])
        places, names = pd.factorize(table["stage"], use_na_sentinel=False)
        stage_size = self.splits["role"].value_counts().reindex(names).to_numpy()[places]
        return table.assign(label=about["label"], group=about["group"], delay=charged, stage_size=stage_size)

    def check_complete(self, scores: Scores, both_stages: bool = False) -> None:
        """Check that `scores` has each step exactly once, in `both_stages` or else in the stages that it has."""
        for (system, by), own in scores.groupby(["system", "by"]):
            expected = self.steps(by)
            if not both_stages:
                expected = expected[expected["stage"].isin(own["stage"].unique())]
            missing = expected.merge(own[["fold", "stage", "subject", "step"]], how="left_anti")
            extra = len(own) + len(missing) - len(expected)
            if len(missing) or extra:
                where = " The first is in fold {fold}, {stage}, step {step}."
                first = where.format_map(missing.iloc[0]) if len(missing) else ""
                raise InputError(
                    f"The scores of {system} by {by} do not fit this run's folds: {extra:,} rows are repeated or "
                    f"unknown, and {len(missing):,} of {len(expected):,} steps are missing.{first}"
                )


def subjects_of(corpus: Corpus) -> Subjects:
    """Return a `corpus`'s subjects, with each one's number of `writings` and those read by each chunk."""
    check_corpus(corpus)
    read = corpus.steps().unstack().set_axis(READ, axis="columns")
    return corpus.subjects.assign(writings=corpus.sizes).join(read)
