"""Text to integer-coded terms: words, characters, their n-grams, or whatever a function returns."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..chunks import positions
from ..errors import InputError
from . import loops
from .blocks import in_blocks

Terms = str | Callable[[str], Iterable[str]]

# In scripts written without spaces, each character is a word. SA is the class of Thai, Lao, Khmer and Burmese.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ーｰ]"
# Unlike `re`, `regex` counts combining marks as word characters, which keeps Hindi words whole.
LETTERS = rf"[\w--{UNSPACED}]+"
WORD_OR_BREAK = regex.compile(rf"{LETTERS}(?:'{LETTERS})*|\n|\w\p{{M}}*", regex.VERSION1)
# Two blanks, or any other white space: most writings have none, and need no folding.
UNFOLDED = r"  |[\t-\r\x1c-\x1f\x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"


class Tokens(NamedTuple):
    """All writings' terms end to end. `names` is sorted, so its order owes nothing to who wrote what."""

    names: pa.Array
    ids: np.ndarray
    lengths: np.ndarray


def tokenise(texts: pd.Series, terms: Terms) -> Tokens:
    """`terms` is "word", "char3", "word2" and so on, or a function from a writing to its terms."""
    if callable(terms):
        lists = [list(terms(text)) for text in texts]
        if not all(isinstance(term, str) for term in chain.from_iterable(lists)):
            raise InputError("A function given as `terms` must return strings.")
        names, ids = sorted_ids(pa.array(chain.from_iterable(lists), pa.large_string()))
        return Tokens(names, ids, np.array([len(found) for found in lists], dtype=np.int64))
    kind = re.fullmatch(r"(word|char)([1-5]?)", terms)
    if not kind:
        raise InputError(f'terms must be like "word", "word2" or "char3", or a function, not {terms!r}.')
    array = pa.chunked_array(pa.array(texts)).combine_chunks()
    units, separator = (words(array), " ") if kind[1] == "word" else (characters(array), "")
    return ngrams(units, int(kind[2] or 1), separator)


def words(texts: pa.Array) -> Tokens:
    """Cut at white space first, so that the slow pattern sees each distinct piece only once."""

    def cut(start: int, stop: int) -> tuple[pa.Array, np.ndarray]:
        pieces = pc.ascii_split_whitespace(texts[start:stop])
        return pieces.flatten().dictionary_encode(), pc.list_value_length(pieces).to_numpy()

    blocks, pieces_per_writing = zip(*in_blocks(cut, pc.binary_length(texts).to_numpy()), strict=True)
    pieces = pa.chunked_array(blocks).combine_chunks()
    lines = "\n".join([*pieces.dictionary.to_pylist(), ""]).lower().replace("’", "'")
    found = pa.array(WORD_OR_BREAK.findall(lines), pa.large_string())
    is_break = pc.equal(found, "\n").to_numpy(zero_copy_only=False)
    names, ids = sorted_ids(found.filter(~is_break))

    piece = pieces.indices.to_numpy()
    words_in_piece = np.diff(np.flatnonzero(is_break), prepend=-1) - 1
    first, sizes = (np.cumsum(words_in_piece) - words_in_piece)[piece], words_in_piece[piece]
    ends = np.append(0, np.cumsum(sizes))[np.cumsum(np.concatenate(pieces_per_writing))]
    return Tokens(names, ids[np.repeat(first, sizes) + positions(sizes)], np.diff(ends, prepend=0))


def characters(texts: pa.Array) -> Tokens:
    """Code points, in lower case, with each run of white space folded to one blank."""
    used = np.zeros(0x110000, dtype=bool)

    def decode(start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        lines = [line.lower().strip() for line in texts[start:stop].to_pylist()]
        for i in np.flatnonzero(pc.match_substring_regex(texts[start:stop], UNFOLDED)):
            lines[i] = " ".join(lines[i].split())
        points = np.frombuffer("".join(lines).encode("utf-32-le"), dtype=np.int32)
        used[points] = True
        return points, np.fromiter(map(len, lines), np.int64, len(lines))

    blocks, lengths = zip(*in_blocks(decode, pc.binary_length(texts).to_numpy()), strict=True)
    names = pa.array([chr(point) for point in np.flatnonzero(used)], pa.large_string())
    rank = (np.cumsum(used) - 1).astype(np.min_scalar_type(len(names)))
    return Tokens(names, np.concatenate([rank.take(block) for block in blocks]), np.concatenate(lengths))


def ngrams(units: Tokens, n: int, separator: str) -> Tokens:
    """Each run of n units within a writing, read as a number whose digits are the units' ids."""
    if n == 1:
        return units
    base = max(len(units.names), 1)
    if base**n >= 2**63:
        raise InputError(f"{base:,} distinct units are too many for {n}-grams. Use shorter ones.")
    bounds = np.append(0, np.cumsum(units.lengths))

    def number(start: int, stop: int) -> pa.Array:
        ids = units.ids[bounds[start] : bounds[stop]]
        keys, whole = ids.astype(np.int64), np.ones(len(ids), dtype=bool)
        for shift in range(1, n):
            keys *= base
            keys[:-shift] += ids[shift:]
            too_near_the_end = bounds[start + 1 : stop + 1] - bounds[start] - shift
            whole[too_near_the_end[too_near_the_end >= 0]] = False
        return encoded(keys[whole])

    keys, ids = sorted_ids(pa.chunked_array(in_blocks(number, units.lengths)))
    digits = [units.names.take(keys.to_numpy() // base**power % base) for power in reversed(range(n))]
    names = pc.binary_join_element_wise(*digits, pa.scalar(separator, pa.large_string()))
    return Tokens(names, ids, np.maximum(units.lengths - n + 1, 0))


def encoded(keys: np.ndarray) -> pa.Array:
    """What `dictionary_encode` gives, but quicker for whole numbers."""
    distinct, _, places, _ = loops.tally(keys, np.array([0, len(keys)]))
    return pa.DictionaryArray.from_arrays(places.view(np.int32), distinct, safe=False)


def sorted_ids(values: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct values in order, and each value's place among them. Blocks may come encoded."""
    blocks = pa.chunked_array(values.dictionary_encode()).chunks
    if not blocks:
        return pa.array([], getattr(values.type, "value_type", values.type)), np.empty(0, dtype=np.int32)
    merged = pa.concat_arrays([block.dictionary for block in blocks]).dictionary_encode()
    order = pc.sort_indices(merged.dictionary).to_numpy()
    rank = np.empty(len(order), dtype=np.int32)
    rank[order] = np.arange(len(order))
    ranks, ids = rank[merged.indices.to_numpy()], np.empty(len(values), dtype=np.int32)
    rest = ids
    for block in blocks:
        ranks.take(block.indices.to_numpy(), out=rest[: len(block)], mode="clip")
        ranks, rest = ranks[len(block.dictionary) :], rest[len(block) :]
    return merged.dictionary.take(order), ids
