"""`erisk table`: a paper's table, from the stored results of one or more runs."""

import re
from argparse import Namespace
from pathlib import Path

import pandas as pd

from ..checks import InputError, known
from ..display.paper_table import MARKS, WHOLE_FILE, PaperTable
from ..display.table import NOT_CONTENDERS
from ..display.text import heading
from ..io.writing import write_atomically
from ..measures import MEASURES, TIMELINESS
from ..run.pooling import check_poolable, decisions_of, measure_run, over_seeds, systems_in
from ..run.run import Run
from ..support import caveats


def write_table(args: Namespace) -> None:
    """Do what the `args` of `erisk table` say."""
    out = args.out.expanduser()
    check_target(out)
    measures = parse_measures(args.measures)
    runs = [Run.stored(folder) for folder in args.runs]
    check_poolable(runs)
    stored = set().union(*(systems_in(run, args.by) for run in runs))
    if not stored:
        raise InputError(f"No system has decisions by {args.by} in {' or '.join(map(str, args.runs))}.")
    names = parse_systems(args.systems, stored)
    against = system_called(args.against, names, stored) if args.against else ""

    systems = list(dict.fromkeys(filter(None, [*names, against])))
    decisions = {run: decisions_of(run, systems, args.by, args.aim) for run in runs}
    measured = pd.concat(
        (measure_run(run, own, measures, against) for run, own in decisions.items()), ignore_index=True
    )
    table = PaperTable(over_seeds(measured), names, caption_of(measured, names, against, args.by))
    formats = {".tex": table.latex(out.stem), ".md": table.markdown(), ".csv": table.csv()}
    write_atomically(out, formats[out.suffix.lower()])
    print(f"{table.plain()}\n\nWrote {out}")


def check_target(out: Path) -> None:
    """Refuse to write to `out` if it is of no known kind, or if it holds anything but an earlier table of ours."""
    if out.suffix.lower() not in WHOLE_FILE:
        raise InputError(f"--out must end in .tex, .csv or .md, and {out.name} does not.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    held = out.read_text(encoding="utf-8-sig", errors="replace") if out.exists() else ""
    if held and not re.fullmatch(WHOLE_FILE[out.suffix.lower()], held):
        raise InputError(f"{out} holds something other than a table from `erisk table`. Name another file.")


def parse_measures(text: str) -> list[str]:
    """Return the measures in a `text` such as "erde50,f1"."""
    measures = [part.strip().lower().replace("-", "_") for part in text.split(",")]
    for measure in measures:
        known("measure", measure, MEASURES + TIMELINESS)
    return list(dict.fromkeys(measures))


def parse_systems(text: str, stored: set[str]) -> dict[str, str]:
    """Return the author's name for each system in a `text` such as 'TVT-NB=TVT,CSA-NB'.

    A system's own name may hold commas and equals signs, so the longest of those `stored` that fits is taken.
    An author's name that holds a comma goes in double quotes.
    """
    any_stored = "|".join(map(re.escape, sorted(stored, key=len, reverse=True)))
    entry = re.compile(rf'\s*({any_stored}|[^,=]*?)\s*(?:=\s*(?:"([^"]*)"|([^,]*)))?\s*(?:,|$)')
    names: dict[str, str] = {}
    for system, quoted, bare in entry.findall(text.strip())[:-1]:  # the last match is the empty end of the text
        known("system", system, stored)
        name = " ".join((quoted or bare).split()) or system
        if system in names or name in names.values():
            raise InputError(f"--systems names {system if system in names else name} twice.")
        names[system] = name
    if not names:
        raise InputError("--systems names no system. Give some, as in 'TVT-NB=TVT,CSA-NB'.")
    return names


def system_called(name: str, names: dict[str, str], stored: set[str]) -> str:
    """Return the system that a `name` means: one of those `stored`, or one to which the author's `names` give it."""
    renamed = [system for system, own in names.items() if own == name != system]
    if renamed and name in stored:
        raise InputError(f"--against {name} could mean the system {name}, or {renamed[0]} under its new name.")
    known("system", name, [*stored, *names.values()])
    return renamed[0] if renamed else name


def caption_of(measured: pd.DataFrame, names: dict[str, str], against: str, by: str) -> str:
    """Return a caption for the `measured` runs, read `by` one protocol and tested `against` one system, or none."""
    seeds = measured.groupby("corpus", sort=False)["seed"].unique()
    corpora = [
        f"{corpus} (seed{'s' * (len(own) > 1)} {', '.join(map(str, sorted(own)))})" for corpus, own in seeds.items()
    ]
    several_seeds = any(len(own) > 1 for own in seeds)
    sentences = [f"Test results on {' and '.join(corpora)}, reading by {by}.", policies_in_words(measured, names)]
    if measured["measure"].str.startswith("erde").any():
        sentences.append("ERDE is in percent, and lower is better.")
    if several_seeds:
        sentences.append(
            "Cells are the mean ± the standard deviation over seeds. All seeds test the same subjects, "
            "so the spread is that of splitting and training, and not of sampling subjects."
        )
    if len(names) > 1:
        told = "".join(f", {names[system]} aside" for system in NOT_CONTENDERS if system in names)
        sentences.append(f"Bold is the best on its corpus, among systems that find a positive{told}.")
    if against:
        sentences.append(marks_in_words(names.get(against, against), len(names.keys() - {against}), several_seeds))
    if caveats.shows_detector([*names, against]):
        if names.get("Detector", "Detector") != "Detector":
            sentences.append(f"{names['Detector']} is the eRisk workbook's Detector.")
        sentences.append(caveats.DETECTOR)
    return " ".join(sentences)


def policies_in_words(measured: pd.DataFrame, names: dict[str, str]) -> str:
    """Return what the policies of the `measured` systems were chosen for, calling them by the author's `names`."""
    clauses = []
    for aim, systems in measured.groupby("aim", sort=False)["system"].unique().items():
        how = f"chosen on validation for {heading(aim)}" if aim else "not tuned here"
        whose = "; ".join(names.get(system, system) for system in systems)
        clauses.append(f"{how} ({whose})" if measured["aim"].nunique() > 1 else how)
    return f"Policies were {', or '.join(clauses)}."


def marks_in_words(baseline: str, compared: int, several_seeds: bool) -> str:
    """Return what the marks mean when so many systems are `compared` with a `baseline`, on one or `several_seeds`."""
    corrected = f", Holm-corrected for the {compared} systems in each corpus and measure" * (compared > 1)
    agreed = " under every seed taken alone" * several_seeds
    return (
        f"{MARKS['better']} is better and {MARKS['worse']} worse than {baseline}{agreed} "
        f"(paired permutation test over test subjects or their groups, p below 0.05{corrected}). "
        "The lack of a mark does not show a tie."
    )
