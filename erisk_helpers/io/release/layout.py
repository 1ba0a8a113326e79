"""What the folders of a release say about the subjects in them: chunk, class, and training or test set."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from ...checks import InputError
from ..problems import option

CHUNK = r"(?<![a-z])chunk[ _-]*(\d+)(?:\.zip)?$"
CLASS = r"(?<![a-z])(pos|neg)(?:itives?|atives?)?(?![a-z])"
SIDE = r"(?<![a-z])(train|test)(?:ing|s|set|data)?(?![a-z])"
TASK = r"(?<![a-z])t(?:ask)?[ _-]?(\d)(?!\d)"


@lru_cache(maxsize=4096)
def said(pattern: str, names: tuple[str, ...]) -> list[str]:
    """Return what each of the folder `names` says, from the outermost, if it has just one word of a `pattern`."""
    words = (set(re.findall(pattern, name.lower())) for name in names)
    return [found.pop() for found in words if len(found) == 1]


def check_one_task(root: Path, folders: set[tuple[str, ...]]) -> None:
    """Refuse `root` if its outermost parts name several tasks, given the `folders` above its subjects' files."""
    depth = len(commonprefix(list(folders))) + 1
    if len({task for names in folders for task in said(TASK, (root.name, *names[:depth]))[:1]}) > 1:
        raise InputError(f"{root} holds several tasks. {how_to_pick(root, folders)}")


def find_split(root: Path, subjects: pd.DataFrame, side: str | None) -> pd.Series | None:
    """Return each subject's split from its `folders`, id and `truth` file. All of `root` may be for one `side`."""
    shared = tuple(commonprefix(list(subjects["folders"])))
    sides = {}
    for subject, names, truth in subjects[["folders", "truth"]].itertuples():
        prefix = re.findall("^(train|test)_", subject)
        words = [*said(SIDE, names[len(shared) :]), *prefix, *said(SIDE, (truth.rpartition("/")[2],))]
        sides[subject] = words[0] if words else None
    split = pd.Series(sides, dtype="str")

    test = subjects[split == "test"]
    homes = {tuple(n for n in names if not said(CHUNK, (n,)) + said(CLASS, (n,))) for names in set(test["folders"])}
    several = len(homes) > 1 and (test["truth"].nunique() > 1 or (test["truth"] == "").any())
    if not several and split.isna().nunique() < 2:
        return split
    if side == "train" or said(SIDE, (root.name, *shared))[-1:] == ["train"]:
        return None  # one edition's test set is the next one's training data
    fault = "the test sets of several tasks or editions" if several else "a split for only some subjects"
    raise InputError(f"{root} holds {fault}. {how_to_pick(root, subjects['folders'])}")


def how_to_pick(root: Path, folders: Iterable[tuple[str, ...]]) -> str:
    """Return a sentence with a command for each part of `root`, given the `folders` above its subjects' files."""
    folders = list(folders)
    depth = len(commonprefix(folders))
    parts = sorted({root.joinpath(*names[: depth + 1]) for names in folders if len(names) > depth})
    commands = "".join(f"\n    erisk run --corpus {shlex.quote(str(part))}" for part in parts)
    return f"Pick one part, in a folder of its own. To test on another, add {option('test_corpus')}.{commands}"
