"""Systems, wrappers, representations and policies are scikit-learn estimators. A user's plain class need not be.

Parameters are the constructor's arguments, stored unchanged, and what is learnt ends in `_`. A path such as
"representation__f" names a parameter of a parameter, and "members__0__name" one of the first in a list.
"""

from collections.abc import Hashable
from copy import copy, deepcopy
from inspect import signature
from typing import Any, Self

from sklearn.base import BaseEstimator, clone

from .errors import known


class Estimator(BaseEstimator):
    """scikit-learn's base class, whose paths also lead into lists and into plain classes."""

    _repr_html_ = _repr_mimebundle_ = None  # a notebook shows the short text

    def get_params(self, deep: bool = True) -> dict:
        """Return the parameters by name and, if `deep`, those inside them by path."""
        params = super().get_params(deep)
        for name in params.keys() & vars(self) if deep else ():
            for place, part in enumerate(params[name] if isinstance(params[name], list | tuple) else ()):
                if isinstance(part, BaseEstimator):
                    params |= {f"{name}__{place}__{path}": value for path, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set some parameters by path, and return this object. A part that another system holds too stays as it is."""
        self.__dict__.update(vars(with_parameters(self, params)))
        return self


def with_parameters(owner: Any, params: dict) -> Any:
    """Return a copy of any `owner` with some `params` set by path. The constructor's go first: it may make the rest."""
    arguments = signature(type(owner)).parameters
    for path in sorted(params, key=lambda path: (path.partition("__")[0] not in arguments, path)):
        owner = changed(owner, path, params[path])
    return owner


def changed(owner: Any, path: str, value: Any) -> Any:
    """Return a copy of any `owner` in which the parameter at a `path` has a new `value`."""
    name, _, rest = path.partition("__")
    if not path:
        return value
    if isinstance(owner, list | tuple):
        parts = {str(place): part for place, part in enumerate(owner)}
        known("part number", name, parts)
        parts[name] = changed(parts[name], rest, value)
        return type(owner)(parts.values())
    what = f"parameter of {type(owner).__name__} called"
    if hasattr(owner, "set_params") and not isinstance(owner, Estimator):
        known(what, name, owner.get_params())
        return clone(deepcopy(owner).set_params(**{path: value}))
    arguments = signature(type(owner)).parameters
    known(what, name, arguments | parameters(owner))
    new = copy(owner)
    setattr(new, name, changed(getattr(owner, name, None), rest, value))
    # The constructor checks the value, and works out anew whatever follows from it.
    return type(owner)(**{key: getattr(new, key) for key in arguments}) if name in arguments else new


def parameters(owner: Any) -> dict:
    """Return the parameters of any `owner`, an estimator or not: its attributes, but for those that it has learnt."""
    names = getattr(owner, "__dict__", None) or getattr(owner, "__slots__", ())
    return {name: getattr(owner, name) for name in names if not name.endswith("_")}


def identity(value: Any) -> Hashable:
    """Return a key that is equal for two estimators of one class with equal parameters."""
    if isinstance(value, BaseEstimator):
        return type(value), *map(identity, parameters(value).items())
    if isinstance(value, list | tuple):
        return tuple(map(identity, value))
    return (type(value), value) if isinstance(value, Hashable) else id(value)
