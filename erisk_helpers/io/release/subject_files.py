"""One subject's file: XML with its writings, or JSON with threads, of which only its own words are kept."""

import io
import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from ...chunks import CHUNKS
from ...support.errors import InputError
from ..files import decode
from ..text import BREAKS, as_text, erisk_text
from .archive import Entry
from .layout import CHUNK, said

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
Content = tuple[str, list[str], list[str]]  # an id, and the dates and texts of its writings


class File(NamedTuple):
    """A subject's file, with the date and text of each writing. A broken one has a `fault`."""

    path: str
    folders: tuple[str, ...]
    subject: str
    chunk: int = WHOLE
    dates: Sequence[str] = ()
    texts: Sequence[str] = ()
    fault: str = ""
    threads: bool = False


def read_file(root: Path, entry: Entry) -> File | None:
    """Return what an XML or JSON file under `root` holds, or None if it is JSON of some other kind."""
    *folders, name = entry.path.removeprefix(f"{root.as_posix()}/").split("/")
    stem, _, suffix = unicodedata.normalize("NFC", name).rpartition(".")
    before, _, number = stem.rpartition("_")
    chunks = set(map(int, said(CHUNK, tuple(folders))[-1:]))
    subject = before if chunks and number.isdecimal() else stem  # a broken file is known by its name alone
    threads = suffix.lower() == "json"
    try:
        content = _read_threads(entry.path, entry.read(), stem) if threads else _read_xml(entry.path, entry.read())
        if content is None:
            return None
        if not content[0] or re.search(BREAKS, content[0]):
            raise InputError(f"{entry.path} has no <ID>, or one with a tab or a line break in it.")
        subject = unicodedata.normalize("NFC", content[0])
        if before == subject and number.isdecimal():
            chunks.add(int(number))
        if len(chunks) > 1 or not all(1 <= chunk <= CHUNKS for chunk in chunks):
            raise InputError(f"{entry.path} is not in one chunk: its name and folder must agree, from 1 to {CHUNKS}.")
    except InputError as error:
        return File(entry.path, tuple(folders), subject, fault=str(error))
    return File(entry.path, tuple(folders), subject, min(chunks, default=WHOLE), *content[1:], threads=threads)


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
    titles, dates, texts = cells[0::3], cells[1::3], cells[2::3]
    return subject.strip(), list(map(str.strip, dates)), list(map(erisk_text, titles, texts))


def _read_threads(where: str, data: bytes, subject: str) -> Content | None:
    try:
        threads = json.loads(decode(where, data))
        if not isinstance(threads, list) or not any(isinstance(t, dict) and THREAD_KEYS & t.keys() for t in threads):
            return None
        writings = [own_words(thread, thread.get("targetSubject", subject)) for thread in threads]
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{where}, line {getattr(error, 'lineno', 1)}: broken JSON.") from None
    except MALFORMED:
        raise InputError(f"{where}: expected threads whose posts each have an author and a body, as text.") from None
    return subject, [date for date, _ in writings], [text for _, text in writings]


def own_words(thread: dict[str, Any], subject: str) -> tuple[str, str]:
    """Return the date and text of the `subject`'s part in a `thread`, in the collection's names or the server's."""
    posts = [thread.get("submission", thread), *(thread.get("comments") or [])]
    own = [post for post in posts if post and _is_by(post, subject)]
    first = own[0] if own else {}
    bodies = (post.get("body") if post.get("title") else post["body"] for post in own)
    date = str(first.get("created_utc", first.get("date"))).strip()
    return date, json_text(first.get("title"), " ".join(filter(None, bodies)))


def json_text(title: str | None, text: str | None) -> str:
    """Return a `title` and a `text` from JSON as one tidy writing. Anything but text or null is MALFORMED."""
    if not isinstance(title, str | None) or not isinstance(text, str | None):
        raise TypeError
    return erisk_text(as_text(title), as_text(text))


def _is_by(post: dict[str, Any], subject: str) -> bool:
    if isinstance(post.get("target"), bool):
        return post["target"]
    return (post["author"] if "author" in post else post["user_id"]) == subject
