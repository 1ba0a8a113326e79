"""No score or choice may depend on a test label, or on a writing not yet read."""

import pandas as pd
import pytest

from erisk_helpers import SS3, Corpus, DateOnly, LengthOnly, choose_policy, load_corpus, make_detector, tuned_lr
from erisk_helpers.cross_validation import score_stages
from erisk_helpers.papers import Choices, paper_systems
from erisk_helpers.selection import candidate_policies
from erisk_helpers.splits import Folds

from .made_up import make_table


def all_scores(corpus, folds, by):
    systems = paper_systems(Choices(), 0)
    if folds.splits["fold"].max() > 1:
        systems = {name: systems[name] for name in ("BoW-tfidf-SVM", "TVT-NB", "LyRC")}
    else:
        systems |= {
            f"small {name}": paper_systems(Choices(vocabulary=50), 0)[name] for name in ("BoW-NB", "TVT-NB", "LyRA")
        }
        systems |= {"SS3": SS3(), "Tuned LR": tuned_lr()}
    systems |= {"Detector": make_detector(), "Date": DateOnly()} | ({"Length": LengthOnly()} if by == "chunk" else {})
    for name, system in systems.items():
        system.name = name
    scored = score_stages(corpus, folds, list(systems.values()), by)
    tables = (scores[by].assign(system=name) for name, scores in zip(systems, scored, strict=True))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="module", params=["own test set", "five grouped folds"])
def corpus(request, table):
    if request.param == "own test set":
        return load_corpus(table)
    table = make_table(subjects=60, positives=22, test_share=0, writings=(12, 16))
    return load_corpus(table.assign(group=pd.factorize(table["subject"])[0] // 2))


@pytest.fixture(scope="module")
def folds(corpus):
    return Folds.of(corpus, 0)


@pytest.fixture(scope="module", params=["chunk", "writing"])
def before(request, corpus, folds):
    return all_scores(corpus, folds, request.param)


def in_fold_1(table):
    return table[table["fold"] == 1]


def test_a_folds_test_labels_change_none_of_its_scores_or_choices(corpus, folds, before):
    tested = corpus.subjects.index.isin(in_fold_1(folds.splits).query("role == 'test'")["subject"])
    flipped = Corpus(corpus.subjects.assign(label=corpus.labels ^ tested), corpus.writings)
    same_split = Folds(folds.subjects.assign(label=flipped.labels), folds.splits)
    after = all_scores(flipped, same_split, before["by"][0])
    pd.testing.assert_frame_equal(in_fold_1(after), in_fold_1(before), check_exact=True)
    assert folds.splits["fold"].max() == 1 or not after.equals(before)

    some = before["system"].isin(["TVT-NB", "Detector"])
    chosen = [choose_policy(f.labelled(s[some]), candidate_policies) for f, s in [(folds, before), (same_split, after)]]
    assert in_fold_1(chosen[0]).drop(columns="label").equals(in_fold_1(chosen[1]).drop(columns="label"))


def test_later_writings_change_no_earlier_score_and_no_one_elses(corpus, folds, before):
    subject, writings = in_fold_1(folds.splits).query("role == 'test'")["subject"].min(), corpus.writings
    later = (writings["subject"] == subject) & (writings.groupby("subject").cumcount() >= 6)
    # New words that sort before all others would move every term's id.
    text = writings["text"].mask(later, "aaa 000 ba ba ñew " + writings["text"].str[::-1])
    changed = writings.assign(text=text, date=writings["date"].mask(later, pd.Timestamp("2030")))
    after, before = in_fold_1(all_scores(Corpus(corpus.subjects, changed), folds, before["by"][0])), in_fold_1(before)
    may_change = (before["subject"] == subject) & (before["read"] > 6)
    pd.testing.assert_frame_equal(after[~may_change], before[~may_change], check_exact=True)
    assert (after["score"] != before["score"]).sum() > may_change.sum() / 4
