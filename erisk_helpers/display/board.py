"""A leaderboard as it is shown: shorter than its CSV, which keeps every system and column."""

from collections import Counter

import pandas as pd

MARKS = {"system", "origin", "setting", "alerts"}  # a table with these columns is a leaderboard
SPELT_OUT_BY_SETTING = ["policy", "chunk", "threshold", "selected_on"]


def as_shown(data: pd.DataFrame) -> pd.DataFrame:
    """Return a leaderboard with one line for its silent systems and one column for its policies, or other `data`."""
    if not set(data.columns) >= MARKS:
        return data
    board = fold_silent(data.assign(setting=data["setting"].map(commonest)))
    return board.drop(columns=[*SPELT_OUT_BY_SETTING, "alerts"], errors="ignore").rename(columns={"setting": "policy"})


def commonest(settings: str) -> str:
    """Return the commonest of the folds' `settings`, which "; " separates, and how many folds chose it."""
    folds = str(settings).split("; ")
    setting, count = Counter(folds).most_common(1)[0]
    return setting if count == len(folds) else f"{setting} ({count} of {len(folds)} folds)"


def fold_silent(board: pd.DataFrame) -> pd.DataFrame:
    """Return a `board` in which the systems with no `alerts` share a line for each aim. Its `setting` names them."""
    board = board.reset_index(drop=True)
    silent = board[board["alerts"] == 0]
    for _, alike in silent.groupby(silent.get("aim", silent["alerts"])):
        if len(alike) > 1:
            kept = (alike["system"] == "Never").idxmax()
            board.loc[kept, "system"] = f"{board['system'][kept]} and {len(alike) - 1} more"
            board.loc[kept, "setting"] = f"no alert from {', '.join(alike['system'])}"
            board = board.drop(index=alike.index.drop(kept))
    return board.reset_index(drop=True)
