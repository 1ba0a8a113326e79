"""The rounds of eRisk's live protocol: as the server sends them, and as a private log keeps them."""

import json
import os
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from ..corpus import Corpus
from ..support.errors import InputError
from .release.subject_files import MALFORMED, json_cells, own_words, writings_of
from .text import BREAKS

COLUMNS = {"subject": "str", "date": "datetime64[us]", "text": "str", "score": float, "alert": bool}


def read_round(items: list[dict[str, Any]]) -> tuple[int | None, pd.DataFrame]:
    """Return the number of a round of `items`, or None if it is empty, and each `subject`'s `date` and `text`."""
    if not isinstance(items, list | tuple):
        raise InputError("A round is a list of writings or threads, as the server sends it.")
    read = list(map(_read_item, items, count(1)))
    writings = writings_of([cell for _, cells in read for cell in cells]).to_pandas()
    writings["subject"] = [subject for subject, _ in read]
    if writings.empty:
        return None, writings
    numbers = [item.get("number") for item in items]
    if any(type(number) is not int or number != numbers[0] or number < 0 for number in numbers):
        raise InputError("Every item of a round must have the same `number`: that of the round, counted from 0.")
    if (repeated := writings["subject"].duplicated()).any():
        raise InputError(f"Item {repeated.idxmax() + 1} of the round is a second one for its subject.")
    dates = pd.to_datetime(writings["date"].str.removesuffix(" UTC"), format="ISO8601", errors="coerce", utc=True)
    writings = writings[["subject", "text"]].assign(date=dates.dt.tz_localize(None).dt.as_unit("us"))
    return numbers[0], writings.sort_values("subject", ignore_index=True)


def _read_item(item: dict[str, Any], number: int) -> tuple[str, list[str]]:
    try:
        is_thread = "targetSubject" in item
        subject = item["targetSubject" if is_thread else "nick"]
        if not subject.strip() or re.search(BREAKS, subject):
            raise KeyError
        return subject, own_words(item, subject) if is_thread else json_cells(item, item["content"])
    except MALFORMED:
        expected = "a writing with nick and content, or a thread with targetSubject, author and body, all as text"
        raise InputError(f"Item {number} of the round: expected {expected}.") from None


def replay(corpus: Corpus) -> Iterator[list[dict[str, Any]]]:
    """Yield the rounds in which the server would send a `corpus`, without its labels."""
    items = corpus.writings[["subject", "text"]].set_axis(["nick", "content"], axis=1)
    items["number"] = items.groupby("nick").cumcount()
    items["date"] = corpus.writings["date"].astype("str").fillna("")
    for _, round_ in items.assign(title="").groupby("number"):
        yield round_.to_dict("records")


class RoundLog:
    """A file at `path` with a line of JSON for each round, below one that says whose it is: the `owner`."""

    def __init__(self, path: Path, owner: str) -> None:
        self.path = path
        self.header = json.dumps({"erisk stream log": 1, "system and policy": owner}).encode() + b"\n"
        self.size = 0  # of its whole lines

    def read(self) -> list[pd.DataFrame]:
        """Return the rounds so far. One that a kill cut short was never answered, so the server will send it again."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not self.header.startswith(content[: len(self.header)]):
            raise InputError(f"{self.path} is not the log of this system and policy. Give each Stream its own file.")
        self.size, rounds = content.rfind(b"\n") + 1, []
        for number, line in enumerate(content[len(self.header) : self.size].splitlines(), 2):
            try:
                rounds.append(pd.DataFrame(json.loads(line)).astype(COLUMNS))
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{self.path}, line {number}: the log is damaged.") from None
        return rounds

    def append(self, round_: pd.DataFrame) -> None:
        """Add a `round_`, and return once it is on disk."""
        columns = round_.assign(date=round_["date"].astype("str").fillna("NaT")).to_dict("list")
        line = self.header * (not self.size) + json.dumps(columns, ensure_ascii=False).encode() + b"\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        self.path.chmod(0o600)
        with self.path.open("r+b") as file:
            file.seek(self.size)
            if b"\n" in file.read():
                raise InputError(f"Another Stream has written to {self.path}. Make this one anew, to go on from there.")
            file.truncate(file.seek(self.size))
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self.size += len(line)
