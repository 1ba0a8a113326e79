"""Limits far above real use, so that a wrong path or a zip bomb is refused quickly."""

from pathlib import Path

from ..errors import InputError
from .problems import reading

MAX_BYTES = 8 * 2**30
MAX_FILE_BYTES = 256 * 2**20
MAX_FILES = 1_000_000
MAX_ZIP_DEPTH = 3
# Text shrinks about 4 times in a zip, and repetitive XML about 30 times. Small files are exempt.
MAX_ZIP_RATIO = 300
SMALL_BYTES = 16 * 2**20


def check_size(name: Path | str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} holds more than the limit of {limit / 2**20:,.0f} MB.")


def check_ratio(name: Path | str, packed: int, unpacked: int) -> None:
    if unpacked > max(SMALL_BYTES, MAX_ZIP_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_ZIP_RATIO} times its size, as a zip bomb does."
        )


def read_bytes(path: Path, limit: int) -> bytes:
    with reading(path):
        check_size(path, path.stat().st_size, limit)
        return path.read_bytes()
