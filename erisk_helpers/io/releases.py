"""Read an eRisk release of any year into checked subjects and writings. No one is lost or merged."""

import re
from collections import defaultdict
from itertools import chain
from os.path import commonprefix
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus import CHUNKS, official_chunks
from ..errors import InputError
from .dates import parse_dates
from .decision_files import COUNTS, ENTRY, FILE_NAME, TRUTH, parse_list
from .files import list_files
from .options import Options, Tables
from .problems import Fault, listed, quoted, raise_any, reading
from .subject_files import CHUNK, WHOLE, File, read_file, words_in

CLASS = r"(?<![a-z])(pos|neg)(?:itives?|atives?)?(?![a-z])"
SIDE = r"(?<![a-z])(train|test)(?:ing|s|set|data)?(?![a-z])"
TASK = r"(?<![a-z])t(?:ask)?[ _-]?(\d)(?!\d)"
Said = dict[int, str]  # each label or count that a subject is given, with a file that gives it


def read_release(root: Path, options: Options) -> Tables:
    """Return the subjects and the writings under `root`: a folder, a zip, or a folder inside a zip."""
    lists, histories = {}, defaultdict(list)
    for entry in list_files(root):
        if entry.is_a(".txt"):
            lists[entry.path] = entry.read()
        elif file := read_file(root, entry):
            histories[file.subject].append(file)
    if not histories:
        raise Fault("it holds no eRisk XML or JSON files, or does not exist. For a table, give its own file.")
    _check_one_task(root, [file.folders for file in chain(*histories.values())])
    truth, counts = _read_lists(lists if options.own_labels else {}, TRUTH), _read_lists(lists, COUNTS)
    ids = {*histories, *truth}
    options.seen |= ids
    kept = {subject: _without_copies(root, histories[subject]) for subject in sorted(ids - options.exclude)}
    files = [file for file in chain(*kept.values()) if not file.fault]
    chunks = {file.chunk for file in files}
    if not options.labelled and chunks and WHOLE not in chunks:
        options.about.chunks_so_far = max(chunks)
    writings = _writings([file for file in files if len(file.texts)], options.date_order)

    rows, problems = {}, []
    for subject, own in kept.items():
        try:
            with reading(root):
                _check_history(subject, own, counts[subject], options.about.chunks_so_far)
                label = _label(subject, own, truth[subject]) if options.own_labels else None
            rows[subject] = own[0].path, own[0].folders, min(truth[subject].values(), default=""), label
        except InputError as error:
            problems.append(
                f"{error} To go on without this subject, set the option exclude (--exclude) to {quoted(subject)}."
            )
    raise_any(problems)
    subjects = pd.DataFrame(rows.values(), list(rows), ["place", "folders", "truth", "label"])
    return subjects.assign(split=_find_split(root, subjects, options.side)), writings


def _read_lists(lists: dict[str, bytes], kind: str) -> dict[str, Said]:
    """Return what the `lists` of one `kind` say of each subject."""
    numbers: dict[str, Said] = defaultdict(dict)
    for path, data in lists.items():
        if _kind_of_list(Path(path).name.lower(), data) == kind:
            for subject, value in parse_list(path, data, kind).items():
                numbers[subject].setdefault(value, path)
    return numbers


def _kind_of_list(name: str, data: bytes) -> str | None:
    """Tell whether a text file is TRUTH, COUNTS or neither. Its `name` matters only if its `data` leaves doubt."""
    # A list must be recognised in any encoding, so that it is read or refused, and not passed over.
    sample = data[: 2**16].replace(b"\0", b"").decode("ascii", "replace")
    entries = [ENTRY.fullmatch(line) for line in sample.splitlines() if line.strip()]
    values = [int(entry[2]) for entry in entries if entry]
    if 2 * len(values) <= len(entries):
        return TRUTH if "golden" in name and "readme" not in name else None
    if re.search("truth|label", name):
        return TRUTH
    if FILE_NAME.fullmatch(name) and max(values) <= 2:
        return None
    if 0 in values and median_high(values) <= 1:
        return TRUTH
    return COUNTS if max(values) > 1 or re.search("writing|count", name) else TRUTH


def _without_copies(root: Path, own: list[File]) -> list[File]:
    """Return a subject's `own` files without exact copies, such as a zip beside its unpacked folder."""

    def content(*files: File) -> list[tuple[str, str]]:
        return sorted(row for file in files for row in zip(file.dates.tolist(), file.texts.tolist(), strict=True))

    if any(file.fault for file in own):
        return own
    chunks = {file.chunk: file for file in reversed(own)}
    same = all(file is chunks[file.chunk] or content(file) == content(chunks[file.chunk]) for file in own)
    if len(chunks) > 1 and WHOLE in chunks:
        same &= content(chunks.pop(WHOLE)) == content(*chunks.values())
    if not same or len({side for file in own for side in words_in(SIDE, *file.folders)[-1:]}) > 1:
        raise Fault(
            f"it has two histories with the id {own[0].subject}, and the same id is another person in another "
            "edition. For a stray copy, set the option exclude (--exclude). "
            f"{_how_to_pick(root, [file.folders for file in own])}"
        )
    return [chunks[chunk] for chunk in sorted(chunks)]


def _check_history(subject: str, own: list[File], counts: Said, last: int) -> None:
    """Check that a `subject`'s `own` files are sound, hold each chunk up to the `last`, and agree with its `counts`."""
    if not own:
        raise Fault(f"it has a label for subject {subject}, with no XML or JSON file.")
    for file in own:
        if file.fault:
            raise InputError(file.fault)
    if own[0].chunk != WHOLE and (missing := sorted(set(range(1, last + 1)) - {file.chunk for file in own})):
        raise Fault(f"it is missing {listed('chunk', missing)} of subject {subject}.")
    size = sum(len(file.texts) for file in own)
    if not size:
        raise Fault(f"subject {subject} has no writings.")
    for count, path in counts.items():
        if count < size or (count > size and last == CHUNKS):
            raise InputError(f"{path} gives {count:,} writings for subject {subject}, whose files hold {size:,}.")


def _label(subject: str, own: list[File], truth: Said) -> int:
    labels = {int(word == "pos"): file.path for file in own for word in words_in(CLASS, *file.folders)[-1:]} | truth
    if len(labels) > 1:
        raise InputError(f"{' and '.join(labels.values())} give two different labels to subject {subject}.")
    if not labels:
        raise Fault(
            f"it has no label for subject {subject}. Labels come from a golden truth file inside it, "
            "from folders named pos and neg, or from the option labels (--labels)."
        )
    return min(labels)


def _writings(files: list[File], date_order: str) -> pd.DataFrame:
    """Return the writings of the `files`, oldest first within each. One with a bad date gets a `fault`."""
    sizes = np.array([len(file.texts) for file in files], int)
    dates = parse_dates(_column([file.dates for file in files]).rename_axis("writing"), date_order).to_numpy(copy=True)
    parts = np.split(dates, sizes.cumsum())
    # Threads keep their own order, and need no dates.
    xml = [(file, times) for file, times in zip(files, parts, strict=False) if not file.threads]
    usual = np.sign(sum(_direction(times) for _, times in xml))
    for file, times in xml:
        if (unread := np.isnat(times)).any() and any(file.dates.tolist()):
            file.fault = f"{file.path}, writing {unread.argmax() + 1}: <DATE> is not a date."
        # Writings with one date keep their order in time, so it matters which way the file runs.
        direction = _direction(times) or usual or (1 if file.chunk == WHOLE else -1)
        order = np.lexsort((direction * np.arange(len(times)), times))
        times[:], file.texts = times[order], file.texts.take(order)  # `times` is a view of `dates`

    chunks = np.array([file.chunk for file in files], int)
    chunk = chunks.repeat(sizes)
    chunk[chunk == WHOLE] = official_chunks(sizes[chunks == WHOLE])
    subjects = pd.Categorical([file.subject for file in files]).repeat(sizes)  # quicker to look up than text
    texts = _column([file.texts for file in files])
    return pd.DataFrame({"subject": subjects, "date": dates, "text": texts, "chunk": chunk})


def _direction(times: np.ndarray) -> int:
    """Return 1 if the `times` run oldest first, -1 if newest first, and 0 if they do not show."""
    return int(times[0] < times[-1]) - int(times[0] > times[-1])


def _column(parts: list[pa.Array]) -> pd.Series:
    """Join the `parts`, once Arrow has given back the memory that it no longer uses."""
    pa.default_memory_pool().release_unused()
    return pa.chunked_array(parts, "large_string").combine_chunks().to_pandas()


def _check_one_task(root: Path, folders: list[tuple[str, ...]]) -> None:
    """Refuse `root` if its outermost parts name several tasks, given the `folders` above its subjects' files."""
    depth = len(commonprefix(folders)) + 1
    if len({task for names in folders for task in words_in(TASK, root.name, *names[:depth])[:1]}) > 1:
        raise Fault(f"it holds several tasks. {_how_to_pick(root, folders)}")


def _find_split(root: Path, subjects: pd.DataFrame, side: str | None) -> pd.Series | None:
    """Return each subject's split from its `folders`, id and `truth` file. All of `root` may be for one `side`."""
    folders = list(subjects["folders"])
    shared = commonprefix(folders)
    sides = {}
    for subject, names, truth in subjects[["folders", "truth"]].itertuples():
        prefix = re.findall("^(train|test)_", subject)
        if words := words_in(SIDE, *names[len(shared) :], *prefix, Path(truth).name):
            sides[subject] = words[0]
    split = pd.Series(sides, subjects.index, "str")

    test = subjects[split == "test"]
    homes = {tuple(n for n in names if not words_in(CHUNK, n) + words_in(CLASS, n)) for names in test["folders"]}
    several = len(homes) > 1 and (test["truth"].nunique() > 1 or (test["truth"] == "").any())
    if not several and split.isna().nunique() < 2:
        return split
    if side == "train" or words_in(SIDE, root.name, *shared)[-1:] == ["train"]:
        return None  # one edition's test set is the next one's training data
    fault = "the test sets of several tasks or editions" if several else "a split for only some subjects"
    raise Fault(f"it holds {fault}. {_how_to_pick(root, folders)}")


def _how_to_pick(root: Path, folders: list[tuple[str, ...]]) -> str:
    """Return a sentence with a command for each part of `root`, given the `folders` above its subjects' files."""
    depth = len(commonprefix(folders))
    parts = sorted({root.joinpath(*names[: depth + 1]) for names in folders if len(names) > depth})
    commands = "".join(f"\n    erisk run --corpus {quoted(str(part))}" for part in parts)
    return (
        "Pick one part, in a folder of its own. "
        f"To test on another, add the option test_corpus (--test-corpus).{commands}"
    )
