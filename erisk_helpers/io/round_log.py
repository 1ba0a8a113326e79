"""A private log of the rounds that a Stream has answered, from which another can go on."""

import json
import os
from pathlib import Path

import pandas as pd

from ..checks import InputError

COLUMNS = {"subject": "str", "date": "datetime64[us]", "text": "str", "score": float, "alert": bool}


class RoundLog:
    """A file at `path` with a line of JSON for each round, below one that says whose it is: the `owner`."""

    def __init__(self, path: str | Path, owner: str) -> None:
        self.path = Path(path).expanduser()
        self.header = json.dumps({"erisk stream log": 1, "system and policy": owner}).encode() + b"\n"
        self.size = 0  # of its whole lines

    def read(self) -> list[pd.DataFrame]:
        """Return the rounds so far. One that a kill cut short was never answered, so the server will send it again."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not self.header.startswith(content[: len(self.header)]):
            raise InputError(f"{self.path} is not the log of this system and policy. Give each Stream its own file.")
        self.size = content.rfind(b"\n") + 1
        try:
            return [pd.DataFrame(json.loads(line)).astype(COLUMNS) for line in content.split(b"\n")[1:-1]]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"The log {self.path} is damaged.") from None

    def append(self, round_: pd.DataFrame) -> None:
        """Add a `round_`, and return once it is on disk."""
        line = json.dumps(round_.to_dict("list"), ensure_ascii=False, default=str).encode() + b"\n"
        if not self.size:
            line = self.header + line
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        self.path.chmod(0o600)
        with self.path.open("a+b") as file:
            file.seek(self.size)
            if b"\n" in file.read():
                raise InputError(f"Another Stream has written to {self.path}. Make this one anew, to go on from there.")
            file.truncate(self.size)
            file.write(line)
            file.flush()
            os.fsync(file)
        self.size += len(line)
