"""Which stored decisions make up a batch, the leaderboard, or a newcomer's rivals."""

from collections.abc import Sequence

from ..baselines import TRIVIAL
from ..checks import known
from .folder import check_name
from .ledger import Ledger, Record, protocol_of, system_of
from .provenance import Provenance
from .stored_decisions import by_protocol, without_superseded


def is_yardstick(part: str, record: Record) -> bool:
    """Return whether a `part` is one that others are measured against, and so cannot be left out."""
    chosen = record["origin"] in ("paper", "baseline") and record["selected_on"] == "validation"
    return chosen or system_of(part) in TRIVIAL


def of_batches(provenance: Provenance, ledger: Ledger, batches: Sequence[str], by: str) -> list[str]:
    """Return the parts of some `batches` `by` one protocol or, with none named, all that the leaderboard has."""
    if not batches:
        parts = by_protocol(ledger, by)
        if not parts:
            raise provenance.missing(f"decisions by {by} to compare")
        return [part for part in parts if is_yardstick(part, parts[part]) or not ledger.outdated(part).changed]
    found: list[str] = []
    for batch in batches:
        parts = ledger.parts(f"decisions/{check_name(batch)}")
        own = without_superseded(ledger, {part: parts[part] for part in parts if protocol_of(part) == by})
        if not own:
            raise provenance.missing(f"decisions called '{batch}' by {by}")
        found += list(own)
    return found


def of_system(ledger: Ledger, name: str, by: str) -> list[str]:
    """Return all the parts `by` one protocol of the system with this `name`."""
    parts = by_protocol(ledger, by)
    known(f"system with decisions by {by} called", name, map(system_of, parts))
    return [part for part in parts if system_of(part) == name]


def of_rivals(provenance: Provenance, ledger: Ledger, names: Sequence[str], by: str) -> list[str]:
    """Return the parts `by` one protocol of the yardsticks, and of the systems with these `names`."""
    parts = by_protocol(ledger, by)
    yardsticks = [part for part in parts if is_yardstick(part, parts[part])]
    if not yardsticks:
        raise provenance.missing(f"decisions by {by} to compare with")
    others = [name for name in names if name not in map(system_of, yardsticks)]
    return yardsticks + [part for name in others for part in of_system(ledger, name, by)]


def left_out(ledger: Ledger, by: str) -> list[str]:
    """Return the outdated parts `by` one protocol that would otherwise be on the leaderboard."""
    parts = by_protocol(ledger, by)
    return [part for part in parts if parts[part]["selected_on"] != "test" and ledger.outdated(part).changed]
