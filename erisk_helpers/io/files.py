"""Read a file within the limits, and write one so that a killed run cannot leave it half done."""

import io
import json
import os
import threading
from pathlib import Path

from xopen import xopen

from ..support.errors import InputError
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


def decode(where: Path | str, data: bytes, encoding: str | None = None) -> str:
    """Return `data` as text, in Unicode or in `encoding`. Anything else is refused, naming `where` and the line."""
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding. Set {option('encoding')} to one, as cp1252.") from None
    except UnicodeError as error:
        line = getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0)) + 1
        fix = f"Save it as UTF-8, or name a table's encoding with {option('encoding')}, as cp1252."
        raise InputError(f"{where}, line {line}: the text is not in {encoding or 'Unicode'}. {fix}") from None


def write_atomically(path: Path, content: bytes | str, private: bool = False) -> None:
    """Put `content` in the file at `path`, whole or not at all. A `private` file is for its owner's eyes only."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.unfinished")
    try:
        unfinished.touch(0o600 if private else 0o666)
        unfinished.write_bytes(content.encode() if isinstance(content, str) else content)
        unfinished.replace(path)
    except PermissionError:
        raise InputError(f"{path} cannot be written. If it is open in a program such as Excel, close it.") from None
    finally:
        unfinished.unlink(missing_ok=True)
