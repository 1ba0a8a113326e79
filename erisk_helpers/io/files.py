"""Read a file, or the files of a folder or zip, within the limits, and decode them. Nothing is unpacked to disk."""

import codecs
import io
import json
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from ..errors import InputError
from . import limits
from .paths import on_disk
from .problems import Fault, reading

WANTED = (".xml", ".json", ".txt", ".zip")
CLUTTER = re.compile(r"(^|/)(\.|__MACOSX(/|$))")


def read_bytes(path: Path) -> bytes:
    """Return what the file at `path` holds, unpacked if it is compressed. Reading stops once it is past a limit."""
    content = io.BytesIO()
    with reading(path, Exception), xopen(path, "rb", threads=0) as file:
        packed = path.stat().st_size
        limits.check_size(packed, packed)
        while content.write(file.read(2**22)):
            limits.check_size(content.tell(), packed)
    return content.getvalue()


@contextmanager
def decoding(data: bytes, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """Open `data` as text, in Unicode or in `encoding`. Anything else is refused, naming the line."""
    try:
        is_open = codecs.lookup(encoding or "utf-16").name in ("utf-16", "utf-32")  # these say nothing of byte order
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data) if is_open else encoding)
    except LookupError:
        raise InputError(
            f"{encoding!r} is not an encoding. Set the option encoding (--encoding) to one, as cp1252."
        ) from None
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeDecodeError as error:
        place = text.buffer.tell() - len(error.object) + error.start  # the error holds only the last piece read
        line = data.count(b"\n", 0, place) + 1
        raise Fault(
            f"line {line}: the text is not in {encoding or 'Unicode'}. "
            "Save it as UTF-8, or name a corpus table's encoding with the option encoding (--encoding), as cp1252."
        ) from None


class Entry(NamedTuple):
    """A file's path, through any zips, its size unpacked, and a function that opens it."""

    path: str
    size: int
    open: Callable

    def is_a(self, suffix: str) -> bool:
        """Tell whether the file's name ends in this `suffix`, in any letter case."""
        return self.path.lower().endswith(suffix)

    def read(self) -> bytes:
        """Return the file's bytes, and no more than it says that it has."""
        with reading(self.path, Exception), self.open() as file:
            return file.read(self.size + 1)


def list_files(root: Path) -> list[Entry]:
    """Return the files under `root`, which may be a folder inside a zip. A zip past the limits is not unpacked."""
    inside, top = f"{root.as_posix()}/", on_disk(root) or root
    paths = list(islice(_walk(top.as_posix()), limits.MAX_FILES + 1)) if top.is_dir() else [top.as_posix()]
    wanted = (path for path in paths if path.lower().endswith(WANTED))
    files = [Entry(path, os.path.getsize(path), partial(open, path, "rb")) for path in wanted]  # noqa: PTH202 - quicker
    packed = sum(entry.size for entry in files)
    for depth in range(limits.MAX_ZIP_DEPTH):
        found = (member for entry in files for member in (_members(entry, depth) if entry.is_a(".zip") else [entry]))
        files = [entry for entry in found if entry.path.startswith(inside) or inside.startswith(f"{entry.path}/")]
        if max(len(paths), len(files)) > limits.MAX_FILES:
            raise Fault(f"it holds more than the limit of {limits.MAX_FILES:,} files.")
        limits.check_size(sum(entry.size for entry in files), packed)
    for entry in files:
        if entry.is_a(".zip"):
            raise InputError(f"{entry.path} is nested beyond the limit of {limits.MAX_ZIP_DEPTH} zips.")
        if entry.size > limits.MAX_FILE_BYTES:
            raise InputError(f"{entry.path} holds more than the limit of {limits.MAX_FILE_BYTES // limits.MB} MB.")
        # A disk that is asked for one small file at a time takes twice as long.
        with suppress(AttributeError, OSError), open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123 - quicker
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)
    return sorted(files, key=lambda entry: entry.path)


def _walk(folder: str) -> Iterator[str]:
    """Yield the files under `folder`. Unlike `glob`, this does not pass over a folder that cannot be read."""
    for item in list(os.scandir(folder)):
        if not CLUTTER.match(item.name):
            path = f"{folder}/{item.name}"
            yield from _walk(path) if item.is_dir() else [path]


def _members(entry: Entry, depth: int) -> Iterator[Entry]:
    """Yield the files of a zip, which lies inside `depth` others."""
    with reading(entry.path, Exception):
        archive = zipfile.ZipFile(io.BytesIO(entry.read()) if depth else entry.path)
    for member in archive.infolist():
        name = "/".join(part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".", ".."))
        if member.filename.lower().endswith(WANTED) and not CLUTTER.search(name):
            # Only these two methods can be unpacked a little at a time, and so within the limits.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{entry.path} is compressed in a rare way. Unpack the zip first.")
            yield Entry(f"{entry.path}/{name}", member.file_size, partial(archive.open, member))
