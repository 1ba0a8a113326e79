"""Run tasks in threads, or on a Dask cluster."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from ..checks import InputError, Stopped
from ..io.progress import progress
from .cores import Turns


def check_jobs(jobs: object) -> None:
    """Refuse a number of `jobs` that is none."""
    if not isinstance(jobs, int) or jobs == 0:
        raise InputError(f"jobs is the number of tasks to run at once, or -1 for one for each core, not {jobs!r}.")


def run_tasks(work: Callable, tasks: list[tuple], jobs: int, scheduler: str = "") -> list:
    """Return `work(*task)` for all `tasks`, so many `jobs` at a time. Each task starts with its corpus.

    Threads share the corpus's counts. A Dask `scheduler` is sent the corpus once, and each worker counts for itself.
    """
    check_jobs(jobs)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # so that sums round alike for any number of jobs
        stack.enter_context(warnings.catch_warnings())  # forests in two threads can leave the user's filters empty
        if scheduler:
            stack.enter_context(dask_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", scatter=[tasks[0][0]]))
        else:
            stack.enter_context(joblib.parallel_config("threading"))
            work = partial(Turns(joblib.effective_n_jobs(jobs)).take, work)
        calls = (joblib.delayed(work)(*task) for task in tasks)
        try:
            return list(progress(joblib.Parallel(jobs, return_as="generator")(calls), "Scoring", len(tasks)))
        except KeyboardInterrupt:
            raise Stopped("Scoring was stopped, and nothing was stored.") from None


def dask_client(scheduler: str) -> Any:
    """Return a client of the Dask `scheduler` at an address."""
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
