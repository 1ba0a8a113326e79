"""Write files so that a killed run or a full disk cannot leave them half done, and keep private ones out of git."""

import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import InputError

WAITS = (0.01, 0.05, 0.2, 0.5, 1)  # seconds


def write_atomically(path: Path, content: bytes | str, private: bool = False) -> None:
    """Put `content` in the file at `path`, whole or not at all. A `private` file is for its owner's eyes only."""
    write_together({path: content}, private)


def write_together(files: Mapping[Path, bytes | str], private: bool = False) -> None:
    """Write some `files`, and replace none of the old ones until all of the new are on the disk."""
    unfinished = {
        path: path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.unfinished") for path in files
    }
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished[path].touch(0o600 if private else 0o666)
            unfinished[path].write_bytes(content.encode() if isinstance(content, str) else content)
        for path, new in unfinished.items():
            replace(new, path)
    except PermissionError:
        raise InputError(f"{path} cannot be written. If it is open in a program such as Excel, close it.") from None
    finally:
        for new in unfinished.values():
            new.unlink(missing_ok=True)


def replace(new: Path, old: Path) -> Path:
    """Move a `new` file over an `old` one. Windows refuses while anything has either open, as a virus scanner may."""
    for wait in WAITS:
        with suppress(PermissionError):
            return new.replace(old)
        time.sleep(wait)
    return new.replace(old)


def keep_from_git(folder: Path, rules: str) -> None:
    """Add some `rules` to the .gitignore of a `folder`, unless it has them."""
    file = folder / ".gitignore"
    before = file.read_bytes() if file.exists() else b""
    if rules.encode() not in before.replace(b"\r", b""):
        write_atomically(file, before + f"\n{rules}\n".encode())
