"""A progress bar in plain text. A widget would reopen as an error, and can hang a batch run."""

import sys
from collections.abc import Iterable

from tqdm import tqdm


def progress(items: Iterable, label: str, total: int | None = None) -> Iterable:
    """Yield the `items` under a bar that clears itself. Nothing is drawn where no one is watching."""
    in_notebook = "ipykernel" in sys.modules
    stream = sys.stdout if in_notebook else sys.stderr  # JupyterLab paints stderr red
    if in_notebook or stream.isatty():  # tqdm itself obeys TQDM_DISABLE
        return tqdm(items, label, total, leave=False, file=stream, ncols=80, delay=0.5)
    return items
