"""Baselines that read no text. A system that cannot beat them has gained nothing by reading."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .checks import InputError
from .corpus import CHUNKS, Corpus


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
