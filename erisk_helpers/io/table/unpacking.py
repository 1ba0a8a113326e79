"""A file's bytes, unpacked if it is compressed, and within the limits."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import zstandard

from .. import limits
from ..problems import reading

OPENERS: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PACKED = (*OPENERS, ".zst")


def unpack(path: Path) -> bytes:
    """Return what the file at `path` holds. Unpacking stops as soon as that is past a limit."""
    content = io.BytesIO()
    with reading(path, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError):
        packed = path.stat().st_size
        limits.check_size(path, packed, packed)
        for block in _zstd_blocks(path) if path.suffix.lower() == ".zst" else _blocks(path, 2**20):
            content.write(block)
            limits.check_size(path, content.tell(), packed)
    return content.getvalue()


def _blocks(path: Path, size: int) -> Iterator[bytes]:
    with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        while block := file.read(size):
            yield block


def _zstd_blocks(path: Path) -> Iterator[bytes]:
    """Reddit's dumps need a larger window than Arrow allows, and `zstandard.open` misses that a file is cut short."""
    unpacker = zstandard.ZstdDecompressor(max_window_size=2**31)
    frame = unpacker.decompressobj()
    for block in _blocks(path, 2**11):
        while block:
            frame = unpacker.decompressobj() if frame.eof else frame
            yield frame.decompress(block)
            block = frame.unused_data
    if not frame.eof:
        raise EOFError
