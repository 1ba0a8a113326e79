"""Do a kernel's slow imports once, and fork a fresh kernel for each connection file that is named on standard input.

This process runs no cell and reads no corpus, so one notebook can leave nothing behind for the next.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import numpy as np
import pandas as pd
from ipykernel.kernelapp import IPKernelApp

SLOW_IMPORTS = ["display.render", "io.loading", "papers", "run.leaderboard", "run.run"]


def serve() -> str | None:
    """Answer each request with the new kernel's process id. In that kernel, return its connection file."""
    for request in sys.stdin.buffer:
        if not (kernel := os.fork()):
            return os.fsdecode(request).removesuffix("\n")
        print(kernel, flush=True)
    return None


def compile_loops() -> None:
    """Have Numba compile the commonest loops and keep them on disk, while the first notebook is reading the corpus."""
    from .. import TVT, GraphFeatures, toy_corpus

    toy = toy_corpus([["a b c"]], [["b c d"]])
    for representation in (GraphFeatures(), TVT()):
        representation.fit(toy).transform(toy)


def become_a_kernel(connection_file: str) -> None:
    """Shed what this process has from the server, and serve cells on a `connection_file`."""
    os.setsid()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (sys.stdin, sys.stdout):
        os.dup2(nowhere, stream.fileno())
    np.random.seed()  # noqa: NPY002 - or every notebook would draw the same unseeded numbers
    pd.set_option("display.max_columns", 20)  # pandas took the server for a terminal
    IPKernelApp.launch_instance(["-f", connection_file], parent_handle=os.getppid())


def main() -> None:
    """Serve until the runner closes our input, or dies. A kernel ends itself once we are gone."""
    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")  # as a kernel does first of all
    for name in SLOW_IMPORTS:
        with suppress(Exception):  # a notebook that needs it will fail in the same way, and say why
            import_module(f"erisk_helpers.{name}")
    gc.freeze()  # or every kernel would search these modules for garbage, again and again

    if not (compiler := os.fork()):
        compile_loops()
    elif connection_file := serve():
        become_a_kernel(connection_file)
    else:
        os.kill(compiler, signal.SIGKILL)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass  # collect the kernels that have ended, so that tools such as `time` count what they used
