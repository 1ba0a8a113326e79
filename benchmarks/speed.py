"""Time the workbook, alone or side by side with another installation of it.

    python -m benchmarks.speed [--shape erisk] [--jobs reproduction,graphs] [--against OTHER/.venv/bin/python]

reproduction  `erisk run --only 01-05`, with cold caches
workbook      `erisk run`, with cold caches
graphs        character-graph features against NetworkX
words         a bag of words at ten chunks against one pass of CountVectorizer
ss3           SS3 against pyss3, which you must install
features      each feature through the command, a notebook cell and the Python call
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd

from erisk_helpers.io.paths import NAMED_CORPORA
from tests.made_up import write_release

from .corpora import SHAPES, make_corpus
from .features import time_features
from .libraries import PAIRS
from .timing import apart, command


def write(shape: str, folder: Path) -> None:
    """Write the corpus of one `shape` to a `folder`, as a release and as a table."""
    table = make_corpus(shape)
    write_release(table, folder / "release")
    table.to_parquet(folder / "table.parquet")


def time_run(release: str, only: list[str], pythons: dict[str, str]) -> pd.DataFrame:
    """Return the cost of `erisk run` on a `release`, with the options in `only`, for each of the `pythons`."""
    costs = {}
    for name, python in pythons.items():
        with tempfile.TemporaryDirectory() as run:
            corpus = [] if release == "sotu" else ["--corpus", release]
            costs[name] = command("run", *corpus, "--out", run, *only, python=python, cold=True)._asdict()
    table = pd.DataFrame(costs).T
    return table.assign(ratio=table["seconds"] / table["seconds"].iloc[-1])


def main() -> None:
    """Run the jobs that the command line names, and print a table for each."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", choices=[*SHAPES, *NAMED_CORPORA], default="erisk")
    parser.add_argument("--jobs", default="reproduction,graphs,words,features")
    parser.add_argument("--against", type=Path, metavar="PYTHON", help="that of the other installation")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the corpus here, or reuse it")
    args = parser.parse_args()
    pythons = {"this": sys.executable} | ({"the other": str(args.against.absolute())} if args.against else {})
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)).absolute() / args.shape
        release, table = (
            (str(folder / "release"), str(folder / "table.parquet")) if args.shape in SHAPES else [args.shape] * 2
        )
        if args.shape in SHAPES and not Path(table).exists():
            apart(write, args.shape, folder)
        for job in args.jobs.split(","):
            if job in PAIRS:
                ours, theirs = (apart(work, table) for work in PAIRS[job])
                found = pd.DataFrame({"seconds": [ours], PAIRS[job][1].__name__: theirs, "times faster": theirs / ours})
            elif job == "features":
                found = time_features(release, table, Path(scratch))
            else:
                found = time_run(release, {"reproduction": ["--only", "01-05"], "workbook": []}[job], pythons)
            print(
                f"{job}, {args.shape}", found.to_string(float_format="{:.2f}".format, na_rep=""), sep="\n", flush=True
            )


if __name__ == "__main__":
    main()
