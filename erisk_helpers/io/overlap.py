"""Find what a corpus holds twice: rows within one subject, and twins, which are two ids with one history."""

from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from ..corpus import Corpus
from ..errors import InputError
from .problems import listed
from .text import unescape

COMMON = 3  # a text that more subjects wrote, such as "thanks", says little about who they are
TELLING_BYTES = 200  # two people may well have one short history
TELLING_TEXTS = 5  # or a few stock phrases in common
TELLING_SUBJECTS = 10  # in a smaller corpus, most short histories may match by chance
MANY_REPEATS = 0.05
# An arbitrary number for each byte that is a letter or a digit, in either case, and 0 for any other.
WEIGHTS = np.array([crc32(byte.lower()) * byte.isalnum() for byte in map(int.to_bytes, range(256))], np.uint32)


def check_overlap(corpus: Corpus, places: pd.Series) -> None:
    """Note many repeated rows, and put twins in one group. Refuse a split that parts a group, or twins.

    `places` says where each subject was read.
    """
    subjects, notes = corpus.subjects, corpus.about.notes
    rows, others = _recurring(corpus)
    if (repeats := rows.duplicated(["owner", "date", "text"]).sum()) > MANY_REPEATS * len(corpus.writings):
        notes.append(f"Rows that repeat another's subject, date and text ({repeats:,}) are kept.")
    if "label" not in subjects:
        return
    if (straddles := subjects.groupby("group")["split"].transform("nunique") > 1).any():
        raise InputError(f"{places[straddles.idxmax()]}: this subject is of a group in both train and test.")
    tested = (subjects["split"] == "test").to_numpy()
    groups, names = pd.factorize(subjects["group"])
    twins = _twins(rows, others, tested, groups)
    if len(across := twins[twins["across"]]):
        where = places[subjects.index].to_numpy()[across[["other", "owner"]]]
        raise InputError(
            f"The same people are on both sides: {across['owner'].nunique():,} of {tested.sum():,} test subjects are "
            f"in training too, as in the {listed('pair', (f'({one} and {other})' for one, other in where), 3)}. "
            "Testing on a copy overestimates performance. Remove the copies, or --exclude them. Or, for a table, set "
            'the option columns (--columns) to "split=", which cross-validates and keeps twins together.'
        )
    if len(twins):
        links = sparse.coo_array((twins["shared"], tuple(groups[twins[["owner", "other"]].T])), [len(names)] * 2)
        joined = sparse.csgraph.connected_components(links)[1][groups]
        subjects["group"] = subjects["group"].groupby(joined).transform("first")
        count = len({*twins["owner"], *twins["other"]})
        notes.append(f"Twins ({count:,} subjects), who share most of their words, are kept together in one group.")


def shared_histories(train: Corpus, new: Corpus) -> int:
    """Return how many subjects of `new` have the history of a subject of `train`, whatever their ids."""
    is_new = np.arange(len(train) + len(new)) >= len(train)
    twins = _twins(*_recurring(train, new), is_new, is_new)
    return twins["owner"][twins["across"]].nunique()


def _recurring(*corpora: Corpus) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the writings whose words may occur again, and the bytes of each subject's other writings.

    A writing has its `owner`, as a number, its `date`, its `bytes`, and a number for its words as `text`.
    """
    rows = pd.concat([corpus.writings for corpus in corpora], ignore_index=True)
    owners = np.concatenate([corpus.sizes for corpus in corpora])
    rows["owner"] = np.arange(len(owners)).repeat(owners)
    rows["bytes"] = np.concatenate([corpus.text_bytes() for corpus in corpora])
    rows.update(rows["text"][rows["text"].str.contains("&")].map(unescape))
    # Finding words is slow, so it is done only for the few texts whose letters occur again.
    recurs = _letter_sums(rows[["text"]]).duplicated(keep=False) & (rows["bytes"] > 0)
    rows, others = rows[recurs], np.bincount(rows["owner"], rows["bytes"] * ~recurs)
    words = rows["text"].str.lower().str.replace(r"[^\pL\pM\pN ]+", "", regex=True).str.replace(" ", "")
    rows["text"] = pd.factorize(words.mask(words == "", rows["text"]))[0]
    rows["bytes"] = rows.groupby("text")["bytes"].transform("min")  # the same for every spelling
    return rows, others


def _letter_sums(texts: pd.DataFrame) -> pd.Series:
    """Return a number for each of the `texts`, which is the same if they have the same ASCII letters and digits."""
    sums = []
    for block in pa.table(texts).to_batches(2_000):
        _, starts, content = pa.concat_arrays(block.columns).buffers()
        weights = WEIGHTS.take(np.frombuffer(content.to_pybytes() + b" ", np.uint8))  # the last text may be empty
        sums.append(np.add.reduceat(weights, np.frombuffer(starts, np.int64, len(block)), dtype=np.uint32))
    return pd.Series(np.concatenate(sums))


def _twins(rows: pd.DataFrame, others: np.ndarray, tested: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Return pairs of subjects, `owner` and `other`, who have one history but are in different `groups`.

    `rows` and `others` are from `_recurring`. A pair is `across` if only its owner is `tested`.
    docs/data.md gives the rule.
    """
    rows = rows.drop_duplicates(["owner", "text"]).sort_values("owner", key=lambda owner: tested[owner], kind="stable")
    sizes = others + np.bincount(rows["owner"], rows["bytes"], len(others))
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
