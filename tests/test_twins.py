"""One history under two ids must never be both trained on and tested."""

import numpy as np
import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io import overlap
from erisk_helpers.io.loading import load_corpus

from .made_up import make_table, write_release
from .test_releases import INPUTS, SECRET

TABLE = make_table(24, 8, writings=(20, 30))
NO_SPLIT = TABLE.drop(columns="split")


def with_copies(table, copies=1, side="train", kept=1.0):
    """Add copies of one subject, each with a random share of its writings."""
    original = table[table["subject"] == min(id_ for id_ in table["subject"] if id_.startswith(side))]
    others = [original.sample(frac=kept, random_state=n).assign(subject=f"{SECRET}{n}") for n in range(copies)]
    return pd.concat([table, *others], ignore_index=True)


def people(histories):
    rows = [(f"p{n}", text, n % 2) for n, history in enumerate(histories) for text in history]
    return pd.DataFrame(rows, columns=["subject", "text", "label"])


def test_everyone_twice():
    with pytest.raises(InputError, match=r"more than once.*line \d+ and .*line \d+.*--exclude.*group column"):
        load_corpus(INPUTS / "exports" / "same-history-two-ids.csv")


@pytest.mark.parametrize(("table", "side"), [(TABLE, "train"), (TABLE, "test"), (NO_SPLIT, "train")])
@pytest.mark.parametrize("copies", [1, 3, 30])
@pytest.mark.parametrize("kept", [1, 0.8])
def test_twins_are_refused_anywhere_until_left_out_or_grouped(table, side, copies, kept):
    table = with_copies(table, copies, side, kept)
    with pytest.raises(InputError, match=f"{copies + 1} subjects share a history") as caught:
        load_corpus(table)
    assert SECRET not in str(caught.value)
    assert len(load_corpus(table, exclude=[f"{SECRET}{n}" for n in range(copies)])) == 24
    assert len(load_corpus(table, labelled=False)) == 24 + copies
    person = table.groupby("text")["subject"].transform("first")
    assert len(load_corpus(table.assign(group=person))) == 24 + copies


def test_a_group_must_hold_every_copy():
    table = with_copies(NO_SPLIT, 5)
    person = table.groupby("text")["subject"].transform("first")
    with pytest.raises(InputError, match="more than once"):
        load_corpus(table.assign(group=person.mask(table["subject"] == f"{SECRET}4", "alone")))


def test_twins_in_a_release_are_named_by_their_files_and_grouped_by_a_table_of_labels(tmp_path):
    table = with_copies(NO_SPLIT)
    path = write_release(table, tmp_path / "a.zip")
    with pytest.raises(InputError, match=rf"_1\.xml and .*{SECRET}0_1\.xml"):
        load_corpus(path)
    labels = table.assign(group=table.groupby("text")["subject"].transform("first"))[["subject", "label", "group"]]
    assert len(load_corpus(path, labels=labels)) == 25


def test_many_copies_of_one_long_writing():
    with pytest.raises(InputError, match="6 subjects share a history"):
        load_corpus(pd.concat([NO_SPLIT, people([["a long story " * 20]] * 6)]))


def test_short_histories_count_if_most_people_have_a_twin():
    with pytest.raises(InputError, match="24 subjects share a history"):
        load_corpus(people([[f"note {n // 2}"] for n in range(24)]))


STOCK = ["thanks", "lol", "me too", "thank you so much", "same here", "good luck", "[removed]", "happy birthday"]
ORDINARY = {
    "one tiny history": [["thanks"], ["thanks"], ["hi", "bye"], ["hi", "bye"]],
    "thanks again and again": [["thanks"] * 50] * 2,
    "stock phrases": np.random.default_rng(0).choice(STOCK, (40, 30)).tolist(),
    "one long notice": [["This post was removed by a moderator. " * 9, f"mine {n}"] for n in range(8)],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_people_are_not_twins(name):
    assert len(load_corpus(pd.concat([NO_SPLIT, people(ORDINARY[name])]))) == 24 + len(ORDINARY[name])


@pytest.mark.parametrize("copies", [0, 1, 8])
def test_new_subjects_who_have_a_training_history_are_counted(copies):
    strangers = with_copies(make_table(6, 3, seed=1)).drop(columns="split").replace(f"{SECRET}0", "a new twin")
    known = with_copies(NO_SPLIT, copies, kept=0.9)[len(NO_SPLIT) :]
    train, new = load_corpus(TABLE), load_corpus(pd.concat([strangers, known]), labelled=False)
    assert overlap.shared_histories(train, new) == copies
    assert overlap.shared_histories(train, train.select(train.subjects.index[:5])) == 5
