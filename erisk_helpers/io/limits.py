"""Limits far above real use, so that a wrong path or a zip bomb is refused quickly."""

from contextlib import suppress
from pathlib import Path

import psutil

from .problems import Fault

MB = 2**20
MAX_BYTES = 8192 * MB
MAX_FILE_BYTES = 256 * MB
MAX_FILES = 1_000_000
MAX_ZIP_DEPTH = 3
MAX_RATIO = 300  # text shrinks about 4 times in a zip, and repetitive XML about 30 times
SMALL_BYTES = 16 * MB  # below this, any ratio will do
MEMORY_PER_BYTE = 4


def check_size(size: int, packed: int) -> None:
    """Refuse `size` bytes, which take `packed` bytes on disk, if they are past a limit or cannot fit in memory."""
    if size > MAX_BYTES:
        raise Fault(f"it holds more than the limit of {MAX_BYTES // MB:,} MB.")
    if size > max(SMALL_BYTES, MAX_RATIO * packed):
        raise Fault(f"it unpacks to more than the limit of {MAX_RATIO} times its size, as a zip bomb does.")
    if size * MEMORY_PER_BYTE > (total := memory("total")):
        raise Fault(f"it is too large for {total / MB:,.0f} MB of memory. Load fewer subjects.")


def memory(kind: str) -> int:
    """Return the "total" or "available" bytes of memory, within any cap on the container or the process."""
    size = getattr(psutil.virtual_memory(), kind)
    for file in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            size = min(size, int(Path(file).read_text()))
    cap = psutil.Process().rlimit(psutil.RLIMIT_AS)[0] if psutil.LINUX else 0  # what `ulimit -v` sets
    return min(size, cap) if cap > 0 else size
