"""The loops that touch every term of the corpus, compiled by Numba. `blocks.py` and `histories.py` explain the arrays.

Each works on one block. Those that take `ends` read a history once and report on every prefix along the way,
which is why all steps together cost one pass. Indices are unsigned where it matters, which spares Numba its
test for a negative one. Arrays are made by the callers, since making them here is slow to compile.
"""

from collections.abc import Callable

import numba
import numpy as np
from numpy import ndarray, uint64

LOW_BITS = 2**32 - 1
SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: multiplying by it spreads keys evenly


def compiled(loop: Callable) -> Callable:
    """Compile a loop on first use, and keep the result on disk if there is anywhere to write it."""
    try:
        return numba.njit(loop, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return numba.njit(loop, nogil=True, error_model="numpy")


@compiled
def copy_slices(values: ndarray, starts: ndarray, stops: ndarray, offsets: ndarray, out: ndarray) -> None:
    """Lay slices of `values` end to end in `out`, adding to each slice its offset."""
    at = uint64(0)
    for part in range(len(starts)):
        start, length, offset = uint64(starts[part]), uint64(stops[part] - starts[part]), offsets[part]
        for i in range(length):
            out[at + i] = values[start + i] + offset
        at += length


@compiled
def look_up(places: ndarray, table: ndarray) -> None:
    """Replace each of the `places` with what `table` has there. NumPy would first widen them to eight bytes."""
    for i in range(len(places)):
        places[i] = table[places[i]]


@compiled
def fold_spaces(points: ndarray, bounds: ndarray, is_space: ndarray, places: ndarray, out: ndarray) -> None:
    """Strip each writing and fold its runs of white space to one blank, moving the `bounds` to match.

    `out` gets the characters, numbered in order of first use. `places` gets each code point's number, from 1.
    """
    start, at, distinct = uint64(0), uint64(0), 0
    for writing in range(1, len(bounds)):
        first, stop, after_space = at, uint64(bounds[writing]), True
        for i in range(start, stop):
            space = is_space[points[i]]
            point = np.uint32(32 if space else points[i])
            if places[point] == 0:
                distinct += 1
                places[point] = distinct
            out[at] = places[point] - 1
            at += uint64(not (space & after_space))
            after_space = space
        at -= uint64(after_space & (at > first))
        start, bounds[writing] = stop, at


@compiled
def ngram_keys(ids: ndarray, bounds: ndarray, n: int, base: int, keys: ndarray) -> None:
    """Read each run of n ids within a writing as a number of n digits."""
    at = uint64(0)
    for writing in range(1, len(bounds)):
        start, length = bounds[writing - 1], uint64(max(bounds[writing] - bounds[writing - 1] - n + 1, 0))
        for digit in range(n):
            first = uint64(start + digit)
            for i in range(length):
                keys[at + i] = (keys[at + i] * base if digit else 0) + ids[first + i]
        at += length


@compiled
def edge_keys(ids: ndarray, lengths: ndarray, window: int, keys: ndarray) -> None:
    """Pair each term with the next few in its writing, as `low id << 32 | high id`."""
    start, at = uint64(0), uint64(0)
    for length in lengths:
        for distance in range(1, window + 1):
            later, pairs = start + uint64(distance), uint64(max(length - distance, 0))
            for i in range(pairs):
                one, other = ids[start + i], ids[later + i]
                keys[at + i] = np.int64(min(one, other)) << 32 | max(one, other)
            at += pairs
        start += uint64(length)


@compiled
def renumber_ends(edges: ndarray, joined: ndarray, new_ids: ndarray) -> None:
    """Mark in `joined` the terms that the `edges` join, and rewrite the edges with ids among only those."""
    for edge in edges:
        joined[uint64(edge >> 32)] = joined[uint64(edge & LOW_BITS)] = True
    before = 0
    for term in range(len(joined)):
        new_ids[term] = before
        before += joined[term]
    for i in range(len(edges)):
        edges[i] = new_ids[uint64(edges[i] >> 32)] << 32 | new_ids[uint64(edges[i] & LOW_BITS)]


@compiled
def number(keys: ndarray, ids: ndarray, slots: ndarray, found: ndarray, distinct: int) -> tuple[int, int]:
    """Put each key's place in `found` into `ids`, adding new keys until `found` is full.

    `slots` is a hash table of those places, counted from 1 so that 0 is a free slot. Returns how many keys
    were numbered, and how many `distinct` ones there now are.
    """
    one, size = uint64(1), uint64(len(slots))
    for at in range(len(keys)):
        key = keys[at]
        slot = (uint64(key) * SCATTER >> uint64(32)) * size >> uint64(32)
        while slots[slot] and found[slots[slot] - one] != key:
            slot = (slot + one) & (size - one)
        if not slots[slot]:
            if distinct == len(found):
                return at, distinct
            found[distinct] = key
            distinct += 1
            slots[slot] = distinct
        ids[at] = slots[slot] - one
    return len(keys), distinct


@compiled
def tally(
    keys: ndarray, bounds: ndarray, firsts: ndarray, slots: ndarray, found: ndarray, stream: ndarray, seen: ndarray
) -> None:
    """Number each subject's distinct keys in order of first use, filling `found` (from 1), `stream` and `seen`.

    `slots` is a hash table of those numbers, where 0 is a free slot. Putting the key that is sought at `own[0]`
    makes a free slot match it, so the search needs one test and no branch on what it finds.
    """
    one = uint64(1)
    for subject in range(1, len(firsts)):
        first, stop = firsts[subject - 1], firsts[subject]
        size = 16
        while size < 1.25 * (bounds[stop] - bounds[first]):
            size *= 2
        for free in range(uint64(size)):
            slots[free] = 0
        own, distinct = found[seen[first] :], uint64(0)
        borrowed = own[0]
        for writing in range(first, stop):
            for at in range(uint64(bounds[writing]), uint64(bounds[writing + 1])):
                own[0] = key = keys[at]
                slot = (uint64(key) * SCATTER >> uint64(32)) * uint64(size) >> uint64(32)
                while own[slots[slot]] != key:
                    slot = (slot + one) & uint64(size - 1)
                is_new = slots[slot] == 0
                distinct += uint64(is_new)
                place = distinct if is_new else uint64(slots[slot])
                slots[slot], own[place], stream[at] = place, key, place - one
            seen[writing + 1] = seen[first] + np.int64(distinct)
        own[0] = borrowed


@compiled
def add_usage(stream: ndarray, items: ndarray, counts: ndarray, totals: ndarray, users: ndarray) -> None:
    """Add each history's counts to `totals`, and its presence to `users`. `counts` starts as zeros."""
    for item in stream:
        counts[item] += 1
    for i in range(len(items)):
        totals[items[i]] += counts[i]
        users[items[i]] += 1


@compiled
def prefix_counts(
    stream: ndarray, ends: ndarray, wanted: ndarray, spans: ndarray, counts: ndarray, cells: ndarray, filled: ndarray
) -> None:
    """Write each prefix as a sparse row: `cells` gets counts and columns, and `filled` where each row stops.

    `wanted` holds items and their columns, and `spans` the part of it that belongs to each step's history.
    """
    at = cell = uint64(0)
    for step in range(len(ends)):
        for i in range(at, uint64(ends[step])):
            counts[stream[i]] += 1
        for i in range(uint64(spans[0, step]), uint64(spans[1, step])):
            item = wanted[0, i]
            count = counts[item]
            cells[0, cell], cells[1, cell] = count, wanted[1, i]
            cell += uint64(count > 0)
        at, filled[step] = uint64(ends[step]), cell


@compiled
def step_counts(
    stream: ndarray, ends: ndarray, columns: ndarray, places: ndarray, cells: ndarray, filled: ndarray
) -> None:
    """Like `prefix_counts`, for each step on its own. `places` starts as -1, and holds each item's latest cell."""
    at, cell = uint64(0), 0
    for step in range(len(ends)):
        first = cell
        for i in range(at, uint64(ends[step])):
            item = stream[i]
            if places[item] >= first:
                cells[0, places[item]] += 1
            elif columns[item] >= 0:
                places[item], cells[0, cell], cells[1, cell] = cell, 1, columns[item]
                cell += 1
        at, filled[step] = uint64(ends[step]), cell


@compiled
def running_sums(
    stream: ndarray, ends: ndarray, afresh: ndarray, weights: ndarray, gains: ndarray, counts: ndarray, sums: ndarray
) -> None:
    """For each prefix, add up `weights[item]`, times `gains[n]` at its n-th use. `counts` starts as zeros."""
    at = uint64(0)
    for step in range(len(ends)):
        for column in range(weights.shape[1]):
            sums[step, column] = 0 if afresh[step] else sums[step - 1, column]
        for i in range(at, uint64(ends[step])):
            item = stream[i]
            gain = gains[counts[item]]
            counts[item] += 1
            for column in range(weights.shape[1]):
                sums[step, column] += gain * weights[item, column]
        at = uint64(ends[step])


@compiled
def running_overlap(
    stream: ndarray,
    ends: ndarray,
    afresh: ndarray,
    seen: ndarray,
    ids: ndarray,
    weights: ndarray,
    ratios: bool,
    state: ndarray,
    sums: ndarray,
) -> None:
    """Compare each prefix with two rows of `weights`, in which the items have these `ids`, or -1.

    A row of `sums` gets the prefix's size, its two shared items, and its two sums of min(count, weight) /
    max(count, weight). A row of `state` holds an item's two weights, its count, and its two ratios so far.
    """
    at = met = earlier = uint64(0)
    shared_a, shared_b, sum_a, sum_b = 0, 0, 0.0, 0.0
    for step in range(len(ends)):
        if afresh[step]:
            earlier, shared_a, shared_b, sum_a, sum_b = met, 0, 0, 0.0, 0.0
        for i in range(met, uint64(seen[step])):
            known, column, item = ids[i] >= 0, uint64(max(ids[i], 0)), i - earlier
            a, b = weights[0, column] * known, weights[1, column] * known
            shared_a += a > 0
            shared_b += b > 0
            state[item, 0], state[item, 1], state[item, 2], state[item, 3], state[item, 4] = a, b, 0.0, 0.0, 0.0
        for i in range(at, uint64(ends[step]) if ratios else at):
            item = stream[i] - earlier
            a, b, count = state[item, 0], state[item, 1], state[item, 2] + 1
            ratio_a, ratio_b = min(count, a) / max(count, a), min(count, b) / max(count, b)
            sum_a += ratio_a - state[item, 3]
            sum_b += ratio_b - state[item, 4]
            state[item, 2], state[item, 3], state[item, 4] = count, ratio_a, ratio_b
        at, met = uint64(ends[step]), uint64(seen[step])
        sums[step, 0], sums[step, 1], sums[step, 2] = met - earlier, shared_a, shared_b
        sums[step, 3], sums[step, 4] = sum_a, sum_b


@compiled
def forest_votes(rows: tuple, splits: tuple, trees: tuple, exits: ndarray, votes: ndarray) -> None:
    """Add up the values of the leaves that each sparse row reaches. `forests.py` explains the chains.

    `exits` holds the node at which the row leaves each chain. It starts, and is left, as the chain's own leaf.
    """
    row_bounds, columns, values = rows
    column_bounds, nodes, thresholds, chains = splits
    roots, turns, leaf_values = trees
    for row in range(len(votes)):
        cells = range(uint64(row_bounds[row]), uint64(row_bounds[row + 1]))
        for cell in cells:
            for split in range(uint64(column_bounds[columns[cell]]), uint64(column_bounds[columns[cell] + 1])):
                chain = uint64(chains[split])
                exits[chain] = min(exits[chain], nodes[split] if values[cell] > thresholds[split] else chains[split])
        for root in roots:
            node = exits[root]
            while turns[node] >= 0:
                node = exits[turns[node]]
            votes[row] += leaf_values[node]
        for cell in cells:
            for split in range(uint64(column_bounds[columns[cell]]), uint64(column_bounds[columns[cell] + 1])):
                exits[uint64(chains[split])] = chains[split]
