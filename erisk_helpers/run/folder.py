"""A run folder on disk: a manifest, and Parquet files that each carry a note of what they hold."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock

from ..errors import InputError
from ..io.writing import keep_from_git, write_atomically
from . import old_formats

Records = dict[str, dict]  # of parts, by their names

FORMAT = 3
NOTE = b"erisk"
IGNORE_NOTE = "# A run of the eRisk workbook. It pairs subject ids with labels, so git ignores it.\n"
LOCKS: dict[Path, BaseFileLock] = {}
PRIVATE = "*.parquet\n/official/\n/manifest.json"
DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\..*)?"  # on Windows, whatever the extension
BINDING = ("seed", "fingerprint", "dates", "stamp")  # what tells one run from another


def check_name(name: object) -> str:
    """Return the `name` of a system, table or sweep, if it can name a file on any operating system."""
    if not isinstance(name, str) or not re.fullmatch(r"\w([\w .,+=()-]{0,80}[\w+)])?", name):
        raise InputError(f"{name!r} cannot name a file. Use letters, digits, blanks and . , + = ( ) - _ only.")
    if re.fullmatch(DEVICE, name):
        raise InputError(f"{name!r} cannot name a file, since Windows keeps that name for a device. Use another.")
    return name


def lock_of(path: Path) -> BaseFileLock:
    """Return the lock of the run at `path`. A sweep shares its run's, since each is read while the other is written."""
    while path.parent.name == "sweeps" and (path.parents[1] / "manifest.json").exists():
        path = path.parents[1]
    path = path.resolve()
    return LOCKS.get(path) or LOCKS.setdefault(path, FileLock(path / ".lock"))


class RunFolder:
    """The folder at `path`. A stored table goes by a name such as "scores/TVT-NB"."""

    def __init__(self, path: Path) -> None:
        if path.is_file():
            raise InputError(f"{path} is a file, and a run needs a folder.")
        self.path = path
        self._lock = lock_of(path)
        self.stamp = self.manifest.get("stamp")  # of the corpus, split and seed; None until a run is started

    @staticmethod
    def existing(path: Path | str) -> "RunFolder":
        """Return the folder at `path`, which must hold a run."""
        folder = RunFolder(Path(path).expanduser().absolute())
        if not folder.stamp:
            raise InputError(f"There is no run in {path}. Run notebook 01 first, or `erisk run`.")
        return folder

    @property
    def manifest(self) -> dict:
        """The manifest as it is now."""
        path = self.path / "manifest.json"
        try:
            with self.locked():
                manifest = json.loads(path.read_bytes()) if path.exists() else {"format": FORMAT}
            version = manifest["format"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged, or is not the manifest of a run.") from None
        if version not in range(1, FORMAT + 1):
            raise InputError(f"{self.path} has format {version}. Upgrade the workbook, which reads up to {FORMAT}.")
        return old_formats.manifest(manifest) if version == 1 else manifest

    def differences(self, **wanted: Any) -> list[str]:
        """Return the `BINDING` values in which this run is not the one `wanted`. What either leaves open is alike."""
        bound = self.manifest
        bound |= bound.get("corpus", {})
        return [key for key in BINDING if key in bound and wanted.get(key) not in (None, "", bound[key])]

    def locked(self) -> AbstractContextManager:
        """Keep other notebooks out until the block ends. Windows cannot replace a file that is being read.

        A folder that is read-only, or is not a run's, gets no lock. Nor does a second run while the first is locked,
        since two notebooks that each held one and wanted the other would wait for ever.
        """
        is_ours = (self.path / "manifest.json").exists() and os.access(self.path, os.W_OK)
        holds_another = any(lock.is_locked and lock is not self._lock for lock in list(LOCKS.values()))
        return self._lock if is_ours and not holds_another else nullcontext()

    @contextmanager
    def editing(self) -> Iterator[dict]:
        """Yield the manifest, to change in place. It is written in the current format when the block ends."""
        with self._lock:
            # A folder that may also hold the user's own files gets rules for ours alone.
            is_new = not any(self.path.glob("[!.]*")) and not (self.path / ".gitignore").exists()
            keep_from_git(self.path, IGNORE_NOTE + ("*" if is_new else PRIVATE))
            manifest = self.manifest | {"format": FORMAT}
            yield manifest
            text = json.dumps(manifest, indent=1, sort_keys=True) + "\n"
            write_atomically(self.path / "manifest.json", text, private=True)

    def file(self, name: str) -> Path:
        """Return the file of the table with this `name`."""
        return self.path / f"{name}.parquet"

    def place(self, subfolder: str, name: str) -> str:
        """Return "<subfolder>/<name>", if nothing there has that `name` in other capitals."""
        taken = {path.name.removesuffix(".parquet") for path in (self.path / subfolder).glob("*")}
        if check_name(name) not in taken and name.casefold() in map(str.casefold, taken):
            raise InputError(f"{name!r} is taken in other capitals, which Windows and macOS ignore. Use another name.")
        return f"{subfolder}/{name}"

    def names(self, subfolder: str) -> list[str]:
        """Return the names of the tables in a `subfolder`, without it."""
        return sorted(path.stem for path in (self.path / subfolder).glob("[!.]*.parquet"))

    def save(self, name: str, table: pd.DataFrame, **note: Any) -> None:
        """Store a `table` under a `name`, with a `note` in the same file. Only its owner can read it."""
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        metadata = arrow.schema.metadata | {NOTE: json.dumps(note | {"stamp": self.stamp})}
        pq.write_table(arrow.replace_schema_metadata(metadata), sink := pa.BufferOutputStream())
        with self.editing():
            write_atomically(self.file(name), sink.getvalue().to_pybytes(), private=True)

    def note(self, name: str) -> dict:
        """Return the note of the table with this `name`. It is empty if there is no table."""
        file = self.file(name)
        try:
            stat = file.stat()
            note = read_note(self.path, file, stat.st_ino, stat.st_size, stat.st_mtime_ns)
        except FileNotFoundError:
            return {}
        except (pa.ArrowException, KeyError, TypeError, ValueError):
            raise InputError(f"{file} is damaged. Delete it, and rerun the notebook that made it.") from None
        self.stamp = self.stamp or self.manifest.get("stamp")  # another notebook may have started the run since
        if note["stamp"] not in (self.stamp, None):
            raise InputError(f"{file} comes from another corpus, split or seed. Remove it.")
        return note

    def parts(self, name: str) -> Records:
        """Return the record of each part of the table with this `name`, as `staleness` describes them."""
        note = self.note(name)
        if "sources" in note and "parts" not in note:  # format 1, which is slow, so the cached note keeps the answer
            note["parts"] = old_formats.parts(self, name, note)
        return note.get("parts", {})

    def all_parts(self, subfolder: str) -> Records:
        """Return the record of each part of each table in a `subfolder`."""
        records: Records = {}
        for name in self.names(subfolder):
            records |= self.parts(f"{subfolder}/{name}")
        return records

    def notebooks(self) -> set[str]:
        """Return the numbers of the notebooks that have stored a table or a figure here."""
        return {record["notebook"] for record in self.all_parts("exhibits").values()}

    def load(self, name: str) -> pd.DataFrame:
        """Return the table with this `name`."""
        self.note(name)  # which refuses a file that is damaged, or is another run's
        with self.locked(), pq.ParquetFile(self.file(name)) as file:
            return old_formats.table(name, file.read().to_pandas())


@lru_cache(maxsize=4096)
def read_note(folder: Path, file: Path, *state: int) -> dict:
    """Return the note in a `file` of a `folder`. Every cell checks many, so each is read once for each `state`."""
    with RunFolder(folder).locked():
        return json.loads(pq.read_schema(file).metadata[NOTE])
