"""Pretrained sentence embeddings, an optional extra."""

import io

import joblib
import numpy as np
import pandas as pd

from .corpus import Corpus
from .errors import InputError
from .io import cache, paths
from .measures import ratio
from .parallel import progress
from .representation import Representation

AT_ONCE = 1_000


class Embeddings(Representation):
    """The mean embedding of the writings read. `model` is a sentence-transformers name or folder."""

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self.model = model

    def features(self, corpus: Corpus, read: pd.Series) -> pd.DataFrame:
        vectors = corpus.source.keep(("embeddings", self.model), lambda: embed(corpus.source, self.model))
        first = pd.Series(corpus.first_writings, corpus.subjects.index)
        means = []
        for subject, steps in read.groupby("subject", sort=False):
            k = steps.to_numpy()
            sums = vectors[first[subject] : first[subject] + max(k.max(), 1)].cumsum(axis=0, dtype=float)
            means.append(ratio(sums[k - 1], k[:, None]))
        return pd.DataFrame(np.vstack(means), read.index).add_prefix("embedding_")


def embed(corpus: Corpus, name: str) -> np.ndarray:
    """One vector a writing. They count as text, so their cache is outside the run folder, and git ignores it."""
    try:
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(str(paths.find(name)) if paths.find(name).is_dir() else name)
    except ImportError:
        raise InputError('Embeddings are an extra. In the checkout, run: pip install ".[embeddings]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"The model {name} cannot be loaded: {error}") from None
    # The model is known by what it computes, since a folder's contents can change under one name.
    key = joblib.hash((corpus.fingerprint, model.encode("early risk detection").round(4)))
    file = cache.cache_file(f"embeddings-{key}.npy")
    if file.exists():
        return np.load(file)
    texts = corpus.writings["text"].tolist()
    starts = progress(range(0, len(texts), AT_ONCE), "Embedding")
    vectors = np.vstack([model.encode(texts[start : start + AT_ONCE]) for start in starts])
    np.save(buffer := io.BytesIO(), vectors)
    cache.store(file, buffer.getvalue())
    return vectors
