"""A run folder on disk: a manifest, and Parquet files that each carry a note of what they hold."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from ..checks import InputError
from ..io.writing import write_atomically
from . import old_formats

FORMAT = 3
NOTE = b"erisk"
IGNORE_NOTE = "# A run of the eRisk workbook. It pairs subject ids with labels, so git ignores it."
PRIVATE = "*.parquet\n/official/\n/manifest.json"


def check_name(name: object) -> str:
    """Return the `name` of a system, table or sweep, if it can name a file on any operating system."""
    if not isinstance(name, str) or not re.fullmatch(r"\w([\w .,+=()-]{0,80}[\w+)])?", name):
        raise InputError(f"{name!r} cannot name a file. Use letters, digits, blanks and . , + = ( ) - _ only.")
    return name


class RunFolder:
    """The folder at `path`. A stored table goes by a name such as "scores/TVT-NB"."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file, and a run needs a folder.")
        self.path = path
        self._lock = FileLock(path / ".lock", is_singleton=True)
        self.stamp = self.manifest.get("stamp")  # of the corpus, split and seed; None until a run is started

    @classmethod
    def existing(cls, path: Path) -> "RunFolder":
        """Return the folder at `path`, which must hold a run."""
        folder = cls(path)
        if not folder.stamp:
            raise InputError(f"There is no run in {path}. Run notebook 01 first, or `erisk run`.")
        return folder

    @property
    def manifest(self) -> dict[str, Any]:
        """The manifest as it is now."""
        path = self.path / "manifest.json"
        try:
            with self.reading():
                manifest = json.loads(path.read_bytes()) if path.exists() else {"format": FORMAT}
            version = manifest["format"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged, or is not the manifest of a run.") from None
        if version not in range(1, FORMAT + 1):
            raise InputError(f"{self.path} has format {version}. Upgrade the workbook, which reads up to {FORMAT}.")
        return old_formats.manifest(manifest) if version == 1 else manifest

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other notebooks from writing, until the block ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        with self._lock:
            yield

    def reading(self) -> AbstractContextManager:
        """Keep files from being replaced while we read them, which Windows forbids. A read-only folder needs no lock."""
        is_ours = (self.path / "manifest.json").exists() and os.access(self.path, os.W_OK)
        return self._lock if is_ours else nullcontext()

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """Yield the manifest, to change in place. It is written when the block ends."""
        with self.locked():
            self._keep_from_git()
            manifest = self.manifest
            yield manifest
            text = json.dumps(manifest | {"format": FORMAT}, indent=1, sort_keys=True) + "\n"
            write_atomically(self.path / "manifest.json", text, private=True)

    def file(self, name: str) -> Path:
        """Return the file of the table with this `name`."""
        return self.path / f"{name}.parquet"

    def names(self, subfolder: str) -> list[str]:
        """Return the names of the tables in a `subfolder`, without it."""
        return sorted(path.stem for path in (self.path / subfolder).glob("[!.]*.parquet"))

    def save(self, name: str, table: pd.DataFrame, **note: Any) -> None:
        """Store a `table` under a `name`, with a `note` in the same file. Only its owner can read it."""
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        metadata = arrow.schema.metadata | {NOTE: json.dumps(note | {"stamp": self.stamp})}
        pq.write_table(arrow.replace_schema_metadata(metadata), sink := pa.BufferOutputStream())
        with self.editing() if self.manifest["format"] < FORMAT else self.locked():
            write_atomically(self.file(name), sink.getvalue().to_pybytes(), private=True)

    def note(self, name: str) -> dict[str, Any]:
        """Return the note of the table with this `name`, in the current format. It is empty if there is no table."""
        if not self.file(name).exists():
            return {}
        try:
            with self.reading():
                note = json.loads(pq.read_schema(self.file(name)).metadata[NOTE])
        except (pa.ArrowException, KeyError, TypeError, ValueError):
            raise InputError(f"{self.file(name)} is damaged. Delete it, and rerun the notebook that made it.") from None
        if note["stamp"] not in (self.stamp, None):
            raise InputError(f"{self.file(name)} comes from another corpus, split or seed. Remove it.")
        return old_formats.note(self, name, note) if "sources" in note else note

    def load(self, name: str, **only: str) -> pd.DataFrame:
        """Return the table with this `name`, or `only` its rows that have some values."""
        if not self.note(name):
            raise InputError(f"{self.file(name)} is missing. Run the workbook again to rewrite it.")
        with self.reading(), pq.ParquetFile(self.file(name)) as file:
            table = file.read()
        for column, value in only.items():
            table = table.filter(pc.equal(table[column], value))
        return old_formats.table(name, table.to_pandas())

    def _keep_from_git(self) -> None:
        """A folder that also holds the user's own files gets rules for ours alone."""
        file = self.path / ".gitignore"
        rules = file.read_bytes() if file.exists() else b""
        if IGNORE_NOTE.encode() not in rules:
            ours_alone = not rules and not any(self.path.glob("[!.]*"))
            added = f"\n{IGNORE_NOTE}\n{'*' if ours_alone else PRIVATE}\n"
            write_atomically(file, rules + added.encode())
