"""Read a file, or the files of a folder or zip, within the limits, and decode them. Nothing is unpacked to disk."""

import codecs
import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from xopen import xopen

from ..checks import InputError
from . import limits
from .paths import on_disk
from .problems import option, reading

WANTED = (".xml", ".json", ".txt", ".zip")
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX(/|$))")


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """Return what the file at `path` holds, unpacked if it is compressed. Reading stops once it is past a limit."""
    content = io.BytesIO()
    with reading(path, Exception), xopen(path, "rb", threads=0) as file:
        packed = path.stat().st_size
        limits.check_size(path, packed, packed, limit)
        while content.write(file.read(2**22)):
            limits.check_size(path, content.tell(), packed, limit)
    return content.getvalue()


@contextmanager
def decoding(where: Path | str, data: bytes, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """Open `data` as text, in Unicode or in `encoding`. Anything else is refused, naming `where` and the line."""
    try:
        is_open = codecs.lookup(encoding or "utf-16").name in ("utf-16", "utf-32")  # these say nothing of byte order
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data) if is_open else encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252.") from None
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError as error:
        # The error holds only the last piece that was read.
        place = text.buffer.tell() - len(getattr(error, "object", b"")) + getattr(error, "start", 0)
        line = data.count(b"\n", 0, place) + 1
        fix = f"Save it as UTF-8, or name a corpus table's encoding with {option('encoding')}, as cp1252."
        raise InputError(f"{where}, line {line}: the text is not in {encoding or 'Unicode'}. {fix}") from None


def decode(where: Path | str, data: bytes) -> str:
    """Return all of `data`, which must be Unicode, as `decoding` reads it."""
    with decoding(where, data) as text:
        return text.read()


class Entry(NamedTuple):
    """A file's path, through any zips, its size unpacked, and a function that opens it."""

    path: str
    size: int
    open: Any

    def read(self) -> bytes:
        """Return the file's bytes, and no more than it says that it has."""
        with reading(self.path, Exception), self.open() as file:
            return file.read(self.size + 1)


def list_files(root: Path) -> list[Entry]:
    """Return the files under `root`, which may be a folder inside a zip. A zip past the limits is not unpacked."""
    inside, top = f"{root.as_posix()}/", on_disk(root) or root
    paths = list(islice(_walk(top.as_posix()), limits.MAX_FILES + 1)) if top.is_dir() else [top.as_posix()]
    wanted = (path for path in paths if path.lower().endswith(WANTED))
    found = [Entry(path, os.path.getsize(path), partial(open, path, "rb")) for path in wanted]  # noqa: PTH202 - quicker
    files, packed = [], sum(entry.size for entry in found)
    for depth in range(limits.MAX_ZIP_DEPTH + 1):
        found = [entry for entry in found if entry.path.startswith(inside) or inside.startswith(f"{entry.path}/")]
        zips = [entry for entry in found if entry.path.lower().endswith(".zip")]
        files += [entry for entry in found if not entry.path.lower().endswith(".zip")]
        if max(len(paths), len(files) + len(zips)) > limits.MAX_FILES:
            raise InputError(f"{root} holds more than the limit of {limits.MAX_FILES:,} files.")
        limits.check_size(root, sum(entry.size for entry in (files + zips if depth else files)), packed)
        if zips and depth == limits.MAX_ZIP_DEPTH:
            raise InputError(f"{zips[0].path} is nested beyond the limit of {limits.MAX_ZIP_DEPTH} zips.")
        found = [member for entry in zips for member in _members(entry, nested=depth > 0)]
    if largest := max(files, key=lambda entry: entry.size, default=None):
        limits.check_size(largest.path, largest.size, largest.size, limits.MAX_FILE_BYTES)
    for entry in files:  # a disk that is asked for one small file at a time takes twice as long
        with suppress(AttributeError, OSError), open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123 - quicker
            os.posix_fadvise(file.fileno(), 0, entry.size, os.POSIX_FADV_WILLNEED)
    return sorted(files, key=lambda entry: entry.path)


def _walk(folder: str) -> Iterator[str]:
    """Yield the files under `folder`. Unlike `glob`, this does not pass over a folder that cannot be read."""
    for item in list(os.scandir(folder)):
        if not CLUTTER.match(item.name):
            yield from _walk(f"{folder}/{item.name}") if item.is_dir() else [f"{folder}/{item.name}"]


def _members(entry: Entry, nested: bool) -> Iterator[Entry]:
    with reading(entry.path, Exception):
        archive = zipfile.ZipFile(io.BytesIO(entry.read()) if nested else entry.path)
    for member in archive.infolist():
        name = "/".join(part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        if member.filename.lower().endswith(WANTED) and not CLUTTER.search(name):
            # Only these two methods can be unpacked a little at a time, and so within the limits.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{entry.path} is compressed in a rare way. Unpack the zip first.")
            yield Entry(f"{entry.path}/{name}", member.file_size, partial(archive.open, member))
