"""A run's decisions out to eRisk's official files, and someone else's files in."""

from pathlib import Path

import pandas as pd

from .errors import InputError, known, one_of
from .io.decision_files import read_decisions, write_decisions
from .io.run_folder import check_name
from .policies import AtChunk, FirstAlert
from .results import headline
from .run import Run


def export_decisions(
    run: Run,
    system: str,
    folder: Path | str,
    policy: str | None = None,
    chunk: int | None = None,
    threshold: float | None = None,
) -> list[str]:
    """Write a system's test decisions: those of its leaderboard row, or of the policy named."""
    decisions = run.decisions()
    known("system", system, [*decisions["system"], *run.folder.names("scores")])
    if threshold is not None:
        if system not in run.folder.names("scores"):
            raise InputError(f"{system} has decisions but no scores, so it takes no threshold.")
        policy = policy or ("dynamic" if chunk is None else "static")
        one_of("With a threshold, the policy", policy, "static", "dynamic")
        rule = FirstAlert(threshold, chunk, run.choices.certain)
        if policy == "static":
            if chunk is None:
                raise InputError("A static policy needs its chunk.")
            rule = AtChunk(chunk, threshold, rule.certain)
        decisions = run.apply(system, rule)
    else:
        decisions = decisions[decisions["system"] == system]
        if policy is not None:
            known(f"policy of {system} called", policy, decisions["policy"])
            decisions = decisions[decisions["policy"] == policy]
        if chunk is not None:
            decisions = decisions[decisions["chunk"] == chunk]
        decisions = headline(decisions) if policy is None and chunk is None else decisions
        if decisions.empty or decisions["subject"].duplicated().any():
            raise InputError(f"That is not one stored setting of {system}. Give its threshold too.")
    decisions = decisions.sort_values("subject")
    tested = run.subjects.loc[decisions["subject"]]
    made = {row.subject: (bool(row.alert), int(row.step)) for row in decisions.itertuples()}
    organisation = system.replace(" ", "_")
    write_decisions(Path(folder), organisation, made, tested["label"].to_dict(), tested["writings"].to_dict())
    return sorted(path.name for path in Path(folder).glob("*.txt"))


def import_decisions(run: Run, folder: Path | str, name: str = "") -> pd.DataFrame:
    """Store a folder of decision files as one more system, under its ORG or another name."""
    cases = run.cases("", "user").query("stage == 'test'")
    organisation, made = read_decisions(Path(folder), list(cases["subject"].unique()))
    name = check_name(name or organisation)
    stored = run.decisions()
    if name in set(stored["system"][stored["policy"] != "imported"]) | set(run.folder.names("scores")):
        raise InputError(f"This run has a system called {name} already. Give the import another with --name.")
    table = pd.DataFrame(
        [(subject, *decision) for subject, decision in made.items()], columns=["subject", "alert", "step"]
    )
    setting = {"policy": "imported", "setting": "imported", "chunk": float("nan"), "threshold": float("nan")}
    return run.store(f"imported {name}", cases.merge(table).assign(system=name, selected_on="fixed", **setting), [])
