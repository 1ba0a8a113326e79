"""A run's scores under the other reading of each choice that the papers leave open."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ..choices import ALTERNATIVES, SCORES_TOUCHED, Choices
from ..papers import paper_systems
from .run import Run

# Two choices change no score, and only how scores are decided or charged. "" begins every name.
RESULTS_TOUCHED = SCORES_TOUCHED | {"certain": ("CSA", "TVT"), "delay": ("",)}


class Reading(NamedTuple):
    """The papers, read otherwise in one place."""

    name: str  # such as "eq3 = raw"
    choices: Choices
    touched: list[str]  # the systems whose results can change
    scores: pd.DataFrame  # of all the systems, touched or not


def switched(choices: Choices, choice: str) -> Choices:
    """Return the `choices` with one `choice` at its alternative, or back at its default if it is there already."""
    is_switched = getattr(choices, choice) == ALTERNATIVES[choice]
    other: Any = getattr(Choices, choice) if is_switched else ALTERNATIVES[choice]
    return replace(choices, **{choice: other})


def other_readings(run: Run, names: Sequence[str]) -> list[Reading]:
    """Switch each of a `run`'s choices in turn, and return a reading for each, of the systems with these `names`.

    A system is trained again only where its scores can change, and all in one sweep, so that readings share fits.
    """
    others = {choice: switched(run.choices, choice) for choice in ALTERNATIVES}
    retrained = []
    for choice, choices in others.items():
        for name in (name for name in names if name.startswith(SCORES_TOUCHED.get(choice, ()))):
            system = paper_systems(choices, run.seed)[name]
            system.name, system.origin = f"{name}, {choice}", "user"
            retrained.append(system)
    scores = pd.concat([run.scores(*names), run.sweep("readings").score(*retrained)])
    by_system = dict(list(scores.groupby("system")))

    readings = []
    for choice, choices in others.items():
        own = pd.concat(by_system.get(f"{name}, {choice}", by_system[name]).assign(system=name) for name in names)
        touched = [name for name in names if name.startswith(RESULTS_TOUCHED[choice])]
        label = f"{choice} = {getattr(choices, choice)}"
        readings.append(Reading(label, choices, touched, run.folds.labelled(own, choices.delay)))
    return readings
