import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from erisk_helpers.measures import erde_parts, measure, official_delay, outcomes, ranking, timeliness
from erisk_helpers.runner.cli import main

SCORER = Path(__file__).parent / "fixtures/scorer"


def test_erisk_score_matches_the_official_scorer(capsys):
    files = ["--truth", str(SCORER / "truth.txt"), "--counts", str(SCORER / "counts.txt")]
    assert main(["score", str(SCORER / "run"), *files, "--json"]) == 0
    found, expected = json.loads(capsys.readouterr().out), json.loads((SCORER / "expected.json").read_text())
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_no_alerts_cost_the_share_of_positives():
    found = measure(np.repeat([1, 0], [52, 349]), np.zeros(401), np.full(401, 2000))
    assert found == pytest.approx({"erde5": 12.97, "erde50": 12.97, "f1": 0, "precision": 0, "recall": 0}, abs=0.005)


def test_each_cause_of_error():
    sums = outcomes(label=[1, 1, 0, 0], alert=[1, 0, 1, 0], delay=[50, 9, 9, 9]).sum(axis=0)
    assert erde_parts(sums, 50) == pytest.approx({"misses": 25, "false alarms": 12.5, "delay": 12.5})


@pytest.mark.parametrize(
    ("n", "chunk", "delay"), [(27, 1, 2), (27, 9, 18), (27, 10, 27), (4, 3, 3), (4, 7, 4), (1, 10, 1)]
)
def test_the_official_delay(n, chunk, delay):
    assert official_delay(n, chunk) == delay


@pytest.mark.parametrize(("delay", "speed"), [(1, 1), (10, 0.96491), (100, 0.63201)])
def test_speed_counts_only_true_positives(delay, speed):
    found = timeliness([1, 1, 0], [1, 0, 1], [delay, 900, 900])
    assert {name: row.item() for name, row in found.items()} == pytest.approx(
        {"latency": delay, "speed": speed, "f_latency": speed / 2}, abs=1e-5
    )


@pytest.mark.parametrize("seed", range(4))
def test_weights_are_the_same_as_repeating_subjects(seed):
    random = np.random.default_rng(seed)
    label, alert, delay, times = (random.integers(most, size=150) for most in (2, 2, 300, 4))
    again = np.repeat(range(150), times)
    latency = timeliness(label, alert, delay, times[None])["latency"]
    assert latency == np.median(delay[again][(label & alert)[again] == 1])
    weighted, repeated = ranking(label, delay, times[None]), ranking(label[again], delay[again])
    np.testing.assert_allclose(list(weighted.values()), list(repeated.values()))
    assert np.isnan(timeliness(label, alert, delay, np.zeros((1, 150), int))["latency"])
    assert timeliness(label, alert * 0, delay)["f_latency"] == 0


def test_ranking_matches_scikit_learn_even_with_ties():
    random = np.random.default_rng(0)
    label = random.random(300) < 0.2
    score = (label + random.normal(size=300)).round()
    found = ranking(label, score)
    assert [*found["ndcg@10"], *found["ndcg@100"]] == pytest.approx(
        [ndcg_score([label], [score], k=k) for k in (10, 100)]
    )
    assert ranking([1] * 3 + [0] * 17, range(20, 0, -1))["p@10"] == pytest.approx(0.3)
