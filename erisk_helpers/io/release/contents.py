"""Read every file of a release, and tell by what it holds whether it is a subject, a list or neither."""

import re
import unicodedata
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...chunks import CHUNKS
from ...support.errors import InputError
from ..decision_files import FILE_NAME as DECISION_FILE
from ..problems import reading
from ..subject_lists import COUNTS, ENTRY, TRUTH, Kind
from ..text import BREAKS, as_column, erisk_texts
from .archive import ZIP_ERRORS, Entry, list_files
from .layout import CHUNK, said
from .subject_xml import FIELDS, read_xml
from .threads import read_threads

WHOLE = 0  # in place of a chunk's number, for a file with a subject's whole history
BATCH_CELLS = 60_000


@dataclass
class File:
    """A subject's file, and where its writings lie among all that were read. A broken one has a `fault`."""

    path: str
    folders: tuple[str, ...]
    subject: str
    chunk: int = WHOLE
    start: int = 0
    size: int = 0
    fault: str = ""

    @property
    def threads(self) -> bool:
        """Whether the file is JSON, in which a writing is a thread."""
        return self.path.lower().endswith(".json")


def read_contents(root: Path) -> tuple[list[File], pd.DataFrame, dict[str, bytes]]:
    """Return the subjects' files under `root`, the date and text of all their writings, and the .txt files."""
    files: list[File] = []
    lists, batches, cells, start = {}, [], [], 0
    with ExitStack() as opened:
        for entry in list_files(root, opened):
            *folders, name = entry.path.removeprefix(f"{root.as_posix()}/").split("/")
            if name.lower().endswith(".txt"):
                with reading(entry.path, *ZIP_ERRORS):
                    lists[entry.path] = entry.read()
                continue
            file = File(entry.path, tuple(folders), unicodedata.normalize("NFC", name.rpartition(".")[0]), start=start)
            if (own := _read_subject(file, entry)) is not None:
                files.append(file)
                file.size = len(own) // len(FIELDS)
                start += file.size
                cells += own
            if len(cells) > BATCH_CELLS:
                batches.append(_as_writings(cells))
                cells = []
    return files, pd.concat([*batches, _as_writings(cells)], ignore_index=True), lists


def _read_subject(file: File, entry: Entry) -> list[str | None] | None:
    try:
        with reading(entry.path, *ZIP_ERRORS):
            data = entry.read()
        reader = read_threads if file.threads else read_xml
        subject, cells = reader(file.path, data)
        _place(file, unicodedata.normalize("NFC", subject))
    except InputError as error:
        file.fault, cells = str(error), []
    return cells


def _as_writings(cells: list[str | None]) -> pd.DataFrame:
    titles, dates, texts = (cells[at :: len(FIELDS)] for at in range(len(FIELDS)))
    return pd.DataFrame({"date": as_column(dates).str.strip(), "text": erisk_texts(titles, texts)})


def _place(file: File, subject: str) -> None:
    if not subject or re.search(BREAKS, subject):
        raise InputError(f"{file.path} has no <ID>, or one with a tab or a line break in it.")
    chunks = set(map(int, said(CHUNK, file.folders)[-1:]))
    before, _, number = file.subject.rpartition("_")
    if before == subject and number.isdecimal():
        chunks.add(int(number))
    file.subject, file.chunk = subject, min(chunks, default=WHOLE)
    if len(chunks) > 1:
        raise InputError(f"{file.path} is named for one chunk, but lies in another.")
    if chunks and not 1 <= file.chunk <= CHUNKS:
        raise InputError(f"{file.path} is in chunk {file.chunk}, but chunks go from 1 to {CHUNKS}.")


def kind_of_list(name: str, data: bytes) -> Kind | None:
    """Return TRUTH, COUNTS or None for a text file. Its `name` counts only where its `data` could be either."""
    # A list in another encoding must be recognised, so that it is refused and not passed over.
    sample = data[: 2**16].replace(b"\0", b"").decode("ascii", "replace")
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    values = [int(entry[2]) for entry in map(ENTRY.fullmatch, lines) if entry]
    name = name.lower()
    says_truth = re.search("truth|label", name)
    if 2 * len(values) <= len(lines):
        return TRUTH if "golden" in name and "readme" not in name else None
    if DECISION_FILE.fullmatch(name) and not says_truth and max(values) <= 2:
        return None
    if says_truth or (2 * sum(value <= 1 for value in values) > len(values) and 0 in values):
        return TRUTH
    return COUNTS if max(values) > 1 or re.search("writing|count", name) else TRUTH
