"""What a notebook shows beside tables: colours, sentences, checks of answers, and live controls."""

import re
import sys
import zlib
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import numpy as np

from .table import html_text

# A system, an origin or a class keeps one place in the style's cycle of colours. A system goes by how its name begins.
PLACES = {
    "C0": "negative|paper|TVT|Best of papers",
    "C1": "positive|workbook|Detector",
    "C2": "user|CSA",
    "C3": "LyRA",
    "C4": "BoW",
    "C5": "LyRB",
    "C6": "Ideal|Bayes|Oracle|SS3",
    "C7": "baseline|Length|Date|Min|Never",
    "C8": "LyRC|Tuned LR",
    "C9": "LyRD",
    "C10": "LyRE",
}
# In a reopened notebook no kernel is behind the controls. They would move to no effect, among broken-link icons.
CONTROLS_STYLE = """<style>
.explore { flex-wrap: wrap; }
.explore > .widget-output { width: 100%; }
.explore > .widget-html, .explore .jupyter-widgets-disconnected::before,
.explore.jupyter-widgets-disconnected > :not(.widget-output) { display: none; }
.explore.jupyter-widgets-disconnected::before {
  content: "This output was saved earlier. Run the notebook to get its controls back."; font: inherit; color: inherit;
}
</style>"""


def colours(names: Iterable[Any]) -> dict[Any, str]:
    """Return a seaborn `palette` for some `names`. One with no colour of its own gets one that is free.

    >>> colours(["TVT-NB", "Mine"])
    {'TVT-NB': 'C0', 'Mine': 'C1'}
    """
    names = list(dict.fromkeys(names))
    own = {name: colour for name in names for colour, words in PLACES.items() if re.match(rf"({words})\b", str(name))}
    free = cycle([colour for colour in PLACES if colour not in own.values()] or PLACES)
    return {name: own.get(name) or next(free) for name in names}


class Statement(str):
    """A text that shows as a quotation."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<blockquote class="tex2jax_ignore mathjax_ignore">{html_text(self)}</blockquote>'


def say(text: str) -> Statement:
    """Return a `text` to show. Use it for a sentence that is computed from a result, and so is true on any corpus.

    >>> say(f"The recall is {3 / 4:.0%}.")
    The recall is 75%.
    """
    return Statement(" ".join(text.split()))


def check(answer: Any, expected: Any, hint: str = "") -> Statement:
    """Say whether the `answer` to an exercise is right, to two decimals, or give a `hint`.

    Args:
        answer: A number, or a list or table of numbers. None stands for no answer.
        expected: The right answer or, so that a student cannot read it, its `fingerprint`.
        hint: What to say after a wrong answer.

    >>> check(2 / 4, 0.5)
    Correct.
    >>> check([1, 2, 3], fingerprint([1, 2]), hint="Leave out the last.")
    Not quite. Your answer is [1. 2. 3.]. Leave out the last.
    >>> check({"f1": 0.5}, 0.5)
    Give your answer as a number, or as a list or table of numbers.
    """
    try:
        if all(value is None for value in np.ravel(answer)):
            return say("Not answered yet.")
        answer = np.asarray(answer, dtype=float).squeeze()
    except (TypeError, ValueError):
        return say("Give your answer as a number, or as a list or table of numbers.")
    if isinstance(expected, str):
        is_right = fingerprint(answer) == expected
    else:
        expected = np.asarray(expected, dtype=float).squeeze()
        is_right = answer.shape == expected.shape and np.allclose(answer, expected, atol=0.005)
    return say("Correct." if is_right else f"Not quite. Your answer is {answer.round(4)}. {hint}")


def fingerprint(answer: Any) -> str:
    """Return a checksum of an `answer`, rounded to two decimals, for `check` to take in its place.

    Keep the answer's numbers away from halves such as 0.125, which two right methods may round differently.

    >>> fingerprint(1 / 3) == fingerprint(0.33)
    True
    """
    rounded = np.asarray(answer, dtype=float).squeeze().round(2) + 0  # adding turns -0.0 into 0.0
    return format(zlib.crc32(str(rounded.tolist()).encode()), "08x")


def shell() -> Any:
    """Return the IPython shell that is running us, or None."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def is_live() -> bool:
    """Return whether someone is at the notebook, as they are not under papermill or nbval."""
    kernel = getattr(shell(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


def scroll_to_error(result: Any) -> None:
    """Bring a cell into view if its `result` is an error. JupyterLab's Run All leaves the reader at the far end."""
    if result and not result.success:
        # More than once, since the cells above are drawn only as they come into view, and push this one down.
        script = "[500, 1000, 1500].forEach(t => setTimeout(() => element.scrollIntoView({block: 'center'}), t))"
        shell().display_pub.publish({"application/javascript": script})


def explore(show: Callable[..., None], **controls: Any) -> None:
    """Call `show` with the values of some ipywidgets `controls`, and again whenever one of them moves.

    Under papermill or nbval nobody can move them, and a live widget can hang the run, so `show` is called just once.
    """
    from IPython.display import display
    from ipywidgets import HTML, Box, interactive_output

    if not is_live():
        show(**{name: control.value for name, control in controls.items()})
        return
    for name, control in controls.items():
        control.description = control.description or name
    parts = [HTML(CONTROLS_STYLE), *controls.values(), interactive_output(show, controls)]
    display(Box(parts).add_class("explore"))
