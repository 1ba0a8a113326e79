"""The XML and text files of a folder or zip, and of the zips inside it, read in place."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from . import limits
from .problems import Problems, reading

WANTED = (".xml", ".txt", ".zip")
# Only these can be unpacked a little at a time, and so within the limits.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# zipfile raises RuntimeError for a password.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


def is_clutter(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name not in (".", ".."))


class ReleaseFiles:
    """Iterates over (path within the release, content). What is unreadable goes to `problems`."""

    def __init__(self, root: Path, problems: Problems) -> None:
        self.root, self.problems = root, problems
        self._files = self._bytes = self._packed = self._unpacked = 0

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        with reading(self.root):
            paths = self._walk() if self.root.is_dir() else {"": self.root}
        for name, path in paths.items():
            if not name or name.lower().endswith(".zip"):
                yield from self._unzip(name, path, depth=1)
            else:
                with self.problems.collect("unreadable"):
                    yield name, limits.read_bytes(path, limits.MAX_FILE_BYTES)

    def where(self, name: str) -> str:
        return f"{self.root}/{name}" if name else str(self.root)

    def _walk(self) -> dict[str, Path]:
        def report(error: OSError) -> None:
            self.problems.add("unreadable", f"{error.filename} cannot be read: {error.strerror}.")

        paths, seen = {}, set()
        for folder, folders, files in os.walk(self.root, onerror=report, followlinks=True):
            here = Path(folder)
            if (real := here.resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not is_clutter(name))
            prefix = "".join(f"{part}/" for part in here.relative_to(self.root).parts)
            size = 0
            for name in sorted(files):
                if name.lower().endswith(WANTED) and not is_clutter(name):
                    paths[prefix + name] = path = here / name
                    with self.problems.collect("unreadable"), reading(path):
                        size += path.stat().st_size
            self._count(len(files) + 1, size)
        return paths

    def _count(self, files: int, size: int) -> None:
        self._files += files
        self._bytes += size
        if self._files > limits.MAX_FILES:
            raise InputError(f"{self.root} holds more than the limit of {limits.MAX_FILES:,} files.")
        limits.check_size(self.root, self._bytes, limits.MAX_BYTES)

    def _unzip(self, name: str, source: Path | io.BytesIO, depth: int) -> Iterator[tuple[str, bytes]]:
        where = self.where(name)
        if depth > limits.MAX_ZIP_DEPTH:
            raise InputError(f"{where} is nested beyond the limit of {limits.MAX_ZIP_DEPTH} zips.")
        try:
            archive = zipfile.ZipFile(source)
        except ZIP_ERRORS:
            self.problems.add("zip", f"{where} is not a zip file, or is damaged, cut short or unreadable.")
            return
        with archive:
            members = {member: member.filename.replace("\\", "/") for member in archive.infolist()}
            members = {
                member: f"{name}/{inner}" if name else inner
                for member, inner in members.items()
                if inner.lower().endswith(WANTED) and not any(map(is_clutter, inner.split("/")))
            }
            if isinstance(source, Path):
                self._packed += source.stat().st_size
            self._check(members, len(archive.infolist()))
            for member, inner in members.items():
                try:
                    with archive.open(member) as file:
                        # Asking for the declared size bounds the memory even if that size is a lie.
                        data = file.read(member.file_size + 1)
                except ZIP_ERRORS:
                    self.problems.add("zip", f"{self.where(inner)} is damaged, or needs a password.")
                    continue
                if inner.lower().endswith(".zip"):
                    yield from self._unzip(inner, io.BytesIO(data), depth + 1)
                else:
                    yield inner, data

    def _check(self, members: dict[zipfile.ZipInfo, str], files: int) -> None:
        """Refuse by the declared sizes, before anything is unpacked."""
        size = sum(member.file_size for member in members)
        self._count(files, size)
        self._unpacked += size
        limits.check_ratio(self.root, self._packed, self._unpacked)
        for member, name in members.items():
            if member.compress_type not in METHODS:
                raise InputError(f"{self.where(name)} is compressed in a rare way. Unpack the zip first.")
            limits.check_ratio(self.where(name), member.compress_size, member.file_size)
            if not name.lower().endswith(".zip"):
                limits.check_size(self.where(name), member.file_size, limits.MAX_FILE_BYTES)
