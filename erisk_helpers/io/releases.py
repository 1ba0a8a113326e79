"""Read an eRisk release of any year into checked subjects and writings. No one is lost or merged."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..checks import InputError
from ..corpus import CHUNKS, official_chunks, positions
from .dates import parse_dates
from .decision_files import COUNTS, ENTRY, FILE_NAME, TRUTH, parse_list
from .files import list_files
from .options import Options
from .problems import listed, option, raise_any
from .subject_files import CHUNK, WHOLE, File, read_file, words_in

CLASS = r"(?<![a-z])(pos|neg)(?:itives?|atives?)?(?![a-z])"
SIDE = r"(?<![a-z])(train|test)(?:ing|s|set|data)?(?![a-z])"
TASK = r"(?<![a-z])t(?:ask)?[ _-]?(\d)(?!\d)"


def read_release(root: Path, options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the subjects and the writings under `root`: a folder, a zip, or a folder inside a zip."""
    lists, histories = {}, defaultdict(list)
    for entry in list_files(root):
        if entry.path.lower().endswith(".txt"):
            lists[entry.path] = entry.read()
        elif file := read_file(root, entry):
            histories[file.subject].append(file)
    if not histories:
        raise InputError(f"{root} holds no eRisk XML or JSON files, or does not exist. For a table, give its own file.")
    _check_one_task(root, {file.folders for own in histories.values() for file in own})
    truth, counts = _read_lists(lists if options.own_labels else {}, TRUTH), _read_lists(lists, COUNTS)
    options.about.excluded += options.exclude & {*histories, *truth}
    kept = {s: _without_copies(root, histories[s]) for s in sorted({*histories, *truth} - options.exclude)}
    files = list(chain(*kept.values()))
    chunks = {file.chunk for file in files if not file.fault}
    if not options.labelled and chunks and WHOLE not in chunks:
        options.about.chunks_so_far = max(chunks)

    writings, faults = _in_order(root, files, options.date_order)
    rows = {}
    for subject, own in kept.items():
        try:
            _check_history(root, subject, own, counts[subject], options.about.chunks_so_far)
            label = _label(root, subject, own, truth[subject]) if options.own_labels else None
            rows[subject] = own[0].path, own[0].folders, min(truth[subject].values(), default=""), label
        except InputError as error:
            faults[subject] = str(error)
    way_on = f"To go on without this subject, set {option('exclude')} to"
    raise_any([f"{fault} {way_on} {shlex.quote(subject)}." for subject, fault in faults.items()])
    subjects = pd.DataFrame(rows.values(), list(rows), ["place", "folders", "truth", "label"])
    subjects["split"] = _find_split(root, subjects, options.side)
    return subjects if options.own_labels else subjects.drop(columns="label"), writings


def _read_lists(lists: dict[str, bytes], kind: str) -> dict[str, dict[int, str]]:
    """Return each number that the `lists` of one `kind` give each subject, with a file that gives it."""
    numbers: dict[str, dict[int, str]] = defaultdict(dict)
    for path, data in lists.items():
        if _kind_of_list(Path(path).name.lower(), data) == kind:
            for subject, value in parse_list(path, data, kind).items():
                numbers[subject].setdefault(value, path)
    return numbers


def _kind_of_list(name: str, data: bytes) -> str | None:
    """Tell whether a text file is TRUTH, COUNTS or neither. Its `name` matters only if its `data` leaves doubt."""
    # A list must be recognised in any encoding, so that it is read or refused, and not passed over.
    sample = data[: 2**16].replace(b"\0", b"").decode("ascii", "replace")
    lines = [line.strip() for line in sample.splitlines() if line.strip()]
    values = [int(entry[2]) for entry in map(ENTRY.fullmatch, lines) if entry]
    says_truth = re.search("truth|label", name)
    if 2 * len(values) <= len(lines):
        return TRUTH if "golden" in name and "readme" not in name else None
    if FILE_NAME.fullmatch(name) and not says_truth and max(values) <= 2:
        return None
    if says_truth or (2 * sum(value <= 1 for value in values) > len(values) and 0 in values):
        return TRUTH
    return COUNTS if max(values) > 1 or re.search("writing|count", name) else TRUTH


def _without_copies(root: Path, own: list[File]) -> list[File]:
    """Return a subject's `own` files without exact copies, such as a zip beside its unpacked folder."""

    def content(*files: File) -> list[tuple[str, str]]:
        return sorted(row for file in files for row in zip(file.dates.tolist(), file.texts.tolist(), strict=True))

    if broken := [file for file in own if file.fault]:
        return broken
    chunks = {file.chunk: file for file in reversed(own)}
    same = all(file is chunks[file.chunk] or content(file) == content(chunks[file.chunk]) for file in own)
    if len(chunks) > 1 and WHOLE in chunks:
        same &= content(chunks.pop(WHOLE)) == content(*chunks.values())
    if not same or len({side for file in own for side in words_in(SIDE, file.folders)[-1:]}) > 1:
        raise InputError(
            f"{root} has two histories with the id {own[0].subject}, and the same id is another person in another "
            f"edition. For a stray copy, set {option('exclude')}. {_how_to_pick(root, (file.folders for file in own))}"
        )
    return [chunks[chunk] for chunk in sorted(chunks)]


def _check_history(root: Path, subject: str, own: list[File], counts: dict[int, str], last: int) -> None:
    size = sum(len(file.texts) for file in own)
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
    by_folder = {int(word == "pos"): file.path for file in own for word in words_in(CLASS, file.folders)[-1:]}
    labels = by_folder | truth
    if len(labels) > 1:
        raise InputError(f"{' and '.join(labels.values())} give two different labels to subject {subject}.")
    if not labels:
        sources = f"a golden truth file inside it, folders named pos and neg, or {option('labels')}"
        raise InputError(f"{root} has no label for subject {subject}. Labels come from {sources}.")
    return next(iter(labels))


def _in_order(root: Path, files: list[File], date_order: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the writings of the `files`, oldest first within each, and the fault of each subject with a bad date.

    Threads keep their own order.
    """
    files = [file for file in files if len(file.texts)]
    about = np.array([(len(file.texts), file.chunk, file.threads) for file in files], int)
    sizes, chunks, threads = about.reshape(-1, 3).T
    owner, place = np.repeat(np.arange(len(files)), sizes), positions(sizes)
    dates = _column([file.dates for file in files])
    times = parse_dates(dates, f"{root}, writing", date_order).to_numpy()
    needs_dates = (np.bincount(owner, dates != "") > 0) & (threads == 0)
    faults = {
        files[owner[row]].subject: f"{files[owner[row]].path}, writing {place[row] + 1}: <DATE> is not a date."
        for row in np.flatnonzero(np.isnat(times) & needs_dates[owner])[::-1]
    }
    # Writings with one date keep their order in time, so it matters which way each file runs.
    first, last = times[place == 0], times[np.cumsum(sizes) - 1]
    usual = (first > last).sum() - (first < last).sum()
    newest_first = (first > last) | (~(first < last) & (usual > 0 if usual else chunks != WHOLE))
    key = np.where(threads[owner], place, times.astype("int64"))
    rows = np.lexsort((np.where(newest_first[owner], -place, place), key, owner))

    chunk = chunks[owner]
    chunk[chunk == WHOLE] = official_chunks(sizes[chunks == WHOLE])
    subjects = pd.array([file.subject for file in files], dtype="str").take(owner)
    for file, order in zip(files, np.split(place[rows], np.cumsum(sizes)), strict=False):
        file.texts = file.texts.take(order)  # a file at a time, so that the text is never held three times
    texts = _column([file.texts for file in files])
    return pd.DataFrame({"subject": subjects, "date": times[rows], "text": texts, "chunk": chunk}), faults


def _column(parts: list[pa.Array]) -> pd.Series:
    """Join the `parts`, once Arrow has given back the memory that it no longer uses."""
    pa.default_memory_pool().release_unused()
    return pa.chunked_array(parts, pa.large_string()).combine_chunks().to_pandas()


def _check_one_task(root: Path, folders: set[tuple[str, ...]]) -> None:
    """Refuse `root` if its outermost parts name several tasks, given the `folders` above its subjects' files."""
    depth = len(commonprefix(list(folders))) + 1
    if len({task for names in folders for task in words_in(TASK, (root.name, *names[:depth]))[:1]}) > 1:
        raise InputError(f"{root} holds several tasks. {_how_to_pick(root, folders)}")


def _find_split(root: Path, subjects: pd.DataFrame, side: str | None) -> pd.Series | None:
    """Return each subject's split from its `folders`, id and `truth` file. All of `root` may be for one `side`."""
    shared = tuple(commonprefix(list(subjects["folders"])))
    sides = {}
    for subject, names, truth in subjects[["folders", "truth"]].itertuples():
        prefix = re.findall("^(train|test)_", subject)
        words = [*words_in(SIDE, names[len(shared) :]), *prefix, *words_in(SIDE, (truth.rpartition("/")[2],))]
        sides[subject] = words[0] if words else None
    split = pd.Series(sides, dtype="str")

    test = subjects[split == "test"]
    homes = {
        tuple(n for n in names if not words_in(CHUNK, (n,)) + words_in(CLASS, (n,))) for names in set(test["folders"])
    }
    several = len(homes) > 1 and (test["truth"].nunique() > 1 or (test["truth"] == "").any())
    if not several and split.isna().nunique() < 2:
        return split
    if side == "train" or words_in(SIDE, (root.name, *shared))[-1:] == ["train"]:
        return None  # one edition's test set is the next one's training data
    fault = "the test sets of several tasks or editions" if several else "a split for only some subjects"
    raise InputError(f"{root} holds {fault}. {_how_to_pick(root, subjects['folders'])}")


def _how_to_pick(root: Path, folders: Iterable[tuple[str, ...]]) -> str:
    """Return a sentence with a command for each part of `root`, given the `folders` above its subjects' files."""
    folders = list(folders)
    depth = len(commonprefix(folders))
    parts = sorted({root.joinpath(*names[: depth + 1]) for names in folders if len(names) > depth})
    commands = "".join(f"\n    erisk run --corpus {shlex.quote(str(part))}" for part in parts)
    return f"Pick one part, in a folder of its own. To test on another, add {option('test_corpus')}.{commands}"
