"""CSV and TSV. pandas and Arrow pass over a stray quote, and so merge rows: the csv module is strict."""

import csv
from collections.abc import Iterator
from itertools import chain, islice

import pandas as pd

from ...support.errors import InputError
from .. import limits
from ..text import as_column
from .headings import HEADER_ROWS, Headings

BATCH_ROWS = 20_000
FIX = "Put each text in double quotes, and double the quotes inside it."


def read_delimited(where: str, lines: Iterator[str], headings: Headings) -> pd.DataFrame:
    """Return the wanted columns of a file's `lines`, indexed by the line on which each row starts."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))
    top = list(islice(lines, HEADER_ROWS))
    # The header settles the delimiter, since the commas and quotes of the writings would mislead a sniffer.
    readings = {
        (above, delimiter): next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
        for above, line in enumerate(top, 1)
        for delimiter in ",\t;|"
    }
    above, delimiter = min(readings, key=lambda key: len(headings.missing(readings[key])))
    header = readings[above, delimiter]
    places = headings.find(where, header)
    batches = []
    for starts, cells in _batches(where, chain(top[above:], lines), above, delimiter, header, places["subject"]):
        columns = {name: as_column(cells[at :: len(header)]) for name, at in places.items()}
        batches.append(pd.DataFrame(columns).set_axis(pd.Index(starts, dtype="int64", name="line")))
    return pd.concat(batches)


def _batches(
    where: str, lines: Iterator[str], above: int, delimiter: str, header: list[str], subject_at: int
) -> Iterator[tuple[list[int], list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    width, headed = len(header), max(at for at, heading in enumerate(header, 1) if heading.strip())
    starts: list[int] = []
    cells: list[str] = []
    line = above + 1
    try:
        for row in reader:
            if len(row) != width:
                if "".join(row if len(row) < headed else row[headed:]).strip():
                    raise InputError(f"{where}, line {line}: expected {headed} fields, as in the header. {FIX}")
                row = [*row, *[""] * width][:width]
            starts.append(line)
            cells += row
            line = above + reader.line_num + 1
            if line > starts[-1] + 1 and _swallows_rows(row, delimiter, subject_at):
                raise InputError(f"{where}, line {starts[-1]}: a quote runs on over the rows below. {FIX}")
            if len(starts) == BATCH_ROWS:
                yield starts, cells
                starts, cells = [], []
    except csv.Error:
        raise InputError(f"{where}, line {line}: a quote is left open, or is followed by text. {FIX}") from None
    yield starts, cells


def _swallows_rows(row: list[str], delimiter: str, subject_at: int) -> bool:
    """Two stray quotes make one row of several, each of whose lines is a whole row by itself."""
    lines = [line.split(delimiter) for line in delimiter.join(row).splitlines()]
    whole = len(lines) > 1 and all(len(line) == len(row) for line in lines)
    # A writing may well have that many commas in each line, but will not repeat the subject.
    return whole and (delimiter == "\t" or lines[0][subject_at] == lines[1][subject_at] == row[subject_at])
