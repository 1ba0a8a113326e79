"""Start a run: tie a folder to one corpus, split and seed, and keep all others out."""

import hashlib
import platform
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from ..checks import InputError
from ..choices import Choices
from ..corpus import Corpus
from ..folds import Folds
from .folder import RunFolder

LIBRARIES = ["erisk-workbook", "matplotlib", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]


def stamp_of(fingerprint: str, seed: int, folds: Folds) -> str:
    """Return a digest of a corpus's `fingerprint`, a `seed` and the `folds` that it gave."""
    splits = folds.splits.to_csv(lineterminator=";")
    return hashlib.sha256(f"{fingerprint} {seed} {splits}".encode()).hexdigest()[:16]


def identity(corpus: Corpus) -> dict[str, str]:
    """Return what the manifest knows a `corpus` by. Dates matter only to the baseline that reads them."""
    dates = hashlib.sha256(corpus.writings["date"].to_numpy().astype("<i8").tobytes()).hexdigest()[:16]
    return {"name": corpus.name, "fingerprint": corpus.fingerprint, "dates": dates}


def is_same_corpus(bound: dict[str, Any], other: dict[str, Any]) -> bool:
    """Return whether the corpus that a folder is `bound` to has the same content as an `other`."""
    return all(bound[key] == other[key] for key in ("fingerprint", "dates") if key in bound and key in other)


def another_run(folder: RunFolder, what: str, bound: object, given: object) -> InputError:
    """Return the error for a `folder` that is `bound` to another corpus or seed than the one `given`."""
    other = f"not {given}" if bound != given else "and this one differs from it"
    return InputError(
        f"{folder.path} holds a run with {what} {bound}, {other}. To start a new run, which keeps that one, "
        "run notebook 01 with run_dir empty, or give `erisk run` another --out."
    )


def start(folder: RunFolder, folds: Folds, seed: int, corpus: dict[str, Any]) -> None:
    """Stamp a `folder` with some `folds`, their `seed` and the manifest's entry for their `corpus`.

    A folder that has others is refused, and left as it is.
    """
    stamp = stamp_of(corpus["fingerprint"], seed, folds)
    with folder.editing() as manifest:
        if "stamp" in manifest:
            if not is_same_corpus(manifest["corpus"], corpus):
                raise another_run(folder, "corpus", manifest["corpus"]["name"], corpus["name"])
            if manifest["seed"] != seed:
                raise another_run(folder, "seed", manifest["seed"], seed)
            if manifest["stamp"] != stamp:
                raise another_run(folder, "split", manifest["stamp"], stamp)
        folder.stamp = stamp
        folder.save("subjects", folds.subjects.reset_index())
        folder.save("splits", folds.splits)
        manifest["choices"] = asdict(Choices()) | manifest.get("choices", {})
        manifest |= {"stamp": stamp, "seed": int(seed), "corpus": corpus}
        manifest["versions"] = {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
