"""Showing things in a notebook: sentences, and controls that are live only where someone can move them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..checks import InputError
from .text import html_text, without_maths


class Shown:
    """Something that a notebook shows. A kernel's variables can outlive their run, so each showing checks first."""

    guard: Sequence[Callable[[], None]] = ()  # the checks: by default, those of the run that was opened last

    def _repr_html_(self) -> str:
        raise NotImplementedError

    def _outputs(self) -> list[dict[str, Any]]:
        return [{"text/html": self._repr_html_(), "text/plain": repr(self)}]

    def _metadata(self) -> dict[str, Any]:
        return {}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        try:
            for check in self.guard:
                check()
            outputs = self._outputs()
        except InputError as error:
            # IPython would answer an exception here by showing the old numbers in another format.
            outputs = Statement(f"Not shown. {error}")._outputs()
        for output in outputs:
            display(output, raw=True, metadata=self._metadata() if "image/png" in output else None)


@dataclass(repr=False)
class Statement(Shown):
    """A `text` that shows as a quotation."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return without_maths(f"<blockquote>{html_text(self.text)}</blockquote>")


def say(text: str) -> Statement:
    """Return a `text` to show. Use it for a sentence that is computed from a result, and so is true on any corpus."""
    return Statement(" ".join(text.split()))


def is_live() -> bool:
    """Return whether someone is at the notebook, as they are not under papermill or nbval."""
    kernel = getattr(_shell(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def keep_errors_in_sight() -> None:
    """From now on, scroll to an `InputError`. JupyterLab's Run All leaves the reader at the notebook's far end."""
    if is_live():
        _shell().events.register("post_run_cell", _scroll_to_error)


def _scroll_to_error(result: Any) -> None:
    from IPython.display import Javascript, display

    if result and isinstance(result.error_in_exec, InputError):
        display(Javascript("setTimeout(() => element.scrollIntoView({block: 'center'}), 500)"))


def explore(show: Callable[..., None], **controls: Any) -> None:
    """Call `show` again whenever one of the ipywidgets `controls` moves, with their values as its arguments.

    Under papermill or nbval nobody can move them, and a live widget can hang the run, so `show` is called just once.
    """
    from IPython.display import display
    from ipywidgets import interactive

    if is_live():
        display(interactive(show, **controls))
    else:
        show(**{name: control.value for name, control in controls.items()})
