"""Bag of words, with binary, tf or tf-idf weights."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

from .corpus import CHUNKS, Corpus
from .counts import Counts, term_counts
from .errors import one_of
from .representation import Representation, known_columns
from .shortcuts import linear_form, narrowed_forest
from .terms import Terms

CELLS_AT_ONCE = 30_000_000
OF_COUNT: dict[str, Callable] = {
    "binary": np.ones_like,
    "tf": lambda count: count,
    "tfidf": lambda count: count,
    "log-tfidf": lambda count: 1 + np.log(count),
}


class BagOfWords(Representation):
    """One column per training term. The tf-idf weights are scikit-learn's: smoothed, in rows of length 1."""

    def __init__(
        self, weights: str = "binary", terms: Terms = "word", vocabulary: int = 0, min_subjects: int = 1
    ) -> None:
        self.weights, self.terms, self.vocabulary, self.min_subjects = (weights, terms, vocabulary, min_subjects)

    def fit(self, train: Corpus) -> Self:
        one_of("weights", self.weights, *OF_COUNT)
        counts = term_counts(train, self.terms)
        self.vocabulary_ = counts.vocabulary
        self.columns_ = known_columns(counts, train, self.vocabulary, self.min_subjects)
        users = counts.usage(train.prefixes(CHUNKS))[1][self.columns_ >= 0]
        self.idf_ = 1 + np.log((1 + len(train)) / (1 + users)) if "idf" in self.weights else np.ones(len(users))
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> sparse.csr_array:
        return self._some_columns(corpus, read, np.arange(len(self.idf_)))

    def dot(self, corpus: Corpus, read: pd.Series, coefficients: np.ndarray) -> np.ndarray:
        """`features @ coefficients` as a running sum, with no matrix built."""
        counts = term_counts(corpus, self.terms)
        sums = counts.sums(read, self._by_id(counts, coefficients * self.idf_), OF_COUNT[self.weights])
        return sums / self._norms(counts, read)

    def probabilities(self, classifier: Any, corpus: Corpus, by: str) -> np.ndarray:
        """The matrix of every prefix is huge, so linear models skip it and others see it in slices."""
        read = corpus.steps(by)
        if linear := linear_form(classifier):
            return expit(self.dot(corpus, read, linear.coefficients) + linear.intercept)
        columns, predict = np.arange(len(self.idf_)), lambda rows: classifier.predict_proba(rows)[:, 1]
        if isinstance(classifier, RandomForestClassifier):
            columns, predict = narrowed_forest(classifier)
        rows = CELLS_AT_ONCE // min(len(columns), 10_000)
        slices = (read.iloc[start : start + rows] for start in range(0, len(read), rows))
        return np.concatenate([predict(self._some_columns(corpus, part, columns)) for part in slices])

    def _some_columns(self, corpus: Corpus, read: pd.Series, columns: np.ndarray) -> sparse.csr_array:
        counts = term_counts(corpus, self.terms)
        place = np.full(len(self.idf_), -1, dtype=np.int32)
        place[columns] = np.arange(len(columns))
        matrix = counts.matrix(read, self._by_id(counts, place, absent=-1), len(columns))
        matrix.data = OF_COUNT[self.weights](matrix.data)
        if "idf" in self.weights:
            matrix.data *= self.idf_[columns][matrix.indices]
            matrix.data /= np.repeat(self._norms(counts, read), np.diff(matrix.indptr))
        return matrix

    def _norms(self, counts: Counts, read: pd.Series) -> np.ndarray | float:
        if "idf" not in self.weights:
            return 1.0
        squares = counts.sums(read, self._by_id(counts, self.idf_**2), lambda n: OF_COUNT[self.weights](n) ** 2)
        return np.sqrt(np.where(squares > 0, squares, 1))

    def _by_id(self, counts: Counts, by_column: np.ndarray, absent: int = 0) -> np.ndarray:
        values = np.where(self.columns_ >= 0, by_column[self.columns_], absent)
        return self.vocabulary_.carry(values, counts.vocabulary, absent)
