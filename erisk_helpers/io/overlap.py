"""Find what a corpus holds twice: rows within one subject, and twins, which are two ids with one history."""

from itertools import chain

import numpy as np
import pandas as pd

from ..corpus import Corpus
from ..errors import InputError
from .problems import listed

COMMON = 3  # a text that more subjects wrote, such as "thanks", says little about who they are
TELLING_BYTES = 200  # two people may well have one short history
TELLING_TEXTS = 5  # or a few stock phrases in common
TELLING_SUBJECTS = 10  # in a smaller corpus, most short histories may match by chance
MANY_REPEATS = 0.05


def check_overlap(corpus: Corpus, places: pd.Series) -> None:
    """Note many repeated rows, and refuse anyone who could be trained on and tested.

    `places` says where each subject was read.
    """
    subjects, rows = corpus.subjects, _hashed(corpus)
    if (repeats := _repeated(rows).duplicated().sum()) > MANY_REPEATS * len(rows):
        corpus.about.notes.append(f"Rows that repeat another's subject, date and text ({repeats:,}) are kept.")
    if "label" not in subjects:
        return
    if (straddles := subjects.groupby("group")["split"].transform("nunique") > 1).any():
        raise InputError(f"{places[straddles.idxmax()]}: this subject is of a group in both train and test.")
    tested = (subjects["split"] == "test").to_numpy()
    twins = _twins(rows, tested, pd.factorize(subjects["group"])[0])
    if twins.empty:
        return
    problem = f"The same people are here more than once: {twins['owner'].nunique():,} subjects share a history"
    if across := twins["owner"][twins["across"]].nunique():
        problem = f"The same people are on both sides: {across:,} of {tested.sum():,} test subjects are in training too"
    where = places[subjects.index].to_numpy()[np.unique(np.sort(twins[["owner", "other"]]), axis=0)]
    pairs = listed("pair", (f"({one} and {other})" for one, other in where))
    raise InputError(
        f"{problem}, as in the {pairs}. Testing on a copy overestimates performance. Leave the copies out with "
        "the option exclude (--exclude), or keep them on one side of every split with one value in a group column, "
        "of the corpus or of its table of labels."
    )


def shared_histories(train: Corpus, new: Corpus) -> int:
    """Return how many subjects of `new` have the history of a subject of `train`, whatever their ids."""
    is_new = np.arange(len(train) + len(new)) >= len(train)
    twins = _twins(pd.concat([_hashed(train), _hashed(new, len(train))]), is_new, groups=is_new)
    return twins["owner"][twins["across"]].nunique()


def _hashed(corpus: Corpus, first: int = 0) -> pd.DataFrame:
    """Return each writing's `owner`, numbered from `first`, its `date`, a hash of its `text`, and its `bytes`."""
    texts = corpus.writings["text"]
    batches = (texts.iloc[start : start + 10_000].to_numpy() for start in range(0, len(texts), 10_000))  # saves memory
    return corpus.writings[["date"]].assign(
        owner=np.repeat(np.arange(len(corpus)) + first, corpus.sizes),
        text=np.fromiter(map(hash, chain.from_iterable(batches)), np.int64),
        bytes=corpus.text_bytes(),
    )


def _repeated(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the `rows` whose text is there more than once, and is not empty."""
    return rows[rows.duplicated("text", keep=False) & (rows["bytes"] > 0)]


def _twins(rows: pd.DataFrame, tested: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Return pairs of subjects, `owner` and `other`, who have one history but are in different `groups`.

    A pair is `across` if only its owner is `tested`. docs/data.md gives the rule.
    """
    rows = rows.drop_duplicates(["owner", "text"])
    sizes = np.bincount(rows["owner"], rows["bytes"])
    rows = _repeated(rows).sort_values("owner", key=lambda owner: tested[owner], kind="stable")
    rows["rare"] = rows["bytes"].where(rows.groupby("text")["owner"].transform("size") <= COMMON, 0)
    # Comparing everyone with a text's first few writers finds any number of copies, without trying all pairs.
    firsts = rows.groupby("text").head(COMMON).set_index("text")["owner"].rename("other")
    pairs = rows.join(firsts, on="text").groupby(["owner", "other"], as_index=False)
    pairs = pairs.agg(shared=("bytes", "sum"), rare=("rare", "sum"), texts=("text", "size"))

    owner, other = pairs["owner"], pairs["other"]
    shorter, longer = np.sort([sizes[owner], sizes[other]], axis=0)
    alike = 2 * pairs["rare"] > shorter
    alike |= (2 * pairs["shared"] > longer) & (pairs["texts"] >= TELLING_TEXTS)
    alike |= (pairs["shared"] == longer) & (longer >= TELLING_BYTES)
    alike &= groups[owner] != groups[other]
    pairs["across"] = tested[owner] & ~tested[other]

    # Short histories count only if so many match that it cannot be chance.
    telling, suspect = pairs["shared"] >= TELLING_BYTES, alike & (pairs["rare"] > 0)
    if 2 * owner[suspect & pairs["across"]].nunique() > tested.sum():
        telling |= suspect & pairs["across"]
    if owner[suspect].nunique() > max(len(groups) / 2, TELLING_SUBJECTS):
        telling |= suspect
    return pairs[alike & telling]
