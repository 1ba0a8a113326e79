"""The files of a folder or zip, and of the zips inside it, read in place."""

import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...support.errors import InputError
from .. import limits
from ..problems import reading

WANTED = (".xml", ".json", ".txt", ".zip")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Entry(NamedTuple):
    """A file's path, through any zips, its size unpacked, and a function that returns its bytes."""

    path: str
    size: int
    read: Callable[[], bytes]


def container(path: Path) -> Path:
    """Return the zip that `path` leads into, or else `path` itself."""
    return next((up for up in path.parents if up.suffix.lower() == ".zip" and up.is_file()), path)


def list_files(root: Path, opened: ExitStack) -> list[Entry]:
    """Return the files under `root`, which may be a folder inside a zip. They can be read until `opened` closes."""
    wanted = f"{root.as_posix()}/"
    entries: list[Entry] = []
    packed = unpacked = 0

    def add(entry: Entry, depth: int) -> None:
        nonlocal unpacked
        if not entry.path.startswith(wanted) and not wanted.startswith(f"{entry.path}/"):
            return
        is_zip = entry.path.lower().endswith(".zip")
        if depth or not is_zip:
            unpacked += entry.size
            limits.check_size(root, unpacked, packed)
        if not is_zip:
            limits.check_size(entry.path, entry.size, entry.size, limits.MAX_FILE_BYTES)
            entries.append(entry)
        elif depth == limits.MAX_ZIP_DEPTH:
            raise InputError(f"{entry.path} is nested beyond the limit of {limits.MAX_ZIP_DEPTH} zips.")
        else:
            with reading(entry.path, *ZIP_ERRORS):
                archive = opened.enter_context(zipfile.ZipFile(io.BytesIO(entry.read()) if depth else entry.path))
            for member in _members(entry.path, archive):
                add(member, depth + 1)
        _check_count(root, len(entries))

    for path in _walk(root) if root.is_dir() else [container(root)]:
        size = path.stat().st_size if path.exists() else 0
        packed += size
        add(Entry(path.as_posix(), size, path.read_bytes), depth=0)
    return entries


def _walk(root: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    seen, count = set(), 0
    for folder, folders, files in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(folder)
        if here.resolve() in seen:
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(name for name in folders if not _is_clutter(name))
        count += len(files) + 1
        _check_count(root, count)
        yield from (here / name for name in sorted(files) if name.lower().endswith(WANTED) and not _is_clutter(name))


def _members(where: str, archive: zipfile.ZipFile) -> Iterator[Entry]:
    def read(member: zipfile.ZipInfo) -> bytes:
        # Only these two methods can be unpacked a little at a time, and so within the limits.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{where} is compressed in a rare way. Unpack the zip first.")
        with archive.open(member) as file:
            return file.read(member.file_size + 1)  # bounds the memory even if that size is a lie

    for member in archive.infolist():
        names = [name for name in member.filename.replace("\\", "/").split("/") if name not in ("", ".", "..")]
        if member.filename.lower().endswith(WANTED) and not any(map(_is_clutter, names)):
            yield Entry("/".join([where, *names]), member.file_size, partial(read, member))


def _is_clutter(name: str) -> bool:
    return name == "__MACOSX" or name.startswith(".")


def _check_count(root: Path, files: int) -> None:
    if files > limits.MAX_FILES:
        raise InputError(f"{root} holds more than the limit of {limits.MAX_FILES:,} files.")
