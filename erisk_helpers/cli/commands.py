"""What each `erisk` command does with its `args`. Imports sit inside, so that the quick ones start at once."""

import json
import sys
from argparse import Namespace
from typing import Any

from ..checks import InputError
from ..io import paths

READING = ["test_corpus", "labels", "exclude", "positive", "columns", "date_order", "encoding"]


def reading_options(args: Namespace) -> dict[str, Any]:
    """Return the `args` that say how to read a corpus, as `load_corpus` names them."""
    return {name.removesuffix("_corpus"): getattr(args, name) for name in READING if getattr(args, name, None)}


def run(args: Namespace) -> None:
    """Run the notebooks, and write tables, figures and a report."""
    from .running import run

    run(args)


def check(args: Namespace) -> None:
    """Load a corpus and describe it."""
    from .check import check

    check(args)


def score(args: Namespace) -> None:
    """Score official decision files as eRisk does."""
    import numpy as np

    from ..corpus import official_delay
    from ..io.decision_files import read_counts, read_decisions, read_truth
    from ..measures import all_measures

    truth, counts = read_truth(args.truth), read_counts(args.counts)
    if missing := [subject for subject in truth if subject not in counts]:
        raise InputError(f"{args.counts} has no count for {len(missing)} subjects: {', '.join(missing[:10])}.")
    _, decisions = read_decisions(args.folder, list(truth))
    label, writings, alert, chunk = np.array([(truth[s], counts[s], *decisions[s]) for s in truth]).T
    found = {name: value.item() for name, value in all_measures(label, alert, official_delay(writings, chunk)).items()}
    totals = {"subjects": len(label), "positives": int(label.sum()), "alerts": int(alert.sum())}
    if args.json:
        defined = {name: None if np.isnan(value) else value for name, value in found.items()}
        print(json.dumps(defined | totals, indent=1))
    else:
        print(*(f"{name:<10}{value:>10.4f}" for name, value in found.items()), sep="\n")
        print(*(f"{name:<10}{value:>10}" for name, value in totals.items()), sep="\n")


def export(args: Namespace) -> None:
    """Write a system's test decisions as official files."""
    from ..run.exchange import export_decisions
    from ..run.run import Run

    export_decisions(Run.stored(args.run), args.system, args.folder, args.policy, args.chunk, args.threshold)
    print(f"Wrote ten decision files to {args.folder / 'decisions'}, and the labels and counts beside that folder.")


def import_(args: Namespace) -> None:
    """Add someone's decision files, or a table of scores, to a run's results."""
    from .importing import import_results

    import_results(args)


def table(args: Namespace) -> None:
    """Make a paper's table from one or more runs."""
    from .paper_table import write_table

    write_table(args)


def diff(args: Namespace) -> int:
    """Say which inputs and numbers differ, and exit with 1 if a number does."""
    from ..run.folder import RunFolder
    from .diff import input_differences, number_differences

    folders = RunFolder.existing(args.run_a), RunFolder.existing(args.run_b)
    inputs, numbers = input_differences(*folders), number_differences(*folders)
    for what, lines in {"inputs": inputs, "numbers": numbers}.items():
        print(f"These {what} differ:" if lines else f"The {what} are the same.", *lines, sep="\n  ")
    return int(bool(numbers))


def predict(args: Namespace) -> None:
    """Train a system on a labelled corpus, and decide on new subjects."""
    from .predict import predict_command

    predict_command(args)


def init(args: Namespace) -> None:
    """Copy the notebooks to a folder."""
    from ..io.writing import write_atomically
    from .notebooks import find_notebooks

    for source in find_notebooks(paths.shipped("notebooks")):
        target = args.folder / source.name
        if not target.exists():
            write_atomically(target, source.read_bytes())
        elif target.read_bytes() != source.read_bytes():
            print(f"Kept your own {target}", file=sys.stderr)
    print(f"The notebooks are in {args.folder}. Open them with: jupyter lab {args.folder}")
