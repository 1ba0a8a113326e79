"""Say what is wrong with an input."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..checks import InputError

SHOWN = 5


def raise_any(problems: list[str]) -> None:
    """Raise one InputError with the first of these `problems`, if there are any."""
    shown = problems[: 2 * SHOWN]
    if len(problems) > len(shown):
        shown[-1] += f" (and {len(problems) - len(shown):,} more problems)"
    if shown:
        raise InputError(*shown)


def listed(noun: object, items: Iterable[object]) -> str:
    """Name a few of many `items`: "line 3", or "lines 3, 4, 5, 6, 7 and 20 more"."""
    items = list(items)
    more = f" and {len(items) - SHOWN:,} more" if len(items) > SHOWN else ""
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items[:SHOWN]))}{more}"


def option(name: str) -> str:
    """Name an option as Python, a notebook and the command line know it."""
    return f"the option {name} (--{name.replace('_', '-')})"


@contextmanager
def reading(path: Path | str, damage: type[Exception] = OSError) -> Iterator[None]:
    """Turn a failure to read `path` into an InputError. `damage` is what a library raises for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} is too large for the memory that is free. Load fewer subjects.") from None
    except damage as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from None
        # A library's own message may quote a writing.
        raise InputError(
            f"{path} cannot be read: it is damaged, has a password, or is not what its name says."
        ) from None
