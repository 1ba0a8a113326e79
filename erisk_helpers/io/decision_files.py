"""eRisk's lists of decisions, truth and counts, with a subject and a number on each line."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..corpus import CHUNKS
from ..errors import InputError
from .files import decoding, read_bytes
from .problems import Fault, listed, raise_any, reading
from .text import normalise
from .writing import keep_from_git, write_together

WAIT, RISK, NO_RISK = 0, 1, 2
TRUTH, COUNTS, CODES = "a label, 0 or 1", "a number of writings, at least 1", "0 (wait), 1 (risk) or 2 (no risk)"
ALLOWED = {TRUTH: range(2), COUNTS: range(1, 10**9), CODES: range(3)}
ENTRY = re.compile(r"\s*(\S(?:.*\S)?)\s+(\d{1,9})(?:\.0+)?\s*")
FILE_NAME = re.compile(r"([^.].*)_(10|0?[1-9])\.txt", re.IGNORECASE)
SUBFOLDER = "decisions"
PRIVATE = "# These name subjects.\n/alerts.csv\n/decisions/\n/golden_truth.txt\n/writings_per_subject.txt"

Made = Mapping[str, tuple[bool, int]]  # for each subject, whether it was alerted and in which chunk it was decided


def read_truth(path: str | Path) -> dict[str, int]:
    """Return each subject's label, 0 or 1, from the file at `path`."""
    return _read_list(path, TRUTH)


def read_counts(path: str | Path) -> dict[str, int]:
    """Return each subject's number of writings, from the file at `path`."""
    return _read_list(path, COUNTS)


def parse_list(where: str | Path, data: bytes, kind: str) -> dict[str, int]:
    """Return each subject's number in `data`, which is a list of TRUTH, COUNTS or CODES. `where` names it."""
    values: dict[str, int] = {}
    unreadable = []
    with reading(where), decoding(data) as lines:
        for number, line in enumerate(lines, 1):
            if (entry := ENTRY.fullmatch(normalise(line))) and (value := int(entry[2])) in ALLOWED[kind]:
                if values.setdefault(entry[1], value) != value:
                    raise Fault(f"line {number}: the subject is listed twice, with two values.")
            elif line.strip():
                unreadable.append(number)
        if unreadable:
            raise Fault(f"{listed('line', unreadable)}: expected a subject, a blank, and {kind}.")
        if not values and kind != CODES:
            raise Fault(f"it is empty. Each line should give a subject and {kind}.")
    return values


def read_decisions(folder: str | Path, subjects: Iterable[str]) -> tuple[str, dict[str, tuple[bool, int]]]:
    """Read the ten files in `folder`, or in its `decisions`, which must be about these `subjects`.

    Returns:
        The run's name, and for each subject whether it was alerted and in which chunk it was decided.
        The first code that is not 0 is final. A subject never decided is negative, in the last chunk.
    """
    with reading(folder):
        org, paths = _find_run(Path(folder).expanduser())
    decisions = dict.fromkeys(subjects, (False, CHUNKS))
    own_ids = {_without_blanks(subject): subject for subject in decisions if _without_blanks(subject) not in decisions}
    problems, waiting = [], set(decisions)
    for chunk, path in enumerate(paths, 1):
        codes = {own_ids.get(name, name): code for name, code in _read_list(path, CODES).items()}
        if unknown := sorted(codes.keys() - decisions.keys()):
            problems.append(f"{path} has unknown {listed('subject', unknown)}, not in the truth.")
        if missing := sorted(waiting - codes.keys()):
            problems.append(f"{path} is missing {listed('subject', missing)}, not yet decided.")
        for subject in list(waiting):
            if (code := codes.get(subject)) != WAIT:
                decisions[subject] = code == RISK, chunk
                waiting.remove(subject)
    raise_any(problems)
    return org, decisions


def write_decisions(
    folder: str | Path, org: str, decisions: Made, labels: Mapping[str, int], counts: Mapping[str, int]
) -> list[Path]:
    """Write a run as the official scripts take it, in files that only the user can read.

    Args:
        folder: Gets the truth and the counts. ORG_1.txt and on go alone into its `decisions`.
        org: The run's name.
        decisions: For each subject, whether it was alerted and in which chunk it was decided.
        labels: Each subject's label, for `golden_truth.txt`.
        counts: Each subject's number of writings, for `writings_per_subject.txt`.

    Returns:
        The paths written. A truth or counts file that is there already is never among them.
    """
    folder = Path(folder).expanduser()
    files = decision_texts(folder, org, decisions)
    # Format 1's run folders hold exports whose ten files lie beside the counts. A new one replaces them.
    counts_file = folder / "writings_per_subject.txt"
    replaced = {folder / path.name for path in files if counts_file.exists()}
    lists = [(folder / "golden_truth.txt", labels, TRUTH, " "), (counts_file, counts, COUNTS, "\t\t")]
    for path, values, kind, separator in lists:
        text = _as_list(values, separator)
        if not path.exists():
            files[path] = text
        elif text != _as_list(_read_list(path, kind), separator):
            raise InputError(f"{path} is there already, with other entries. Choose another folder.")
    write_privately(folder, files, replaced)
    return list(files)


def decision_texts(folder: Path, org: str, decisions: Made, chunks: int = CHUNKS) -> dict[Path, str]:
    """Return the text of each of the first so many `chunks`' files. A subject with no alert by then is left at 0."""
    if not re.fullmatch(r'(?!\.)[^\\/:*?"<>|\x00-\x1f]+', org):
        raise InputError(f"{org!r} cannot be part of a file's name. Choose another name for the run.")
    if not all(1 <= chunk <= CHUNKS for _, chunk in decisions.values()):
        raise InputError(f"Decision files need each decision to have a chunk from 1 to {CHUNKS}.")
    if len(set(map(_without_blanks, decisions))) < len(decisions):
        raise InputError("Decision files have _ for a blank in an id, and that makes two ids the same. Rename one.")
    files = {}
    for chunk in range(1, chunks + 1):
        codes = {subject: _code(*decision, chunk, chunks) for subject, decision in decisions.items()}
        files[folder / SUBFOLDER / f"{org}_{chunk}.txt"] = _as_list(codes, "\t\t")
    return files


def write_privately(folder: Path, files: dict[Path, str], replaced: set[Path]) -> None:
    """Write some `files` that name subjects to a `folder`, all or none, in place of some that are `replaced`."""
    beside = [path for path in folder.glob("*") if FILE_NAME.fullmatch(path.name)]
    if any(path.parent != folder for path in files):
        for path in sorted({*beside, *folder.glob(f"{SUBFOLDER}/[!.]*")} - files.keys() - replaced):
            raise InputError(f"{path} is not part of this run. Give each run a folder of its own.")
    keep_from_git(folder, PRIVATE)
    write_together(files, private=True)
    for path in replaced - files.keys():
        path.unlink(missing_ok=True)


def _code(alert: bool, decided: int, chunk: int, last: int) -> int:
    if alert:
        return RISK if chunk >= decided else WAIT
    # The 2017 scripts charge a 2 in chunk 10 as a full error, and take a subject left at 0 as negative.
    return NO_RISK if decided < last and decided <= chunk < CHUNKS else WAIT


def _as_list(values: Mapping[str, int], separator: str) -> str:
    return "".join(sorted(f"{_without_blanks(subject)}{separator}{int(value)}\n" for subject, value in values.items()))


def _without_blanks(subject: str) -> str:
    """Replace the blanks in an id, since a blank separates it from its label in the official truth file."""
    return "_".join(subject.split())


def _read_list(path: str | Path, kind: str) -> dict[str, int]:
    return parse_list(path, read_bytes(Path(path).expanduser()), kind)


def _find_run(folder: Path) -> tuple[str, Iterable[Path]]:
    """Return the name of the one run in `folder`, and its ten files in order."""
    paths = [*folder.iterdir(), *folder.glob(f"{SUBFOLDER}/*")]
    found = sorted((name[1], int(name[2]), path) for path in paths if (name := FILE_NAME.fullmatch(path.name)))
    if not found:
        raise Fault("it has no decision files, named ORG_1.txt to ORG_10.txt.")
    orgs, chunks, files = zip(*found, strict=True)
    if orgs[0] != orgs[-1] or len(set(chunks)) < len(chunks):
        raise Fault(f"it holds several runs ({orgs[0]}, {orgs[-1]}). Give each a folder of its own.")
    if absent := [f"{orgs[0]}_{chunk}.txt" for chunk in range(1, CHUNKS + 1) if chunk not in chunks]:
        raise Fault(f"it lacks {', '.join(absent)}. A run has a file for each of ten chunks.")
    return orgs[0], files
