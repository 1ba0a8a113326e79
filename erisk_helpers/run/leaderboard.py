"""The tables and figures that hold every system of a run, whoever added it."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..baselines import trivial_scores
from ..checks import IDENTITY, InputError, known
from ..display.board import fold_silent
from ..display.picture import Picture
from ..display.plot import Plot
from ..display.table import Table
from ..display.text import heading
from ..measures import MEASURES, TIMELINESS
from ..policies import FirstAlert, decide
from ..results import causes, headline, summarise, with_intervals
from ..support.caveats import DETECTOR, shows_detector
from . import standings
from .gallery import Gallery, set_aside_outdated
from .ledger import Ledger, notebook_list, system_of
from .provenance import Provenance
from .run import LEADERBOARD_AIMS, Run
from .stored_decisions import read_decisions, withdraw_decisions, write_decisions
from .stored_scores import owners

LEADERBOARDS = {"chunk": "leaderboard", "writing": "leaderboard_by_writing"}
CAUSES = ["misses", "false alarms", "delay"]
HOW_TO_READ = "Where the folds chose different policies, the commonest is named, and the CSV has them all."


def add_baselines(run: Run, by: str = "chunk") -> pd.DataFrame:
    """Store and return the decisions of Ran, Min, Never and Oracle in a `run`, `by` "chunk" or "writing"."""
    steps = run.folds.labelled(run.folds.steps(by))
    made = []
    for name, score in trivial_scores(steps["label"].to_numpy(), run.seed).items():
        scores = steps.assign(system=name, origin="baseline", score=score)
        made.append(decide(scores[scores["step"] == 1], FirstAlert(0.5)))
    chunk = 1.0 if by == "chunk" else np.nan
    decisions = pd.concat(made).assign(policy="static", chunk=chunk, threshold=np.nan, setting=f"decided at {by} 1")
    write_decisions(run.provenance, "baselines", decisions, {})
    return run.decisions("baselines", by=by)


def withdraw(run: Run, system: str) -> None:
    """Delete the scores and decisions of a `system` of yours from a `run`. Then `publish` leaves it out."""
    with run.folder.locked():
        systems = owners(Ledger(run.folder))
        known("system", system, systems)
        if systems[system][0] != "user":
            raise InputError(f"{system} is one of the workbook's systems. Only your own can be withdrawn.")
        withdraw_decisions(run.provenance, system)
        for kind in ("scores", "held_out"):
            run.folder.file(f"{kind}/{system}").unlink(missing_ok=True)
        set_aside_outdated(run.folder)


def publish(run: Run, by: str = "chunk", style: Path | None = None) -> tuple[Table, Picture, Picture]:
    """Rewrite the leaderboard from all of a run's test decisions.

    Args:
        run: The run.
        by: "chunk", for `leaderboard` and `results`, or "writing", for `leaderboard_by_writing`.
        style: A Matplotlib style file for the figures.

    Returns:
        The leaderboard, a figure of its ranking, and a figure of each system's ERDE50 by cause.
    """
    with run.folder.locked():
        run.provenance.ledger()
        # A provenance of its own, since the caller's other exhibits do not depend on every system.
        provenance = Provenance(run.folder, "", run.provenance.needs)
        gallery = Gallery(provenance, run.corpus_name, style)
        decisions = read_decisions(provenance, lambda ledger: standings.of_batches(provenance, ledger, [], by))
        decisions = run.folds.labelled(decisions, provenance.choices("delay").delay)
        caveat = caveat_for(decisions["system"])
        notice = caveat + left_out_notice(provenance.ledger(), by)
        if by == "chunk":
            results = summarise(decisions).sort_values(IDENTITY).drop(columns="by")
            caption = f"Every test result, and the data on which its setting was selected.{caveat}"
            gallery.table("results", results, caption, best=False, folded=True)
            board = board_of(headline(decisions)).round(9).sort_values(["erde50", "erde5", "system"])
            caption = f"Test results with 95% intervals. No policy was picked on the test set. {HOW_TO_READ}{notice}"
            table, ranked, measure = gallery.table(LEADERBOARDS[by], board, caption), board, "erde50"
        else:
            board = board_by_writing(decisions)
            caption = f"Writing by writing, for each aim of a policy, with 95% intervals. {HOW_TO_READ}{notice}"
            table = gallery.table(LEADERBOARDS[by], board, caption, folded=True)
            ranked, measure = board[board["aim"] == "f_latency"], "f_latency"
        return table, ranking_figure(gallery, ranked, measure, notice), causes_figure(gallery, headline(decisions), by)


def board_of(fair: pd.DataFrame) -> pd.DataFrame:
    """Return the summary of one setting's `fair` decisions for each system, with each fold's choice and its alerts."""
    chosen = fair.drop_duplicates(["system", "fold"]).sort_values("fold").groupby("system")["setting"]
    settings = chosen.agg(lambda own: own.iloc[0] if own.nunique() == 1 else "; ".join(own))
    return summarise(fair).drop(columns="by").join(settings, on="system").join(alert_counts(fair), on="system")


def alert_counts(fair: pd.DataFrame) -> pd.Series:
    """Return on how many subjects each system alerts, in one setting's `fair` decisions."""
    return fair.groupby("system")["alert"].sum().rename("alerts")


def board_by_writing(decisions: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each system and aim in the `decisions`, the best for each aim first."""
    boards = []
    for aim in dict.fromkeys([*LEADERBOARD_AIMS, *filter(None, decisions["aim"].unique())]):
        aimed = decisions[decisions["aim"].isin([aim, ""] if aim in LEADERBOARD_AIMS else [aim])]
        if not (aimed["stage"] == "test").any():
            continue
        board = board_of(headline(aimed, aim)).assign(aim=aim).round(9)
        boards.append(board.sort_values([aim, "system"], ascending=[aim.startswith("erde"), True]))
    return pd.concat(boards)[["system", "origin", "aim", *with_intervals(*MEASURES, *TIMELINESS), "setting", "alerts"]]


def left_out_notice(ledger: Ledger, by: str) -> str:
    """Return a sentence on the systems that are off the leaderboard until they are decided again, if there are any."""
    parts = standings.left_out(ledger, by)
    systems = ", ".join(sorted(set(map(system_of, parts))))
    rerun = notebook_list(ledger.outdated(*parts).notebooks, "what made them")
    return f" Out of date and left out: some decisions of {systems}. Rerun {rerun}." if parts else ""


def caveat_for(systems: pd.Series) -> str:
    """Return what a caption must add, given the `systems` that stand under it."""
    return f" {DETECTOR}" if shows_detector(systems.unique()) else ""


def ranking_figure(gallery: Gallery, board: pd.DataFrame, measure: str, notice: str) -> Picture:
    """Store and return a figure of the systems of a `board` by one `measure`."""
    ranked = fold_silent(board)[["system", "origin", *with_intervals(measure)]]
    title = f"By {heading(measure)}, best first. A longer line is a less sure result"
    plot = Plot(title).dots(x=measure, y="system", hue="origin")
    caption = f"On the test set, with 95% intervals. Systems that never alert share a line.{notice}"
    return gallery.figure(f"leaderboard_{measure}", ranked, caption, plot)


def causes_figure(gallery: Gallery, fair: pd.DataFrame, by: str) -> Picture:
    """Store and return a figure of the ERDE50 of `fair` decisions by cause."""
    board = summarise(fair, measures=["erde50", "erde5"]).round(9).sort_values(["erde50", "erde5", "system"])
    board = board.merge(causes(fair)).join(alert_counts(fair), on="system").assign(setting="")
    erde50, shown = board.set_index("system")["erde50"], fold_silent(board)[["system", *CAUSES]]
    largest = shown[CAUSES].sum().round(6).idxmax()
    plot = Plot(f"The largest cause of error, over these systems: {largest}")
    plot.bars(x=CAUSES, y="system", xlabel="ERDE50")
    plot.guides({name: erde50[name] for name in ("Oracle", "Min", "Never") if name in erde50}, upright=True)
    name = "erde_causes" if by == "chunk" else "erde_causes_by_writing"
    caption = f"Test ERDE50 by cause, reading by {by}. Systems that never alert share a line."
    return gallery.figure(name, shown, caption + caveat_for(board["system"]), plot)
