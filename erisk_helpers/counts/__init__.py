"""Tokenise and count once, so that the features at every step are running sums."""

from .counting import edge_counts, term_counts
from .histories import Counts
from .terms import Terms
from .vocabulary import Vocabulary

__all__ = ["Counts", "Terms", "Vocabulary", "edge_counts", "term_counts"]
