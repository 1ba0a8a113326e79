"""eRisk's small text files. Truth, counts and decisions all give a subject and a number on each line."""

import json
import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple

from ..errors import InputError
from .problems import Problems, listed, named

ENTRY = re.compile(r"(.*\S)\s+(\d{1,9})(?:\.0+)?")


class Kind(NamedTuple):
    values: Container[int]
    expected: str


TRUTH = Kind((0, 1), "a label, 0 or 1")
COUNTS = Kind(range(1, 10**9), "a number of writings, at least 1")
DECISIONS = Kind((0, 1, 2), "a code: 0 (wait), 1 (risk) or 2 (no risk)")


def entries(text: str) -> dict[int, tuple[str, int] | None]:
    """The subject and number on each line that is not blank, or None where it holds something else."""
    lines = (line.strip() for line in unicodedata.normalize("NFC", text).splitlines())
    matches = {number: ENTRY.fullmatch(line) for number, line in enumerate(lines, 1) if line}
    return {number: (match[1], int(match[2])) if match else None for number, match in matches.items()}


def decode(data: bytes, errors: str = "strict") -> str:
    return data.decode(json.detect_encoding(data), errors)


def parse(name: str, data: bytes, kind: Kind) -> dict[str, int]:
    """Each subject's number. A subject may be repeated only with the same number."""
    try:
        lines = entries(decode(data))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not Unicode text. Save it in the UTF-8 encoding.") from None
    problems, unreadable = Problems(), []
    values: dict[str, int] = {}
    for line, entry in lines.items():
        if entry is None or entry[1] not in kind.values:
            unreadable.append(line)
        elif values.setdefault(*entry) != entry[1]:
            problems.add("twice", f"{name}, line {line}: {named(entry[:1])} is listed twice, with two values.")
    if unreadable:
        where = listed("line", unreadable)
        problems.add("line", f"{name}, {where}: expected a subject, a blank or tab, and {kind.expected}.")
    problems.raise_any()
    return values
