import os

import numpy as np

from erisk_helpers import Embeddings, toy_corpus
from erisk_helpers.io import vector_cache


def test_vectors_are_made_once_for_each_model_and_kept_private(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(vector_cache, "embeddings_folder", lambda: tmp_path / "cache")
    asked = []

    def vectors(texts, scale):
        def embed(batch):
            asked.extend(batch)
            return np.float32([[scale * len(text)] for text in batch])

        return vector_cache.cached_vectors(texts, embed).ravel().tolist()

    assert vectors(["a", "secret", "a"], 1) == [1, 6, 1] and vectors(["secret", "new"], 1) == [6, 3]
    assert asked.count("secret") == asked.count("a") == 1 and vectors(["secret"], 2) == [12]
    assert str(tmp_path / "cache") in capsys.readouterr().err
    for path in (tmp_path / "cache", *(tmp_path / "cache").iterdir()):
        assert os.name != "posix" or not path.stat().st_mode & 0o077
        assert path.is_dir() or b"secret" not in path.read_bytes()


def test_each_writings_embedding_lines_up_with_a_selections_writings(monkeypatch):
    monkeypatch.setattr(Embeddings, "_vectors", lambda _, corpus: corpus.text_bytes()[:, None] * [1.0, -1.0])
    corpus = toy_corpus([["a", "bbb", "cc"]], [["dddd"]]).select(["positive 1"])
    assert corpus.running_max(Embeddings().vectors(corpus), "writing").to_numpy().tolist() == [
        [1, -1],
        [3, -1],
        [3, -1],
    ]
    assert Embeddings().fit(corpus).transform(corpus, "writing")["embedding_0"].tolist() == [1, 2, 2]
