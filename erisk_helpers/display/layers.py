"""The drawing calls that seaborn lacks, or that the notebooks would otherwise repeat.

Each draws `data`, the rows of one panel, on `ax`. `hue` holds seaborn's `hue`, `palette` and `markers`, or nothing.
"""

from collections.abc import Iterable
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from .looks import dashes, palette
from .text import HEADINGS

LONGEST_LABEL = 42
LETTERS_TO_AN_INCH = 14.5  # at 9 points
LETTERS_BESIDE_LABELS = 25  # the least width that is kept for the panels


def lines(
    ax: Axes,
    data: pd.DataFrame,
    x: str,
    y: str,
    each: str | None = None,
    mark: str | None = None,
    ylabel: str = "",
    **hue: Any,
) -> None:
    """Draw a line for each hue, or thin ones for `each` value of a column, and a star where the column `mark` is true.

    A missing `y` leaves a gap. The columns `<y>_low` and `<y>_high` make a band.
    """
    # Seaborn would bridge a missing value, so each unbroken run of a line is a unit of its own.
    line = data.groupby([column for column in (hue.get("hue"), each) if column] or np.zeros(len(data))).ngroup()
    units = line.astype(str) + " " + data[y].isna().groupby(line).cumsum().astype(str)
    look = {"linewidth": 0.9, "markers": False} if each else {"markevery": max(1, data[x].nunique() // 10), "mew": 0}
    options = {"dashes": dashes(hue["palette"]), "style": hue["hue"]} | hue if hue else {"marker": "" if each else "o"}
    sns.lineplot(data, x=x, y=y, units=units, estimator=None, ax=ax, **options | look)
    for name, rows in by_hue(data, hue) if f"{y}_low" in data else []:
        ax.fill_between(x, f"{y}_low", f"{y}_high", data=rows, color=colour_of(name, hue), alpha=0.13, lw=0, label="")
    if mark:
        ax.scatter(data[x][data[mark]], data[y][data[mark]], 55, "black", marker="*", lw=0, zorder=3, label=mark)
    ax.set_ylabel(ylabel or ("" if y == "value" else y))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def dots(ax: Axes, data: pd.DataFrame, x: str, y: str, xlabel: str = "", **hue: Any) -> None:
    """Draw a row for each `y` with its values `x`, and their intervals if there are `<x>_low` and `<x>_high`."""
    labels, series = label_rows(ax, data[y]), by_hue(data, hue)
    crowded = len(series) > 1 and data[y].duplicated().any()
    for shift, (name, rows) in zip(np.linspace(-0.2, 0.2, len(series)) * crowded, series, strict=True):
        at, colour = labels.get_indexer(rows[y]) + shift, colour_of(name, hue)
        if f"{x}_low" in rows:
            ax.hlines(at, rows[f"{x}_low"], rows[f"{x}_high"], color=colour)
        ax.plot(rows[x], at, linestyle="", marker=hue.get("markers", {}).get(name, "o"), color=colour, label=name)
    ax.set_xlabel(xlabel or x)


def bars(ax: Axes, data: pd.DataFrame, x: list[str], y: str, xlabel: str = "") -> None:
    """Draw a bar for each `y`, with the columns `x` stacked."""
    at, left = label_rows(ax, data[y]).get_indexer(data[y]), np.zeros(len(data))
    for column, colour in palette(x).items():
        ax.barh(at, data[column], 0.75, left, color=colour, label=column if len(x) > 1 else None)
        left = left + data[column]
    ax.set_xlabel(xlabel)
    ax.grid(False, axis="y")


def scatter(ax: Axes, data: pd.DataFrame, x: str, y: str, **hue: Any) -> None:
    """Draw a point for each row."""
    sns.scatterplot(data, x=x, y=y, style=hue.get("hue"), s=16, alpha=0.7, linewidth=0, ax=ax, **hue)
    ax.locator_params(nbins=4)


def histogram(ax: Axes, data: pd.DataFrame, x: str, y: str, **hue: Any) -> None:
    """Draw the shares `y` of the bins from `at least` to `below`, on a logarithmic axis called `x`."""
    edges = list(np.log10(np.union1d(data["at least"], data["below"])))
    for name, rows in by_hue(data, hue):
        middles, look = (rows["at least"] + rows["below"]) / 2, {"color": colour_of(name, hue), "alpha": 0.3}
        sns.histplot(x=middles, weights=rows[y], bins=edges, log_scale=True, element="step", label=name, ax=ax, **look)
    ax.set(xlabel=x, ylabel=y)
    ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter=NullFormatter())


def graph(ax: Axes, data: pd.DataFrame, whole: pd.DataFrame) -> None:
    """Draw a small graph from `source`, `target` and `weight`. A term keeps its place in every panel of the `whole`."""
    import networkx as nx

    places = nx.kamada_kawai_layout(nx.from_pandas_edgelist(whole))
    corners = np.array(list(places.values()))
    (left, bottom), (right, top) = corners.min(axis=0) - 0.25, corners.max(axis=0) + 0.25
    drawn = nx.from_pandas_edgelist(data, edge_attr="weight")
    weights = nx.get_edge_attributes(drawn, "weight")
    nx.draw_networkx_edges(drawn, places, ax=ax, width=[1.2 * w for w in weights.values()], edge_color="C0")
    labels = {edge: f"{weight:g}" for edge, weight in weights.items()}
    nx.draw_networkx_edge_labels(
        drawn, places, labels, 0.5, 8, ax=ax, rotate=False, bbox={"fc": "w", "ec": "w", "pad": 1}
    )
    box = {"boxstyle": "round", "fc": "0.93", "ec": "0.4"}
    nx.draw_networkx_labels(drawn, places, ax=ax, font_size=9, bbox=box, clip_on=False)
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_axis_off()


def guides(ax: Axes, data: pd.DataFrame, values: dict[str, float], upright: bool = False) -> None:
    """Draw a named reference line at each of the `values`: level, or `upright`."""
    for (name, value), style in zip(values.items(), cycle(["--", ":", "-."]), strict=False):
        (ax.axvline if upright else ax.axhline)(value, color="0.35", linestyle=style, lw=0.9, label=name)


def by_hue(data: pd.DataFrame, hue: dict[str, Any]) -> list[tuple[Any, pd.DataFrame]]:
    """Return the rows of each hue, or all of them under no name."""
    return list(data.groupby(hue["hue"], sort=False)) if hue else [("", data)]


def colour_of(name: Any, hue: dict[str, Any]) -> str:
    """Return the colour of the hue with this `name`."""
    return hue.get("palette", {}).get(name, "C0")


def label_rows(ax: Axes, names: pd.Series) -> pd.Index:
    """Give `ax` a labelled row for each distinct one of the `names`, and return those."""
    labels = pd.Index(names.unique())
    ax.set_yticks(range(len(labels)), row_labels(ax.figure, labels), linespacing=0.95)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    return labels


def row_labels(figure: Any, names: Iterable[Any]) -> list[str]:
    """Return the `names` as labels for rows, wrapped if the `figure` is too narrow for them."""
    room = max(letters_across(figure) - LETTERS_BESIDE_LABELS, LONGEST_LABEL // 3)
    return [fill(shortened(HEADINGS.get(name, name)), room) for name in map(str, names)]


def letters_across(figure: Any) -> int:
    """Return about how many letters fit across a `figure`."""
    return int(figure.get_figwidth() * LETTERS_TO_AN_INCH * 9 / rcParams["font.size"])


def shortened(label: str) -> str:
    """Return a `label` that leaves room for the figure. It loses its middle, since names often differ at the end."""
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 13]}…{label[-12:]}"
