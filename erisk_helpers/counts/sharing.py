"""Within one scoring task, the helper's own systems share a representation that they would each fit alike.

A classifier or a score is never shared, and nor is anything with a user's own class in it, which may do as it likes.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
FITS: ContextVar[dict] = ContextVar("fits")
# A user's function may give other terms tomorrow, so its counts last only for the call that needs them.
FUNCTION_COUNTS: ContextVar[dict | None] = ContextVar("function_counts", default=None)


@contextmanager
def keeping(store: ContextVar, kept: dict | None = None) -> Iterator[None]:
    """Let a `store` remember things until the block ends: in `kept`, in what it has already, or else afresh."""
    token = store.set(store.get({}) if kept is None else kept)
    try:
        yield
    finally:
        store.reset(token)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, or what it gave for the same `key` earlier in this task."""
    computed = FITS.get(None)
    if computed is None:
        return compute()
    if key not in computed:
        computed[key] = compute()
    return computed[key]


def settings(value: Any) -> Any:
    """Return a key that is equal for two representations of one class with equal parameters."""
    if hasattr(value, "get_params"):
        return type(value), *map(settings, value.get_params(deep=False).values())
    if isinstance(value, list | tuple):
        return tuple(map(settings, value))
    return (type(value), value) if isinstance(value, Hashable) else id(value)
