"""What the loader tells the user of a corpus, in numbers alone."""

from ..corpus import CHUNKS, Corpus
from .editions import WRITINGS_2017, recognise, with_these_subjects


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
