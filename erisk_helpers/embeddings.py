"""Pretrained sentence embeddings, an optional extra."""

from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from .corpus import Corpus, Steps
from .counts.counting import once
from .errors import InputError
from .io import paths
from .io.vector_cache import cached_vectors
from .measures import ratio
from .representation import Representation


class Embeddings(Representation):
    """The mean embedding of the writings read. `model` is a sentence-transformers name or folder."""

    shareable = True

    def __init__(self, model: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self.model = model

    def vectors(self, corpus: Corpus) -> np.ndarray:
        """Return the embedding of each row of `corpus.writings`, as `running_sum` and `running_max` take them."""
        return once(corpus, ("embeddings", self.model), self._vectors)[corpus.rows_in_source]

    def features(self, corpus: Corpus, read: Steps) -> pd.DataFrame:
        vectors, first = self.vectors(corpus), corpus.first_writings
        means = np.empty((len(read), vectors.shape[1]))
        for subject, rows in read.groupby("subject").indices.items():
            k = read.to_numpy()[rows]
            sums = vectors[first[subject] :][: k.max() + 1].cumsum(axis=0, dtype=float)
            means[rows] = ratio(sums[k - 1], k[:, None])
        return pd.DataFrame(means, read.index).add_prefix("embedding_")

    def _vectors(self, corpus: Corpus) -> np.ndarray:
        return cached_vectors(corpus.writings["text"].tolist(), partial(embed_whole, load_model(self.model)))


@lru_cache(maxsize=1)
def load_model(name: str) -> Any:
    """Return the sentence-transformers model with this `name`, or in this folder."""
    try:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(paths.find(name)) if paths.find(name).is_dir() else name)
    except ImportError:
        raise InputError('Embeddings are an extra. In the checkout, run: pip install ".[embeddings]"') from None
    except (OSError, ValueError) as error:
        raise InputError(f"The model {name} cannot be loaded: {error}") from None


def embed_whole(model: Any, texts: list[str]) -> np.ndarray:
    """Return a vector for each of the `texts`. One too long for the `model` gets the mean of its pieces, by length."""
    if not 0 < (model.max_seq_length or 0) < np.inf:  # a static model, which reads a text of any length
        return model.encode(texts).astype(np.float32)
    room = model.max_seq_length - 8  # for special tokens, and for a word that is cut in two
    tokens = model.tokenizer(texts, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    pieces = []
    for number, spans in enumerate(tokens["offset_mapping"]):
        cuts = [0, *(start for start, _ in spans[room::room]), None]
        for place, (start, stop) in enumerate(pairwise(cuts)):
            pieces.append((number, texts[number][start:stop], np.clip(len(spans) - place * room, 1, room)))
    owners, parts, lengths = zip(*pieces, strict=True)
    shares = normalize(sparse.csr_array((lengths, (owners, range(len(parts))))), "l1")
    return (shares @ model.encode(list(parts))).astype(np.float32)
