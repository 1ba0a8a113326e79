"""A simulated collection whose truth is known, and the best score that any system could give on it.

Everyone writes about topics that owe nothing to the label. Each subject also has a rate, drawn from its class's Beta
distribution, at which it gives a sign: a marker word, or a writing in alphabetical order. The classes' rates overlap,
so some negatives look positive. Only the signs and the length of a history can tell the classes apart.
"""

from dataclasses import dataclass
from itertools import groupby, product
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import betaln, expit

from .corpus import CHUNKS, ERISK_2017, About, Corpus, Steps, StepScores, Subjects, check_corpus, positions
from .errors import InputError, one_of
from .estimators import Estimator
from .measures import log_odds

SHORTEST, LONGEST = 10, 2000  # eRisk's histories, in writings
WORDS_IN_A_WRITING = 16
TOPICS, COMMON_WORDS, MARKER_WORDS = 20, 50, 40
NEGATIVES_BETA = {"words": (4, 196), "order": (2, 18)}
USUAL_RATE = {"words": 0.02, "order": 0.1}  # their means: 2% of words or 10% of writings are signs

# The language is the same in every simulation. Words are numbered in alphabetical order.
SYLLABLES = [consonant + vowel for consonant in "bdfklmnprstv" for vowel in "aeiou"]
VOCABULARY = pa.array(sorted(map("".join, product(SYLLABLES, repeat=2))))
MARKERS, COMMON, TOPICAL = np.split(
    np.random.default_rng(0).permutation(len(VOCABULARY)), [MARKER_WORDS, MARKER_WORDS + COMMON_WORDS]
)


@dataclass(eq=False)
class Scenario:
    """The parameters of a simulation. `simulate` and `Bayes` both take them by name.

    Args:
        signal: A positive's odds of giving a sign are 1 + `signal` times a negative's, so 0 is no signal.
        when: "steady" throughout a history, "early" in chunks 1 and 2 only, or "late" in chunks 9 and 10 only.
            At other times everyone gives signs at the negatives' mean rate.
        carrier: "words" for marker words, or "order" for writings in alphabetical order, which leaves the
            words themselves as they were.
        shorter: 0 gives both classes the same lengths. At 0.5 the positives' histories are about 60% as long as
            the negatives', as in eRisk 2017.
        longest: The most writings in a history, up to 2,000. The fewest is 10.
        size: The number of subjects, as a multiple of eRisk 2017's 887.
    """

    signal: float = 1.5
    when: str = "steady"
    carrier: str = "words"
    shorter: float = 0.0
    longest: int = 400
    size: float = 1.0

    def __post_init__(self) -> None:
        one_of("when", self.when, "steady", "early", "late")
        one_of("carrier", self.carrier, *NEGATIVES_BETA)
        limits = {"signal": (0, 100), "shorter": (0, 5), "longest": (SHORTEST, LONGEST), "size": (0.1, 10)}
        for name, (lowest, highest) in limits.items():
            if not lowest <= getattr(self, name) <= highest:
                raise InputError(f"{name} must be from {lowest} to {highest:,}, not {getattr(self, name)}.")

    def beta(self, label: int) -> tuple[float, float]:
        """Return the two parameters of the Beta distribution from which a subject with this `label` draws its rate."""
        a, b = NEGATIVES_BETA[self.carrier]
        return a * (1 + self.signal * label), b

    def length_chances(self, label: int) -> np.ndarray:
        """Return the chance of a history of 0, 1, ..., `longest` writings, for a subject with this `label`."""
        lengths = np.arange(SHORTEST, self.longest + 1)
        weights = 1 / lengths ** (1.0 + self.shorter * label)
        return np.append(np.zeros(SHORTEST), weights / weights.sum())

    def window(self, length: int) -> tuple[int, int]:
        """Return after how many writings the signal starts and stops, in a history of this `length`."""
        chunk = length // CHUNKS
        return {"steady": (0, LONGEST), "early": (0, 2 * chunk), "late": (8 * chunk, LONGEST)}[self.when]


def simulate(signal: float = Scenario.signal, seed: int = 0, **parameters: Any) -> Corpus:
    """Return a corpus named "simulated", with eRisk 2017's class counts and split.

    Args:
        signal: The strength of the signal, where 0 is none.
        seed: The same seed and parameters always give the same corpus.
        **parameters: `when`, `carrier`, `shorter`, `longest` and `size`, as `Scenario` describes them.

    >>> len(simulate(signal=2, when="early", longest=20))
    887
    """
    scenario, random = Scenario(signal, **parameters), np.random.default_rng(seed)
    subjects = draw_subjects(scenario, random)
    lengths = subjects["length"].to_numpy()
    author = np.arange(len(subjects)).repeat(lengths)
    words = draw_words(author, random)

    start, stop = np.array([scenario.window(length) for length in lengths])[author].T
    place = positions(lengths)
    in_window = (start <= place) & (place < stop)
    rate = np.where(in_window, subjects["rate"].to_numpy()[author], USUAL_RATE[scenario.carrier])
    if scenario.carrier == "words":
        signs = random.random(words.shape) < rate[:, None]
        words[signs] = random.choice(MARKERS, signs.sum())
    else:
        signs = random.random(len(words)) < rate
        words[signs] = np.sort(words[signs])

    texts = pc.binary_join_element_wise(*map(VOCABULARY.take, words.T), " ")
    writings = pd.DataFrame({"subject": subjects.index[author], "text": texts.to_pandas()})
    about = About(f"Simulated subjects who write invented words, from {scenario} with seed {seed}.")
    return Corpus(subjects, writings, "simulated", about)


def draw_subjects(scenario: Scenario, random: np.random.Generator) -> Subjects:
    """Return each subject's `split`, `label`, `length` and `rate`, shuffled so that an id says nothing."""
    parts = []
    for (split, label), count in ERISK_2017.items():
        count = round(count * scenario.size)
        chances = scenario.length_chances(label)
        lengths = random.choice(len(chances), count, p=chances)
        rates = random.beta(*scenario.beta(label), count)
        parts.append(pd.DataFrame({"split": split, "label": label, "length": lengths, "rate": rates}))
    subjects = pd.concat(parts).sample(frac=1, random_state=random)
    return subjects.set_axis([f"subject{number:04}" for number in range(len(subjects))])


def draw_words(author: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a row of word numbers for each writing, on a topic that its `author` likes. None is a marker."""
    # A topic ranks the common words first, and then the others in an order of its own.
    ranked = np.array([np.append(COMMON, random.permutation(TOPICAL)) for _ in range(TOPICS)])
    tastes = random.dirichlet(np.full(TOPICS, 0.5), author.max() + 1)
    topic = random.multinomial(1, tastes[author]).argmax(axis=1)
    # Ranks that are uniform in their logarithm follow Zipf's law.
    rank = (ranked.shape[1] ** random.random((len(author), WORDS_IN_A_WRITING))).astype(int) - 1
    return ranked[topic[:, None], rank]


class Bayes(Scenario, Estimator):
    """The exact chance that a simulated subject is positive, given what has been read: a ceiling for every system.

    Give it the parameters that `simulate` had, without the seed. It learns only the share of positives in training.
    """

    name, origin = "Bayes", "baseline"
    shareable = True

    def fit(self, train: Corpus) -> Self:
        """Learn the prior from the labels of `train`."""
        check_corpus(train)
        self.prior_ = train.labels.mean()
        return self

    def score(self, corpus: Corpus, by: str = "chunk") -> StepScores:
        """Return the posterior at each row of `corpus.steps(by)`."""
        check_corpus(corpus)
        steps = corpus.steps(by)
        signs = count_signs(corpus.writings["text"], self.carrier)
        if steps.max() > self.longest:
            raise InputError("A history here is too long. Give Bayes the parameters that simulate had.")
        negative, positive = (self._log_likelihood(label, corpus, by, signs) for label in (0, 1))
        return pd.Series(expit(log_odds(self.prior_) + positive - negative), steps.index, name="score")

    def _log_likelihood(self, label: int, corpus: Corpus, by: str, signs: np.ndarray) -> np.ndarray:
        """How much likelier each prefix is under this label than if every sign came at the usual rate.

        The window depends on the history's length, which may be unknown, so add up over the lengths that it may have.
        """
        steps = corpus.steps(by)
        read, first = steps.to_numpy(), corpus.starts_at(steps)
        signs_before = np.append(0, signs.cumsum())
        chances_in_a_writing = WORDS_IN_A_WRITING if self.carrier == "words" else 1
        fewest, most = possible_lengths(steps, by)
        at_least = np.append(self.length_chances(label)[::-1].cumsum()[::-1], 0)
        (a, b), usual = self.beta(label), USUAL_RATE[self.carrier]

        total = np.full(len(read), -np.inf)
        for window, with_this_window in groupby(range(SHORTEST, self.longest + 1), self.window):
            lengths = list(with_this_window)
            low, high = np.maximum(fewest, lengths[0]), np.minimum(most, lengths[-1])
            rows = low <= high
            start, stop = (first[rows] + np.minimum(read[rows], edge) for edge in window)
            hits = signs_before[stop] - signs_before[start]
            misses = (stop - start) * chances_in_a_writing - hits
            at_own_rate = betaln(a + hits, b + misses) - betaln(a, b)
            at_usual_rate = hits * np.log(usual) + misses * np.log(1 - usual)
            of_lengths = np.log(at_least[low[rows]] - at_least[high[rows] + 1])
            total[rows] = np.logaddexp(total[rows], of_lengths + at_own_rate - at_usual_rate)
        return total


def possible_lengths(steps: Steps, by: str) -> np.ndarray:
    """Return the fewest and the most writings that a history may have, for all that is known at each of its `steps`.

    Writing by writing, it is only known to be as long as what has been read. A chunk's size gives a tenth of it.
    """
    read, step = steps.to_numpy(), steps.index.get_level_values("step")
    if by == "writing":
        return np.array([read, np.full_like(read, LONGEST)])
    fewest = read // step * CHUNKS
    return np.where(step == CHUNKS, read, [fewest, fewest + CHUNKS - 1])


def count_signs(texts: pd.Series, carrier: str) -> np.ndarray:
    """Return the number of signs in each of the `texts`: its marker words, or 1 if it is in alphabetical order."""
    split = pc.split_pattern(pa.array(texts), " ")
    numbers = pc.index_in(pc.list_flatten(split), VOCABULARY)
    if numbers.null_count or len(numbers) != len(texts) * WORDS_IN_A_WRITING:
        raise InputError("Bayes can score only a simulated corpus.")
    words = np.asarray(numbers).reshape(-1, WORDS_IN_A_WRITING)
    if carrier == "words":
        return np.isin(words, MARKERS).sum(axis=1)
    # Sixteen words fall in order by chance too seldom to matter.
    return np.diff(words).min(axis=1) >= 0
