"""eRisk's small text files. Truth, counts and decisions all give a subject and a number on each line."""

import re
import unicodedata
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from ..support.errors import InputError
from . import limits
from .decoding import decode
from .problems import listed, reading

ENTRY = re.compile(r"(.*\S)\s+(\d{1,9})(?:\.0+)?")


class Kind(NamedTuple):
    """The numbers that a list may hold, and how to say so."""

    values: Container[int]
    expected: str


TRUTH = Kind((0, 1), "a label, 0 or 1")
COUNTS = Kind(range(1, 10**9), "a number of writings, at least 1")
DECISIONS = Kind((0, 1, 2), "a code: 0 (wait), 1 (risk) or 2 (no risk)")


def read_list(path: str | Path, kind: Kind) -> dict[str, int]:
    """Return each subject's number in the file at `path`, which is a list of this `kind`."""
    with reading(path):
        file = Path(path).expanduser()
        limits.check_size(path, file.stat().st_size, file.stat().st_size, limits.MAX_FILE_BYTES)
        values = parse_list(path, file.read_bytes(), kind)
    if not values and kind != DECISIONS:
        raise InputError(f"{path} is empty. Each line should give a subject and {kind.expected}.")
    return values


def parse_list(where: str | Path, data: bytes, kind: Kind) -> dict[str, int]:
    """Return each subject's number in `data`. A subject may be repeated only with the same number."""
    values: dict[str, int] = {}
    unreadable = []
    for number, line in enumerate(unicodedata.normalize("NFC", decode(where, data)).splitlines(), 1):
        if (entry := ENTRY.fullmatch(line.strip())) and int(entry[2]) in kind.values:
            if values.setdefault(entry[1], int(entry[2])) != int(entry[2]):
                raise InputError(f"{where}, line {number}: the subject is listed twice, with two values.")
        elif line.strip():
            unreadable.append(number)
    if unreadable:
        raise InputError(f"{where}, {listed('line', unreadable)}: expected a subject, a blank, and {kind.expected}.")
    return values
