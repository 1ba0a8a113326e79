"""The study across corpora, in a short form on simulated subjects."""

from pathlib import Path

import pandas as pd
import papermill
import pytest

ROOT = Path(__file__).parent.parent
ROW = ["corpus", "comparison", "eq3", "thresholds", "measure"]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    home = tmp_path_factory.mktemp("study")
    short = {"corpora": "simulated", "seeds": 2, "embeddings": "", "size": 0.3, "longest": 30, "run_dir": str(home)}
    papermill.execute_notebook(ROOT / "notebooks/across_corpora.ipynb", home / "study.ipynb", short, progress_bar=False)
    return home / "tables"


def test_it_makes_the_rows_and_columns_that_are_committed(tables):
    for name in ("effects", "detector", "rivals", "cost_rule"):
        fresh, committed = (pd.read_csv(own / f"{name}_across_corpora.csv") for own in (tables, ROOT / "figures"))
        assert list(fresh) == list(committed)
        assert len(fresh) == committed["corpus"].isin(fresh["corpus"]).sum()


def test_the_first_control_gives_the_differences_in_the_papers_table_5(tables):
    effects = pd.read_csv(tables / "effects_across_corpora.csv").query("corpus == 'TVT paper'")
    over_csa = effects.query("comparison == 'TVT-NB minus CSA-NB'").set_index("measure")
    assert list(over_csa["difference"][["erde5", "erde50"]]) == pytest.approx([12.38 - 20.58, 9.84 - 19.58], abs=0.15)
    assert over_csa["difference"]["f1"] == pytest.approx(0.42 - 0.05, abs=0.01)
    assert over_csa["difference_high"]["erde50"] < 0 < over_csa["difference_low"]["f1"]


def test_the_second_control_finds_no_ranking_where_there_is_no_signal(tables):
    effects = pd.read_csv(tables / "effects_across_corpora.csv", index_col=ROW)
    graphs = effects.loc["no signal", "LyRB minus guessing", "raw", "none", "auc"]
    assert graphs["difference_low"] <= 0 <= graphs["difference_high"]
