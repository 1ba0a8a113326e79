"""The two papers' eight claims, each tested by the measure and in the setting that its paper used.

Each function returns the parts of one claim, and `verdicts.RULE` turns those into a verdict. The intervals are not
corrected for the number of parts.
"""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from ..checks import InputError, one_of, one_protocol, require
from ..choices import Choices
from ..corpus import CHUNKS
from ..measures import LOWER_IS_BETTER
from ..policies import THRESHOLDS, AtChunk, FirstAlert
from .resampled import Resampled
from .verdicts import Part, judge, part

PAPER_SYSTEMS = {
    "TVT": ("BoW-NB", "CSA-NB", "CSA-RF", "TVT-NB", "TVT-RF"),
    "graphs": ("LyRA", "LyRB", "LyRC", "LyRD"),  # the authors set LyRE aside, as too late
}
CLAIM_SYSTEMS = (*PAPER_SYSTEMS["TVT"], *PAPER_SYSTEMS["graphs"])

# An ERDE is "steady" or "robust" if it varies by less than this share of the ERDE of never alerting. In the paper's
# tables TVT's ERDE50 varies by 27% over chunks and 28% over settings, and that of CSA and BoW by 40% and 47%.
STEADY = 1 / 3
NO_HELP = 0.05  # a smaller gain in F1 is none
EVERY_CHUNK = range(1, CHUNKS + 1)
FIRST_POSITIVE = FirstAlert(0.5)  # the graph paper's one policy
NAMES = {"erde5": "ERDE5", "erde50": "ERDE50", "f1": "F1", "precision": "precision"}


class Evidence(NamedTuple):
    """What the claims are tested on."""

    validation: Resampled
    test: Resampled
    certain: float


def lead(first: pd.DataFrame, second: pd.DataFrame, measure: str) -> pd.Series:
    """Return by how much the `first` measures are better than the `second` in one `measure`."""
    gap = first[measure] - second[measure]
    return -gap if measure in LOWER_IS_BETTER else gap


def by_chunk(stage: Resampled, system: str, threshold: float) -> dict[int, pd.DataFrame]:
    """Return a `system`'s measures in one `stage` at each chunk on its own, with a `threshold`."""
    return {chunk: stage.measures(system, AtChunk(chunk, threshold)) for chunk in EVERY_CHUNK}


def varies_little(stage: Resampled, text: str, settings: list[pd.DataFrame], measure: str) -> Part:
    """Return the part that no two `settings` differ in an ERDE `measure` by more than `STEADY` allows."""
    gaps = pd.concat([lead(a, b, measure) for a, b in permutations(settings, 2)], axis="columns", ignore_index=True)
    erde_of_never = 100 * settings[0]["share"][0]
    return part(text, stage.interval(gaps), "below", STEADY * erde_of_never)


def beats_guessing(stage: Resampled, name: str, *settings: pd.DataFrame) -> Part:
    """Return the condition that the system with this `name` tells the classes apart, on average over its `settings`.

    Without it, a system that never alerts would be steady and robust, and would beat one with many false alarms.
    """
    edge = pd.concat([measures["edge"] for measures in settings], axis="columns").mean(axis="columns")
    return part(f"{name}'s recall minus its share of negatives alerted", stage.interval(edge), condition=True)


def tvt_beats_its_rivals(on: Evidence) -> Iterator[Part]:
    """Tables 4 and 5: the dynamic policies, on validation and on test."""
    at_one = FirstAlert(1, certain=on.certain)
    yield beats_guessing(on.test, "TVT-NB", on.test.measures("TVT-NB", at_one))
    for name, stage in {"test": on.test, "validation": on.validation}.items():
        tvt = stage.measures("TVT-NB", at_one)
        for rival, policy in {"BoW-NB": FirstAlert(0.8), "CSA-NB": at_one}.items():
            theirs = stage.measures(rival, policy)
            for measure in ("erde50", "erde5", "f1"):
                text = f"TVT-NB's lead over {rival} in {name} {NAMES[measure]}"
                yield part(text, stage.interval(lead(tvt, theirs, measure)))


def tvt_peaks_at_chunk_3(on: Evidence) -> Iterator[Part]:
    """Table 3, on validation. The decay is slow if each chunk loses less than each of the first ones gained."""
    stage = on.validation
    tvt = by_chunk(stage, "TVT-NB", 0.6)
    for measure in ("erde50", "f1"):
        gain, loss = lead(tvt[3], tvt[1], measure), lead(tvt[3], tvt[CHUNKS], measure)
        name = f"TVT-NB's validation {NAMES[measure]}"
        yield part(f"The gain in {name} from chunk 1 to 3", stage.interval(gain))
        yield part(f"The decay in {name} from chunk 3 to 10", stage.interval(loss))
        yield part(f"The gain a chunk minus the decay a chunk in {name}", stage.interval(gain / 2 - loss / 7))


def tvt_alone_is_steady(on: Evidence) -> Iterator[Part]:
    """Tables 1 to 3, on validation. Waiting raises ERDE by itself, so the others must decay in F1 too."""
    stage = on.validation
    tvt = list(by_chunk(stage, "TVT-NB", 0.6).values())
    yield beats_guessing(stage, "TVT-NB", *tvt)
    yield varies_little(stage, "The range of TVT-NB's validation ERDE50 over the chunks", tvt, "erde50")
    for rival, threshold in {"BoW-NB": 0.8, "CSA-RF": 0.6}.items():
        first, *later = by_chunk(stage, rival, threshold).values()
        for measure in ("erde50", "f1"):
            leads = pd.concat([lead(first, other, measure) for other in later], axis="columns", ignore_index=True)
            text = f"The lead of {rival}'s chunk 1 over its best later chunk in validation {NAMES[measure]}"
            yield part(text, stage.interval(leads))


def tvt_is_robust(on: Evidence) -> Iterator[Part]:
    """Table 6: two classifiers by five thresholds, on test."""
    policies = [FirstAlert(threshold, certain=on.certain) for threshold in THRESHOLDS]
    grid = [on.test.measures(system, policy) for system in ("TVT-NB", "TVT-RF") for policy in policies]
    yield beats_guessing(on.test, "TVT", *grid)
    for measure in ("erde50", "erde5"):
        yield varies_little(on.test, f"The range of TVT's test {NAMES[measure]} over ten settings", grid, measure)


def characters_beat_words(on: Evidence) -> Iterator[Part]:
    """The conclusions name no measure. F1 is the overall one that both Figure 1 and Table 1 report."""
    words, characters = (on.test.measures(system, FIRST_POSITIVE) for system in ("LyRA", "LyRB"))
    yield part("LyRB's lead over LyRA in test F1", on.test.interval(lead(characters, words, "f1")))
    yield beats_guessing(on.test, "LyRB", characters)


def joining_helps_only_early(on: Evidence) -> Iterator[Part]:
    """The conclusions, which add words to the character graphs. We take the first five chunks as the early ones."""
    early = [AtChunk(chunk, 0.5) for chunk in range(1, 6)]
    joined, characters = (on.test.pooled([system], early) for system in ("LyRC", "LyRB"))
    more_found = on.test.interval(lead(joined, characters, "recall"))
    yield part("LyRC's lead over LyRB in test recall at chunks 1 to 5", more_found)
    yield beats_guessing(on.test, "LyRC", joined)
    joined, characters = (on.test.measures(system, FIRST_POSITIVE) for system in ("LyRC", "LyRB"))
    yield part("LyRC's lead over LyRB in test F1", on.test.interval(lead(joined, characters, "f1")), "below", NO_HELP)


def precision_dips_and_recovers(on: Evidence) -> Iterator[Part]:
    """Figure 1, on test, with the alerts of LyRA to LyRD pooled. A precision is good if it beats guessing."""

    def at(*chunks: int) -> pd.DataFrame:
        return on.test.pooled(PAPER_SYSTEMS["graphs"], [AtChunk(chunk, 0.5) for chunk in chunks])

    peak, dip, end = at(3, 4, 5, 6), at(7, 8), at(CHUNKS)
    good = peak["precision"] - peak["share"]
    yield part("Precision at chunks 3 to 6 minus the share of positives", on.test.interval(good))
    yield part("The fall in precision from chunks 3 to 6 to 7 and 8", on.test.interval(lead(peak, dip, "precision")))
    yield part("The rise in precision from chunks 7 and 8 to 10", on.test.interval(lead(end, dip, "precision")))


def lyrd_is_steady_and_best(on: Evidence) -> Iterator[Part]:
    """Figure 1 and Table 1, on test. By "best" the authors mean the lowest ERDE and a better precision."""

    def wobble(system: str) -> pd.Series:
        precisions = [measures["precision"] for measures in by_chunk(on.test, system, 0.5).values()]
        return pd.concat(precisions, axis="columns").std(axis="columns", skipna=False)

    lyrd = on.test.measures("LyRD", FIRST_POSITIVE)
    yield beats_guessing(on.test, "LyRD", lyrd)
    for rival in ("LyRA", "LyRB"):
        text = f"The standard deviation of {rival}'s precision over the chunks minus LyRD's"
        yield part(text, on.test.interval(wobble(rival) - wobble("LyRD")))
    for rival in ("LyRA", "LyRB", "LyRC"):
        theirs = on.test.measures(rival, FIRST_POSITIVE)
        for measure in ("erde50", "erde5", "precision"):
            text = f"LyRD's lead over {rival} in test {NAMES[measure]}"
            yield part(text, on.test.interval(lead(lyrd, theirs, measure)))


CLAIMS: dict[tuple[str, str], Callable[[Evidence], Iterator[Part]]] = {
    ("TVT", "TVT beats CSA and BoW on ERDE5, ERDE50 and F1"): tvt_beats_its_rivals,
    ("TVT", "TVT improves up to chunk 3, and then slowly decays"): tvt_peaks_at_chunk_3,
    ("TVT", "TVT is steady across chunks, while BoW and CSA decay from chunk 1"): tvt_alone_is_steady,
    ("TVT", "TVT's ERDE is robust to the classifier and the threshold"): tvt_is_robust,
    ("graphs", "Character graphs do better than word graphs"): characters_beat_words,
    ("graphs", "Joining the graphs finds more positives early, but does not help in general"): joining_helps_only_early,
    ("graphs", "Graph precision is good at chunks 3 to 6, falls, and recovers"): precision_dips_and_recovers,
    ("graphs", "LyRD's precision is steadier than LyRA's and LyRB's, and LyRD is best"): lyrd_is_steady_and_best,
}


def check_claims(scores: pd.DataFrame, certain: float = Choices.certain, paper: str = "") -> pd.DataFrame:
    """Test the papers' claims.

    Args:
        scores: A table of scores by chunk, with both stages, that holds the `CLAIM_SYSTEMS`. Others are ignored.
        certain: The lowest score that counts as the TVT paper's "p = 1".
        paper: "TVT" or "graphs", to test only that paper's claims. Only its `PAPER_SYSTEMS` are then needed.

    Returns:
        A row for each claim: its `paper`, the `claim`, a `verdict` (holds, fails or cannot tell) and the `evidence`.
    """
    return verdicts_on(claim_parts(scores, certain, paper))


def verdicts_on(parts: pd.DataFrame) -> pd.DataFrame:
    """Return what `check_claims` does, from the `parts` that `claim_parts` gives."""
    papers, rows = {claim: paper for paper, claim in CLAIMS}, []
    for claim, own in parts.rename(columns={"must be": "side"}).groupby("claim", sort=False):
        rows.append((papers[claim], claim, *judge([Part(*row) for row in own[list(Part._fields)].to_numpy()])))
    return pd.DataFrame(rows, columns=["paper", "claim", "verdict", "evidence"])


def claim_parts(scores: pd.DataFrame, certain: float = Choices.certain, paper: str = "") -> pd.DataFrame:
    """Return what lies behind `check_claims`, whose arguments it shares: a row for each part of each claim."""
    one_of("paper", paper, "", *PAPER_SYSTEMS)
    require(scores, "scores", ["system", "by", "stage", "fold", "subject", "group", "label", "delay"])
    needed = PAPER_SYSTEMS.get(paper, CLAIM_SYSTEMS)
    scores = scores[scores["system"].isin(needed)]
    if missing := sorted(set(needed) - set(scores["system"].unique())):
        raise InputError(f"The claims need the scores of {', '.join(missing)} too.")
    if one_protocol(scores) != "chunk":
        raise InputError("The papers' claims are about chunks, but these scores are by writing.")
    evidence = Evidence(Resampled(scores, "validation"), Resampled(scores, "test"), certain)
    rows = [
        {"claim": claim, **own._asdict(), "verdict": own.verdict}
        for (its_paper, claim), parts in CLAIMS.items()
        if paper in ("", its_paper)
        for own in parts(evidence)
    ]
    return pd.DataFrame(rows).rename(columns={"side": "must be"})
