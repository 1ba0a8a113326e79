"""The places where a paper is silent or unclear. Notebook 06 measures the effect of each."""

from dataclasses import dataclass

from .errors import InputError, one_of

ALTERNATIVES = {
    "vocabulary": 3000,
    "eq3": "raw",
    "partial_examples": False,
    "prototype_mean": "all",
    "scaling": "raw",
    "votes": "so far",
    "certain": 1.0,
    "delay": "read",
}

# The systems whose scores depend on a choice, by how their names begin.
SCORES_TOUCHED = {
    "vocabulary": ("BoW", "CSA", "TVT", "LyRA", "LyRC", "LyRD", "LyRE"),
    "eq3": ("CSA", "TVT"),
    "partial_examples": ("TVT",),
    "prototype_mean": ("LyR",),
    "scaling": ("LyR",),
    "votes": ("LyRD", "LyRE"),
    "f": ("TVT",),
}


@dataclass(frozen=True)
class Choices:
    vocabulary: int = 0  # keep only this many of the commonest training words; 0 keeps all
    eq3: str = "normalised"  # Eq. 3 divides by the row sum of the Eq. 2 values, or of the raw weights
    partial_examples: bool = True  # TVT's partial documents also train the classifier
    prototype_mean: str = "present"  # an edge's mean is over the subjects that have it, or over all
    scaling: str = "minmax"  # graph features are scaled for the nearest neighbour, or raw
    votes: str = "now"  # LyRD and LyRE count the votes at this chunk, or the alerts so far
    certain: float = 0.9995  # the lowest probability that counts as "p = 1"
    delay: str = "official"  # ERDE charges the official scorer's delay, or the writings really read
    f: int = 4  # TVT's number of partial concepts, which the paper does state

    def __post_init__(self) -> None:
        for name in ("eq3", "prototype_mean", "scaling", "votes", "delay"):
            one_of(name, getattr(self, name), getattr(Choices, name), ALTERNATIVES[name])
        if self.vocabulary < 0:
            raise InputError(f"vocabulary is a number of words, or 0 for all of them, not {self.vocabulary}.")
        one_of("f", self.f, *range(10))
        if not 0.9 < self.certain <= 1:
            raise InputError(f"certain must be above 0.9 and at most 1, not {self.certain}.")
