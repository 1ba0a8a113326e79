"""Corpora to time: real sentences from the default corpus, with the long tail that social media has."""

import numpy as np
import pandas as pd

from erisk_helpers import load_corpus
from erisk_helpers.corpus import ERISK_2017

SHAPES = {  # subjects as a multiple of eRisk 2017's; writings in all; the fewest and most for one subject
    "erisk": (1, 531_000, 10, 2_000),
    "ten-times": (10, 5_310_000, 10, 2_000),
    "many-short": (22.55, 200_000, 3, 30),
    "few-long": (0.06, 531_000, 4_000, 25_000),
}
FOREIGN = ["éàüñçøß", "абвгдежзиклмнопрст", "的一是不了人我在有他这中大来上", "😀😂😢👍🔥💔🙏"]


def rare_terms(random: np.random.Generator, how_many: int) -> np.ndarray:
    """Misspellings and names, URLs, and words in other scripts."""
    letters = "eeettaaooiinnsshhrrdlcumwfgypbvkjxqz"
    terms = []
    for kind, size in zip(random.random(how_many), random.integers(4, 11, how_many), strict=True):
        alphabet = FOREIGN[size % 4] if kind < 0.08 else letters + "0123456789" if kind < 0.2 else letters
        term = "".join(alphabet[i] for i in random.integers(len(alphabet), size=size))
        terms.append(f"https://example.org/{term}" if 0.08 <= kind < 0.2 else term)
    return np.array(terms, dtype=object)


def make_corpus(shape: str, seed: int = 0) -> pd.DataFrame:
    """One row a writing. Positives draw more of their sentences from wartime addresses."""
    scale, writings, fewest, most = SHAPES[shape]
    random, source = np.random.default_rng(seed), load_corpus()
    people = pd.DataFrame(
        [cell for cell, count in sorted(ERISK_2017.items(), reverse=True) for _ in range(max(round(count * scale), 6))],
        columns=["split", "label"],
    )
    people["subject"] = people["split"] + "_subject" + random.permutation(len(people)).astype(str)
    sizes = random.lognormal(0, 1.2, len(people))
    for _ in range(30):
        sizes = (sizes * writings / sizes.sum()).clip(fewest, most)
    table = people.loc[people.index.repeat(sizes.round().astype(int))].reset_index(drop=True)

    lines = source.writings.assign(war=np.repeat(source.labels, source.sizes))
    sentences = lines.assign(text=lines["text"].str.split(r"(?<=[.?!;]) ", regex=True)).explode("text")
    sentences = sentences[sentences["text"].str.len() < 250].sort_values("war")
    peace = int((sentences["war"] == 0).sum())
    leaning = np.repeat(random.beta(2 + people["label"], 10), sizes.round().astype(int))
    at_war = random.random(len(table)) < leaning
    picked = random.integers(np.where(at_war, peace, 0), np.where(at_war, len(sentences), peace))
    tail = rare_terms(random, round(400_000 * (writings / 531_000) ** 0.7))
    extra = tail[(len(tail) * random.random(len(table)) ** 2).astype(int)]
    table["text"] = sentences["text"].to_numpy(dtype=object)[picked] + " " + extra
    table["date"] = pd.Timestamp("2014-01-01") + pd.to_timedelta(table.groupby("subject").cumcount(), unit="h")
    return table
