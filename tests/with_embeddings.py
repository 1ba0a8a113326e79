"""`make test-embeddings`: needs the extra, and downloads a model."""

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from erisk_helpers import Embeddings, InputError, toy_corpus

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WRITINGS = [["I cannot sleep.", "Nothing helps.", ""], ["The match was great."]]


def test_running_means_by_name_from_a_folder_and_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = SentenceTransformer(MODEL)
    model.save("my model")
    expected = [model.encode(writings[:k]).mean(axis=0) for writings in WRITINGS for k in range(1, len(writings) + 1)]

    def features(name):
        corpus = toy_corpus(WRITINGS)
        return Embeddings(name).fit(corpus).transform(corpus, by="writing")

    np.testing.assert_allclose(features(MODEL), expected, atol=1e-5)
    (cache,) = (tmp_path / "data/cache").glob("*.npy")
    np.save(cache, 2 * np.load(cache))
    np.testing.assert_allclose(features("my model"), 2 * np.array(expected), atol=1e-5)
    assert (tmp_path / "data/cache/.gitignore").read_text() == "*\n"


def test_a_folder_that_holds_no_model(tmp_path):
    corpus = toy_corpus(WRITINGS)
    with pytest.raises(InputError, match="cannot be loaded"):
        Embeddings(str(tmp_path)).fit(corpus).transform(corpus)
