"""The loops that touch every term of the corpus, compiled by Numba. `histories.py` explains the arrays.

Each works on one subject. Those that take `ends` or `seen` read the subject's history once and report on
every prefix along the way, which is why all steps together cost one pass.
"""

from collections.abc import Callable

import numba
import numpy as np
from numpy import ndarray


def compiled(loop: Callable) -> Callable:
    """Compile a loop on first use, and keep the result on disk if there is anywhere to write it."""
    try:
        return numba.njit(loop, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:
        return numba.njit(loop, nogil=True, error_model="numpy")


@compiled
def edge_keys(ids: ndarray, length: ndarray, window: int) -> tuple:
    """Pair each term with the next few in its writing, as `low id << 32 | high id`, and mark the writings' ends."""
    keys, ends = np.empty(window * len(ids), np.int64), np.zeros_like(length)
    at = 0
    for writing in range(1, len(length)):
        terms = ids[length[writing - 1] : length[writing]]
        for distance in range(1, window + 1):
            later, pairs = terms[distance:], keys[at:]
            for i in range(len(later)):
                pairs[i] = np.int64(min(terms[i], later[i])) << 32 | max(terms[i], later[i])
            at += len(later)
        ends[writing] = at
    return keys[:at], ends


@compiled
def tally(keys: ndarray, length: ndarray) -> tuple:
    """Number the distinct keys in order of first use. Returns a History's items, totals, stream and seen.

    `slots` is a hash table of numbers from 1, where 0 is a free slot. Putting the key that is sought at
    `found[0]` makes a free slot match it, so the search needs one test and no branch on what it finds.
    """
    bits, one = 4, np.uint64(1)
    while 1 << bits < 1.25 * len(keys):
        bits += 1
    slots, found = np.zeros(1 << bits, np.uint32), np.empty(len(keys) + 1, np.int64)
    stream, seen = np.empty(len(keys), np.uint32), np.zeros_like(length)
    distinct, last_slot = np.uint64(0), np.uint64(len(slots) - 1)
    for writing in range(1, len(length)):
        for at in range(np.uint64(length[writing - 1]), np.uint64(length[writing])):
            found[0] = key = keys[at]
            slot = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
            while found[slots[slot]] != key:
                slot = (slot + one) & last_slot
            is_new = slots[slot] == 0
            distinct += np.uint64(is_new)
            number = distinct if is_new else np.uint64(slots[slot])
            slots[slot], found[number], stream[at] = number, key, number - one
        seen[writing] = distinct
    totals = np.zeros(seen[-1], np.int32)
    for item in stream:
        totals[item] += 1
    return found[1 : seen[-1] + 1].copy(), totals, stream, seen


@compiled
def add_usage(totals: ndarray, users: ndarray, items: ndarray, counts: ndarray) -> None:
    """Add one document's counts to `totals`, and its presence to `users`."""
    for i in range(len(counts)):
        totals[items[i]] += counts[i]
        users[items[i]] += 1


@compiled
def prefix_counts(stream: ndarray, ends: ndarray, seen: ndarray, columns: ndarray, order: ndarray) -> tuple:
    """One subject's prefixes as sparse rows (counts, columns, row lengths), without items in column -1."""
    wanted = order[columns[order] >= 0]
    room = np.minimum(seen, len(wanted)).sum() + 1
    data, indices = np.empty(room, np.int32), np.empty(room, np.int32)
    counts, lengths = np.zeros(len(columns), np.int32), np.zeros(len(ends), np.int64)
    at = filled = 0
    for step in range(len(ends)):
        for item in stream[at : ends[step]]:
            counts[item] += 1
        at, before = ends[step], filled
        for item in wanted:
            data[filled], indices[filled] = counts[item], columns[item]
            filled += int(counts[item] > 0)
        lengths[step] = filled - before
    return data[:filled], indices[:filled], lengths


@compiled
def step_counts(stream: ndarray, ends: ndarray, columns: ndarray) -> tuple:
    """Like `prefix_counts`, for each step on its own. A row's columns come in order of first use in that step."""
    data, indices = np.empty(len(stream), np.int32), np.empty(len(stream), np.int32)
    place, lengths = np.full(len(columns), -1), np.zeros(len(ends), np.int64)
    at = filled = 0
    for step in range(len(ends)):
        before = filled
        for item in stream[at : ends[step]]:
            if place[item] >= before:
                data[place[item]] += 1
            elif columns[item] >= 0:
                place[item], data[filled], indices[filled] = filled, 1, columns[item]
                filled += 1
        at, lengths[step] = ends[step], filled - before
    return data[:filled], indices[:filled], lengths


@compiled
def running_sums(stream: ndarray, ends: ndarray, weights: ndarray, gains: ndarray) -> ndarray:
    """For each prefix of one subject, the sum of `weights[item]`, times `gains[n]` at its n-th use."""
    counts, total = np.zeros(len(weights), np.int32), np.zeros(weights.shape[1])
    sums = np.empty((len(ends), len(total)))
    at = 0
    for step in range(len(ends)):
        for item in stream[at : ends[step]]:
            gain = gains[counts[item]]
            counts[item] += 1
            for column in range(len(total)):
                total[column] += gain * weights[item, column]
        at, sums[step] = ends[step], total
    return sums


@compiled
def running_overlap(items: ndarray, seen: ndarray, weights: ndarray) -> ndarray:
    """For each prefix, its number of distinct items, and how many of them have weight in each of two classes."""
    sums = np.empty((len(seen), 3))
    at = first = second = 0
    for step in range(len(seen)):
        for item in items[at : seen[step]]:
            first += weights[item, 0] > 0
            second += weights[item, 1] > 0
        at = seen[step]
        sums[step, 0], sums[step, 1], sums[step, 2] = at, first, second
    return sums


@compiled
def running_ratios(stream: ndarray, ends: ndarray, items: ndarray, weights: ndarray) -> ndarray:
    """For each prefix and each of two classes, the sum over items of min(count, weight) / max(count, weight)."""
    state = np.zeros((len(items), 5))  # an item's two weights, its count, and its two ratios so far
    for i in range(len(items)):
        state[i, 0], state[i, 1] = weights[items[i], 0], weights[items[i], 1]
    sums = np.empty((len(ends), 2))
    at, first, second = 0, 0.0, 0.0
    for step in range(len(ends)):
        for i in stream[at : ends[step]]:
            a, b, count = state[i, 0], state[i, 1], state[i, 2] + 1
            ratio_a, ratio_b = min(count, a) / max(count, a), min(count, b) / max(count, b)
            first += ratio_a - state[i, 3]
            second += ratio_b - state[i, 4]
            state[i, 2], state[i, 3], state[i, 4] = count, ratio_a, ratio_b
        at, sums[step, 0], sums[step, 1] = ends[step], first, second
    return sums
