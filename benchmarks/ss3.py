"""SS3 (Burdisso, Errecalde and Montes), through its authors' pyss3, as a system of the workbook."""

from itertools import pairwise
from typing import Self

import numpy as np
import pyss3

from erisk_helpers import Corpus, RawText
from erisk_helpers.corpus import CHUNKS
from erisk_helpers.measures import ratio


class SS3:
    """With the library's default settings. The score is the positive class's share of the confidence so far."""

    name, origin = "SS3", "baseline"

    def fit(self, train: Corpus) -> Self:
        pyss3.set_verbosity(0)
        self.model = pyss3.SS3()
        self.model.fit(RawText().features(train, train.prefixes(CHUNKS)), [str(label) for label in train.labels])
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> np.ndarray:
        """Confidence adds up over words, so each chunk is read once."""
        texts, read = corpus.writings["text"].tolist(), corpus.steps().to_numpy().reshape(-1, CHUNKS)
        ends = (read + (np.cumsum(corpus.sizes) - corpus.sizes)[:, None]).ravel()
        chunks = ["\n".join(texts[start:end]) for start, end in pairwise([0, *ends])]
        confidence = np.reshape(self.model.predict_proba(chunks), (-1, CHUNKS, 2)).cumsum(axis=1)
        return ratio(confidence[:, :, self.model.get_category_index("1")], confidence.sum(axis=2)).ravel()
