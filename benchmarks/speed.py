"""Time the workbook against one pass of CountVectorizer over the same text.

    python -m benchmarks.speed [--shape erisk] [--jobs load,terms,graphs,writings,reproduction,workbook,commands]

Each job runs in a new process, so nothing is counted before it starts. Numba's compiled loops, which it
keeps on disk after their first use, count as installed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer

from erisk_helpers import TVT, BagOfWords, Corpus, GraphFeatures, load_corpus, toy_corpus
from tests import oracles
from tests.made_up import write_release

from .corpora import SHAPES, make_corpus

SAMPLE = 24
SCORER = Path(__file__).parent.parent / "data/reference/scorer"


def timed(work: Callable[[], Any]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def apart(job: Callable, *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


def training_set(corpus: Corpus) -> Corpus:
    return corpus.select(corpus.subjects.index[corpus.subjects["split"] != "test"])


def write(shape: str, folder: Path) -> None:
    table = make_corpus(shape)
    write_release(table, folder / "release")
    table.to_parquet(folder / "table.parquet")


def one_pass(path: str) -> float:
    texts = load_corpus(path).writings["text"].tolist()
    return timed(lambda: CountVectorizer().fit_transform(texts))


def loading(path: str) -> float:
    return timed(lambda: load_corpus(path))


def features(path: str, by: str, *representations: Any) -> float:
    """Fit on the training subjects and transform everyone, from text."""
    corpus, toy = load_corpus(path), toy_corpus([["a b c d"]], [["b c d e"]])
    for representation in representations:
        representation.fit(toy).transform(toy)
    train = training_set(corpus)
    return timed(lambda: [representation.fit(train).transform(corpus, by) for representation in representations])


def networkx(path: str) -> float:
    """The tests' version on subjects of all lengths, scaled up by the amount of text."""
    corpus = load_corpus(path)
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


def command(*arguments: Any) -> tuple[float, float]:
    """Wall seconds, and the peak gigabytes of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "erisk_helpers", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"erisk {arguments[0]} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def measure(folder: Path, shape: str, jobs: list[str]) -> pd.DataFrame:
    release, table = ("", "") if shape == "default" else (str(folder / "release"), str(folder / "table.parquet"))
    if release and not Path(table).exists():
        apart(write, shape, folder)
    unit, rows = apart(one_pass, table), []

    def add(job: str, seconds: float, note: str = "") -> None:
        rows.append({"job": job, "seconds": seconds, "passes": seconds / unit, "note": note})
        print(f"{job}: {seconds:.2f} s {note}", file=sys.stderr)

    add("one pass of CountVectorizer", unit)
    if "load" in jobs:
        add("load the release", apart(loading, release))
    if "terms" in jobs:
        add("BoW, CSA and TVT at ten chunks", apart(features, table, "chunk", BagOfWords(), TVT(0), TVT(4)))
    if "graphs" in jobs:
        add("character graphs in NetworkX", slow := apart(networkx, table), "scaled from a sample")
        add(
            "character graphs at ten chunks",
            fast := apart(features, table, "chunk", GraphFeatures()),
            f"{slow / fast:.0f}x",
        )
    if "writings" in jobs:
        all_four = TVT(0), TVT(4), GraphFeatures("word"), GraphFeatures("char3")
        chunks, writings = (apart(features, table, by, *all_four) for by in ("chunk", "writing"))
        add("CSA, TVT and both graphs at every writing", writings, f"{writings / chunks:.2f}x the time at ten chunks")
    with tempfile.TemporaryDirectory() as runs:
        for job, only in {"reproduction": "01-05", "workbook": "00-10"}.items():
            if job in jobs:
                seconds, peak = command("run", "--corpus", release, "--out", Path(runs, job), "--only", only)
                add(f"erisk run --only {only}", seconds, f"{peak:.1f} GB")
                if "commands" in jobs:
                    add(f"erisk run --redraw, after {only}", command("run", "--out", Path(runs, job), "--redraw")[0])
    if "commands" in jobs:
        add("erisk --help", command("--help")[0])
        add(
            "erisk score",
            command("score", SCORER / "run", "--truth", SCORER / "truth.txt", "--counts", SCORER / "counts.txt")[0],
        )
        add("erisk check", command("check", release)[0])
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shape", choices=[*SHAPES, "default"], default="erisk")
    parser.add_argument("--jobs", default="load,terms,graphs,writings,reproduction,workbook,commands")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the corpus here, or reuse it")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = measure((args.keep or Path(folder)) / args.shape, args.shape, args.jobs.split(","))
    print(table.to_string(index=False, float_format="{:.2f}".format))


if __name__ == "__main__":
    main()
