"""Downloads and exports in the forms that people have. The tables are all one made-up corpus."""

import shlex
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

from erisk_helpers.counts.terms import words
from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus

from .test_releases import INPUTS, assert_same

TABLES, DOWNLOADS = INPUTS / "tables", INPUTS / "downloads"
CLEAN = load_corpus(INPUTS / "clean.csv")


@pytest.fixture(params=["zipped", "unpacked"])
def download(request, tmp_path):
    def path(year):
        if request.param == "zipped":
            return DOWNLOADS / f"{year}.zip"
        with zipfile.ZipFile(DOWNLOADS / f"{year}.zip") as archive:
            archive.extractall(tmp_path / "download")
        return tmp_path / "download"

    return path


def test_last_years_test_subjects_are_training_data(download):
    split = load_corpus(download(2019)).subjects["split"]
    assert split.value_counts().to_dict() == {"train": 12, "test": 6}
    assert split.index[split == "test"].str.startswith("subject12").all()


def test_two_tasks_are_refused_with_a_command_that_picks_one(download):
    with pytest.raises(InputError, match="several tasks") as caught:
        load_corpus(download(2018))
    depression, anorexia = (shlex.split(line)[3] for line in str(caught.value).splitlines()[1:])
    assert load_corpus(anorexia).subjects["split"].value_counts().to_dict() == {"train": 6, "test": 6}
    assert load_corpus(depression).subjects["split"].isna().tolist() == [True] * 6


def test_the_training_bundle_has_no_test_set(download):
    assert load_corpus(download(2022)).subjects["split"].isna().tolist() == [True] * 18


def test_threads_hold_no_strangers_word(download):
    corpus = load_corpus(download(2025))
    assert (len(corpus), corpus.labels.sum()) == (6, 2)
    assert not corpus.writings["text"].str.contains("stranger|^$").any()
    assert corpus.select(["subject22138"]).writings["text"][1] == "we engine and the don't a alone"


@pytest.mark.parametrize("name", ["reddit.csv", "array.json", "label-on-first-row.csv", "comma-in-heading.tsv"])
def test_the_same_corpus_with_no_option(name):
    corpus = load_corpus(TABLES / name)
    pd.testing.assert_frame_equal(corpus.writings, CLEAN.writings)
    assert corpus.labels.tolist() == CLEAN.labels.tolist()


def test_labels_in_a_file_of_their_own():
    with pytest.raises(InputError, match="--labels"):
        load_corpus(TABLES / "posts.jsonl.gz")
    corpus = load_corpus(TABLES / "posts.jsonl.gz", labels=TABLES / "posts-labels.csv")
    assert_same(corpus, load_corpus(TABLES / "reddit.csv"))


def test_validation_subjects_are_training_subjects():
    assert_same(load_corpus(TABLES / "validation-split.csv"), CLEAN)


def test_half_an_emoji():
    texts = load_corpus(TABLES / "half-an-emoji.jsonl").writings["text"]
    assert texts[texts != CLEAN.writings["text"]].str.endswith("today \ufffd").tolist() == [True]


def test_without_spaces_each_character_is_a_word():
    texts = load_corpus(TABLES / "unspaced.csv").writings["text"]
    tokens = words([pa.array(texts.tolist(), pa.large_string())])
    ids, bounds = tokens.ids_in(0)
    assert tokens.names.take(ids).to_pylist() == list("".join(texts))
    assert bounds.tolist() == [0, *texts.str.len().cumsum()]


def test_cyrillic():
    with pytest.raises(InputError, match="line 2: .*--encoding"):
        load_corpus(TABLES / "cp1251.csv")
    texts = load_corpus(TABLES / "cp1251.csv", encoding="cp1251").writings["text"]
    assert texts.str.replace("[а-я]{4}", "café", regex=True).tolist() == CLEAN.writings["text"].tolist()


def test_deleted_authors():
    with pytest.raises(InputError, match=r"\[deleted\] is many people.*--exclude"):
        load_corpus(TABLES / "deleted-author.csv")
    corpus = load_corpus(TABLES / "deleted-author.csv", exclude="[deleted]")
    assert (len(corpus.writings), corpus.about.excluded) == (270, ["[deleted]"])


@pytest.mark.parametrize("prefix", ["", "other_"])
def test_the_same_people_on_both_sides(prefix):
    rows = pd.read_csv(INPUTS / "clean.csv").query("split == 'test'")
    with pytest.raises(InputError, match="same people are on both sides: 6 of 6"):
        load_corpus(INPUTS / "clean.csv", test=rows.assign(subject=prefix + rows["subject"]))
