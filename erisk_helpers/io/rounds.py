"""The rounds of eRisk's live protocol, as the server sends them, and a private log of those answered."""

import json
import os
import re
from itertools import count
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .dates import parse_dates
from .subject_files import MALFORMED, Post, as_writing, own_words
from .text import BREAKS, erisk_text, whole_characters

COLUMNS = {"subject": "str", "date": "datetime64[us]", "text": "str", "score": float, "alert": bool}


def read_round(items: list[Post]) -> tuple[int | None, pd.DataFrame]:
    """Return the number of a round of `items`, or None if it is empty, and each `subject`'s `date` and `text`."""
    if not isinstance(items, list | tuple):
        raise InputError("A round is a list of writings or threads, as the server sends it.")
    writings = pd.DataFrame(map(_read_item, items, count(1)), columns=["subject", "date", "text"], dtype="str")
    if writings.empty:
        return None, writings
    numbers = [item.get("number") for item in items]
    if any(type(number) is not int or number != numbers[0] or number < 0 for number in numbers):
        raise InputError("Every item of a round must have the same `number`: that of the round, counted from 0.")
    if (repeated := writings["subject"].duplicated()).any():
        raise InputError(f"Item {repeated.idxmax() + 1} of the round is a second one for its subject.")
    try:
        writings["date"] = parse_dates(writings["date"])
    except InputError:  # rounds give the order, so an ambiguous date is left unknown, like one that cannot be read
        writings["date"] = pd.Series(dtype="datetime64[us]")
    return numbers[0], writings.sort_values("subject", ignore_index=True)


def _read_item(item: Post, number: int) -> tuple[str, str, str]:
    try:
        is_thread = "targetSubject" in item
        subject = item["targetSubject" if is_thread else "nick"]
        if not subject.strip() or re.search(BREAKS, subject) or subject != whole_characters(subject):
            raise KeyError
        title, date, text = as_writing(item, "" if is_thread else item["content"])
        if is_thread:  # it keeps its own date, whoever wrote in it
            title, _, text = own_words(item, subject)
        return subject, date.strip(), erisk_text(title, text)
    except MALFORMED:
        raise InputError(
            f"Item {number} of the round: expected a writing with nick and content, "
            "or a thread with targetSubject, author and body, all as text."
        ) from None


class RoundLog:
    """A file at `path` with a line of JSON for each round, below one that says whose it is: the `owner`."""

    def __init__(self, path: str | Path, owner: str) -> None:
        self.path = Path(path).expanduser()
        self.header = json.dumps({"erisk stream log": 1, "system and policy": owner}).encode() + b"\n"
        self.size = 0  # of its whole lines

    def read(self) -> list[pd.DataFrame]:
        """Return the rounds so far. One that a kill cut short was never answered, so the server will send it again."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not self.header.startswith(content[: len(self.header)]):
            raise InputError(f"{self.path} is not the log of this system and policy. Give each Stream its own file.")
        self.size = content.rfind(b"\n") + 1
        try:
            return [pd.DataFrame(json.loads(line)).astype(COLUMNS) for line in content.split(b"\n")[1:-1]]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"The log {self.path} is damaged.") from None

    def append(self, round_: pd.DataFrame) -> None:
        """Add a `round_`, and return once it is on disk."""
        line = json.dumps(round_.to_dict("list"), ensure_ascii=False, default=str).encode() + b"\n"
        if not self.size:
            line = self.header + line
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        self.path.chmod(0o600)
        with self.path.open("a+b") as file:
            file.seek(self.size)
            if b"\n" in file.read():
                raise InputError(f"Another Stream has written to {self.path}. Make this one anew, to go on from there.")
            file.truncate(self.size)
            file.write(line)
            file.flush()
            os.fsync(file)
        self.size += len(line)
