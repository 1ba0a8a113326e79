"""What a corpus holds, in numbers alone."""

from typing import Any

import pandas as pd

from ..chunks import CHUNKS
from ..corpus import Corpus

# Subjects by split and label. The two collections share their training set.
TRAINING = {("train", 1): 83, ("train", 0): 403}
COLLECTIONS = {
    "eRisk 2017": TRAINING | {("test", 1): 52, ("test", 0): 349},
    "eRisk 2016": TRAINING | {("test", 1): 54, ("test", 0): 352},
}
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


def describe(corpus: Corpus) -> dict[str, Any]:
    """Return a labelled corpus's counts and notes, ready for JSON. They name no subject and quote no writing."""
    subjects = corpus.subjects.assign(writings=corpus.sizes)
    parts = subjects.groupby(["split", "label"], dropna=False)["writings"].agg(subjects="size", writings="sum")
    by_split = parts.sort_index(ascending=False).reset_index().astype(object)
    return {
        "name": corpus.name,
        "subjects": len(subjects),
        "positives": int(corpus.labels.sum()),
        "writings": int(corpus.sizes.sum()),
        "empty_writings": int((corpus.writings["text"] == "").sum()),
        "groups": int(subjects["group"].nunique()),
        "by_split": by_split.where(by_split.notna(), None).to_dict("records"),
        "collection": recognise(subjects),
        "notes": list(corpus.about.notes),
    }


def notes_on(corpus: Corpus) -> list[str]:
    """Return what a user should know of a `corpus` that has just been read. No note names a subject."""
    subjects, writings, notes = corpus.subjects.assign(writings=corpus.sizes), corpus.writings, []
    if "label" in subjects:
        if name := recognise(subjects):
            notes.append(f"The counts match {name}, {'the' if name == 'eRisk 2017' else 'not the'} papers' collection.")
        elif with_these_subjects(subjects):
            sizes = f"{len(writings):,} writings where it has {sum(WRITINGS_2017.values()):,}"
            notes.append(f"The subjects number as in eRisk 2017, but there are {sizes}, or they are shared otherwise.")
        elif subjects["split"].isna().all():
            notes.append("There is no test set of its own, so each subject is tested once, in cross-validation.")
    if excluded := len(corpus.about.excluded):
        notes.append(f"Subjects left out on request ({excluded:,}) are in no count and no result.")
    if empty := (writings["text"] == "").sum():
        notes.append(f"Empty writings ({empty:,}) are kept, and count towards the delay.")
    if corpus.about.chunks_so_far < CHUNKS:
        notes.append(f"The release has {corpus.about.chunks_so_far} of its {CHUNKS} chunks so far.")
    elif short := (corpus.sizes < CHUNKS).sum():
        notes.append(f"Subjects with fewer than {CHUNKS} writings ({short:,}) have some empty chunks.")
    if undated := writings["date"].isna().sum():
        notes.append(f"Writings with no date ({undated:,}) are taken to be in order of time.")
    return notes
