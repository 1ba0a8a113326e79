"""The cells of a table, as text, whichever way it was saved. Rows keep their numbers for messages."""

import csv
import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .. import limits
from ..files import decoding, read_bytes
from ..paths import PACKED
from ..problems import Fault, listed, reading
from ..text import tidy, whole_characters
from .columns import Found, Headings

HEADER_ROWS = 50  # how far down a header is looked for
BATCH_ROWS = 10_000
SAMPLE_ROWS = 100  # of each batch after the first, to see what the other columns hold
EMPTY = "it is empty, or has no rows below its header."
QUOTING = "Put each text in double quotes, and double the quotes inside it."
Batches = Iterable[pd.DataFrame]  # some rows at a time, since Python's objects take several times Arrow's memory


def read_columns(path: str | Path, columns: Sequence[str]) -> pd.DataFrame:
    """Return these `columns` of any table file as stripped text, indexed by "line" or "row", with no empty row."""
    with reading(path):
        return read_cells(Path(path).expanduser(), Headings(columns, (), {}), None)[0]


def read_cells(
    source: Path | pd.DataFrame, headings: Headings, encoding: str | None
) -> tuple[pd.DataFrame, Found, pd.DataFrame]:
    """Return the columns that `headings` finds, as `read_columns` does, their headings, and a sample of all columns."""
    parts: list[pd.DataFrame] = []
    samples = []
    for batch in _read_file(source, headings, encoding) if isinstance(source, Path) else [_numbered(source)]:
        samples.append(batch[: SAMPLE_ROWS if parts else BATCH_ROWS].copy())
        parts.append(pd.DataFrame({name: tidy(_as_text(batch[name])) for name in headings.find(batch).values()}))
    if not parts:
        raise Fault(EMPTY)
    whole = pd.concat(parts).fillna("")  # in JSON, each batch may have other headings
    found = headings.require(whole)
    cells = pd.DataFrame({name: whole[heading] for name, heading in found.items()})
    cells = cells[(cells != "").any(axis=1)]
    if cells.empty:
        raise Fault(EMPTY)
    return cells, found, pd.concat(samples)


def _read_file(path: Path, headings: Headings, encoding: str | None) -> Batches:
    suffix = Path(path.stem if path.suffix.lower() in PACKED else path).suffix.lower()
    if suffix in (".parquet", ".pq", ".xlsx", ".xlsm"):
        with reading(path, Exception):
            yield from (_read_workbook if "xls" in suffix else _read_parquet)(read_bytes(path), headings)
        return
    is_json = suffix in (".jsonl", ".ndjson", ".json", "")  # Reddit's dumps have names like RC_2015-01.bz2
    if not is_json and suffix not in (".csv", ".tsv", ".tab", ".txt"):
        raise Fault(
            "it is not a form that can be read. A release is a folder or .zip, and a table .csv, .tsv, .jsonl, "
            ".json, .parquet or .xlsx, perhaps with .gz, .bz2, .xz or .zst."
        )
    with decoding(read_bytes(path), encoding) as lines:
        yield from (_read_json if is_json else _read_delimited)(lines, headings)


def _read_delimited(lines: Iterator[str], headings: Headings) -> Batches:
    """Read CSV or TSV with the strict csv module. pandas and Arrow pass over a stray quote, and so merge rows."""
    csv.field_size_limit(limits.MAX_FILE_BYTES)
    top = list(islice(lines, HEADER_ROWS))
    # The header settles the delimiter, since the commas and quotes of the writings would mislead a sniffer.
    readings = [
        (next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)), above, delimiter)
        for above, line in enumerate(top, 1)
        for delimiter in ",\t;|"
        if line.strip()
    ]
    if not readings:
        return []
    header, above, delimiter = min(readings, key=lambda reading: len(headings.missing(reading[0])))
    header = list(map(str.strip, header))
    subject_at = header.index(headings.require(header)["subject"])
    while not header[-1]:
        header.pop()
    width = len(header)

    def rows() -> Iterator[tuple[int, tuple[str, ...]]]:
        reader = csv.reader(chain(top[above:], lines), delimiter=delimiter, skipinitialspace=True, strict=True)
        end = above
        try:
            for row in reader:
                start, end = end + 1, above + reader.line_num
                if len(row) != width and "".join(row[width:] or row).strip():
                    raise Fault(f"line {start}: expected {width} fields, as above. {QUOTING}")
                if end > start and _swallows_rows(row, delimiter, subject_at):
                    raise Fault(f"line {start}: a quote runs on over the rows below. {QUOTING}")
                if len(row) >= width:
                    yield start, tuple(row[:width])
        except csv.Error:
            raise Fault(f"line {end + 1}: a quote is left open, or is followed by text. {QUOTING}") from None

    return _in_batches(rows(), "line", header)


def _swallows_rows(row: list[str], delimiter: str, subject_at: int) -> bool:
    """Tell whether two stray quotes have made one `row` of several, so that each of its lines is a whole row."""
    lines = [line.split(delimiter) for line in delimiter.join(row).splitlines()]
    whole = len(lines) > 1 and all(len(line) == len(row) > subject_at for line in lines)
    # A writing may well have that many commas in each line, but will not repeat the subject.
    return whole and (delimiter == "\t" or lines[0][subject_at] == lines[1][subject_at] == row[subject_at])


def _read_json(lines: io.TextIOWrapper, headings: Headings) -> Batches:
    """Read JSON Lines or an array with the json module. pandas would round a long id, and drop half an emoji."""
    hook = _with_inner_fields if "." in "".join(headings.given.values()) else None
    parse = json.JSONDecoder(parse_int=str, parse_constant=lambda _: None, object_hook=hook).decode
    start, is_array = lines.tell(), lines.read(100_000).lstrip().startswith("[")
    lines.seek(start)
    unit = "row" if is_array else "line"

    def records() -> Iterator[tuple[int, dict]]:
        keys, number = None, 1
        try:
            for number, item in enumerate(parse(lines.read()) if is_array else lines, 1):
                if not is_array and item.isspace():
                    continue
                record: Any = item if is_array else parse(item.rstrip())
                if not "".join(record.keys()).isascii():
                    record = {whole_characters(key): cell for key, cell in record.items()}
                if keys != (keys := record.keys()) and "title" not in keys and headings.missing(keys)[:1] == ["text"]:
                    headings.require(keys, f"{unit} {number}")
                yield number, record
        except (json.JSONDecodeError, RecursionError, AttributeError) as error:
            place = f"line {number + error.lineno - 1}" if isinstance(error, json.JSONDecodeError) else f"row {number}"
            raise Fault(f"{place}: expected a JSON object on each line, or an array.") from None

    return _in_batches(records(), unit)


def _with_inner_fields(record: dict[str, Any]) -> dict[str, Any]:
    """Add the fields of the objects inside a JSON `record`, under names such as "author.id"."""
    for key, value in list(record.items()):
        if isinstance(value, dict):
            record |= {f"{key}.{field}": cell for field, cell in value.items()}
    return record


def _in_batches(rows: Iterator[tuple[int, Any]], unit: str, header: list | None = None) -> Batches:
    while batch := dict(islice(rows, BATCH_ROWS)):
        yield pd.DataFrame(list(batch.values()), pd.Index(batch, name=unit), header, dtype=object)


def _read_parquet(data: bytes, headings: Headings) -> Batches:
    file, rows, size = pq.ParquetFile(pa.BufferReader(data)), 0, 0
    wanted = headings.require(file.schema_arrow.names).values()
    # The other columns are only sampled, and may be large.
    first, rest = (file.iter_batches(BATCH_ROWS, columns=columns, use_threads=False) for columns in (None, wanted))
    for batch in chain(islice(first, 1), islice(rest, 1, None)):
        size += batch.nbytes
        limits.check_size(size, size)
        batch.validate(full=True)
        cells = batch.to_pandas(integer_object_nulls=True, ignore_metadata=True)
        for field in batch.schema:
            if field.type == pa.uuid():  # before version 26, Arrow hands pandas their bytes
                cells[field.name] = batch[field.name].to_pylist()
        yield _numbered(cells, rows)
        rows += len(batch)


def _read_workbook(data: bytes, headings: Headings) -> Batches:
    file = io.BytesIO(data)
    limits.check_size(sum(member.file_size for member in zipfile.ZipFile(file).infolist()), len(data))
    sheets = pd.read_excel(file, None, header=None, dtype=object, na_filter=False, engine="calamine")
    sheets = dict(enumerate(sheets.values(), 1))  # a sheet's name may be a person's id
    # A cover sheet is passed over, but not one with two rows of two cells, whatever its headings.
    tables = [name for name, sheet in sheets.items() if ((sheet != "").sum(axis=1) > 1).sum() > 1]
    if len(tables) > 1:
        raise Fault(
            f"it has a table in {listed('sheet', tables)}, counting from the left. "
            "Put all rows in one sheet, and any other table in a file of its own."
        )
    sheet = _numbered(sheets[min(tables, default=1)])
    if len(sheet):
        at = min(sheet.index[:HEADER_ROWS], key=lambda row: len(headings.missing(sheet.loc[row])))
        # pandas makes whole numbers into integers, which hides that a long one has been rounded.
        rows = sheet.loc[at + 1 :].map(lambda cell: _cell_text(float(cell)) if type(cell) is int else str(cell))
        yield rows.set_axis(sheet.loc[at], axis=1)


def _numbered(frame: pd.DataFrame, before: int = 0) -> pd.DataFrame:
    """Number the rows of a `frame`. A named index becomes a column."""
    if set(frame.index.names) - {None, *frame}:
        frame = frame.reset_index(allow_duplicates=True)
    return frame.set_axis(pd.RangeIndex(len(frame), name="row") + before + 1)


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "iubM" or pd.api.types.infer_dtype(column) in ("string", "empty"):
        with suppress(UnicodeError):  # Arrow is much faster, but refuses half an emoji
            text = pa.array(column, from_pandas=True).cast(pa.large_string()).fill_null("")
            return pd.Series(text, column.index, dtype="str")
    cells = column.astype(object)
    if (nested := cells.map(pd.api.types.is_list_like)).any():
        raise Fault(
            f"{listed(column.index.name, column.index[nested])}: expected one value, not a list or an object. "
            "Give each writing a row, as pandas' explode does. "
            'In JSON, name an inner field with the option columns (--columns): "subject=author.id".'
        )
    exact_below = 2**24 if column.dtype in ("float32", "Float32") else 1e15
    try:
        return cells.map(_cell_text, exact_below=exact_below).astype("str")
    except UnicodeDecodeError:
        raise Fault("a column holds bytes that are not UTF-8.") from None


def _cell_text(cell: object, exact_below: float = 1e15) -> str:
    """Return a single value as text, which is empty if the value is missing.

    A spreadsheet holds the id 7 as 7.0, so a whole float loses its point. From `exact_below` on, its last digits
    may have been rounded away, so it gets an exponent, by which a rounded id is known.
    """
    if pd.isna(cell):
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < exact_below else f"{cell:.16e}"
    return cell.decode() if isinstance(cell, bytes) else whole_characters(str(cell))
