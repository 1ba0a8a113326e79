"""What only the real 2017 collection brings out, on a made-up corpus with its counts."""

import numpy as np
import pandas as pd
import pytest

from .made_up import make_table
from .runs import erisk

# First chunks of these sizes give Min its published 21.67 and 15.03.
TEST_POSITIVES = np.repeat([60, 20, 4, 3, 1], [15, 26, 1, 2, 8]) * 10


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    people = [("train", 1, 10)] * 83 + [("train", 0, 10)] * 403 + [("test", 0, 10)] * 349
    people = pd.DataFrame(people + [("test", 1, n) for n in TEST_POSITIVES], columns=["split", "label", "writings"])
    table = people.loc[people.index.repeat(people["writings"])].rename_axis("subject").reset_index()
    for label, own in make_table(words=(2, 5)).groupby("label")["text"]:
        rows = table["label"] == label
        table.loc[rows, "text"] = own.sample(rows.sum(), replace=True, random_state=0).to_numpy()
    table["text"] += " " + table.index.astype(str)  # so that no two subjects are twins
    home = tmp_path_factory.mktemp("like 2017")
    table.to_parquet(home / "corpus.parquet")
    options = ["--only", "01-06", "-p", "repeats", "0"]
    assert erisk("run", "--corpus", home / "corpus.parquet", "--out", home / "run", *options) == 0
    return home / "run"


def test_the_test_cells_of_our_own_systems_get_verdicts(run):
    cells = pd.read_csv(run / "tables/published.csv")
    judged = cells[cells["verdict"].notna()]
    assert len(cells) == 52 * 5 and len(judged) == 15 * 5 and set(judged["stage"]) == {"test"}
    assert set(judged["system"]) == {"Min", "BoW-NB", "CSA-NB", "TVT-NB", "TVT-RF"}
    assert set(judged.query("system == 'Min'")["verdict"]) == {"equal"}
    assert np.allclose(judged["difference"], judged["ours"] - judged["published"], atol=1e-4)
    assert cells.query("stage == 'validation'")["ours"].notna().all()

    inside = judged["published"].between(judged["ours_low"] - 0.005, judged["ours_high"] + 0.005)
    assert "differs" in set(judged["verdict"]) and list(judged["verdict"] == "differs") == list(~inside)


def test_the_interpretations_are_ranked_by_their_distance_from_the_published_cells(run):
    ranked = pd.read_csv(run / "tables/interpretations.csv", index_col="interpretation")
    assert {"ours", "eq3 = normalised", "tuned classifiers"} < set(ranked.index) and ranked[
        "test"
    ].is_monotonic_increasing

    cells = pd.read_csv(run / "tables/published.csv").query("ours.notna() and system not in ['Min', 'Ran']")
    gaps = abs(cells["ours"] - cells["published"]) / np.where(cells["measure"].str.startswith("erde"), 100, 1)
    assert list(ranked.loc["ours", ["test", "validation"]]) == pytest.approx(
        list(gaps.groupby(cells["stage"]).mean()), abs=1e-3
    )
    assert ranked["test"].nunique() > 2
