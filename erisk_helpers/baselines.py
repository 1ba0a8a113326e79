"""The systems that a new method is expected to beat.

`LengthOnly` and `DateOnly` read no text, so a system that cannot beat them has gained nothing by reading. SS3 and a
tuned logistic regression are what a reviewer asks for today.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .bow import BagOfWords
from .checks import InputError, ratio
from .corpus import CHUNKS, Corpus
from .counts import term_counts
from .representation import effects_table, training_terms
from .splits import inner_folds
from .systems import System


class LengthOnly:
    """A system that knows only how many writings have been read. A chunk's size gives away the total."""

    name, origin = "Length", "baseline"

    def fit(self, train: Corpus) -> Self:
        """Fit a logistic curve for each chunk to `train`, and return this system."""
        self.models_ = [LogisticRegression().fit(column, train.labels) for column in self._columns(train)]
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return a probability at each (subject, step). It reads `by` "chunk" only."""
        if by != "chunk":
            raise InputError("Length needs chunks. Writing by writing, everyone has read the same number.")
        scores = [model.predict_proba(x)[:, 1] for model, x in zip(self.models_, self._columns(corpus), strict=True)]
        return pd.Series(np.column_stack(scores).ravel(), corpus.steps().index, name="score")

    def _columns(self, corpus: Corpus) -> list[np.ndarray]:
        return np.hsplit(np.log1p(corpus.steps().to_numpy()).reshape(-1, CHUNKS), CHUNKS)


class DateOnly:
    """A system that knows only the date of a subject's first writing. With no dates, it scores everyone alike."""

    name, origin = "Date", "baseline"

    def fit(self, train: Corpus) -> Self:
        """Fit a logistic curve to the first dates in `train`, and return this system."""
        days = first_days(train)
        self.usual_ = days.median() if days.notna().any() else 0.0
        self.model_ = make_pipeline(StandardScaler(), LogisticRegression())
        self.model_.fit(days.fillna(self.usual_).to_frame(), train.labels)
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return a probability at each (subject, step), `by` "chunk" or "writing". It never changes."""
        days, read = first_days(corpus), corpus.steps(by)
        # A release may leave a first chunk empty, and then no date has been read yet.
        known = days.loc[read.index.get_level_values("subject")].where(read.to_numpy() > 0).fillna(self.usual_)
        return pd.Series(self.model_.predict_proba(known.to_frame())[:, 1], read.index, name="score")


def first_days(corpus: Corpus) -> pd.Series:
    """Return the date of each subject's first writing, in days since 1970, or NaN if it has none."""
    first = corpus.source.first_writings.loc[corpus.subjects.index]
    dates = corpus.source.writings["date"].iloc[first].set_axis(first.index)
    return (dates - pd.Timestamp("1970-01-01").as_unit("us")) / pd.Timedelta(days=1).as_unit("us")


class SS3:
    """Burdisso, Errecalde and Montes-y-Gómez's classifier, with the defaults of their package, pyss3.

    Each word has a value for each class, and a subject's confidence in a class is the sum of its words' values. The
    score is the positive class's share of the two, so SS3's own stopping rule is `FirstAlert(0.5)`.

    Args:
        s: Smoothness: the power to which a word's relative frequency is raised.
        l: Significance: how far a word must stand out in one class to count.
        p: Sanction: how much a word loses for standing out in the other class too.
    """

    name, origin, memoryless = "SS3", "baseline", True

    def __init__(self, s: float = 0.45, l: float = 0.5, p: float = 1) -> None:  # noqa: E741 - the paper's names
        self.s, self.l, self.p = s, l, p

    def fit(self, train: Corpus) -> Self:
        """Learn each word's value for the negatives and for the positives, and return this system."""
        words, _, _, _, self.showable_ = terms = training_terms(train, "word")
        self.words_, read = terms.vocabulary, train.prefixes(CHUNKS)
        frequency = term_counts(train).usages([read[train.labels == label] for label in (0, 1)]).totals[:, words].T
        local = ratio(frequency * (frequency > 1), frequency.max(axis=0)) ** self.s

        lower = local.min(axis=1, keepdims=True)
        spread = np.maximum(lower, 0.03 / self.l)
        is_stop_word = (lower >= 0.3) | (lower > 0.09) & (spread <= 0.1)
        significance = (np.tanh(3 * (local - lower) / (self.l * spread) - 3) + 1) / 2 * ~is_stop_word
        in_the_other_class = significance[:, ::-1]
        values = local * significance * ((1 - in_the_other_class) / (1 + in_the_other_class)) ** self.p
        self.values_ = ratio(values, values.max(axis=0))
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return the positive class's share of the confidence at each (subject, step), `by` "chunk" or "writing"."""
        counts, read = term_counts(corpus), corpus.steps(by)
        confidence = counts.sums(read, self.words_, self.values_)
        return pd.Series(ratio(confidence[:, 1], confidence.sum(axis=1)), read.index, name="score")

    def term_effects(self, corpus: Corpus, read: pd.Series) -> pd.Series:
        """Return what each word of the one prefix in `read` adds to the positive class's lead in confidence."""
        row = term_counts(corpus).matrix(read, self.words_)
        return effects_table(self.words_, self.showable_, row.indices, row.data * (self.values_[row.indices] @ [-1, 1]))


class Tuned(System):
    """A `System` whose classifier takes the settings in a `grid` that have the best AUC on the training subjects.

    They are cross-validated in three folds that keep subjects and groups whole, split by a `seed`.
    """

    def __init__(self, system: System, grid: dict[str, list], seed: int = 0) -> None:
        super().__init__(system.name, system.representation, system.classifier, system.origin)
        self.grid, self.seed = grid, seed

    def _fit_classifier(self, train: Corpus) -> Any:
        owners = self.representation_.examples(train).index.get_level_values("subject")
        folds = [
            [np.flatnonzero(owners.isin(part.subjects.index)) for part in pair]
            for pair in inner_folds(train, self.seed, 3)
        ]
        # A fold of a few groups may hold one class only, and has no AUC.
        rows, labels = self.representation_.training_rows(train)
        usable = [(rest, held) for rest, held in folds if np.ptp(labels[rest]) and np.ptp(labels[held])]
        return GridSearchCV(self.classifier, self.grid, scoring="roc_auc", cv=usable).fit(rows, labels).best_estimator_


def tuned_lr(seed: int = 0) -> Tuned:
    """Return "Tuned LR": tf-idf with a logistic regression, whose `C` is chosen on the training subjects."""
    logistic = LogisticRegression(class_weight="balanced", solver="newton-cg")
    system = System("Tuned LR", BagOfWords("log-tfidf", min_subjects=2), logistic, "baseline")
    return Tuned(system, {"C": [0.1, 1, 10, 100]}, seed)
