"""Keep embeddings, which are slow to make, in a folder that only the user can read. They count as text."""

import hashlib
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from ..display.progress import progress

AT_ONCE = 1_000


def embeddings_folder() -> Path:
    """Return the folder in which embeddings are kept. It is safe to delete."""
    return user_cache_path("erisk-workbook") / "embeddings"


def cached_vectors(texts: list[str], embed: Callable[[list[str]], np.ndarray]) -> np.ndarray:
    """Return a vector for each of the `texts`, calling `embed` only on those that it has never seen."""
    folder = embeddings_folder()
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    # A model is known by what it computes, since a folder's contents can change under one name.
    model = hashlib.sha256(embed(["early risk detection"]).round(4) + 0.0).hexdigest()[:16]
    file = folder / f"{model}.sqlite"
    file.touch(0o600)
    keys = {text: hashlib.sha256(text.encode()).digest() for text in texts}
    with closing(sqlite3.connect(file, timeout=600)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        vectors = dict(database.execute("SELECT * FROM vectors"))
        new = [text for text in keys if keys[text] not in vectors]
        if new:
            print(f"Embeddings are kept in {folder}. Delete it when you may no longer keep the text.", file=sys.stderr)
        for start in progress(range(0, len(new), AT_ONCE), "Embedding"):
            batch = new[start : start + AT_ONCE]
            made = dict(zip(map(keys.get, batch), embed(batch), strict=True))
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", made.items())
            database.commit()
            vectors |= made
    return np.array([np.frombuffer(vectors[keys[text]], np.float32) for text in texts])
