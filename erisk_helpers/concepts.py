"""Concise semantic analysis (CSA) and Temporal Variation of Terms (TVT): Errecalde et al., Eq. 1 to 4."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from .corpus import CHUNKS, Corpus
from .counts import term_counts
from .errors import one_of
from .measures import ratio
from .representation import Representation, known_columns
from .terms import Terms


class CSA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turn a document-term count matrix into one column for each concept, that is, each distinct label.

    Eq. 3 divides by the row sum of the Eq. 2 values (`eq3="normalised"`), as López-Monroy's code does, or
    of the raw weights (`eq3="raw"`), as the paper prints it.
    """

    def __init__(self, eq3: str = "normalised") -> None:
        self.eq3 = eq3

    def fit(self, X: Any, y: Any, lengths: np.ndarray | None = None) -> Self:
        """Give the documents' `lengths` if the matrix leaves some of their terms out."""
        one_of("eq3", self.eq3, "normalised", "raw")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float)
        self.concepts_, concept = np.unique(y, return_inverse=True)
        members = sparse.csr_array((np.ones(len(y)), (concept, np.arange(len(y)))))

        shares = self._shares(X, lengths)
        shares.data = np.log2(1 + shares.data)
        self.weights_ = (members @ shares).toarray().T  # Eq. 1
        by_concept = ratio(self.weights_, self.weights_.sum(axis=0))  # Eq. 2
        divisor = by_concept if self.eq3 == "normalised" else self.weights_
        self.term_vectors_ = ratio(by_concept, divisor.sum(axis=1, keepdims=True))  # Eq. 3
        self._n_features_out = len(self.concepts_)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        return self._shares(X) @ self.term_vectors_  # Eq. 4

    def _shares(self, X: Any, lengths: np.ndarray | None = None) -> sparse.csr_array:
        """tf / len, for each document and term."""
        check_non_negative(X, "CSA")
        shares = sparse.csr_array(X, copy=True)
        shares.sum_duplicates()
        lengths = shares.sum(axis=1) if lengths is None else lengths
        shares.data *= np.repeat(ratio(1, lengths), np.diff(shares.indptr))
        return shares

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags


class TVT(Representation):
    """CSA with a concept for each of the positives' first f prefixes. With f = 0 it is plain CSA."""

    def __init__(
        self,
        f: int = 4,
        eq3: str = "normalised",
        partial_examples: bool = True,
        terms: Terms = "word",
        vocabulary: int = 0,
    ) -> None:
        self.f, self.eq3, self.partial_examples = f, eq3, partial_examples
        self.terms, self.vocabulary = terms, vocabulary

    def documents(self, train: Corpus) -> pd.Series:
        """Everyone's whole history, and the positives' chunks 1, 1-2, ..., 1-f."""
        read = train.prefixes(*range(1, self.f + 1), CHUNKS)
        return read[(train.labels_at(read) == 1) | (read.index.get_level_values("step") == CHUNKS)]

    def concepts(self, train: Corpus, documents: pd.Series, matrix: sparse.csr_array) -> np.ndarray:
        """The name of each document's concept."""
        names = {step: f"pos_1_to_{step}" for step in range(CHUNKS)} | {CHUNKS: "pos_all"}
        return np.where(train.labels_at(documents), documents.index.get_level_values("step").map(names), "neg")

    def examples(self, train: Corpus) -> pd.Series:
        return self.documents(train) if self.partial_examples else super().examples(train)

    def fit(self, train: Corpus) -> Self:
        one_of("f", self.f, *range(CHUNKS))
        counts, documents = term_counts(train, self.terms), self.documents(train)
        columns = known_columns(counts, train, self.vocabulary)
        matrix = counts.matrix(documents, columns, columns.max() + 1)
        self.csa_ = CSA(self.eq3).fit(matrix, self.concepts(train, documents, matrix), counts.lengths(documents))
        self.vocabulary_ = counts.vocabulary
        self.term_vectors_ = np.where(columns[:, None] >= 0, self.csa_.term_vectors_[columns], 0)
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> pd.DataFrame:
        """Eq. 4 is a sum over occurrences, divided by their number."""
        counts = term_counts(corpus, self.terms)
        sums = counts.sums(read, self.vocabulary_.carry(self.term_vectors_, counts.vocabulary))
        return pd.DataFrame(ratio(sums, counts.lengths(read)[:, None]), read.index, self.csa_.concepts_)
