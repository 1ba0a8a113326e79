"""A system has a `name`, learns with `fit(train)`, and gives a probability at each step with `score(corpus, by)`."""

import random
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from .corpus import Corpus, Effects, Steps, StepScores, check_corpus
from .counts.counting import FUNCTION_COUNTS, keeping
from .errors import InputError, one_of, users_line, whole_number
from .estimators import Estimator
from .representation import NO_EFFECTS, Representation, shared_features, training_words
from .sharing import is_shareable
from .splits import FEWEST_TO_TRAIN

Systems = Sequence[Any]  # each with `name`, `fit` and `score`


class System(Estimator):
    """A representation with a scikit-learn classifier.

    Args:
        name: What tables and files call it.
        representation: Such as `BagOfWords()`, `TVT()` or `RawText()`.
        classifier: An estimator or pipeline with `predict_proba`. Any `random_state` left unset becomes 0.
        origin: "user", or for the workbook's own systems "paper", "baseline" or "workbook".

    >>> from sklearn.naive_bayes import MultinomialNB
    >>> system = System("Mine", BagOfWords("tf"), MultinomialNB()).fit(toy_corpus([["tired"]], [["good"]]))
    >>> system.score(toy_corpus([["tired", "tired"]]), by="writing").round(2).tolist()
    [0.67, 0.8]
    """

    memoryless = True  # a step's score does not need the scores before it
    shareable = True

    def __init__(self, name: str, representation: Representation, classifier: Any, origin: str = "user") -> None:
        if not isinstance(representation, Representation):
            raise InputError(
                f"{name}: the second argument must be a representation, such as BagOfWords(), TVT() or RawText(). "
                "A scikit-learn transformer belongs in a pipeline with the classifier."
            )
        if isinstance(classifier, type) or not hasattr(classifier, "predict_proba"):
            raise InputError(
                f"{name}: the classifier must be an object with predict_proba, such as GaussianNB(), and not a class. "
                "Wrap one that has no predict_proba in CalibratedClassifierCV."
            )
        self.name = name
        self.representation = representation
        self.classifier = classifier
        self.origin = origin

    @keeping(FUNCTION_COUNTS)  # only a cache, so that a user's own tokeniser runs once
    def fit(self, train: Corpus) -> Self:
        """Fit copies of the representation and the classifier to `train`, and return this system."""
        self.training_words_ = training_words(train)  # `predict` alerts on no one who has used none of them
        self.representation_ = self.representation.fitted_to(train)
        self.classifier_ = self._fit_classifier(train)
        return self

    @keeping(FUNCTION_COUNTS)
    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return the probability of being positive at each (subject, step), `by` "chunk" or "writing"."""
        check_corpus(corpus)
        read = corpus.steps(by)
        return pd.Series(self.representation_.probabilities(self.classifier_, corpus, read), read.index, name="score")

    def term_effects(self, corpus: Corpus, read: Steps) -> Effects:
        """Return how much each term raises the score of each prefix in `read`, if we can tell."""
        if type(self).score is not System.score:
            return NO_EFFECTS
        return self.representation_.term_effects(self.classifier_, corpus, read)

    def _fit_classifier(self, train: Corpus) -> Any:
        rows, labels = self.representation_.training_rows(train)
        if isinstance(rows, pd.DataFrame) and np.allclose(rows, rows.iloc[0], rtol=0, atol=1e-12):
            return DummyClassifier().fit(rows, labels)  # there is nothing to learn, and naive Bayes would divide by 0
        try:
            return seeded(self.classifier).fit(rows, labels)
        except (TypeError, ValueError) as error:
            if sparse.issparse(rows) and "sparse" in str(error).lower():
                raise InputError(
                    f"{self.name}: a bag of words is a sparse matrix, which this classifier cannot take. "
                    "Try MultinomialNB() or LogisticRegression(), or start a pipeline with TruncatedSVD()."
                ) from None
            check_enough_to_train(self.name, train)
            raise

    def __repr__(self) -> str:
        return " ".join(f"{self.name}: {self.representation!r} + {self.classifier!r}".split())


class PerChunk(System):
    """A `System` with a classifier for each chunk, trained on that chunk's rows. Its features must be a DataFrame."""

    shareable = True

    def _fit_classifier(self, train: Corpus) -> list:
        rows = self.representation_.training_features(train, train.steps())
        return fit_each_chunk(self.classifier, rows, train.labels)

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return a probability at each (subject, step). It reads `by` "chunk" only."""
        if by != "chunk":
            raise InputError(f"{self.name} has a classifier for each chunk, so it cannot read by writing.")
        check_corpus(corpus)
        return score_each_chunk(self.classifier_, shared_features(self.representation_, corpus, corpus.steps()))


@dataclass(eq=False)
class Vote(Estimator):
    """Scores 1 when enough other systems say positive, by scoring above 0.5, and 0 otherwise.

    Args:
        name: What tables and files call it.
        members: The systems that vote.
        needed: How many must say positive.
        votes: Count the votes at this step ("now"), or at any step "so far".
        from_chunk: Stay silent before this chunk. Writing by writing, it speaks from the start.
        origin: As for `System`.

    >>> toy = toy_corpus(positives=[["so tired", "tired"]] * 5, negatives=[["so good", "good"]] * 5)
    >>> Vote("Both", [SS3(), tuned_lr()], needed=2).fit(toy).score(toy_corpus([["tired"]]), "writing").tolist()
    [1.0]
    """

    name: str
    members: Systems
    needed: int
    votes: str = "now"
    from_chunk: int = 1
    origin: str = "user"
    shareable = True

    def __post_init__(self) -> None:
        one_of("votes", self.votes, "now", "so far")

    def fit(self, train: Corpus) -> Self:
        """Fit a copy of each member to `train`, and return this system."""
        whole_number("needed", self.needed, 1, len(self.members))
        self.training_words_ = training_words(train)
        self.members_ = [fitted_copy(member, train) for member in self.members]
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return 0 or 1 at each (subject, step), `by` "chunk" or "writing"."""
        says = pd.concat([scores_of(member, corpus, by) > 0.5 for member in self.members_], axis="columns")
        if self.votes == "so far":
            says = says.groupby("subject").cummax()
        enough = says.sum(axis="columns") >= self.needed
        if by == "chunk":
            enough &= says.index.get_level_values("step") >= self.from_chunk
        return enough.astype(float).rename("score")

    @property
    def memoryless(self) -> bool:
        """Whether it can score some steps without the others."""
        return self.votes == "now" and all(map(is_memoryless, self.members_))


def check_are_systems(systems: Systems) -> None:
    """Check that each of the `systems` has all that a system needs, and a name of its own."""
    for system in systems:
        missing = [part for part in ("name", "fit", "score") if not hasattr(system, part)]
        if missing or isinstance(system, type):
            fault = f"{name_of(system)} has no {' or '.join(missing)}" if missing else f"{system.__name__} is a class"
            raise InputError(f"{fault}. A system is an object with a name, fit(train) and score(corpus, by).")
    if not systems or len({str(system.name).casefold() for system in systems}) < len(systems):
        raise InputError("Give one or more systems, each with a name of its own.")


def name_of(system: Any) -> str:
    """Return what a message calls a `system`, which may have no name."""
    return system if isinstance(system, str) else getattr(system, "name", type(system).__name__)


def check_enough_to_train(name: str, train: Corpus) -> None:
    """Check that `train` has enough subjects of each class for the system with this `name` to learn from."""
    negatives, positives = np.bincount(train.labels, minlength=2)
    if min(negatives, positives) < FEWEST_TO_TRAIN:
        raise InputError(f"{name} cannot learn from {positives} positives and {negatives} negatives.")


def seeded(classifier: Any) -> Any:
    """Return a copy of a `classifier` in which every `random_state` that was left unset is 0."""
    classifier = clone(classifier)
    for name, value in classifier.get_params().items():
        if name.endswith("random_state") and value is None:
            classifier.set_params(**{name: 0})
    return classifier


def fit_each_chunk(classifier: Any, features: pd.DataFrame, labels: np.ndarray) -> list:
    """Return a copy of a `classifier` for each chunk, fitted to that chunk's rows of the `features`."""
    return [seeded(classifier).fit(rows.to_numpy(copy=True), labels) for _, rows in features.groupby("step")]


def score_each_chunk(classifiers: list, features: pd.DataFrame) -> StepScores:
    """Return the probability at each row of the `features`, from that chunk's own of the `classifiers`."""
    chunks = features.groupby("step")
    scores = [classifiers[chunk - 1].predict_proba(rows.to_numpy(copy=True))[:, 1] for chunk, rows in chunks]
    return pd.Series(np.column_stack(scores).ravel(), features.index, name="score")


def fitted_copy(system: Any, train: Corpus) -> Any:
    """Return a copy of any `system`, fitted to `train`."""
    copy = deepcopy(system)
    with naming_the_users_line(system), seeded_globally(system):
        copy.fit(train)
    return copy


@contextmanager
def seeded_globally(system: Any) -> Iterator[None]:
    """Give a `system` that may draw global random numbers the same ones each time, until the block ends."""
    with ExitStack() as restoring:
        if not is_shareable(system):
            restoring.callback(random.setstate, random.getstate())
            restoring.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            random.seed(0)
            np.random.seed(0)  # noqa: NPY002
            if torch := sys.modules.get("torch"):
                torch.manual_seed(0)
        yield


@contextmanager
def naming_the_users_line(system: Any) -> Iterator[None]:
    """Turn a mistake in the user's own `system` into a short message that shows their line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        name = name_of(system)
        if isinstance(error, AttributeError) and error.obj is system and str(error.name).endswith("_"):
            raise InputError(f"{name} has not been fitted. Call its fit(train) first.") from None
        raise InputError(f"{name} failed with {type(error).__name__}: {error}\n{users_line(error)}".strip()) from error


def is_memoryless(system: Any) -> bool:
    """Return whether a `system` can score some steps without the others. A class with its own `score` must say so."""
    for owner in (system, *type(system).__mro__):
        if found := {"memoryless", "score"}.intersection(getattr(owner, "__dict__", ())):
            return "memoryless" in found and system.memoryless
    return False


def scores_of(system: Any, corpus: Corpus, by: str = "chunk") -> StepScores:
    """Return any fitted `system`'s scores for a `corpus`, checked, as a Series indexed like `corpus.steps(by)`."""
    check_corpus(corpus)
    name, steps = name_of(system), corpus.steps(by).index
    with naming_the_users_line(system), seeded_globally(system):
        scores = system.score(corpus, by)
        if np.shape(scores) != steps.shape:
            raise InputError(
                f"{name}.score returned shape {np.shape(scores)}, but one score for each row of corpus.steps(by) "
                f"has shape {steps.shape}."
            )
        if isinstance(getattr(scores, "index", None), pd.MultiIndex):
            scores = scores.reindex(steps)
    scores = pd.Series(pd.to_numeric(np.asarray(scores), errors="coerce"), steps, float, "score")
    wrong = scores[~scores.between(0, 1)]
    if len(wrong):
        raise InputError(
            f"{name} must return numbers, a probability for each row of corpus.steps(by), but {len(wrong):,} of its "
            f"scores are outside 0 to 1, or are NaN. The first is at step {wrong.index[0][1]}."
        )
    return scores


def scores_at(system: Any, corpus: Corpus, read: Steps) -> StepScores:
    """Return a fitted `system`'s scores at only the rows of `corpus.steps("writing")` that `read` holds."""
    if is_memoryless(system):
        return scores_of(system, corpus.stopping_at(read), "writing")
    return scores_of(system, corpus, "writing").reindex(read.index)
