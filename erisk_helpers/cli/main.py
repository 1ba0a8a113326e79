"""The `erisk` command. Each subcommand is a function: its signature gives the options, and its docstring their help."""

import re
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from importlib.metadata import version
from inspect import signature
from io import TextIOWrapper
from pkgutil import resolve_name
from typing import Any

from ..errors import InputError

COMMANDS = {
    "run": ("running:run", "Run the notebooks, and write tables, figures and a report."),
    "report": ("redraw:report", "Write a run's report from its stored results."),
    "check": ("check:check", "Load a corpus and describe it."),
    "score": ("exchange:score", "Score official decision files as eRisk does."),
    "export": ("exchange:export", "Write a system's test decisions as official files."),
    "import": ("exchange:import_results", "Add decisions or scores that were made elsewhere to a run."),
    "predict": ("predict:predict_and_write", "Train a system, and decide on new subjects."),
    "table": ("paper_table:write_table", "Make a paper's table from one or more runs."),
    "diff": ("diff:diff", "Say which inputs and numbers differ, and exit with 1 if a number does."),
    "init": ("notebooks:copy_notebooks", "Copy the notebooks to a folder."),
}
READING = {  # what a function's `**reading` stands for
    "--labels": "A file with each subject's label, if the corpus does not hold it.",
    "--exclude": "Subjects to leave out, as in ID,ID. no_author stands for rows that have none.",
    "--positive": "The positive label, if it is not 1, true, yes or positive. Several go as in A,B.",
    "--columns": "Which column plays which role, as in subject=user,text=body. title= leaves one out.",
    "--date-order": "day-first or month-first: how to read 01/02/2014.",
    "--encoding": "A text table's encoding, such as cp1252.",
}
BY_TYPE: dict[Any, dict] = {
    bool: {"action": "store_true"},
    int: {"type": int},
    float | None: {"type": float},
    int | None: {"type": int},
    list[str]: {"nargs": "+"},
    list | None: {"action": "append", "nargs": 2, "metavar": ("NAME", "VALUE")},
}


def add_arguments(parser: ArgumentParser, function: Callable) -> None:
    """Give a `parser` an argument for each of a `function`'s. Those that are keyword-only become options."""
    helps = dict(re.findall(r"(?m)^ +(\w+): (.*)", str(function.__doc__)))
    for name, parameter in signature(function).parameters.items():
        how: dict = dict(BY_TYPE.get(parameter.annotation, {}), help=helps.get(name))
        if name == "reading":
            for option, meaning in READING.items():
                parser.add_argument(option, default="", help=meaning)
        elif parameter.kind is parameter.KEYWORD_ONLY:
            flags = ["-p", "--parameter"] if name == "parameter" else ["--" + name.replace("_", "-")]
            parser.add_argument(*flags, default=parameter.default, required=parameter.default is parameter.empty, **how)
        else:
            parser.add_argument(name, **how)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command that the `arguments` name, and return its exit code. Only that command is imported."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # Windows redirects in a code page
    # nbformat imports jsonschema, which does without this grammar of addresses. Building it takes most of a second.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = ArgumentParser("erisk", description="A workbook of two eRisk 2017 papers on early risk detection.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version('erisk-workbook')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, (where, summary) in COMMANDS.items():
            own = subparsers.add_parser(name, help=summary, description=summary)
            if name in arguments[:1]:
                add_arguments(own, function := resolve_name(f"{__package__}.{where}"))
        options = vars(parser.parse_args(arguments))
        return function(**options) or 0
    except (InputError, OSError) as error:
        print(f"erisk: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("erisk: stopped. It is safe to run the same command again.", file=sys.stderr)
        return 130
