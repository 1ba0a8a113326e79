"""The classifier of the Detector: ridge regression on what a subject keeps saying, chunk after chunk."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.preprocessing import normalize

from .arithmetic import ratio
from .calibration import Calibrated
from .chunks import CHUNKS
from .corpus import Corpus
from .counts import Terms, Vocabulary, term_counts
from .errors import InputError
from .representation import FEWEST_TO_SHOW
from .sharing import shared

MIN_SHARE = 0.02  # of the training subjects must use a term, and at least two
PENALTY = 1.5  # in units of a subject's mean squared distance from the centre


def make_detector(seed: int = 0) -> Calibrated:
    """Return the workbook's own system, "Detector". The `seed` deals the folds on which it is calibrated."""
    return Calibrated("Detector", ChunkRidge(), seed, origin="workbook")


def damped(count: np.ndarray) -> np.ndarray:
    """Return 1 + log(count), so that saying a word ten times is not ten times the evidence."""
    return 1 + np.log(count)


class Profiles(NamedTuple):
    """What ridge learns from: a row for each training subject, and a column for each term that is kept."""

    vectors: sparse.csr_array  # the mean of the subject's ten chunks, each damped and of length 1
    usage: sparse.csr_array  # the share of those chunks that hold the term
    vocabularies: list[Vocabulary]  # the columns, for one kind of term after another
    users: np.ndarray  # how many subjects use each term


def profiles(train: Corpus, kinds: tuple[Terms, ...]) -> Profiles:
    """Return the profiles of the subjects in `train`, over several `kinds` of term."""
    blocks, vocabularies, users = [], [], []
    for kind in kinds:
        counts = term_counts(train, kind)
        used_by = counts.usage(train.prefixes(CHUNKS)).users
        kept = used_by >= max(2, MIN_SHARE * len(train))
        vocabularies.append(counts.only(kept))
        blocks.append(counts.matrix(train.steps(), vocabularies[-1], cumulative=False))
        users.append(used_by[kept])
    chunks = sparse.hstack(blocks, format="csr")
    if not chunks.nnz:
        raise InputError("The training subjects share no terms to learn from.")
    chunks.data = damped(chunks.data)
    mean = sparse.kron(sparse.eye_array(len(train)), np.full((1, CHUNKS), 1 / CHUNKS), format="csr")
    return Profiles(mean @ normalize(chunks), mean @ chunks.sign(), vocabularies, np.concatenate(users))


class ChunkRidge:
    """A linear score of the damped, length-1 vector of all that has been read. It never sees a length.

    Args:
        terms: The kinds of term to use.
        telling: Penalise a term less the more that one class uses it.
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
        key = ("profiles", train, tuple(self.terms))
        rows, usage, self.vocabularies_, self.users_ = shared(key, lambda: profiles(train, self.terms))
        labels, scale = train.labels, np.ones(rows.shape[1])
        if self.telling:
            positive, negative = labels @ usage, (1 - labels) @ usage
            negative *= ratio(positive.sum(), negative.sum())
            scale = abs(np.log((positive + 1) / (negative + 1)))  # naive Bayes's log ratio
        centre, group = rows.mean(axis=0), pd.factorize(train.subjects["group"])[0]
        penalty = PENALTY * max((rows.power(2).mean(axis=0) - centre**2) @ scale, 1e-12)

        # There are far fewer subjects than terms, so solve for one number a subject: ridge's dual form.
        def weights(dual: np.ndarray) -> np.ndarray:
            return scale * (dual @ rows - dual.sum() * centre)

        def explained(dual: np.ndarray) -> np.ndarray:
            error = (1 - self.group_share) * dual + self.group_share * np.bincount(group, dual)[group]
            w = weights(dual)
            return rows @ w - centre @ w + penalty * error

        system = LinearOperator((len(train), len(train)), explained, dtype=float)
        self.weights_ = weights(cg(system, labels - labels.mean(), rtol=1e-9)[0])
        self.bias_ = -centre @ self.weights_
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return a score from 0 to 1, not yet calibrated, at each (subject, step) `by` "chunk" or "writing"."""
        read = corpus.steps(by)
        dot, squares = np.zeros((2, len(read)))
        by_kind = np.split(self.weights_, np.cumsum([len(known) for known in self.vocabularies_])[:-1])
        for kind, known, weights in zip(self.terms, self.vocabularies_, by_kind, strict=True):
            counts = term_counts(corpus, kind)
            dot += counts.sums(read, known, weights, damped)
            squares += counts.sums(read, known, np.ones(len(known)), lambda count: damped(count) ** 2)
        return pd.Series(expit(ratio(dot, np.sqrt(squares)) + self.bias_), read.index, name="score")

    def explain(self, corpus: Corpus, subject: str, chunk: int) -> pd.DataFrame:
        """Return how much each term `moved` a `subject`'s raw score at a `chunk`. Rare terms share a nameless row."""
        read = corpus.select([subject]).steps()
        kinds = list(zip(self.terms, self.vocabularies_, strict=True))
        matrix = sparse.hstack([term_counts(corpus, kind).matrix(read, known) for kind, known in kinds], format="csr")
        matrix.data = damped(matrix.data)
        moves = np.diff(normalize(matrix).toarray() * self.weights_, axis=0, prepend=0)[chunk - 1]

        names = pd.Index([name for _, known in kinds for name in known.names(np.arange(len(known)))], name="term")
        by_term = (
            pd.Series(moves, name="moved").groupby(names.where(self.users_ >= FEWEST_TO_SHOW, "(rarer terms)")).sum()
        )
        return by_term[by_term != 0].round(12).sort_values(ascending=False, kind="stable").reset_index()
