"""Bag of words, with binary, tf or tf-idf weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.utils import gen_batches

from .corpus import Corpus, Effects, Steps
from .counts import Terms, Vocabulary, term_counts
from .errors import one_of
from .representation import NO_EFFECTS, KnownTerms, Matrix, Representation
from .shortcuts import columns_used, linear_form

CELLS_AT_ONCE = 30_000_000
OF_COUNT: dict[str, Callable] = {
    "binary": np.ones_like,
    "tf": np.asarray,
    "tfidf": np.asarray,
    "log-tfidf": lambda count: 1 + np.log(count),
}


@dataclass(eq=False, repr=False)
class BagOfWords(Representation):
    """One column for each training term, as a sparse matrix.

    Args:
        weights: "binary", "tf", "tfidf" or "log-tfidf". Tf-idf is scikit-learn's: smoothed, in rows of length 1.
        terms: "word", "word2", "char3" and so on, or a function from a writing to a list of strings.
        vocabulary: Keep only this many of the commonest training terms. 0 keeps all.
        min_subjects: Keep only terms that this many training subjects use.

    >>> toy = toy_corpus(positives=[["so so tired"]], negatives=[["so good"]])
    >>> BagOfWords("tf").fit(toy).features(toy, toy.prefixes(10)).toarray()  # good, so, tired
    array([[1., 1., 0.],
           [0., 2., 1.]])
    """

    weights: str = "binary"
    terms: Terms = "word"
    vocabulary: int = 0
    min_subjects: int = 1
    shareable = True

    def fit(self, train: Corpus) -> Self:
        one_of("weights", self.weights, *OF_COUNT)
        self.known_ = KnownTerms(train, self.terms, self.vocabulary, self.min_subjects)
        users = self.known_.users
        self.idf_ = 1 + np.log((1 + len(train)) / (1 + users)) if "idf" in self.weights else np.ones(len(users))
        return self

    def features(self, corpus: Corpus, read: Steps) -> Matrix:
        return self._weighted(corpus, read, self.known_.vocabulary, self.idf_)

    def probabilities(self, classifier: Any, corpus: Corpus, read: Steps) -> np.ndarray:
        """The matrix of every prefix is huge, so linear models skip it and others get it in slices."""
        if type(self) is not BagOfWords:  # a subclass may have features of its own
            return super().probabilities(classifier, corpus, read)
        if linear := linear_form(classifier):
            coefficients, intercept = linear
            counts = term_counts(corpus, self.terms)
            sums = counts.sums(read, self.known_.vocabulary, coefficients * self.idf_, OF_COUNT[self.weights])
            return expit(sums / self._norms(corpus, read) + intercept)
        used, predict = columns_used(classifier, len(self.idf_))
        vocabulary, idf = self.known_.vocabulary.only(used), self.idf_[used]
        slices = gen_batches(len(read), CELLS_AT_ONCE // np.clip(len(idf), 1, 10_000))
        return np.concatenate([predict(self._weighted(corpus, read.iloc[rows], vocabulary, idf)) for rows in slices])

    def term_effects(self, classifier: Any, corpus: Corpus, read: Steps) -> Effects:
        """Return what each term of each prefix adds to the log-odds, if the `classifier` is linear."""
        if type(self) is BagOfWords and (linear := linear_form(classifier)):
            coefficients, _ = linear
            return self.known_.named(self.features(corpus, read) * coefficients)
        return NO_EFFECTS

    def _weighted(self, corpus: Corpus, read: Steps, vocabulary: Vocabulary, idf: np.ndarray) -> Matrix:
        matrix = term_counts(corpus, self.terms).matrix(read, vocabulary)
        matrix.data = OF_COUNT[self.weights](matrix.data)
        if "idf" in self.weights:
            matrix.data *= idf[matrix.indices]
            matrix.data /= self._norms(corpus, read).repeat(np.diff(matrix.indptr))
        return matrix

    def _norms(self, corpus: Corpus, read: Steps) -> np.ndarray:
        if "idf" not in self.weights:
            return np.ones(len(read))
        counts = term_counts(corpus, self.terms)
        squares = counts.sums(read, self.known_.vocabulary, self.idf_**2, lambda n: OF_COUNT[self.weights](n) ** 2)
        return np.sqrt(np.where(squares > 0, squares, 1))
