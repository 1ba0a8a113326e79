"""eRisk's JSON: the threads of the 2025 collection, and the writings or threads of a live round."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from ...support.errors import InputError
from ..decoding import decode
from ..text import BREAKS, erisk_texts

MALFORMED = (AttributeError, KeyError, TypeError)  # what JSON of another shape raises


def read_round(items: list[dict[str, Any]]) -> list[tuple[str, str]]:
    """Return the subject and the text of each of a server's `items`, tidied as a release's writings are.

    An item is a writing (`nick`, `title`, `content`), or a thread, of which only `targetSubject`'s words are kept.
    """
    if not isinstance(items, list | tuple):
        raise InputError("A round is a list of writings or threads, as the server sends it.")
    subjects, titles, texts = [], [], []
    for number, item in enumerate(items, 1):
        try:
            if "targetSubject" in item:
                subject = item["targetSubject"]
                title, _, text = _own_words(item, subject)
            else:
                subject, title, text = item["nick"], _words(item.get("title")), _words(item["content"])
            if not subject.strip() or re.search(BREAKS, subject):
                raise KeyError
        except MALFORMED:
            expected = "a writing with nick and content, or a thread with targetSubject, author and body, all as text"
            raise InputError(f"Item {number} of the round: expected {expected}.") from None
        subjects.append(subject)
        titles.append(title)
        texts.append(text)
    return list(zip(subjects, erisk_texts(titles, texts).tolist(), strict=True))


def read_threads(where: str, data: bytes) -> tuple[str, list[str | None] | None]:
    """Return the subject that a file is named for, and the title, date and text of its part in each thread.

    `where` is the file's path. There is None in place of the threads if `data` is some other JSON.
    """
    subject = PurePosixPath(where).stem
    try:
        threads = json.loads(decode(where, data))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{where}, line {getattr(error, 'lineno', 1)}: broken JSON.") from None
    if not isinstance(threads, list) or not any(map(_is_thread, threads)):
        return subject, None
    try:
        return subject, [cell for one in threads for cell in _own_words(one, one.get("targetSubject", subject))]
    except MALFORMED:
        raise InputError(f"{where}: expected threads whose posts each have an author and a body, as text.") from None


def _is_thread(item: object) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint(["submission", "comments", "targetSubject"])


def _own_words(thread: dict[str, Any], subject: str) -> tuple[str, str, str]:
    """The collection and the server name their fields differently."""
    posts = [thread.get("submission", thread), *(thread.get("comments") or [])]
    own = [post for post in posts if post and _is_by(post, subject)]
    title = _words(own[0].get("title")) if own else ""
    date = own[0].get("created_utc", own[0].get("date")) if own else ""
    bodies = (_words(post.get("body") if post.get("title") else post["body"]) for post in own)
    return title, date, " ".join(filter(None, bodies))


def _is_by(post: dict[str, Any], subject: str) -> bool:
    if isinstance(post.get("target"), bool):
        return post["target"]
    return (post["author"] if "author" in post else post["user_id"]) == subject


def _words(value: object) -> str:
    if not isinstance(value, str | None):
        raise TypeError
    return value or ""
