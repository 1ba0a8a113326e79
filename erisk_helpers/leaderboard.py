"""The tables and figures that hold every system of a run, whoever added it."""

from copy import copy
from typing import Any

from .exhibits import Gallery
from .results import SETTING, causes, headline, summarise
from .run import Run


def publish(run: Run) -> tuple[Any, Any, Any]:
    """Rewrite results.csv from all stored test decisions. Return the leaderboard, its figure and ERDE's causes."""
    run = copy(run)
    run.sources = {"choices"}  # the caller's other exhibits do not depend on every system
    decisions = run.decisions()
    fair = headline(decisions)
    board = summarise(fair).round(9).sort_values(["erde50", "erde5", "system"])
    erde50 = board.set_index("system")["erde50"]
    guides = {name: erde50[name] for name in ("Oracle", "Min", "Never")}

    gallery = Gallery("05", run_dir=str(run.folder.path))
    gallery.corpus_name, gallery.sources = run.corpus_name, run.sources
    gallery.places = {"leaderboard": 100, "leaderboard_erde50": 101, "erde_causes": 102, "results": 103}
    results = summarise(decisions).sort_values(SETTING[:4])
    gallery.table("results", results, "Every test result, and the data on which its setting was selected.", best=False)
    ranked = board[["system", "origin", "erde50", "erde50_low", "erde50_high"]]
    return (
        gallery.table("leaderboard", board, "One row a system, none picked on the test set, with 95% intervals."),
        gallery.figure(
            "leaderboard_erde50",
            ranked,
            "Test ERDE50, with 95% intervals.",
            "dots",
            x="erde50",
            y="system",
            hue="origin",
        ),
        gallery.figure(
            "erde_causes",
            causes(fair).set_index("system").loc[erde50.index],
            "Test ERDE50 by cause, between the Oracle's floor and doing nothing.",
            "bars",
            x=["misses", "false alarms", "delay"],
            y="system",
            xlabel="ERDE50",
            guides=guides,
        ),
    )
