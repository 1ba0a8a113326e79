"""What a corpus holds, in numbers alone."""

from typing import Any

import pandas as pd

from ..corpus import CHUNKS, Corpus
from .problems import option

# Subjects by split and label. The two collections share their training set.
TRAINING = {("train", 1): 83, ("train", 0): 403}
COLLECTIONS = {
    "eRisk 2017": TRAINING | {("test", 1): 52, ("test", 0): 349},
    "eRisk 2016": TRAINING | {("test", 1): 54, ("test", 0): 352},
}
WRITINGS_2017 = {("train", 1): 30_851, ("train", 0): 264_172, ("test", 1): 18_706, ("test", 0): 217_665}


def recognise(subjects: pd.DataFrame) -> str | None:
    """The collection with these counts, from each subject's `label`, `split` and number of `writings`.

    The papers' collection must match in writings too. The 2016 one is known by its subjects alone.
    """
    name = with_these_subjects(subjects)
    writings = subjects.groupby(["split", "label"])["writings"].sum().to_dict()
    return None if name == "eRisk 2017" and writings != WRITINGS_2017 else name


def describe(corpus: Corpus) -> dict[str, Any]:
    """Counts and notes, ready for JSON. They name no subject and quote no writing."""
    subjects = corpus.subjects.assign(writings=corpus.sizes)
    parts = subjects.groupby(["split", "label"], dropna=False)["writings"].agg(["size", "sum"])
    empty = int((corpus.writings["text"] == "").sum())
    return {
        "name": corpus.name,
        "subjects": len(subjects),
        "positives": int(corpus.labels.sum()),
        "writings": int(corpus.sizes.sum()),
        "empty_writings": empty,
        "groups": int(subjects["group"].nunique()),
        "by_split": [
            {
                "split": None if pd.isna(split) else split,
                "label": int(label),
                "subjects": int(n),
                "writings": int(total),
            }
            for (split, label), n, total in parts.sort_index(ascending=False).itertuples()
        ],
        "collection": recognise(subjects),
        "notes": _notes(subjects, empty, undated=int(corpus.writings["date"].isna().sum())),
    }


def with_these_subjects(subjects: pd.DataFrame) -> str | None:
    counts = subjects.groupby(["split", "label"]).size().to_dict()
    return next((name for name, known in COLLECTIONS.items() if known == counts), None)


def _notes(subjects: pd.DataFrame, empty: int, undated: int) -> list[str]:
    collection, short = recognise(subjects), int((subjects["writings"] < CHUNKS).sum())
    prefixed = subjects.index[subjects["split"] == "test"].str.startswith("test_")
    notes = {
        "The counts match eRisk 2017, the papers' collection.": collection == "eRisk 2017",
        "The counts match the 2016 collection (54 + 352 test subjects), not eRisk 2017 (52 + 349), so "
        "results are not comparable with the papers'.": collection == "eRisk 2016",
        f"The subjects number as in eRisk 2017, but there are {subjects['writings'].sum():,} writings where "
        f"it has {sum(WRITINGS_2017.values()):,}, or they are shared out otherwise.": collection is None
        and with_these_subjects(subjects) is not None,
        "There is no test set of its own, so each subject is tested once, in cross-validation.": subjects["split"]
        .isna()
        .all(),
        "Only some test ids begin with test_, so the test set may mix two editions. To train on one and "
        f"test on another, use {option('test_corpus')}.": prefixed.any() and not prefixed.all(),
        f"Empty writings ({empty:,}) are kept, and count towards the delay.": empty,
        f"Subjects with fewer than {CHUNKS} writings ({short:,}) have some empty chunks.": short,
        f"Writings with no date ({undated:,}) are taken to be in order of time.": undated,
    }
    return [note for note, applies in notes.items() if applies]
