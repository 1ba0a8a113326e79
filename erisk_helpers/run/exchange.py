"""Results in and out of a run: eRisk's official decision files, and scores that were made elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..checks import InputError, known, one_of, require
from ..corpus import PROTOCOLS
from ..io import decision_files
from ..measures import AIMS, headline
from ..policies import AtChunk, FirstAlert, decide
from .run import Run
from .stored_decisions import remove_system, write_decisions
from .stored_scores import check_names_are_free, write_scores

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
        known("system with scores called", system, run.folder.names("scores"))
        one_of("With a threshold, the policy", policy, None, "static", "dynamic")
        if policy == "static" and chunk is None:
            raise InputError("A static policy needs its chunk.")
        rule = AtChunk if chunk and policy != "dynamic" else FirstAlert
        certain = run.folder.manifest["choices"]["certain"]
        decisions = decide(run.scores(system), rule(threshold=threshold, chunk=chunk, certain=certain), "test")
    decisions = decisions.sort_values("subject")
    tested = run.subjects.loc[decisions["subject"]]
    made = {row.subject: (bool(row.alert), int(row.step)) for row in decisions.itertuples()}
    labels, counts = tested["label"].to_dict(), tested["writings"].to_dict()
    written = decision_files.write_decisions(Path(folder), system.replace(" ", "_"), made, labels, counts)
    return sorted(path.name for path in written)


def stored_setting(run: Run, system: str, policy: str | None, chunk: int | None) -> pd.DataFrame:
    """Return the one stored setting of a `system` that has this `policy` and `chunk`, or else its leaderboard row."""
    parts = run.catalogue("chunk")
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
    organisation, made = decision_files.read_decisions(Path(folder), list(steps["subject"].unique()))
    name = name or organisation
    table = pd.DataFrame([(subject, *made[subject]) for subject in made], columns=["subject", "alert", "step"])
    setting = {
        "policy": "imported",
        "setting": "imported",
        "selected_on": "fixed",
        "chunk": np.nan,
        "threshold": np.nan,
    }
    replace_import(run, name, ["chunk"])
    write_decisions(run, f"imported {name}", steps.merge(table).assign(system=name, origin="user", **setting), {})
    return run.decisions(f"imported {name}")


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
    steps = {by: run.folds.steps(by) for by in PROTOCOLS if (scores["by"] == by).any()}
    replace_import(run, name, list(steps))
    tables = {by: own.merge(scores, how="left") for by, own in steps.items()}
    write_scores(run, name, tables, [], {}, origin="user", imported=True)
    return pd.concat(run.choose(f"imported {name}", [name], by=by, aim=aim) for by in steps)


def checked_scores(run: Run, table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return a `table` of scores with its numbers as numbers, if it covers every step of both stages of the `run`."""
    require(table, "scores", SCORE_COLUMNS)
    scores = table[SCORE_COLUMNS].astype("str").apply(lambda cells: cells.str.strip())
    scores[["stage", "by"]] = scores[["stage", "by"]].apply(lambda cells: cells.str.lower())
    numbers = scores[["fold", "step", "score"]].apply(pd.to_numeric, errors="coerce")
    problems = {
        "the score has a decimal comma. Write 0,5 as 0.5": scores["score"].str.fullmatch(r"\d*,\d+([eE].*)?"),
        "the score is not a probability from 0 to 1": ~numbers["score"].between(0, 1),
        "the fold or the step is not a whole number": (numbers[["fold", "step"]] % 1 != 0).any(axis="columns"),
        "by is neither chunk nor writing": ~scores["by"].isin(PROTOCOLS),
    }
    for problem, wrong in problems.items():
        if wrong.any():
            raise InputError(f"In the scores of {name}, {table.index.name or 'row'} {wrong.idxmax()}: {problem}.")
    # pandas's own parser is quick but can be off in the last bit, which would matter at a threshold.
    scores = scores.assign(fold=numbers["fold"].astype(int), step=numbers["step"].astype(int)).astype({"score": float})
    if scores.empty:
        raise InputError(f"The table of scores of {name} has no rows.")
    run.folds.check_complete(scores.assign(system=name), both_stages=True)
    return scores


def replace_import(run: Run, name: str, protocols: list[str]) -> None:
    """Clear the way for an import by some `protocols`, which may replace an earlier one of that `name`, and no more."""
    with run.folder.locked():
        check_names_are_free(run.folder, {name: "user"}, imported=True)
        earlier = run.folder.note(f"decisions/imported {name}").get("parts", {})
        for by in {part.split("|")[2] for part in earlier} - set(protocols):
            raise InputError(
                f"{name} has been imported by {by}, and this would replace it. Put both protocols in one table of "
                "scores, or use another name (--name)."
            )
        if earlier:
            remove_system(run, name)
            print(f"The earlier import called {name} is replaced.")
