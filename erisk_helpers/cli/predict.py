"""`erisk predict`: train a system on a labelled corpus, and write its alerts on new subjects."""

import re
import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from ..baselines import SS3, tuned_lr
from ..checks import InputError, known, whole_number
from ..corpus import CHUNKS
from ..detector import make_detector
from ..display.text import csv_text, heading
from ..io.decision_files import write_decisions
from ..io.loading import load_corpus
from ..io.options import parse_ids
from ..io.overlap import shared_histories
from ..io.table.cells import read_columns
from ..io.writing import write_atomically
from ..papers import paper_systems
from ..policies import FirstAlert, describe
from ..prediction import PredictionWarning, fit_for_use, predict, train_for_use
from ..scoring import check_are_systems
from ..splits import FEWEST_TO_TRAIN
from ..systems import naming_the_users_line

NO_DIAGNOSIS = (
    "An alert is no diagnosis. It says only that these writings resemble those of the training positives, "
    "and some alerts are false. No alert is no assurance either."
)
OUR_SUMMARY = re.compile(rf"(.+), trained on all [\s\S]*{re.escape(NO_DIAGNOSIS)}\s*")


def predict_and_write(
    new: str,
    corpus: str,
    name: str,
    out: Path,
    by: str,
    aim: str,
    threshold: float | None,
    seed: int,
    labels: str,
    positive: str,
    **reading: Any,
) -> None:
    """Train the system `name` on a `corpus`, and write its alerts on the `new` subjects to the folder `out`.

    The options in `reading` apply to both sides. `labels` and `positive` are for the one that has labels.
    """
    whole_number("seed", seed)
    if aim and threshold is not None:
        raise InputError("--threshold skips the choice of a policy, so it takes no --aim.")
    system, earlier_system = find_system(name, seed), earlier_prediction(out)
    policy = None if threshold is None else FirstAlert(threshold)
    subjects = load_corpus(new, labelled=False, absent_ok=True, **reading)
    train = load_corpus(corpus, absent_ok=True, labels=labels, positive=positive, **reading)
    for subject in parse_ids(reading["exclude"]).difference(subjects.about.excluded, train.about.excluded):
        raise InputError(f"There is no subject {subject} to leave out, in either corpus. Correct --exclude.")
    if min(sizes := np.bincount(train.labels)) < FEWEST_TO_TRAIN:
        raise InputError(
            f"{corpus} has {sizes[1]} positives and {sizes[0]} negatives. A system needs {FEWEST_TO_TRAIN} of each."
        )
    by, aim = by or ("chunk" if subjects.about.chunks_so_far < CHUNKS else "writing"), aim or "f_latency"

    lines = [f"{system.name}, trained on all {len(train):,} subjects of {train.name}, reading by {by}."]
    lines += [f"Training corpus: {note}" for note in train.about.notes if "no test set" not in note]
    if policy:
        system = fit_for_use(system, train)
        lines.append(f"The policy, as you set it: {describe(policy)}.")
    else:
        system, policy, measures = train_for_use(system, train, by=by, aim=aim, seed=seed)
        shown = ", ".join(f"{heading(own)} {measures[own]:.2f}" for own in dict.fromkeys([aim, "precision", "recall"]))
        lines.append(f"The policy, chosen for {heading(aim)} by cross-validation: {describe(policy)}.")
        lines.append(f"There it had {shown}. Expect less on new people.")
    with warnings.catch_warnings(record=True, action="always", category=PredictionWarning) as noticed:
        alerts = predict(system, policy, subjects, by)
    lines.append(f"{alerts['alert'].sum():,} of {len(alerts):,} new subjects have an alert.")
    lines += [str(warning.message) for warning in noticed or [] if warning.category is PredictionWarning]
    if trained_on := shared_histories(train, subjects):
        lines.append(f"{trained_on:,} of the new subjects are training subjects. The system has seen their labels.")
    lines += [*(f"New subjects: {note}" for note in subjects.about.notes), NO_DIAGNOSIS]

    if (out / "alerts.csv").exists():
        check_no_alert_is_lost(out / "alerts.csv", alerts)
    if earlier_system:
        for chunk in range(1, CHUNKS + 1):
            (out / f"decisions/{earlier_system}_{chunk}.txt").unlink(missing_ok=True)
    if by == "chunk":
        # With no alert a subject is still waiting, and it is never too late for one.
        made = {row.subject: (bool(row.alert), row.step if row.alert else CHUNKS) for row in alerts.itertuples()}
        write_decisions(out, system.name, made, chunks=subjects.about.chunks_so_far)
    write_atomically(out / "alerts.txt", "\n".join([*lines, ""]))
    write_atomically(out / "alerts.csv", csv_text(alerts.astype({"alert": int}), exact="score"), private=True)
    print(*lines, f"Wrote {out / 'alerts.csv'}", sep="\n")


def find_system(name: str, seed: int) -> Any:
    """Return one of our systems by `name`, or a user's as MODULE:NAME: a system, or a class or function that makes one."""
    if ":" not in name:
        systems = paper_systems(seed=seed) | {own.name: own for own in (make_detector(seed), SS3(), tuned_lr(seed))}
        known("system", name, systems)
        return systems[name]
    sys.path.append(str(Path.cwd()))
    with naming_the_users_line(name):
        found = resolve_name(name.replace(".py:", ":"))
        system = found() if isinstance(found, type) or not hasattr(found, "fit") else found
    check_are_systems([system])
    return system


def earlier_prediction(out: Path) -> str:
    """Return the name of the system that last wrote to `out`, if any. Files of the user's own are never replaced."""
    summary = out / "alerts.txt"
    ours = OUR_SUMMARY.fullmatch(summary.read_text(encoding="utf-8", errors="replace")) if summary.is_file() else None
    if out.is_file() or not ours and (summary.exists() or (out / "alerts.csv").exists()):
        raise InputError(
            f"{out} is a file, or holds an alerts.csv or alerts.txt that is not as we wrote it. Name another --out."
        )
    return ours[1] if ours else ""


def check_no_alert_is_lost(path: Path, alerts: pd.DataFrame) -> None:
    """Check that everyone with an alert in the file at `path` still has one in the new `alerts`."""
    before = read_columns(path, ["subject", "alert"]).query("alert != '0'")["subject"].str.lstrip("'")
    if lost := (~before.isin(alerts["subject"][alerts["alert"]].str.lstrip("'"))).sum():
        raise InputError(
            f"{path} has {lost:,} alerts that this prediction would take back, and an alert is final. Give each "
            "subject's whole history so far, and not only the new posts, to the same system. Or name another --out."
        )
