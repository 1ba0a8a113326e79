"""Check that a release's files, labels and counts agree, so that no one is lost or merged."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from ..corpus import CHUNKS
from ..errors import InputError
from . import subject_lists
from .problems import Problems, listed, named, option
from .release_layout import WHOLE, File, kind_of_list

# For each subject, each value that it is given and a file that gives it.
Claims = dict[str, dict[int, str]]


def read_lists(root: Path, lists: dict[str, bytes], problems: Problems) -> tuple[Claims, Claims, bool]:
    """The labels, the counts, and whether every list could be read."""
    claims: dict[subject_lists.Kind, Claims] = {subject_lists.TRUTH: {}, subject_lists.COUNTS: {}}
    complete = True
    for name, data in lists.items():
        if kind := kind_of_list(name.rpartition("/")[2], data):
            try:
                for subject, value in subject_lists.parse(f"{root}/{name}", data, kind).items():
                    claims[kind].setdefault(subject, {})[value] = f"{root}/{name}"
            except InputError as error:
                problems.add(name, *error.problems)
                complete = False
    return claims[subject_lists.TRUTH], claims[subject_lists.COUNTS], complete


def check_subjects(
    root: Path, by_subject: dict[str, list[File]], labels: Claims, broken: set[str], complete: bool, problems: Problems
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


def without_copies(root: Path, own: list[File], writings: pd.DataFrame, problems: Problems) -> list[File]:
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


def check_history(root: Path, own: list[File], counts: dict[int, str], problems: Problems) -> None:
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
