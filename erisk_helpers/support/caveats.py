"""What must be said wherever some results are shown."""

from collections.abc import Iterable

DETECTOR = (
    "The Detector was developed on sotu, committee, negotiations, simulations and a few other corpora, "
    "among about 260 variants, so its figures on those flatter it."
)
DETECTOR_IN_SIMULATIONS = "The Detector was developed partly on such simulations, which flatters it."
DETECTOR_IN_A_FIGURE = "The open corpora and simulations flatter the Detector, which was developed on them"
NO_DIAGNOSIS = (
    "An alert is no diagnosis. It says only that these writings resemble those of the training positives, "
    "and some alerts are false. No alert is no assurance either."
)


def shows_detector(words: Iterable[object]) -> bool:
    """Return whether any of the `words` of a table or figure name the Detector, so that its caveat is due."""
    return any("Detector" in str(word) for word in words)
