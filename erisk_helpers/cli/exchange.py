"""`erisk score`, `export` and `import`: official decision files, and results that were made elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus import official_delay
from ..errors import InputError, one_of
from ..io.decision_files import read_counts, read_decisions, read_truth
from ..io.problems import listed, quoted
from ..measures import AIMS, all_measures
from ..run.exchange import SCORE_COLUMNS, export_decisions, import_decisions, import_scores
from ..run.leaderboard import add_baselines, publish
from ..run.run import Run
from ..run.stored import catalogue
from ..uncertainty import compare


def score(folder: str, *, truth: str, counts: str, json: bool = False) -> None:
    """Print the measures of some decision files.

    Args:
        folder: Holds ORG_1.txt to ORG_10.txt.
        truth: A file with each subject's label.
        counts: A file with each subject's number of writings.
        json: Print JSON.
    """
    labels = read_truth(truth)
    sizes = read_counts(counts)
    if missing := sorted(labels.keys() - sizes):
        raise InputError(f"{counts} has no count for {listed('subject', missing)}.")
    _, decisions = read_decisions(folder, labels)
    label, writings, alert, chunk = np.array([(labels[s], sizes[s], *decisions[s]) for s in labels]).T
    found = all_measures(label, alert, official_delay(writings, chunk))
    found |= {"subjects": len(label), "positives": label.sum(), "alerts": alert.sum()}
    measures = pd.Series(found, dtype=object)  # so that the counts stay whole
    if json:
        print(measures.to_json(indent=1, double_precision=15))
    else:
        print(measures.to_string(float_format="{:.4f}".format))


def export(
    run: str,
    system: str,
    folder: str,
    *,
    policy: str | None = None,
    chunk: int | None = None,
    threshold: float | None = None,
) -> None:
    """Write a system's test decisions as official files.

    Args:
        run: The run folder.
        system: As results.csv names it.
        folder: Where to write.
        policy: As results.csv names it. By default, that of the leaderboard's row.
        chunk: A static policy's chunk.
        threshold: Any threshold from 0 to 1.
    """
    export_decisions(Run.stored(run), system, folder, policy, chunk, threshold)
    print(f"Wrote ten decision files to {Path(folder, 'decisions')}, and the labels and counts beside that folder.")


def import_results(run: str, source: str, *, name: str = "", aim: str = "erde50") -> None:
    """Give some decisions or scores a row on a run's leaderboard, and paired tests.

    Args:
        run: The run folder.
        source: A folder of decision files, or a table of scores.
        name: The system's name. By default, the decision files' ORG.
        aim: The measure to choose and test by: erde5, erde50 (the default), f1 or f_latency.
    """
    from ..io.table.cells import read_columns
    from .redraw import finish

    one_of("--aim", aim, *AIMS)
    stored = Run.stored(run)
    if Path(source).is_dir():
        decisions = import_decisions(stored, source, name)
    elif name:
        decisions = import_scores(stored, read_columns(source, SCORE_COLUMNS), name, aim)
    else:
        raise InputError(f"{source} is not a folder of decision files. For a table of scores, give its --name.")
    name = decisions["system"].iloc[0]
    for by in decisions["by"].unique():
        if "Min" not in set(catalogue(stored.folder, by)["system"]):
            add_baselines(stored, by)
        print(publish(stored, by)[0])
        tested = stored.rivals(name, by=by, aim=aim).query("system in [@name, 'Best of papers', 'Min', 'Never']")
        print(stored.table(f"{name} tests by {by}", compare(tested, name, aim), f"The others against {name}, by {by}."))
        if "Best of papers" not in set(tested["system"]):
            only = "01-04" if by == "chunk" else "01-03,12"
            print(f"To test against Best of papers, run `erisk run --out {quoted(run)} --only {only}`. Import again.")
    print(f"Open {finish(stored.folder)}")
