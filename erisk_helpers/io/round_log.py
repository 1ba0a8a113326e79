"""A private log of the rounds that a Stream has answered, from which another can go on."""

import json
import os
from pathlib import Path

import pandas as pd

from ..checks import InputError

COLUMNS = {"subject": "str", "date": "datetime64[us]", "text": "str", "score": float, "alert": bool}


class RoundLog:
    """A file at `path` with a line of JSON for each round, below one that says whose it is: the `owner`."""

    def __init__(self, path: Path, owner: str) -> None:
        self.path = path
        self.header = json.dumps({"erisk stream log": 1, "system and policy": owner}).encode() + b"\n"
        self.size = 0  # of its whole lines

    def read(self) -> list[pd.DataFrame]:
        """Return the rounds so far. One that a kill cut short was never answered, so the server will send it again."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not self.header.startswith(content[: len(self.header)]):
            raise InputError(f"{self.path} is not the log of this system and policy. Give each Stream its own file.")
        self.size, rounds = content.rfind(b"\n") + 1, []
        for number, line in enumerate(content[len(self.header) : self.size].splitlines(), 2):
            try:
                rounds.append(pd.DataFrame(json.loads(line)).astype(COLUMNS))
            except (ValueError, KeyError, TypeError):
                raise InputError(f"{self.path}, line {number}: the log is damaged.") from None
        return rounds

    def append(self, round_: pd.DataFrame) -> None:
        """Add a `round_`, and return once it is on disk."""
        columns = round_.assign(date=round_["date"].astype("str").fillna("NaT")).to_dict("list")
        line = self.header * (not self.size) + json.dumps(columns, ensure_ascii=False).encode() + b"\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        self.path.chmod(0o600)
        with self.path.open("r+b") as file:
            file.seek(self.size)
            if b"\n" in file.read():
                raise InputError(f"Another Stream has written to {self.path}. Make this one anew, to go on from there.")
            file.truncate(file.seek(self.size))
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self.size += len(line)
