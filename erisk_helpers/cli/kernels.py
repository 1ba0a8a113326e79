"""The kernels of one command. They run in the environment that is running us, and never in an installed kernel's."""

import logging
import os
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any
from uuid import uuid4

import psutil
from jupyter_client import AsyncKernelManager, LocalProvisioner
from jupyter_client.kernelspec import KernelSpecManager

from ..run.location import HANDOVER
from ..support.cores import KERNELS

LOG = logging.getLogger("papermill")  # what it has to say, we say in one line
CAN_FORK = sys.platform == "linux"  # macOS's own libraries do not survive a fork, and Windows has none
# A user's csv.py in the current folder must not stand in for Python's. IPython puts that folder back, further down.
SERVE = f"import sys; sys.path = [*filter(None, sys.path)]; from {__package__}.fork_server import main; main()"
UNLESS_SET = {
    # Arrays of a few MB come and go all the time. By default glibc hands each back, and then pays for fresh pages.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TOP_PAD_": str(2**26),
    "MALLOC_ARENA_MAX": "1",  # so that what one thread has freed can serve another
    "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin, on cores that other notebooks need
}


class Kernels:
    """Starts kernels that work in one `run_dir`. They inherit a file, in which one hands the corpus to the others."""

    def __init__(self, run_dir: Path) -> None:
        self._handover = tempfile.TemporaryFile()  # noqa: SIM115 - `close` does
        self._connections = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        inherited = (self._handover.fileno(),) if os.name == "posix" else ()
        handover = "".join(f"{descriptor} {os.fstat(descriptor).st_ino}" for descriptor in inherited)
        ours = {"ERISK_RUN_DIR": str(run_dir), "TQDM_DISABLE": "1", HANDOVER: handover or "none"}
        variables = UNLESS_SET | os.environ.copy() | ours | {KERNELS: self._connections.name}
        self.options: dict[str, Any] = {"env": variables, "pass_fds": inherited, "stderr": DEVNULL}
        self._managers: list[AsyncKernelManager] = []
        self._server, self._asking = None, threading.Lock()
        if CAN_FORK:
            command = [sys.executable, "-c", SERVE]
            self._server = Popen(command, 0, stdin=PIPE, stdout=PIPE, start_new_session=True, **self.options)

    def new(self) -> AsyncKernelManager:
        """Return the manager of one more."""
        if self._handover.closed:
            raise RuntimeError("The run has been stopped.")
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), log=LOG)
        manager.connection_file = str(Path(self._connections.name, f"{uuid4()}.json"))
        if self._server:
            manager.provisioner = Forking(kernel_spec=manager.kernel_spec, parent=manager)
            manager.provisioner.kernels = self
        self._managers.append(manager)
        return manager

    def fork(self, connection_file: str) -> int:
        """Return the process id of a new kernel that uses this `connection_file`."""
        server: Any = self._server
        with self._asking, suppress(OSError, ValueError):
            server.stdin.write(os.fsencode(connection_file) + b"\n")
            return int(server.stdout.readline())
        raise RuntimeError("The kernel did not start.")

    def close(self) -> None:
        """End them all at once."""
        for manager in self._managers:
            if process := getattr(manager.provisioner, "process", None):
                kill_with_children(process.pid)
        if self._server:
            with self._asking, self._server:
                pass  # closes its input, and waits for it
        self._handover.close()
        self._connections.cleanup()


def kill_with_children(pid: int) -> None:
    """End the process with this `pid`, and all that it has started. Any of them may end by itself meanwhile."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Forked(psutil.Process):
    """A kernel that is not our own child, with what jupyter_client asks of a `Popen`."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return None if self.is_running() and self.status() != psutil.STATUS_ZOMBIE else 0

    def wait(self, timeout: float | None = None) -> int | None:
        return self.poll()  # it is asked only once the kernel has ended


class Forking(LocalProvisioner):
    """Has the fork server of some `kernels` start the process."""

    kernels: Kernels

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        self.pid = self.pgid = self.kernels.fork(cmd[cmd.index("-f") + 1])  # type: ignore[assignment]
        self.process = Forked(self.pid)  # type: ignore[assignment]
        return self.connection_info
