import json

import numpy as np
import pandas as pd
import pytest

from erisk_helpers.cli.check import describe
from erisk_helpers.io.editions import recognise
from erisk_helpers.io.loading import load_corpus

from .made_up import make_table


def collection(test_positives, test_negatives):
    parts = [
        ("train", 1, 83, 30_851),
        ("train", 0, 403, 264_172),
        ("test", 1, test_positives, 18_706),
        ("test", 0, test_negatives, 217_665),
    ]
    rows = [
        (split, label, len(share))
        for split, label, subjects, writings in parts
        for share in np.array_split(np.arange(writings), subjects)
    ]
    return pd.DataFrame(rows, columns=["split", "label", "writings"])


def test_counts_by_split_and_class():
    table = make_table(9, 3, writings=(5, 5))
    table.loc[0, "text"] = " "
    found = json.loads(json.dumps(describe(load_corpus(table))))
    expected = {"subjects": 9, "positives": 3, "writings": 45, "empty_writings": 1, "groups": 9}
    assert found.items() >= (expected | {"collection": None}).items()
    assert [tuple(part.values()) for part in found["by_split"]] == [
        ("train", 1, 2, 10),
        ("train", 0, 4, 20),
        ("test", 1, 1, 5),
        ("test", 0, 2, 10),
    ]
    assert [note.split()[0] for note in found["notes"]] == ["Columns", "Empty", "Subjects"]


def test_a_corpus_with_no_split():
    found = json.loads(json.dumps(describe(load_corpus(make_table(9, 3, test_share=0))), allow_nan=False))
    assert [(part["split"], part["subjects"]) for part in found["by_split"]] == [(None, 3), (None, 6)]
    assert "cross-validation" in found["notes"][1]


@pytest.mark.parametrize(("test", "name"), [((52, 349), "eRisk 2017"), ((54, 352), "eRisk 2016"), ((52, 350), None)])
def test_collections_are_known_by_their_counts(test, name):
    assert recognise(collection(*test)) == name
    assert recognise(collection(*test).assign(split=None)) is None


def test_the_right_subjects_with_other_writings_are_not_the_papers_collection():
    found = describe(load_corpus(collection(52, 349).assign(text="x").rename_axis("subject")))
    assert found["collection"] is None
    assert "887 writings where it has 531,394" in found["notes"][1]


def test_notes_on_dates_and_repeated_rows():
    table = make_table(9, 3, writings=(10, 10))
    assert load_corpus(table).about.notes[1:] == []
    assert "no date (90)" in load_corpus(table.drop(columns="date")).about.notes[1]
    assert "repeat another's subject, date and text (90)" in load_corpus(pd.concat([table, table])).about.notes[1]


def test_the_default_corpus_says_what_it_is():
    corpus = load_corpus(exclude=load_corpus().subjects.index[:1])
    assert corpus.about.description.startswith("State of the Union")
    assert corpus.about.excluded[0] not in corpus.subjects.index
