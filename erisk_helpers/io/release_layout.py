"""What each file of a release is, by what it holds and by the folders around it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from ..corpus import CHUNKS
from ..errors import InputError
from . import subject_lists
from .cells import BREAKS
from .decision_files import FILE_NAME as DECISION_FILE

WHOLE = 0  # in place of a chunk's number, for a file with a subject's whole history
SAMPLE_BYTES = 2**16


@dataclass
class File:
    """A subject's XML file, and where its writings lie among all that were read."""

    name: str
    subject: str
    chunk: int
    split: str | None
    label: int | None
    start: int
    size: int

    @property
    def rows(self) -> range:
        return range(self.start, self.start + self.size)


@lru_cache(maxsize=1024)
def read_folder(folder: str) -> tuple[int | None, str | None, int | None]:
    """The chunk, split and label that a path gives, each by the nearest folder that says just one."""
    chunk = split = label = None
    for name in folder.lower().split("/"):
        if match := re.search(r"(?<![a-z])chunk[ _-]*(\d+)(?:\.zip)?$", name):
            chunk = int(match[1])
        if len(said := set(re.findall(r"(?<![a-z])(train|test)(?:ing|s|set|data)?(?![a-z])", name))) == 1:
            split = said.pop()
        if len(said := set(re.findall(r"(?<![a-z])(pos|neg)(?:itives?|atives?)?(?![a-z])", name))) == 1:
            label = int(said.pop() == "pos")
    return chunk, split, label


def place_file(where: str, folder: str, stem: str, subject: str, start: int, size: int) -> File:
    if not subject or re.search(BREAKS, subject):
        raise InputError(f"{where} has no <ID>, or one with a tab or a line break in it.")
    subject = unicodedata.normalize("NFC", subject)
    chunk, split, label = read_folder(folder)
    before, _, suffix = stem.rpartition("_")
    if before == subject and suffix.isdecimal():
        if chunk not in (None, int(suffix)):
            raise InputError(f"{where} is named for chunk {int(suffix)}, but lies in chunk {chunk}.")
        chunk = int(suffix)
    if chunk is not None and not 1 <= chunk <= CHUNKS:
        raise InputError(f"{where} is in chunk {chunk}, but chunks go from 1 to {CHUNKS}.")
    if prefix := re.match("(train|test)_", subject):
        split = prefix[1]
    return File(where, subject, chunk or WHOLE, split, label, start, size)


def kind_of_list(name: str, data: bytes) -> subject_lists.Kind | None:
    """Mostly 0s and 1s make a truth file. Its name counts only where the content could be either."""
    lines = subject_lists.entries(subject_lists.decode(data[:SAMPLE_BYTES], errors="replace"))
    values = [entry[1] for entry in lines.values() if entry]
    says_truth = re.search("truth|label", name.lower())
    if 2 * len(values) <= len(lines):
        return subject_lists.TRUTH if "golden" in name.lower() and "readme" not in name.lower() else None
    if DECISION_FILE.fullmatch(name) and not says_truth and max(values) <= 2:
        return None
    if says_truth or (2 * sum(value <= 1 for value in values) > len(values) and 0 in values):
        return subject_lists.TRUTH
    counts = max(values) > 1 or re.search("writing|count", name.lower())
    return subject_lists.COUNTS if counts else subject_lists.TRUTH
