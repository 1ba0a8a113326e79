"""Pool the test results of several runs: a mean over the seeds of each corpus, and the tests on which all agree."""

from collections.abc import Sequence

import pandas as pd

from ..checks import InputError
from ..results import summarise
from ..uncertainty import compare
from .ledger import Ledger, system_of
from .run import Run
from .start import is_same_corpus
from .stored_decisions import by_protocol


def systems_in(run: Run, by: str) -> set[str]:
    """Return the names of the systems that have decisions `by` "chunk" or "writing" in a `run`."""
    return set(map(system_of, by_protocol(Ledger(run.folder), by)))


def check_poolable(runs: Sequence[Run]) -> None:
    """Refuse some `runs` unless those on one corpus differ in their seed, and in nothing else."""
    for place, run in enumerate(runs):
        for other in (earlier for earlier in runs[:place] if earlier.corpus_name == run.corpus_name):
            both, ours, theirs = (
                f"{other.folder.path} and {run.folder.path}",
                run.folder.manifest,
                other.folder.manifest,
            )
            if not is_same_corpus(ours["corpus"], theirs["corpus"]):
                raise InputError(f"{both} are runs on two different corpora, both called {run.corpus_name}.")
            if differing := [name for name, value in ours["choices"].items() if theirs["choices"].get(name) != value]:
                raise InputError(f"{both} differ in {', '.join(differing)}, so they are not seeds of one experiment.")
            if run.seed == other.seed:
                raise InputError(f"{both} both have seed {run.seed}, which would count twice. Leave one out.")


def decisions_of(run: Run, systems: Sequence[str], by: str, aim: str | None) -> pd.DataFrame:
    """Return the leaderboard's decisions of some `systems` in a `run`, `by` one protocol.

    If an `aim` is given, a policy that was chosen for another is refused.
    """
    if lacking := [name for name in systems if name not in systems_in(run, by)]:
        raise InputError(f"{run.folder.path} has no decisions by {by} of {' or '.join(lacking)}.")
    try:
        decisions = run.rivals(*systems, by=by, aim=aim or "erde50")
    except InputError as error:
        raise InputError(f"{run.folder.path}: {error}") from None
    decisions = decisions[decisions["system"].isin(systems)]
    if unfair := [name for name in systems if name not in set(decisions["system"])]:
        raise InputError(f"{run.folder.path} has no result of {' or '.join(unfair)} but those picked on the test set.")
    otherwise = decisions.loc[~decisions["aim"].isin([aim, ""]), "system"].unique()
    if aim and len(otherwise):
        raise InputError(
            f"{run.folder.path} has no policy by {by} that was chosen for {aim}, for {' or '.join(otherwise)}. "
            "Choose one with run.choose, or leave out --aim."
        )
    return decisions


def measure_run(run: Run, decisions: pd.DataFrame, measures: Sequence[str], against: str) -> pd.DataFrame:
    """Return a row for each system in a `run`'s `decisions` and each of the `measures`.

    It has the `value`, and the `verdict` of a paired test if there is a system to test `against`.
    """
    summary = summarise(decisions, measures=list(dict.fromkeys([*measures, "recall"]))).set_index("system")
    about = {"corpus": run.corpus_name, "seed": run.seed, "aim": decisions.groupby("system")["aim"].first()}
    rows = []
    for measure in measures:
        verdict = compare(decisions, against, measure).set_index("system")["verdict"] if against else ""
        found = {"measure": measure, "value": summary[measure], "verdict": verdict, "finds_any": summary["recall"] > 0}
        rows.append(pd.DataFrame(about | found))
    return pd.concat(rows).rename_axis("system").reset_index()


def over_seeds(measured: pd.DataFrame) -> pd.DataFrame:
    """Return the `mean`, `sd` and `verdict` of each corpus, system and measure, from the rows of `measure_run`.

    Every seed tests the same subjects, so seeds are not independent evidence, and their tests cannot be added up.
    A verdict stands only if each seed reaches it alone. A measure that some seed leaves undefined has no mean.
    """
    cells = measured.groupby(["corpus", "system", "measure"], sort=False)
    pooled = {
        "mean": cells["value"].mean(skipna=False),
        "sd": cells["value"].std(skipna=False),
        "verdict": cells["verdict"].first().where(cells["verdict"].nunique() == 1, ""),
        "finds_any": cells["finds_any"].any(),
    }
    return pd.DataFrame(pooled).reset_index()
