"""One subject's file: XML with its writings, or JSON with threads, of which only its own words are kept."""

import io
import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from lxml import etree

from ..checks import InputError
from ..corpus import CHUNKS
from .files import Entry, decode
from .text import BREAKS, as_text, erisk_text

CHUNK = r"(?<![a-z])chunk[ _-]*(\d+)(?:\.zip)?$"
WHOLE = 0  # in place of a chunk's number, for a file with a subject's whole history
DECLARATIONS = """
<!ELEMENT INDIVIDUAL (ID, WRITING*)> <!ELEMENT WRITING (TITLE, DATE, INFO?, TEXT, INFO?)> <!ELEMENT ID (#PCDATA)>
<!ELEMENT TITLE (#PCDATA)> <!ELEMENT DATE (#PCDATA)> <!ELEMENT INFO (#PCDATA)> <!ELEMENT TEXT (#PCDATA)>
"""
LAYOUT = etree.DTD(io.StringIO(DECLARATIONS))
IGNORED = {"remove_comments": True, "remove_pis": True, "remove_blank_text": True}
PARSER = etree.XMLParser(resolve_entities=False, no_network=True, collect_ids=False, **IGNORED)
CAUSES = "a bare & or <, a control character, text that is not UTF-8, a file cut short or a text over 10 MB"
THREAD_KEYS = {"submission", "comments", "targetSubject"}
MALFORMED = (AttributeError, KeyError, TypeError)  # what JSON of another shape raises
Content = tuple[str, Sequence[str], Sequence[str]]  # an id, and the dates and texts of its writings


@dataclass
class File:
    """A subject's file. A broken one has a `fault`, and no writings."""

    path: str
    folders: tuple[str, ...]
    subject: str
    threads: bool
    chunk: int = WHOLE
    fault: str = ""
    dates: Any = ()
    texts: Any = ()  # both are Arrow arrays, since Python's strings take several times the memory


@lru_cache(maxsize=4096)
def words_in(pattern: str, names: tuple[str, ...]) -> list[str]:
    """Return the word that matches `pattern` in each of the folder `names` that has exactly one, outermost first."""
    words = (set(re.findall(pattern, name.lower())) for name in names)
    return [found.pop() for found in words if len(found) == 1]


def read_file(root: Path, entry: Entry) -> File | None:
    """Read an XML or JSON `entry` under `root`. Return None for JSON that holds no threads."""
    *folders, name = entry.path.removeprefix(f"{root.as_posix()}/").split("/")
    stem, _, suffix = unicodedata.normalize("NFC", name).rpartition(".")
    before, _, number = stem.rpartition("_")
    chunks = set(map(int, words_in(CHUNK, tuple(folders))[-1:]))
    # Until its <ID> has been read, a file is known by its name.
    file = File(entry.path, tuple(folders), before if chunks and number.isdecimal() else stem, suffix.lower() == "json")
    try:
        content = _read_threads(entry.path, entry.read(), stem) if file.threads else _read_xml(entry.path, entry.read())
        if content is None:
            return None
        subject, dates, texts = content
        if not subject or re.search(BREAKS, subject):
            raise InputError(f"{entry.path} has no <ID>, or one with a tab or a line break in it.")
        file.subject = unicodedata.normalize("NFC", subject)
        if before == file.subject and number.isdecimal():
            chunks.add(int(number))
        if len(chunks) > 1 or not all(1 <= chunk <= CHUNKS for chunk in chunks):
            raise InputError(f"{entry.path} is not in one chunk: its name and folder must agree, from 1 to {CHUNKS}.")
        file.chunk = min(chunks, default=WHOLE)
        file.dates, file.texts = pa.array(dates, pa.large_string()), pa.array(texts, pa.large_string())
    except InputError as error:
        file.fault = str(error)
    return file


def _read_xml(where: str, data: bytes) -> Content:
    try:
        root = etree.fromstring(data, PARSER)
    except etree.XMLSyntaxError as error:
        line, column = error.position  # lxml's own message may quote a writing
        raise InputError(f"{where}, line {line}, column {column}: broken XML. Look for {CAUSES}.") from None
    if root.tag != "INDIVIDUAL" or root.getroottree().docinfo.doctype and any(True for _ in root.iter(etree.Entity)):
        raise InputError(f"{where} is not an eRisk file: it must be one <INDIVIDUAL>, and XML entities are not read.")
    if not LAYOUT.validate(root):
        expected = "one <ID>, and <WRITING> elements that each hold <TITLE>, <DATE> and <TEXT>, in that order"
        raise InputError(f"{where}, line {LAYOUT.error_log[0].line}: expected {expected}.")
    subject, *cells = [element.text or "" for element in root.iter("ID", "TITLE", "DATE", "TEXT")]
    return subject.strip(), list(map(str.strip, cells[1::3])), list(map(erisk_text, cells[0::3], cells[2::3]))


def _read_threads(where: str, data: bytes, subject: str) -> Content | None:
    try:
        threads = json.loads(decode(where, data))
        if not isinstance(threads, list) or not any(isinstance(t, dict) and THREAD_KEYS & t.keys() for t in threads):
            return None
        writings = (own_words(thread, thread.get("targetSubject", subject)) for thread in threads)
        dates, texts = zip(*writings, strict=True)
        return subject, dates, texts
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{where}, line {getattr(error, 'lineno', 1)}: broken JSON.") from None
    except MALFORMED:
        raise InputError(f"{where}: expected threads whose posts each have an author and a body, as text.") from None


def own_words(thread: dict[str, Any], subject: str) -> tuple[str, str]:
    """Return the date and the text of the `subject`'s part in a `thread`, in the collection's names or the server's."""
    posts = [thread.get("submission", thread), *(thread.get("comments") or [])]
    own = [post for post in posts if post and _is_by(post, subject)]
    bodies = (post.get("body") if post.get("title") else post["body"] for post in own)
    return json_writing(own[0] if own else {}, " ".join(filter(None, bodies)))


def json_writing(post: dict[str, Any], text: str | None) -> tuple[str, str]:
    """Return the date of a `post`, and its title joined to a `text`. Anything but text or null is MALFORMED."""
    if not isinstance(post.get("title"), str | None) or not isinstance(text, str | None):
        raise TypeError
    date = str(post.get("created_utc", post.get("date")))
    return as_text(date).strip(), erisk_text(as_text(post.get("title")), as_text(text))


def _is_by(post: dict[str, Any], subject: str) -> bool:
    if isinstance(post.get("target"), bool):
        return post["target"]
    return (post["author"] if "author" in post else post["user_id"]) == subject
