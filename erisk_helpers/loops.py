"""The loops that touch every term of the corpus, compiled by Numba. `counts.py` explains the arrays.

Each works on one subject. Those that take `ends` or `seen` read the subject's history once and report on
every prefix along the way, which is why all steps together cost one pass.
"""

import numba
import numpy as np
from numpy import ndarray

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")


@compiled
def tally(ids: ndarray, bounds: ndarray, window: int, stream: ndarray, seen: ndarray) -> tuple:
    """Number one subject's items in order of first use, and return their keys and counts in that order.

    Writing i is `ids[bounds[i]:bounds[i + 1]]`. With no window the items are the terms, and otherwise the
    pairs of terms that near each other, as `low << 32 | high`. Fills `stream` with the items' numbers and
    `seen` with how many distinct ones there are after each writing.
    """
    bits = 4
    while 1 << bits < 1.25 * len(stream):
        bits += 1
    slots = np.full(1 << bits, -1, np.int32)  # a hash table of item numbers
    keys, counts = np.empty(len(stream), np.int64), np.empty(len(stream), np.int32)
    distinct = at = 0
    for writing in range(len(seen)):
        end = bounds[writing + 1]
        for i in range(bounds[writing], end):
            for j in range(i + min(window, 1), min(i + window + 1, end)):
                a, b = np.int64(ids[i]), np.int64(ids[j])
                key = min(a, b) << 32 | max(a, b) if window else a
                slot = (key * 0x1E3779B97F4A7C15 >> (64 - bits)) & (len(slots) - 1)
                while slots[slot] >= 0 and keys[slots[slot]] != key:
                    slot = (slot + 1) & (len(slots) - 1)
                if slots[slot] < 0:
                    slots[slot], keys[distinct], counts[distinct] = distinct, key, 0
                    distinct += 1
                stream[at] = slots[slot]
                counts[slots[slot]] += 1
                at += 1
        seen[writing] = distinct
    return keys[:distinct].copy(), counts[:distinct].copy()


@compiled
def add_usage(totals: ndarray, users: ndarray, items: ndarray, counts: ndarray) -> None:
    """Add one document's counts to `totals`, and its presence to `users`."""
    for i in range(len(counts)):
        totals[items[i]] += counts[i]
        users[items[i]] += 1


@compiled
def prefix_counts(
    stream: ndarray, ends: ndarray, seen: ndarray, columns: ndarray, order: ndarray, cumulative: bool
) -> tuple:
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
        if not cumulative:
            counts[:] = 0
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
