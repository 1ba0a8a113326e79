"""What every representation shares: it learns from training subjects, then describes any prefix."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from .corpus import CHUNKS, Corpus
from .counts import Counts
from .errors import InputError


class Representation(BaseEstimator):
    """Subclasses give `fit` and `features`, and `examples` if they train on more than whole histories."""

    def fit(self, train: Corpus) -> Self:
        self.fitted_ = True
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        """One row for each (subject, step) of `read`, from that many of the subject's writings."""
        raise NotImplementedError

    def examples(self, train: Corpus) -> pd.Series:
        """The steps on which a classifier trains."""
        return train.prefixes(CHUNKS)

    def training_rows(self, train: Corpus) -> tuple[Any, np.ndarray]:
        read = self.examples(train)
        return self.described(train, read), train.labels_at(read)

    def described(self, corpus: Corpus, read: pd.Series) -> Any:
        """`features`, computed once for all the systems that share this fitted representation."""
        steps = b"".join(array.tobytes() for array in (*read.index.codes, read.to_numpy()))
        return corpus.keep((self, steps), lambda: self.features(corpus, read))

    def transform(self, corpus: Corpus, by: str = "chunk") -> Any:
        """The features at every step: a DataFrame indexed by (subject, step), or a sparse matrix."""
        check_is_fitted(self)
        return self.features(corpus, corpus.steps(by))

    def probabilities(self, classifier: Any, corpus: Corpus, by: str) -> np.ndarray:
        return classifier.predict_proba(self.described(corpus, corpus.steps(by)))[:, 1]

    def fitted_to(self, train: Corpus) -> Self:
        """A fitted copy, shared by all systems that ask for the same settings on the same subjects."""
        settings = self.get_params().items()
        key = (type(self), *((name, value if value.__hash__ else object()) for name, value in settings))
        return train.keep(key, lambda: clone(self).fit(train))


class SideBySide(Representation):
    """The columns of several representations together, on the first one's training steps."""

    def __init__(self, parts: tuple[Representation, ...]) -> None:
        self.parts = parts

    def fit(self, train: Corpus) -> Self:
        self.parts_ = [part.fitted_to(train) for part in self.parts]
        return self

    def examples(self, train: Corpus) -> pd.Series:
        return self.parts_[0].examples(train)

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        blocks = [part.described(corpus, read) for part in self.parts_]
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return pd.concat([block.add_prefix(f"{i}_") for i, block in enumerate(blocks, 1)], axis="columns")


class RawText(Representation):
    """Each prefix as one string, for a pipeline with its own vectoriser. Simple, but it rereads the text."""

    def features(self, corpus: Corpus, read: pd.Series) -> list[str]:
        texts = corpus.writings["text"].tolist()
        first = pd.Series(np.cumsum(corpus.sizes) - corpus.sizes, corpus.subjects.index)
        starts = first.loc[read.index.get_level_values("subject")]
        return ["\n".join(texts[start : start + k]) for start, k in zip(starts, read, strict=True)]


def known_columns(counts: Counts, train: Corpus, vocabulary: int = 0, min_subjects: int = 1) -> np.ndarray:
    """A column for each term that the training subjects use, or for their commonest, and -1 for the rest."""
    totals, users = counts.usage(train.prefixes(CHUNKS))
    known = users >= min_subjects
    if vocabulary > 0:
        known[np.argsort(-totals, kind="stable")[vocabulary:]] = False
    if not known.any():
        raise InputError("The training subjects' writings hold no terms to learn from.")
    return np.where(known, np.cumsum(known) - 1, -1).astype(np.int32)
