"""Notebook 13's HTTP loop, against a server on loopback."""

import os
import pickle
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError

import nbformat
import pandas as pd
import pytest

from erisk_helpers import FirstAlert, InputError, Stream, predict, replay

from .replay_server import ReplayServer
from .runs import tvt

CELLS = nbformat.read(Path(__file__).parent.parent / "notebooks/13_new_subjects.ipynb", as_version=4).cells
CLIENT = "\n".join(
    cell.source for cell in CELLS if cell.source.startswith(("import json", "def call", "def take_part"))
)
POLICIES = [FirstAlert(0.5, earliest=2, in_a_row=2), FirstAlert(0.9)]


@pytest.fixture(scope="module")
def fitted(halves):
    return tvt().fit(halves[0])


@pytest.fixture(scope="module")
def rounds(halves):
    return list(replay(halves[1]))[:12]


@pytest.fixture
def take_part(fitted, monkeypatch):
    monkeypatch.setenv("ERISK_TOKEN", "s3cret")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    exec(CLIENT, names := {})
    return lambda server, runs: names["take_part"](
        [Stream(fitted, p) for p in POLICIES[:runs]], address(server), wait=0
    )


@contextmanager
def serving(*arguments, **more):
    with ReplayServer(*arguments, **more) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def address(server):
    return f"http://127.0.0.1:{server.server_port}"


def check_answers(server, fitted, new):
    for answers, policy in zip(server.answers, POLICIES, strict=False):
        posts = pd.concat(pd.DataFrame(answer).assign(step=number + 1) for number, answer in answers.items())
        offline = predict(fitted, policy, new).query("alert and step <= 12").set_index("subject")["step"]
        assert (
            len(offline) and posts.query("decision == 1").groupby("nick")["step"].min().to_dict() == offline.to_dict()
        )


def test_each_of_two_runs_answers_each_round_once(take_part, fitted, halves, rounds):
    with serving(rounds, "s3cret", {("GET", 1): "page", ("GET", 4): "busy"}, runs=2) as server:
        take_part(server, runs=2)
    assert server.requests.count("POST") == 2 * len(rounds) and not server.faults
    check_answers(server, fitted, halves[1])


def test_a_refused_token_stops_at_once_and_is_not_shown(take_part, rounds):
    with serving(rounds, "another", {}) as server, pytest.raises(InputError, match="403.*ERISK_TOKEN") as refusal:
        take_part(server, runs=1)
    assert server.requests == ["GET"] and "s3cret" not in str(refusal.value)


def test_one_stream_too_many_is_refused(take_part, rounds):
    with serving(rounds, "s3cret", {}) as server, pytest.raises(InputError, match="404.*how many runs"):
        take_part(server, runs=2)


def test_one_stream_too_few_is_named_as_the_cause(take_part, rounds):
    with serving(rounds, "s3cret", {}, runs=2) as server, pytest.raises(ConnectionError, match="a stream for each"):
        take_part(server, runs=1)
    assert server.requests.count("POST") == 8


def test_a_reply_that_is_never_json_is_named_as_the_cause(take_part, rounds):
    class Always(dict):
        def pop(self, *arguments):
            return "page"

    with serving(rounds, "s3cret", Always()) as server, pytest.raises(ConnectionError, match="not JSON"):
        take_part(server, runs=1)


def test_the_loop_survives_a_bad_server_and_a_kill(fitted, halves, rounds, tmp_path):
    start = "take_part([Stream(*pickle.loads(Path('model').read_bytes()), 'log')], sys.argv[1], wait=0)"
    (tmp_path / "client.py").write_text(f"{CLIENT}\nimport pickle, sys\n{start}", encoding="utf-8")
    (tmp_path / "model").write_bytes(pickle.dumps((fitted, POLICIES[0])))
    options = {"env": os.environ | {"ERISK_TOKEN": "s3cret", "no_proxy": "127.0.0.1"}, "cwd": tmp_path}
    clients, said = [], b""
    faults = {("GET", 2): "drop", ("POST", 3): "drop", ("POST", 5): "forget", ("POST", 9): lambda: clients[0].kill()}
    with serving(rounds, "s3cret", faults) as server:
        for _ in range(2):
            command = [sys.executable, "-u", "client.py", address(server)]
            clients.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options))
            said += clients[-1].communicate(timeout=300)[0]
    assert [client.returncode == 0 for client in clients] == [False, True] and not faults
    assert said.count(b"does not answer") == 2 and said.count(b"still holds") == 1 and b"s3cret" not in said
    check_answers(server, fitted, halves[1])


def test_a_certificate_that_is_not_trusted_is_not_taken_for_an_outage(monkeypatch):
    def untrusted(*_, **__):
        error = ssl.SSLCertVerificationError()
        error.verify_message = "self-signed certificate"
        raise URLError(error)

    monkeypatch.setenv("ERISK_TOKEN", "s3cret")
    exec(CLIENT, names := {})
    names["urlopen"] = untrusted
    with pytest.raises(InputError, match="not trusted: self-signed certificate"):
        names["take_part"]([], "https://127.0.0.1", wait=0)
