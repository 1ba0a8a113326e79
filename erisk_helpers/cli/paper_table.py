"""`erisk table`: a paper's table, with a mean over the seeds of each corpus, and the tests on which all seeds agree."""

import re
from itertools import combinations
from pathlib import Path

import pandas as pd

from ..display.table import Table, csv_text, heading
from ..errors import InputError, known
from ..io.writing import write_atomically
from ..measures import AIMS, MEASURES, TIMELINESS
from ..run.run import Run
from ..run.stored import catalogue
from ..tables import CASE
from ..uncertainty import compare, summarise

MARKS = {"better": "†", "worse": "‡"}
SIGNATURE = "Written by `erisk table`, which may write over it."
# What each kind of file looks like while it holds one of these tables, and nothing else.
WHOLE_FILE = {
    ".tex": rf"% {SIGNATURE}.*\n(%.*\n)?(\\begin{{table}}(?:(?!\\end{{table}})[\s\S])*\\end{{table}}\s*)+",
    ".md": rf"<!-- {SIGNATURE} -->\n\n(\|.*\n)+\n.*\s*",
    ".csv": r"corpus,system(,(\w+),\2_sd)+\n[\s\S]*",
}


def write_table(
    runs: list[str],
    *,
    systems: str,
    out: str,
    measures: str = "erde5,erde50,f1",
    against: str = "",
    by: str = "chunk",
    aim: str = "",
) -> None:
    """Write a table of some systems' test results.

    Args:
        runs: Run folders: any seeds, of any corpora.
        systems: As in NAME=YOURS,NAME, with YOURS in double quotes if it holds a comma.
        out: A .tex, .csv or .md file.
        measures: By default, erde5,erde50,f1.
        against: Mark what a paired test finds better or worse than this system.
        by: chunk (the default) or writing.
        aim: Show every measure under the policies chosen for this one, and not each under its own.
    """
    check_target(file := Path(out).expanduser())
    wanted = dict.fromkeys(measures.lower().replace("-", "_").replace(" ", "").split(","))
    for measure in wanted:
        known("measure", measure, MEASURES + TIMELINESS)
    check_poolable(opened := list(map(Run.stored, runs)))
    names = parse_systems(systems, {system for run in opened for system in catalogue(run.folder, by)["system"]})
    against = {name: system for system, name in names.items()}.get(against, against)

    measured = pd.concat(measure_run(run, names, name, against, by, aim) for name in wanted for run in opened)
    pooled = pd.concat([over_seeds(own, name) for name, own in measured.groupby("measure", sort=False)], axis="columns")
    hidden = list(pooled.filter(regex="_(sd|contends)$"))
    table = Table(pooled, caption_of(measured, names.get(against, against), by), hidden=hidden)
    formats = {
        ".tex": f"% {SIGNATURE}\n{table.latex(file.stem)}",
        ".md": f"<!-- {SIGNATURE} -->\n\n{table.markdown()}",
        ".csv": csv_text(table.data.filter(regex="(?<!_note)(?<!_contends)$")),
    }
    write_atomically(file, formats[file.suffix.lower()])
    print(f"{table}\n\nWrote {file}")


def check_target(out: Path) -> None:
    """Check that `out` is of a known kind, and holds nothing but an earlier table of ours."""
    if not (ours := WHOLE_FILE.get(out.suffix.lower())):
        raise InputError(f"--out must end in .tex, .csv or .md, and {out.name} does not.")
    if out.exists() and not re.fullmatch(f"|{ours}", out.read_text(encoding="utf-8-sig", errors="replace")):
        raise InputError(f"{out} holds something other than a table from `erisk table`. Name another file.")


def check_poolable(runs: list[Run]) -> None:
    """Check that those of the `runs` that are on one corpus differ in their seed, and in nothing else."""
    for one, other in combinations(runs, 2):
        if one.corpus_name == other.corpus_name:
            both = f"{one.folder.path} and {other.folder.path}"
            ours = one.folder.manifest
            theirs = other.folder.manifest
            if one.folder.differences(**theirs["corpus"]):
                raise InputError(f"{both} are runs on two different corpora of the same name.")
            if differing := dict(ours["choices"].items() ^ theirs["choices"].items()):
                raise InputError(f"{both} differ in {', '.join(differing)}, so they are not seeds of one experiment.")
            if one.seed == other.seed:
                raise InputError(f"{both} both have seed {one.seed}, which would count twice. Leave one out.")


def parse_systems(text: str, stored: set[str]) -> dict[str, str]:
    """Return the author's name for each system in a `text` such as 'TVT-NB=TVT,CSA-NB'.

    A system's own name may hold commas and equals signs, so the longest of those `stored` that fits is taken.
    An author's name that holds a comma goes in double quotes.
    """
    any_stored = "|".join(map(re.escape, sorted(stored, key=len, reverse=True)))
    entry = rf'(?=.)\s*({any_stored}|[^,=]*?)\s*(?:=\s*(?:"([^"]*)"|([^,]*)))?\s*(?:,|$)'
    names: dict[str, str] = {}
    for system, quoted, bare in re.findall(entry, text.strip()):
        known("system", system, stored)
        name = " ".join((quoted or bare).split()) or system
        if system in names or name in names.values():
            raise InputError(f"--systems names {system if system in names else name} twice.")
        names[system] = name
    if not names:
        raise InputError("--systems names no system. Give some, as in 'TVT-NB=TVT,CSA-NB'.")
    return names


def measure_run(run: Run, names: dict[str, str], measure: str, against: str, by: str, aim: str) -> pd.DataFrame:
    """Return each system's `measure` under the author's `names`, with a verdict `against` one system.

    It is under the policy chosen for the `aim`. With none given, it is under the policy chosen for that measure where
    the run has one, and otherwise under the leaderboard's.
    """
    systems = [*names, against] if against else list(names)
    try:
        decisions = run.rivals(*systems, by=by, aim=aim or "erde50")
    except InputError as error:
        raise InputError(f"{run.folder.path}: {error}") from None
    if measure in AIMS and not aim:
        own = run.rivals(*systems, by=by, aim=measure).query("aim == @measure")
        decisions = pd.concat([own, decisions]).drop_duplicates(CASE)
    decisions = decisions[decisions["system"].isin(systems)]
    about = decisions.groupby("system")[["aim", "search"]].first()
    if aim and (others := ", ".join(about.index[~about["aim"].isin([aim, ""])])):
        raise InputError(f"{run.folder.path}: {others} has no policy chosen for {aim}. Use run.choose, or drop --aim.")
    table = summarise(decisions, measures=list({measure, "recall"})).set_index("system").join(about)
    table["verdict"] = compare(decisions, against, measure).set_index("system")["verdict"] if against else ""
    table = table.loc[list(names)].rename(names).reset_index()
    return table.assign(measure=measure, corpus=run.corpus_name, seed=run.seed)


def over_seeds(measured: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the mean of the measure `name` for each corpus and system in `measured` runs, with what goes beside it.

    Every seed tests the same subjects, so seeds are not independent evidence, and their tests cannot be added up.
    A verdict stands only if each seed reaches it alone. A measure that some seed leaves undefined has no mean.
    """
    seeds = measured.groupby(["corpus", "system"], sort=False)
    for (corpus, system), own in seeds:
        if len(own.drop_duplicates(["policy", "chunk", "threshold", "search"])) > 1:
            raise InputError(f"On {corpus}, the seeds gave {system} different searches or policies. Give it one.")
    mean = seeds[name].mean(skipna=False)
    spread = seeds[name].std(skipna=False)
    marks = seeds["verdict"].agg(lambda own: MARKS.get(own.iloc[0], "") if own.nunique() == 1 else "")
    note = spread.map(" ± {:.2f}".format).where(spread.notna(), "") + marks
    contends = (seeds["recall"].max() > 0) & measured["aim"].isin([name, ""]).all()
    beside = {"": mean, "_sd": spread, "_note": note.where(mean.notna(), "n/a"), "_contends": contends}
    return pd.DataFrame(beside).add_prefix(name)


def caption_of(measured: pd.DataFrame, against: str, by: str) -> str:
    """Return a caption for the `measured` runs, read `by` one protocol and tested `against` one system, or none."""
    seeds = measured.groupby("corpus", sort=False)["seed"].unique()
    corpora = " and ".join(f"{corpus} (seeds: {', '.join(map(str, sorted(own)))})" for corpus, own in seeds.items())
    text = (
        f"Test results on {corpora}, reading by {by}. "
        "Unless said here, each measure is under the policy that was chosen for it on validation."
    )
    for aim, own in measured.query("aim != measure").groupby("aim"):
        measures = ", ".join(map(heading, own["measure"].unique()))
        how = f"Under the policy for {heading(aim)}, and so not ranked or tested, in {measures}" if aim else "Not tuned"
        text += f" {how}: {'; '.join(own['system'].unique())}."
    text += (
        " ERDE is in percent, and lower is better. "
        "Bold is the best on its corpus, of the real systems that find a positive."
    )
    if seeds.map(len).max() > 1:
        text += (
            " Cells are the mean ± the standard deviation over seeds. All seeds test the same subjects, "
            "so the spread is that of splitting and training, and not of sampling subjects."
        )
    if against:
        text += (
            f" † is better and ‡ worse than {against} under every seed taken alone (paired permutation test over "
            "test subjects or their groups, p below 0.05, Holm-corrected within each corpus and measure). "
            "The lack of a mark does not show a tie."
        )
    return text
