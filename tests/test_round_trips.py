"""Whatever the ids and texts, a corpus comes back the same from every form."""

import json
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erisk_helpers.io.loading import load_corpus

from .made_up import write_files, write_release

# No ";" or "_", since "&gt;" is an escape to eRisk, and "_x000D_" to Excel.
PIECES = [*"ab7 ,|\t\n\"'<>&\\é日😀", "NA", "null", "007", "1.0", "today"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
IDS = st.text("ab07é日-", min_size=1, max_size=4) | st.sampled_from(["NA", "null", "1e3", "9" * 25])


def write_threads(table, path):
    files = {"labels.txt": "".join(f"{row.subject} {row.label}\n" for row in table.itertuples())}
    for subject, rows in table.groupby("subject"):
        posts = [{"target": True, "body": row.text, "created_utc": f"{row.date} UTC"} for row in rows.itertuples()]
        files[f"{subject}.json"] = json.dumps([{"submission": post, "comments": []} for post in posts])
    write_files(files.items(), path)


WRITERS = {
    **dict.fromkeys(["a.csv", "a.csv.gz", "a.csv.bz2", "a.csv.xz"], lambda table, path: table.to_csv(path)),
    "a.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "a.jsonl.zst": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.json": lambda table, path: table.to_json(path, orient="records", indent=1, date_format="iso"),
    "a.parquet": lambda table, path: table.to_parquet(path),
    "a.xlsx": lambda table, path: table.to_excel(path),
    "release.zip": write_release,
    "threads.zip": write_threads,
}


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=12, deadline=None, database=None)
@given(histories=st.dictionaries(IDS, st.lists(TEXTS, max_size=4), min_size=2, max_size=4))
def test_a_corpus_comes_back_the_same(name, tmp_path_factory, histories):
    labels = {subject: number % 2 for number, subject in enumerate(histories)}
    rows = [(subject, text, labels[subject]) for subject in sorted(histories) for text in ["x", *histories[subject]]]
    table = pd.DataFrame(rows, columns=["subject", "text", "label"])
    table["date"] = pd.date_range("2020-01-01", periods=len(table), freq="7h")
    path = tmp_path_factory.mktemp("form") / name
    WRITERS[name](table, path)
    corpus = load_corpus(path)
    assert corpus.subjects["label"].to_dict() == labels
    assert corpus.writings["subject"].tolist() == table["subject"].tolist()
    assert corpus.writings["date"].tolist() == table["date"].tolist()
    assert corpus.writings["text"].tolist() == [unicodedata.normalize("NFC", text.strip()) for text in table["text"]]
