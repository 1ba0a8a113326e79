"""Time a call, a notebook cell or a command, each in a new process."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from typing import Any, NamedTuple

import psutil


class Cost(NamedTuple):
    """What a command took."""

    seconds: float
    largest: float  # the peak of its largest process, in GB
    together: float  # the peak of all its processes, with shared pages counted in each


def timed(work: Callable[[], Any]) -> float:
    """Return the seconds that `work()` takes."""
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def apart(job: Callable, *arguments: Any) -> Any:
    """Return `job(*arguments)` from a new process, in which nothing has been counted yet."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


def call(setup: str, code: str) -> float:
    """Return the seconds that some `code` takes after its `setup`."""
    names: dict[str, Any] = {}
    exec(setup, names)
    return timed(lambda: exec(code, names))


def cell(setup: str, code: str) -> float:
    """Return the seconds that a notebook cell of `code` takes after its `setup`, with showing its result."""
    from jupyter_client.manager import run_kernel

    def execute(source: str) -> None:
        reply = client.execute_interactive(source, output_hook=lambda message: None)["content"]
        if reply["status"] != "ok":
            raise SystemExit(f"{source}\n{reply['evalue']}")

    with run_kernel(stderr=subprocess.DEVNULL) as kernel:
        client: Any = kernel
        execute(setup)
        return timed(lambda: execute(code))


def command(*arguments: Any, python: str = sys.executable, cold: bool = False) -> Cost:
    """Return the cost of `erisk` with some `arguments`, as one `python` has it. If `cold`, Numba compiles afresh."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
        started, together = time.perf_counter(), 0
        line = [python, "-m", "erisk_helpers", *map(str, arguments)]
        process = psutil.Popen(line, stdout=subprocess.DEVNULL, cwd=folder, env=environment)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                together = max(together, sum(own.memory_info().rss for own in family))
            time.sleep(min(0.25, (time.perf_counter() - started) / 50))
        seconds = time.perf_counter() - started
    if ended[1]:
        raise SystemExit(f"erisk {arguments[0]} failed.")
    return Cost(seconds, ended[2].ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20), together / 2**30)
