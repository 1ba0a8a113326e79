"""What every representation shares: it learns from training subjects, then describes any prefix of a history."""

import re
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from .corpus import CHUNKS, Corpus, Effects, Mask, Steps, check_corpus
from .counts import Counts, Terms, Vocabulary, term_counts
from .counts.counting import FUNCTION_COUNTS, Later, keeping, once
from .counts.terms import WORD_OR_BREAK
from .errors import InputError
from .estimators import Estimator, identity
from .sharing import shared

FEWEST_TO_SHOW = 5  # a term that fewer training subjects use might identify one of them. A group counts once
NO_EFFECTS = pd.DataFrame({"prefix": 0, "term": "", "effect": 0.0}, [])  # from a system that cannot tell

Matrix: TypeAlias = sparse.csr_array  # a row for each document, and a column for each term


class Representation(Estimator):
    """Turns writings into features. A subclass gives `features`, and `fit` if it learns anything."""

    def fit(self, train: Corpus) -> Self:
        """Learn from the labelled subjects in `train`, and return this representation."""
        self.fitted_ = True
        return self

    def features(self, corpus: Corpus, read: Steps) -> Any:
        """Return a row for each (subject, step) of `read`, from that many of the subject's writings in `corpus`."""
        raise NotImplementedError

    @keeping(FUNCTION_COUNTS)
    def transform(self, corpus: Corpus, by: str = "chunk") -> Any:
        """Return the features at every step `by` "chunk" or "writing": a DataFrame, or a sparse matrix."""
        check_is_fitted(self)
        check_corpus(corpus)
        return self.features(corpus, corpus.steps(by))

    def examples(self, train: Corpus) -> Steps:
        """Return the steps of `train` on which a classifier trains: everyone's whole history."""
        return train.prefixes(CHUNKS)

    def training_rows(self, train: Corpus) -> tuple[Any, np.ndarray]:
        """Return the features and the labels of the `examples` in `train`."""
        read = self.examples(train)
        return self.training_features(train, read), train.labels_at(read)

    def training_features(self, train: Corpus, read: Steps) -> Any:
        """Return `features` for the subjects in `train`, to whom this representation was fitted."""
        return shared_features(self, train, read)

    def probabilities(self, classifier: Any, corpus: Corpus, read: Steps) -> np.ndarray:
        """Return a fitted `classifier`'s probability of the positive class, for each row of `read`."""
        return classifier.predict_proba(shared_features(self, corpus, read))[:, 1]

    def term_effects(self, classifier: Any, corpus: Corpus, read: Steps) -> Effects:
        """Return how much each term raises the score of each prefix in `read`, if we can tell."""
        return NO_EFFECTS

    def fitted_to(self, train: Corpus) -> Self:
        """Return a copy fitted to `train`, and leave this one as it is. `shared` only saves fitting it twice."""
        return shared((identity(self), train), lambda: clone(self).fit(train))


def shared_features(fitted: Representation, corpus: Corpus, read: Steps) -> Any:
    """Return `fitted.features(corpus, read)`, computed once in a task. It is a copy, which a classifier may change."""
    steps = np.array([*read.index.codes, read]).tobytes()
    return deepcopy(shared((fitted, corpus, steps), lambda: fitted.features(corpus, read)))


class SideBySide(Representation):
    """The columns of several representations, `parts`, together. It trains on the first one's examples.

    >>> toy = toy_corpus(positives=[["so tired"]], negatives=[["so good"]])
    >>> SideBySide((TVT(f=0), GraphFeatures("word"))).fit(toy).transform(toy).shape  # 2 concepts and 8 similarities
    (20, 10)
    """

    shareable = True

    def __init__(self, parts: tuple[Representation, ...]) -> None:
        self.parts = parts

    def fit(self, train: Corpus) -> Self:
        self.parts_ = [part.fitted_to(train) for part in self.parts]
        return self

    def examples(self, train: Corpus) -> Steps:
        return self.parts_[0].examples(train)

    def features(self, corpus: Corpus, read: Steps) -> Any:
        return self._joined([shared_features(part, corpus, read) for part in self.parts_], read)

    def training_features(self, train: Corpus, read: Steps) -> Any:
        blocks = []
        for part in self.parts_:
            if type(part).training_rows is Representation.training_rows:
                blocks.append(part.training_features(train, read))
                continue
            rows, labels = part.training_rows(train)
            if not np.array_equal(labels, train.labels_at(read)):
                raise InputError(f"{part!r} trains on other rows than the first part, so they cannot be side by side.")
            blocks.append(rows)
        return self._joined(blocks, read)

    def _joined(self, blocks: list, read: Steps) -> Any:
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr")
        columns = [pd.DataFrame(block).add_prefix(f"{i}_").set_axis(read.index) for i, block in enumerate(blocks, 1)]
        return pd.concat(columns, axis="columns")


class RawText(Representation):
    """Each prefix as one string, for a pipeline with its own vectoriser. Simple, but it rereads the text.

    >>> toy = toy_corpus([["one", "two"]])
    >>> RawText().fit(toy).transform(toy, by="writing")
    ['one', 'one\\ntwo']
    """

    shareable = True

    def features(self, corpus: Corpus, read: Steps) -> list[str]:
        texts = corpus.writings["text"].tolist()
        return ["\n".join(texts[start : start + k]) for start, k in zip(corpus.starts_at(read), read, strict=True)]


class KnownTerms:
    """The terms of one `kind` that `min_subjects` of `train` use: all of them, or only the `most` commonest.

    If they are `needed`, there must be some. For each term of the `vocabulary`, `users` says how many training
    subjects use it, and `showable` whether it may be shown: five or more groups use it, and it holds no subject's id.
    """

    def __init__(self, train: Corpus, kind: Terms, most: int = 0, min_subjects: float = 1, needed: bool = True) -> None:
        counts = term_counts(train, kind)
        (totals,), (users,) = counts.usage(train.prefixes(CHUNKS))
        wanted = users >= min_subjects
        if most > 0:
            wanted[np.argsort(-totals, kind="stable")[most:]] = False
        if needed and not wanted.any():
            raise InputError("The training subjects' writings hold no terms to learn from.")
        self.vocabulary = counts.only(wanted)
        self.users = users[wanted]
        self.showable = Later(may_be_named, train, counts, self.vocabulary, self.users)

    def named(self, effects: Matrix) -> Effects:
        """Return a matrix of `effects`, with a row for each prefix, as a table. A term that may not be shown is NaN."""
        cells = effects.tocoo()
        names = self.vocabulary.terms.take(cells.col).to_pandas().where(self.showable.value[cells.col])
        return pd.DataFrame({"prefix": cells.row, "term": names, "effect": cells.data})


def training_words(train: Corpus) -> Later:
    """Return every word that the subjects in `train` use. A system cannot judge someone who has written none."""
    check_corpus(train)
    return Later(lambda: KnownTerms(train, "word", needed=False).vocabulary)


def free_of_ids(terms: Iterable[str], corpus: Corpus) -> Mask:
    """Return a mask of the `terms` that hold no word of any id that was read with the whole `corpus`."""
    private = once(corpus, "words of ids", _words_of_ids)
    return np.array([private.isdisjoint(_words_in(term)) for term in terms], dtype=bool)


def _words_of_ids(whole: Corpus) -> set[str]:
    words = set(_words_in(" ".join([*whole.subjects.index, *whole.about.other_ids])))
    # Markdown writes Ann_Lee as Ann\_Lee, which is two words. They are ordinary ones unless someone has done so.
    texts = whole.writings["text"]
    for name in re.findall(r"[\w\\]+", " ".join(texts[texts.str.contains(r"\\_")])):
        if words.intersection(_words_in(name.replace("\\", ""))):
            words.update(_words_in(name))
    return words


def _words_in(text: str) -> list[str]:
    # An id may stand in a possessive, or between the underscores that mark italics.
    return WORD_OR_BREAK.findall(re.sub(r"['’]|\b_+|_+\b", " ", text.lower()))


def may_be_named(train: Corpus, counts: Counts, known: Vocabulary, users: np.ndarray) -> Mask:
    """Return a mask of the `known` terms that are `widely_used` in `train`, and hold no id."""
    mask = widely_used(train, counts, known, users)
    mask[mask] = free_of_ids(known.names(np.flatnonzero(mask)), train)
    return mask


def widely_used(train: Corpus, counts: Counts, known: Vocabulary, users: np.ndarray) -> Mask:
    """Return a mask of the `known` terms or edges whose `users` are of enough groups of `train`."""
    groups = train.subjects["group"]
    has_company = groups.duplicated(keep=False).to_numpy()
    if has_company.any():
        group_of, names = pd.factorize(groups[has_company])
        by_subject = counts.matrix(train.prefixes(CHUNKS)[has_company], known, cumulative=False)
        by_group = sparse.eye_array(len(names), format="csr")[:, group_of] @ by_subject
        users = users - by_subject.count_nonzero(axis=0) + by_group.count_nonzero(axis=0)
    return users >= FEWEST_TO_SHOW
