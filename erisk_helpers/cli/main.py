"""The `erisk` command. Each subcommand calls one function, whose arguments are named as its options are."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from io import TextIOWrapper
from pathlib import Path
from pkgutil import resolve_name

from ..checks import InputError
from ..corpus import PROTOCOLS
from ..io import paths
from ..measures import AIMS

CORPUS = f"an eRisk release, a table, or one of {', '.join(paths.NAMED_CORPORA)}"
READING = {
    "--labels": "a file with each subject's label, if the corpus does not hold it",
    "--exclude": "subjects to leave out, as in ID,ID",
    "--positive": "the positive label, if it is not 1, true, yes or positive",
    "--columns": "your own headings, as in subject=user,text=body",
    "--date-order": "day-first or month-first: how to read 01/02/2014",
    "--encoding": "a text table's encoding, such as cp1252",
}
TEST_CORPUS = {"--test-corpus": "test on this corpus, and train on all of the other"}


def build_parser() -> ArgumentParser:
    """Return the parser of the whole command line."""
    parser = ArgumentParser(
        "erisk", description="A workbook that reimplements two eRisk 2017 papers on early risk detection."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, summary: str, plain_options: dict[str, str]) -> Callable:
        own = subparsers.add_parser(name, help=summary, description=summary)
        own.set_defaults(function=f"{__package__}.{function}")
        for option, meaning in plain_options.items():
            own.add_argument(option, help=meaning, default="")
        return own.add_argument

    options = {
        "--corpus": f"{CORPUS} (default: sotu)",
        "--out": "the run folder (default: data/runs/<corpus name>)",
        "--only": "run these notebooks only, as in 01-05,09",
        "--notebooks": "a folder of your own copies",
        "--style": "a Matplotlib style file for --redraw",
    }
    add = command(
        "run",
        "running:run",
        "Run the notebooks, and write tables, figures and a report.",
        options | TEST_CORPUS | READING,
    )
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter",
    )
    add("--redraw", action="store_true", help="rebuild tables and figures from stored results")

    add = command("check", "check:check", "Load a corpus and describe it.", {"path": CORPUS} | TEST_CORPUS | READING)
    add("--json", action="store_true", dest="as_json", help="print JSON")

    add = command(
        "score",
        "exchange:score",
        "Score official decision files as eRisk does.",
        {"folder": "holds ORG_1.txt to ORG_10.txt"},
    )
    add("--truth", required=True, help="a file with each subject's label")
    add("--counts", required=True, help="a file with each subject's number of writings")
    add("--json", action="store_true", dest="as_json", help="print JSON")

    options = {"run": "the run folder", "system": "as results.csv names it", "folder": "where to write"}
    add = command("export", "exchange:export", "Write a system's test decisions as official files.", options)
    add("--policy", help="as results.csv names it (default: that of the leaderboard row)")
    add("--chunk", type=int, help="a static policy's chunk")
    add("--threshold", type=float, help="any threshold from 0 to 1")

    options = {
        "run": "the run folder",
        "source": "a folder of decision files, or a table of scores",
        "--name": "the system's name (default: the decision files' ORG)",
    }
    add = command(
        "import", "exchange:import_results", "Add decisions or scores that were made elsewhere to a run.", options
    )
    add("--aim", choices=AIMS, default="erde50", help="the measure to choose and test by")

    options = {"new": "a table or release of subjects who need have no labels"}
    add = command(
        "predict", "predict:predict_and_write", "Train a system, and decide on new subjects.", options | READING
    )
    add("--corpus", required=True, help=f"to train on: {CORPUS}")
    add("--system", required=True, dest="name", help="a name such as Detector or TVT-NB, or your own as MODULE:NAME")
    add("--out", type=Path, required=True, help="the folder for alerts.csv")
    add("--by", choices=PROTOCOLS, help="default: writing, or chunk if the new release is still arriving")
    add("--aim", choices=AIMS, help="the measure to choose the policy by (default: f_latency)")
    add("--threshold", type=float, help="skip that choice, and alert at the first score that reaches this")
    add("--seed", type=int, default=0, help="for the cross-validation and the forests")

    options = {"--against": "mark what a paired test finds better or worse than this system"}
    add = command("table", "paper_table:write_table", "Make a paper's table from one or more runs.", options)
    add("folders", nargs="+", metavar="RUN", help="run folders: any seeds, of any corpora")
    add("--systems", required=True, help="as in NAME=YOURS,NAME, with YOURS in double quotes if it holds a comma")
    add("--measures", default="erde5,erde50,f1", help="default: %(default)s")
    add("--by", choices=PROTOCOLS, default="chunk", help="default: %(default)s")
    add("--aim", choices=AIMS, help="take the policies chosen for this (default: erde50, where stored)")
    add("--out", type=Path, required=True, help="a .tex, .csv or .md file")

    options = {"first": "a run folder", "second": "another, or a plain folder of CSV tables such as figures"}
    command("diff", "diff:diff", "Say which inputs and numbers differ, and exit with 1 if a number does.", options)

    add = command(
        "init", "notebooks:copy_notebooks", "Copy the notebooks to a folder.", {"folder": "where to put them"}
    )
    add("--no-solutions", action="store_true", help="make a class's copy, without solutions or outputs")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the `arguments` name, and return its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # Windows redirects in a code page
    options = vars(build_parser().parse_args(arguments))
    try:
        return resolve_name(options.pop("function"))(**options) or 0
    except (InputError, OSError) as error:
        print(f"erisk: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("erisk: stopped. It is safe to run the same command again.", file=sys.stderr)
        return 130
