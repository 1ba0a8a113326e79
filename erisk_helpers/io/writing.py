"""Write a file so that a killed run cannot leave it half done."""

import os
import threading
from pathlib import Path

from ..errors import InputError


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
