"""eRisk's official decision files, with their truth and counts. Only the standard library is needed."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..errors import InputError
from . import limits
from .problems import Problems, named, reading
from .subject_lists import COUNTS, DECISIONS, TRUTH, Kind, parse

CHUNKS = range(1, 11)
WAIT, RISK, NO_RISK = 0, 1, 2
FILE_NAME = re.compile(r"([^.].*)_(10|0?[1-9])\.txt", re.IGNORECASE)


def read_truth(path: str | Path) -> dict[str, int]:
    """Each subject's label, 0 or 1."""
    return _read_filled(path, TRUTH)


def read_counts(path: str | Path) -> dict[str, int]:
    """Each subject's number of writings."""
    return _read_filled(path, COUNTS)


def read_decisions(folder: str | Path, subjects: Iterable[str]) -> tuple[str, dict[str, tuple[bool, int]]]:
    """The run's name, and for each subject whether it was alerted and in which chunk it was decided.

    The first code that is not 0 is final. A subject never decided is negative, in the last chunk.
    """
    org, paths = _find_run(Path(folder).expanduser())
    decisions = dict.fromkeys(subjects, (False, CHUNKS[-1]))
    problems, waiting = Problems(), set(decisions)
    files = {}
    for chunk, path in paths.items():
        with problems.collect("line"):
            files[chunk] = _read(path, DECISIONS)
    if absent := [f"{org}_{chunk}.txt" for chunk in CHUNKS if chunk not in paths]:
        problems.add("file", f"{folder} lacks {', '.join(absent)}. A run has a file for each of 10 chunks.")
    for chunk, codes in sorted(files.items()):
        if unknown := sorted(codes.keys() - decisions.keys()):
            problems.add("unknown", f"{paths[chunk]} has unknown {named(unknown)}, not in the truth.")
        # After a file that could not be read, no one knows who is still waiting.
        if (missing := sorted(waiting - codes.keys())) and files.keys() >= set(range(1, chunk)):
            problems.add("missing", f"{paths[chunk]} is missing {named(missing)}, not yet decided.")
        decided = {subject for subject in waiting if codes.get(subject) != WAIT}
        decisions.update({subject: (codes.get(subject) == RISK, chunk) for subject in decided})
        waiting -= decided
    problems.raise_any()
    return org, decisions


def write_decisions(
    folder: str | Path,
    org: str,
    decisions: Mapping[str, tuple[bool, int]],
    labels: Mapping[str, int],
    counts: Mapping[str, int],
) -> None:
    """Write ORG_1.txt to ORG_10.txt, and the truth and counts of the same subjects."""
    if not re.fullmatch(r'[^.\\/:*?"<>|\x00-\x1f][^\\/:*?"<>|\x00-\x1f]*', org):
        raise InputError(f"{org!r} cannot be part of a file's name. Choose another name for the run.")
    if outside := [subject for subject, (_, chunk) in decisions.items() if chunk not in CHUNKS]:
        raise InputError(f"Decision files need a chunk from 1 to 10, unlike that of {named(outside)}.")
    files = {
        f"{org}_{chunk}.txt": {
            subject: WAIT if chunk < decided else RISK if alert else NO_RISK
            for subject, (alert, decided) in decisions.items()
        }
        for chunk in CHUNKS
    }
    files["golden_truth.txt"] = {subject: labels[subject] for subject in decisions}
    files["writings_per_subject.txt"] = {subject: counts[subject] for subject in decisions}
    matches = (FILE_NAME.fullmatch(path.name) for path in Path(folder).glob("*"))
    if others := sorted({match[1] for match in matches if match} - {org}):
        raise InputError(f"{folder} holds the decision files of {others[0]}. Give each run a folder of its own.")
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name, values in files.items():
            separator = " " if name == "golden_truth.txt" else "\t\t"
            lines = "".join(f"{subject}{separator}{int(value)}\n" for subject, value in values.items())
            Path(folder, name).write_text(lines, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None


def _read(path: str | Path, kind: Kind) -> dict[str, int]:
    return parse(str(path), limits.read_bytes(Path(path).expanduser(), limits.MAX_FILE_BYTES), kind)


def _read_filled(path: str | Path, kind: Kind) -> dict[str, int]:
    if not (values := _read(path, kind)):
        raise InputError(f"{path} is empty. Each line should give a subject and {kind.expected}.")
    return values


def _find_run(folder: Path) -> tuple[str, dict[int, Path]]:
    runs: dict[str, dict[int, Path]] = {}
    with reading(folder):
        for path in sorted(folder.iterdir()):
            if not (match := FILE_NAME.fullmatch(path.name)):
                continue
            if (first := runs.setdefault(match[1], {}).setdefault(int(match[2]), path)) != path:
                raise InputError(f"{first} and {path.name} are for the same chunk. Remove one.")
    if not runs:
        raise InputError(f"{folder} has no decision files, named ORG_1.txt to ORG_10.txt.")
    if len(runs) > 1:
        raise InputError(f"{folder} holds several runs ({', '.join(runs)}). Give each a folder of its own.")
    return runs.popitem()
