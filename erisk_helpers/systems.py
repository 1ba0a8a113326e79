"""A system learns with `fit(train)`, and `score(corpus, by)` gives a probability for each subject and step."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from .corpus import CHUNKS, Corpus
from .errors import InputError, one_of
from .representation import Representation


class System:
    """A representation with a scikit-learn classifier."""

    def __init__(self, name: str, representation: Representation, classifier: Any, origin: str = "user") -> None:
        if not isinstance(representation, Representation):
            raise InputError(
                f"{name}: the second argument must be a representation, such as BagOfWords(), TVT() or RawText(). "
                "A scikit-learn transformer belongs in a pipeline with the classifier."
            )
        if not hasattr(classifier, "predict_proba"):
            raise InputError(f"{name}: the classifier has no predict_proba. Wrap it in CalibratedClassifierCV.")
        self.name, self.representation, self.classifier, self.origin = (name, representation, classifier, origin)

    def fit(self, train: Corpus) -> Self:
        self.representation_ = self.representation.fitted_to(train)
        self.classifier_ = clone(self.classifier).fit(*self.representation_.training_rows(train))
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        scores = self.representation_.probabilities(self.classifier_, corpus, by)
        return pd.Series(scores, corpus.steps(by).index, name="score")

    def __repr__(self) -> str:
        return " ".join(f"{self.name}: {self.representation!r} + {self.classifier!r}".split())


class Vote:
    """Scores 1 when `needed` members say positive, at this step (`votes="now"`) or at any so far (`"so far"`).

    It is silent before `from_chunk`. Writing by writing there are no chunks, so it speaks from the start.
    """

    def __init__(
        self,
        name: str,
        members: Sequence[System],
        needed: int,
        votes: str = "now",
        from_chunk: int = 1,
        origin: str = "user",
    ) -> None:
        one_of("votes", votes, "now", "so far")
        self.name, self.members, self.needed, self.origin = name, members, needed, origin
        self.votes, self.from_chunk = votes, from_chunk

    def fit(self, train: Corpus) -> Self:
        self.members_ = [copy(member).fit(train) for member in self.members]
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        says = pd.concat([member.score(corpus, by) > 0.5 for member in self.members_], axis="columns")
        if self.votes == "so far":
            says = says.groupby("subject").cummax()
        speaks = says.index.get_level_values("step") >= (self.from_chunk if by == "chunk" else 1)
        return ((says.sum(axis="columns") >= self.needed) & speaks).astype(float).rename("score")

    def __repr__(self) -> str:
        members = ", ".join(member.name for member in self.members)
        return f"{self.name}: {self.needed} of {members}, from chunk {self.from_chunk}"


class LengthOnly:
    """A baseline that sees no text, only how many writings have been read. A chunk's size gives away the total."""

    name, origin = "Length", "baseline"

    def fit(self, train: Corpus) -> Self:
        self.models_ = [LogisticRegression().fit(column, train.labels) for column in self._columns(train)]
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        if by != "chunk":
            raise InputError("Length needs chunks. Writing by writing, everyone has read the same number.")
        scores = [model.predict_proba(x)[:, 1] for model, x in zip(self.models_, self._columns(corpus), strict=True)]
        return pd.Series(np.column_stack(scores).ravel(), corpus.steps().index, name="score")

    def _columns(self, corpus: Corpus) -> list[np.ndarray]:
        return np.hsplit(np.log1p(corpus.steps().to_numpy()).reshape(-1, CHUNKS), CHUNKS)
