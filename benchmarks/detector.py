"""The Detector against its rivals, on the default corpus and any others. Needs the `benchmarks` extra.

python -m benchmarks.detector RUNS [CORPUS ...] [--seeds 0 1 2]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from erisk_helpers import Calibrated, ChunkRidge, ExpectedCost, FirstAlert, LengthOnly, Run, summarise
from erisk_helpers.io.paths import corpus_name
from erisk_helpers.measures import measure, official_delay
from erisk_helpers.policies import paper_policies
from erisk_helpers.cli.main import main as erisk

from .ss3 import SS3


def contest(corpus: str, folder: Path, seed: int) -> pd.DataFrame:
    reproduce = ["run", "--corpus", corpus, "--out", str(folder), "--only", "01-04", "-p", "seed", str(seed)]
    if not (folder / "decisions/best of papers.parquet").exists() and erisk(reproduce):
        raise SystemExit(1)
    run = Run("09", corpus, str(folder), seed)
    sweep = run.sweep("benchmark")
    sweep.score(Calibrated("Detector", ChunkRidge(), seed), Calibrated("Length, expected cost", LengthOnly(), seed))
    decisions = [
        run.decisions("baselines", "best of papers"),
        sweep.decide("ours", {"Detector": [ExpectedCost()], "Length, expected cost": [ExpectedCost()]}),
        sweep.labelled(sweep.apply("Detector", ExpectedCost(delays="median"))).assign(system="Detector, median delays"),
        sweep.trial("SS3", [SS3()], [*(FirstAlert(n / 20) for n in range(1, 20)), *paper_policies()]),
        sweep.decide("own rule", {"SS3": [FirstAlert(0.5)]}).assign(system="SS3, its own rule"),
    ]
    table = summarise(pd.concat(decisions)).set_index("system")[["erde5", "erde50", "f1"]]
    table["excess"] = table["erde50"] - table.loc["Oracle", "erde50"]
    return table.assign(ratio=table["excess"] / table.loc["Best of papers", "excess"], shuffled=shuffled(run))


def shuffled(run: Run) -> float:
    """With the labels shuffled, the Detector's ERDE50 over the better of Min's and Never's."""
    subjects = run.corpus.subjects.assign(label=np.random.default_rng(run.seed).permutation(run.corpus.labels))
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "shuffled.parquet"))
        run.corpus.writings.join(subjects, on="subject").to_parquet(path)
        control = Run.start(path, str(run.folder.path / "sweeps/shuffled"), run.seed)
    control.score(Calibrated("Detector", ChunkRidge(), run.seed))
    ours = control.decide("ours", {"Detector": [ExpectedCost()]})
    first = official_delay(control.subjects["writings"][ours["subject"]].to_numpy(), 1)
    trivial = min(measure(ours["label"], np.full(len(ours), alert), first)["erde50"] for alert in (0, 1))
    return summarise(ours)["erde50"].item() / trivial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path, help="a folder for the runs, which are reused if they are there")
    parser.add_argument("corpora", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    args = parser.parse_args()
    cases = {(corpus_name(corpus), seed): corpus for corpus in ["", *args.corpora] for seed in args.seeds}
    tables = {key: contest(corpus, args.runs / f"{key[0]}-{key[1]}", key[1]) for key, corpus in cases.items()}
    table = pd.concat(tables, names=["corpus", "seed"])
    ours = table.xs("Detector", level="system")
    print(table.drop(columns="shuffled").groupby(["corpus", "system"], sort=False).mean().round(2).to_string())
    print(ours.round(3).to_string())
    print(f"Geometric mean of the Detector's ratio: {np.exp(np.log(ours['ratio']).mean()):.3f}")


if __name__ == "__main__":
    main()
