"""One subject's file: XML with its writings, or JSON with threads, of which only its own words are kept."""

import io
import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow as pa
from lxml import etree

from ..corpus import CHUNKS
from ..errors import InputError
from .files import Entry, decoding
from .problems import Fault, reading
from .text import BREAKS, erisk_text, normalise, whole_characters

CHUNK = r"(?<![a-z])chunk[ _-]*(\d+)(?:\.zip)?$"
WHOLE = 0  # in place of a chunk's number, for a file with a subject's whole history
DECLARATIONS = """
<!ELEMENT INDIVIDUAL (ID, WRITING*)> <!ELEMENT WRITING (TITLE, DATE, INFO?, TEXT, INFO?)> <!ELEMENT ID (#PCDATA)>
<!ELEMENT TITLE (#PCDATA)> <!ELEMENT DATE (#PCDATA)> <!ELEMENT INFO (#PCDATA)> <!ELEMENT TEXT (#PCDATA)>
"""
LAYOUT = etree.DTD(io.StringIO(DECLARATIONS))
PARSER = etree.XMLParser(
    resolve_entities=False,
    no_network=True,
    collect_ids=False,
    remove_comments=True,
    remove_pis=True,
    remove_blank_text=True,
)
THREAD_KEYS = {"submission", "comments", "targetSubject"}
MALFORMED = (AttributeError, KeyError, TypeError)  # what JSON of another shape raises
Post = dict[str, Any]  # a writing, a comment or a thread, as JSON gives it
Cells = list[str]  # a file's id, and then the title, date and text of each writing


@dataclass
class File:
    """A subject's file. A broken one has a `fault`."""

    path: str
    folders: tuple[str, ...]
    subject: str
    threads: bool
    chunk: int = WHOLE
    fault: str = ""
    dates: Any = ()
    texts: Any = ()  # both are arrays, since Python's strings take several times the memory


@lru_cache(maxsize=4096)
def words_in(pattern: str, *names: str) -> list[str]:
    """Return the word that matches `pattern` in each of the folder `names` that has exactly one, outermost first."""
    words = (set(re.findall(pattern, name.lower())) for name in names)
    return [found.pop() for found in words if len(found) == 1]


def read_file(root: Path, entry: Entry) -> File | None:
    """Read an XML or JSON `entry` under `root`. Return None for JSON that holds no threads."""
    *folders, name = entry.path.removeprefix(f"{root.as_posix()}/").split("/")
    stem = normalise(name).rpartition(".")[0]
    before, _, number = stem.rpartition("_")
    chunks = set(map(int, words_in(CHUNK, *folders)[-1:]))
    # Until its <ID> has been read, a file is known by its name.
    file = File(entry.path, tuple(folders), before if chunks and number.isdecimal() else stem, entry.is_a(".json"))
    try:
        with reading(entry.path):
            data = entry.read()
            cells = _thread_cells(data, stem) if file.threads else _xml_cells(data)
            if not cells:
                return None
            subject = normalise(cells[0].strip())
            if not subject or re.search(BREAKS, subject):
                raise Fault("it has no <ID>, or one with a tab or a line break in it.")
            file.subject = subject
            if before == subject and number.isdecimal():
                chunks.add(int(number))
            if len(chunks) > 1 or not all(1 <= chunk <= CHUNKS for chunk in chunks):
                raise Fault(f"it is not in one chunk: its name and folder must agree, from 1 to {CHUNKS}.")
            file.chunk = min(chunks, default=WHOLE)
            file.dates = pa.array(list(map(str.strip, cells[2::3])), "large_string")
            file.texts = pa.array(list(map(erisk_text, cells[1::3], cells[3::3])), "large_string")
    except InputError as error:
        file.fault = str(error)
    return file


def _xml_cells(data: bytes) -> Cells:
    """Return the cells of an XML file, or say what is wrong with it."""
    try:
        root = etree.fromstring(data, PARSER)
    except etree.XMLSyntaxError as error:
        line, column = error.position  # lxml's own message may quote a writing
        raise Fault(
            f"line {line}, column {column}: broken XML. Look for a bare & or <, a control character, "
            "text that is not UTF-8, a file cut short or a text over 10 MB."
        ) from None
    if root.tag != "INDIVIDUAL" or root.getroottree().docinfo.doctype and list(root.iter(etree.Entity)):
        raise Fault("it is not an eRisk file: it must be one <INDIVIDUAL>, and XML entities are not read.")
    if not LAYOUT.validate(root):
        raise Fault(
            f"line {LAYOUT.error_log[0].line}: expected one <ID>, "
            "and <WRITING> elements that each hold <TITLE>, <DATE> and <TEXT>, in that order."
        )
    return [element.text or "" for element in root.iter("ID", "TITLE", "DATE", "TEXT")]


def _thread_cells(data: bytes, subject: str) -> Cells:
    """Return the cells of a `subject`'s JSON file, or none if it holds no threads."""
    try:
        with decoding(data) as text:
            threads = json.load(text)
        if not isinstance(threads, list) or not any(isinstance(t, dict) and THREAD_KEYS & t.keys() for t in threads):
            return []
        cells = [subject]
        for thread in threads:
            cells += own_words(thread, thread.get("targetSubject", subject))
        return cells
    except (json.JSONDecodeError, RecursionError) as error:
        raise Fault(f"line {getattr(error, 'lineno', 1)}: broken JSON.") from None
    except MALFORMED:
        raise Fault("expected threads whose posts each have an author and a body, as text.") from None


def own_words(thread: Post, subject: str) -> list[str]:
    """Return the `subject`'s part in a `thread` as one writing. It may have the collection's names or the server's."""
    posts = [thread.get("submission", thread), *(thread.get("comments") or [])]
    own = [post for post in posts if post and _is_by(post, subject)]
    bodies = (post.get("body") if post.get("title") else post["body"] for post in own)
    return as_writing(own[0] if own else {}, " ".join(filter(None, bodies)))


def as_writing(post: Post, text: str | None) -> list[str]:
    """Return the title and date of a `post`, and its `text`. A title or text of another type is MALFORMED."""
    date = str(post.get("created_utc", post.get("date")))
    return ["" if cell is None else whole_characters(cell) for cell in (post.get("title"), date, text)]


def _is_by(post: Post, subject: str) -> bool:
    if isinstance(post.get("target"), bool):
        return post["target"]
    return post["author" if "author" in post else "user_id"] == subject
