"""The recipes and the download, with made-up files on a loopback server."""

import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

from erisk_helpers import InputError, load_corpus
from erisk_helpers.io import open_corpora
from erisk_helpers.io.open_corpora import fetch

SEATS = "HSAS:\n- bioguide: A1\nSSAF:\n- bioguide: B2\n- bioguide: C3\n"


def releases(bioguide, name, chamber, titles):
    member = {"bioguide_id": bioguide, "name": name, "chamber": chamber}
    return [{"title": title, "date": f"2025-01-{28 - day}", "member": member} for day, title in enumerate(titles)]


def dialogue(number, answer, turns):
    people = {"one": answer, "two": "Extremely satisfied"}
    info = {person: {"outcomes": {"satisfaction": said}} for person, said in people.items()}
    return {"dialogue_id": number, "participant_info": info, "chat_logs": [{"text": turn} for turn in turns]}


NOTES = [f"Note {number}" for number in range(9)]
PRESS = [
    *releases("A1", "Al Testa", "House", ["TESTA's testament, by Al", *NOTES, "Note 0", None]),
    *releases("B2", "Bo Sample", "Senate", ["Sample speaks", *NOTES]),
    *releases("C3", "Too Few", "House", [*NOTES, "Note 0"]),
    *releases("D4", "No Seat", "House", ["Hello", *NOTES]),
    {"title": "No member", "date": "2025-01-01", "member": None},
    releases("B2", "Bo Sample", "Senate", ["No date"])[0] | {"date": None},
]
FILES = {
    "seats.yaml": SEATS,
    "press.jsonl": "\n".join(map(json.dumps, PRESS)),
    "users.csv": (
        "User,Post,Label\n"
        """user-0,"['Rain, again', ""It's late &gt; 2 "", 'Tea']",Attempt\n"""
        """user-1,"['Try a walk', 'Or a book', 'And this one was cut sh",Supportive\n"""
        "user-2,['Fog'],Indicator\nuser-3,['Snow'],Ideation\nuser-4,['Hail'],Behavior\n"
    ),
    "talks.json": json.dumps(
        [
            dialogue(1, "Slightly dissatisfied", ["Hi", "No", "Walk-Away"]),
            dialogue(2, "Undecided", ["Submit-Deal", "Ok"]),
        ]
    ),
}
FOLDER = "owner/repository/commit"
SHA256 = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the made-up files in place of the real ones, and lists the requests that it gets."""
    served = tmp_path / "served"
    (served / FOLDER).mkdir(parents=True)
    for name, text in FILES.items():
        (served / FOLDER / name).write_bytes(text.encode())

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.requests.append(self.path)

        def do_GET(self):
            if server.outages:
                return self.send_error(server.outages.pop())
            return super().do_GET()

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    server.requests, server.outages, server.folder = [], [], served / FOLDER
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("ERISK_DOWNLOADS", str(tmp_path / "downloads"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(open_corpora, "ADDRESS", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(open_corpora, "REGISTRY", tmp_path / "registry.txt")
    open_corpora.REGISTRY.write_text("".join(f"{FOLDER}/{name} {sha256}\n" for name, sha256 in SHA256.items()))
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(("name", "labels"), [("committee", {"A1": 1, "B2": 0}), ("senators", {"A1": 0, "B2": 1})])
def test_press_titles_follow_the_recipe(server, name, labels):
    corpus = load_corpus(name)
    assert corpus.name == name and "congress-press (MIT)" in corpus.about.description
    assert corpus.subjects["label"].to_dict() == labels and list(corpus.sizes) == [10, 10]
    own = corpus.select(["A1"]).writings
    assert list(own["text"]) == ["Note 0", *NOTES[:0:-1], "Member's testament, by Al"]
    assert list(own["date"].dt.day) == [18, *range(19, 27), 28]


def test_negotiations_follow_the_recipe(server):
    corpus = load_corpus("negotiations")
    assert corpus.subjects["label"].to_dict() == {"1": 1, "2": 0} and "CC BY 4.0" in corpus.about.description
    assert list(corpus.writings["text"]) == ["Hi", "No", "Ok"]


def test_cssrs_follows_the_recipe(server):
    corpus = load_corpus("cssrs")
    assert list(corpus.labels) == [1, 0, 0, 1, 1] and list(corpus.sizes) == [3, 2, 1, 1, 1]
    assert list(corpus.writings["text"][:5]) == ["Rain, again", "It's late > 2", "Tea", "Try a walk", "Or a book"]
    assert all(words in corpus.about.description for words in ("Gaur", "about suicide", "order is unknown"))


def test_a_file_is_downloaded_once_to_its_own_place(server, tmp_path):
    for _ in range(2):
        assert list(fetch("*.yaml")) == [SEATS.encode()]
    assert (tmp_path / "downloads" / FOLDER / "seats.yaml").read_text() == SEATS
    assert server.requests == [f"/{FOLDER}/seats.yaml"]


def test_the_default_place_is_the_cache_folder(server, tmp_path, monkeypatch):
    monkeypatch.delenv("ERISK_DOWNLOADS")
    monkeypatch.setattr("pooch.os_cache", lambda project: tmp_path / "cache" / project)
    list(fetch("*.yaml"))
    assert (tmp_path / "cache/erisk-workbook/downloads" / FOLDER / "seats.yaml").read_text() == SEATS


@pytest.mark.parametrize(("fault", "says"), [("missing", "Could not fetch .*404"), ("changed", "wrong checksum")])
def test_a_failed_download_says_where_to_put_the_file(server, tmp_path, fault, says):
    (server.folder / "talks.json").unlink()
    if fault == "changed":
        (server.folder / "talks.json").write_text("[]")
    with pytest.raises(InputError, match=says) as error:
        load_corpus("negotiations")
    place = tmp_path / "downloads" / FOLDER / "talks.json"
    assert str(place) in str(error.value) and not any(place.parent.iterdir())

    place.write_bytes(FILES["talks.json"].encode())
    assert len(load_corpus("negotiations")) == 2


def test_a_download_is_tried_again(server):
    server.outages += [503, 503]
    assert list(fetch("*.yaml")) == [SEATS.encode()]


@pytest.mark.skipif(find_spec("socks"), reason="This machine can use a SOCKS proxy")
def test_a_proxy_that_cannot_be_used_is_not_a_wrong_checksum(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{server.server_port}")
    with pytest.raises(InputError, match="SOCKS") as error:
        load_corpus("negotiations")
    assert "checksum" not in str(error.value)


def test_a_users_own_file_is_never_overwritten(server, tmp_path):
    place = tmp_path / "downloads" / FOLDER / "talks.json"
    place.parent.mkdir(parents=True)
    place.write_text("my notes")
    with pytest.raises(InputError, match="Move it away"):
        load_corpus("negotiations")
    assert place.read_text() == "my notes" and not server.requests
