"""`erisk import`: give results that were made elsewhere a row, a paired test and a place in the report."""

from argparse import Namespace

from ..checks import InputError
from ..run.exchange import SCORE_COLUMNS, import_decisions, import_scores
from ..run.leaderboard import publish
from ..run.run import Run
from ..uncertainty import compare
from .running import report


def import_results(args: Namespace) -> None:
    """Do what the `args` of `erisk import` say."""
    run = Run.stored(args.run)
    if args.source.is_dir():
        decisions = import_decisions(run, args.source, args.name)
    elif not args.name:
        raise InputError(f"{args.source} is not a folder of decision files. For a table of scores, give its --name.")
    else:
        from ..io.table.cells import read_columns

        decisions = import_scores(run, read_columns(args.source, SCORE_COLUMNS), args.name, args.aim)
    name = decisions["system"].iloc[0]
    for by in decisions["by"].unique():
        board = publish(run, by)[0]
        print(board)
        rivals = [system for system in ("Best of papers", "Min", "Never") if system in set(board.data["system"])]
        if rivals:
            tested = run.rivals(name, by=by, aim=args.aim)
            paired = compare(tested[tested["system"].isin([name, *rivals])], name, args.aim)
            print(run.table(f"{name} tests by {by}", paired, f"The others against {name}, reading by {by}."))
    report(run.folder)
