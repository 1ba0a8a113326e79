import numpy as np
import pandas as pd
import pytest

from erisk_helpers import Corpus, InputError, load_corpus
from erisk_helpers.splits import Folds, inner_folds, make_splits, stages


def subjects_of(counts):
    rows = [cell for cell, count in counts.items() for _ in range(count)]
    table = pd.DataFrame(rows, columns=["split", "label"]).rename(index="s{}".format).rename_axis("subject")
    return table.assign(group=table.index)


@pytest.mark.parametrize("seed", range(3))
def test_the_default_corpus_is_tested_once_in_whole_groups(seed):
    corpus = load_corpus()
    assert (len(corpus), corpus.labels.sum(), len(corpus.writings)) == (237, 38, 25_110)
    splits = make_splits(corpus.subjects, seed).join(corpus.subjects, on="subject")
    tested = splits[splits["role"] == "test"]
    assert sorted(tested["subject"]) == list(corpus.subjects.index)
    assert tested.groupby("fold")["label"].sum().between(5, 11).all()
    assert (splits.groupby(["fold", "group"])["role"].nunique() == 1).all()


def test_erisk_2017_gets_the_papers_sizes():
    subjects = subjects_of({("train", 1): 83, ("train", 0): 403, ("test", 1): 52, ("test", 0): 349})
    splits = make_splits(subjects, 0)
    sizes = splits.join(subjects, on="subject").groupby(["role", "label"]).size()
    assert sizes[["train", "validation", "test"]].tolist() == [288, 63, 115, 20, 349, 52]
    assert [(len(fitted), len(scored)) for _, _, fitted, scored in stages(splits)] == [(351, 135), (486, 401)]
    assert splits.equals(make_splits(subjects, 0)) and not splits.equals(make_splits(subjects, 1))


@pytest.mark.parametrize(
    "counts",
    [
        {(np.nan, 1): 4, (np.nan, 0): 50},
        {("train", 1): 2, ("train", 0): 50, ("test", 1): 5, ("test", 0): 5},
        {("train", 1): 20, ("train", 0): 50, ("test", 0): 5},
    ],
)
def test_too_few_positives(counts):
    with pytest.raises(InputError, match="Too few positive"):
        make_splits(subjects_of(counts), 0)


def test_inner_folds_keep_groups_whole_and_hold_everyone_out_once(table):
    corpus = load_corpus(table.drop(columns="split").assign(group=pd.factorize(table["subject"])[0] // 3))
    folds = inner_folds(corpus)
    assert sorted(subject for _, held in folds for subject in held.subjects.index) == list(corpus.subjects.index)
    for rest, held in folds:
        assert len(rest) + len(held) == len(corpus) and set(rest.subjects["group"]).isdisjoint(held.subjects["group"])


def test_the_delay_that_is_charged_depends_on_the_protocol_and_the_choice(table):
    corpus = load_corpus(table)
    uneven = Corpus(corpus.subjects, corpus.writings.assign(chunk=1))
    folds = Folds.of(uneven, 0)
    by_chunk, by_writing = (folds.steps(by).query("step == 2") for by in ("chunk", "writing"))
    sizes = by_chunk["subject"].map(folds.subjects["writings"])
    assert folds.labelled(by_chunk)["delay"].tolist() == list(sizes // 10 * 2)
    assert folds.labelled(by_chunk, "read")["delay"].tolist() == list(sizes)
    assert set(folds.labelled(by_writing)["delay"]) == {2}
