"""The errors that a user can mend, which show as a message and not a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

# What a system that reads by one protocol alone may raise when it is asked for the other.
OTHER_PROTOCOL_ONLY = (ValueError, LookupError, NotImplementedError, AssertionError)


class InputError(ValueError):
    """Bad input, as one or more `problems`. Each says what to do, and none quotes a writing."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n- ".join([f"{len(self.problems)} problems:", *self.problems])

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows the message alone, since the traceback would only hide it."""
        return [f"InputError: {self}"]


class Stopped(KeyboardInterrupt):
    """The user asked to stop."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


def one_of(name: str, value: object, *allowed: object) -> None:
    """Refuse a `value` of the setting `name` that is not one of those `allowed`."""
    if value not in allowed:
        raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}.")


def known(what: str, name: str, names: Iterable[str]) -> None:
    """Refuse a `name` that is not among the `names` of `what`, and suggest the nearest."""
    if name not in (names := sorted(set(names))):
        folded = {other.casefold(): other for other in names}
        matches = get_close_matches(str(name).casefold(), folded, n=1, cutoff=0)
        nearest = "".join(f" Did you mean {folded[match]}?" for match in matches)
        raise InputError(f"There is no {what} {name}.{nearest}")
