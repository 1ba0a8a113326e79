import json

import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus
from erisk_helpers.io.rounds import read_round

from .made_up import write_files
from .test_releases import SECRET

COMMENTS = [{"author": "a", "body": "don #8217;t"}, {"author": "b", "body": SECRET}, {"author": "a", "body": " gt; so"}]
THREADS = [
    {"targetSubject": "a", "author": "a", "title": "Hi", "body": "all", "date": "2024-05-09", "comments": COMMENTS},
    {"targetSubject": "a", "author": "b", "title": SECRET, "body": SECRET, "date": "2024-05-01", "comments": []},
    {"targetSubject": "a", "author": "a", "title": "Old", "body": None, "date": "2024-05-02", "comments": []},
]
TEXTS = ["Hi all don’t > so", "", "Old"]


def read(*items):
    return read_round([item | {"number": 0} for item in items])[1][["subject", "text"]].to_numpy().tolist()


def test_a_round_and_a_file_give_the_subjects_own_words_in_the_arrays_order(tmp_path):
    assert [read(thread) for thread in THREADS] == [[["a", text]] for text in TEXTS]
    path = write_files([("a.json", json.dumps(THREADS)), ("about.json", '{"year": 2025}')], tmp_path / "new")
    assert load_corpus(path, labelled=False).writings["text"].tolist() == TEXTS


@pytest.mark.parametrize("date", [1715136938, "2024-05-08 02:55:38 UTC", "2024-05-08T04:55:38.000+02:00"])
def test_a_round_spells_its_dates_as_a_corpus_may(date):
    _, writings = read_round([{"nick": "a", "content": "x", "number": 0, "date": date}])
    assert str(writings["date"].item()) == "2024-05-08 02:55:38"


def test_a_thread_in_a_round_has_its_own_date_whoever_wrote_in_it():
    dates = [read_round([thread | {"number": 0}])[1]["date"].item().day for thread in THREADS]
    assert dates == [9, 1, 2]


def test_writings_are_repaired_and_joined_to_their_titles():
    items = [{"nick": "a", "title": " A  amp; B ", "content": "cafe\u0301 \ud83d\r\n"}, {"nick": "b", "content": None}]
    assert read(*items) == [["a", "A & B café \ufffd"], ["b", ""]]
    assert read() == []


@pytest.mark.parametrize(
    "item",
    [
        SECRET,
        None,
        {"content": SECRET},
        {"nick": "a", "text": SECRET},
        {"nick": "a\ud83d", "content": SECRET},
        {"nick": 7, "content": SECRET},
        {"nick": "a", "content": [SECRET]},
        {"targetSubject": "a", "body": SECRET},
        {"targetSubject": "a", "author": "b", "comments": [SECRET]},
    ],
)
def test_a_malformed_item_is_named_by_its_number(item):
    with pytest.raises(InputError, match="Item 2 of the round") as caught:
        read_round([THREADS[0], item])
    assert SECRET not in str(caught.value)
