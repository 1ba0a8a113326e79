"""Two small pieces of arithmetic that features, scores and measures all need."""

import numpy as np
from numpy.typing import ArrayLike

SURE = 1e-9


def ratio(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """Return `top / bottom`, and 0 where that is undefined."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast(top, bottom).shape), where=np.not_equal(bottom, 0))[()]


def log_odds(probabilities: ArrayLike) -> np.ndarray:
    """Return log(p / (1 - p)), kept finite at 0 and 1."""
    p = np.clip(np.asarray(probabilities), SURE, 1 - SURE)
    return np.log(p / (1 - p))
