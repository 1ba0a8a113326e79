"""The rows of a CSV or TSV file. A row that may have been cut or merged is refused, never mended."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from . import limits
from .headings import HEADER_ROWS, Headings
from .problems import Problems, listed


def read_rows(
    path: Path, file: Iterator[str], headings: Headings
) -> tuple[dict[str, int], Iterator[tuple[int, list[str]]]]:
    """Each column's place, and the rows below the header, each with the line on which it starts."""
    top = [line.lstrip("\ufeff") for line in islice(file, HEADER_ROWS)]
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))
    delimiters = [_delimiter(line) for line in top]
    rows = [next(csv.reader([a], delimiter=b, skipinitialspace=True)) for a, b in zip(top, delimiters, strict=True)]
    start = headings.header_row(rows)
    places = headings.find(str(path), rows[start] if rows else [])
    body = _csv_rows(path, chain(top[start + 1 :], file), delimiters[start], rows[start], start + 1, places["subject"])
    return places, body


def _delimiter(line: str) -> str:
    """Only headings are sniffed, since the commas and quotes of the writings mislead a sniffer."""
    try:
        return csv.Sniffer().sniff(line[:2000].strip("\r\n"), delimiters=",;\t|").delimiter
    except csv.Error:
        return ","


def _csv_rows(
    path: Path, lines: Iterable[str], delimiter: str, header: list[str], above: int, subject_at: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width = len(header)
    needed = max(at for at, heading in enumerate(header, 1) if heading.strip())
    problems, ragged, line = Problems(), [], above + 1
    fix = "Put each text in double quotes, and double the quotes inside it."
    try:
        for row in reader:
            following = above + reader.line_num + 1
            if len(row) != width:
                if "".join(row).strip() and (len(row) < needed or "".join(row[needed:]).strip()):
                    ragged.append(line)
                row = [*row, *[""] * width][:width]
            if following > line + 1 and _swallows_rows(row, delimiter, subject_at):
                problems.add("quote", f"{path}, line {line}: a quote runs on over the rows below. {fix}")
            yield line, row
            line = following
    except csv.Error:
        problems.add("quote", f"{path}, line {line}: a quote is left open, or is followed by text. {fix}")
    if ragged:
        where = listed("line", ragged)
        problems.add("ragged", f"{path}, {where}: expected {needed} fields, as in the header. {fix}")
    problems.raise_any()


def _swallows_rows(row: list[str], delimiter: str, subject_at: int) -> bool:
    """Two stray quotes make one row of several, each of whose lines is a whole row by itself."""
    lines = [line.split(delimiter) for line in delimiter.join(row).splitlines()]
    whole = len(lines) > 1 and all(len(line) == len(row) for line in lines)
    # A writing may well have that many commas in each line, but will not repeat the subject.
    return whole and (delimiter == "\t" or lines[0][subject_at] == lines[1][subject_at] == row[subject_at])
