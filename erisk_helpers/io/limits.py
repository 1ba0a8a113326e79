"""Limits far above real use, so that a wrong path or a zip bomb is refused quickly."""

from contextlib import suppress
from pathlib import Path

import psutil

from ..checks import InputError

MAX_BYTES = 8 * 2**30
MAX_FILE_BYTES = 256 * 2**20
MAX_FILES = 1_000_000
MAX_ZIP_DEPTH = 3
MAX_RATIO = 300  # text shrinks about 4 times in a zip, and repetitive XML about 30 times
SMALL_BYTES = 16 * 2**20  # below this, any ratio will do
MEMORY_PER_BYTE = 4


def check_size(name: Path | str, size: int, packed: int, limit: int | None = None) -> None:
    """Refuse `size` bytes, which take `packed` bytes on disk, if they are past `limit` or cannot fit in memory."""
    limit = limit or MAX_BYTES
    if size > limit:
        raise InputError(f"{name} holds more than the limit of {limit / 2**20:,.0f} MB.")
    if size > max(SMALL_BYTES, MAX_RATIO * packed):
        raise InputError(f"{name} unpacks to more than the limit of {MAX_RATIO} times its size, as a zip bomb does.")
    if size * MEMORY_PER_BYTE > (total := memory("total")):
        raise InputError(f"{name} is too large for {total / 2**20:,.0f} MB of memory. Load fewer subjects.")


def memory(kind: str) -> int:
    """Return the "total" or "available" bytes of memory, within any cap on the container or the process."""
    size = getattr(psutil.virtual_memory(), kind)
    for file in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            size = min(size, int(Path(file).read_text()))
    cap = psutil.Process().rlimit(psutil.RLIMIT_AS)[0] if psutil.LINUX else 0  # what `ulimit -v` sets
    return min(size, cap) if cap > 0 else size
