"""Who trains, who validates and who is tested. Every split is stratified and keeps groups whole."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from .checks import InputError, one_of, whole_number
from .corpus import CHUNKS, PROTOCOLS, Corpus, check_corpus, official_delay, positions

READ = [f"read_{chunk}" for chunk in range(1, CHUNKS + 1)]
FOLDS = 5
VALIDATION_SHARE = 0.3
FEWEST_TO_TRAIN = 3  # the SVM calibrates on three folds
PAPER_VALIDATION = {(403, 83): (115, 20)}  # eRisk 2017's negatives and positives, and how many validate
STAGES = {"validation": (["train"], "validation"), "test": (["train", "validation"], "test")}


def assign_folds(subjects: pd.DataFrame, folds: int, seed: int) -> np.ndarray:
    """Shuffle the `subjects` into `folds`, and return each one's fold, counted from 0."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold  # slow, so only when splitting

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


def inner_folds(train: Corpus, seed: int = 0, most: int = FOLDS) -> list[tuple[Corpus, Corpus]]:
    """Return pairs of (the rest of `train`, a held-out part), for a system that cross-validates itself."""
    subjects, ids = train.subjects, train.subjects.index
    fewest = subjects.groupby("label")["group"].nunique().min()
    fold = assign_folds(subjects, int(np.clip(fewest, 2, most)), seed)
    return [(train.select(ids[fold != n]), train.select(ids[fold == n])) for n in np.unique(fold)]


def pick_validation(subjects: pd.DataFrame, seed: int, fold: int) -> np.ndarray:
    """Return a mask of about 30% of a `fold`'s training `subjects`, or a third if whole groups must move together."""
    random = np.random.default_rng([seed, fold])
    if not subjects["group"].is_unique:
        return assign_folds(subjects, 3, seed) == random.integers(3)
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
    whole_number("seed", seed)
    if subjects["split"].notna().any():
        test_sets = [(subjects["split"] == "test").to_numpy()]
        straddles = test_sets[0] & subjects["group"].isin(subjects["group"][~test_sets[0]])
        if straddles.any():
            raise InputError(f"{straddles.sum()} test subjects are in groups that have training subjects too.")
    else:
        assigned = assign_folds(subjects, FOLDS, seed)
        test_sets = [assigned == fold for fold in range(FOLDS)]
    tables = []
    for fold, tested in enumerate(test_sets, 1):
        role = np.full(len(subjects), "test", dtype=object)
        role[~tested] = np.where(pick_validation(subjects[~tested], seed, fold), "validation", "train")
        check_roles(subjects["label"].to_numpy(), role, fold)
        tables.append(pd.DataFrame({"fold": fold, "subject": subjects.index, "role": role}))
    return pd.concat(tables, ignore_index=True)


def validation_splits(subjects: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return folds like those of `make_splits`, but with no test set: each of the `subjects` validates once."""
    whole_number("seed", seed)
    fewest = subjects.groupby("label")["group"].nunique().min()
    assigned = assign_folds(subjects, int(np.clip(fewest, FEWEST_TO_TRAIN + 1, FOLDS)), seed)
    roles = {fold + 1: np.where(assigned == fold, "validation", "train") for fold in np.unique(assigned)}
    tables = (pd.DataFrame({"fold": fold, "subject": subjects.index, "role": role}) for fold, role in roles.items())
    return pd.concat(tables, ignore_index=True)


def check_roles(labels: np.ndarray, role: np.ndarray, fold: int) -> None:
    """Check that each `role` in a `fold` has enough subjects of both classes."""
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


class Folds:
    """Who is scored in which fold and stage, and what is known of them. It holds no text.

    Args:
        subjects: As `Corpus.subjects`, with each one's number of `writings` and those read by each chunk.
        splits: As `make_splits` gives them.
    """

    def __init__(self, subjects: pd.DataFrame, splits: pd.DataFrame) -> None:
        self.subjects, self.splits = subjects, splits

    @classmethod
    def of(cls, corpus: Corpus, seed: int) -> "Folds":
        """Return the folds into which a `seed` splits a `corpus`."""
        return cls(subjects_of(corpus), make_splits(corpus.subjects, seed))

    def steps(self, by: str) -> pd.DataFrame:
        """Return every fold, stage, subject and step that a system must score `by` "chunk" or "writing"."""
        one_of("by", by, *PROTOCOLS)
        parts = []
        for fold, stage, _, ids in stages(self.splits):
            own = self.subjects.loc[ids]
            sizes = own["writings"].to_numpy() if by == "writing" else np.full(len(own), CHUNKS)
            step = positions(sizes) + 1
            read = step if by == "writing" else own[READ].to_numpy().ravel()
            which = {"fold": fold, "stage": stage, "subject": own.index.repeat(sizes), "by": by}
            parts.append(pd.DataFrame(which | {"step": step, "read": read}))
        return pd.concat(parts, ignore_index=True)

    def labelled(self, table: pd.DataFrame, delay: str = "official") -> pd.DataFrame:
        """Return a `table` of scores or decisions with its `label`, `group`, `delay` and `stage_size`.

        By chunk, the `delay` that is charged is the "official" scorer's, or the writings really "read".
        """
        codes, ids = pd.factorize(table["subject"])
        places = self.subjects.index.get_indexer(ids)
        if (places < 0).any() or (codes < 0).any():
            raise InputError("This table has subjects that are not in the run's corpus.")
        about = self.subjects[["label", "group", "writings"]].iloc[places[codes]]
        official = (table["by"] == "chunk").to_numpy() & (delay == "official")
        charged = np.where(official, official_delay(about["writings"].to_numpy(), table["step"]), table["read"])
        sizes = self.splits["role"].value_counts()
        stage_size = np.where(table["stage"] == "test", sizes.get("test", 0), sizes["validation"])
        return table.assign(
            label=about["label"].to_numpy(), group=about["group"].array, delay=charged, stage_size=stage_size
        )

    def check_complete(self, scores: pd.DataFrame, both_stages: bool = False) -> None:
        """Check that `scores` has each step exactly once, in `both_stages` or else in the stages that it has."""
        which = ["fold", "stage", "subject", "step"]
        for (system, by), own in scores.groupby(["system", "by"], sort=False):
            expected = self.steps(by)
            expected = expected[expected["stage"].isin(own["stage"].unique()) | both_stages]
            missing = expected[which].merge(own[which], how="left_anti")
            extra = len(own) - (len(expected) - len(missing))
            if len(missing) or extra:
                gaps = (f" The first is in fold {r.fold}, {r.stage}, step {r.step}." for r in missing.itertuples())
                raise InputError(
                    f"The scores of {system} by {by} do not fit this run's folds: {extra:,} rows are repeated or "
                    f"unknown, and {len(missing):,} of {len(expected):,} steps are missing.{next(gaps, '')}"
                )


def subjects_of(corpus: Corpus) -> pd.DataFrame:
    """Return a `corpus`'s subjects, with each one's number of `writings` and those read by each chunk."""
    check_corpus(corpus)
    read = pd.DataFrame(corpus.steps().to_numpy().reshape(-1, CHUNKS), corpus.subjects.index, READ)
    return corpus.subjects.assign(writings=corpus.sizes).join(read)
