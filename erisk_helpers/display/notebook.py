"""What a notebook shows beside tables: colours, sentences, checks of answers, and live controls."""

import re
import sys
from collections.abc import Callable, Iterable
from itertools import cycle
from typing import Any

import numpy as np

from .table import html_text

# A system, an origin or a class keeps one place in the style's cycle of colours. A system goes by how its name begins.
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
    own = {name: colour for name in names for colour, words in PLACES.items() if begins_with(str(name), words)}
    free = cycle([colour for colour in PLACES if colour not in own.values()] or PLACES)
    return {name: own.get(name) or next(free) for name in names}


def begins_with(name: str, words: Iterable[str]) -> bool:
    """Return whether a `name` begins with one of some whole `words`: "Min" does not begin "Mine"."""
    return any(re.match(rf"{word}\b", name) for word in words)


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
    """Say whether the `answer` to an exercise is the `expected` number or numbers, to two decimals, or give a `hint`.

    >>> check(2 / 4, 0.5)
    Correct.
    >>> check([1, 2, 3], [1, 2], hint="Leave out the last.")
    Not quite. Your answer has the shape (3,), and not (2,). Leave out the last.
    >>> check({"f1": 0.5}, 0.5)
    Give your answer as a number, or as a list or table of numbers.
    """
    if answer is None:
        return say("Not answered yet.")
    try:
        answer = np.asarray(answer, dtype=float).squeeze()
    except (TypeError, ValueError):
        return say("Give your answer as a number, or as a list or table of numbers.")
    expected = np.asarray(expected, dtype=float).squeeze()
    if answer.shape != expected.shape:
        return say(f"Not quite. Your answer has the shape {answer.shape}, and not {expected.shape}. {hint}")
    if np.allclose(answer, expected, atol=0.005):
        return say("Correct.")
    return say(f"Not quite. Your answer is {answer.round(4)}. {hint}")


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
        script = "setTimeout(() => element.scrollIntoView({block: 'center'}), 500)"
        shell().display_pub.publish({"application/javascript": script})


def explore(show: Callable[..., None], **controls: Any) -> None:
    """Call `show` with the values of some ipywidgets `controls`, and again whenever one of them moves.

    Under papermill or nbval nobody can move them, and a live widget can hang the run, so `show` is called just once.
    """
    from IPython.display import display
    from ipywidgets import HBox, Layout, VBox, interactive_output

    if not is_live():
        show(**{name: control.value for name, control in controls.items()})
        return
    for name, control in controls.items():
        control.description = control.description or name
    row = HBox(list(controls.values()), layout=Layout(flex_flow="row wrap"))
    display(VBox([row, interactive_output(show, controls)]))
