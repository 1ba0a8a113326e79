"""A run folder: a manifest, and Parquet files that each carry the run's stamp and name their sources."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from ..errors import InputError
from .files import write_atomically

FORMAT = 1
NOTE = b"erisk"
IGNORE_ALL = "# A run of the eRisk workbook. It pairs subject ids with labels, so git ignores it.\n*\n"
DRAWN = ["tables/{}.csv", "tables/{}.tex", "figures/{}.pdf", "figures/{}.png"]


def check_name(name: object) -> str:
    """Systems, tables and sweeps name files, on any operating system."""
    if not isinstance(name, str) or not re.fullmatch(r"\w([\w .,+=()-]{0,80}[\w+)])?", name):
        raise InputError(f"{name!r} cannot name a file. Use letters, digits, blanks and . , + = ( ) - _ only.")
    return name


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp = self.manifest.get("stamp")

    @classmethod
    def existing(cls, path: Path) -> "RunFolder":
        folder = cls(path)
        if not folder.stamp:
            raise InputError(f"There is no run in {path}. Run notebook 01 first, or `erisk run`.")
        return folder

    @property
    def manifest(self) -> dict[str, Any]:
        path = self.path / "manifest.json"
        try:
            manifest = json.loads(path.read_bytes()) if path.exists() else {"format": FORMAT}
            version = manifest["format"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged, or is not the manifest of a run.") from None
        if version != FORMAT:
            raise InputError(f"{self.path} has format {version}. Upgrade the workbook, which reads {FORMAT}.")
        return manifest

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """The manifest, to change in place. Two notebooks may be at work on one run."""
        self.path.mkdir(parents=True, exist_ok=True)
        if not any(self.path.iterdir()):
            write_atomically(self.path / ".gitignore", IGNORE_ALL)
        with FileLock(self.path / ".lock"):
            manifest = self.manifest
            yield manifest
            write_atomically(self.path / "manifest.json", json.dumps(manifest, indent=1, sort_keys=True) + "\n")

    def file(self, name: str) -> Path:
        return self.path / f"{name}.parquet"

    def names(self, subfolder: str) -> list[str]:
        return sorted(path.stem for path in (self.path / subfolder).glob("[!.]*.parquet"))

    def save(self, name: str, table: pd.DataFrame, sources: Iterable[str] = (), **note: Any) -> None:
        arrow = pa.Table.from_pandas(table, preserve_index=False)
        note |= {"stamp": self.stamp, "sources": sorted(sources)}
        sink = pa.BufferOutputStream()
        pq.write_table(arrow.replace_schema_metadata(arrow.schema.metadata | {NOTE: json.dumps(note)}), sink)
        write_atomically(self.file(name), sink.getvalue().to_pybytes())

    def note(self, name: str) -> dict[str, Any]:
        """What was saved beside a table. Empty if the file is not ours."""
        try:
            return json.loads(pq.read_schema(self.file(name)).metadata[NOTE])
        except (pa.ArrowException, OSError, KeyError, TypeError):
            return {}

    def load(self, name: str) -> pd.DataFrame:
        note = self.note(name)
        if not note:
            raise InputError(f"{self.file(name)} is missing or damaged. Run the workbook again to rewrite it.")
        if note["stamp"] not in (self.stamp, None):
            raise InputError(f"{self.file(name)} comes from another corpus, split or seed. Remove it.")
        return pq.ParquetFile(self.file(name)).read().to_pandas()

    def drop_derived(self, sources: Iterable[str]) -> None:
        """Remove whatever was computed from these, directly or not, before they are replaced."""
        names = (f"{kind}/{name}" for kind in ("decisions", "exhibits") for name in self.names(kind))
        made_from = {name: set(self.note(name).get("sources", ())) for name in names}
        stale, doomed = set(sources), []
        while found := [name for name, parents in made_from.items() if parents & stale and name not in doomed]:
            stale.update(found)
            doomed += found
        # The most derived go first, so that a kill never leaves a result whose source is gone.
        for name in reversed(doomed):
            (self.path / "report.html").unlink(missing_ok=True)
            if name.startswith("exhibits/"):
                for pattern in DRAWN:
                    (self.path / pattern.format(name.removeprefix("exhibits/"))).unlink(missing_ok=True)
            self.file(name).unlink()
