"""The rounds of eRisk's live protocol, as the server sends them."""

import re
from itertools import count
from typing import Any

import pandas as pd

from ..checks import InputError
from .dates import parse_dates
from .subject_files import MALFORMED, json_writing, own_words
from .text import BREAKS, as_text


def read_round(items: list[dict[str, Any]]) -> tuple[int | None, pd.DataFrame]:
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
        writings["date"] = parse_dates(writings["date"], "Item")
    except InputError:  # rounds give the order, so an ambiguous date is left unknown, like one that cannot be read
        writings["date"] = pd.Series(dtype="datetime64[us]")
    return numbers[0], writings.sort_values("subject", ignore_index=True)


def _read_item(item: dict[str, Any], number: int) -> tuple[str, str, str]:
    try:
        is_thread = "targetSubject" in item
        subject = item["targetSubject" if is_thread else "nick"]
        if not subject.strip() or re.search(BREAKS, subject) or subject != as_text(subject):
            raise KeyError
        _, text = own_words(item, subject) if is_thread else json_writing(item, item["content"])
        return subject, as_text(str(item.get("date"))).strip(), text
    except MALFORMED:
        expected = "a writing with nick and content, or a thread with targetSubject, author and body, all as text"
        raise InputError(f"Item {number} of the round: expected {expected}.") from None
