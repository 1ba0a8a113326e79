"""A fitted object depends on its parameters and its training subjects alone."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from erisk_helpers import (
    CSA,
    TVT,
    BagOfWords,
    Calibrated,
    DateOnly,
    GraphFeatures,
    InputError,
    SideBySide,
    System,
    Vote,
    auc,
    cross_score,
    load_corpus,
    make_detector,
    toy_corpus,
)
from erisk_helpers.papers import Choices, paper_systems

from .runs import Plain, tvt


def test_eq_3_is_as_the_paper_prints_it():
    # With L = log2(1.5), "a" weighs (1, L) in (neg, pos) and "b" (0, L). Eq. 2 makes that (1, 1/2) and (0, 1/2),
    # and Eq. 3 divides by 1 + L and by L.
    by_hand = [[0.630930, 0.315465], [0, 0.854756]]
    train, new = toy_corpus([["a b"]], [["a"]]), toy_corpus([["a"], ["b"]])
    for representation in (TVT(f=0), paper_systems(Choices(), 0)["CSA-NB"].representation):
        np.testing.assert_allclose(representation.fit(train).transform(new, "writing"), by_hand, atol=1e-6)
    np.testing.assert_allclose(CSA().fit([[1, 0], [1, 1]], ["neg", "pos"]).transform(np.eye(2)), by_hand, atol=1e-6)


def test_a_refit_gives_new_features(corpus):
    part = TVT(4)
    both = SideBySide((part, GraphFeatures("word")))
    both.fit(corpus).transform(corpus)
    part.set_params(f=1)
    assert np.array_equal(both.fit(corpus).transform(corpus).iloc[:, :3], TVT(1).fit(corpus).transform(corpus))


@pytest.mark.parametrize("by", ["chunk", "writing"])
def test_a_plain_class_works_in_a_vote_and_calibrated(halves, by):
    train, test = halves
    own = Plain().fit(train).score(test, by)
    assert list(Vote("V", [Plain()], 1).fit(train).score(test, by)) == list(own > 0.5)
    calibrated = Calibrated("C", Plain()).fit(train).score(test, by)
    first = calibrated.index.get_level_values("step") == 1
    assert abs(calibrated[first].corr(pd.Series(own, calibrated.index)[first], method="spearman")) == pytest.approx(1)


def test_a_pickle_holds_no_writing_no_id_and_nothing_of_other_subjects(table):
    table = table.assign(text=table["text"].mask(table["split"] == "test", table["text"] + " zzonlytested"))
    corpus = load_corpus(table)
    train = corpus.select(corpus.subjects.query("split == 'train'").index)
    longest = max(train.writings["text"], key=len)
    for system in [make_detector(), *(paper_systems(Choices(), 0)[name] for name in ("BoW-NB", "TVT-NB", "LyRD"))]:
        scores = system.fit(train).score(corpus, "writing")
        pickled = pickle.dumps(system)
        assert not [secret for secret in (longest, "train_subject", "zzonlytested") if secret.encode() in pickled]
        assert np.allclose(pickle.loads(pickled).score(load_corpus(table), "writing"), scores, rtol=0, atol=1e-12)


def test_a_classifier_with_no_seed_is_fitted_the_same_each_time(halves):
    system = System("Forest", BagOfWords(), RandomForestClassifier(5))
    assert system.fit(halves[0]).score(halves[1]).equals(system.fit(halves[0]).score(halves[1]))


def test_only_real_warnings_are_shown_when_threads_have_emptied_the_filters(corpus):
    class Racing(System):
        def fit(self, train):
            warnings.resetwarnings()  # as two forests at once can
            warnings.warn("Worth knowing.", stacklevel=1)
            warnings.warn("Not wanted.", stacklevel=1)
            return super().fit(train)

    with warnings.catch_warnings(record=True, action="default") as shown:
        warnings.filterwarnings("ignore", "Not wanted")
        cross_score(corpus, Racing("Racing", TVT(), RandomForestClassifier(2)))
    assert [str(warning.message) for warning in shown] == ["Worth knowing."]


def test_a_toy_corpus_keeps_the_order_given():
    texts = [f"text {number}" for number in range(12)]
    assert list(toy_corpus([[text] for text in texts]).writings["text"]) == texts


def test_identical_texts_score_at_chance(table):
    same = table.groupby("subject").head(12).assign(text="the same words every time")
    scores = cross_score(load_corpus(same), *paper_systems(Choices(), 0).values(), make_detector())
    assert set(auc(scores, "test")["auc"]) == {0.5}


def test_running_sums():
    corpus = toy_corpus([["a"] * 23], [["a"] * 2])
    values = np.arange(25)
    assert list(corpus.running_sum(values, "writing")[:4]) == [0, 1, 2, 5]
    assert list(corpus.running_sum(values)["positive 1"][[1, 2, 10]]) == [2 + 3, 2 + 3 + 4 + 5, values[2:].sum()]
    assert corpus.running_sum(np.ones((25, 2)), corpus.prefixes(10)).to_numpy().tolist() == [[2, 2], [23, 23]]
    with pytest.raises(InputError, match="each of 25 writings, not 2"):
        corpus.running_sum([1, 2])


def test_the_date_baseline_finds_a_leak_and_only_a_leak(table):
    leaky = table.assign(date=table["date"] + pd.to_timedelta(400 * table["label"], unit="D"))
    areas = [auc(cross_score(load_corpus(t), DateOnly()), "test")["auc"] for t in (leaky, table.drop(columns="date"))]
    assert [set(area) for area in areas] == [{1.0}, {0.5}]


@pytest.mark.parametrize("representation", [TVT(2), GraphFeatures("word")])
def test_a_look_inside_names_what_separates_the_classes_if_five_subjects_use_it(representation):
    positives = [["so tired", "of it all"]] * 5 + [["so tired", "rare phrase " * 9]] * 4
    found = representation.fit(toy_corpus(positives, [["good game", "of it all"]] * 6)).inspect(top=2)
    words = set(found.to_numpy().ravel())
    assert {"tired", "game"} < words and not {"rare", "phrase"} & words


def test_a_name_that_is_no_system_is_refused(corpus):
    with pytest.raises(InputError, match="is an object with a name"):
        cross_score(corpus, tvt(), "TVT-NB")


def test_each_choice_about_scaling_puts_its_scaler_in_front_of_the_classifier():
    def scaled(name, **choices):
        return "Scaler" in repr(paper_systems(Choices(**choices))[name])

    assert scaled("LyRA") and not scaled("LyRA", scaling="raw")
    assert scaled("TVT-SVM") and not scaled("TVT-SVM", eq3="normalised") and not scaled("BoW-SVM")


def test_two_systems_cannot_have_one_name(corpus):
    with pytest.raises(InputError, match="a name of its own"):
        cross_score(corpus, tvt("Mine"), tvt("MINE", f=0))


def test_a_look_inside_graphs_gives_each_class_share_of_an_edge():
    train = toy_corpus([["so tired"]] * 6 + [["at home"]] * 2, [["at home"]] * 5)
    found = GraphFeatures("word").fit(train).inspect().set_index("source")
    assert found[["of positives", "of negatives"]].T.to_dict("list") == {"so": [0.75, 0], "at": [0.25, 1]}
