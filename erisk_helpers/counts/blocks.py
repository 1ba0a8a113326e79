"""A corpus is counted a block of subjects at a time, so that the arrays being worked on stay small."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa

from ..corpus import Corpus
from .arrays import bounds_of

S = TypeVar("S")
T = TypeVar("T")
BLOCK = 500_000  # bytes of text, or half that in a corpus too small to keep the threads evenly busy
_threads = joblib.cpu_count()  # which, unlike the operating system's count, respects a container's limit


class Layout(NamedTuple):
    """Where a corpus's subjects are among its blocks."""

    subjects: pd.Index
    block: np.ndarray  # each subject's block
    first: np.ndarray  # the place of its first writing there
    firsts: list[np.ndarray]  # the same for each block's subjects, followed by the block's number of writings


def lay_out(corpus: Corpus) -> Layout:
    """Return the subjects of a `corpus` cut into blocks of about BLOCK bytes."""
    writings = bounds_of(corpus.sizes)
    text = bounds_of(corpus.text_bytes())
    size = BLOCK if text[-1] > 16 * BLOCK else BLOCK / 2
    _, starts, block = np.unique(text[writings[:-1]] // size, return_index=True, return_inverse=True)
    firsts = [writings[start : stop + 1] - writings[start] for start, stop in pairwise([*starts, len(corpus)])]
    return Layout(corpus.subjects.index, block, writings[:-1] - writings[starts][block], firsts)


def texts_by_block(corpus: Corpus, layout: Layout) -> list[pa.Array]:
    """Return the text of each block's writings. It is copied only where the column comes in pieces."""
    column = pa.chunked_array(pa.array(corpus.writings["text"]))
    bounds = bounds_of(np.array([firsts[-1] for firsts in layout.firsts]))
    parts = [column[start:stop] for start, stop in pairwise(bounds)]
    return [part.chunk(0) if part.num_chunks == 1 else part.combine_chunks() for part in parts]


def limit_threads(jobs: int) -> None:
    """Count in at most `jobs` threads from now on. -1 is one for each core."""
    global _threads
    _threads = min(joblib.effective_n_jobs(jobs), joblib.cpu_count())


def in_threads(work: Callable[[S], T], blocks: Sequence[S]) -> list[T]:
    """Return `work(block)` for each of the `blocks`. The loops release the interpreter, so threads help."""
    if len(blocks) == 1 or (threads := _threads) == 1:
        return [work(block) for block in blocks]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
