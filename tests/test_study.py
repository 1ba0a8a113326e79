"""The study across corpora: its method, a short run of it, and its conclusions. Also notebook 07's trials."""

import re
from itertools import permutations
from pathlib import Path
from unittest.mock import Mock

import nbformat
import numpy as np
import pandas as pd
import papermill
import pytest

from erisk_helpers import Bootstrap, Run
from erisk_helpers.measures import measure
from erisk_helpers.papers import paper_systems

from .made_up import make_table

ROOT = Path(__file__).parent.parent
STUDY = ROOT / "notebooks/across_corpora.ipynb"
CELLS = nbformat.read(STUDY, as_version=4).cells


def tagged(*tags):
    return [cell.source for cell in CELLS if set(tags) & set(cell.metadata.get("tags", []))]


def committed(name):
    return pd.read_csv(ROOT / f"figures/{name}_across_corpora.csv").drop(columns="run_corpus", errors="ignore")


@pytest.fixture
def names():
    """What the study has defined before it trains anything."""
    names = {}
    exec("\n".join(tagged("parameters", "imports", "method")).replace("plt.style.use", "str"), names)
    return names


def decisions_of(label, **systems):
    who = {"subject": range(len(label)), "group": range(len(label)), "label": label, "stage": "test", "seed": 0}
    return pd.concat(
        pd.DataFrame(who).assign(system=name, alert=np.array(alert, bool), delay=delay)
        for name, (alert, delay) in systems.items()
    )


@pytest.mark.parametrize("name", ["erde5", "erde50", "f1"])
def test_the_mean_over_shuffles_is_that_of_every_permutation(names, name):
    label, alert, delay = [1, 1, 0, 0, 0, 0], [1, 0, 1, 1, 0, 0], [2, 9, 48, 6, 70, 3]
    decisions = decisions_of(label, Z=(alert, delay), A=(label, 1)).iloc[::-1]
    found = names["if_shuffled"](decisions, Bootstrap(decisions, ["system", "seed"]), name)
    expected = np.mean([measure(np.array(order), alert, delay)[name] for order in permutations(label)])
    assert found["Z", 0][0] == pytest.approx(expected)


def test_only_a_lead_that_is_due_to_reading_gets_a_verdict(names):
    label = np.arange(200) < 80
    decisions = decisions_of(label, Min=(np.ones(200), 1), Never=(np.zeros(200), 1), Oracle=(label, 1))
    table = names["leads"](decisions, [("Min", "Never"), ("Oracle", "Min"), ("Never", "Oracle")], "erde50")
    assert list(table["lead"]) == pytest.approx([16, 24, -40])
    assert table["lead_low"][0] > 0 and table["by_reading"][0] == 0
    assert list(names["verdicts"](table)) == ["unclear", "ahead", "behind"]


def test_a_short_run_makes_the_rows_and_columns_that_are_committed(tmp_path):
    make_table(test_share=0.4).to_csv(tmp_path / "mine.csv", index=False)
    short = {"seeds": 2, "draws": 2, "embeddings": "", "size": 0.15, "longest": 15, "run_dir": str(tmp_path / "run")}
    short["corpora"] = str(tmp_path / "mine.csv")
    papermill.execute_notebook(STUDY, tmp_path / "study.ipynb", short, progress_bar=False)

    fresh = pd.read_csv(tmp_path / "run/tables/effects_across_corpora.csv").drop(columns="run_corpus")
    assert list(fresh) == list(committed("effects"))
    assert set(fresh["corpus"].value_counts()) == {committed("effects")["corpus"].value_counts()["sotu"]}
    control = fresh.query("corpus == 'no signal' and system == 'Detector' and measure == 'auc at 10'")
    assert (control["lead_high"] > control["lead_low"]).all(), "Each draw must be a new corpus."
    assert (tmp_path / "run/figures/auc_across_corpora.png").exists()


def check_conclusions(names, effects):
    checks = committed("controls").set_index(["control", "measure"])
    names |= {"effects": effects, "checks": checks, "gallery": Mock(), "ROW": list(effects)[1:5]}
    exec("\n".join(tagged("conclusion")), names)
    assert names["is_default"]


def test_the_committed_tables_bear_out_the_conclusions(names):
    check_conclusions(names, committed("effects"))


@pytest.mark.parametrize("system", ["Tuned LR", "TVT-NB", "Words-LR", "LyRA", "Detector"])
def test_a_conclusion_fails_if_the_control_gives_it_too(names, system):
    effects = committed("effects")
    effects.loc[(effects["corpus"] == "no signal") & (effects["system"] == system), "verdict"] = "ahead"
    with pytest.raises(AssertionError):
        check_conclusions(names, effects)


def test_the_readme_gives_the_studys_conclusions_word_for_word():
    checked = [quote for cell in CELLS for quote in re.findall(r"^> (.*)", cell.source, re.MULTILINE)]
    findings = (ROOT / "README.md").read_text(encoding="utf-8").split("## What it finds")[1].split("\n## ")[0]
    listed = [" ".join(item.split()) for item in re.findall(r"^- (.*(?:\n  .*)*)", findings, re.MULTILINE)]
    assert listed == checked and len(checked) == 5


def test_a_variant_in_notebook_07_can_be_tried_again_under_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr("erisk_helpers.run.staleness.is_live", lambda: True)
    make_table().to_csv(tmp_path / "mine.csv", index=False)
    run = Run.start(str(tmp_path / "mine.csv"), str(tmp_path / "run"))
    run.score(paper_systems()["CSA-NB"])
    sources = [cell.source for cell in nbformat.read(ROOT / "notebooks/07_tvt_extensions.ipynb", as_version=4).cells]
    names = {"run": run, "jobs": 1, "scheduler": ""}
    for start in ("import numpy", "def against"):
        exec(next(source for source in sources if start in source).replace("plt.style.use", "str"), names)

    errors = []
    for f in (0, 9):
        variant = names["System"]("Mine", names["TVT"](f), names["GaussianNB"]())
        errors.append(names["against"](["CSA-NB"], [variant])["erde50"].tolist())
        run.guard.before_a_cell(None)
        run.guard.check()
    assert errors[0][0] == errors[0][1] != errors[1][1]
