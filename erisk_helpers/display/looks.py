"""A colour and a marker for each name. A system, an origin or a class keeps its own in every figure."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import matplotlib as mpl

MARKERS = "osD^vPX*"
ORIGINS = ["paper", "baseline", "workbook", "user"]
# Places in the style's cycle of colours. A system goes by how its name begins.
COLOURS = {
    **{"negative": 0, "positive": 1, "paper": 0, "workbook": 1, "user": 2, "baseline": 7},
    **{"misses": 1, "false alarms": 4, "delay": 5},
    **{"TVT": 0, "Detector": 1, "CSA": 2, "BoW": 4, "Best of papers": 0, "Bayes": 6, "Oracle": 6},
    **{"LyRA": 3, "LyRB": 5, "LyRC": 8, "LyRD": 9, "LyRE": 10, "Length": 7, "Date": 7, "Min": 7, "Never": 7},
}


def palette(names: Iterable[Any]) -> dict[Any, str]:
    """Return a colour for each of the `names`: its own if it has one, and otherwise one that is still free."""
    colours = mpl.rcParams["axes.prop_cycle"].by_key()["color"]
    family = {name: next((start for start in COLOURS if str(name).startswith(start)), None) for name in names}
    own = {name: colours[COLOURS[start] % len(colours)] for name, start in family.items() if start}
    free = cycle([colour for colour in colours if colour not in own.values()] or colours)
    return {name: own.get(name) or next(free) for name in family}


def markers(names: Iterable[Any]) -> dict[Any, str]:
    """Return a marker for each of the `names`, so that colour is never the only difference."""
    names = list(dict.fromkeys(names))
    return dict(zip(ORIGINS if set(names) <= set(ORIGINS) else names, cycle(MARKERS), strict=False))


def dashes(colours: dict[Any, str]) -> dict[Any, Any]:
    """Return a dash pattern for each name in `colours`: solid, but for a name whose colour is already in use."""
    patterns = {colour: cycle(["", (3, 1.5), (1, 1.2), (5, 1, 1, 1)]) for colour in colours.values()}
    return {name: next(patterns[colour]) for name, colour in colours.items()}
