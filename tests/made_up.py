"""Made-up corpora of invented words, as tables and in the layout of eRisk 2017."""

import zipfile
from itertools import product
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from erisk_helpers.corpus import CHUNKS, official_chunks

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = np.array([*SYLLABLES, *map("".join, product(SYLLABLES, repeat=2))], dtype=object)
RISK_WORDS = np.arange(100, 140)
CLASS_FOLDERS = ["negative_examples_anonymous_chunks", "positive_examples_anonymous_chunks"]
TRUTH_FILES = {"train": "train/risk_golden_truth.txt", "test": "test/test_golden_truth.txt"}
COUNT_FILES = {
    "train": "train/scripts evaluation/writings-per-subject-all-train.txt",
    "test": "test/writings_all_test_users.txt",
}


def make_table(subjects=90, positives=24, test_share=1 / 3, writings=(12, 40), seed=0, words=(4, 20)):
    """One row a writing. Positives use some words more often, but the two classes' rates overlap."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(subjects) < positives).astype(int)
    splits = np.full(subjects, "train", dtype=object)
    for label in (0, 1):
        members = np.flatnonzero(labels == label)
        splits[members[: round(len(members) * test_share)]] = "test"
    ids = np.array([f"{split}_subject{n}" if test_share else f"subject{n}" for n, split in enumerate(splits)])

    sizes = rng.integers(*writings, size=subjects, endpoint=True)
    owner = np.repeat(np.arange(subjects), sizes)
    lengths = rng.integers(*words, size=len(owner), endpoint=True)
    zipf = 1 / np.arange(1, len(WORDS) + 1)
    tokens = rng.choice(len(WORDS), size=lengths.sum(), p=zipf / zipf.sum())
    rates = rng.normal(0.02 + 0.07 * labels, 0.025)
    risky = rng.random(len(tokens)) < np.repeat(rates[owner], lengths)
    tokens[risky] = rng.choice(RISK_WORDS, size=risky.sum())
    text, ends = WORDS[tokens].tolist(), np.cumsum(lengths).tolist()

    minutes = pd.Series(rng.integers(1, 2000, size=len(owner))).groupby(owner).cumsum()
    table = pd.DataFrame(
        {
            "subject": ids[owner],
            "date": pd.Timestamp("2014-01-01") + pd.to_timedelta(minutes, unit="min"),
            "text": [" ".join(text[start:end]) for start, end in zip([0, *ends], ends, strict=False)],
            "label": labels[owner],
            "split": splits[owner],
        }
    )
    return table if test_share else table.drop(columns="split")


def release_files(table):
    """Each file's path and content. Chunk 1 is the oldest, but within a file the newest comes first."""
    lines = {}
    for subject, rows in table.sort_values("date", kind="stable").groupby("subject"):
        split, label = rows.iloc[0].get("split", "train"), int(rows["label"].iloc[0])
        separator = " " if split == "train" else "  \t"
        lines.setdefault(TRUTH_FILES[split], []).append(f"{subject}{separator}{label}\n")
        lines.setdefault(COUNT_FILES[split], []).append(f"{subject}\t\t{len(rows)}\n")
        titles = rows["title"].tolist() if "title" in rows else [""] * len(rows)
        writings = [
            f"<WRITING>\n\t<TITLE> {as_released(title)} </TITLE>\n\t<DATE> {date} </DATE>\n"
            f"\t<INFO> reddit post </INFO>\n\t<TEXT> {as_released(text)} </TEXT>\n</WRITING>\n"
            for title, date, text in zip(titles, rows["date"].astype(str).tolist(), rows["text"].tolist(), strict=True)
        ]
        edges = np.searchsorted(official_chunks(np.array([len(rows)])), np.arange(CHUNKS + 1), side="right")
        folder = f"train/{CLASS_FOLDERS[label]}" if split == "train" else "test"
        for chunk in range(1, CHUNKS + 1):
            body = "".join(reversed(writings[edges[chunk - 1] : edges[chunk]]))
            xml = f"<INDIVIDUAL>\n<ID>{escape(subject)}</ID>\n{body}</INDIVIDUAL>\n"
            yield f"{folder}/chunk {chunk}/{subject}_{chunk}.xml", xml
    yield from ((name, "".join(content)) for name, content in lines.items())


def as_released(text):
    """The releases have a blank in place of each entity's "&"."""
    return escape(text).replace("'", "&#39;").replace("&", " ")


def write_files(files, path):
    """Write (path, content) pairs to a folder, or to a zip if the name ends in .zip."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in files:
                archive.writestr(name, content)
    else:
        for name, content in files:
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_release(table, path):
    """Write a table in the layout of eRisk 2017, to a folder or a zip, and return the path."""
    return write_files(release_files(table), path)
