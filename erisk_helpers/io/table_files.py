"""The cells of a table, as text, whichever way it was saved. Rows keep their numbers for messages."""

import csv
import io
import json
import logging
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from . import limits
from .headings import COLUMNS, Headings
from .problems import Problems, listed, option, reading

HEADER_ROWS = 50
BATCH_ROWS = 20_000
PLAIN = {str, type(None)}
# Left to choose among all encodings, a detector mistakes a few accents for those of another alphabet.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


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
    frames: list[pd.DataFrame] = []
    while (batch := list(islice(rows, BATCH_ROWS))) or not frames:
        index = pd.Index([number for number, _ in batch], dtype="int64", name=unit)
        try:
            columns = {name: pd.array([row[at] for _, row in batch], "str") for name, at in places.items()}
        except UnicodeEncodeError as error:
            number = next(number for number, row in batch if error.object in row)
            raise InputError(f"{where}, {unit} {number}: not valid Unicode, as half an emoji is.") from None
        frames.append(pd.DataFrame(columns, index=index))
    return pd.concat(frames)


def _open_text(path: Path, encoding: str | None) -> io.TextIOWrapper:
    data = path.read_bytes()
    if not encoding:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(
                f"{path} is not text, or has NUL or control characters. If it is text, set {option('encoding')}."
            )
        if encoding.lower() == "windows-1252":
            logging.getLogger(__name__).warning(
                f"{path} is not UTF-8, and was read as Windows-1252. If it is not, set {option('encoding')}."
            )
    fix = f"Save it as UTF-8, or set {option('encoding')}."
    try:
        data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}, line {line}: the text is not in the encoding {encoding}. {fix}") from None
    except LookupError:
        raise InputError(
            f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252."
        ) from None
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def _read_csv(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    file = _open_text(path, encoding)
    top = [line.lstrip("\ufeff") for line in islice(file, HEADER_ROWS)]
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FILE_BYTES))
    delimiters = [_delimiter(line) for line in top]
    rows = [
        next(csv.reader([a], delimiter=b, skipinitialspace=True))
        for a, b in zip(top, delimiters, strict=True)
    ]
    start = headings.header_row(rows)
    places = headings.find(str(path), rows[start] if rows else [])
    lines = chain(top[start + 1 :], file)
    return _batches(_csv_rows(path, lines, delimiters[start], rows[start], start + 1), places, path, "line")


def _delimiter(line: str) -> str:
    """Only headings are sniffed, since the commas and quotes of the writings mislead a sniffer."""
    try:
        return csv.Sniffer().sniff(line[:2000].strip("\r\n"), delimiters=",;\t|").delimiter
    except csv.Error:
        return ","


def _csv_rows(
    path: Path, lines: Iterable[str], delimiter: str, header: list[str], above: int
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
                if "".join(row).strip() and (len(row) < needed or "".join(row[width:]).strip()):
                    ragged.append(line)
                row = [*row, *[""] * width][:width]
            if following > line + 1 and _swallows_rows(row, delimiter, needed):
                problems.add("quote", f"{path}, line {line}: a quote runs on over the rows below. {fix}")
            yield line, row
            line = following
    except csv.Error:
        problems.add("quote", f"{path}, line {line}: a quote is left open, or is followed by text. {fix}")
    if ragged:
        where = listed("line", ragged)
        problems.add("ragged", f"{path}, {where}: expected {needed} fields, as in the header. {fix}")
    problems.raise_any()


def _swallows_rows(row: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotes make one cell of the rows between them. Such a cell repeats its neighbours."""
    neighbours = {cell for cell in row if cell}
    return any(
        cell.count(delimiter) >= width - 1
        and any(delimiter in line and neighbours & set(line.split(delimiter)) for line in cell.splitlines())
        for cell in row
        if "\n" in cell or "\r" in cell
    )


def _read_json_lines(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    decode = json.JSONDecoder(parse_constant=lambda _: None).decode
    keys_of: dict[tuple[str, ...], list[str | None]] = {}
    problems = Problems()

    def rows() -> Iterator[tuple[int, list[str | None]]]:
        for number, line in enumerate(_open_text(path, encoding), 1):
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
            row = [record.get(key) for key in keys_of[keys]]
            if not PLAIN.issuperset(map(type, row)):
                if any(isinstance(cell, list | dict) for cell in row):
                    problems.add(
                        "nested", f"{path}, line {number}: expected one writing, not a list or object."
                    )
                row = [_text(cell) for cell in row]
            yield number, row

    cells = _batches(rows(), {name: at for at, name in enumerate(COLUMNS)}, path, "line")
    problems.raise_any()
    return cells


def _read_parquet(path: Path, headings: Headings, encoding: str | None) -> pd.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            limits.check_size(path, sum(group.total_byte_size for group in groups), limits.MAX_BYTES)
            frame = file.read().to_pandas(integer_object_nulls=True)
    except pa.ArrowException:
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
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names
        }
    except (zipfile.BadZipFile, CalamineError):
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
    body = (
        (number, [_text(cell) for cell in row]) for number, row in enumerate(rows[start + 1 :], start + 2)
    )
    return _batches(body, places, path, "row")


READERS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _read_csv),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], _read_json_lines),
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm"], _read_xlsx),
}
