"""`erisk check`: load a corpus, and say what it holds in numbers alone."""

from json import dumps, loads
from typing import Any

from ..corpus import Corpus
from ..errors import InputError
from ..io.editions import recognise
from ..io.loading import load_corpus
from ..splits import make_splits


def check(path: str, *, json: bool = False, test_corpus: str = "", **reading: Any) -> None:
    """Print a corpus's counts, and whatever the loader noticed.

    Args:
        path: An eRisk release, a table, or one of sotu, simulated, committee, senators, negotiations, cssrs.
        json: Print JSON.
        test_corpus: Test on this corpus, and train on all of the other.
    """
    corpus = load_corpus(path, test=test_corpus, **reading)
    found = describe(corpus)
    try:
        make_splits(corpus.subjects, seed=0)
    except InputError as error:
        found["notes"].append(f"It loads, but `erisk run` will refuse it. {error}")
    if json:
        print(dumps(found, indent=1))
        return
    print("{name}: {subjects:,} subjects, {positives:,} positive, {writings:,} writings".format(**found))
    for row in found["by_split"]:
        side = "positive" if row["label"] else "negative"
        print(f"  {row['split'] or 'all':<6}{side:<9}{row['subjects']:>7,} subjects{row['writings']:>11,} writings")
    for note in found["notes"]:
        print(note)


def describe(corpus: Corpus) -> dict:
    """Return a labelled corpus's counts and notes, ready for JSON. They name no subject and quote no writing."""
    subjects = corpus.subjects.assign(writings=corpus.sizes)
    parts = subjects.groupby(["split", "label"], dropna=False)["writings"].agg(subjects="size", writings="sum")
    by_split = parts.sort_index(ascending=False).reset_index()
    return {
        "name": corpus.name,
        "subjects": len(subjects),
        "positives": int(corpus.labels.sum()),
        "writings": len(corpus.writings),
        "empty_writings": int((corpus.writings["text"] == "").sum()),
        "groups": subjects["group"].nunique(),
        "by_split": loads(by_split.to_json(orient="records")),
        "collection": recognise(subjects),
        "notes": list(corpus.about.notes),
    }
