"""Reading live gives what reading offline gives, whatever goes wrong on the way."""

import os

import numpy as np
import pytest

from erisk_helpers import (
    ExpectedCost,
    FirstAlert,
    InputError,
    Stream,
    Vote,
    cross_score,
    decide,
    make_detector,
    predict,
    replay,
)
from erisk_helpers.papers import Choices, paper_systems

from .runs import Plain, tvt

PAPERS = paper_systems(Choices(), 0)
POLICY = FirstAlert(0.5, earliest=2, in_a_row=2)


@pytest.fixture(scope="module")
def rounds(halves):
    return list(replay(halves[1]))


@pytest.fixture(scope="module")
def fitted(halves):
    return tvt().fit(halves[0])


@pytest.mark.parametrize(
    "system",
    [PAPERS["TVT-NB"], PAPERS["LyRC"], make_detector(), Plain(), Vote("So far", [tvt()], 1, "so far")],
    ids=lambda s: s.name,
)
def test_a_stream_gives_the_test_stages_scores_and_alerts(corpus, halves, rounds, system):
    expected = cross_score(corpus, system, by="writing", jobs=1).query("stage == 'test'")
    stream = Stream(system.fit(halves[0]), POLICY)
    answers = [stream.step(round_) for round_ in rounds]
    history, decided = stream.history(), decide(expected, POLICY).query("alert")
    np.testing.assert_allclose(history["score"], expected["score"], atol=1e-9)
    assert len(decided) and history.query("alert").groupby("subject")["step"].min().equals(
        decided.set_index("subject")["step"]
    )
    assert {len(answer) for answer in answers} == {len(halves[1])} and stream.step([]) == answers[-1]


def test_a_policy_that_learns_works_in_a_stream(halves, rounds):
    detector = make_detector().fit(halves[0])
    stream = Stream(
        detector,
        rule := ExpectedCost(12).fit(
            cross_score(halves[0].source, detector, by="writing").query("stage == 'validation'")
        ),
    )
    answer = [stream.step(round_) for round_ in rounds[:20]][-1]
    expected = predict(detector, rule, halves[1])["alert"]
    assert [item["decision"] for item in answer] == list(expected) and 0 < expected.mean() < 1


def test_a_thread_counts_as_one_writing_of_the_subjects_own_words(fitted, rounds):
    def thread(item):
        own = {"author": item["nick"], "body": item["content"]}
        stranger = {"author": "someone else", "body": "baba babe babi"}
        return {"targetSubject": item["nick"], "number": 0, "title": "babo", "comments": [own, stranger]} | stranger

    assert Stream(fitted, POLICY).step([*map(thread, rounds[0])]) == Stream(fitted, POLICY).step(rounds[0])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda items: {"error": "bad token"}, "is a list"),
        (lambda items: [*items, {"number": 1}], "Item 31 of the round: expected"),
        (lambda items: [*items, items[0]], "Item 31 .* second one"),
        (lambda items: [items[0] | {"number": 2}, *items[1:]], "the same `number`"),
        (lambda items: [item | {"number": 5} for item in items], "round 1 has not been read"),
        (lambda items: [item | {"number": 0} for item in items], "with other writings"),
    ],
)
def test_a_malformed_round_is_refused_and_loses_nothing(fitted, rounds, tmp_path, spoil, message):
    stream, clean = Stream(fitted, POLICY, tmp_path / "log"), Stream(fitted, POLICY)
    assert stream.step(rounds[0]) == clean.step(rounds[0])
    before = (tmp_path / "log").read_bytes()
    with pytest.raises(InputError, match=message):
        stream.step(spoil(rounds[1]))
    assert stream.step(rounds[0][::-1]) == clean.step(rounds[0]) and (tmp_path / "log").read_bytes() == before
    assert stream.step(rounds[1]) == clean.step(rounds[1])


def test_a_log_that_was_cut_short_resumes_and_is_private_text(fitted, rounds, tmp_path):
    log = tmp_path / "log"
    stream = Stream(fitted, POLICY, log)
    answers = [stream.step(round_) for round_ in rounds[:4]]
    whole = log.read_bytes()
    for kept in (len(whole) - 1, len(whole) - 500):
        log.write_bytes(whole[:kept])
        assert Stream(fitted, POLICY, log).step(rounds[3]) == answers[3] and log.read_bytes() == whole
    assert Stream(fitted, POLICY, log).step(rounds[3]) == answers[3] and rounds[0][0]["content"] in whole.decode()
    assert os.name != "posix" or log.stat().st_mode & 0o777 == 0o600
    with pytest.raises(InputError, match="not the log of this system and policy"):
        Stream(fitted, FirstAlert(0.9), log)


def test_a_file_that_is_no_log_is_left_alone(fitted, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not the log"):
        Stream(fitted, POLICY, tmp_path / "notes")


def test_another_models_log_is_refused_though_its_name_and_policy_match(fitted, halves, rounds, tmp_path):
    stream = Stream(fitted, POLICY, tmp_path / "log")
    for round_ in rounds[:3]:
        stream.step(round_)
    before = (tmp_path / "log").read_bytes()
    with pytest.raises(InputError, match="another model"):
        Stream(tvt(f=1).fit(halves[0]), POLICY, tmp_path / "log")
    assert Stream(tvt().fit(halves[0]), POLICY, tmp_path / "log").history().equals(stream.history())
    assert (tmp_path / "log").read_bytes() == before


def test_a_log_keeps_rounds_with_no_dates_and_refuses_a_second_writer(fitted, rounds, tmp_path):
    undated = [item | {"date": ""} for item in rounds[0]]
    first, second = (Stream(fitted, POLICY, tmp_path / "log") for _ in range(2))
    assert first.step(undated) == Stream(fitted, POLICY, tmp_path / "log").step([])
    with pytest.raises(InputError, match="Another Stream"):
        second.step(undated)
