"""`erisk table`: a paper's table, from the stored results of one or more runs."""

import re
from pathlib import Path

import pandas as pd

from ..checks import InputError, known
from ..display.table import Table
from ..display.text import csv_text, heading
from ..io.writing import write_atomically
from ..measures import MEASURES, TIMELINESS
from ..run.pooling import check_poolable, measure_run, over_seeds
from ..run.run import Run

MARKS = {"better": "†", "worse": "‡"}
SIGNATURE = "Written by `erisk table`, which may write over it."
# What each kind of file looks like while it holds one of these tables, and nothing else.
WHOLE_FILE = {
    ".tex": rf"% {re.escape(SIGNATURE)}.*\n(%.*\n)?(\\begin{{table}}(?:(?!\\end{{table}})[\s\S])*\\end{{table}}\s*)+",
    ".md": rf"<!-- {re.escape(SIGNATURE)} -->\n\n(\|.*\n)+\n.*\s*",
    ".csv": r"corpus,system(,(\w+),\2_sd)+\n[\s\S]*",
}


def write_table(
    folders: list[str], systems: str, measures: str, against: str, by: str, aim: str | None, out: Path
) -> None:
    """Write the `measures` of some `systems` in the run `folders` to `out`, and mark how they stand `against` one."""
    check_target(out := out.expanduser())
    wanted = list(dict.fromkeys(part.strip().lower().replace("-", "_") for part in measures.split(",")))
    for measure in wanted:
        known("measure", measure, MEASURES + TIMELINESS)
    runs = [Run.stored(folder) for folder in folders]
    check_poolable(runs)
    stored = {system for run in runs for system in run.catalogue(by)["system"]}
    names = parse_systems(systems, stored)
    against = against and system_called(against, names, stored)

    compared = list(dict.fromkeys(filter(None, [*names, against])))
    measured = pd.concat(measure_run(run, compared, wanted, against, by, aim) for run in runs)
    pooled = over_seeds(measured[measured["system"].isin(names)], wanted)
    numbers, shown = pooled[["corpus", "system"]].copy(), pooled[["corpus", "system", "recall"]].copy()
    for name in wanted:
        numbers[[name, f"{name}_sd"]] = pooled[[name, f"{name}_sd"]]
        spread = pooled[f"{name}_sd"].map(" ± {:.2f}".format, na_action="ignore").astype("str").fillna("")
        shown[name], shown[f"{name}_note"] = (
            pooled[name],
            spread + pooled[f"{name}_verdict"].map(MARKS).astype("str").fillna(""),
        )
    hidden = [] if "recall" in wanted else ["recall"]
    shown = shown.assign(system=shown["system"].map(names))
    table = Table(shown, caption_of(measured, names, against, by), hidden=hidden)
    formats = {
        ".tex": f"% {SIGNATURE}\n{table.latex(out.stem)}",
        ".md": f"<!-- {SIGNATURE} -->\n\n{table.markdown()}",
        ".csv": csv_text(numbers.assign(system=shown["system"])),
    }
    write_atomically(out, formats[out.suffix.lower()])
    print(f"{table}\n\nWrote {out}")


def check_target(out: Path) -> None:
    """Check that `out` is of a known kind, and holds nothing but an earlier table of ours."""
    if out.suffix.lower() not in WHOLE_FILE:
        raise InputError(f"--out must end in .tex, .csv or .md, and {out.name} does not.")
    held = out.read_text(encoding="utf-8-sig", errors="replace") if out.exists() else ""
    if held and not re.fullmatch(WHOLE_FILE[out.suffix.lower()], held):
        raise InputError(f"{out} holds something other than a table from `erisk table`. Name another file.")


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
    corpora = " and ".join(f"{corpus} (seeds: {', '.join(map(str, sorted(own)))})" for corpus, own in seeds.items())
    text = f"Test results on {corpora}, reading by {by}."
    for aim, systems in measured.groupby("aim", sort=False)["system"].unique().items():
        how = f"chosen on validation for {heading(aim)}" if aim else "not tuned here"
        text += f" Policies {how}: {'; '.join(names.get(system, system) for system in systems)}."
    text += " ERDE is in percent, and lower is better. Bold is the best on its corpus, of the real systems that find a positive."
    if seeds.map(len).max() > 1:
        text += (
            " Cells are the mean ± the standard deviation over seeds. All seeds test the same subjects, "
            "so the spread is that of splitting and training, and not of sampling subjects."
        )
    if against:
        text += (
            f" † is better and ‡ worse than {names.get(against, against)} under every seed taken alone (paired permutation "
            "test over test subjects or their groups, p below 0.05, Holm-corrected within each corpus and measure). "
            "The lack of a mark does not show a tie."
        )
    return text
