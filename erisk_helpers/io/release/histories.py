"""From a release's files to checked subjects and writings. No one is lost or merged."""

import re
import shlex
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from ...chunks import CHUNKS, official_chunks, positions
from ...support.errors import InputError
from ..dates import parse_dates
from ..options import Options
from ..problems import listed, option, raise_any
from ..subject_lists import COUNTS, TRUTH, Kind, parse_list
from .contents import WHOLE, File, kind_of_list, read_contents
from .layout import CLASS, SIDE, check_one_task, find_split, how_to_pick, said

Claims = dict[str, dict[int, str]]  # for each subject, each number that it is given, and a file that gives it


def read_release(root: Path, options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the subjects and the writings under `root`: a folder, a zip, or a folder inside a zip."""
    files, writings, lists = read_contents(root)
    if not files:
        raise InputError(f"{root} holds no eRisk XML or JSON files, or does not exist. For a table, give its own file.")
    check_one_task(root, {file.folders for file in files})
    truth = _claims(lists, TRUTH) if options.own_labels else {}
    counts = _claims(lists, COUNTS)
    histories = _by_subject(files, {*truth, *options.exclude})
    for subject in options.exclude & {*histories, *truth}:
        options.about.excluded.append(subject)
        histories.pop(subject, None)
        truth.pop(subject, None)
    if not histories:
        raise InputError(f"{root} has no subject left.")
    histories = {subject: _without_copies(root, own, writings) for subject, own in sorted(histories.items())}
    files = [file for own in histories.values() for file in own]
    chunks = {file.chunk for file in files if not file.fault}
    if not options.labelled and chunks and WHOLE not in chunks:
        options.about.chunks_so_far = max(chunks)
    writings["time"] = parse_dates(writings["date"], f"{root}, writing", options.date_order)
    _mark_bad_dates(files, writings)
    problems, labels = [], {}
    for subject in sorted({*histories, *truth}):
        own = histories.get(subject, [])
        try:
            _check_history(root, subject, own, counts.get(subject, {}), options.about.chunks_so_far)
            if options.own_labels:
                labels[subject] = _label(root, subject, own, truth.get(subject, {}))
        except InputError as error:
            way_on = f"To go on without this subject, set {option('exclude')} to {shlex.quote(subject)}."
            problems.append(f"{error} {way_on}")
    raise_any(problems)

    rows = [(own[0].path, own[0].folders, min(truth.get(s, {0: ""}).values())) for s, own in histories.items()]
    subjects = pd.DataFrame(rows, list(histories), ["place", "folders", "truth"])
    subjects["split"] = find_split(root, subjects, options.side)
    subjects = subjects.assign(label=pd.Series(labels)) if options.own_labels else subjects
    return subjects.drop(columns=["folders", "truth"]), _in_order(files, writings)


def _claims(lists: dict[str, bytes], kind: Kind) -> Claims:
    claims: Claims = {}
    for path, data in lists.items():
        if kind_of_list(path.rpartition("/")[2], data) == kind:
            for subject, value in parse_list(path, data, kind).items():
                claims.setdefault(subject, {}).setdefault(value, path)
    return claims


def _by_subject(files: list[File], known: set[str]) -> dict[str, list[File]]:
    """A broken file is known by its name alone, which may end in the number of a chunk."""
    known |= {file.subject for file in files if not file.fault}
    histories = defaultdict(list)
    for file in files:
        shorter = re.sub(r"_\d+$", "", file.subject) if file.subject not in known else None
        histories[shorter if shorter in known else file.subject].append(file)
    return histories


def _without_copies(root: Path, own: list[File], writings: pd.DataFrame) -> list[File]:
    """A zip beside its unpacked folder, or a whole history beside its chunks, only repeats the same writings."""

    def content(*files: File) -> list[tuple[str, str]]:
        rows = [row for file in files for row in range(file.start, file.start + file.size)]
        return sorted(writings.iloc[rows].itertuples(index=False))

    if broken := [file for file in own if file.fault]:
        return broken
    chunks: dict[int, File] = {}
    clashes = [file for file in own if len({*said(SIDE, own[0].folders)[-1:], *said(SIDE, file.folders)[-1:]}) > 1]
    for file in own:
        if (first := chunks.setdefault(file.chunk, file)) is not file and content(first) != content(file):
            clashes.append(file)
    if len(chunks) > 1 and (whole := chunks.pop(WHOLE, None)) and content(whole) != content(*chunks.values()):
        clashes.append(own[-1] if whole is own[0] else whole)
    if clashes:
        raise InputError(
            f"{own[0].path} and {clashes[0].path} have one id, and the same id is another person in another edition. "
            f"If it is a stray copy, set {option('exclude')}. {how_to_pick(root, (file.folders for file in own))}"
        )
    return [chunks[chunk] for chunk in sorted(chunks)]


def _mark_bad_dates(files: list[File], writings: pd.DataFrame) -> None:
    """A file may have no dates at all. Threads are not put in order, so they need none."""
    unread, blank = writings["time"].isna().to_numpy(), (writings["date"] == "").to_numpy()
    for file in files if unread.any() else []:
        rows = slice(file.start, file.start + file.size)
        if unread[rows].any() and not blank[rows].all() and not file.threads:
            file.fault = f"{file.path}, {listed('writing', np.flatnonzero(unread[rows]) + 1)}: <DATE> is not a date."


def _check_history(root: Path, subject: str, own: list[File], counts: dict[int, str], last: int) -> None:
    size = sum(file.size for file in own)
    if not own:
        raise InputError(f"{root} has a label for subject {subject}, with no XML or JSON file.")
    if faults := [file.fault for file in own if file.fault]:
        raise InputError(faults[0])
    if own[0].chunk != WHOLE and (missing := sorted(set(range(1, last + 1)) - {file.chunk for file in own})):
        raise InputError(f"{root} is missing {listed('chunk', missing)} of subject {subject}.")
    if size == 0:
        raise InputError(f"{own[0].path}: subject {subject} has no writings.")
    for count, path in counts.items():
        if count < size or (count > size and last == CHUNKS):
            raise InputError(f"{path} gives {count:,} writings for subject {subject}, whose files hold {size:,}.")


def _label(root: Path, subject: str, own: list[File], truth: dict[int, str]) -> int:
    by_folder = {int(word == "pos"): file.path for file in own for word in said(CLASS, file.folders)[-1:]}
    labels = by_folder | truth
    if len(labels) > 1:
        raise InputError(f"{' and '.join(labels.values())} give two different labels to subject {subject}.")
    if not labels:
        sources = f"a golden truth file inside it, folders named pos and neg, or {option('labels')}"
        raise InputError(f"{root} has no label for subject {subject}. Labels come from {sources}.")
    return next(iter(labels))


def _in_order(files: list[File], writings: pd.DataFrame) -> pd.DataFrame:
    """The files' writings, oldest first within each subject and chunk. Threads keep their own order."""
    files = [file for file in files if file.size]
    sizes, starts, chunks, threads = np.array([(f.size, f.start, f.chunk, f.threads) for f in files]).T
    owner, place = np.repeat(np.arange(len(files)), sizes), positions(sizes)
    rows = starts[owner] + place
    times = writings["time"].to_numpy()
    # Writings with one date keep their order in time, so it matters which way each file runs.
    first, last = times[starts], times[starts + sizes - 1]
    usual = (first > last).sum() - (first < last).sum()
    newest_first = (first > last) | (~(first < last) & (usual > 0 if usual else chunks != WHOLE))
    key = np.where(threads[owner], place, times[rows].astype("int64"))
    rows = rows[np.lexsort((np.where(newest_first[owner], -place, place), key, owner))]

    chunk = chunks[owner]
    chunk[chunk == WHOLE] = official_chunks(sizes[chunks == WHOLE])
    subjects = pd.array([file.subject for file in files], dtype="str").take(owner)
    texts = writings["text"].array.take(rows)
    return pd.DataFrame({"subject": subjects, "date": times[rows], "text": texts, "chunk": chunk})
