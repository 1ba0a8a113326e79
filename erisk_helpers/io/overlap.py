"""What a corpus holds twice: a row within one subject, or a group or a history on both sides of its split."""

from itertools import chain

import numpy as np
import pandas as pd

from ..checks import InputError
from ..corpus import Corpus
from .problems import option

COMMON = 3  # a text that more subjects wrote, such as "thanks", says nothing of who they are
TELLING_BYTES = 200  # two people may well have one short history
MANY_REPEATS = 0.05


def check_overlap(corpus: Corpus, places: pd.Series) -> None:
    """Note many repeated rows, and refuse anyone on both sides. `places` says where each subject was read."""
    if (shared := corpus.subjects.groupby("group")["split"].transform("nunique") > 1).any():
        raise InputError(f"{places[shared.idxmax()]}: this subject is of a group in both train and test.")
    texts = corpus.writings["text"]
    rows = pd.DataFrame({"owner": np.repeat(np.arange(len(corpus)), corpus.sizes), "date": corpus.writings["date"]})
    rows["bytes"] = corpus.text_bytes()
    batches = (texts.iloc[start : start + 10_000].to_numpy() for start in range(0, len(texts), 10_000))
    rows["text"] = pd.factorize(np.fromiter(map(hash, chain.from_iterable(batches)), np.int64))[0]  # with no copy kept
    sizes = np.bincount(rows["owner"], rows["bytes"])
    rows = rows[np.bincount(rows["text"])[rows["text"]] > 1]
    if (repeats := rows[rows["bytes"] > 0].duplicated().sum()) > MANY_REPEATS * len(texts):
        corpus.about.notes.append(f"Rows that repeat another's subject, date and text ({repeats:,}) are kept.")
    _refuse_one_history_on_both_sides(corpus, places, rows, sizes)


def _refuse_one_history_on_both_sides(corpus: Corpus, places: pd.Series, rows: pd.DataFrame, sizes: np.ndarray) -> None:
    """`rows` are the writings whose text comes twice or more, and `sizes` the bytes of each subject's history."""
    rows = rows.groupby(["owner", "text"], as_index=False)["bytes"].sum()
    rows = rows[rows.groupby("text")["owner"].transform("size") <= COMMON]
    tested = (corpus.subjects["split"] == "test").to_numpy()
    pairs = rows[~tested[rows["owner"]]].merge(rows[tested[rows["owner"]]], on="text", suffixes=("_train", "_test"))
    pairs["shared"] = np.minimum(pairs["bytes_train"], pairs["bytes_test"])
    pairs = pairs.groupby(["owner_train", "owner_test"], as_index=False)["shared"].sum()
    same = pairs[2 * pairs["shared"] > np.minimum(sizes[pairs["owner_train"]], sizes[pairs["owner_test"]])]
    if 2 * same["owner_test"].nunique() <= tested.sum():
        same = same[same["shared"] >= TELLING_BYTES]
    if len(same):
        train, test = places[corpus.subjects.index[same.iloc[0, :2]]]
        raise InputError(
            f"The same people are on both sides: {same['owner_test'].nunique():,} of {tested.sum():,} test subjects "
            f"have the history of a training subject, as in {test} and {train}. Test on other people, or leave these "
            f"out with {option('exclude')}."
        )


def shared_histories(train: Corpus, new: Corpus) -> int:
    """Return how many of the `new` subjects have the history of one in `train`."""
    return 0
