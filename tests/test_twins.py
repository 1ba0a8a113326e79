"""One history under two ids must never be both trained on and tested."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io import overlap
from erisk_helpers.io.loading import load_corpus
from erisk_helpers.splits import make_splits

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


def group_sizes(corpus):
    """The size of each group of more than one subject."""
    return [size for size in corpus.subjects["group"].value_counts() if size > 1]


def test_everyone_twice():
    table = pd.read_csv(INPUTS / "exports" / "same-history-two-ids.csv")
    with pytest.raises(InputError, match="letter case"):
        load_corpus(table)
    corpus = load_corpus(table.assign(subject=pd.factorize(table["subject"])[0]))
    assert group_sizes(corpus) == [2] * (len(corpus) // 2)


@pytest.mark.parametrize(("table", "side"), [(TABLE, "train"), (TABLE, "test"), (NO_SPLIT, "train")])
@pytest.mark.parametrize("copies", [1, 3, 30])
@pytest.mark.parametrize("kept", [1, 0.8])
def test_twins_on_one_side_share_a_group_and_it_says_so(table, side, copies, kept):
    table = with_copies(table, copies, side, kept)
    corpus = load_corpus(table)
    assert group_sizes(corpus) == [copies + 1]
    assert f"Twins ({copies + 1} subjects)" in corpus.about.notes[-1] and SECRET not in str(corpus.about.notes)
    assert group_sizes(load_corpus(table, labelled=False)) == []


def test_twins_join_their_whole_groups_which_no_fold_parts():
    table = with_copies(NO_SPLIT)
    original, friend, other = sorted(set(NO_SPLIT["subject"]))[-1], f"{SECRET}0", min(NO_SPLIT["subject"])
    table["group"] = table["subject"].replace({friend: "a", other: "a"})
    corpus = load_corpus(table)
    assert group_sizes(corpus) == [3] and corpus.subjects["group"][original] == original
    roles = make_splits(corpus.subjects, 0).join(corpus.subjects["group"], on="subject")
    assert roles.groupby(["fold", "group"])["role"].nunique().max() == 1


def test_twins_that_the_user_has_grouped_keep_that_group():
    table = with_copies(NO_SPLIT, 5)
    corpus = load_corpus(table.assign(group=table.groupby("text")["subject"].transform("first")))
    assert group_sizes(corpus) == [6] and "Twins" not in str(corpus.about.notes)


def test_twins_in_a_release_are_named_by_their_files_if_its_split_parts_them(tmp_path):
    table = with_copies(TABLE)
    assert group_sizes(load_corpus(write_release(table, tmp_path / "a.zip"))) == [2]
    table.loc[len(TABLE) :, "split"] = "test"
    with pytest.raises(InputError, match=rf"both sides.*_1\.xml and .*{SECRET}0_1\.xml"):
        load_corpus(write_release(table, tmp_path / "b.zip"))


def test_dialogues_that_share_a_script_load():
    corpus = load_corpus(INPUTS / "columns" / "scripted-replies.csv")
    assert (len(corpus), group_sizes(corpus)) == (30, [8])


def test_near_twins_on_both_sides_are_refused_with_a_way_on():
    with pytest.raises(InputError, match=r'60 of 60 test subjects.*line 2 and .*"split="'):
        load_corpus(INPUTS / "columns" / "near-twins.csv")
    assert group_sizes(load_corpus(INPUTS / "columns" / "near-twins.csv", columns="split=")) == [2] * 60


RESPELT = {
    "entities": lambda text: html.escape(html.escape(text)).replace("é", "&eacute;"),
    "case": str.upper,
    "curly quotes": lambda text: text.replace("'", "’"),
    "no marks": lambda text: re.sub(r"[^\w ]", "", text),
    "white space": lambda text: text.replace(" ", " \n\u00a0"),
}


@pytest.mark.parametrize("change", RESPELT)
def test_twins_are_known_by_their_words(change):
    table = with_copies(TABLE.assign(text=TABLE["text"] + ", it's <3 & café Привет 😀"))
    table.loc[len(TABLE) :, "text"] = table["text"].map(RESPELT[change])
    assert sorted(load_corpus(table).writings["text"]) == sorted(table["text"].str.strip())
    table.loc[len(TABLE) :, "split"] = "test"
    with pytest.raises(InputError, match="both sides: 1 of"):
        load_corpus(table)


def test_many_copies_of_one_long_writing():
    assert group_sizes(load_corpus(pd.concat([NO_SPLIT, people([["a long story " * 20]] * 6)]))) == [6]


def test_short_histories_count_if_most_people_have_a_twin():
    assert group_sizes(load_corpus(people([[f"note {n // 2}"] for n in range(24)]))) == [2] * 12


STOCK = ["thanks", "lol", "me too", "thank you so much", "same here", "good luck", "[removed]", "happy birthday"]
ORDINARY = {
    "one tiny history": [["thanks"], ["thanks"], ["hi", "bye"], ["hi", "bye"]],
    "thanks again and again": [["thanks"] * 50] * 2,
    "stock phrases": np.random.default_rng(0).choice(STOCK, (40, 30)).tolist(),
    "the same letters": [
        ["dog bites man " * 20],
        ["man bites dog " * 20],
        ["да " * 99],
        ["нет " * 99],
        ["😀" * 99],
        ["😢" * 99],
    ],
    "one long notice": [["This post was removed by a moderator. " * 9, f"mine {n}"] for n in range(8)],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_people_are_not_twins(name):
    assert group_sizes(load_corpus(pd.concat([NO_SPLIT, people(ORDINARY[name])]))) == []


@pytest.mark.parametrize("copies", [0, 1, 8])
def test_new_subjects_who_have_a_training_history_are_counted(copies):
    strangers = with_copies(make_table(6, 3, seed=1)).drop(columns="split").replace(f"{SECRET}0", "a new twin")
    known = with_copies(NO_SPLIT, copies, kept=0.9)[len(NO_SPLIT) :]
    train, new = load_corpus(TABLE), load_corpus(pd.concat([strangers, known]), labelled=False)
    assert overlap.shared_histories(train, new) == copies
    assert overlap.shared_histories(train, train.select(train.subjects.index[:5])) == 5
