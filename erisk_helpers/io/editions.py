"""The published sizes of the eRisk collections, by which a copy is recognised."""

import pandas as pd

from ..corpus import ERISK_2017

# The two collections share their training set.
COLLECTIONS = {"eRisk 2017": ERISK_2017, "eRisk 2016": ERISK_2017 | {("test", 0): 352, ("test", 1): 54}}
WRITINGS_2017 = {("train", 1): 30_851, ("train", 0): 264_172, ("test", 1): 18_706, ("test", 0): 217_665}


def with_these_subjects(subjects: pd.DataFrame) -> str | None:
    """Return the collection that has as many `subjects` of each `split` and `label`, or None."""
    counts = subjects.groupby(["split", "label"]).size().to_dict()
    return next((name for name, known in COLLECTIONS.items() if known == counts), None)


def recognise(subjects: pd.DataFrame) -> str | None:
    """Return the same as `with_these_subjects`, but eRisk 2017 must match in the column `writings` too."""
    name = with_these_subjects(subjects)
    writings = subjects.groupby(["split", "label"])["writings"].sum().to_dict()
    return None if name == "eRisk 2017" and writings != WRITINGS_2017 else name
