"""Work on a few subjects or writings at a time, in threads. The loops inside release the interpreter."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import joblib
import numpy as np

T = TypeVar("T")
BLOCK = 1_000_000
_threads = joblib.cpu_count()  # which, unlike the operating system's count, respects a container's limit


def limit_threads(jobs: int) -> None:
    """Count in at most `jobs` threads from now on. -1 is one for each core."""
    global _threads
    _threads = min(joblib.effective_n_jobs(jobs), joblib.cpu_count())


def in_blocks(work: Callable[[int, int], T], sizes: np.ndarray) -> list[T]:
    """Return `work(start, stop)` for each run of items whose `sizes` add up to about BLOCK."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // BLOCK)) + 1
    spans = list(pairwise([0, *cuts, len(sizes)]))
    if len(spans) == 1 or _threads == 1:
        return [work(*span) for span in spans]
    with ThreadPoolExecutor(_threads) as pool:
        return list(pool.map(lambda span: work(*span), spans))
