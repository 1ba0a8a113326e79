"""Share the cores among the notebooks that `erisk run` has at work. More threads than cores only cost memory."""

import math
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

KERNELS = "ERISK_KERNELS"  # names a folder that holds a file for each kernel at work


def our_share(jobs: int) -> int:
    """Return how many of so many `jobs` this process may have going now."""
    folder = os.environ.get(KERNELS)
    kernels = len(list(Path(folder).glob("*"))) if folder else 1
    return math.ceil(jobs / max(kernels, 1))


class Turns:
    """Lets threads work only within our share of so many `jobs`, which grows when another notebook ends."""

    def __init__(self, jobs: int) -> None:
        self.jobs, self.working = jobs, 0
        self.changed = threading.Condition()

    def take(self, work: Callable, *arguments: Any) -> Any:
        """Return `work(*arguments)`, once there is a core for it."""
        with self.changed:
            while self.working >= our_share(self.jobs):
                self.changed.wait(0.2)
            self.working += 1
        try:
            return work(*arguments)
        finally:
            with self.changed:
                self.working -= 1
                self.changed.notify()
