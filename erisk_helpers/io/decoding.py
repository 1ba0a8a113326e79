"""A table's bytes as text."""

import io
import logging
from pathlib import Path

from ..errors import InputError
from .problems import option

# Left to choose among all encodings, a detector mistakes a few accents for those of another alphabet.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def open_text(path: Path, encoding: str | None) -> io.TextIOWrapper:
    data = path.read_bytes()
    if not encoding:
        import chardet

        encoding = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
        if encoding is None:
            raise InputError(f"{path} is not text, or has control characters. If it is text, set {option('encoding')}.")
        if encoding.lower() == "windows-1252" and not data.isascii():
            logging.getLogger(__name__).warning(
                f"{path} is not UTF-8, so it was read as Windows-1252. If it is in another encoding, "
                f"set {option('encoding')}."
            )
    fix = f"Save it as UTF-8, or set {option('encoding')}."
    try:
        data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}, line {line}: the text is not in the encoding {encoding}. {fix}") from None
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252.") from None
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
