import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, permutation_test, t
from sklearn.metrics import roc_auc_score

from erisk_helpers import Bootstrap, FirstAlert, InputError, compare, decide, rankings, summarise, uncertainty
from erisk_helpers.measures import MEASURES, all_measures, auc, measure, ranking
from erisk_helpers.uncertainty import holm


def independent(random, scale=1):
    """eRisk's size: 401 subjects, of whom 13% are positive."""
    label = random.random(401 * scale) < 52 / 401
    return np.arange(len(label)), label, np.where(label, 0.65, 0.12)


def grouped(random, scale=1):
    """The default corpus's size: 43 groups of 1 to 10, about 13 with positives, whose members err together."""
    groups = 43 * scale
    group = np.repeat(np.arange(groups), random.integers(1, 11, groups))
    label = random.random(len(group)) < ((random.random(groups) < 0.375) * random.beta(2, 2, groups))[group]
    return group, label, np.where(label, random.beta(3, 2, groups)[group], random.beta(1, 5, groups)[group])


def simulate(world, random, systems=("A",), scale=1):
    group, label, alert_rate = world(random, scale)
    common = pd.DataFrame({"stage": "test", "subject": range(len(label)), "group": group, "label": label})
    return pd.concat(
        common.assign(
            system=s, alert=random.random(len(label)) < alert_rate, delay=random.geometric(1 / 30, len(label))
        )
        for s in systems
    )


def coverage(world, trials):
    """How often each measure's interval holds the value that a huge test set gives."""
    random = np.random.default_rng(0)
    huge = simulate(world, random, scale=5_000)
    truth, covered = measure(huge["label"], huge["alert"], huge["delay"]), []
    for _ in range(trials):
        bootstrap = Bootstrap(simulate(world, random))
        bounds = [bootstrap.interval(bootstrap.values(name), name).iloc[0] for name in MEASURES]
        covered.append([low <= truth[name] <= high for name, (_, low, high) in zip(MEASURES, bounds, strict=True)])
    return pd.Series(np.mean(covered, axis=0), MEASURES)


@pytest.mark.parametrize(("world", "lowest"), [(independent, 0.92), (grouped, 0.89)])
def test_intervals_cover_the_truth(world, lowest):
    assert coverage(world, trials=300).between(lowest, 0.985).all()


def test_the_oracle_is_perfect_in_every_resample_even_with_few_positives():
    label = np.arange(30) < 3
    decisions = pd.DataFrame({"stage": "test", "system": "A", "group": range(30), "label": label, "alert": label})
    bootstrap = Bootstrap(decisions.assign(delay=1, subject=range(30)))
    assert list(bootstrap.interval(bootstrap.values("f1"), "f1").iloc[0]) == [1, 1, 1]


def test_identical_systems_are_never_called_different():
    decisions = simulate(grouped, np.random.default_rng(0))
    twin = compare(pd.concat([decisions, decisions.assign(system="B")]), "A").iloc[1]
    assert (twin["difference_low"], twin["difference_high"], twin["p_holm"], twin["verdict"]) == (
        0,
        0,
        1,
        "not significant",
    )


def test_equally_good_systems_are_seldom_called_different():
    random = np.random.default_rng(0)
    assert np.mean([compare(simulate(grouped, random, "ABC"), "A")["p_holm"].min() < 0.05 for _ in range(150)]) < 0.09


def test_a_better_system_is_found_and_holm_corrects():
    decisions = simulate(independent, np.random.default_rng(0), "AB")
    oracle = decisions[decisions["system"] == "A"].assign(system="Oracle", alert=lambda d: d["label"], delay=1)
    found = compare(pd.concat([decisions, oracle]), "A").set_index("system").loc["Oracle"]
    assert found["verdict"] == "better" and found["difference_high"] < 0 and found["p_holm"] == 2 * found["p"]


def test_holm():
    assert list(holm(pd.Series([0.04, 0.01, 0.6, 0.03]))) == pytest.approx([0.09, 0.04, 0.6, 0.09])


def test_p_values_agree_with_scipy():
    decisions = simulate(independent, np.random.default_rng(1), "AB").query("label").assign(delay=1)
    missed = [1.0 - part["alert"].to_numpy() for _, part in decisions.groupby("system")]
    expected = permutation_test(missed, lambda a, b, axis: (a - b).mean(axis), permutation_type="samples", rng=0)
    assert compare(decisions, "A")["p"][1] == pytest.approx(expected.pvalue, abs=0.03)


@pytest.mark.parametrize("name", ["f1", "f_latency"])
def test_other_measures_p_values_agree_with_scipy(name):
    decisions = simulate(independent, np.random.default_rng(1), "AB")
    label, coded = decisions["label"][:401], np.where(decisions["alert"], decisions["delay"], 0).reshape(2, -1)

    def gap(first, second, axis):
        return all_measures(label, first > 0, first)[name] - all_measures(label, second > 0, second)[name]

    expected = permutation_test(
        tuple(coded),
        lambda a, b, axis: gap(a, b, axis).reshape(a.shape[:-1]),
        permutation_type="samples",
        n_resamples=3000,
        rng=0,
    )
    found = compare(decisions, "A", measure=name).iloc[1]
    assert found["p"] == pytest.approx(expected.pvalue, abs=0.05) and found["difference"] == pytest.approx(
        -expected.statistic
    )


def test_higher_is_better_for_f_latency():
    decisions = simulate(independent, np.random.default_rng(0))
    slow = decisions.assign(system="Slow", delay=decisions["delay"] + 200)
    assert list(compare(pd.concat([decisions, slow]), "A", "f_latency")["verdict"]) == ["baseline", "worse"]


def noisy_scores():
    """Two folds of scores from 0 to 1, of which some are tied."""
    random = np.random.default_rng(0)
    scores = pd.DataFrame({"label": random.integers(2, size=200), "fold": random.integers(2, size=200)})
    score = random.beta(2 + scores["label"], 3).round(2)
    return scores.assign(score=score, stage="test", system="A", step=1, by="writing", subject=range(200))


RESCALINGS = [lambda p: p, lambda p: p * 1e-13, lambda p: p * 1e-300, lambda p: p**99, lambda p: 1 - (1 - p) * 1e-13]


@pytest.mark.parametrize("rescale", RESCALINGS)
def test_auc_agrees_with_scikit_learn_at_any_scale(rescale):
    scores = noisy_scores().assign(score=lambda table: rescale(table["score"]))
    expected = np.mean([roc_auc_score(part["label"], part["score"]) for _, part in scores.groupby("fold")])
    assert expected > 0.6 and auc(scores, "test")["auc"].item() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rescale", RESCALINGS[1:])
def test_rankings_are_the_same_at_any_scale(rescale):
    scores = noisy_scores().assign(group=range(200), delay=1)
    pd.testing.assert_frame_equal(rankings(scores.assign(score=rescale(scores["score"]))), rankings(scores))


def test_auc_by_writing_keeps_the_last_score_of_those_who_have_stopped():
    curves = [(1, 1, [0.2]), (1, 0, [0.5]), (1, 1, [0.9, 0.9, 0.9]), (1, 0, [0.1, 0.3, 0.1]), (2, 1, [0]), (2, 0, [1])]
    scores = pd.DataFrame(curves, columns=["fold", "label", "score"]).reset_index(names="subject").explode("score")
    scores = scores.astype({"score": float}).assign(stage="test", system="A", by="writing")
    scores["step"] = scores.groupby("subject").cumcount() + 1
    assert auc(scores, "test")["auc"].tolist() == [0.75 / 2, 0.5 / 2, 0.75 / 2]
    with pytest.raises(InputError, match="every step"):
        auc(scores[scores["step"] != 2], "test")


def test_each_resamples_auc_agrees_with_scikit_learn():
    scores = noisy_scores().assign(group=np.arange(200) // 2)
    bootstrap = Bootstrap(scores.assign(alert=False, delay=1))
    areas, (weights,) = bootstrap.auc(scores)["A"], bootstrap.weights(scores)
    for row in (0, 1, 2000):
        folds = scores.assign(weight=weights[row]).groupby("fold")
        expected = np.mean([roc_auc_score(own["label"], own["score"], sample_weight=own["weight"]) for _, own in folds])
        assert areas[row] == pytest.approx(expected) and expected > 0.55


def seven_found(*others):
    """A system that finds 7 positives whom the baseline misses has p = 2 / 2**7, and the `others` are the baseline."""
    label = np.arange(40) < 7
    base = pd.DataFrame({"stage": "test", "subject": range(40), "group": range(40), "label": label, "delay": 1})
    alerts = {"Base": False, "Finds": label} | dict.fromkeys(others, False)
    return pd.concat(base.assign(system=name, alert=alert) for name, alert in alerts.items())


def test_a_verdict_is_corrected_for_the_number_of_rows():
    alone, among_many = (compare(seven_found(*others), "Base").iloc[1] for others in ("", "ABCD"))
    assert alone["p"] == among_many["p"] == pytest.approx(2 / 2**7, abs=0.004)
    assert (alone["verdict"], among_many["verdict"]) == ("better", "not significant")


@pytest.mark.parametrize(
    ("aims", "verdict"),
    [
        (("", "erde50"), "better"),
        (("erde50", "erde50"), "better"),
        (("", "f1"), "not tested"),
        (("f1", ""), "not tested"),
    ],
)
def test_no_one_is_tested_on_a_measure_under_a_policy_chosen_for_another(aims, verdict):
    found = compare(seven_found().assign(aim=np.repeat(aims, 40)), "Base").iloc[1]
    assert found["verdict"] == verdict and np.isnan(found["p"]) == (verdict == "not tested") and found["difference"] < 0


@pytest.mark.parametrize("name", ["erde50", "f1", "f_latency"])
def test_batches_change_no_result(monkeypatch, name):
    decisions = simulate(grouped, np.random.default_rng(0), "AB")
    scores = noisy_scores().assign(group=range(200), delay=1)

    def results():
        areas = Bootstrap(scores.assign(alert=False)).auc(scores)
        return compare(decisions, "A", name), rankings(scores), areas

    whole = results()
    monkeypatch.setattr(uncertainty, "AT_ONCE", 30_011)
    assert max(batch.size for batch in Bootstrap(decisions).weights()) < 31_000
    for batched, expected in zip(results(), whole, strict=True):
        pd.testing.assert_frame_equal(batched, expected, rtol=1e-12)


def test_an_interval_is_hesterbergs_expanded_one():
    bootstrap = Bootstrap(seven_found())
    tail = norm.cdf(np.sqrt(7 / 6) * t.ppf(0.025, 6))
    found = bootstrap.interval(pd.Series([0, *np.linspace(0, 1, 100_001)]), "x").iloc[0]
    assert [found["x_low"], found["x_high"]] == pytest.approx([tail, 1 - tail], abs=1e-5)


def test_erdes_paired_test_lets_a_positive_raise_the_price_of_false_alarms():
    """A alerts on everyone, and B on the positives. A subject's share of the gap is its effect on A's ERDE."""
    label = np.arange(10) < 4
    base = pd.DataFrame({"stage": "test", "subject": range(10), "group": range(10), "label": label, "delay": 1})
    bootstrap = Bootstrap(pd.concat([base.assign(system="A", alert=True), base.assign(system="B", alert=label)]))
    shares = bootstrap._erde_gaps(np.eye(10), 1, "erde50")[:, 0]
    assert shares == pytest.approx(100 * np.where(label, 0.6 * 0.6, 0.4 - 0.6 * 0.4))


def test_folds_are_averaged_in_rankings_and_on_validation():
    scores = noisy_scores().assign(group=range(200), delay=1)
    by_fold = [ranking(own["label"], own["score"])["ndcg@10"].item() for _, own in scores.groupby("fold")]
    longer = pd.concat([scores, scores.head(1).assign(step=2)])
    assert rankings(longer, after=[1, 2, 3]).set_index("writings")["ndcg@10"][1] == pytest.approx(np.mean(by_fold))
    assert rankings(longer, after=[1, 2, 3])["writings"].tolist() == [1, 2]
    everyone = decide(scores.assign(stage="validation", origin="user"), FirstAlert(0))
    assert summarise(everyone, "validation")["precision"].item() == pytest.approx(
        scores.groupby("fold")["label"].mean().mean()
    )
