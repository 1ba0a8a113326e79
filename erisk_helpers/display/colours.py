"""A system, an origin or a class keeps one colour in every figure."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

# Places in the style's cycle of colours. A system goes by how its name begins.
PLACES = {
    "C0": ("negative", "paper", "TVT", "Best of papers"),
    "C1": ("positive", "workbook", "Detector"),
    "C2": ("user", "CSA"),
    "C3": ("LyRA",),
    "C4": ("BoW",),
    "C5": ("LyRB",),
    "C6": ("Ideal", "Bayes", "Oracle", "SS3"),
    "C7": ("baseline", "Length", "Date", "Min", "Never"),
    "C8": ("LyRC", "Tuned LR"),
    "C9": ("LyRD",),
    "C10": ("LyRE",),
}


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """Return a seaborn `palette` for some `names`. One with no colour of its own gets one that is free.

    >>> colours(["TVT-NB", "Mine"])
    {'TVT-NB': 'C0', 'Mine': 'C1'}
    """
    names = list(dict.fromkeys(names))
    own = {name: colour for name in names for colour, starts in PLACES.items() if str(name).startswith(starts)}
    free = cycle([colour for colour in PLACES if colour not in own.values()] or PLACES)
    return {name: own.get(name) or next(free) for name in names}
