"""Results in and out of a run: eRisk's official decision files, and scores that were made elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus import PROTOCOLS
from ..errors import InputError, known, one_of
from ..io import decision_files
from ..measures import AIMS, headline
from ..policies import AtChunk, FirstAlert, decide
from ..tables import require
from .run import Run
from .stored import catalogue, check_name_is_free, remove_system, write_decisions, write_scores

SCORE_COLUMNS = ["fold", "stage", "subject", "by", "step", "score"]


def export_decisions(
    run: Run,
    system: str,
    folder: Path | str,
    policy: str | None = None,
    chunk: int | None = None,
    threshold: float | None = None,
) -> list[str]:
    """Write a system's test decisions by chunk as official files, with their truth and counts.

    Args:
        run: The run.
        system: Its name.
        folder: Where to write.
        policy: As `results.csv` names it. By default, that of the system's leaderboard row.
        chunk: A static policy's chunk.
        threshold: Apply this threshold to the stored scores, in place of a stored policy.

    Returns:
        The names of the files written.
    """
    if threshold is None:
        decisions = stored_setting(run, system, policy, chunk)
    else:
        one_of("With a threshold, the policy", policy, None, "static", "dynamic")
        if policy == "static" and chunk is None:
            raise InputError("A static policy needs its chunk.")
        rule: type = AtChunk if chunk and policy != "dynamic" else FirstAlert
        certain = run.folder.manifest["choices"]["certain"]
        decisions = decide(run.scores(system), rule(threshold=threshold, chunk=chunk, certain=certain), "test")
    tested = decisions.set_index("subject").sort_index().join(run.subjects["writings"])
    made = {row.Index: (row.alert, row.step) for row in tested.itertuples()}
    labels = tested["label"].to_dict()
    counts = tested["writings"].to_dict()
    written = decision_files.write_decisions(folder, system.replace(" ", "_"), made, labels, counts)
    return sorted(path.name for path in written)


def stored_setting(run: Run, system: str, policy: str | None, chunk: int | None) -> pd.DataFrame:
    """Return the one stored setting of a `system` that has this `policy` and `chunk`, or else its leaderboard row."""
    parts = catalogue(run.folder, "chunk")
    known("system with decisions by chunk called", system, parts["system"])
    decisions = run.decisions_in(parts[parts["system"] == system]).query("stage == 'test'")
    if policy is None and chunk is None:
        return headline(decisions)
    if policy is not None:
        known(f"policy of {system} called", policy, decisions["policy"])
        decisions = decisions[decisions["policy"] == policy]
    if chunk is not None:
        decisions = decisions[decisions["chunk"] == chunk]
    if decisions.empty or decisions["subject"].duplicated().any():
        raise InputError(f"That is not one stored setting of {system}. Give its threshold too.")
    return decisions


def import_decisions(run: Run, folder: Path | str, name: str = "") -> pd.DataFrame:
    """Add a `folder` of official files to a `run` as one more system, called ORG or `name`. Returns its decisions."""
    steps = run.folds.steps("chunk").query("stage == 'test'")
    organisation, made = decision_files.read_decisions(folder, steps["subject"].unique())
    name = name or organisation
    stops = pd.DataFrame(made.values(), columns=["alert", "step"]).assign(subject=list(made))
    decisions = steps.merge(stops).assign(
        system=name,
        origin="user",
        policy="imported",
        setting="imported",
        selected_on="fixed",
        chunk=np.nan,
        threshold=np.nan,
    )
    batch = replace_import(run, name, {"chunk"})
    write_decisions(run, batch, decisions, {})
    return run.decisions(batch)


def import_scores(run: Run, scores: pd.DataFrame, name: str, aim: str = "erde50") -> pd.DataFrame:
    """Add scores that were made elsewhere to a run, and give them a policy as any system gets one.

    Args:
        run: The run.
        scores: `fold`, `stage`, `subject`, `by`, `step` and `score`, for every row of `run.folds.steps(by)`.
        name: What to call the system.
        aim: The measure to choose its policy by.

    Returns:
        Its decisions, under each protocol that the table has.
    """
    one_of("aim", aim, *AIMS)
    scores = checked_scores(run, scores, name)
    tables = {by: run.folds.steps(by).merge(own, how="left") for by, own in scores.groupby("by")}
    batch = replace_import(run, name, set(tables))
    with run.storing():
        write_scores(run, name, "user", tables, {})
    return pd.concat(run.choose(batch, [name], by=by, aim=aim) for by in tables)


def checked_scores(run: Run, table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return a `table` of scores with its numbers as numbers, if it covers every step of both stages of the `run`."""
    require(table, "scores", SCORE_COLUMNS)
    if table.empty:
        raise InputError(f"The table of scores of {name} has no rows.")
    scores = table[SCORE_COLUMNS].astype("str")
    for column in ("stage", "by"):
        scores[column] = scores[column].str.strip().str.lower()
    numbers = scores[["fold", "step", "score"]].apply(pd.to_numeric, errors="coerce")
    problems = {
        "the score has a decimal comma. Write 0,5 as 0.5": scores["score"].str.contains(","),
        "the score is not a probability from 0 to 1": ~numbers["score"].between(0, 1),
        "by is neither chunk nor writing": ~scores["by"].isin(PROTOCOLS),
    }
    for problem, wrong in problems.items():
        if wrong.any():
            raise InputError(f"In the scores of {name}, {table.index.name or 'row'} {wrong.idxmax()}: {problem}.")
    # pandas's own parser is quick but can be off in the last bit, which would matter at a threshold.
    scores = scores.assign(**numbers).assign(score=scores["score"].astype(float))
    run.folds.check_complete(scores.assign(system=name), both_stages=True)
    return scores


def replace_import(run: Run, name: str, protocols: set[str]) -> str:
    """Clear the way for an import by some `protocols`, and return its batch. It may replace one of the same `name`."""
    check_name_is_free(run.folder, name, "import")
    batch = f"imported {name}"
    earlier = run.folder.parts(f"decisions/{batch}")
    if any(part.split("|")[2] not in protocols for part in earlier):
        raise InputError(
            f"{name} has been imported by the other protocol, and this would replace it. Put both protocols in one "
            "table of scores, or use another name (--name)."
        )
    if earlier:
        remove_system(run, name)
        print(f"The earlier import called {name} is replaced.")
    return batch
