"""liblinear, made safe for threads."""

import threading
from contextlib import ExitStack
from typing import Any, Self

from sklearn.svm import LinearSVC

SEATS = 64
_seats, _queue = threading.Semaphore(SEATS), threading.Lock()


class LinearSVM(LinearSVC):
    """An SVM that gives the same fit whatever other threads do.

    All threads share liblinear's random numbers, and every fit reseeds them. So a solver that draws any takes
    all the seats, and runs alone. The primal solver draws none, and takes one.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        seats = 1 if self.dual is False and self.penalty == "l2" else SEATS
        with ExitStack() as taken:
            with _queue:
                for _ in range(seats):
                    taken.enter_context(_seats)
            return super().fit(X, y, sample_weight)
