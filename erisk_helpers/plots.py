"""The kinds of figure. Each draws a tidy table, so that a stored table is enough to draw it again."""

import io
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from .errors import one_of
from .io.table_formats import heading

STYLE = Path(__file__).with_name("style.mplstyle")
MARKERS = "osD^vPX*"
GUIDES = ["--", ":", "-."]


def render(kind: str, data: pd.DataFrame, options: dict, corpus: str, style: Path | None = None) -> dict[str, bytes]:
    """The figure as PDF and PNG, the same to the byte every time."""
    one_of("kind", kind, *KINDS)
    styles: list[Any] = ["default", STYLE, style or {}, {"text.parse_math": False, "text.usetex": False}]
    with matplotlib.style.context(styles):
        figure = Figure()
        KINDS[kind](figure, data, **options)
        figure.supxlabel(f"Corpus: {corpus}", x=0.99, ha="right", fontsize="small", color="0.4")
        images = {}
        for suffix, metadata in {"png": {"Software": None}, "pdf": {"CreationDate": None}}.items():
            figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
            figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
            images[suffix] = buffer.getvalue()
    return images


def panels(figure: Figure, data: pd.DataFrame, panel: str | None, **sharing: Any) -> list[tuple[Axes, pd.DataFrame]]:
    parts = list(data.groupby(panel, sort=False)) if panel else [("", data)]
    axes = figure.subplots(1, len(parts), squeeze=False, **sharing)[0]
    for ax, (title, _) in zip(axes, parts, strict=True):
        ax.set_title(heading(title))
    return [(ax, part) for ax, (_, part) in zip(axes, parts, strict=True)]


def looks(data: pd.DataFrame, hue: str | None) -> dict[Any, dict[str, Any]]:
    colours = cycle(mpl.rcParams["axes.prop_cycle"].by_key()["color"])
    names = data[hue].unique() if hue else [""]
    return {name: {"color": next(colours), "marker": m} for name, m in zip(names, cycle(MARKERS), strict=False)}


def series(data: pd.DataFrame, hue: str | None) -> list[tuple[Any, pd.DataFrame]]:
    return list(data.groupby(hue, sort=False)) if hue else [("", data)]


def finish(figure: Figure, guides: dict[str, float] | None = None, upright: bool = False) -> None:
    """Draw reference lines, and one legend above all panels."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    for (name, value), dashes in zip((guides or {}).items(), cycle(GUIDES), strict=False):
        for ax in figure.axes:
            entries[name] = (ax.axvline if upright else ax.axhline)(value, color="0.35", linestyle=dashes, lw=0.9)
    if entries:
        columns = max(1, min(len(entries), 66 // (max(map(len, entries)) + 7)))
        figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=columns)


def lines(
    figure: Figure,
    data: pd.DataFrame,
    x: str,
    y: str | list[str],
    hue: str | None = None,
    each: str | None = None,
    mark: str | None = None,
    panel: str | None = None,
    ylabel: str = "",
    guides: dict[str, float] | None = None,
) -> None:
    """A line for each `hue`, or thin ones for `each` within it. Several `y` get a panel apiece."""
    if isinstance(y, list):
        data, panel, y = data.melt([x, hue], y, var_name="measure"), "measure", "value"
    look = looks(data, hue)
    for ax, part in panels(figure, data, panel, sharey=True):
        for name, rows in series(part, hue):
            plain = {"marker": "", "linewidth": 0.9} if each else {"markevery": max(1, len(rows) // 10)}
            for _, line in series(rows, each):
                ax.plot(line[x], line[y], label=name, **look[name] | plain)
            if f"{y}_low" in rows:
                ax.fill_between(
                    rows[x], rows[f"{y}_low"], rows[f"{y}_high"], color=look[name]["color"], alpha=0.13, lw=0
                )
        if mark:
            ax.scatter(part[x][part[mark]], part[y][part[mark]], 55, "black", marker="*", lw=0, zorder=3, label=mark)
        ax.set_xlabel(heading(x))
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    figure.axes[0].set_ylabel(ylabel or ("" if y == "value" else heading(y)))
    finish(figure, guides)


def rows_of(figure: Figure, labels: Any) -> Axes:
    """Axes with one labelled row for each label, as tall as they need."""
    figure.set_figheight(figure.get_figheight() * (0.42 + 0.062 * len(labels)))
    ax = figure.subplots()
    ax.set_yticks(range(len(labels)), [str(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return ax


def dots(
    figure: Figure,
    data: pd.DataFrame,
    x: str,
    y: str,
    hue: str | None = None,
    xlabel: str = "",
    guides: dict[str, float] | None = None,
) -> None:
    """A row for each `y` with its values, and their intervals if the table has `x_low` and `x_high`."""
    labels, look = pd.Index(data[y].unique()), looks(data, hue)
    ax = rows_of(figure, labels)
    crowded = len(look) > 1 and data[y].duplicated().any()
    for shift, (name, rows) in zip(np.linspace(-0.2, 0.2, len(look)) * crowded, series(data, hue), strict=True):
        at = labels.get_indexer(rows[y]) + shift
        if f"{x}_low" in rows:
            ax.hlines(at, rows[f"{x}_low"], rows[f"{x}_high"], color=look[name]["color"])
        ax.plot(rows[x], at, linestyle="", label=name, **look[name])
    ax.set_xlabel(xlabel or heading(x))
    finish(figure, guides, upright=True)


def bars(
    figure: Figure, data: pd.DataFrame, x: list[str], y: str, xlabel: str, guides: dict[str, float] | None = None
) -> None:
    """A bar for each row, with the columns `x` stacked."""
    ax, left = rows_of(figure, data[y]), np.zeros(len(data))
    for column in x:
        ax.barh(range(len(data)), data[column], 0.75, left, label=heading(column) if len(x) > 1 else None)
        left = left + data[column]
    ax.set_xlabel(xlabel)
    ax.grid(False, axis="y")
    finish(figure, guides, upright=True)


def scatter(figure: Figure, data: pd.DataFrame, x: str, y: str, hue: str, panel: str | None = None) -> None:
    look = looks(data, hue)
    for ax, part in panels(figure, data, panel, sharex=True, sharey=True):
        for name, rows in series(part, hue):
            ax.scatter(rows[x], rows[y], 16, alpha=0.7, lw=0, label=name, **look[name])
        ax.set_xlabel(heading(x))
        ax.locator_params(nbins=4)
    figure.axes[0].set_ylabel(heading(y))
    finish(figure)


def histogram(figure: Figure, data: pd.DataFrame, x: str, y: str, hue: str) -> None:
    """Each class's share `y` in the bins from `at least` to `below`, on a logarithmic axis."""
    import seaborn as sns

    ax, look = figure.subplots(), looks(data, hue)
    edges = list(np.log10(np.union1d(data["at least"], data["below"])))
    for name, rows in series(data, hue):
        middles, style = (rows["at least"] + rows["below"]) / 2, {"color": look[name]["color"], "alpha": 0.3}
        sns.histplot(x=middles, weights=rows[y], bins=edges, log_scale=True, element="step", label=name, ax=ax, **style)
    ax.set(xlabel=x, ylabel=y)
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    finish(figure)


def graph(figure: Figure, data: pd.DataFrame, panel: str) -> None:
    """Small weighted graphs from `source`, `target` and `weight`. A term keeps its place in every panel."""
    import networkx as nx

    places = nx.kamada_kawai_layout(nx.from_pandas_edgelist(data))
    corners = np.array(list(places.values()))
    (left, bottom), (right, top) = corners.min(axis=0) - 0.25, corners.max(axis=0) + 0.25
    colour = looks(data, None)[""]["color"]
    for ax, part in panels(figure, data, panel):
        drawn = nx.from_pandas_edgelist(part, edge_attr="weight")
        weights = nx.get_edge_attributes(drawn, "weight")
        nx.draw_networkx_edges(drawn, places, ax=ax, width=[1.2 * w for w in weights.values()], edge_color=colour)
        labels = {edge: f"{weight:g}" for edge, weight in weights.items()}
        nx.draw_networkx_edge_labels(
            drawn, places, labels, 0.5, 8, ax=ax, rotate=False, bbox={"pad": 0.8, "fc": "w", "ec": "w"}
        )
        nx.draw_networkx_labels(
            drawn, places, ax=ax, font_size=9, bbox={"boxstyle": "round", "fc": "0.93", "ec": "0.4"}
        )
        ax.set(xlim=(left, right), ylim=(bottom, top))
        ax.set_axis_off()


KINDS: dict[str, Any] = {kind.__name__: kind for kind in (lines, dots, bars, scatter, histogram, graph)}
