"""`make test-embeddings`: needs the extra, and downloads a model."""

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import StaticEmbedding
from tokenizers import Tokenizer

from erisk_helpers import Embeddings, InputError, toy_corpus

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WRITINGS = [["I cannot sleep.", "Nothing helps.", ""], ["The match was great."]]


@pytest.fixture(scope="module")
def model():
    return SentenceTransformer(MODEL)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("erisk_helpers.io.vector_cache.embeddings_folder", lambda: tmp_path / "cache")


def features(name, subjects):
    corpus = toy_corpus(subjects)
    return Embeddings(name).fit(corpus).transform(corpus, by="writing").to_numpy()


def test_running_means_by_name_and_from_a_folder(model, tmp_path):
    model.save(str(tmp_path / "my model"))
    expected = [model.encode(writings[:k]).mean(axis=0) for writings in WRITINGS for k in range(1, len(writings) + 1)]
    for name in (MODEL, str(tmp_path / "my model")):
        np.testing.assert_allclose(features(name, WRITINGS), expected, atol=1e-5)
    assert len(list((tmp_path / "cache").iterdir())) == 1


def test_the_end_of_a_long_writing_counts(model):
    start = "The weather was mild, and we walked along the river. " * 30
    sad, glad = (start + end * 100 for end in ("I feel hopeless and alone. ", "What a goal, we won the cup! "))
    np.testing.assert_allclose(*model.encode([sad, glad]), atol=1e-5)
    first, second = features(MODEL, [[sad], [glad]]) @ model.encode("I feel hopeless.")
    assert first > second


def test_pieces_count_by_their_length(model):
    full, half = "sad " * 248, "goal " * 124  # a token each, and this model has room for 248
    expected = np.average(model.encode([full, half]), axis=0, weights=[2, 1])
    np.testing.assert_allclose(features(MODEL, [[full + half]])[0], expected, atol=1e-5)


def test_a_folder_that_holds_no_model(tmp_path):
    with pytest.raises(InputError, match="cannot be loaded"):
        features(str(tmp_path), WRITINGS)


def test_a_static_model(tmp_path):
    static = SentenceTransformer(modules=[StaticEmbedding(Tokenizer.from_pretrained(MODEL), embedding_dim=8)])
    static.save(str(tmp_path / "static"))
    subjects = [*WRITINGS, ["sad " * 2000]]
    expected = [static.encode(writings[:k]).mean(axis=0) for writings in subjects for k in range(1, len(writings) + 1)]
    np.testing.assert_allclose(features(str(tmp_path / "static"), subjects), expected, atol=1e-5)
