"""Figures keep their data in view, whatever the style and the names."""

import matplotlib.style
import pandas as pd
import pytest
from matplotlib.figure import Figure

from erisk_helpers import Plot
from erisk_helpers.display.render import STYLE, add_legend, draw_panels

LONG = "A very long name for a system, with character n-grams and a logistic regression"
PANELS = pd.DataFrame({"panel": list("aabbccdd"), "x": [1, 2] * 4, "y": [1, 2, 3, 4, 50, 60, 70, 80]})


def drawn(plot, data, size=(4.8, 2.7)):
    with matplotlib.style.context([STYLE, {"figure.figsize": size}]):
        figure = Figure()
        draw_panels(figure, plot, data)
        add_legend(figure, plot.title, 49)
        figure.draw_without_rendering()
    return figure


@pytest.mark.parametrize("call", [{"kind": "dots", "x": "misses"}, {"kind": "bars", "x": ["misses", "delay"]}])
def test_long_names_leave_room_for_the_data_in_a_single_column(call):
    data = pd.DataFrame({"system": [f"{LONG} 1", f"{LONG} 2", "TVT-NB"], "misses": [1, 2, 3], "delay": 1})
    (ax,) = drawn(Plot.of_kind(y="system", title="A title", **call), data, size=(3.4, 2.2)).axes
    first, second, _ = (label.get_window_extent() for label in ax.get_yticklabels())
    assert ax.get_position().width > 0.4 and not first.overlaps(second)


def test_a_limit_on_one_side_does_not_cut_off_a_later_panel():
    plot = Plot(panel="panel").lines(x="x", y="y").set(ylim=(0, None))
    assert all(ax.get_ylim()[0] == 0 and ax.get_ylim()[1] >= 80 for ax in drawn(plot, PANELS).axes)


def test_panels_can_share_a_scale_by_row():
    a, b, c, d = drawn(Plot(panel="panel", columns=2, share="row").lines(x="x", y="y"), PANELS).axes
    assert a.get_ylim() == b.get_ylim() != c.get_ylim() == d.get_ylim()
