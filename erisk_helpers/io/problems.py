"""Say what is wrong with an input."""

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..errors import InputError


class Fault(InputError):
    """A problem that `reading` puts the input's name in front of. It may start with a place, as in "line 3: ..."."""


@contextmanager
def reading(name: object, damage: type[Exception] = OSError) -> Iterator[None]:
    """Turn a failure to read into an InputError with the input's `name`. A library raises `damage` for a bad file."""
    try:
        yield
    except Fault as fault:
        mark = "," if str(fault).startswith(("line", "row", "writing")) else ":"
        raise InputError(f"{name}{mark} {fault}") from None
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{name} is too large for the memory that is free. Load fewer subjects.") from None
    except damage as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
        # A library's own message may quote a writing.
        raise InputError(
            f"{name} cannot be read: it is damaged, has a password, or is not what its name says."
        ) from None


def raise_any(problems: list[str]) -> None:
    """Raise one InputError with the first ten of these `problems`, if there are any."""
    if len(problems) > 10:
        problems[9] += f" (and {len(problems) - 10:,} more problems)"
    if problems:
        raise InputError(*problems[:10])


def listed(noun: object, items: Iterable[object], shown: int = 5) -> str:
    """Name a few of many `items`: "line 3", or "lines 3, 4, 5, 6, 7 and 20 more"."""
    items = list(items)
    more = f" and {len(items) - shown:,} more" if len(items) > shown else ""
    plural = "s" if len(items) > 1 else ""
    return f"{noun}{plural} {', '.join(map(str, items[:shown]))}{more}"


def quoted(argument: str) -> str:
    """Return an `argument` as it must be typed in a command. Windows' cmd knows only double quotes."""
    in_unix = shlex.quote(argument)
    return f'"{argument}"' if os.name == "nt" and in_unix != argument else in_unix
