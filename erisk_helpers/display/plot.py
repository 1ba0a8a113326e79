"""A figure as a list of drawing calls, so that a run can store it, and draw it again in another style."""

import json
from collections.abc import Callable
from typing import Any

from ..checks import InputError, known

OURS = ["lines", "dots", "bars", "scatter", "histogram", "graph", "guides"]
SEABORN = "lineplot scatterplot barplot pointplot stripplot boxplot violinplot histplot kdeplot ecdfplot rugplot"
MATPLOTLIB = (
    "plot step bar barh errorbar fill_between fill_betweenx hlines vlines axhline axvline axline axhspan axvspan "
    "text annotate set set_xticks set_yticks tick_params grid margins invert_xaxis invert_yaxis"
)


class Plot:
    """Drawing calls on a figure's table. Each returns the plot, so they can be chained.

        plot = Plot("Scores rise before an alert", panel="side")
        plot.lineplot(x="chunk", y="score", hue="system")  # seaborn's, with the table as `data`
        plot.axhline(0.6, label="threshold")  # Matplotlib's, where a column's name stands for its values
        run.figure("curves", table, "A caption.", plot)

    There are also `lines`, `dots`, `bars`, `scatter`, `histogram`, `graph` and `guides`, from `layers.py`. Any call
    takes `rows={"column": value}` to draw only those rows, and `on="name"` to draw only on that panel. Arguments
    must be plain numbers, text, lists or dicts.

    Args:
        title: The one point that the figure makes.
        panel: A column, with a panel for each of its values.
        columns: The most panels side by side.
        height: As a multiple of the style's.
        share: The axes that the panels have in common: "xy", "x", "y" or "". With "row", all share x, and
            those side by side share y.
    """

    def __init__(
        self, title: str = "", panel: str | None = None, columns: int = 3, height: float = 1, share: str = "xy"
    ) -> None:
        self.title, self.panel, self.columns, self.height, self.share = title, panel, columns, height, share
        self.calls: list[tuple[str, list, dict]] = []

    def __getattr__(self, name: str) -> Callable[..., "Plot"]:
        if name.startswith("_"):
            raise AttributeError(name)
        known("drawing call", name, [*OURS, *SEABORN.split(), *MATPLOTLIB.split()])

        def record(*arguments: Any, **options: Any) -> "Plot":
            try:
                plain = json.loads(json.dumps([arguments, options], default=lambda value: value.tolist()))
            except (AttributeError, TypeError):
                raise InputError(f"{name} is stored, so it takes only numbers, text, lists and dicts.") from None
            self.calls.append((name, plain[0], plain[1]))
            return self

        return record

    @classmethod
    def of_kind(cls, kind: str, **options: Any) -> "Plot":
        """Return the plot with the one call `kind(**options)`, and any `title`, `panel` and `guides` among them."""
        plot = cls(options.pop("title", ""), options.pop("panel", None))
        guides = options.pop("guides", None)
        getattr(plot, kind)(**options)
        return plot.guides(guides, upright=kind in ("dots", "bars")) if guides else plot

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Plot":
        """Return the plot whose `vars` were `stored`. Only the calls that a plot accepts can come back."""
        plot = cls(**{name: value for name, value in stored.items() if name != "calls"})
        for name, arguments, options in stored["calls"]:
            plot.__getattr__(name)(*arguments, **options)
        return plot
