"""The tables that hold every system of a run, whoever added it."""

import subprocess
import sys

import pandas as pd

from ..display.notebook import is_live
from ..display.table import Table
from ..errors import InputError, known
from ..measures import MEASURES, TIMELINESS, causes, headline
from ..tables import IDENTITY, TRIVIAL
from ..uncertainty import compare, summarise, with_intervals
from .run import LEADERBOARD_AIMS, Run
from .staleness import Guard, notebook_list
from .stored import catalogue, owners, remove_system, write_decisions

LEADERBOARDS = {"chunk": "leaderboard", "writing": "leaderboard_by_writing"}
# For each protocol: the measure that ranks, the columns that only the CSV has, and the name of the table of causes.
LAYOUTS = {
    "chunk": ("erde50", ["policy", "chunk", "threshold", "selected_on", "setting"], "erde_causes"),
    "writing": ("f_latency", ["origin", "setting", *with_intervals("speed")], "erde_causes_by_writing"),
}
RANKINGS = {
    "chunk": " A difference is in ERDE50, from Min.",
    "writing": " Each measure is under the policy chosen for it. A difference is in F-latency, from Min.",
}


def add_baselines(run: Run, by: str = "chunk") -> pd.DataFrame:
    """Store and return the decisions of `Ran`, `Min`, `Never` and `Oracle`, `by` "chunk" or "writing"."""
    from ..baselines import trivial_decisions

    write_decisions(run, "baselines", trivial_decisions(run.folds, by, run.seed), {})
    return run.decisions("baselines", by=by)


def withdraw(run: Run, system: str) -> None:
    """Delete the scores and decisions of a `system` of yours from a `run`. Then `publish` leaves it out."""
    known("system", system, systems := owners(run.folder))
    if systems[system] not in ("user", "import"):
        raise InputError(f"{system} is one of the workbook's systems. Only your own can be withdrawn.")
    remove_system(run, system)


def publish(run: Run, by: str = "chunk") -> tuple[Table, Table, Table]:
    """Rewrite the leaderboard from all of a run's test decisions. In JupyterLab, its pictures and the report follow.

    Args:
        run: The run.
        by: "chunk", for `leaderboard` and `results`, or "writing", for `leaderboard_by_writing`.

    Returns:
        The leaderboard, and two tables to draw: its ranking with paired tests, and each system's ERDE50 by cause.
    """
    path = run.folder.path
    # The leaderboard depends on every system and on nothing else, unlike the caller's own tables.
    own = Run.stored(path)
    own.guard = Guard()
    with run.folder.locked():
        parts = catalogue(run.folder, by)
        run.read(*parts.query("yardstick")["part"])
        tables = write_leaderboard(own, by, parts)
    if is_live() and not (path / "report.html").exists():
        # The cells that draw the pictures are in other notebooks, and need a kernel of their own.
        command = [sys.executable, "-m", "erisk_helpers", "report", str(path)]
        print(subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8").stdout)
    return tables


def write_leaderboard(run: Run, by: str, parts: pd.DataFrame) -> tuple[Table, Table, Table]:
    """Store and return the tables that `publish` does. `parts` is the `run`'s catalogue `by` that protocol."""
    decisions = run.decisions(by=by)
    measure, hidden, causes_name = LAYOUTS[by]
    fair = headline(decisions, measure)
    if by == "chunk":
        results = summarise(decisions).sort_values(IDENTITY, ignore_index=True).drop(columns="by")
        run.table("results", results, "Every test result, and where its setting was selected.", best=False)
        board = board_of(fair, measure)
        ranking = board[["system", "origin", "policy", *with_intervals("erde50", "erde5", "f1")]]
    else:
        board = board_by_writing(decisions)
        ranking = board.query("aim == @measure")[["system", "origin", *with_intervals(measure)]]
        for aim in ("erde50", "erde5"):
            ranking = ranking.merge(board[board["aim"] == aim][["system", *with_intervals(aim)]])
    if "Min" in set(fair["system"]):
        ranking = ranking.merge(compare(fair, "Min", measure).drop(columns=[measure, "p"]).round(9))
    by_cause = causes(headline(decisions)).round(9)
    order = by_cause.sum(axis="columns", numeric_only=True).round(6).argsort(kind="stable")
    caption = "Test results with 95% intervals. No policy was picked on the test set." + warnings_on(fair, parts)
    return (
        run.table(LEADERBOARDS[by], board, caption, folded=True, hidden=hidden),
        run.table(f"leaderboard_{measure}", ranking, caption + RANKINGS[by], hidden=["policy"]),
        run.table(causes_name, by_cause.iloc[order].reset_index(drop=True), f"Test ERDE50 by cause, reading by {by}."),
    )


def board_of(fair: pd.DataFrame, aim: str) -> pd.DataFrame:
    """Return a row for each system in its `fair` decisions, with each fold's choice, the best for an `aim` first."""
    chosen = fair.drop_duplicates(["system", "fold"]).sort_values("fold").groupby("system")["setting"]
    settings = chosen.agg(lambda own: own.iloc[0] if own.nunique() == 1 else "; ".join(own))
    alerts = fair.groupby("system")["alert"].sum().rename("alerts")
    board = summarise(fair).drop(columns="by").join(settings, on="system").join(alerts, on="system").round(9)
    return board.sort_values([aim, "system"], ascending=[aim.startswith("erde"), True], ignore_index=True)


def board_by_writing(decisions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each system and aim in the `decisions`."""
    boards = []
    for aim in dict.fromkeys([*LEADERBOARD_AIMS, *filter(None, decisions["aim"].unique())]):
        aimed = decisions[decisions["aim"].isin([aim, ""] if aim in LEADERBOARD_AIMS else [aim])]
        boards.append(board_of(headline(aimed, aim), aim).assign(aim=aim))
    columns = ["system", "origin", "aim", *with_intervals(*MEASURES, *TIMELINESS), "setting", "alerts"]
    return pd.concat(boards, ignore_index=True)[columns]


def warnings_on(fair: pd.DataFrame, parts: pd.DataFrame) -> str:
    """Return what a caption must say of the systems that had another search, and of those that are out of date."""
    text = ""
    searches = fair.groupby("system")["search"].first().drop(TRIVIAL, errors="ignore")
    if searches.nunique() > 1:
        others = searches.index[searches != searches.mode()[0]]
        text += f" These did not have the same search for a policy as the rest: {'; '.join(others)}."
    if len(stale := parts.query("outdated and selected_on != 'test'")):
        text += f" Out of date and left out: {'; '.join(stale['system'].unique())}."
        text += f" Rerun {notebook_list(set(stale['notebook']))}."
    return text
