"""The classifier of notebook 09: ridge regression on what a subject keeps saying, chunk after chunk."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit
from sklearn.preprocessing import normalize

from .corpus import CHUNKS, Corpus
from .counts import Counts, Vocabulary, term_counts
from .errors import InputError
from .measures import ratio
from .terms import Terms

MIN_SHARE = 0.02  # of the training subjects must use a term, and at least two
PENALTY = 1.5  # in units of a subject's mean squared distance from the centre
FEWEST_TO_SHOW = 5  # a term that fewer training subjects use might identify one of them


def damped(count: np.ndarray) -> np.ndarray:
    return 1 + np.log(count)


class Profiles(NamedTuple):
    """What ridge learns from: a row for each training subject, and a column for each term that is kept."""

    vectors: sparse.csr_array  # the mean of the subject's ten chunks, each damped and of length 1
    usage: sparse.csr_array  # the share of those chunks that hold the term
    columns: list[tuple[Vocabulary, np.ndarray]]  # for each kind of term, each id's column or -1
    users: np.ndarray


def profiles(train: Corpus, kinds: tuple[Terms, ...]) -> Profiles:
    blocks, columns, users, width = [], [], [], 0
    for counts in (term_counts(train, kind) for kind in kinds):
        used_by = counts.usage(train.prefixes(CHUNKS))[1]
        kept = used_by >= max(2, MIN_SHARE * len(train))
        column = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
        blocks.append(counts.matrix(train.steps(), column, kept.sum(), cumulative=False))
        columns.append((counts.vocabulary, np.where(kept, column + width, -1)))
        users.append(used_by[kept])
        width += int(kept.sum())
    chunks = sparse.hstack(blocks, format="csr")
    if not chunks.nnz:
        raise InputError("The training subjects share no terms to learn from.")
    chunks.data = damped(chunks.data)
    mean = sparse.kron(sparse.eye_array(len(train)), np.full((1, CHUNKS), 1 / CHUNKS), format="csr")
    return Profiles(mean @ normalize(chunks), mean @ chunks.sign(), columns, np.concatenate(users))


class ChunkRidge:
    """A linear score of the damped, length-1 vector of all that has been read. It never sees a length.

    With `telling`, a term that one class uses more is penalised less. `group_share` is how much of a
    subject's error is taken to be common to its group.
    """

    def __init__(
        self, terms: tuple[Terms, ...] = ("word", "word2"), telling: bool = True, group_share: float = 0.5
    ) -> None:
        self.terms, self.telling, self.group_share = terms, telling, group_share

    def fit(self, train: Corpus) -> Self:
        rows, usage, self.columns_, self.users_ = train.keep(
            ("profiles", self.terms), lambda: profiles(train, self.terms)
        )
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
        read, dot, squares = corpus.steps(by), 0.0, 0.0
        for counts, column in self._kinds(corpus):
            dot = dot + counts.sums(read, np.append(self.weights_, 0)[column], damped)
            squares = squares + counts.sums(read, column >= 0, lambda count: damped(count) ** 2)
        return pd.Series(expit(ratio(dot, np.sqrt(squares)) + self.bias_), read.index, name="score")

    def explain(self, corpus: Corpus, subject: str, chunk: int) -> pd.DataFrame:
        """How much each term moved a subject's raw score at one chunk. Rare terms share one nameless row."""
        read = corpus.select([subject]).steps()
        matrix, names = 0, np.full(len(self.weights_), "(rarer terms)", dtype=object)
        for counts, column in self._kinds(corpus):
            matrix = matrix + counts.matrix(read, column, len(names))
            ids = np.flatnonzero(np.append(self.users_ >= FEWEST_TO_SHOW, False)[column])
            names[column[ids]] = counts.vocabulary.names(ids)
        shares = sparse.csr_array(matrix)
        shares.data = damped(shares.data)
        moves = np.diff(normalize(shares).toarray() * self.weights_, axis=0, prepend=0)[chunk - 1]
        by_term = pd.Series(moves, name="moved").groupby(pd.Index(names, name="term")).sum()
        return by_term[by_term != 0].round(12).sort_values(ascending=False, kind="stable").reset_index()

    def _kinds(self, corpus: Corpus) -> list[tuple[Counts, np.ndarray]]:
        counted = (term_counts(corpus, kind) for kind in self.terms)
        pairs = zip(counted, self.columns_, strict=True)
        return [(counts, known.carry(column, counts.vocabulary, absent=-1)) for counts, (known, column) in pairs]
