"""Concise semantic analysis (CSA) and Temporal Variation of Terms (TVT): Errecalde et al., Eq. 1 to 4.

A concept is a class of documents. CSA has two, the negatives and the positives. TVT adds f more, for how positives
write early on: a history is cut into ten chunks, and they hold the positives' text up to chunk 1, 2, ..., f.

From text to score:

1. `term_counts` cuts each writing into words: lower case, with inner apostrophes and no other punctuation.
2. A document is a prefix, the first so many writings of a subject. `read` lists some prefixes: it is a Series
   of those numbers of writings, indexed by (subject, step), as `Corpus.steps` gives it.
3. `TVT.fit` gives each training document a concept, and `CSA.fit` learns a vector for each term (Eq. 1 to 3).
4. `TVT.features` makes a prefix the mean of its terms' vectors (Eq. 4).
5. `systems.System` trains a classifier on the features of `TVT.examples`. Its probability is the score.

The system called CSA-NB is `System("CSA-NB", TVT(f=0), GaussianNB())`, and TVT-NB is the same with f = 4.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.sparsefuncs import inplace_row_scale
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from .corpus import CHUNKS, Corpus, Effects, Steps
from .counts import Terms, term_counts
from .errors import one_of, whole_number
from .measures import log_odds, ratio
from .representation import KnownTerms, Matrix, Representation


class CSA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn a document-term count matrix into one column for each concept, that is, each distinct label.

    This is a scikit-learn transformer. The representation that a `System` takes is `TVT(f=0)`.

    Args:
        eq3: Eq. 3 divides by the row sum of the raw weights ("raw"), as the paper prints it, or of the Eq. 2 values
            ("normalised"), as López-Monroy's code does.

    >>> counts = [[2, 0], [0, 2]]  # two documents with no term in common
    >>> CSA().fit(counts, ["neg", "pos"]).transform([[3, 1]])
    array([[0.75, 0.25]])
    """

    def __init__(self, eq3: str = "raw") -> None:
        self.eq3 = eq3

    def fit(self, X: Any, y: Any, lengths: np.ndarray | None = None) -> Self:
        """Learn a vector for each term, from the counts `X` and each document's concept `y`.

        Give the documents' `lengths` if the matrix leaves some of their terms out. Returns this transformer.
        """
        one_of("eq3", self.eq3, "raw", "normalised")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        self.concepts_, concept = np.unique(y, return_inverse=True)
        members = np.eye(len(self.concepts_))[concept]  # a row for each document, with a 1 under its concept

        shares = self._shares(X, lengths)
        shares.data = np.log2(1 + shares.data)
        weights = shares.T @ members  # Eq. 1: each term's weight in each concept
        self.by_concept_ = ratio(weights, weights.sum(axis=0))  # Eq. 2: as a share of that concept
        divisor = self.by_concept_ if self.eq3 == "normalised" else weights
        self.term_vectors_ = ratio(self.by_concept_, divisor.sum(axis=1, keepdims=True))  # Eq. 3: over its total
        self._n_features_out = len(self.concepts_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return a row for each document in the counts `X`, with a column for each concept."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        return self._shares(X) @ self.term_vectors_  # Eq. 4

    def _shares(self, X: Any, lengths: np.ndarray | None = None) -> Matrix:
        """tf / len, for each document and term."""
        check_non_negative(X, "CSA")
        shares = sparse.csr_array(X, copy=True)
        shares.sum_duplicates()
        lengths = shares.sum(axis=1) if lengths is None else lengths
        inplace_row_scale(shares, ratio(1, lengths))
        return shares

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags


@dataclass(eq=False, repr=False)
class TVT(Representation):
    """CSA with a concept for the positives' text up to each of the first f chunks. With f = 0 it is plain CSA.

    Args:
        f: The number of partial concepts, from 0 to 9.
        eq3: As for `CSA`.
        partial_examples: Whether the partial documents also train the classifier, as extra positives.
        terms: "word", "word2", "char3" and so on, or a function from a writing to a list of strings.
        vocabulary: Keep only this many of the commonest training terms. 0 keeps all.

    >>> toy = toy_corpus(positives=[["tired", "alone"]], negatives=[["good game"]])
    >>> list(TVT(f=1).fit(toy).transform(toy).columns)
    ['neg', 'pos_1_to_1', 'pos_all']
    """

    f: int = 4
    eq3: str = "raw"
    partial_examples: bool = True
    terms: Terms = "word"
    vocabulary: int = 0
    shareable = True

    def documents(self, train: Corpus) -> Steps:
        """Return the steps of `train` that shape the concepts: whole histories, and positives' up to chunks 1 to f."""
        read = train.prefixes(*range(1, self.f + 1), CHUNKS)
        positive = train.labels_at(read) == 1
        whole = read.index.get_level_values("step") == CHUNKS
        return read[positive | whole]

    def concepts(self, train: Corpus, documents: Steps, matrix: Matrix) -> np.ndarray:
        """Return the concept of each of the `documents`. Their term counts, `matrix`, are for subclasses."""
        if_positive = ["pos_all" if step == CHUNKS else f"pos_1_to_{step}" for _, step in documents.index]
        return np.where(train.labels_at(documents) == 1, if_positive, "neg")

    def examples(self, train: Corpus) -> Steps:
        return self.documents(train) if self.partial_examples else super().examples(train)

    def fit(self, train: Corpus) -> Self:
        """Learn a vector for each term of `train` (Eq. 1 to 3), and return this representation."""
        whole_number("f", self.f, 0, CHUNKS - 1)
        self.known_ = KnownTerms(train, self.terms, self.vocabulary)
        counts, documents = term_counts(train, self.terms), self.documents(train)
        matrix = counts.matrix(documents, self.known_.vocabulary)  # a row for each document, a column for each term
        self.csa_ = CSA(self.eq3).fit(matrix, self.concepts(train, documents, matrix), counts.lengths(documents))
        return self

    def features(self, corpus: Corpus, read: Steps) -> pd.DataFrame:
        """Eq. 4: add up the vector of every term read so far, and divide by their number, unknown terms included.

        This is what `CSA.transform` would give, but as a running sum, with no matrix of every prefix.
        """
        counts = term_counts(corpus, self.terms)
        sums = counts.sums(read, self.known_.vocabulary, self.csa_.term_vectors_)
        return pd.DataFrame(ratio(sums, counts.lengths(read)[:, None]), read.index, self.csa_.concepts_)

    def term_effects(self, classifier: Any, corpus: Corpus, read: Steps) -> Effects:
        """Return how far the log-odds of each prefix would fall without each of its terms."""
        counts, whole = term_counts(corpus, self.terms), self.features(corpus, read)
        cells = counts.matrix(read, self.known_.vocabulary).tocoo()
        uses, length = cells.data[:, None], counts.lengths(read)[cells.row, None]
        sums = whole.to_numpy()[cells.row] * length
        without = ratio(sums - uses * self.csa_.term_vectors_[cells.col], length - uses)
        rows = pd.DataFrame(np.vstack([whole, without]), columns=whole.columns)
        if hasattr(classifier, "predict_joint_log_proba"):  # naive Bayes's probabilities are often exactly 1
            odds = classifier.predict_joint_log_proba(rows) @ [-1, 1]
        else:
            odds = log_odds(classifier.predict_proba(rows)[:, 1])
        cells.data = odds[cells.row] - odds[len(read) :]
        return self.known_.named(cells)

    def inspect(self, top: int = 8) -> pd.DataFrame:
        """Return a column for each concept, with the `top` terms whose share of it most exceeds that of the rest.

        Only terms that five or more training subjects use are named, and none that holds a subject's id.
        """
        common = np.flatnonzero(self.known_.showable.value)
        shares = self.csa_.by_concept_[common]
        # Weighing the share by the log of its excess passes over words that everyone uses.
        excess = shares * np.log(ratio(shares, shares.mean(axis=1, keepdims=True)).clip(min=1))
        best = common[np.argsort(-excess.round(12), axis=0, kind="stable")[:top]]
        return pd.DataFrame(best, columns=self.csa_.concepts_).apply(self.known_.vocabulary.names)
