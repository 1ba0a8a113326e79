"""The options of `load_corpus`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from ..corpus import About
from ..errors import InputError
from .table.columns import ROLES
from .text import keyword, normalise

Tables = tuple[pd.DataFrame, pd.DataFrame]  # what a reader returns: subjects, and their writings


@dataclass
class Options:
    """The settings of one `load_corpus`. The last three fields are for what the readers notice."""

    exclude: set[str]
    positive: str
    columns: Mapping[str, str]
    date_order: str
    encoding: str | None
    labelled: bool
    own_labels: bool  # false if the labels come from elsewhere, or are not wanted
    side: str | None  # "train" or "test", if the whole source is for one of them
    about: About
    seen: set[str]  # every id that they met
    tables: dict[str, pd.Index]  # a sentence on each table's columns, and the headings that were passed over


def parse_ids(ids: str | int | Iterable[str] | None) -> set[str]:
    """Return subjects' `ids`, from a list or from "ID,ID", spelt as the readers spell them."""
    given = str(ids).split(",") if isinstance(ids, str | int | float) else () if ids is None else ids
    return {normalise(str(subject)).strip() for subject in given} - {""}


def parse_columns(columns: Mapping[str, str] | str) -> dict[str, str]:
    """Return the user's heading for each of our columns, from a dict or from "subject=user,text=body"."""
    if isinstance(columns, str):
        pairs = [pair.split("=", 1) for pair in columns.split(",") if pair.strip()]
    else:
        pairs = list(map(list, columns.items()))
    if any(len(pair) != 2 or keyword(pair[0]) not in ROLES for pair in pairs):
        raise InputError(
            f'Set the option columns (--columns) like "subject=user,text=body". Ours are {", ".join(ROLES)}.'
        )
    return {keyword(name): keyword(heading) for name, heading in pairs}
