"""On a corpus with its own test set, no score may depend on a test label or on a writing not yet read."""

import pandas as pd
import pytest

from erisk_helpers import Calibrated, ChunkRidge, LengthOnly, load_corpus
from erisk_helpers.choices import Choices
from erisk_helpers.papers import paper_systems
from erisk_helpers.scoring import score_stage
from erisk_helpers.splits import make_splits, stages


def all_scores(table, by):
    corpus = load_corpus(table)
    systems = [*paper_systems(Choices(), 0).values(), Calibrated("Detector", ChunkRidge())]
    systems += [paper_systems(Choices(vocabulary=50), 0)[name] for name in ("BoW-NB", "TVT-NB", "LyRA")]
    systems += [LengthOnly()] * (by == "chunk")
    scored = (score_stage(corpus, systems, by, *stage) for stage in stages(make_splits(corpus.subjects, 0)))
    return pd.concat([table for tables in scored for table in tables], ignore_index=True)


@pytest.fixture(scope="module", params=["chunk", "writing"])
def before(request, table):
    return all_scores(table, request.param)


def test_test_labels_change_no_score(table, before):
    flipped = table.assign(label=table["label"].mask(table["split"] == "test", 1 - table["label"]))
    pd.testing.assert_frame_equal(all_scores(flipped, before["by"][0]), before, check_exact=True)


def test_later_writings_change_no_earlier_score_and_no_one_elses(table, before):
    subject = table["subject"][table["split"] == "test"].min()
    later = (table["subject"] == subject) & (table.groupby("subject").cumcount() >= 6)
    # New words that sort before all others would move every term's id.
    changed = table.assign(text=table["text"].mask(later, "aaa 000 ba ba ñew " + table["text"].str[::-1]))
    after = all_scores(changed, before["by"][0])
    may_change = (before["subject"] == subject) & (before["read"] > 6)
    pd.testing.assert_frame_equal(after[~may_change], before[~may_change], check_exact=True)
    assert (after["score"] != before["score"]).sum() > may_change.sum() / 3
