"""Do a kernel's slow imports once, and fork a fresh kernel for each connection file that is named on standard input.

This process runs no cell and reads no corpus, so one notebook can leave nothing behind for the next.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

SLOW_IMPORTS = ["display.render", "io.loading", "papers", "run.leaderboard", "run.run"]


def serve() -> str | None:
    """Answer each request with the new kernel's process id. In that kernel, return its connection file."""
    for request in sys.stdin:
        if not (kernel := os.fork()):
            return request.removesuffix("\n")
        print(kernel, flush=True)
    return None


def compile_loops() -> None:
    """Have Numba compile the commonest loops and keep them on disk, while the first notebook is reading the corpus."""
    from .. import TVT, GraphFeatures, toy_corpus

    toy = toy_corpus([["a b c"]], [["b c d"]])
    for representation in (GraphFeatures(), TVT()):
        representation.fit(toy).transform(toy)


def main() -> None:
    """Serve until the runner closes our input, or dies. A kernel ends itself once we are gone."""
    from ipykernel.kernelapp import IPKernelApp

    os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")  # as a kernel does first of all
    for name in SLOW_IMPORTS:
        import_module(f"erisk_helpers.{name}")
    gc.freeze()  # or every kernel would search these modules for garbage, again and again
    if not (compiler := os.fork()):
        return compile_loops()

    if connection_file := serve():
        os.setsid()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (sys.stdin, sys.stdout):
            os.dup2(nowhere, stream.fileno())
        IPKernelApp.launch_instance(["-f", connection_file], parent_handle=os.getppid())
    else:
        os.kill(compiler, signal.SIGKILL)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass  # collect the kernels that have ended, so that tools such as `time` count what they used
    return None


if __name__ == "__main__":
    main()
