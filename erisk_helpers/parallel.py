"""Work on several cores or on a Dask cluster, with a progress bar."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import pairwise
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from .errors import InputError

T = TypeVar("T")
BLOCK = 1_000_000


def in_blocks(work: Callable[[int, int], T], sizes: np.ndarray) -> list[T]:
    """Call `work(start, stop)` on runs of items whose sizes add up to about BLOCK, in threads."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // BLOCK)) + 1
    if not len(cuts):
        return [work(0, len(sizes))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda span: work(*span), pairwise([0, *cuts, len(sizes)])))


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    from tqdm.auto import tqdm

    return tqdm(items, desc=label, total=total, leave=False, disable="TQDM_DISABLE" in os.environ)


def fan_out(
    work: Callable[..., T], shared: Any, tasks: Sequence[tuple], label: str, jobs: int, scheduler: str
) -> list[T]:
    """`work(shared, *task)` for each task, in order. Threads share the counts, and so do Dask workers."""
    if jobs == 0:
        raise InputError("jobs is the number of tasks to run at once, or -1 for one per core. It cannot be 0.")
    with ExitStack() as stack:
        # One BLAS thread to a task, so that sums round alike for any number of jobs.
        stack.enter_context(threadpool_limits(1))
        backend: dict[str, Any] = {"backend": "threading"}
        if scheduler:
            stack.enter_context(dask_client(scheduler))
            backend = {"backend": "dask", "scatter": [shared]}
        stack.enter_context(joblib.parallel_config(**backend))
        calls = (joblib.delayed(work)(shared, *task) for task in tasks)
        return list(progress(joblib.Parallel(jobs, return_as="generator")(calls), label, len(tasks)))


def dask_client(scheduler: str) -> Any:
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
