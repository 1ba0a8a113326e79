"""Who trains, who validates and who is tested. Every split is stratified and keeps groups whole."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .checks import InputError
from .corpus import Corpus
from .counts.sharing import shared

FOLDS = 5
VALIDATION_SHARE = 0.3
FEWEST_TO_TRAIN = 3  # the SVM calibrates on three folds
PAPER_VALIDATION = {(403, 83): (115, 20)}  # eRisk 2017's negatives and positives, and how many validate
STAGES = {"validation": (["train"], "validation"), "test": (["train", "validation"], "test")}


def deal(subjects: pd.DataFrame, folds: int, seed: int) -> np.ndarray:
    """Deal the `subjects` into `folds` by a `seed`, and return each one's fold, from 0."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    labels, groups = subjects["label"].to_numpy(), pd.factorize(subjects["group"])[0]
    for label, name in enumerate(["negative", "positive"]):
        if (found := len(set(groups[labels == label]))) < folds:
            unit = f"{name} subjects" if subjects["group"].is_unique else f"groups with a {name} subject"
            raise InputError(f"Too few {unit} to split: {found}, where {folds} folds need one each.")
    if subjects["group"].is_unique:
        parts = StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels)
    else:
        parts = StratifiedGroupKFold(folds, shuffle=True, random_state=seed).split(labels, labels, groups)
    fold = np.empty(len(subjects), dtype=int)
    for number, (_, held_out) in enumerate(parts):
        fold[held_out] = number
    return fold


def inner_folds(train: Corpus, seed: int = 0) -> list[tuple[Corpus, Corpus]]:
    """Return up to five pairs of (the rest of `train`, a held-out part), for a system that cross-validates itself."""

    def pairs() -> list[tuple[Corpus, Corpus]]:
        subjects, ids = train.subjects, train.subjects.index
        if subjects.groupby("label")["group"].nunique().min() < 2:
            subjects = subjects.assign(group=ids)  # or some part would leave a class untaught
        fold = deal(subjects, min(FOLDS, subjects.groupby("label")["group"].nunique().min()), seed)
        return [(train.select(ids[fold != n]), train.select(ids[fold == n])) for n in np.unique(fold)]

    return shared(("inner folds", train, seed), pairs)


def pick_validation(subjects: pd.DataFrame, seed: int, fold: int) -> np.ndarray:
    """Return a mask of about 30% of a `fold`'s training `subjects`, or a third if whole groups must move together."""
    random = np.random.default_rng([seed, fold])
    if not subjects["group"].is_unique:
        return deal(subjects, 3, seed) == random.integers(3)
    classes = [np.flatnonzero(subjects["label"] == label) for label in (0, 1)]
    sizes = len(classes[0]), len(classes[1])
    wanted = PAPER_VALIDATION.get(sizes, [round(VALIDATION_SHARE * size) for size in sizes])
    picked = [random.permutation(members)[:size] for members, size in zip(classes, wanted, strict=True)]
    return np.isin(np.arange(len(subjects)), np.concatenate(picked))


def make_splits(subjects: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Split a corpus's `subjects` by a `seed`: into one fold if it has its own test set, and otherwise five.

    Returns:
        A row for each `fold` and `subject`, whose `role` is "train", "validation" or "test".
    """
    check_seed(seed)
    if subjects["split"].notna().any():
        test_sets = [(subjects["split"] == "test").to_numpy()]
        straddles = test_sets[0] & subjects["group"].isin(subjects["group"][~test_sets[0]])
        if straddles.any():
            raise InputError(f"{straddles.sum()} test subjects are in groups that have training subjects too.")
    else:
        dealt = deal(subjects, FOLDS, seed)
        test_sets = [dealt == fold for fold in range(FOLDS)]
    tables = []
    for fold, tested in enumerate(test_sets, 1):
        role = np.full(len(subjects), "test", dtype=object)
        role[~tested] = np.where(pick_validation(subjects[~tested], seed, fold), "validation", "train")
        check_roles(subjects["label"].to_numpy(), role, fold)
        tables.append(pd.DataFrame({"fold": fold, "subject": subjects.index, "role": role}))
    return pd.concat(tables, ignore_index=True)


def validation_splits(subjects: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return folds like those of `make_splits`, but with no test set: each of the `subjects` validates once."""
    check_seed(seed)
    fewest = subjects.groupby("label")["group"].nunique().min()
    dealt = deal(subjects, int(np.clip(fewest, FEWEST_TO_TRAIN + 1, FOLDS)), seed)
    roles = {fold + 1: np.where(dealt == fold, "validation", "train") for fold in np.unique(dealt)}
    tables = (pd.DataFrame({"fold": fold, "subject": subjects.index, "role": role}) for fold, role in roles.items())
    return pd.concat(tables, ignore_index=True)


def check_seed(seed: object) -> None:
    """Refuse a `seed` that NumPy or scikit-learn would."""
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**31:
        raise InputError(f"seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")


def check_roles(labels: np.ndarray, role: np.ndarray, fold: int) -> None:
    """Refuse a `fold` in which some `role` has too few of either class."""
    for name, needed in {"train": FEWEST_TO_TRAIN, "validation": 1, "test": 1}.items():
        for side, found in zip(["negatives", "positives"], np.bincount(labels[role == name], minlength=2), strict=True):
            if found < needed:
                raise InputError(
                    f"Too few {side} to split: the {name} set of fold {fold} would hold {found}, and needs {needed}."
                )


def stages(splits: pd.DataFrame) -> Iterator[tuple[int, str, pd.Series, pd.Series]]:
    """Yield each fold and stage of the `splits`, with the ids to fit on and the ids to score."""
    for fold, table in splits.groupby("fold"):
        for stage, (fitted, scored) in STAGES.items():
            ids, role = table["subject"], table["role"]
            if (role == scored).any():
                yield fold, stage, ids[role.isin(fitted)], ids[role == scored]
