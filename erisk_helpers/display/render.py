"""Draw a plot's calls with seaborn and Matplotlib."""

import io
import math
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib.style
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import layers
from .looks import markers, palette
from .plot import OURS, SEABORN, Plot
from .text import HEADINGS, heading

STYLE = Path(__file__).with_name("style.mplstyle")
TAKE_COLUMNS = ["plot", "step", "bar", "barh", "errorbar", "fill_between", "fill_betweenx", "hlines", "vlines"]
METADATA = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


def render(
    plot: Plot, data: pd.DataFrame, stamp: str, style: Path | None = None, formats: Sequence[str] = ("png", "pdf")
) -> dict[str, bytes]:
    """Return a `plot` of `data` in each of the `formats`, the same to the byte every time.

    The `stamp` goes in a corner, unless the `style` file sets `figure.labelsize: 0`.
    """
    styles: list[Any] = ["default", STYLE, style or {}, {"text.parse_math": False, "text.usetex": False}]
    with matplotlib.style.context(styles):
        figure = Figure()
        draw_panels(figure, plot, data)
        letters = layers.letters_across(figure)
        add_legend(figure, fill(plot.title, letters - 6), letters)
        if stamp and matplotlib.rcParams["figure.labelsize"] != 0:
            figure.supxlabel(fill(stamp, letters), x=0.99, ha="right", color="0.4")
            make_room(figure, fill(stamp, letters).count("\n"))
        images = {}
        for suffix in formats:
            figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=METADATA[suffix])
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
            images[suffix] = buffer.getvalue()
    return images


def draw_panels(figure: Figure, plot: Plot, data: pd.DataFrame) -> None:
    """Make every call of the `plot` on every panel of the `figure`."""
    panel, calls = plot.panel, plot.calls
    for name, _, options in calls:
        if name == "lines" and isinstance(options["y"], list):  # several measures get a panel apiece
            data, panel = data.melt([c for c in data if c not in options["y"]], options["y"], "measure"), "measure"
            calls = [(n, a, o | {"y": "value"} if n == "lines" else o) for n, a, o in calls]
    parts = list(data.groupby(panel, sort=False)) if panel else [("", data)]
    columns = min(len(parts), plot.columns)
    rows = math.ceil(len(parts) / columns)
    share_x = plot.share in ("xy", "x", "row")
    share_y: Any = "row" if plot.share == "row" else "y" in plot.share
    axes = figure.subplots(rows, columns, squeeze=False, sharex=share_x, sharey=share_y).ravel()
    # Each call goes on all panels before the next, so that a limit is set only once all the data is in.
    for name, arguments, options in calls:
        for ax, (title, part) in zip(axes, parts, strict=False):
            if options.get("on", title) == title:
                draw_call(ax, part, data, name, arguments, options)

    for place, (ax, (title, _)) in enumerate(zip(axes, parts, strict=False)):
        ax.set_title(ax.get_title() or fill(heading(title), int(figure.get_figwidth() * 12 / columns)))
        lowest = place + columns >= len(parts)
        if lowest:
            ax.tick_params(labelbottom=True)  # a short last row would otherwise leave this column with no scale
        ax.set_xlabel(heading(ax.get_xlabel()), visible=lowest or not share_x)
        ax.set_ylabel(heading(ax.get_ylabel()), visible=place % columns == 0 or not share_y)
    for spare in axes[len(parts) :]:
        spare.remove()

    named_rows = [data[options["y"]] for name, _, options in calls if name in ("dots", "bars")]
    set_height(figure, plot, rows, named_rows)


def set_height(figure: Figure, plot: Plot, rows: int, named_rows: list[pd.Series]) -> None:
    """Make the `figure` tall enough for so many `rows` of panels, and for the names in `named_rows` down their side."""
    usual = figure.get_figheight()
    panel = 0.68 * usual
    if named_rows:
        labels = [layers.row_labels(figure, names.unique()) for names in named_rows]
        lines = max(len(texts) * (1 + max(text.count("\n") for text in texts)) for texts in labels)
        panel = 0.12 * usual + lines * line_height()
    figure.set_figheight(plot.height * ((0.32 + 0.08 * bool(plot.title)) * usual + rows * panel))
    make_room(figure, rows * max(ax.get_title().count("\n") for ax in figure.axes))


def make_room(figure: Figure, lines: int) -> None:
    """Make the `figure` taller by so many `lines` of text, which would otherwise squeeze its panels."""
    figure.set_figheight(figure.get_figheight() + lines * line_height())


def line_height() -> float:
    """Return the height of a line of text, in inches."""
    return 1.2 * matplotlib.rcParams["font.size"] / 72


def draw_call(ax: Axes, part: pd.DataFrame, whole: pd.DataFrame, name: str, arguments: list, options: dict) -> None:
    """Make one call on one panel, whose rows are a `part` of the `whole` table."""
    for column, value in options.get("rows", {}).items():
        part = part[part[column].isin(value if isinstance(value, list) else [value])]
    options = {option: value for option, value in options.items() if option not in ("rows", "on") and value is not None}
    if part.empty:
        return
    if "hue" in options:
        names = whole[options["hue"]].dropna().unique()
        options = {"palette": palette(names)} | ({"markers": markers(names)} if name in OURS else {}) | options
    if name in OURS:
        getattr(layers, name)(ax, part, *arguments, **options | ({"whole": whole} if name == "graph" else {}))
    elif name in SEABORN.split():
        getattr(sns, name)(part, *arguments, ax=ax, **options)
    else:
        getattr(ax, name)(*arguments, **({"data": part, "label": ""} if name in TAKE_COLUMNS else {}) | options)


def add_legend(figure: Figure, title: str, letters: int) -> None:
    """Put the `title`, and one legend for all panels, above them, in lines of so many `letters`."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        if legend := ax.get_legend():
            handles += filter(None, legend.legend_handles)
            labels += [text.get_text() for text in legend.texts]
            legend.remove()
        entries |= dict(zip(labels, handles, strict=True))
    labels = [layers.shortened(HEADINGS.get(label, label)) for label in entries]
    if labels:
        columns = max(1, min(len(labels), letters // (max(map(len, labels)) + 7)))
        look: dict[str, Any] = {
            "title_fontproperties": {"weight": "bold"},
            "loc": "outside upper center",
            "ncols": columns,
        }
        legend = figure.legend(list(entries.values()), labels, title=title or None, **look)
        legend.get_title().set_multialignment("center")
        make_room(figure, (len(labels) - 1) // columns)
    elif title:
        figure.suptitle(title, fontweight="bold", fontsize="medium")
    make_room(figure, title.count("\n"))
