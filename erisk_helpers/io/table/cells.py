"""The cells of a table, as text, whichever way it was saved. Rows keep their numbers for messages."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from ...support.errors import InputError
from .. import limits
from ..decoding import decode
from ..problems import listed, reading
from ..text import as_column, tidy
from .delimited import BATCH_ROWS, read_delimited
from .headings import HEADER_ROWS, Headings
from .unpacking import PACKED, unpack

DELIMITED, JSON = (".csv", ".tsv", ".tab", ".txt"), (".jsonl", ".ndjson", ".json")
# pandas would round a long id, and drop half an emoji.
parse_json = json.JSONDecoder(parse_int=str, parse_constant=lambda _: None).decode


def read_columns(path: str | Path, columns: Sequence[str], encoding: str | None = None) -> pd.DataFrame:
    """Return these `columns` of any table file as stripped text, indexed by "line" or "row", with no empty row."""
    with reading(path):
        return read_cells(Path(path).expanduser(), str(path), Headings(columns, (), {}), encoding)


def read_cells(source: Path | pd.DataFrame, where: str, headings: Headings, encoding: str | None) -> pd.DataFrame:
    """Return the columns that `headings` finds in a file or DataFrame, as `read_columns` does."""
    if isinstance(source, Path):
        cells = _read_file(source, where, headings, encoding)
    else:
        if any(name is not None and name not in source.columns for name in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        cells = _pick(source.set_axis(pd.RangeIndex(1, len(source) + 1, name="row")), where, headings)
    cells = pd.DataFrame({name: tidy(column) for name, column in cells.items()})
    filled = (cells != "").any(axis=1)
    if not filled.any():
        raise InputError(f"{where} has no rows below its header.")
    return cells if filled.all() else cells[filled]


def _read_file(path: Path, where: str, headings: Headings, encoding: str | None) -> pd.DataFrame:
    suffix = Path(path.stem if path.suffix.lower() in PACKED else path).suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_parquet(unpack(path), where, headings)
    if suffix in (".xlsx", ".xlsm"):
        return _read_workbook(unpack(path), where, headings)
    if suffix not in (*DELIMITED, *JSON) and (suffix or path.suffix.lower() != ".zst"):  # Reddit's dumps say no more
        forms = f".csv, .tsv, .jsonl, .json, .parquet or .xlsx, perhaps with {', '.join(PACKED)}"
        raise InputError(f"{where} is not a form that can be read. A release is a folder or .zip, and a table {forms}.")
    data = decode(where, unpack(path), encoding).encode()
    if not data or data.isspace():
        raise InputError(f"{where} is empty.")
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    if suffix in DELIMITED:
        return read_delimited(where, lines, headings)
    if data[:1000].lstrip().startswith(b"["):
        return _read_records(enumerate(_parse(lines.read(), where, 1), 1), where, "row", headings)
    records = ((number, _parse(line, where, number)) for number, line in enumerate(lines, 1) if not line.isspace())
    return _read_records(records, where, "line", headings)


def _parse(text: str, where: str, line: int) -> Any:
    try:
        return parse_json(text.rstrip())
    except (json.JSONDecodeError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise InputError(f"{where}, line {line}: expected one whole JSON object on each line, or an array.") from None


def _read_records(records: Iterator[tuple[int, dict]], where: str, unit: str, headings: Headings) -> pd.DataFrame:
    """Hand the text to Arrow a batch at a time, since Python's objects take several times the memory."""
    batches = [pd.DataFrame()]
    while batch := dict(islice(records, BATCH_ROWS)):
        if others := [number for number, record in batch.items() if not isinstance(record, dict)]:
            raise InputError(f"{where}, {listed(unit, others)}: expected a JSON object.")
        for keys, number in dict(zip(map(tuple, batch.values()), batch, strict=True)).items():
            if "text" in headings.missing(keys) and "title" not in keys:
                headings.find(f"{where}, {unit} {number}", keys)
        frame = pd.DataFrame(list(batch.values()), pd.Index(list(batch), name=unit), dtype=object)
        batches.append(pd.DataFrame({key: _as_text(frame[key], where) for key in headings.among(frame)}, frame.index))
    return _pick(pd.concat(batches).rename_axis(unit), where, headings)


def _read_parquet(data: bytes, where: str, headings: Headings) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with reading(where, pa.ArrowException, ValueError):
        file = pq.ParquetFile(pa.BufferReader(data))
        headings.find(where, file.schema_arrow.names)
        batches, size = [], 0
        for batch in file.iter_batches(BATCH_ROWS, columns=headings.among(file.schema_arrow.names), use_threads=False):
            size += batch.nbytes
            limits.check_size(where, size, size)
            batch.validate(full=True)
            batches.append(batch)
        if not batches:
            raise InputError(f"{where} has no rows below its header.")
        frame = pa.Table.from_batches(batches).to_pandas(integer_object_nulls=True, ignore_metadata=True)
    return _pick(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")), where, headings)


def _read_workbook(data: bytes, where: str, headings: Headings) -> pd.DataFrame:
    from python_calamine import CalamineError

    with reading(where, zipfile.BadZipFile, NotImplementedError, ValueError, CalamineError):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.check_size(where, sum(member.file_size for member in members), len(data))
        sheets = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine")
    tops = {(name, at): row for name, sheet in sheets.items() for at, row in sheet.head(HEADER_ROWS).iterrows()}
    if len(tables := {name for (name, _), row in tops.items() if not headings.missing(row)}) > 1:
        raise InputError(f"{where} has a table in {listed('sheet', sorted(tables))}. Put all rows in one sheet.")
    if not tops:
        raise InputError(f"{where} is empty.")
    name, at = min(tops, key=lambda key: len(headings.missing(tops[key])))
    body = sheets[name].iloc[at + 1 :].set_axis(list(tops[name, at]), axis=1)
    return _pick(body.set_axis(body.index.rename("row") + 1), where, headings)


def _pick(frame: pd.DataFrame, where: str, headings: Headings) -> pd.DataFrame:
    places = headings.find(where, list(frame.columns))
    return pd.DataFrame({name: _as_text(frame.iloc[:, at], where) for name, at in places.items()})


def _as_text(column: pd.Series, where: str) -> pd.Series:
    if column.dtype.kind in "iubM":
        column = pd.Series(pa.array(column).cast(pa.large_string()), column.index, dtype="str")
    if column.dtype == "str":
        return column.fillna("")
    cells = column.astype(object)
    if pd.api.types.infer_dtype(cells) != "string" and (nested := cells.map(pd.api.types.is_list_like)).any():
        rows = listed(column.index.name, column.index[nested])
        raise InputError(f"{where}, {rows}: expected one value, not a list or an object. Give each writing a row.")
    with reading(where, UnicodeDecodeError):
        return as_column(cells.tolist()).set_axis(column.index)
