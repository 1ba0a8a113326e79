import json

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from erisk_helpers import SS3, BagOfWords, System, Tuned, explain, toy_corpus
from erisk_helpers.io.paths import shipped


def test_ss3_gives_the_confidence_values_of_its_authors_package():
    reference = json.loads((shipped("data") / "reference/pyss3.json").read_text(encoding="utf-8"))
    positives, negatives = ([[text] for text in reference["train"][side]] for side in ("positive", "negative"))
    ss3, new = SS3().fit(toy_corpus(positives, negatives)), toy_corpus([[text] for text in reference["confidence"]])
    negative, positive = np.transpose(list(reference["confidence"].values()))

    share = np.divide(positive, negative + positive, out=np.zeros_like(positive), where=positive > 0)
    np.testing.assert_allclose(ss3.score(new, "writing"), share, rtol=0, atol=1e-12)
    leads = [explain(ss3, new, subject, 1)["effect"].sum() for subject in new.subjects.index]
    np.testing.assert_allclose(leads, positive - negative, rtol=0, atol=1e-12)


def test_tuning_passes_over_a_setting_that_learns_nothing(halves):
    train, test = halves

    def lasso(**settings):
        return System("Lasso", BagOfWords(), LogisticRegression(l1_ratio=1, solver="liblinear", **settings))

    tuned = Tuned(lasso(), {"C": [1e-6, 10]}).fit(train)
    assert tuned.score(test).to_numpy() == pytest.approx(lasso(C=10).fit(train).score(test).to_numpy())


def test_a_tuned_classifier_with_no_seed_is_fitted_the_same_each_time(halves):
    tuned = Tuned(System("Forest", BagOfWords(), RandomForestClassifier(3)), {"max_depth": [2, 4]})
    assert tuned.fit(halves[0]).score(halves[1]).equals(tuned.fit(halves[0]).score(halves[1]))
