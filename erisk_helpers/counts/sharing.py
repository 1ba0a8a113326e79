"""Within one scoring task, systems that ask for the same fit or features get one copy between them.

Outside such a task nothing is remembered, so no result can outlive the fit that it came from.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_computed: ContextVar[dict[Hashable, Any] | None] = ContextVar("computed", default=None)


@contextmanager
def sharing() -> Iterator[None]:
    """Let `shared` remember what it computes, until the block ends."""
    token = _computed.set({})
    try:
        yield
    finally:
        _computed.reset(token)


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, or what it gave for the same `key` earlier in this task."""
    computed = _computed.get()
    if computed is None:
        return compute()
    if key not in computed:
        computed[key] = compute()
    return computed[key]


def settings(value: Any) -> Any:
    """Return a key that is equal for two estimators of one class with equal parameters."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value), settings(sorted(value.get_params(deep=False).items()))
    if isinstance(value, list | tuple):
        return tuple(map(settings, value))
    # The type keeps max_features=1 apart from max_features=1.0. What cannot be hashed is never shared.
    return (type(value), value) if isinstance(value, Hashable) else object()
