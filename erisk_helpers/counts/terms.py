"""Text to integer-coded terms: words, characters, their n-grams, or whatever a function returns."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..checks import InputError
from . import loops
from .arrays import Ragged, bounds_of, join_slices, looked_up, narrowed
from .blocks import in_threads
from .numbering import ranks

Terms = str | Callable[[str], Iterable[str]]

# In scripts written without spaces, each character is a word. SA is the class of Thai, Lao, Khmer and Burmese.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ーｰ]"
# Unlike `re`, `regex` counts combining marks as word characters, which keeps Hindi words whole.
LETTERS = rf"[\w--{UNSPACED}]+"
WORD_OR_BREAK = regex.compile(rf"{LETTERS}(?:'{LETTERS})*|\n|\w\p{{M}}*", regex.VERSION1)
PIECES_AT_ONCE = 50_000
LAST_SPACE = 0x3000
IS_SPACE = np.zeros(0x110000, dtype=bool)
IS_SPACE[: LAST_SPACE + 1] = [chr(point).isspace() for point in range(LAST_SPACE + 1)]


class Tokens(NamedTuple):
    """The terms of some blocks of writings. `names` is sorted, so its order owes nothing to who wrote what."""

    names: pa.Array
    ids_in: Callable[[int], Ragged]  # gives a block's terms as places in `names`, from the block's number


class Coded(NamedTuple):
    """One block's terms, as places among its own `names`: so few, as a rule, that a place takes a byte or two."""

    names: pa.Array
    places: np.ndarray
    bounds: np.ndarray


def unit_and_size(terms: str) -> tuple[str, int]:
    """Return what a kind of term is made of, and how many: "char3" gives ("char", 3)."""
    kind = re.fullmatch(r"(word|char)([1-5]?)", terms)
    if not kind:
        raise InputError(f'terms must be like "word", "word2" or "char3", or a function, not {terms!r}.')
    return kind[1], int(kind[2] or 1)


def custom_terms(texts: list[pa.Array], split: Callable[[str], Iterable[str]]) -> Tokens:
    """Return what `split` makes of each writing in the blocks of `texts`. It is called from one thread."""

    def cut(block: pa.Array) -> Coded:
        lists = [list(split(text)) for text in block.to_pylist()]
        if not all(isinstance(term, str) for term in chain.from_iterable(lists)):
            raise InputError("A function given as `terms` must return strings.")
        return _coded(pa.array(lists, pa.list_(pa.large_string())))

    return _merged([cut(block) for block in texts])


def words(texts: list[pa.Array]) -> Tokens:
    """Return the words in the blocks of `texts`.

    They are cut at white space first, so that the slow pattern sees each distinct piece only once.
    """
    pieces, pieces_in = _merged(in_threads(lambda block: _coded(pc.ascii_split_whitespace(block)), texts), sort=False)
    names, spelling = _words_in(pieces)

    def ids_in(block: int) -> Ragged:
        piece, bounds = pieces_in(block)
        starts, stops = spelling.bounds[:-1].take(piece), spelling.bounds[1:].take(piece)
        return Ragged(join_slices(spelling.values, starts, stops), bounds_of(stops - starts)[bounds])

    return Tokens(names, ids_in)


def characters(texts: list[pa.Array]) -> Tokens:
    """Return the code points in the blocks of `texts`, in lower case, with white space folded to one blank."""

    def decode(block: pa.Array) -> Coded:
        lines = [*map(str.lower, block.to_numpy(zero_copy_only=False))]
        points = np.frombuffer("".join(lines).encode("utf-32-le"), dtype=np.uint32)
        bounds = bounds_of(np.fromiter(map(len, lines), np.int64, len(lines)))
        places = np.zeros(points.max(initial=ord(" ")) + 1, dtype=np.uint32)
        stream = np.empty_like(points)
        loops.fold_spaces(points, bounds, IS_SPACE, places, stream)
        used = np.flatnonzero(places > 0)
        names = pa.array(map(chr, used[places[used].argsort()]), pa.large_string())
        return Coded(names, stream[: bounds[-1]].astype(np.min_scalar_type(len(names))), bounds)

    return _merged(in_threads(decode, texts))


def ngram_keys(units: Tokens, n: int, block: int) -> Ragged:
    """Return each run of `n` of a `block`'s `units` within a writing, as a number whose digits are their ids."""
    base = len(units.names)
    if base**n >= 2**63:
        raise InputError(f"{base:,} distinct units are too many for {n}-grams. Use shorter ones.")
    ids = units.ids_in(block)
    bounds = bounds_of(np.maximum(np.diff(ids.bounds) - n + 1, 0))
    keys = np.empty(bounds[-1], dtype=np.int64)
    loops.ngram_keys(ids.values, ids.bounds, n, base, keys)
    return Ragged(keys, bounds)


def ngram_names(units: Tokens, n: int, keys: np.ndarray, separator: str) -> pa.Array:
    """Return the text of the n-grams with these `keys`, with a `separator` between their `n` `units`."""
    base = max(len(units.names), 1)
    digits = [units.names.take(keys // base**power % base) for power in reversed(range(n))]
    return pc.binary_join_element_wise(*digits, pa.scalar(separator, pa.large_string()))


def _coded(lists: pa.ListArray) -> Coded:
    terms = lists.flatten().dictionary_encode()
    return Coded(terms.dictionary, narrowed(terms.indices.to_numpy()), lists.offsets.to_numpy().astype(np.int64))


def _merged(blocks: list[Coded], sort: bool = True) -> Tokens:
    names, ids = _distinct([block.names for block in blocks], sort)
    tables = np.split(ids, np.cumsum([len(block.names) for block in blocks])[:-1])
    own = [Ragged(block.places, block.bounds) for block in blocks]
    return Tokens(names, lambda block: Ragged(looked_up(own[block].values, tables[block]), own[block].bounds))


def _words_in(pieces: pa.Array) -> tuple[pa.Array, Ragged]:
    """The sorted words, and the ids of those in each of the `pieces`."""
    found, lengths = [pieces[:0]], [np.empty(0, dtype=np.int64)]
    for start in range(0, len(pieces), PIECES_AT_ONCE):
        lines = "\n".join([*pieces[start : start + PIECES_AT_ONCE].to_numpy(zero_copy_only=False), ""])
        matches = pa.array(WORD_OR_BREAK.findall(lines.lower().replace("’", "'")), pieces.type)
        is_break = pc.equal(matches, "\n").to_numpy(zero_copy_only=False)
        found.append(matches.filter(~is_break))
        lengths.append(np.diff(np.flatnonzero(is_break), prepend=-1) - 1)
    names, ids = _distinct(found, sort=True)
    return names, Ragged(ids, bounds_of(np.concatenate(lengths)))


def _distinct(arrays: list[pa.Array], sort: bool) -> tuple[pa.Array, np.ndarray]:
    """The distinct strings of several arrays, and the place among them of every string in turn."""
    merged = pa.concat_arrays(arrays).dictionary_encode()
    places = merged.indices.to_numpy().astype(np.uint32)
    if not sort:
        return merged.dictionary, places
    order = pc.sort_indices(merged.dictionary).to_numpy()
    return merged.dictionary.take(order), looked_up(places, ranks(order))
