"""An eRisk release of any year. Files are recognised by what they hold and by the folders around them."""

import html
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..corpus import CHUNKS, official_chunks, positions
from ..errors import InputError
from . import subject_lists
from .cells import BREAKS, change_some, join_title, tidy
from .dates import parse_dates
from .decision_files import FILE_NAME as DECISION_FILE
from .problems import Problems, listed, named, option
from .release_files import ReleaseFiles
from .subject_xml import FIELDS, XmlReader

# The releases have a blank where an entity had its "&".
ENTITY = r" (?:#\d{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|lt|gt|quot|apos|nbsp);"
WHOLE = 0  # in place of a chunk's number, for a file with a subject's whole history
BATCH_CELLS = 60_000


@dataclass
class File:
    """A subject's XML file, and where its writings lie among all that were read."""

    name: str
    subject: str
    chunk: int
    split: str | None
    label: int | None
    start: int
    size: int

    @property
    def rows(self) -> range:
        return range(self.start, self.start + self.size)


def read_release(root: Path, date_order: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The subjects and the writings of a folder or zip."""
    problems = Problems()
    files, lists, writings, broken = _read_files(root, problems)
    if not files:
        problems.raise_any()
        raise InputError(f"{root} holds no eRisk XML files. For a table, give the table's own file.")
    by_subject = defaultdict(list)
    for file in files:
        by_subject[file.subject].append(file)
    labels, counts, complete = _read_lists(root, lists, problems)
    _check_subjects(root, by_subject, labels, broken, complete, problems)

    kept = {subject: _without_copies(root, own, writings, problems) for subject, own in by_subject.items()}
    for subject, own in kept.items():
        if own and subject not in broken:
            _check_history(root, own, counts.get(subject, {}), problems)
    with problems.collect():
        writings = _in_order(root, [file for s in sorted(kept) for file in kept[s]], writings, date_order)
    problems.raise_any()
    subjects = pd.DataFrame(
        {"label": [next(iter(labels[s])) for s in kept], "split": [own[0].split for own in kept.values()]},
        index=list(kept),
    )
    return subjects, writings


def _read_files(
    root: Path, problems: Problems
) -> tuple[list[File], dict[str, bytes], pd.DataFrame, set[str]]:
    """The XML files, the text files, all writings, and the likely subjects of broken files."""
    release, reader = ReleaseFiles(root, problems), XmlReader()
    files, lists, batches, broken = [], {}, [], set()
    cells: list[str | None] = []
    start = 0
    for name, data in release:
        folder, _, stem = name[:-4].rpartition("/")
        if name.lower().endswith(".txt"):
            lists[name] = data
            continue
        try:
            subject, own = reader.read(release.where(name), data)
            files.append(_place(release.where(name), folder, stem, subject, start, len(own) // len(FIELDS)))
        except InputError as error:
            problems.add("xml", *error.problems)
            broken |= {stem, stem.rpartition("_")[0]}
            continue
        start += files[-1].size
        cells += own
        if len(cells) > BATCH_CELLS:
            batches.append(_to_columns(cells))
            cells = []
    return files, lists, pd.concat([*batches, _to_columns(cells)], ignore_index=True), broken


def _to_columns(cells: list[str | None]) -> pd.DataFrame:
    titles, dates, texts = (pd.Series(cells[at :: len(FIELDS)], dtype="str") for at in range(len(FIELDS)))
    titles, texts = (tidy(change_some(part.fillna(""), ENTITY, _repair)) for part in (titles, texts))
    return pd.DataFrame({"date": dates.fillna("").str.strip(), "text": join_title(titles, texts)})


def _repair(text: str, entity: re.Pattern[str] = re.compile(ENTITY)) -> str:
    return entity.sub(lambda match: _character(match[0]), text)


@lru_cache(maxsize=4096)
def _character(entity: str) -> str:
    # No character comes of "we are #12; ...", which was never an entity.
    character = html.unescape(f"&{entity[1:]}")
    return character if character >= " " or character in ("\t", "\n") else entity


@lru_cache(maxsize=1024)
def _read_folder(folder: str) -> tuple[int | None, str | None, int | None]:
    """The chunk, split and label that a path gives, each by the nearest folder that says just one."""
    chunk = split = label = None
    for name in folder.lower().split("/"):
        if match := re.search(r"(?<![a-z])chunk[ _-]*(\d+)(?:\.zip)?$", name):
            chunk = int(match[1])
        if len(said := set(re.findall(r"(?<![a-z])(train|test)(?:ing|s|set|data)?(?![a-z])", name))) == 1:
            split = said.pop()
        if len(said := set(re.findall(r"(?<![a-z])(pos|neg)(?:itives?|atives?)?(?![a-z])", name))) == 1:
            label = int(said.pop() == "pos")
    return chunk, split, label


def _place(where: str, folder: str, stem: str, subject: str, start: int, size: int) -> File:
    if not subject or re.search(BREAKS, subject):
        raise InputError(f"{where} has no <ID>, or one with a tab or a line break in it.")
    subject = unicodedata.normalize("NFC", subject)
    chunk, split, label = _read_folder(folder)
    before, _, suffix = stem.rpartition("_")
    if before == subject and suffix.isdecimal():
        if chunk not in (None, int(suffix)):
            raise InputError(f"{where} is named for chunk {int(suffix)}, but lies in chunk {chunk}.")
        chunk = int(suffix)
    if chunk is not None and not 1 <= chunk <= CHUNKS:
        raise InputError(f"{where} is in chunk {chunk}, but chunks go from 1 to {CHUNKS}.")
    if prefix := re.match("(train|test)_", subject):
        split = prefix[1]
    return File(where, subject, chunk or WHOLE, split, label, start, size)


# For each subject, each value that it is given and a file that gives it.
Claims = dict[str, dict[int, str]]


def _read_lists(root: Path, lists: dict[str, bytes], problems: Problems) -> tuple[Claims, Claims, bool]:
    """The labels, the counts, and whether every list could be read."""
    claims: dict[subject_lists.Kind, Claims] = {subject_lists.TRUTH: {}, subject_lists.COUNTS: {}}
    complete = True
    for name, data in lists.items():
        if kind := _kind_of_list(name.rpartition("/")[2], data):
            try:
                for subject, value in subject_lists.parse(f"{root}/{name}", data, kind).items():
                    claims[kind].setdefault(subject, {})[value] = f"{root}/{name}"
            except InputError as error:
                problems.add(name, *error.problems)
                complete = False
    return claims[subject_lists.TRUTH], claims[subject_lists.COUNTS], complete


def _kind_of_list(name: str, data: bytes) -> subject_lists.Kind | None:
    """Mostly 0s and 1s make a truth file. Its name counts only where the content could be either."""
    lines = subject_lists.entries(subject_lists.decode(data, errors="replace"))
    values = [entry[1] for entry in lines.values() if entry]
    says_truth = re.search("truth|label", name.lower())
    if 2 * len(values) <= len(lines):
        return subject_lists.TRUTH if "golden" in name.lower() and "readme" not in name.lower() else None
    if DECISION_FILE.fullmatch(name) and not says_truth and max(values) <= 2:
        return None
    if says_truth or (2 * sum(value <= 1 for value in values) > len(values) and 0 in values):
        return subject_lists.TRUTH
    return (
        subject_lists.COUNTS
        if max(values) > 1 or re.search("writing|count", name.lower())
        else subject_lists.TRUTH
    )


def _check_subjects(
    root: Path,
    by_subject: dict[str, list[File]],
    labels: Claims,
    broken: set[str],
    complete: bool,
    problems: Problems,
) -> None:
    """Add the folders' labels to the lists', and check that subjects and labels pair off."""
    absent = defaultdict(list)
    for subject in sorted(labels.keys() - by_subject.keys() - broken):
        absent[next(iter(labels[subject].values()))].append(subject)
    for name, subjects in absent.items():
        problems.add("absent", f"{name} has a label for {named(subjects)}, with no XML file.")
    for subject, own in by_subject.items():
        for file in own:
            if file.label is not None:
                labels.setdefault(subject, {}).setdefault(file.label, file.name)
        if len(labels.get(subject, ())) > 1:
            sources = " and ".join(sorted(labels[subject].values()))
            problems.add("labels", f"{sources} give two different labels to {named([subject])}.")
    if complete and (unlabelled := sorted(by_subject.keys() - labels.keys())):
        problems.add(
            "unlabelled",
            f"{root} has no label for {named(unlabelled)}. Labels come from a golden truth file inside the "
            "folder or zip, or from folders named pos and neg.",
        )


def _without_copies(root: Path, own: list[File], writings: pd.DataFrame, problems: Problems) -> list[File]:
    """A subject's files in order, or none if they clash.

    A zip beside its unpacked folder, or a whole history beside its chunks, only repeats the same writings.
    """

    def content(*files: File) -> list[tuple[str, str]]:
        return sorted(writings.iloc[[row for file in files for row in file.rows]].itertuples(index=False))

    chunks: dict[int, File] = {}
    clashes = [(own[0], file) for file in own if {file.split, own[0].split} == {"train", "test"}]
    for file in own:
        if (first := chunks.setdefault(file.chunk, file)) is not file and content(first) != content(file):
            clashes.append((first, file))
    if len(chunks) > 1 and (whole := chunks.pop(WHOLE, None)) and content(whole) != content(*chunks.values()):
        clashes.append((whole, next(iter(chunks.values()))))
    if not clashes:
        return [chunks[chunk] for chunk in sorted(chunks)]
    first, second = clashes[0]
    sides = ", in both train and test" if {first.split, second.split} == {"train", "test"} else ""
    problems.add(
        "clash",
        f"{first.name} and {second.name} both hold {named([first.subject])}{sides}. The same id is another "
        f"person in another edition: load one edition, and name another with {option('test_corpus')}.",
    )
    return []


def _check_history(root: Path, own: list[File], counts: dict[int, str], problems: Problems) -> None:
    subject, size = named([own[0].subject]), sum(file.size for file in own)
    missing = sorted(set(range(1, CHUNKS + 1)) - {file.chunk for file in own})
    if own[0].chunk != WHOLE and missing:
        problems.add("chunk", f"{root} is missing {listed('chunk', missing)} of {subject}.")
    elif size == 0:
        problems.add("empty", f"{own[0].name}: {subject} has no writings.")
    else:
        for count in counts.keys() - {size}:
            problems.add(
                "count",
                f"{counts[count]} gives {count:,} writings for {subject}, whose XML holds {size:,}. "
                "If the XML is right, correct or remove that file.",
            )


def _in_order(root: Path, files: list[File], writings: pd.DataFrame, date_order: str | None) -> pd.DataFrame:
    """The files' writings, oldest first within each subject and chunk."""
    files = [file for file in files if file.size]
    sizes, starts, chunks = np.array([(f.size, f.start, f.chunk) for f in files], dtype=int).reshape(-1, 3).T
    owner, place = np.repeat(np.arange(len(files)), sizes), positions(sizes)
    rows = starts[owner] + place
    cells = writings["date"]
    all_dates = parse_dates(cells, f"{root}, writing", date_order).to_numpy()
    dates = all_dates[rows]

    # A file with no dates at all is read in the release's usual direction.
    undated = np.bincount(owner, (cells != "").to_numpy()[rows], len(files)) == 0
    problems, unread = Problems(), np.isnat(dates) & ~undated[owner]
    for number, places in pd.Series(place[unread] + 1).groupby(owner[unread]):
        problems.add("date", f"{files[number].name}, {listed('writing', places)}: <DATE> is not a date.")
    problems.raise_any()

    # Writings with one date keep their order in time, so it matters which way each file runs.
    first, last = all_dates[starts], all_dates[starts + sizes - 1]
    usual = (first > last).sum() - (first < last).sum()
    newest_first = (first > last) | (~(first < last) & (usual > 0 if usual else chunks != WHOLE))
    order = np.lexsort((np.where(newest_first[owner], -place, place), dates, owner))

    subjects = pd.Series([file.subject for file in files], dtype="str")
    chunk = chunks[owner]
    chunk[chunk == WHOLE] = official_chunks(sizes[chunks == WHOLE])
    texts = writings["text"].array.take(rows[order])
    return pd.DataFrame(
        {"subject": subjects.array.take(owner), "date": dates[order], "text": texts, "chunk": chunk}
    )
