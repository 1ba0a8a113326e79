"""Systems, wrappers, representations and policies are scikit-learn estimators, and a wrapper wraps a whole system."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import erisk_helpers
from erisk_helpers import (
    SS3,
    TVT,
    AtChunk,
    BagOfWords,
    Bayes,
    Calibrated,
    ChunkRidge,
    DateOnly,
    Embeddings,
    ExpectedCost,
    FirstAlert,
    GraphFeatures,
    InputError,
    LengthOnly,
    OutOfFold,
    PerChunk,
    RawText,
    Representation,
    SideBySide,
    System,
    Tuned,
    Vote,
    decide,
    explain,
    load_corpus,
    make_detector,
    tuned_lr,
)
from erisk_helpers.estimators import identity
from erisk_helpers.papers import paper_systems

from .runs import Plain, tvt


class Mentions:
    """A plain class that works something out from its argument."""

    name = "Mentions"

    def __init__(self, word):
        self.word, self.pattern = word, rf"\b{word}\b"

    def fit(self, train):
        return self

    def score(self, corpus, by):
        count = corpus.running_sum(corpus.writings["text"].str.count(self.pattern), by)
        return count / (count + corpus.steps(by))


CHANGES = [
    (tvt(), "representation__f", 2),
    (tvt(), "classifier__var_smoothing", 0.1),
    (System("S", TVT(), make_pipeline(StandardScaler(), GaussianNB())), "classifier__standardscaler__copy", False),
    (PerChunk("P", OutOfFold(GraphFeatures()), GaussianNB()), "representation__graphs__terms", "word"),
    (paper_systems()["LyRD"], "members__2__representation__parts__1__terms", "char4"),
    (Vote("V", [tvt()], 1), "needed", 2),
    (make_detector(), "system__group_share", 0.1),
    (tuned_lr(), "system__representation__min_subjects", 3),
    (Tuned(Calibrated("C", tvt()), {}), "system__system__representation__f", 1),
    (SideBySide((TVT(), BagOfWords())), "parts__0__f", 1),
    (SS3(), "s", 0.3),
    (Bayes(), "signal", 2),
    (Embeddings(), "model", "another"),
    (FirstAlert(0.5), "earliest", 3),
    (AtChunk(3, 0.5), "chunk", 4),
    (ExpectedCost(), "o", 5),
]
OTHERS = [LengthOnly(), DateOnly(), RawText(), Representation()]


@pytest.mark.parametrize(("ours", "path", "value"), CHANGES, ids=[path for _, path, _ in CHANGES])
def test_a_clone_takes_a_parameter_at_any_depth_and_the_original_does_not(ours, path, value):
    twin = clone(ours)
    assert twin is not ours and twin.get_params().keys() == ours.get_params().keys()
    assert twin.set_params(**{path: value}) is twin
    assert twin.get_params()[path] == value != ours.get_params()[path]


def test_every_class_with_a_fit_or_alerts_is_among_those_tried():
    exported = [getattr(erisk_helpers, name) for name in erisk_helpers.__all__ if name != "CSA"]
    classes = {
        kind for kind in exported if isinstance(kind, type) and (hasattr(kind, "fit") or hasattr(kind, "alerts"))
    }
    tried = [*OTHERS, *(part for ours, _, _ in CHANGES for part in [ours, *ours.get_params().values()])]
    assert classes - {BagOfWords} <= set(map(type, tried))
    assert all(issubclass(kind, BaseEstimator) for kind in classes)
    assert [identity(clone(ours)) for ours in OTHERS] == list(map(identity, OTHERS))


def test_a_clone_is_not_fitted(halves):
    with pytest.raises(InputError, match="has not been fitted"):
        erisk_helpers.predict(clone(tvt().fit(halves[0])), FirstAlert(0.5), halves[1])


def test_a_part_that_two_systems_hold_changes_for_one_only():
    systems = paper_systems()
    systems["TVT-NB"].set_params(representation__f=1)
    assert (systems["TVT-NB"].representation.f, systems["TVT-RF"].representation.f) == (1, 4)


def test_a_wrong_name_or_value_is_refused_and_changes_nothing():
    policy = FirstAlert(0.5)
    for wrong, message in (({"threshold": 80}, "from 0 to 1"), ({"earlest": 2}, "Did you mean earliest")):
        with pytest.raises(InputError, match=message):
            policy.set_params(**wrong)
    assert policy == FirstAlert(0.5) != FirstAlert(0.5, earliest=2)


def test_a_path_leads_into_a_plain_class():
    assert Calibrated("C", Mentions("a")).set_params(system__word="b").system.pattern == r"\bb\b"


def test_a_changed_system_cannot_pass_for_the_papers(run):
    run.score(clone(paper_systems()["TVT-NB"]))
    with pytest.raises(InputError, match="not built with the run's choices"):
        run.score(paper_systems()["TVT-NB"].set_params(representation__f=1))
    with pytest.raises(InputError, match="Use another name"):
        run.score(Tuned(paper_systems()["TVT-NB"], {"representation__f": [1]}))
    run.set_choices(f=2)
    with pytest.raises(InputError, match="f has changed"):
        run.scores("TVT-NB")


def test_a_policy_is_known_by_its_parameters_whatever_they_look_like():
    class Steps:
        name = "Steps, my way"
        threshold = 0.5

        def __init__(self, levels):
            self.levels = levels

        def alerts(self, scores):
            return scores["score"] >= self.levels[scores["step"]]

    scores = pd.DataFrame({"subject": "A", "step": [1, 2], "score": 0.5})
    one, other = (decide(scores, Steps(np.full(2, 0.5).repeat(2) + tiny)).iloc[0] for tiny in (0, 1e-12))
    assert one["policy"] != other["policy"] and one["setting"].startswith("Steps, my way, p ≥ 0.5, levels")


class Backwards(System):
    def score(self, corpus, by="chunk"):
        return 1 - super().score(corpus, by)


def test_tuning_obeys_a_subclass(halves):
    train, test = halves
    bag, grid = BagOfWords("tf"), {"alpha": [1, 1e4]}
    straight, backwards = (Tuned(kind("S", bag, MultinomialNB()), grid).fit(train) for kind in (System, Backwards))
    assert straight.best_params_ != backwards.best_params_
    assert backwards.score(test).equals(
        Backwards("S", bag, MultinomialNB(**backwards.best_params_)).fit(train).score(test)
    )


def test_tuning_takes_a_plain_class_and_a_wrapper(halves):
    words = {"word": ["ba", "b[aeiou][a-z]{2}|[a-z]{2}z[aeiou]", "nothing"]}
    assert Tuned(Mentions("ba"), words).fit(halves[0]).best_params_ == {"word": words["word"][1]}
    tuned = Tuned(make_detector(), {"system__telling": [True]}).fit(halves[0])
    assert tuned.score(halves[1]).equals(make_detector().fit(halves[0]).score(halves[1]))
    assert len(explain(tuned, halves[1], halves[1].subjects.index[0], 3))
    assert Tuned(Plain(), {}).fit(halves[0]).name == "Plain" and Tuned(ChunkRidge(), {}, name="Mine").name == "Mine"


def test_tuning_never_scores_a_subject_or_a_group_that_its_representation_has_seen(table):
    corpus = load_corpus(table.drop(columns="split").assign(group=pd.factorize(table["subject"])[0] // 3))
    overlaps = []

    class Watched(TVT):
        def fit(self, train):
            self.groups_ = set(train.subjects["group"])
            return super().fit(train)

        def features(self, corpus, read):
            if "label" not in corpus.subjects:
                overlaps.append((self.f, len(self.groups_.intersection(corpus.subjects["group"]))))
            return super().features(corpus, read)

    tuned = Tuned(System("S", Watched(), LogisticRegression()), {"representation__f": [0, 2]}).fit(corpus)
    assert overlaps == [(0, 0), (2, 0)] * 3
    assert len(tuned.system_.representation_.groups_) == 30


def test_side_by_side_obeys_a_parts_own_training_rows(halves):
    class Doubled(TVT):
        def training_rows(self, train):
            rows, labels = super().training_rows(train)
            return 2 * rows, labels

    rows, _ = SideBySide((TVT(), Doubled())).fit(halves[0]).training_rows(halves[0])
    assert (rows.iloc[:, 6:].to_numpy() == 2 * rows.iloc[:, :6].to_numpy()).all()
    with pytest.raises(InputError, match="trains on other rows"):
        SideBySide((TVT(0), Doubled())).fit(halves[0]).training_rows(halves[0])


def test_a_constructor_is_run_again_and_undoes_no_other_setting(halves):
    class Mine(System):
        def __init__(self, f=4):
            super().__init__("Mine", TVT(f), LogisticRegression())
            self.f = f

    class Builds(BaseEstimator):
        def __init__(self, C=1):
            self.C, self.model = C, LogisticRegression(C=C)

    tuned = Tuned(Mine(), {"f": [2], "C": [10]}).fit(halves[0]).system_
    for system in (tuned, Mine().set_params(f=2, classifier__C=10)):
        assert (system.representation.f, system.classifier.C) == (2, 10)
    assert Calibrated("C", Builds()).set_params(system__C=10).system.model.C == 10
    with pytest.raises(InputError, match="no parameter of GaussianNB called C"):
        Tuned(tvt(), {"C": [1]}).fit(halves[0])


def test_a_vote_that_can_never_pass_is_refused(halves):
    with pytest.raises(InputError, match="needed must be a whole number from 1 to 1"):
        Vote("V", [SS3()], needed=3).fit(halves[0])
