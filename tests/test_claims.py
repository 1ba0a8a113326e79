"""Each claim holds on scores made to agree with it, and fails on scores made to disagree."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from erisk_helpers import AtChunk, InputError, decide, summarise
from erisk_helpers.claims import CLAIM_SYSTEMS, check_claims, claim_parts
from erisk_helpers.claims.resampled import Resampled
from erisk_helpers.claims.verdicts import Part, judge

SUBJECTS = 480
LABEL = (np.arange(SUBJECTS) % 4 == 0).astype(int)
SILENT = (0, 0)


def scores(stages=("validation", "test"), **rates):
    """Each system alerts on given shares of the positives and of the negatives: one pair, or one for each chunk."""
    luck, tables = np.random.default_rng(0).random((SUBJECTS, 1)), []
    steps = pd.MultiIndex.from_product([range(SUBJECTS), range(1, 11)], names=["subject", "step"]).to_frame(index=False)
    steps = steps.assign(by="chunk", fold=1, group=steps["subject"], label=LABEL.repeat(10), delay=steps["step"])
    for system in CLAIM_SYSTEMS:
        hits, false_alarms = (np.broadcast_to(rate, 10) for rate in rates.get(system.replace("-", "_"), SILENT))
        score = (luck < np.where(LABEL[:, None], hits, false_alarms)).ravel().astype(float)
        tables += [steps.assign(system=system, origin="paper", stage=stage, score=score) for stage in stages]
    return pd.concat(tables, ignore_index=True)


PEAK = ([0.74, 0.8, *np.linspace(0.9, 0.8, 8)], 0.05)
DECAY = ([0.7] + [0.3] * 9, 0.3)
RISE = (np.linspace(0.1, 0.9, 10), 0.05)
DIP = [0.3, 0.3, 0.1, 0.1, 0.1, 0.1, 0.5, 0.5, 0.3, 0.2]
TVT_AS_CLAIMED = {"TVT_NB": PEAK, "TVT_RF": (0.8, 0.05), "BoW_NB": DECAY, "CSA_RF": DECAY, "CSA_NB": (0.2, 0.3)}
GRAPHS_AS_CLAIMED = {"LyRA": (0.4, DIP), "LyRB": ([0.3] * 5 + [0.7] * 5, DIP), "LyRC": (0.7, DIP), "LyRD": (0.7, 0.05)}


def test_every_claim_holds_where_the_papers_are_right():
    claims = check_claims(scores(**TVT_AS_CLAIMED, **GRAPHS_AS_CLAIMED))
    assert list(claims) == ["paper", "claim", "verdict", "evidence"]
    assert list(claims["paper"]) == ["TVT"] * 4 + ["graphs"] * 4
    assert list(claims["verdict"]) == ["holds"] * 8


@pytest.mark.parametrize(
    ("number", "change", "evidence"),
    [
        (0, {"CSA_NB": (1, 0)}, "over CSA-NB"),
        (1, {"TVT_NB": RISE}, "The decay"),
        (2, {"TVT_NB": RISE}, "The range"),
        (2, {"BoW_NB": RISE}, "BoW-NB's chunk 1"),
        (3, {"TVT_RF": (0.1, 0.05)}, "The range"),
        (4, {"LyRA": (0.9, 0.05)}, "LyRB's lead"),
        (5, {"LyRC": (0.1, DIP)}, "recall"),
        (5, {"LyRC": (0.9, 0.05)}, "F1"),
        (6, dict.fromkeys(["LyRA", "LyRB"], (0.7, [0.5] * 6 + [0.05] * 4)), "The fall"),
        (7, {"LyRA": (0.4, 0.3), "LyRD": (0.7, [0.01, 0.2] * 5)}, "standard deviation"),
        (7, {"LyRC": (1, 0)}, "over LyRC"),
    ],
)
def test_each_claim_fails_where_its_paper_is_wrong(number, change, evidence):
    made = scores(**TVT_AS_CLAIMED | GRAPHS_AS_CLAIMED | change)
    claim = check_claims(made, paper="TVT" if number < 4 else "graphs").iloc[number % 4]
    assert claim["verdict"] == "fails" and evidence in claim["evidence"]


@pytest.mark.parametrize("rates", [SILENT, (1, 1), (0.3, 0.3)])
def test_nothing_holds_if_no_system_tells_the_classes_apart(rates):
    everyone = {system.replace("-", "_"): rates for system in CLAIM_SYSTEMS}
    assert set(check_claims(scores(**everyone))["verdict"]) == {"cannot tell"}


def test_a_precision_with_no_alert_is_undefined():
    parts = claim_parts(scores(**GRAPHS_AS_CLAIMED | {"LyRD": SILENT}), paper="graphs")
    about_lyrd = parts[parts["claim"].str.startswith("LyRD") & parts["part"].str.contains("precision")]
    assert len(about_lyrd) == 5 and about_lyrd["value"].isna().all() and set(about_lyrd["verdict"]) == {"cannot tell"}


def test_tables_1_to_3_are_read_on_validation_and_table_6_on_test():
    made = pd.concat([scores(["validation"], **TVT_AS_CLAIMED), scores(["test"])])
    assert list(check_claims(made, paper="TVT")["verdict"][1:]) == ["holds", "holds", "cannot tell"]


def test_certain_says_what_counts_as_one():
    made = scores(**TVT_AS_CLAIMED).assign(score=lambda table: table["score"] * 0.9999)
    assert [check_claims(made, certain, "TVT")["verdict"][0] for certain in (0.9995, 1)] == ["holds", "fails"]


def test_the_intervals_are_those_of_the_results_tables_in_any_row_order():
    made = scores(**TVT_AS_CLAIMED)
    expected = summarise(decide(made.query("system == 'TVT-NB'"), AtChunk(3, 0.6))).iloc[0]
    test = Resampled(made.sample(frac=1, random_state=0), "test")
    found = test.interval(test.measures("TVT-NB", AtChunk(3, 0.6))["erde50"]).iloc[0]
    assert list(found) == pytest.approx(list(expected[["erde50", "erde50_low", "erde50_high"]]))


def test_a_condition_blocks_a_claim_but_does_not_refute_it():
    agrees, disagrees = Part("a", 2, 1, 3, "above", 0, False), Part("b", 2, 1, 3, "below", 0, False)
    assert judge([agrees])[0] == "holds" and judge([agrees, disagrees])[0] == "fails"
    assert judge([agrees, disagrees._replace(condition=True)])[0] == "cannot tell"


def test_unfit_scores_are_refused():
    made = scores()
    for unfit, message in [
        (made.query("system != 'LyRB'"), "scores of LyRB"),
        (made.assign(by="writing"), "about chunks"),
        (made.query("stage == 'test'"), "validation"),
        (made.query("system != 'LyRB' or subject != 7"), "same validation subjects"),
    ]:
        with pytest.raises(InputError, match=message):
            check_claims(unfit)


def test_scikit_learn_is_not_imported():
    code = "import sys, erisk_helpers.claims; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
