"""The `erisk` command."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from pathlib import Path

from ..checks import InputError
from ..corpus import PROTOCOLS
from ..io import paths
from ..measures import AIMS
from . import commands

CORPUS = f"an eRisk release, a table, or one of {', '.join(paths.NAMED_CORPORA)}"


def add_reading_options(parser: ArgumentParser, test_corpus: bool = True) -> None:
    """Give a command's `parser` the options of `load_corpus`, with or without a `test_corpus`."""
    group = parser.add_argument_group("reading the corpus")
    if test_corpus:
        group.add_argument("--test-corpus", metavar="PATH", help="test on this corpus, and train on all of the other")
    group.add_argument("--labels", metavar="FILE", help="each subject's label, if the corpus does not hold it")
    group.add_argument("--exclude", metavar="ID,ID", help="leave these subjects out")
    group.add_argument("--positive", metavar="LABEL", help="the positive label, if it is not 1, true, yes or positive")
    group.add_argument("--columns", metavar="NAMES", help="your own headings, as in subject=user,text=body")
    group.add_argument("--date-order", choices=["day-first", "month-first"], help="how to read 01/02/2014")
    group.add_argument("--encoding", metavar="NAME", help="a text table's encoding, such as cp1252")


def build_parser() -> ArgumentParser:
    """Return the parser of the whole command line."""
    parser = ArgumentParser(
        "erisk", description="A workbook that reimplements two eRisk 2017 papers on early risk detection."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Callable) -> ArgumentParser:
        sub = subparsers.add_parser(action.__name__.rstrip("_"), help=action.__doc__, description=action.__doc__)
        sub.set_defaults(action=action)
        return sub

    run = command(commands.run)
    run.add_argument("--corpus", metavar="PATH", help=f"{CORPUS} (default: sotu)")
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

    check = command(commands.check)
    check.add_argument("path", metavar="PATH", help=CORPUS)
    add_reading_options(check)

    score = command(commands.score)
    score.add_argument("folder", type=Path, metavar="DIR", help="holds ORG_1.txt to ORG_10.txt")
    score.add_argument("--truth", type=Path, required=True, metavar="FILE", help="each subject's label")
    score.add_argument("--counts", type=Path, required=True, metavar="FILE", help="each subject's number of writings")
    for sub in (check, score):
        sub.add_argument("--json", action="store_true", help="print JSON")

    export = command(commands.export)
    import_ = command(commands.import_)
    for sub in (export, import_):
        sub.add_argument("run", type=Path, metavar="RUN", help="the run folder")
    export.add_argument("system", metavar="SYSTEM", help="as results.csv names it")
    export.add_argument("folder", type=Path, metavar="DIR", help="where to write")
    export.add_argument("--policy", help="as results.csv names it (default: that of the leaderboard row)")
    export.add_argument("--chunk", type=int, help="a static policy's chunk")
    export.add_argument("--threshold", type=float, help="any threshold from 0 to 1")
    import_.add_argument("source", type=Path, metavar="DIR|SCORES", help="decision files, or a table of scores")
    import_.add_argument("--name", default="", help="the system's name (default: the decision files' ORG)")
    import_.add_argument("--aim", choices=AIMS, default="erde50", help="the measure to choose and test by")

    predict = command(commands.predict)
    predict.add_argument("new", metavar="NEW", help="a table or release of subjects who need have no labels")
    predict.add_argument("--corpus", required=True, metavar="TRAIN", help=f"to train on: {CORPUS}")
    predict.add_argument("--system", required=True, metavar="NAME", help="Detector, or one of the papers', as TVT-NB")
    predict.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write alerts.csv")
    predict.add_argument("--by", choices=PROTOCOLS, help="default: writing, or chunk if NEW comes in chunks")
    policy = predict.add_mutually_exclusive_group()
    policy.add_argument("--aim", choices=AIMS, default="f_latency", help="the measure to choose the policy by")
    policy.add_argument("--threshold", type=float, metavar="P", help="alert at the first score that reaches this")
    predict.add_argument("--seed", type=int, default=0, help="for the cross-validation and the forests")
    add_reading_options(predict, test_corpus=False)

    table = command(commands.table)
    table.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="run folders: any seeds, of any corpora")
    table.add_argument(
        "--systems",
        required=True,
        metavar="NAME=YOURS,NAME",
        help="as the leaderboard names them, each with any name of yours (in double quotes if it holds a comma)",
    )
    table.add_argument("--measures", default="erde5,erde50,f1", metavar="NAMES", help="default: %(default)s")
    table.add_argument("--against", metavar="NAME", help="mark what a paired test tells apart from this system")
    table.add_argument("--by", choices=PROTOCOLS, default="chunk", help="default: %(default)s")
    table.add_argument("--aim", choices=AIMS, help="take the policies chosen for this (default: erde50, where stored)")
    table.add_argument("--out", type=Path, required=True, metavar="FILE", help="a .tex, .csv or .md file")

    diff = command(commands.diff)
    diff.add_argument("run_a", type=Path, metavar="RUN_A")
    diff.add_argument("run_b", type=Path, metavar="RUN_B")

    command(commands.init).add_argument("folder", type=Path, metavar="DIR")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the `arguments` name, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # Windows redirects in a code page
    args = build_parser().parse_args(arguments)
    try:
        return args.action(args) or 0
    except (InputError, OSError) as error:
        print(f"erisk: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("erisk: stopped. It is safe to run the same command again.", file=sys.stderr)
        return 130
