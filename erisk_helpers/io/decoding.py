"""Bytes as text."""

from pathlib import Path

from ..support.errors import InputError
from .problems import option


def decode(where: Path | str, data: bytes, encoding: str | None = None) -> str:
    """Return `data` as text, in UTF-8 or in `encoding`. Anything else is refused, naming `where` and the line."""
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        fix = f"Save it as UTF-8, or name a table's encoding with {option('encoding')}, as cp1252 or utf-16."
        raise InputError(
            f"{where}, line {line}: the text is not in the encoding {encoding or 'UTF-8'}. {fix}"
        ) from None
