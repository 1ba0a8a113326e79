"""What the user asked of the readers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..corpus import About


@dataclass
class Options:
    """The settings of one `load_corpus`. Readers add to `about` what they noticed, and whom they left out."""

    exclude: frozenset[str] = frozenset()
    positive: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: str | None = None
    encoding: str | None = None
    labelled: bool = True
    own_labels: bool = True  # false if the labels come from elsewhere, or are not wanted
    side: str | None = None  # "train" or "test", if the whole source is for one of them
    about: About = field(default_factory=About)
