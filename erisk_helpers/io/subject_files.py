"""One subject's file: XML with its writings, or JSON with threads, of which only its own words are kept."""

import io
import json
import re
import unicodedata
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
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
AT_ONCE = 200  # files. Python's strings take several times the memory of Arrow's
Content = tuple[str, list[str]]  # an id, and the title, date and text of each writing in turn


class File(NamedTuple):
    """A subject's file, whose writings are some `rows` of the release's. A broken one has a `fault`."""

    path: str
    folders: tuple[str, ...]
    subject: str
    chunk: int = WHOLE
    rows: range = range(0)
    fault: str = ""
    threads: bool = False


@lru_cache(maxsize=4096)
def said(pattern: str, names: tuple[str, ...]) -> list[str]:
    """Return what each of the folder `names` says, from the outermost, if it has just one word of a `pattern`."""
    words = (set(re.findall(pattern, name.lower())) for name in names)
    return [found.pop() for found in words if len(found) == 1]


def read_files(root: Path, entries: list[Entry]) -> tuple[list[File], pd.DataFrame]:
    """Return the subjects' files among some XML and JSON `entries` under `root`, and their writings in that order."""
    files, batches, rows = [], [], 0
    for start in range(0, len(entries) + 1, AT_ONCE):
        batch, cells = entries[start : start + AT_ONCE], []
        for entry in batch:
            entry.read_ahead()
        for entry in batch:
            if found := _read_file(root, entry, rows):
                file, own = found
                files.append(file)
                cells += own
                rows += len(file.rows)
        batches.append(writings_of(cells))
    return files, pa.concat_tables(batches).combine_chunks().to_pandas()


def writings_of(cells: list[str]) -> pa.Table:
    """Return the `date`, still as text, and the tidy `text` of writings whose `cells` are title, date and text."""
    dates, texts = map(str.strip, cells[1::3]), map(erisk_text, cells[0::3], cells[2::3])
    return pa.table({"date": pa.array(dates, pa.large_string()), "text": pa.array(texts, pa.large_string())})


def _read_file(root: Path, entry: Entry, first_row: int) -> tuple[File, list[str]] | None:
    """None for JSON of some other kind."""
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
        return File(entry.path, tuple(folders), subject, fault=str(error)), []
    rows = range(first_row, first_row + len(content[1]) // 3)
    return File(entry.path, tuple(folders), subject, min(chunks, default=WHOLE), rows, threads=threads), content[1]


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
    return subject.strip(), cells


def _read_threads(where: str, data: bytes, subject: str) -> Content | None:
    try:
        threads = json.loads(decode(where, data))
        if not isinstance(threads, list) or not any(isinstance(t, dict) and THREAD_KEYS & t.keys() for t in threads):
            return None
        return subject, [cell for thread in threads for cell in own_words(thread, thread.get("targetSubject", subject))]
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{where}, line {getattr(error, 'lineno', 1)}: broken JSON.") from None
    except MALFORMED:
        raise InputError(f"{where}: expected threads whose posts each have an author and a body, as text.") from None


def own_words(thread: dict[str, Any], subject: str) -> list[str]:
    """Return the cells of the `subject`'s part in a `thread`, in the collection's names or the server's."""
    posts = [thread.get("submission", thread), *(thread.get("comments") or [])]
    own = [post for post in posts if post and _is_by(post, subject)]
    bodies = (post.get("body") if post.get("title") else post["body"] for post in own)
    return json_cells(own[0] if own else {}, " ".join(filter(None, bodies)))


def json_cells(post: dict[str, Any], text: str | None) -> list[str]:
    """Return the title and the date of a `post`, and a `text`. Anything but text or null is MALFORMED."""
    if not isinstance(post.get("title"), str | None) or not isinstance(text, str | None):
        raise TypeError
    return [as_text(cell) for cell in (post.get("title"), str(post.get("created_utc", post.get("date"))), text)]


def _is_by(post: dict[str, Any], subject: str) -> bool:
    if isinstance(post.get("target"), bool):
        return post["target"]
    return (post["author"] if "author" in post else post["user_id"]) == subject
