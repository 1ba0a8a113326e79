"""An eRisk release of any year, as subjects and their writings in order of time."""

import html
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..chunks import official_chunks, positions
from ..errors import InputError
from .cells import as_column, join_title, tidy
from .dates import parse_dates
from .problems import Problems, listed
from .release_checks import check_history, check_subjects, read_lists, without_copies
from .release_files import ReleaseFiles
from .release_layout import WHOLE, File, place_file, read_folder
from .subject_xml import FIELDS, XmlReader

# The releases have a blank where an entity had its "&".
ENTITY = re.compile(r" (?:#\d{2,7}|#[xX][0-9a-fA-F]{2,6}|amp|lt|gt|quot|apos|nbsp);")
BATCH_CELLS = 60_000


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
    labels, counts, complete = read_lists(root, lists, problems)
    check_subjects(root, by_subject, labels, broken, complete, problems)

    kept = {subject: without_copies(root, own, writings, problems) for subject, own in by_subject.items()}
    for subject, own in kept.items():
        if own and subject not in broken:
            check_history(root, own, counts.get(subject, {}), problems)
    with problems.collect():
        writings = _in_order(root, [file for s in sorted(kept) for file in kept[s]], writings, date_order)
    problems.raise_any()
    subjects = {}
    for subject, own in kept.items():
        [(label, source)] = labels[subject].items()
        # The 2018 test set may say what it is only in the name of its truth file.
        subjects[subject] = label, own[0].split or read_folder(Path(source).name)[1]
    return pd.DataFrame.from_dict(subjects, orient="index", columns=["label", "split"]), writings


def _read_files(root: Path, problems: Problems) -> tuple[list[File], dict[str, bytes], pd.DataFrame, set[str]]:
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
            files.append(place_file(release.where(name), folder, stem, subject, start, len(own) // len(FIELDS)))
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
    titles, dates, texts = (cells[at :: len(FIELDS)] for at in range(len(FIELDS)))
    text = join_title(_repaired(titles), _repaired(texts))
    return pd.DataFrame({"date": as_column(dates).fillna("").str.strip(), "text": text})


def _repaired(cells: list[str | None]) -> pd.Series:
    def repair(match: re.Match[str]) -> str:
        return _character(match[0])

    return tidy(as_column([ENTITY.sub(repair, cell) if cell and ";" in cell else cell for cell in cells]))


@lru_cache(maxsize=4096)
def _character(entity: str) -> str:
    # No character comes of "we are #12; ...", which was never an entity.
    character = html.unescape(f"&{entity[1:]}")
    return character if character >= " " or character in ("\t", "\n") else entity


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
    return pd.DataFrame({"subject": subjects.array.take(owner), "date": dates[order], "text": texts, "chunk": chunk})
