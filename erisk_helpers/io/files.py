"""Read a file within the limits, and decode it."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from xopen import xopen

from ..checks import InputError
from .limits import check_size
from .problems import option, reading


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """Return what the file at `path` holds, unpacked if it is compressed. Reading stops once it is past a limit."""
    content = io.BytesIO()
    with reading(path, Exception), xopen(path, "rb", threads=0) as file:
        packed = path.stat().st_size
        check_size(path, packed, packed, limit)
        while content.write(file.read(2**22)):
            check_size(path, content.tell(), packed, limit)
    return content.getvalue()


@contextmanager
def decoding(where: Path | str, data: bytes, encoding: str | None = None) -> Iterator[io.TextIOWrapper]:
    """Open `data` as text, in Unicode or in `encoding`. Anything else is refused, naming `where` and the line."""
    try:
        is_open = codecs.lookup(encoding or "utf-16").name in ("utf-16", "utf-32")  # these say nothing of byte order
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data) if is_open else encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252.") from None
    try:
        if text.read(1) != "\ufeff":
            text.seek(0)
        yield text
    except UnicodeError as error:
        # The error holds only the last piece that was read.
        place = text.buffer.tell() - len(getattr(error, "object", b"")) + getattr(error, "start", 0)
        line = data.count(b"\n", 0, place) + 1
        fix = f"Save it as UTF-8, or name a corpus table's encoding with {option('encoding')}, as cp1252."
        raise InputError(f"{where}, line {line}: the text is not in {encoding or 'Unicode'}. {fix}") from None


def decode(where: Path | str, data: bytes) -> str:
    """Return all of `data`, which must be Unicode, as `decoding` reads it."""
    with decoding(where, data) as text:
        return text.read()
