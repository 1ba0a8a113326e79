"""The places where a paper is silent or unclear, and what we chose there."""

from dataclasses import dataclass

from .checks import InputError, one_of
from .corpus import CHUNKS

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

# The papers' systems whose scores depend on a choice, by how their names begin.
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
    """One value for each choice. The defaults are the workbook's, and `ALTERNATIVES` has the other readings."""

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
        for name in ("eq3", "partial_examples", "prototype_mean", "scaling", "votes", "delay"):
            one_of(name, getattr(self, name), getattr(Choices, name), ALTERNATIVES[name])
        if not isinstance(self.vocabulary, int) or self.vocabulary < 0:
            raise InputError(f"vocabulary is a number of words, or 0 for all of them, not {self.vocabulary!r}.")
        one_of("f", self.f, *range(CHUNKS))
        if not isinstance(self.certain, int | float) or not 0.9 < self.certain <= 1:
            raise InputError(f"certain must be a number above 0.9 and at most 1, not {self.certain!r}.")


def choices_behind(system: str) -> list[str]:
    """Return the names of the choices on which the scores of one of the papers' systems depend."""
    return [choice for choice, families in SCORES_TOUCHED.items() if system.startswith(families)]
