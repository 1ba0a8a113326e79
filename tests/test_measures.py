import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from erisk_helpers.cli.main import main
from erisk_helpers.corpus import official_delay
from erisk_helpers.io.paths import shipped
from erisk_helpers.measures import TIMELINESS, all_measures, causes, measure, ranking

SCORER = shipped("data") / "reference/scorer"


def test_erisk_score_matches_the_official_scorer(capsys):
    files = ["--truth", str(SCORER / "truth.txt"), "--counts", str(SCORER / "counts.txt")]
    assert main(["score", str(SCORER / "run"), *files, "--json"]) == 0
    found, expected = json.loads(capsys.readouterr().out), json.loads((SCORER / "expected.json").read_text())
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_no_alerts_cost_the_share_of_positives():
    found = measure(np.repeat([1, 0], [52, 349]), np.zeros(401), np.full(401, 2000))
    assert found == pytest.approx({"erde5": 12.97, "erde50": 12.97, "f1": 0, "precision": 0, "recall": 0}, abs=0.005)


def test_a_run_with_a_miss_worked_by_hand(tmp_path, capsys):
    """The third party's run above has no miss in it. These values are our own, from the definitions."""
    subjects = {"a": (1, 20, 2), "b": (1, 100, 5), "c": (1, 30, None), "d": (0, 10, 1), "e": (0, 40, None)}
    (tmp_path / "truth.txt").write_text("".join(f"{name} {label}\n" for name, (label, _, _) in subjects.items()))
    (tmp_path / "counts.txt").write_text("".join(f"{name}\t\t{n}\n" for name, (_, n, _) in subjects.items()))
    (tmp_path / "run").mkdir()
    for chunk in range(1, 11):
        no_alert = 2 if chunk == 10 else 0
        lines = [f"{name}\t\t{1 if at and at <= chunk else no_alert}\n" for name, (_, _, at) in subjects.items()]
        (tmp_path / f"run/LAB_{chunk}.txt").write_text("".join(lines))

    files = ["--truth", str(tmp_path / "truth.txt"), "--counts", str(tmp_path / "counts.txt")]
    assert main(["score", str(tmp_path / "run"), *files, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    # a is found after 4 writings and b after 50, c is missed, and the false alarm on d costs 3/5.
    # ERDE5 is (0.268941 + 1 + 1 + 0.6) / 5, and ERDE50 is (0 + 0.5 + 1 + 0.6) / 5.
    by_hand = {"erde5": 57.37883, "erde50": 42, "precision": 2 / 3, "recall": 2 / 3, "f1": 2 / 3}
    assert {name: found[name] for name in by_hand} == pytest.approx(by_hand, abs=1e-4)


def test_each_cause_of_error():
    decisions = pd.DataFrame({"label": [1, 1, 0, 0], "alert": [True, False, True, False], "delay": [50, 9, 9, 9]})
    found = causes(decisions.assign(system="S", stage="test", subject=range(4))).set_index("system").loc["S"]
    assert found.to_dict() == pytest.approx({"misses": 25, "false alarms": 12.5, "delay": 12.5})


@pytest.mark.parametrize(
    ("n", "chunk", "delay"), [(27, 1, 2), (27, 9, 18), (27, 10, 27), (4, 3, 3), (4, 7, 4), (1, 10, 1)]
)
def test_the_official_delay(n, chunk, delay):
    assert official_delay(n, chunk) == delay


@pytest.mark.parametrize(("delay", "speed"), [(1, 1), (10, 0.96491), (100, 0.63201)])
def test_speed_counts_only_true_positives(delay, speed):
    found = all_measures([1, 1, 0], [1, 0, 1], [delay, 900, 900])
    assert {name: found[name].item() for name in TIMELINESS} == pytest.approx(
        {"latency": delay, "speed": speed, "f_latency": speed / 2}, abs=1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_weights_are_the_same_as_repeating_subjects(seed):
    random = np.random.default_rng(seed)
    label, alert, delay, times = (random.integers(most, size=150) for most in (2, 2, 300, 4))
    again = np.repeat(range(150), times)
    latency = all_measures(label, alert, delay, times[None])["latency"]
    assert latency == np.median(delay[again][(label & alert)[again] == 1])
    weighted, repeated = ranking(label, delay, times[None]), ranking(label[again], delay[again])
    np.testing.assert_allclose(list(weighted.values()), list(repeated.values()))
    assert np.isnan(all_measures(label, alert, delay, 1 - label[None])["latency"])
    assert all_measures(label, alert * 0, delay)["f_latency"] == 0


def test_many_sets_of_decisions_at_once_equal_each_alone():
    random = np.random.default_rng(0)
    label, alert, delay = random.random(30) < 0.3, random.random((40, 30)) < 0.15, random.integers(1, 99, (40, 30))
    together = all_measures(label, alert, delay)
    medians = [np.median(d[a & label]) if (a & label).any() else np.nan for a, d in zip(alert, delay, strict=True)]
    np.testing.assert_array_equal(together["latency"], medians)
    assert list(together["erde50"]) == pytest.approx(
        [measure(label, a, d)["erde50"] for a, d in zip(alert, delay, strict=True)]
    )


@pytest.mark.parametrize(
    ("top", "ndcg"), [([1] + [0] * 9, 0.190), ([0, 1] + [0] * 8, 0.190), ([1, 0] + [1] * 8, 0.810)]
)
def test_ndcg_is_the_labs(top, ndcg):
    assert ranking(top + [1] * 10, range(20, 0, -1))["ndcg@10"] == pytest.approx(ndcg, abs=5e-4)


def test_precision_at_ten_divides_by_ten_in_a_small_fold():
    assert ranking([1, 1, 0, 0], [4, 3, 2, 1])["p@10"] == pytest.approx(0.2)


def test_a_tie_counts_as_the_mean_over_its_orders():
    orders = [ranking([0, *order], range(5, 0, -1))["ndcg@10"] for order in permutations([1, 1, 0, 0])]
    assert ranking([0, 1, 1, 0, 0], [2, 1, 1, 1, 1])["ndcg@10"] == pytest.approx(np.mean(orders))


def test_one_alert_or_delay_may_stand_for_everyones():
    found = measure([1, 0, 0, 0], alert=True, delay=1)
    assert (found["precision"], found["recall"], found["f1"]) == (0.25, 1, 0.4)
