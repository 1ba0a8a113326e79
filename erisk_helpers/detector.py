"""The classifier of the Detector: a linear score for each writing, averaged over the writings read."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from .calibration import Calibrated, Evidence
from .checks import InputError, ratio
from .corpus import Corpus, check_corpus
from .counts import Terms, term_counts
from .representation import effects_table, training_terms, training_words

MIN_SHARE = 0.02  # of the training subjects must use a term, and at least two
PENALTY = 20  # in units of a subject's mean squared distance from the centre


def make_detector(seed: int = 0) -> Calibrated:
    """Return the workbook's own system, "Detector". The `seed` sets the folds on which it is calibrated."""
    return Calibrated("Detector", ChunkRidge(), seed, origin="workbook", curve=Evidence())


class ChunkRidge:
    """Ridge regression that scores a chunk, or any other run of writings, by the mean of its writings' scores.

    It learns from each training subject's mean writing. A mean has the same expected value after one writing as
    after a thousand, so one set of weights serves every step, and a long history scores no higher than a short one.

    Args:
        terms: The kinds of term to use.
        telling: Penalise a term less the better it tells the classes apart on its own.
        group_share: How much of a subject's error is taken to be common to its group.
    """

    name = "ChunkRidge"
    memoryless = True

    def __init__(
        self, terms: tuple[Terms, ...] = ("word", "word2"), telling: bool = True, group_share: float = 0.5
    ) -> None:
        self.terms = terms
        self.telling = telling
        self.group_share = group_share

    def fit(self, train: Corpus) -> Self:
        """Learn a weight for each term from `train`, and return this system."""
        self._choose_terms(train)
        author = np.repeat(np.arange(len(train)), train.sizes)
        rows = sparse.hstack([means_by(author, vectors) for vectors in self._vectors(train)], format="csr")
        freedom = telling_terms(rows, train.labels) if self.telling else np.ones(rows.shape[1])
        groups = pd.factorize(train.subjects["group"])[0]
        weights = ridge(rows, train.labels, freedom, groups, self.group_share)

        # Standard units, so that a curve learnt from fits to fewer subjects suits this fit too.
        self.weights_ = ratio(weights, np.std(rows @ weights))
        self.bias_ = -np.mean(rows @ self.weights_)
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return a score from 0 to 1, not yet calibrated, at each (subject, step) `by` "chunk" or "writing"."""
        check_corpus(corpus)
        read = corpus.steps(by)
        by_kind = self._weights_by_kind()
        each_writing = self.bias_ + sum(own @ w for own, w in zip(self._vectors(corpus), by_kind, strict=True))
        mean = ratio(corpus.running_sum(each_writing, read).to_numpy(), read.to_numpy())
        return pd.Series(expit(mean), read.index, name="score")

    def term_effects(self, corpus: Corpus, read: pd.Series) -> pd.Series:
        """Return each term's part in the mean score of the one prefix in `read`. `corpus` is that subject alone."""
        effects, k = [], read.item()
        for kind, vectors, weights in zip(self.terms_, self._vectors(corpus), self._weights_by_kind(), strict=True):
            mean = vectors[:k].sum(axis=0) / max(k, 1)
            ids = np.flatnonzero(mean)
            effects.append(effects_table(*kind, ids, mean[ids] * weights[ids]))
        return pd.concat(effects)

    def _choose_terms(self, train: Corpus) -> None:
        self.words_ = training_words(train)
        fewest = max(2, MIN_SHARE * len(train))
        kinds = [training_terms(train, kind, min_subjects=fewest, needed=False) for kind in self.terms]
        self.terms_ = [(kind.vocabulary, kind.showable) for kind in kinds]
        if not any(len(kind.vocabulary) for kind in kinds):
            raise InputError("The training subjects share no terms to learn from.")

    def _weights_by_kind(self) -> list[np.ndarray]:
        return np.split(self.weights_, np.cumsum([len(known) for known, _ in self.terms_[:-1]], dtype=int))

    def _vectors(self, corpus: Corpus) -> list[sparse.csr_array]:
        """A row of length 1 for each writing, which says which known terms it holds, and not how often.

        Each kind of term has a matrix of its own, since joining them would be the slowest step of all.
        """
        every_writing = corpus.unlabelled().steps("writing")  # even if `corpus` stops at only some
        kinds = zip(self.terms, self.terms_, strict=True)
        blocks = [
            term_counts(corpus, kind).matrix(every_writing, known, cumulative=False) for kind, (known, _) in kinds
        ]
        held = [np.diff(block.indptr) for block in blocks]
        value = ratio(1, np.sqrt(sum(held)))
        return [with_values(block, np.repeat(value, own)) for block, own in zip(blocks, held, strict=True)]


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Return a `matrix` with other `values` in its filled cells. SciPy's `sqrt` and `power` would first sort them."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def column_means(matrix: sparse.csr_array) -> np.ndarray:
    """Return the mean of each column of a `matrix`. Newer SciPy's own `mean` sorts the cells too."""
    return np.ones(matrix.shape[0]) @ matrix / matrix.shape[0]


def means_by(author: np.ndarray, vectors: sparse.csr_array) -> sparse.csr_array:
    """Return the mean of the `vectors` of each `author`, who are numbered from 0."""
    share = 1 / np.bincount(author)[author]
    places = np.array([author, np.arange(len(author))], dtype=np.int32)
    return sparse.csr_array((share, places)) @ vectors


def telling_terms(rows: sparse.csr_array, labels: np.ndarray) -> np.ndarray:
    """Return how free each column's weight should be: its squared correlation with the `labels`, over its use."""
    use = column_means(rows)
    # Roots, so that many subjects who say a word now and then outweigh one who never stops.
    roots = with_values(rows, np.sqrt(rows.data))
    variance = use - column_means(roots) ** 2
    covariance = (labels - labels.mean()) @ roots / len(labels)
    # The added means keep the rarest terms, whose variance and use are nearly 0, from looking the best.
    return ratio(covariance**2, (variance + variance.mean() / 10) * (use + use.mean()))


def ridge(
    rows: sparse.csr_array, labels: np.ndarray, freedom: np.ndarray, groups: np.ndarray, group_share: float
) -> np.ndarray:
    """Return the weights of a ridge regression of `labels` on `rows`.

    A column's penalty is inverse to its `freedom`. A `group_share` of each row's error is common to its group.
    """
    centre = column_means(rows)
    variance = column_means(with_values(rows, rows.data**2)) - centre**2
    penalty = PENALTY * max(variance @ freedom, 1e-12)

    # There are far fewer subjects than terms, so solve for one number a subject: ridge's dual form.
    def weights(dual: np.ndarray) -> np.ndarray:
        return freedom * (dual @ rows - dual.sum() * centre)

    def explained(dual: np.ndarray) -> np.ndarray:
        error = (1 - group_share) * dual + group_share * np.bincount(groups, dual)[groups]
        w = weights(dual)
        return rows @ w - centre @ w + penalty * error

    system = LinearOperator((len(labels), len(labels)), explained, dtype=float)
    return weights(cg(system, labels - labels.mean(), rtol=1e-9)[0])
