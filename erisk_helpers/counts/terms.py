"""Text to integer-coded terms: words, characters, their n-grams, or whatever a function returns."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..errors import InputError
from . import loops
from .blocks import Keys, Ragged, bounds_of, in_threads, join_slices, look_up, narrowed

Terms = str | Callable[[str], Iterable[str]]

# In scripts written without spaces, each character is a word. SA is the class of Thai, Lao, Khmer and Burmese.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ーｰ]"
# Unlike `re`, `regex` counts combining marks as word characters, which keeps Hindi words whole.
LETTERS = rf"[\w--{UNSPACED}]+"
WORD_OR_BREAK = regex.compile(rf"{LETTERS}(?:'{LETTERS})*|\n|\w\p{{M}}*", regex.VERSION1)
IS_SPACE = np.char.isspace(np.arange(0x110000, dtype=np.uint32).view("U1"))  # for every code point


class Tokens(NamedTuple):
    """The terms of some blocks of writings. `names` is sorted, so its order does not depend on who wrote what."""

    names: pa.Array
    ids_in: Callable[[int], Ragged]  # gives a block's terms as places in `names`, from the block's number


class Coded(NamedTuple):
    """One block's terms, as places among its own `names`. Those are usually so few that a place takes a byte or two."""

    names: pa.Array
    places: Ragged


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
    """Return the words in the blocks of `texts`, in lower case, with inner apostrophes and no other punctuation.

    They are cut at white space first, so that the slow pattern sees each distinct piece only once.
    """
    pieces, pieces_in = _merged(in_threads(lambda block: _coded(pc.ascii_split_whitespace(block)), texts), sort=False)
    lines = "\n".join([*pieces.to_numpy(zero_copy_only=False), ""])
    matches = pa.array(WORD_OR_BREAK.findall(lines.lower().replace("’", "'")), pieces.type)
    is_word = pc.not_equal(matches, "\n").to_numpy(zero_copy_only=False)
    names, word_ids = _distinct(matches.filter(is_word))
    piece_bounds = np.append(0, is_word.cumsum()[~is_word])  # the words before each line break

    def ids_in(block: int) -> Ragged:
        piece, bounds = pieces_in(block)
        starts, stops = piece_bounds.take(piece), piece_bounds[1:].take(piece)
        return Ragged(join_slices(word_ids, starts, stops), bounds_of(stops - starts)[bounds])

    return Tokens(names, ids_in)


def characters(texts: list[pa.Array]) -> Tokens:
    """Return the code points in the blocks of `texts`, in lower case, with white space folded to one blank."""

    def decode(block: pa.Array) -> Coded:
        lines = [*map(str.lower, block.to_numpy(zero_copy_only=False))]
        points = np.frombuffer("".join(lines).encode("utf-32-le"), dtype=np.uint32)
        bounds = bounds_of([*map(len, lines)])
        places = np.zeros(points.max(initial=ord(" ")) + 1, dtype=np.uint32)
        stream = np.empty_like(points)
        loops.fold_spaces(points, bounds, IS_SPACE, places, stream)
        used = np.flatnonzero(places > 0)
        names = pa.array(map(chr, used[places[used].argsort()]), pa.large_string())
        return Coded(names, Ragged(stream[: bounds[-1]].astype(np.min_scalar_type(len(names))), bounds))

    return _merged(in_threads(decode, texts))


def ngram_keys(units: Tokens, n: int, block: int) -> Keys:
    """Return each run of `n` of a `block`'s `units` within a writing, as a number whose digits are their ids."""
    base = len(units.names)
    if base**n >= 2**63:
        raise InputError(f"{base:,} distinct units are too many for {n}-grams. Use shorter ones.")
    ids, bounds = units.ids_in(block)
    keys = ids.astype(np.int64)
    for digit in range(1, n):
        keys *= base
        keys[:-digit] += ids[digit:]
    return Keys(keys, bounds[:-1], np.maximum(np.diff(bounds) - n + 1, 0))


def ngram_names(units: Tokens, n: int, keys: np.ndarray, separator: str) -> pa.Array:
    """Return the text of the n-grams with these `keys`, with a `separator` between their `n` `units`."""
    base = max(len(units.names), 1)
    digits = [units.names.take(keys // base**power % base) for power in reversed(range(n))]
    return pc.binary_join_element_wise(*digits, pa.scalar(separator, pa.large_string()))


def ranks(order: np.ndarray) -> np.ndarray:
    """Return the place of each thing once sorted, given the `order` that sorts them."""
    places = np.empty(len(order), dtype=np.uint32)
    places[order] = np.arange(len(order), dtype=np.uint32)
    return places


def _coded(lists: pa.ListArray) -> Coded:
    """Number the distinct strings in a block's `lists`, of which each writing has one."""
    terms = lists.flatten().dictionary_encode()
    places = Ragged(narrowed(terms.indices.to_numpy()), lists.offsets.to_numpy().astype(np.int64))
    return Coded(terms.dictionary, places)


def _merged(blocks: list[Coded], sort: bool = True) -> Tokens:
    """Give the `blocks` one list of names between them."""
    own_names, places = zip(*blocks, strict=True)
    names, ids = _distinct(pa.concat_arrays(own_names), sort)
    tables = np.split(ids, np.cumsum([*map(len, own_names)]))

    def ids_in(block: int) -> Ragged:
        values, bounds = places[block]
        return Ragged(look_up(values.astype(np.uint32), tables[block]), bounds)

    return Tokens(names, ids_in)


def _distinct(strings: pa.Array, sort: bool = True) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct `strings`, and the place among them of every string in turn."""
    coded = strings.dictionary_encode()
    places = coded.indices.to_numpy().astype(np.uint32)
    if not sort:
        return coded.dictionary, places
    order = pc.sort_indices(coded.dictionary).to_numpy()
    return coded.dictionary.take(order), look_up(places, ranks(order))
