from itertools import product

import numpy as np
import pandas as pd
import pytest

from erisk_helpers import AtChunk, FirstAlert, InputError, Vote, headline, toy_corpus
from erisk_helpers.policies import decide
from erisk_helpers.selection import candidate_policies, choose_policy, choose_system


def scores_of(*curves, label=0, fold=1, stage="test", system="S"):
    table = pd.DataFrame(curves).rename(columns=lambda c: c + 1).rename_axis(index="subject", columns="step")
    table = table.stack().dropna().reset_index(name="score")
    fixed = {"label": label, "fold": fold, "stage": stage, "system": system, "origin": "paper", "by": "chunk"}
    return table.assign(step=table["step"].astype(int), read=table["step"], delay=table["step"], **fixed)


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        (FirstAlert(0.6), [(2, True), (1, True), (2, False)]),
        (FirstAlert(0.6, chunk=1), [(1, False), (1, True), (1, False)]),
        (FirstAlert(1), [(3, True), (3, False), (2, False)]),
        (FirstAlert(1, certain=1.0), [(3, False), (3, False), (2, False)]),
        (FirstAlert(0.1, earliest=3), [(3, True), (3, True), (2, False)]),
        (FirstAlert(0.5, in_a_row=2), [(3, True), (3, False), (2, True)]),
        (AtChunk(2, 0.6), [(2, True), (2, False), (2, False)]),
    ],
)
def test_when_each_policy_stops(policy, expected):
    decisions = decide(scores_of([0.1, 0.6, 0.9996], [0.9, 0.1, 0.1], [0.5, 0.5, None]), policy)
    assert list(zip(decisions["step"], decisions["alert"], strict=True)) == expected


@pytest.mark.parametrize(
    "policy", [FirstAlert(0.8), FirstAlert(0.5, in_a_row=3), FirstAlert(0.8, earliest=3), AtChunk(4, 0.5)], ids=str
)
def test_a_policy_never_looks_ahead(policy):
    scores = scores_of(*np.random.default_rng(0).random((50, 10)))
    alerts = policy.alerts(scores)
    assert alerts.any()
    for step, later_score in product(range(1, 10), [0.0, 1.0]):
        read = scores["step"] <= step
        changed = scores.assign(score=scores["score"].where(read, later_score))
        assert (policy.alerts(changed)[read] == alerts[read]).all()


@pytest.mark.parametrize("aim", ["erde5", "erde50", "f_latency"])
@pytest.mark.parametrize("rescale", [lambda p: p * 1e-300, lambda p: p**9, lambda p: 0.99999 + p * 1e-5])
def test_the_default_search_is_the_same_at_any_scale_of_scores(rescale, aim):
    random = np.random.default_rng(0)
    parts = [
        scores_of(*random.beta(2 + 3 * label, 4, (20, 10)), label=label, stage=stage)
        for label, stage in product([0, 1], ["validation", "test"])
    ]
    scores = pd.concat(part.assign(subject=part["subject"] + 20 * number) for number, part in enumerate(parts))
    plain, rescaled = (choose_policy(s, aim=aim) for s in (scores, scores.assign(score=rescale(scores["score"]))))
    assert 0 < plain["alert"].mean() < 1
    assert plain[["subject", "step", "alert"]].equals(rescaled[["subject", "step", "alert"]])


def test_a_threshold_near_1_is_not_written_as_1():
    assert [str(FirstAlert(threshold)) for threshold in (1, 0.99999)] == ["dynamic, p = 1", "dynamic, p ≥ 1 − 1e-05"]


@pytest.mark.parametrize("spoil", [lambda s: s.drop(index=1), lambda s: pd.concat([s, s.head(1)])])
def test_a_missing_or_repeated_step_is_refused(spoil):
    with pytest.raises(InputError, match="one score at every step"):
        decide(spoil(scores_of([0.1, 0.2, 0.3], [0.1, 0.2, 0.3])), FirstAlert(0.5))


@pytest.mark.parametrize(
    "make", [lambda: FirstAlert(80), lambda: AtChunk(11, 0.5), lambda: FirstAlert(0.5, earliest=0)]
)
def test_impossible_policies_are_refused(make):
    with pytest.raises(InputError):
        make()


def two_folds(system, first, second):
    """Validation scores of a positive and a negative in each fold, and test scores that say the opposite."""
    parts = []
    for fold, (positive, negative) in enumerate([first, second], 1):
        for stage, pair in {"validation": (positive, negative), "test": (negative, positive)}.items():
            parts += [
                scores_of([s, s], label=1 - i, fold=fold, stage=stage, system=system).assign(subject=i)
                for i, s in enumerate(pair)
            ]
    return pd.concat(parts, ignore_index=True)


def test_each_fold_chooses_its_own_policy_and_ties_go_to_the_first():
    policies = [FirstAlert(0.6), FirstAlert(0.7), FirstAlert(0.8), FirstAlert(0.9)]
    chosen = choose_policy(two_folds("S", (0.65, 0.1), (0.95, 0.75)), policies)
    assert chosen.groupby("fold")["setting"].unique().map(list).tolist() == [["dynamic, p ≥ 0.6"], ["dynamic, p ≥ 0.8"]]


def test_each_fold_chooses_its_own_system():
    scores = pd.concat([two_folds("A", (1, 0), (0, 1)), two_folds("B", (0, 1), (1, 0))], ignore_index=True)
    decisions = decide(scores, FirstAlert(0.5))
    assert choose_system(decisions, "Best").groupby("fold")["setting"].first().str[0].tolist() == ["A", "B"]


def test_each_aim_gets_the_policy_that_is_best_for_it():
    late_and_sure = [scores_of([0.7] * 59 + [0.9], label=1), scores_of([0.7] * 60).assign(subject=1)]
    scores = pd.concat(late_and_sure).assign(stage="validation", by="writing")
    chosen = (
        choose_policy(scores, [FirstAlert(0.8), FirstAlert(0.6)], ["erde50", "f1"]).groupby("aim")["setting"].first()
    )
    assert chosen.to_dict() == {"erde50": "dynamic, p ≥ 0.6", "f1": "dynamic, p ≥ 0.8"}
    with pytest.raises(InputError, match="counts chunks"):
        decide(scores, AtChunk(3, 0.5))


class Fixed:
    def __init__(self, *chunks):
        self.chunks = chunks

    def fit(self, train):
        return self

    def score(self, corpus, by):
        return pd.Series(np.isin(range(1, 11), self.chunks), corpus.steps(by).index, dtype=float)


@pytest.mark.parametrize(
    ("options", "chunks"),
    [
        ({"needed": 3}, [5]),
        ({"needed": 3, "votes": "so far"}, [3, 4, 5, 6, 7, 8, 9, 10]),
        ({"needed": 2, "from_chunk": 9}, [10]),
        ({"needed": 2, "from_chunk": 9, "votes": "so far"}, [9, 10]),
    ],
)
def test_votes(options, chunks):
    corpus = toy_corpus([["a"]])
    vote = Vote("V", [Fixed(1, 5, 10), Fixed(2, 5, 10), Fixed(3, 5)], **options).fit(corpus)
    assert list(np.flatnonzero(vote.score(corpus)) + 1) == chunks


@pytest.mark.parametrize(
    ("read", "earliest", "expected"),
    [
        ([1, 1, 1, 1], 1, None),
        ([1, 2, 2, 3], 1, 4),
        ([0, 1, 2, 2], 1, None),
        ([1, 2, 3, 3], 4, 4),
        ([2, 4, 6, 8], 1, 3),
    ],
)
def test_an_empty_chunk_is_not_one_more_in_a_row(read, earliest, expected):
    scores = scores_of([0.9] * 4, [0.9] * 4).assign(read=[5, 6, 7, 8, *read])
    last = decide(scores, FirstAlert(0.5, in_a_row=3, earliest=earliest)).iloc[-1]
    assert (last["step"] if last["alert"] else None) == expected


def test_the_search_does_not_count_empty_chunks_either():
    one_post, three = scores_of([0.9] * 3).assign(read=1), scores_of([0.9] * 3, label=1).assign(subject=1)
    scores = pd.concat([one_post, three]).assign(stage="validation")
    chosen = choose_policy(scores, [FirstAlert(0.5), FirstAlert(0.5, in_a_row=3)], "f1")
    assert chosen["alert"].tolist() == [False, True]


def test_there_is_no_alert_after_the_latest_step():
    decisions = decide(scores_of([0, 1, 1], [0, 0, 1]), FirstAlert(0.5, latest=2))
    assert list(zip(decisions["step"], decisions["alert"], strict=True)) == [(2, True), (3, False)]


def test_a_policy_learns_from_its_own_folds_validation_labels_and_no_others():
    class Copies:
        """Alerts on the score that the positives had."""

        def fit(self, scores):
            self.scores_ = set(scores.query("label == 1")["score"])

        def alerts(self, scores):
            return scores["score"].isin(self.scores_)

    scores = two_folds("S", (0.9, 0.1), (0.1, 0.9))
    for decided in (decide(scores, Copies()), choose_policy(scores, [Copies()])):
        assert ((decided["alert"] == decided["label"]) == (decided["stage"] == "validation")).all()


def test_a_system_is_chosen_on_validation_and_says_so():
    scores = pd.concat([two_folds("A", (1, 0), (1, 0)), two_folds("B", (0, 1), (0, 1))], ignore_index=True)
    best = choose_system(choose_policy(scores, [FirstAlert(0.5)], "f1"), "Best", "f1")
    about = best[["policy", "selected_on", "aim", "origin"]].drop_duplicates().to_numpy().tolist()
    assert about == [["chosen for f1", "validation", "f1", "paper"]] and set(best["setting"].str[0]) == {"A"}


def test_only_the_search_for_erde5_may_stop_alerting():
    scores = scores_of([0.1, 0.9])
    assert [{own.latest for own in candidate_policies(scores, aim)} for aim in ("erde5", "erde50")] == [
        {None, 4},
        {None},
    ]


def test_the_headline_prefers_the_aims_own_policy_then_a_fixed_one_and_never_one_picked_on_test():
    scores = two_folds("S", (1, 0), (1, 0))
    own, other = (choose_policy(scores, [FirstAlert(0.5)], aim) for aim in ("erde50", "f1"))
    fixed = decide(scores, FirstAlert(0.4))
    on_test = decide(scores, FirstAlert(0.1)).assign(selected_on="test")
    ranked = [own, fixed, other]
    for place, expected in enumerate(["chosen", "dynamic", "chosen for f1"]):
        found = headline(pd.concat([on_test, *ranked[place:]]))
        assert (
            set(found["policy"]) == {expected}
            and set(found["stage"]) == {"test"}
            and 0.1 not in set(found["threshold"])
        )
