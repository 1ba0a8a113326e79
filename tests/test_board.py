"""A leaderboard is shown in short, and stored whole."""

import pandas as pd

from erisk_helpers import Table
from erisk_helpers.run.leaderboard import caveat_for
from erisk_helpers.support.caveats import DETECTOR

BOARD = pd.DataFrame(
    {
        "system": ["Mine", "Quiet", "Never", "Wrong"],
        "origin": ["user", "paper", "baseline", "paper"],
        "policy": "chosen",
        "erde50": [5.0, 16.0, 16.0, 17.0],
        "recall": [0.5, 0, 0, 0],
        "setting": ["late; early; early", "late", "at once", "late"],
        "alerts": [9, 0, 0, 3],
    }
)


def test_silent_systems_share_a_line_but_keep_their_rows_in_the_csv():
    table = Table(BOARD)
    for shown in (repr(table), table.html(), table.latex("board")):
        assert "Never and 1 more" in shown and "no alert from Quiet, Never" in shown and "Wrong" in shown
        assert shown.count("16.00") == 1 and "early (2 of 3 folds)" in shown and "chosen" not in shown
    assert table.data.equals(BOARD) and table.csv("mine").count("chosen") == 4


def test_each_aim_has_its_own_silent_line():
    aims = pd.concat([BOARD.assign(aim="erde5"), BOARD.assign(aim="f_latency")])
    assert repr(Table(aims)).count("Never and 1 more") == 2


def test_only_a_board_with_the_detector_carries_its_caveat():
    assert DETECTOR in caveat_for(pd.Series(["Min", "Detector"])) and not caveat_for(BOARD["system"])
