"""The verdicts, on a made-up corpus with the counts of eRisk 2017."""

import numpy as np
import pandas as pd

from erisk_helpers.cli.main import main
from erisk_helpers.measures import MEASURES
from erisk_helpers.published import beside_published, is_erisk_2017, load_published, paper_table
from erisk_helpers.uncertainty import with_intervals

from .made_up import make_table
from .test_report import check_report_with_verdicts

# First chunks of these sizes give Min its published 21.67 and 15.03.
TEST_POSITIVES = np.repeat([60, 20, 4, 3, 1], [15, 26, 1, 2, 8]) * 10


def like_2017():
    people = [("train", 1, 10)] * 83 + [("train", 0, 10)] * 403 + [("test", 0, 10)] * 349
    people = pd.DataFrame(people + [("test", 1, n) for n in TEST_POSITIVES], columns=["split", "label", "writings"])
    return people.rename_axis("subject")


def test_notebook_05_gives_verdicts_to_the_test_cells_of_our_own_systems(tmp_path):
    people, texts = like_2017(), make_table(words=(2, 5)).groupby("label")["text"]
    table = people.loc[people.index.repeat(people["writings"])].reset_index()
    for label, own in texts:
        table.loc[table["label"] == label, "text"] = own.sample(
            (table["label"] == label).sum(), replace=True, random_state=0
        ).to_numpy()
    table.to_parquet(tmp_path / "corpus.parquet")
    assert (
        main(["run", "--corpus", str(tmp_path / "corpus.parquet"), "--out", str(tmp_path / "run"), "--only", "01-05"])
        == 0
    )

    cells = pd.read_csv(tmp_path / "run/tables/published.csv")
    judged = cells[cells["verdict"].notna()]
    assert len(cells) == 52 * 5 and len(judged) == 15 * 5 and set(judged["stage"]) == {"test"}
    assert set(judged["system"]) == {"Min", "BoW-NB", "CSA-NB", "TVT-NB", "TVT-RF"}
    assert set(judged.query("system == 'Min'")["verdict"]) == {"equal"}
    assert np.allclose(judged["difference"], judged["ours"] - judged["published"], atol=1e-4)
    assert cells.query("stage == 'validation'")["ours"].notna().all()

    table_5 = pd.read_csv(tmp_path / "run/tables/tvt_table_5.csv")
    assert table_5.query("system == 'Min'")["verdict"].iloc[1] == "equal: ERDE5, ERDE50, F1, precision, recall"
    assert pd.read_csv(tmp_path / "run/tables/tvt_table_6.csv")["verdict"].notna().tolist() == [False, True] * 10
    check_report_with_verdicts(tmp_path / "run")


def test_each_published_row_stands_above_ours_and_another_corpus_gets_no_verdict():
    ours = load_published().query("policy.notna()").assign(erde50=1.0)
    ours = ours.assign(**dict.fromkeys(with_intervals(*MEASURES)[5:], 0.0))
    table = paper_table(5, ours, comparable=False, corpus="mine")
    assert list(table["source"]) == ["paper, eRisk 2017", "ours, mine"] * 6 + ["paper, eRisk 2017"] * 3
    assert list(table["erde50"][:4]) == [14.63, 1.0, 15.03, 1.0] and "verdict" not in table
    verdicts = paper_table(5, ours, comparable=True, corpus="mine")["verdict"]
    assert list(verdicts.dropna().index) == [3, 5, 7, 9, 11]
    assert verdicts[3] == "equal: ERDE5, F1, precision, recall; differs: ERDE50"


def test_each_verdict():
    ours = (
        load_published()
        .query("system == 'BoW-NB' and stage == 'test'")
        .assign(**dict.fromkeys(with_intervals(*MEASURES)[5:], 0.0))
    )
    ours = ours.assign(erde5=16.454, erde50=12.0, erde50_low=10.0, erde50_high=14.0, f1=0.5, f1_low=0.4, f1_high=0.6)
    verdicts = beside_published(ours, comparable=True).dropna(subset="verdict").set_index("measure")["verdict"]
    assert list(verdicts[["erde5", "erde50", "f1"]]) == ["equal", "inside", "differs"]
    assert beside_published(ours, comparable=False)[["difference", "verdict"]].isna().all(axis=None)


def test_a_copy_needs_both_the_counts_and_mins_scores():
    printed = load_published()
    assert is_erisk_2017(like_2017(), printed)
    assert not is_erisk_2017(like_2017().iloc[1:], printed)
    assert not is_erisk_2017(like_2017(), printed.assign(erde50=printed["erde50"] + 0.01))
