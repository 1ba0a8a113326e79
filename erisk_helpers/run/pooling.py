"""Pool the test results of several runs: a mean over the seeds of each corpus, and the tests on which all agree."""

from collections.abc import Sequence
from itertools import combinations

import pandas as pd

from ..checks import InputError
from ..uncertainty import compare, summarise
from .run import Run
from .source import is_same_corpus


def check_poolable(runs: Sequence[Run]) -> None:
    """Check that those of the `runs` that are on one corpus differ in their seed, and in nothing else."""
    for one, other in combinations(runs, 2):
        if one.corpus_name == other.corpus_name:
            both, ours, theirs = (
                f"{one.folder.path} and {other.folder.path}",
                one.folder.manifest,
                other.folder.manifest,
            )
            if not is_same_corpus(ours["corpus"], theirs["corpus"]):
                raise InputError(f"{both} are runs on two different corpora, both called {one.corpus_name}.")
            if differing := [name for name, value in ours["choices"].items() if theirs["choices"].get(name) != value]:
                raise InputError(f"{both} differ in {', '.join(differing)}, so they are not seeds of one experiment.")
            if one.seed == other.seed:
                raise InputError(f"{both} both have seed {one.seed}, which would count twice. Leave one out.")


def measure_run(
    run: Run, systems: list[str], measures: list[str], against: str, by: str, aim: str | None
) -> pd.DataFrame:
    """Return the leaderboard's row for each of some `systems`, with each measure's verdict `against` one of them.

    If an `aim` is given, a policy that was chosen for another is refused.
    """
    try:
        decisions = run.rivals(*systems, by=by, aim=aim or "erde50").query("system in @systems")
    except InputError as error:
        raise InputError(f"{run.folder.path}: {error}") from None
    about = decisions.groupby("system")[["aim", "search"]].first()
    if unfair := set(systems).difference(about.index):
        raise InputError(f"{run.folder.path} has no result of {' or '.join(unfair)} but those picked on the test set.")
    if aim and len(otherwise := about.index[~about["aim"].isin([aim, ""])]):
        raise InputError(
            f"{run.folder.path} has no policy by {by} that was chosen for {aim}, for {' or '.join(otherwise)}. "
            "Choose one with run.choose, or leave out --aim."
        )
    table = summarise(decisions, measures=list({*measures, "recall"})).set_index("system").join(about).loc[systems]
    for name in measures:
        table[f"{name}_verdict"] = compare(decisions, against, name).set_index("system")["verdict"] if against else ""
    return table.reset_index().assign(corpus=run.corpus_name, seed=run.seed)


def over_seeds(measured: pd.DataFrame, measures: list[str]) -> pd.DataFrame:
    """Return the mean, the `_sd` and the `_verdict` of the `measures` for each corpus and system in `measured` runs.

    Every seed tests the same subjects, so seeds are not independent evidence, and their tests cannot be added up.
    A verdict stands only if each seed reaches it alone. A measure that some seed leaves undefined has no mean.
    """
    seeds = measured.groupby(["corpus", "system"], sort=False)
    mixed = (seeds[["policy", "chunk", "threshold", "search"]].nunique(dropna=False) > 1).any(axis="columns")
    for corpus, system in mixed.index[mixed]:
        raise InputError(
            f"On {corpus}, the seeds gave {system} different searches or policies, so they cannot be pooled."
        )
    verdicts = seeds[[f"{name}_verdict" for name in measures]]
    means, spreads = seeds[list({*measures, "recall"})].mean(skipna=False), seeds[measures].std(skipna=False)
    return means.join(spreads.add_suffix("_sd")).join(verdicts.first().where(verdicts.nunique() == 1)).reset_index()
