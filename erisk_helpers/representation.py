"""What every representation shares: it learns from training subjects, then describes any prefix of a history."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from .checks import InputError
from .corpus import CHUNKS, Corpus, check_corpus
from .counts import Terms, Vocabulary, term_counts
from .counts.counting import once
from .counts.sharing import FUNCTION_COUNTS, keeping, settings, shared
from .counts.terms import WORD_OR_BREAK

FEWEST_TO_SHOW = 5  # a term that fewer training subjects use might identify one of them


class Representation(BaseEstimator):
    """Turns writings into features. A subclass gives `fit` and `features`."""

    def fit(self, train: Corpus) -> Self:
        """Learn from the labelled subjects in `train`, and return this representation."""
        self.fitted_ = True
        return self

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        """Return a row for each (subject, step) of `read`, from that many of the subject's writings in `corpus`."""
        raise NotImplementedError

    @keeping(FUNCTION_COUNTS)
    def transform(self, corpus: Corpus, by: str = "chunk") -> Any:
        """Return the features at every step `by` "chunk" or "writing": a DataFrame, or a sparse matrix."""
        check_is_fitted(self)
        check_corpus(corpus)
        return self.features(corpus, corpus.steps(by))

    def examples(self, train: Corpus) -> pd.Series:
        """Return the steps of `train` on which a classifier trains: everyone's whole history."""
        return train.prefixes(CHUNKS)

    def training_rows(self, train: Corpus) -> tuple[Any, np.ndarray]:
        """Return the features and the labels of the `examples` in `train`."""
        read = self.examples(train)
        return shared_features(self, train, read), train.labels_at(read)

    def probabilities(self, classifier: Any, corpus: Corpus, read: pd.Series) -> np.ndarray:
        """Return a fitted `classifier`'s probability of the positive class, for each row of `read`."""
        return classifier.predict_proba(shared_features(self, corpus, read))[:, 1]

    def term_effects(self, classifier: Any, corpus: Corpus, read: pd.Series) -> pd.Series | None:
        """Return how much each term raises the score of the one prefix in `read`, or None if we cannot tell."""
        return None

    def fitted_to(self, train: Corpus) -> Self:
        """Return a copy fitted to `train`, and leave this one as it is."""
        return shared(("fit", settings(self), train), lambda: clone(self).fit(train))


def shared_features(fitted: Representation, corpus: Corpus, read: pd.Series) -> Any:
    """Return `fitted.features(corpus, read)`, computed once in a task. It is a copy, which a classifier may change."""
    steps = b"".join(array.tobytes() for array in (*read.index.codes, read.to_numpy()))
    return deepcopy(shared(("features", id(fitted), corpus, steps), lambda: (fitted, fitted.features(corpus, read)))[1])


class SideBySide(Representation):
    """The columns of several representations, `parts`, together. It trains on the first one's examples."""

    def __init__(self, parts: tuple[Representation, ...]) -> None:
        self.parts = parts

    def fit(self, train: Corpus) -> Self:
        self.parts_ = [part.fitted_to(train) for part in self.parts]
        return self

    def examples(self, train: Corpus) -> pd.Series:
        return self.parts_[0].examples(train)

    def features(self, corpus: Corpus, read: pd.Series) -> Any:
        blocks = [shared_features(part, corpus, read) for part in self.parts_]
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
        return pd.concat([block.add_prefix(f"{i}_") for i, block in enumerate(blocks, 1)], axis="columns")


class RawText(Representation):
    """Each prefix as one string, for a pipeline with its own vectoriser. Simple, but it rereads the text."""

    def features(self, corpus: Corpus, read: pd.Series) -> list[str]:
        texts = corpus.writings["text"].tolist()
        starts = corpus.first_writings.loc[read.index.get_level_values("subject")]
        return ["\n".join(texts[start : start + k]) for start, k in zip(starts, read, strict=True)]


class TrainingTerms(NamedTuple):
    """The terms to learn from. All but `mask` have a value for each of them."""

    mask: np.ndarray  # over all the corpus's terms
    vocabulary: Vocabulary
    totals: np.ndarray  # its occurrences in the training subjects' writings
    users: np.ndarray  # the training subjects who use it
    showable: np.ndarray  # whether it may be shown: five or more of them use it, and it holds no subject's id


def training_terms(
    train: Corpus, terms: Terms, most: int = 0, min_subjects: float = 1, needed: bool = True
) -> TrainingTerms:
    """Pick the `terms` that `min_subjects` of `train` use: all of them, or only the `most` commonest.

    If they are `needed`, there must be some.
    """
    counts = term_counts(train, terms)
    totals, users = counts.usage(train.prefixes(CHUNKS))
    wanted = users >= min_subjects
    if most > 0:
        wanted[np.argsort(-totals, kind="stable")[most:]] = False
    if needed and not wanted.any():
        raise InputError("The training subjects' writings hold no terms to learn from.")
    showable = may_be_named(train, terms) & (users >= FEWEST_TO_SHOW)
    return TrainingTerms(wanted, counts.only(wanted), totals[wanted], users[wanted], showable[wanted])


def effects_table(vocabulary: Vocabulary, showable: np.ndarray, ids: np.ndarray, effects: np.ndarray) -> pd.Series:
    """Return the `effects` of the terms with these `ids`, by name. Those that are not `showable` have none."""
    return pd.Series(effects, pd.Index(vocabulary.names(ids), dtype="str").where(showable[ids]))


def training_words(train: Corpus) -> Vocabulary:
    """Return every word that the subjects in `train` use. A system cannot judge someone who has written none."""
    counts = term_counts(train, "word")
    return shared(("words", train), lambda: counts.only(counts.usage(train.prefixes(CHUNKS)).users > 0))


def free_of_ids(terms: Iterable[str], corpus: Corpus) -> np.ndarray:
    """Return a mask of the `terms` that hold no word of the id of any subject of the whole `corpus`."""

    def words_in(text: str) -> list[str]:
        return WORD_OR_BREAK.findall(text.lower().replace("'", " ").replace("’", " "))

    private = set(words_in(" ".join(corpus.source.subjects.index)))
    return np.array([private.isdisjoint(words_in(term)) for term in terms], dtype=bool)


def may_be_named(corpus: Corpus, terms: Terms) -> np.ndarray:
    """Return a mask over a `corpus`'s terms, without those that hold an id or that are too rare ever to be shown."""

    def find(whole: Corpus) -> np.ndarray:
        counts = term_counts(whole, terms)
        mask = counts.usage(whole.prefixes(CHUNKS)).users >= FEWEST_TO_SHOW
        mask[mask] = free_of_ids(counts.vocabulary.names(np.flatnonzero(mask)), whole)
        return mask

    return once(corpus, ("may be named", terms), find)
