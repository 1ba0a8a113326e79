"""Collect what is wrong with an input, so that the user hears all of it at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

SHOWN = 5


class Problems:
    """Problems by kind. A long list of one kind is cut short, so that it cannot hide the others."""

    def __init__(self) -> None:
        self._kinds: dict[str, list[str]] = {}

    def add(self, kind: str, *problems: str) -> None:
        if problems:
            self._kinds.setdefault(kind, []).extend(problems)

    @contextmanager
    def collect(self, kind: str = "") -> Iterator[None]:
        """Note an InputError and carry on. With no kind, all of its problems will be shown."""
        try:
            yield
        except InputError as error:
            for problem in error.problems:
                self.add(kind or problem, problem)

    def raise_any(self) -> None:
        messages = []
        for problems in self._kinds.values():
            distinct = list(dict.fromkeys(problems))
            messages += distinct[:SHOWN]
            if len(distinct) > SHOWN:
                messages[-1] += f" (and {len(distinct) - SHOWN:,} more like this)"
        if messages:
            raise InputError(*messages) from None


def listed(noun: str, items: Iterable[object]) -> str:
    """Name a few of many: "line 3", or "lines 3, 4, 5, 6, 7 and 20 more"."""
    items = list(items)
    more = f" and {len(items) - SHOWN:,} more" if len(items) > SHOWN else ""
    return f"{noun}{'s' * (len(items) > 1)} {', '.join(map(str, items[:SHOWN]))}{more}"


def named(subjects: Iterable[str]) -> str:
    """Name subjects, but for ids that look like a writing in the wrong place."""
    return listed("subject", (s if len(s) <= 64 and len(s.split()) <= 2 else "(a long id)" for s in subjects))


def option(name: str) -> str:
    """An option as Python, a notebook and the command line know it."""
    return f"the option {name} (--{name.replace('_', '-')})"


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn the system's refusal to read a file into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or 'it is damaged'}.") from None
