"""The steps that are scored in each fold and stage, and the labels and delays that go with them."""

import numpy as np
import pandas as pd

from .checks import InputError, one_of
from .corpus import CHUNKS, PROTOCOLS, Corpus, official_delay, positions
from .splits import make_splits, stages, validation_splits

READ = [f"read_{chunk}" for chunk in range(1, CHUNKS + 1)]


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

    @classmethod
    def for_cross_validation(cls, corpus: Corpus, seed: int) -> "Folds":
        """Return folds with no test stage, in which each subject of a `corpus` validates once."""
        return cls(subjects_of(corpus), validation_splits(corpus.subjects, seed))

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
        """Refuse `scores` that have a step too many, or lack one in `both_stages` or in a stage that they have."""
        which = ["fold", "stage", "subject", "step"]
        for (system, by), own in scores.groupby(["system", "by"], sort=False):
            expected = self.steps(by)
            expected = expected[expected["stage"].isin(own["stage"].unique()) | both_stages]
            matched = expected[which].merge(own[which].drop_duplicates(), how="left", indicator="found")
            missing = matched[matched["found"] != "both"]
            extra = len(own) - (len(expected) - len(missing))
            if len(missing) or extra:
                gaps = (f" The first is in fold {r.fold}, {r.stage}, step {r.step}." for r in missing.itertuples())
                raise InputError(
                    f"The scores of {system} by {by} do not fit this run's folds: {extra:,} rows are repeated or "
                    f"unknown, and {len(missing):,} of {len(expected):,} steps are missing.{next(gaps, '')}"
                )


def subjects_of(corpus: Corpus) -> pd.DataFrame:
    """Return a `corpus`'s subjects, with each one's number of `writings` and those read by each chunk."""
    read = pd.DataFrame(corpus.steps().to_numpy().reshape(-1, CHUNKS), corpus.subjects.index, READ)
    return corpus.subjects.assign(writings=corpus.sizes).join(read)
