"""The classifier of the Detector: a linear score for each writing, averaged over the writings read."""

from dataclasses import dataclass
from operator import matmul
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from .calibration import Calibrated, Evidence
from .corpus import CHUNKS, Corpus, Effects, Steps, StepScores, check_corpus, positions
from .counts import Terms, term_counts
from .errors import InputError
from .estimators import Estimator
from .measures import ratio
from .representation import KnownTerms, Matrix, training_words

MIN_SHARE = 0.02  # of the training subjects must use a term, and at least two
PENALTY = 20  # in units of a subject's mean squared distance from the centre


@dataclass(eq=False)
class ChunkRidge(Estimator):
    """Ridge regression that scores a chunk, or any other run of writings, by the mean of its writings' scores.

    It learns from each training subject's mean writing. A mean has the same expected value after one writing as
    after a thousand, so one set of weights serves every step, and a long history scores no higher than a short one.

    Args:
        terms: The kinds of term to use.
        telling: Penalise a term less the better it tells the classes apart on its own.
        group_share: How much of a subject's error is taken to be common to its group.
    """

    terms: tuple[Terms, ...] = ("word", "word2")
    telling: bool = True
    group_share: float = 0.5
    name = "ChunkRidge"
    memoryless = shareable = True

    def fit(self, train: Corpus) -> Self:
        """Learn a weight for each term from `train`, and return this system."""
        self.training_words_ = training_words(train)
        fewest = max(2, MIN_SHARE * len(train))
        self.known_ = [KnownTerms(train, kind, min_subjects=fewest, needed=False) for kind in self.terms]
        widths = np.cumsum([len(known.vocabulary) for known in self.known_])
        if not widths[-1]:
            raise InputError("The training subjects share no terms to learn from.")

        rows = sparse.hstack(self._mean_writings(train, train.prefixes(CHUNKS)))
        rows = rows.tocsc().tocsr()  # the quickest way to sort each row's cells, which SciPy's arithmetic needs
        freedom = telling_terms(rows, train.labels) if self.telling else np.ones(rows.shape[1])
        groups = pd.factorize(train.subjects["group"])[0]
        weights = ridge(rows, train.labels, freedom, groups, self.group_share)

        # Standard units, so that a curve learnt from fits to fewer subjects suits this fit too.
        weights = ratio(weights, np.std(rows @ weights))
        self.bias_ = -np.mean(rows @ weights)
        self.weights_ = np.split(weights, widths[:-1])  # for each kind of term
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return a score from 0 to 1, not yet calibrated, at each (subject, step) `by` "chunk" or "writing"."""
        check_corpus(corpus)
        read = corpus.steps(by)
        each_writing = self.bias_ + sum(map(matmul, self._vectors(corpus), self.weights_))
        mean = corpus.running_sum(each_writing, read) / read.clip(lower=1)
        return expit(mean).rename("score")

    def term_effects(self, corpus: Corpus, read: Steps) -> Effects:
        """Return each term's part in the mean score of each prefix in `read`."""
        kinds = zip(self.known_, self._mean_writings(corpus, read), self.weights_, strict=True)
        return pd.concat(known.named(means * weights) for known, means, weights in kinds)

    def _mean_writings(self, corpus: Corpus, read: Steps) -> list[Matrix]:
        """The mean of the `_vectors` of each prefix in `read`."""
        k = read.to_numpy()
        prefix = np.arange(len(k)).repeat(k)
        writing = corpus.starts_at(read)[prefix] + positions(k)
        averaging = Matrix((1 / k[prefix], np.array([prefix, writing], np.int32)), (len(k), corpus.sizes.sum()))
        return [averaging @ vectors for vectors in self._vectors(corpus)]

    def _vectors(self, corpus: Corpus) -> list[Matrix]:
        """A row of length 1 for each writing, which says which known terms it holds, and not how often.

        Each kind of term has a matrix of its own, since joining them would be the slowest step of all.
        """
        every_writing = corpus.unlabelled().steps("writing")  # even if `corpus` stops at only some
        blocks = [
            term_counts(corpus, kind).matrix(every_writing, known.vocabulary, cumulative=False)
            for kind, known in zip(self.terms, self.known_, strict=True)
        ]
        value = ratio(1, np.sqrt(sum(np.diff(block.indptr) for block in blocks)))
        for block in blocks:
            block.data = value.repeat(np.diff(block.indptr))
        return blocks


def telling_terms(rows: Matrix, labels: np.ndarray) -> np.ndarray:
    """Return how free each column's weight should be: its squared correlation with the `labels`, over its use."""
    use = rows.mean(axis=0)
    # Roots, so that many subjects who say a word now and then outweigh one who never stops.
    roots = rows.sqrt()
    variance = use - roots.mean(axis=0) ** 2
    covariance = (labels - labels.mean()) @ roots / len(labels)
    # The added means keep the rarest terms, whose variance and use are nearly 0, from looking the best.
    return ratio(covariance**2, (variance + variance.mean() / 10) * (use + use.mean()))


def ridge(rows: Matrix, labels: np.ndarray, freedom: np.ndarray, groups: np.ndarray, group_share: float) -> np.ndarray:
    """Return the weights of a ridge regression of `labels` on `rows`.

    A column's penalty is inverse to its `freedom`. A `group_share` of each row's error is common to its group.
    """
    centre = rows.mean(axis=0)
    variance = rows.power(2).mean(axis=0) - centre**2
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


def make_detector(seed: int = 0) -> Calibrated:
    """Return the workbook's own system, "Detector". The `seed` sets the folds on which it is calibrated.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> make_detector().fit(toy).score(toy_corpus([["tired"], ["good"]]), by="writing").round().tolist()
    [1.0, 0.0]
    """
    return Calibrated("Detector", ChunkRidge(), seed, origin="workbook", curve=Evidence())
