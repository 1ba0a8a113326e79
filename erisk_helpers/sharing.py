"""What systems share when they are scored together: threads, and a representation that they would each fit alike.

A class says that it may by setting `shareable = True`, which a subclass does not inherit. It promises that it changes
no part that it has had fitted, and draws on no state outside itself, such as NumPy's or liblinear's global random
numbers. A system with any other code among its parameters is scored alone, one fold at a time, and shares nothing.
A classifier or a score is never shared.
"""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from numbers import Real
from typing import Any, TypeVar

from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from .estimators import parameters

T = TypeVar("T")
# scikit-learn's classes cannot say so themselves.
SHAREABLE = {Pipeline, MinMaxScaler, StandardScaler, BernoulliNB, GaussianNB, MultinomialNB}
SHAREABLE |= {KNeighborsClassifier, LogisticRegression, DecisionTreeClassifier, RandomForestClassifier}
FITS: ContextVar[dict] = ContextVar("fits")


def shared(key: Hashable, compute: Callable[[], T]) -> T:
    """Return `compute()`, or what it gave for the same `key` earlier in this task."""
    computed = FITS.get(None)
    if computed is None:
        return compute()
    if key not in computed:
        computed[key] = compute()
    return computed[key]


def parts_of(value: Any) -> list:
    """Return a `value`, and all that its parameters hold."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [part for item in value for part in parts_of(item)]
    return [value, *parts_of(parameters(value) if says_shareable(value) else ())]


def says_shareable(part: Any) -> bool:
    """Return whether a `part` of a system may be shared, whatever its own parts are."""
    if isinstance(part, str):
        return part != "liblinear"
    return isinstance(part, Real | None) or type(part) in SHAREABLE or vars(type(part)).get("shareable", False)


def is_shareable(system: Any) -> bool:
    """Return whether all the parts of a `system`, or of several, may be shared."""
    return all(map(says_shareable, parts_of(system)))
