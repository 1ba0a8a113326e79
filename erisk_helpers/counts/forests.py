"""Score a bag of words with a fitted forest, visiting only the splits on terms that the document has.

A tree grown on words is mostly long chains of "no, it lacks this one too". A document that lacks a split's term
goes left, so it follows a chain of left turns until the first split that it passes, or else to the chain's leaf.
"""

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier

from . import loops
from .blocks import bounds_of


class Forest:
    """A `forest` that was fitted to features of 0 or more. `columns` lists those that its trees split on."""

    def __init__(self, forest: RandomForestClassifier) -> None:
        trees = [estimator.tree_ for estimator in forest.estimators_]
        sizes = np.array([tree.node_count for tree in trees])
        roots = bounds_of(sizes)[:-1]
        left, right, feature, threshold = (
            np.concatenate([getattr(tree, part) for tree in trees])
            for part in ("children_left", "children_right", "feature", "threshold")
        )
        is_split, offset = left >= 0, np.repeat(roots, sizes)

        # A chain is known by the leaf at its end. Each round doubles how far down a node can see.
        chain = np.where(is_split, left + offset, np.arange(len(left)))
        while is_split[chain].any():
            chain = chain[chain]

        splits = np.flatnonzero(is_split)
        splits = splits[np.argsort(feature[splits], kind="stable")]
        self.columns, per_column = np.unique(feature[splits], return_counts=True)
        self._splits = bounds_of(per_column), splits, threshold[splits], chain[splits]
        turns = chain[right + offset]  # the chain that follows each split's right turn
        self._trees = chain[roots], turns, np.concatenate([tree.value[:, 0, 1] for tree in trees])

    def probabilities(self, rows: sparse.csr_array) -> np.ndarray:
        """Return the probability of the positive class for `rows` that hold only the `columns`."""
        roots, turns, _ = self._trees
        # Trees compare in single precision.
        cells = rows.indptr.astype(np.int64), rows.indices.astype(np.uint32), rows.data.astype(np.float32)
        votes = np.zeros(rows.shape[0])
        loops.forest_votes(cells, self._splits, self._trees, np.zeros_like(turns), votes)
        return votes / len(roots)
