"""The `erisk` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import InputError
from ..io import paths
from . import commands


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reading the corpus")
    group.add_argument("--test-corpus", metavar="PATH", help="test on this corpus, and train on all of the other")
    group.add_argument("--positive", metavar="LABEL", help="the positive label, if it is not 1, true, yes or positive")
    group.add_argument("--columns", metavar="NAMES", help="your own headings, as in subject=user,text=body")
    group.add_argument("--date-order", choices=["day-first", "month-first"], help="how to read 01/02/2014")
    group.add_argument("--encoding", metavar="NAME", help="a text table's encoding, such as cp1252")


def build_parser() -> ArgumentParser:
    parser = ArgumentParser("erisk", description="Reproduce two eRisk 2017 papers on early risk detection.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable, summary: str) -> ArgumentParser:
        sub = subparsers.add_parser(action.__name__.rstrip("_"), help=summary, description=summary)
        sub.set_defaults(action=action)
        return sub

    run = command(commands.run, "run the notebooks, and write tables, figures and a report")
    run.add_argument("--corpus", metavar="PATH", help="an eRisk release or a table (default: the open corpus)")
    run.add_argument("--out", metavar="DIR", help="the run folder (default: data/runs/<corpus name>)")
    run.add_argument("--only", default="", metavar="01-05,09", help="run these notebooks only")
    run.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter",
    )
    run.add_argument(
        "--notebooks", type=Path, default=paths.shipped("notebooks"), metavar="DIR", help="run your own copies"
    )
    run.add_argument("--redraw", action="store_true", help="rebuild tables and figures from stored results")
    run.add_argument("--style", type=Path, metavar="FILE", help="a Matplotlib style for --redraw")
    add_reading_options(run)

    check = command(commands.check, "load a corpus and describe it")
    check.add_argument("path", metavar="PATH", help="an eRisk release (folder or zip) or a table")
    add_reading_options(check)

    score = command(commands.score, "score official decision files as eRisk does")
    score.add_argument("folder", type=Path, metavar="DIR", help="holds ORG_1.txt to ORG_10.txt")
    score.add_argument("--truth", type=Path, required=True, metavar="FILE", help="each subject's label")
    score.add_argument("--counts", type=Path, required=True, metavar="FILE", help="each subject's number of writings")
    for sub in (check, score):
        sub.add_argument("--json", action="store_true", help="print JSON")

    export = command(commands.export, "write a system's test decisions as official files")
    import_ = command(commands.import_, "add someone's decision files to a run's results")
    for sub in (export, import_):
        sub.add_argument("run", type=Path, metavar="RUN", help="the run folder")
    export.add_argument("system", metavar="SYSTEM", help="as results.csv names it")
    for sub in (export, import_):
        sub.add_argument("folder", type=Path, metavar="DIR", help="the folder of decision files")
    export.add_argument("--policy", help="as results.csv names it (default: that of the leaderboard row)")
    export.add_argument("--chunk", type=int, help="a static policy's chunk")
    export.add_argument("--threshold", type=float, help="any threshold from 0 to 1")
    import_.add_argument("--name", default="", help="the system's name (default: the files' ORG)")

    diff = command(commands.diff, "say which inputs and numbers differ, and exit with 1 if a number does")
    diff.add_argument("run_a", type=Path, metavar="RUN_A")
    diff.add_argument("run_b", type=Path, metavar="RUN_B")

    command(commands.init, "copy the notebooks to a folder").add_argument("folder", type=Path, metavar="DIR")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(arguments)
    try:
        return args.action(args) or 0
    except (InputError, OSError) as error:
        print(f"erisk: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("erisk: stopped. It is safe to run the same command again.", file=sys.stderr)
        return 130
