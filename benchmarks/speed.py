"""Time the workbook, alone or side by side with another installation of it.

    python -m benchmarks.speed [--shape erisk] [--jobs reproduction,graphs,features] [--against OTHER/.venv/bin/python]

reproduction  `erisk run --only 01-05`, with cold caches
workbook      `erisk run`, with cold caches
graphs        character-graph features against NetworkX
features      each feature through the command, a notebook cell and the Python call
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd

from erisk_helpers import Corpus, GraphFeatures, load_corpus, toy_corpus
from erisk_helpers.io.paths import NAMED_CORPORA
from tests import oracles
from tests.made_up import write_release

from .corpora import SHAPES, make_corpus
from .features import time_features
from .timing import apart, command, timed

SAMPLE = 24


def write(shape: str, folder: Path) -> None:
    """Write the corpus of one `shape` to a `folder`, as a release and as a table."""
    table = make_corpus(shape)
    write_release(table, folder / "release")
    table.to_parquet(folder / "table.parquet")


def training_set(corpus: Corpus) -> Corpus:
    """Return the subjects of a `corpus` that are not its own test set."""
    return corpus.select(corpus.subjects.index[corpus.subjects["split"] != "test"])


def graph_features(source: str) -> float:
    """Return the seconds to fit character graphs and describe everyone at ten chunks, from the text at `source`."""
    corpus, toy = load_corpus(source), toy_corpus([["a b c d"]], [["b c d e"]])
    GraphFeatures().fit(toy).transform(toy)
    return timed(lambda: GraphFeatures().fit(training_set(corpus)).transform(corpus))


def networkx(source: str) -> float:
    """Return the same for the tests' version, timed on subjects of all lengths and scaled up by the amount of text."""
    corpus = load_corpus(source)
    sizes = corpus.writings["text"].str.len().groupby(corpus.writings["subject"]).sum().sort_values()
    every = max(len(sizes) // max(SAMPLE, len(sizes) // 40), 9)
    sample = corpus.select(sizes.index[every // 2 :: every])
    histories = sample.writings.groupby("subject")["text"].agg(list)
    trained = histories[training_set(sample).subjects.index]

    def work() -> None:
        halves = trained[::2], trained[1::2]
        models = [oracles.prototype([oracles.graph(writings, oracles.char3) for writings in half]) for half in halves]
        for writings in histories:
            for chunk in range(1, 11):
                graph = oracles.graph(oracles.chunked(writings, chunk), oracles.char3)
                for model in models:
                    oracles.similarities(graph, model)

    return timed(work) * sizes.sum() / sizes[histories.index].sum()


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
    parser.add_argument("--jobs", default="reproduction,graphs,features")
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
            if job == "graphs":
                ours, theirs = apart(graph_features, table), apart(networkx, table)
                found = pd.DataFrame({"seconds": [ours], "NetworkX": theirs, "times faster": theirs / ours})
            elif job == "features":
                found = time_features(release, table, Path(scratch))
            else:
                found = time_run(release, {"reproduction": ["--only", "01-05"], "workbook": []}[job], pythons)
            print(
                f"{job}, {args.shape}", found.to_string(float_format="{:.2f}".format, na_rep=""), sep="\n", flush=True
            )


if __name__ == "__main__":
    main()
