"""A system has a `name`, learns with `fit(train)`, and gives a probability at each step with `score(corpus, by)`.

`cross_score` fits systems on each fold's training subjects and scores the others, on several cores or a Dask cluster.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import deepcopy
from typing import Any, NamedTuple, Self

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_limits

from .checks import InputError, one_of, users_line, whole_number
from .corpus import PROTOCOLS, Corpus, check_corpus
from .counts.sharing import FITS, FUNCTION_COUNTS, keeping, settings
from .io.progress import progress
from .policies import remember_held_out
from .representation import Representation, training_words
from .splits import FEWEST_TO_TRAIN, Folds, stages


class System:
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

    def __init__(self, name: str, representation: Representation, classifier: Any, origin: str = "user") -> None:
        if not isinstance(representation, Representation):
            raise InputError(
                f"{name}: the second argument must be a representation, such as BagOfWords(), TVT() or RawText(). "
                "A scikit-learn transformer belongs in a pipeline with the classifier."
            )
        if isinstance(classifier, type):
            raise InputError(f"{name}: give a classifier, as in {classifier.__name__}(), and not its class.")
        if not hasattr(classifier, "predict_proba"):
            raise InputError(f"{name}: the classifier has no predict_proba. Wrap it in CalibratedClassifierCV.")
        self.name = name
        self.representation = representation
        self.classifier = classifier
        self.origin = origin

    @keeping(FUNCTION_COUNTS)
    def fit(self, train: Corpus) -> Self:
        """Fit copies of the representation and the classifier to `train`, and return this system."""
        self.words_ = training_words(train)
        self.representation_ = self.representation.fitted_to(train)
        self.classifier_ = self._fit_classifier(train)
        return self

    @keeping(FUNCTION_COUNTS)
    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return the probability of being positive at each (subject, step), `by` "chunk" or "writing"."""
        check_corpus(corpus)
        read = corpus.steps(by)
        return pd.Series(self.representation_.probabilities(self.classifier_, corpus, read), read.index, name="score")

    def term_effects(self, corpus: Corpus, read: pd.Series) -> pd.Series | None:
        """Return how much each term raises the score of the one prefix in `read`, or None if we cannot tell."""
        if type(self).score is not System.score:
            return None
        return self.representation_.term_effects(self.classifier_, corpus, read)

    def _fit_classifier(self, train: Corpus) -> Any:
        rows, labels = self.representation_.training_rows(train)
        if isinstance(rows, pd.DataFrame) and np.allclose(rows, rows.iloc[0], rtol=0, atol=1e-12):
            return DummyClassifier().fit(rows, labels)  # there is nothing to learn, and naive Bayes would divide by 0
        classifier = clone(self.classifier)
        for name, value in classifier.get_params().items():
            if name.endswith("random_state") and value is None:
                classifier.set_params(**{name: 0})
        try:
            return classifier.fit(rows, labels)
        except (TypeError, ValueError) as error:
            if sparse.issparse(rows) and "sparse" in str(error).lower():
                raise InputError(
                    f"{self.name}: a bag of words is a sparse matrix, which this classifier cannot take. "
                    "Try MultinomialNB() or LogisticRegression(), or start a pipeline with TruncatedSVD()."
                ) from None
            if min(sizes := np.bincount(train.labels, minlength=2)) < FEWEST_TO_TRAIN:
                raise InputError(
                    f"{self.name} cannot learn from {sizes[1]} positives and {sizes[0]} negatives."
                ) from error
            raise

    def __repr__(self) -> str:
        return " ".join(f"{self.name}: {self.representation!r} + {self.classifier!r}".split())


class Vote:
    """Scores 1 when enough other systems say positive, by scoring above 0.5, and 0 otherwise.

    Args:
        name: What tables and files call it.
        members: The systems that vote.
        needed: How many must say positive.
        votes: Count the votes at this step ("now"), or at any step "so far".
        from_chunk: Stay silent before this chunk. Writing by writing, it speaks from the start.
        origin: As for `System`.
    """

    def __init__(
        self,
        name: str,
        members: Sequence[Any],
        needed: int,
        votes: str = "now",
        from_chunk: int = 1,
        origin: str = "user",
    ) -> None:
        one_of("votes", votes, "now", "so far")
        self.name = name
        self.members = members
        self.needed = needed
        self.votes = votes
        self.from_chunk = from_chunk
        self.origin = origin
        self.memoryless = votes == "now" and all(map(is_memoryless, members))

    def fit(self, train: Corpus) -> Self:
        """Fit a copy of each member to `train`, and return this system."""
        self.words_ = training_words(train)
        self.members_ = [fitted_copy(member, train) for member in self.members]
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> pd.Series:
        """Return 0 or 1 at each (subject, step), `by` "chunk" or "writing"."""
        says = pd.concat([scores_of(member, corpus, by) > 0.5 for member in self.members_], axis="columns")
        if self.votes == "so far":
            says = says.groupby("subject").cummax()
        enough = says.sum(axis="columns") >= self.needed
        speaks = says.index.get_level_values("step") >= (self.from_chunk if by == "chunk" else 1)
        return (enough & speaks).astype(float).rename("score")

    def __repr__(self) -> str:
        members = ", ".join(member.name for member in self.members)
        return f"{self.name}: {self.needed} of {members}, from chunk {self.from_chunk}"


def fitted_copy(system: Any, train: Corpus) -> Any:
    """Return a copy of any `system`, fitted to `train`."""
    copy = deepcopy(system)
    with naming_the_users_line(system):
        copy.fit(train)
    return copy


@contextmanager
def naming_the_users_line(system: Any) -> Iterator[None]:
    """Turn a mistake in the user's own `system` into a short message that shows their line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        name = system if isinstance(system, str) else getattr(system, "name", type(system).__name__)
        if isinstance(error, AttributeError) and error.obj is system and str(error.name).endswith("_"):
            raise InputError(f"{name} has not been fitted. Call its fit(train) first.") from None
        raise InputError(f"{name} failed with {type(error).__name__}: {error}\n{users_line(error)}".strip()) from error


def is_memoryless(system: Any) -> bool:
    """Return whether a `system` can score some steps without the others. A class with its own `score` must say so."""
    scorer = next(kind for kind in type(system).__mro__ if "score" in vars(kind) or kind is object)
    return bool(vars(system).get("memoryless", vars(scorer).get("memoryless", False)))


def scores_of(system: Any, corpus: Corpus, by: str = "chunk") -> pd.Series:
    """Return any fitted `system`'s scores for a `corpus`, checked, as a Series indexed like `corpus.steps(by)`."""
    check_corpus(corpus)
    name, steps = getattr(system, "name", type(system).__name__), corpus.steps(by).index
    with naming_the_users_line(system):
        scores = system.score(corpus, by)
    if np.shape(scores) != steps.shape:
        raise InputError(
            f"{name}.score returned shape {np.shape(scores)}, but one score for each row of corpus.steps(by) "
            f"has shape {steps.shape}."
        )
    if isinstance(getattr(scores, "index", None), pd.MultiIndex) and not scores.index.equals(steps):
        if not steps.isin(scores.index).all():
            raise InputError(f"{name}.score returned other subjects or steps than corpus.steps(by) has.")
        scores = scores.reindex(steps)
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name}.score must return numbers.") from None
    for problem, wrong in {"NaN": np.isnan(values), "outside 0 to 1": (values < 0) | (values > 1)}.items():
        if wrong.any():
            raise InputError(
                f"{name} must score with probabilities, but {wrong.sum():,} of its scores are {problem}. "
                f"The first is at step {steps[wrong.argmax()][1]}."
            )
    return pd.Series(values, steps, name="score")


def scores_at(system: Any, corpus: Corpus, read: pd.Series) -> pd.Series:
    """Return a fitted `system`'s scores at only the rows of `corpus.steps("writing")` that `read` holds."""
    if is_memoryless(system):
        return scores_of(system, corpus.stopping_at(read), "writing")
    return scores_of(system, corpus, "writing").reindex(read.index)


class Scored(NamedTuple):
    """What one system made of one stage, or of all of them."""

    scores: dict[str, np.ndarray]  # for each protocol, in the order of `Folds.steps`
    held_out: list[pd.DataFrame]  # its training subjects' held-out scores, if it cross-validates itself


def cross_score(corpus: Corpus, *systems: Any, by: str = "chunk", seed: int = 0, jobs: int = -1) -> pd.DataFrame:
    """Return the `systems`' table of scores on any `corpus`, split by a `seed`. Nothing is stored.

    >>> from erisk_helpers import LengthOnly, simulate
    >>> cross_score(simulate(size=0.1), LengthOnly())["stage"].unique().tolist()
    ['validation', 'test']
    """
    return score_folds(corpus, Folds.of(corpus, seed), systems, by, jobs)


def score_folds(corpus: Corpus, folds: Folds, systems: Sequence[Any], by: str, jobs: int) -> pd.DataFrame:
    """Return the `systems`' table of scores in every stage of some `folds`."""
    steps, tables = folds.labelled(folds.steps(by)), []
    for system, scored in zip(systems, score_stages(corpus, folds.splits, systems, by, jobs=jobs), strict=True):
        key = (
            remember_held_out(folds.labelled(pd.concat(scored.held_out).query("by == @by"))) if scored.held_out else ""
        )
        origin = getattr(system, "origin", "user")
        tables.append(steps.assign(score=scored.scores[by], system=system.name, origin=origin, held_out=key))
    return pd.concat(tables, ignore_index=True)


def score_stages(
    corpus: Corpus,
    splits: pd.DataFrame,
    systems: Sequence[Any],
    by: str,
    both: bool = False,
    jobs: int = -1,
    scheduler: str = "",
) -> list[Scored]:
    """Return what each of the `systems` makes of all the stages of some `splits`, `by` one protocol or by `both`."""
    one_of("by", by, *PROTOCOLS)
    check_are_systems(systems)
    function_counts: dict = {}
    groups = groups_that_share(systems)
    tasks = [(corpus, group, by, both, function_counts, stage) for group in groups for stage in stages(splits)]
    done = [pair for task in run_tasks(score_stage, tasks, jobs, scheduler) for pair in task.items()]
    joined = []
    for system in systems:
        parts = [part for name, part in done if name == system.name]
        complete = [protocol for protocol in PROTOCOLS if all(protocol in part.scores for part in parts)]
        scores = {protocol: np.concatenate([part.scores[protocol] for part in parts]) for protocol in complete}
        joined.append(Scored(scores, [table for part in parts for table in part.held_out]))
    return joined


def score_stage(
    corpus: Corpus, systems: Sequence[Any], by: str, both: bool, function_counts: dict, stage: tuple
) -> dict[str, Scored]:
    """Fit the `systems` to one `stage`'s training subjects, and score its others."""
    fold, name, train_ids, scored_ids = stage
    train, others = corpus.select(train_ids), corpus.select(scored_ids).unlabelled()
    found = {}
    with keeping(FUNCTION_COUNTS, function_counts), keeping(FITS) if representations(systems[0]) else nullcontext():
        for system in systems:
            fitted = fitted_copy(system, train)
            scores = {by: scores_of(fitted, others, by).to_numpy()}
            for other in set(PROTOCOLS) - {by} if both else []:
                with suppress(InputError):  # some systems read by one protocol only
                    scores[other] = scores_of(fitted, others, other).to_numpy()
            held_out = []
            for protocol, table in getattr(fitted, "held_out_", {}).items():
                which = {"fold": fold, "stage": name, "subject": train.subjects.index[table["subject"]], "by": protocol}
                held_out.append(table.assign(**which)[[*which, "step", "read", "score"]])
            found[system.name] = Scored(scores, held_out)
    return found


def groups_that_share(systems: Sequence[Any]) -> list[list[Any]]:
    """Return the `systems` in groups that have no representation in common. A task holds one group's fits at a time."""
    groups: list[list[Any]] = []
    for system in systems:
        apart, sharers = [], []
        for group in groups:
            if any(representations(system) & representations(other) for other in group):
                sharers += group
            else:
                apart.append(group)
        groups = [*apart, [*sharers, system]]
    return groups


def representations(part: Any) -> set:
    """Return the representations in a `part` of a system. With a user's own class in it, none may be shared."""
    if not type(part).__module__.startswith(f"{__package__}."):
        return set()
    inner = [getattr(part, name) for name in ("system", "representation", "graphs") if hasattr(part, name)]
    found = [representations(own) for own in (*inner, *getattr(part, "members", ()), *getattr(part, "parts", ()))]
    if not found:
        return {settings(part)}
    return set().union(*found) if all(found) else set()


def check_are_systems(systems: Sequence[Any]) -> None:
    """Check that each of the `systems` has all that a system needs, and a name of its own."""
    for system in systems:
        if isinstance(system, type) or not all(hasattr(system, part) for part in ("name", "fit", "score")):
            raise InputError(f"A system is an object with a name, fit(train) and score(corpus, by), unlike {system!r}.")
    if not systems or len({str(system.name).casefold() for system in systems}) < len(systems):
        raise InputError("Give one or more systems, each with a name of its own.")


def run_tasks(work: Callable, tasks: list[tuple], jobs: int, scheduler: str) -> list:
    """Return `work(*task)` for all `tasks`, so many `jobs` at a time. Each task starts with its corpus.

    Threads share the corpus's counts. A Dask `scheduler` is sent the corpus once, and each worker counts for itself.
    """
    whole_number("jobs", jobs, -1 if jobs else 1)
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # so that sums round alike for any number of jobs
        stack.enter_context(warnings.catch_warnings())  # forests in two threads can leave the user's filters empty
        if scheduler:
            stack.enter_context(dask_client(scheduler))
            stack.enter_context(joblib.parallel_config("dask", scatter=[tasks[0][0]]))
        else:
            stack.enter_context(joblib.parallel_config("threading"))
        calls = (joblib.delayed(work)(*task) for task in tasks)
        return list(progress(joblib.Parallel(jobs, return_as="generator")(calls), "Scoring", len(tasks)))


def dask_client(scheduler: str) -> Any:
    """Return a client of the Dask `scheduler` at an address."""
    try:
        from distributed import Client

        return Client(scheduler)
    except ImportError:
        raise InputError('A scheduler needs Dask. In the checkout, run: pip install ".[dask]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}: {error}") from None
