"""The error that a user can put right, and checks on settings."""

import sysconfig
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import numpy as np

LIBRARIES = (str(Path(__file__).parent), *map(sysconfig.get_path, ["stdlib", "purelib", "platlib"]))


class InputError(ValueError):
    """Bad input, as one or more `problems`. Each says what to do, and none quotes a writing."""

    @property
    def problems(self) -> tuple:
        return self.args

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n- ".join([f"{len(self.problems)} problems:", *self.problems])

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows the user's own line and the message, which a whole traceback would bury."""
        return [users_line(self), f"InputError: {self}"]


def users_line(error: BaseException) -> str:
    """Return the last line of the user's own code that an `error` passed through, or "" if there is none."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.line and not frame.filename.startswith(LIBRARIES)]
    return f"----> {own[-1].lineno} {own[-1].line}" if own else ""


def one_of(name: str, value: object, *allowed: object) -> None:
    """Check that the setting `name` has one of the `allowed` values."""
    if value not in allowed:
        raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}.")


def whole_number(name: str, value: object, lowest: int = 0, highest: int = 2**31 - 1) -> None:
    """Check that the setting `name` is an integer from `lowest` to `highest`."""
    if not isinstance(value, int | np.integer) or not lowest <= value <= highest:
        raise InputError(f"{name} must be a whole number from {lowest} to {highest}, not {value!r}.")


def known(what: str, name: str, names: Iterable[str]) -> None:
    """Check that `name` is among the `names` of `what`, and suggest the nearest if not."""
    names = set(names)
    if name not in names:
        folded = {other.casefold(): other for other in sorted(names)}
        nearest = get_close_matches(str(name).casefold(), folded, n=1, cutoff=0)
        hint = f" Did you mean {folded[nearest[0]]}?" if nearest else ""
        raise InputError(f"There is no {what} {name}.{hint}")
