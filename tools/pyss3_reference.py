"""Make data/reference/pyss3.json: a made-up corpus, and the confidence values that pyss3 gives it with its defaults.

pip install --no-deps --target FOLDER pyss3==0.6.4 iterative-stratification
PYTHONPATH=FOLDER python tools/pyss3_reference.py
"""

import json
import random
from itertools import product
from pathlib import Path

import pyss3

WORDS = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnr")]


def write(chance: random.Random, label: int, length: int) -> str:
    """Return a text by Zipf's law, in which each class favours some words and never uses some others."""
    weights = [(1 + 5 * (rank % 7 == label)) * (rank % 11 != 5 + label) / (rank + 1) for rank in range(len(WORDS))]
    return " ".join(chance.choices(WORDS, weights, k=length))


def main() -> None:
    chance = random.Random(0)
    train = {side: [write(chance, label, 80) for _ in range(8)] for label, side in enumerate(["negative", "positive"])}
    model = pyss3.SS3()
    model.fit([*train["negative"], *train["positive"]], ["negative"] * 8 + ["positive"] * 8)
    order = [model.get_category_index(side) for side in train]
    texts = [*WORDS, *(write(chance, number % 2, 12) for number in range(10))]
    confidence = {text: [model.classify(text, sort=False)[side] for side in order] for text in texts}
    reference = {"pyss3": pyss3.__version__, "train": train, "confidence": confidence}
    path = Path(__file__).parent.parent / "data/reference/pyss3.json"
    path.write_text(json.dumps(reference, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
