"""The cells of a table, as text, whichever way it was saved. Rows keep their numbers for messages."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from . import limits
from .cells import to_arrow
from .csv_rows import read_rows
from .decoding import open_text
from .headings import COLUMNS, HEADER_ROWS, Headings
from .problems import Problems, listed, reading

BATCH_ROWS = 500
NESTED = "expected one value in each column, not a list or an object. Give each writing its own row."
PLAIN = {str, type(None)}


def read_cells(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    """The columns that we know, under our names. The index is named "line" or "row"."""
    with reading(path):
        limits.check_size(path, path.stat().st_size, limits.MAX_BYTES)
        if path.stat().st_size == 0:
            raise InputError(f"{path} is empty.")
        return READERS[path.suffix.lower()](path, headings, encoding)


def frame_cells(frame: pd.DataFrame, where: str, headings: Headings) -> pd.DataFrame:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = {}
    for name, at in headings.find(where, list(frame.columns)).items():
        column = frame.iloc[:, at].set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
        columns[name] = _text_column(column, where)
    return pd.DataFrame(columns)


def _text_column(column: pd.Series, where: str) -> pd.Series:
    if isinstance(column.dtype, pd.StringDtype) or column.dtype.kind in "iubM":
        return column.astype("str")
    if (nested := column.astype(object).map(pd.api.types.is_list_like)).any():
        raise InputError(f"{where}, {listed('row', column.index[nested])}: {NESTED}")
    cells = column.astype(object).where(column.notna(), None)
    return _batches(((row, [_text(cell)]) for row, cell in cells.items()), {"": 0}, where, "row")[""]


def _text(cell: Any) -> str | None:
    """A spreadsheet holds the id 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape")
    return None if cell is None else str(cell)


def _batches(
    rows: Iterator[tuple[int, Sequence[str | None]]], places: Mapping[str, int], where: Path | str, unit: str
) -> pd.DataFrame:
    """Hand the text to Arrow a batch at a time, since Python strings take several times the memory."""
    numbers: list[int] = []
    parts: dict[str, list[pa.Array]] = {name: [] for name in places}
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers += [number for number, _ in batch]
        try:
            for name, at in places.items():
                parts[name].append(to_arrow([row[at] for _, row in batch]))
        except UnicodeEncodeError as error:
            number = next(number for number, row in batch if error.object in row)
            raise InputError(f"{where}, {unit} {number}: not valid Unicode, as half an emoji is.") from None
    columns = {name: pa.chunked_array(arrays, pa.large_string()) for name, arrays in parts.items()}
    return pa.table(columns).to_pandas().set_axis(pd.Index(numbers, dtype="int64", name=unit))


def _read_csv(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    places, rows = read_rows(path, open_text(path, encoding), headings)
    return _batches(rows, places, path, "line")


def _read_json_lines(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    decode = json.JSONDecoder(parse_int=str, parse_constant=lambda _: None).decode
    keys_of: dict[tuple[str, ...], list[str | None]] = {}
    problems = Problems()

    def rows() -> Iterator[tuple[int, list[str | None]]]:
        for number, line in enumerate(open_text(path, encoding), 1):
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            try:
                record = decode(line)
                keys = tuple(record.keys())
            except (ValueError, AttributeError, RecursionError):
                problems.add("json", f"{path}, line {number}: expected one whole JSON object on each line.")
                continue
            if keys not in keys_of:
                try:
                    found = headings.find(f"{path}, line {number}", keys, strict=not keys_of)
                except InputError as error:
                    problems.add("keys", *error.problems)
                    continue
                keys_of[keys] = [keys[found[name]] if name in found else None for name in COLUMNS]
            row = list(map(record.get, keys_of[keys]))
            if not PLAIN.issuperset(map(type, row)):
                if any(isinstance(cell, list | dict) for cell in row):
                    problems.add("nested", f"{path}, line {number}: {NESTED}")
                row = [_text(cell) for cell in row]
            yield number, row

    cells = _batches(rows(), {name: at for at, name in enumerate(COLUMNS)}, path, "line")
    problems.raise_any()
    return cells


def _read_parquet(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_size(path, sum(group.total_byte_size for group in groups), limits.MAX_BYTES)
            table = file.read()
        table.validate(full=True)
        frame = table.to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, UnicodeError, json.JSONDecodeError):
        raise InputError(f"{path} is not a Parquet file, or is damaged.") from None
    return frame_cells(frame, str(path), headings)


def _read_xlsx(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check_size(path, size, limits.MAX_BYTES)
        limits.check_ratio(path, path.stat().st_size, size)
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names}
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError, CalamineError):
        raise InputError(f"{path} is not an xlsx file, or is damaged or has a password.") from None
    starts = {name: headings.header_row(rows[:HEADER_ROWS]) for name, rows in sheets.items() if rows}
    if not starts:
        raise InputError(f"{path} is empty.")
    tables = [name for name, start in starts.items() if headings.is_header(sheets[name][start])]
    if len(tables) > 1:
        raise InputError(f"{path} has writings in {listed('sheet', tables)}. Put them all in one sheet.")
    sheet = (tables or list(starts))[0]
    rows, start = sheets[sheet], starts[sheet]
    places = headings.find(str(path), rows[start])
    body = ((number, [_text(cell) for cell in row]) for number, row in enumerate(rows[start + 1 :], start + 2))
    return _batches(body, places, path, "row")


READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _read_csv),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _read_json_lines),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm"], _read_xlsx),
}
