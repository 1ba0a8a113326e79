"""Limits far above real use, so that a wrong path or a zip bomb is refused quickly."""

from functools import cache
from pathlib import Path

import psutil

from ..support.errors import InputError

MAX_BYTES = 8 * 2**30
MAX_FILE_BYTES = 256 * 2**20
MAX_FILES = 1_000_000
MAX_ZIP_DEPTH = 3
MAX_RATIO = 300  # text shrinks about 4 times in a zip, and repetitive XML about 30 times
SMALL_BYTES = 16 * 2**20  # below this, any ratio will do
MEMORY_PER_BYTE = 4
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")


def check_size(name: Path | str, size: int, packed: int, limit: int | None = None) -> None:
    """Refuse `size` bytes, which take `packed` bytes on disk, if they are past `limit` or cannot fit in memory."""
    limit = limit or MAX_BYTES
    if size > limit:
        raise InputError(f"{name} holds more than the limit of {limit / 2**20:,.0f} MB.")
    if size > max(SMALL_BYTES, MAX_RATIO * packed):
        raise InputError(f"{name} unpacks to more than the limit of {MAX_RATIO} times its size, as a zip bomb does.")
    if size * MEMORY_PER_BYTE > _memory():
        raise InputError(f"{name} is too large for {_memory() / 2**20:,.0f} MB of memory. Load fewer subjects.")


@cache
def _memory() -> int:
    """A container that runs out is killed with no MemoryError, so its cap has to be known beforehand."""
    cap = CONTAINER_MEMORY.read_text().strip() if CONTAINER_MEMORY.exists() else ""
    return int(cap) if cap.isdecimal() else psutil.virtual_memory().total
