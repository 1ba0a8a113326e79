"""A table says what it is: two settings never merge, order never matters, and a wrong table is refused."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from erisk_helpers import (
    BagOfWords,
    Calibrated,
    ChunkRidge,
    ExpectedCost,
    FirstAlert,
    InputError,
    LengthOnly,
    System,
    auc,
    causes,
    choose_policy,
    compare,
    decide,
    headline,
    summarise,
)

from .runs import Plain, tvt


class Patient(FirstAlert):
    def __init__(self, wait):
        super().__init__(0.5)
        self.wait = wait

    def alerts(self, scores):
        return super().alerts(scores) & (scores["step"] > self.wait)


class Above:
    def __init__(self, level):
        self.level = level

    def alerts(self, scores):
        return scores["score"] > self.level


@pytest.fixture
def scores(run):
    return run.score(Calibrated("A", ChunkRidge()), Plain())


@pytest.mark.parametrize(
    "pair",
    [
        (ExpectedCost(5), ExpectedCost(50)),
        (FirstAlert(1, certain=0.6), FirstAlert(1)),
        (FirstAlert(0.5), FirstAlert(0.5, earliest=9)),
        (FirstAlert(0.5), Patient(8)),
        (Patient(0), Patient(8)),
        (Above(0.1), Above(0.9)),
    ],
)
def test_policies_that_differ_in_any_setting_keep_their_own_rows(run, scores, pair):
    own = scores.query("system == 'A'")
    for stage in ("validation", "test"):
        apart = [run.evaluate(own, policy, stage=stage)["erde5"].item() for policy in pair]
        assert list(run.evaluate(own, *pair, stage=stage)["erde5"]) == pytest.approx(apart)
    assert apart[0] != apart[1]
    run.decide("both", {"A": pair})
    assert list(summarise(run.decisions("both"))["erde5"]) == pytest.approx(apart)


@pytest.mark.parametrize("policy", [FirstAlert(0.5), FirstAlert(0.5, in_a_row=2), ExpectedCost()])
def test_the_order_of_rows_never_matters(run, scores, policy):
    expected, found = (
        run.evaluate(table, policy, stage="test") for table in (scores, scores.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(found.sort_values("system", ignore_index=True), expected)


def test_the_headline_does_not_depend_on_order_and_never_mixes_settings(scores):
    grid = pd.concat(decide(scores, FirstAlert(threshold)) for threshold in (0.3, 0.6))
    assert set(headline(grid.sample(frac=1, random_state=0))["threshold"]) == {0.3}


def test_a_grid_of_policies_is_not_pooled(scores):
    grid = pd.concat(decide(scores, FirstAlert(threshold)) for threshold in (0.3, 0.6))
    for use in (lambda: compare(grid, "A"), lambda: causes(grid)):
        with pytest.raises(InputError, match="several policies"):
            use()


def test_the_two_protocols_are_not_compared(run):
    mixed = pd.concat([run.trial("a", [tvt("A")]), run.trial("b", [tvt("B")], by="writing")])
    with pytest.raises(InputError, match="by chunk and by writing"):
        compare(mixed, "A")
    assert list(summarise(mixed)["by"]) == ["chunk", "writing"]


def test_a_subject_that_is_unknown_missing_or_repeated_is_refused(run, scores):
    someone = scores.query("stage == 'test'")["subject"].iloc[0]

    def spoilt(table):
        theirs = table["subject"] == someone
        return [
            table.assign(subject=table["subject"].mask(theirs, "stranger")),
            table[~theirs],
            pd.concat([table, table[theirs]]),
        ]

    for table in [*spoilt(scores), scores[scores["step"] != 10]]:
        with pytest.raises(InputError, match="do not fit this run's folds"):
            run.evaluate(table, FirstAlert(0.5), stage="test")
    with pytest.raises(InputError, match="not in the run's corpus"):
        run.folds.labelled(spoilt(scores)[0])
    with pytest.raises(InputError, match="one score at every step"):
        decide(scores[scores["step"] != 4], FirstAlert(0.5))
    for table, message in zip(spoilt(decide(scores, FirstAlert(0.5)))[1:], ["missing", "repeated"], strict=True):
        with pytest.raises(InputError, match=message):
            summarise(table)


@pytest.mark.parametrize(("first", "second"), [("chunk", "writing"), ("writing", "chunk")])
def test_a_name_holds_one_models_scores_under_both_protocols(run, first, second):
    before = run.score(tvt(), by=first)
    run.choose("mine", ["Mine"], by=first)
    for _ in range(2):
        run.score(tvt(), by=second)
        assert run.scores("Mine", by=first).equals(before) and len(run.decisions("mine", by=first))
    run.score(tvt(f=0), by=second)
    if first == "chunk":
        assert not run.scores("Mine")["score"].equals(before["score"])
    else:
        with pytest.raises(InputError, match="no scores of Mine by writing"):
            run.scores("Mine", by=first)
    with pytest.raises(InputError, match="scores/Mine has changed"):
        run.decisions("mine", by=first)


def test_a_changed_model_is_noticed_under_a_protocol_that_is_new_to_its_name(run):
    run.score(tvt())
    run.score(tvt(f=0), by="writing")
    assert run.scores("Mine")["score"].equals(run.score(tvt("Same", f=0))["score"])


@pytest.mark.parametrize("by", ["chunk", "writing"])
@pytest.mark.parametrize(
    "system", [Calibrated("Mine", ChunkRidge()), System("Mine", BagOfWords("tfidf"), LogisticRegression())]
)
def test_a_policy_that_learns_works_wherever_one_that_does_not_does(run, system, by):
    scores = run.score(system, by=by)
    looked = run.evaluate(scores, ExpectedCost(), stage="test")["erde50"].item()
    decided = run.decide("fixed", {"Mine": [ExpectedCost()]}, by=by)
    chosen = run.choose("chosen", ["Mine"], [FirstAlert(1, earliest=99), ExpectedCost()], by=by)
    assert set(chosen["setting"]) == {"expected cost"}
    assert np.allclose([summarise(made)["erde50"].item() for made in (decided, chosen)], looked)


def test_a_policy_is_not_shown_the_labels_that_it_decides_on(scores):
    class Cheat:
        def alerts(self, scores):
            return scores["label"] == 1

    with pytest.raises(KeyError, match="label"):
        decide(scores, Cheat())


def test_the_runs_own_meaning_of_certain_goes_without_saying(run):
    run.score(tvt())
    run.set_choices(certain=1.0)
    decided = run.decide("both", {"Mine": [FirstAlert(1, certain=1.0), FirstAlert(1)]})
    assert list(decided["policy"].unique()) == ["dynamic", "dynamic, certain = 0.9995"]
    with pytest.raises(InputError, match="repeated"):
        run.decide("twice", {"Mine": [FirstAlert(0.5), FirstAlert(0.5)]})


def test_a_policys_own_chunk_and_thresholds_are_only_settings(scores):
    @dataclass(slots=True)
    class NotBefore:
        chunk: int
        threshold: tuple

        def alerts(self, scores):
            return (scores["step"] >= self.chunk) & (scores["score"] >= self.threshold[0])

    own, same = (decide(scores, policy) for policy in (NotBefore(3, (0.5,)), FirstAlert(0.5, earliest=3)))
    assert own["step"].equals(same["step"]) and set(own["policy"]) == {"NotBefore, chunk = 3, threshold = (0.5,)"}


def test_the_best_of_several_has_one_origin_and_takes_no_ones_name(run):
    systems = [tvt(), LengthOnly()]
    assert set(run.trial("mine", systems, FirstAlert(0.5), best="Either").query("system == 'Either'")["origin"]) == {
        "user"
    }
    for taken in ("Min", "Mine"):
        with pytest.raises(InputError, match="is the name of"):
            run.choose("mine", "Mine", best=taken)


@pytest.mark.parametrize("use", [auc, lambda scores: choose_policy(scores, [FirstAlert(0.5)])])
def test_an_auc_or_a_choice_on_some_of_the_subjects_is_refused(use, scores):
    with pytest.raises(InputError, match="missing"):
        use(scores[scores["subject"] != scores["subject"].iloc[0]])


def test_a_run_decides_as_decide_does_with_a_policy_that_learns(run):
    scores = run.score(Calibrated("A", ChunkRidge()))
    ours, plain = run.decide("rule", {"A": [ExpectedCost()]}), decide(scores, ExpectedCost(), "test")
    assert ours[["subject", "alert", "step"]].equals(plain[["subject", "alert", "step"]])
