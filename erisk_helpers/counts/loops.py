"""The loops that touch every term of the corpus, compiled by Numba. `blocks.py` and `histories.py` explain the arrays.

Each works on one block. Those that take `ends` read a history once and report on every prefix along the way,
which is why all steps together cost one pass.

Indices are unsigned where it matters, so that Numba need not test for a negative one. To compile quickly, the loops
make no arrays, and callers always pass the same types.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy import ndarray, uint64

# No loop is called from C, so Numba need not spend time compiling a wrapper for that.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
SCATTER = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio: multiplying by it spreads keys evenly


def compiled(loop: Callable) -> Callable:
    """Compile a loop on first use, and keep the result on disk if there is anywhere to write it."""
    try:
        return numba.njit(loop, cache=True, **OPTIONS)
    except RuntimeError:
        return numba.njit(loop, **OPTIONS)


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
def edge_keys(ids: ndarray, nexts: ndarray, after_nexts: ndarray, keys: ndarray) -> None:
    """Pair each term with the next, and with the one after that, as `low id << 32 | high id`."""
    for i in range(len(after_nexts)):
        first, second, third = ids[i], nexts[i], after_nexts[i]
        keys[2 * i] = min(first << 32 | second, second << 32 | first)
        keys[2 * i + 1] = min(first << 32 | third, third << 32 | first)


@compiled
def number_keys(
    keys: ndarray,
    starts: ndarray,
    bounds: ndarray,
    afresh: ndarray,
    slots: ndarray,
    found: ndarray,
    stream: ndarray,
    seen: ndarray,
) -> None:
    """Number each subject's distinct keys in order of first use, and put each occurrence's number in `stream`.

    New keys are added to `found`, which holds `seen[0]` already, from its place 1. `slots` is a hash table of places
    in `found`, at least twice as long. A slot that an earlier subject filled counts as free, so none is ever cleared.
    """
    one, size, earlier, distinct = uint64(1), uint64(len(slots) // 2), uint64(0), uint64(seen[0])
    for writing in range(len(starts)):
        if afresh[writing]:
            earlier = distinct
        skipped = uint64(starts[writing] - bounds[writing])
        for at in range(uint64(bounds[writing]), uint64(bounds[writing + 1])):
            # A free slot leads to found[0]. With the key there too, one test stops at a match or at a free slot.
            found[0] = key = keys[at + skipped]
            slot = (uint64(key) * SCATTER >> uint64(32)) * size >> uint64(32)
            while found[slots[slot] * uint64(slots[slot] > earlier)] != key:
                slot += one
            is_new = slots[slot] <= earlier
            distinct += uint64(is_new)
            place = distinct if is_new else uint64(slots[slot])
            slots[slot], found[place], stream[at] = place, key, place - earlier - one
        seen[writing + 1] = distinct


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
    stream: ndarray,
    ends: ndarray,
    wanted: ndarray,
    starts: ndarray,
    stops: ndarray,
    counts: ndarray,
    cells: ndarray,
    filled: ndarray,
) -> None:
    """Write each prefix as a sparse row: `cells` gets counts and columns, and `filled` where each row stops.

    `wanted` holds `column << 32 | item`, and each step's history has the part of it from `starts` to `stops`.
    """
    at = cell = uint64(0)
    for step in range(len(ends)):
        for i in range(at, uint64(ends[step])):
            counts[stream[i]] += 1
        for i in range(uint64(starts[step]), uint64(stops[step])):
            count = counts[np.uint32(wanted[i])]
            cells[0, cell], cells[1, cell] = count, wanted[i] >> 32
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
            known, item = ids[i] >= 0, i - earlier
            a, b = weights[0, ids[i]] * known, weights[1, ids[i]] * known
            shared_a += a > 0
            shared_b += b > 0
            state[item, 0], state[item, 1] = a, b
            state[item, 2] = state[item, 3] = state[item, 4] = 0.0
        for i in range(at, uint64(ends[step])):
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
    """Add up the values of the leaves that each sparse row reaches. `shortcuts.Forest` explains the chains.

    `exits` starts as zeros. It holds the node at which a row leaves each chain, as a distance back from the row's
    `mark`. Each row's mark is so much higher than the last that what earlier rows wrote lies beyond every node.
    """
    row_bounds, columns, values = rows
    column_bounds, nodes, thresholds, chains = splits
    roots, turns, leaf_values = trees
    for row in range(len(votes)):
        mark = (row + 1) * len(exits)
        for cell in range(row_bounds[row], row_bounds[row + 1]):
            for split in range(uint64(column_bounds[columns[cell]]), uint64(column_bounds[columns[cell] + 1])):
                chain, back = uint64(chains[split]), (mark - nodes[split]) * (values[cell] > thresholds[split])
                exits[chain] = max(exits[chain], back)
        for leaf in roots:
            while mark - exits[leaf] < leaf:
                leaf = turns[mark - exits[leaf]]
            votes[row] += leaf_values[leaf]
