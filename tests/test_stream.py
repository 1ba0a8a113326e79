"""Reading live gives what reading offline gives, whatever goes wrong on the way."""

import os
import pickle
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from erisk_helpers import ExpectedCost, FirstAlert, InputError, Stream, Vote, decide, make_detector, predict, replay
from erisk_helpers.papers import Choices
from erisk_helpers.cli.notebooks import code_cells
from erisk_helpers.papers import paper_systems

from .replay_server import ReplayServer
from .runs import Plain, tvt

NOTEBOOK = Path(__file__).parent.parent / "notebooks/13_new_subjects.ipynb"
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
def test_a_stream_gives_the_test_stages_scores_and_alerts(run, halves, rounds, system):
    expected = run.score(system, by="writing").query("stage == 'test'")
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
    stream = Stream(detector, rule := ExpectedCost(12).fit(detector.held_out_["writing"]))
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


def test_the_notebooks_loop_survives_a_bad_server_and_a_kill(fitted, halves, rounds, tmp_path):
    cells = [cell for cell in code_cells(NOTEBOOK) if cell.startswith(("import json", "def call", "def take_part"))]
    start = (
        "import pickle, sys\ntake_part(Stream(*pickle.loads(Path('model').read_bytes()), 'log'), sys.argv[1], wait=0)"
    )
    (tmp_path / "client.py").write_text("\n".join([*cells, start]), encoding="utf-8")
    (tmp_path / "model").write_bytes(pickle.dumps((fitted, POLICY)))
    clients, said = [], b""
    faults = {("GET", 2): "drop", ("POST", 3): "drop", ("POST", 5): "forget", ("POST", 9): lambda: clients[0].kill()}
    with ReplayServer(rounds, "s3cret", faults) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = [sys.executable, "-u", "client.py", f"http://127.0.0.1:{server.server_port}"]
        options = {"env": os.environ | {"ERISK_TOKEN": "s3cret", "no_proxy": "127.0.0.1"}, "cwd": tmp_path}
        for _ in range(2):
            clients.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options))
            said += clients[-1].communicate(timeout=300)[0]
        server.shutdown()
    assert [client.returncode == 0 for client in clients] == [False, True] and not faults
    assert said.count(b"Trying again") == 2 and b"s3cret" not in said

    posts = pd.concat(pd.DataFrame(post).assign(step=step) for step, post in enumerate(server.posts, 1))
    offline = predict(fitted, POLICY, halves[1]).query("alert").set_index("subject")["step"]
    assert len(offline) and posts.query("decision == 1").groupby("nick")["step"].min().to_dict() == offline.to_dict()
