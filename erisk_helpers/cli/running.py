"""`erisk run`: run the notebooks into a folder, or draw its tables and figures again."""

import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..checks import InputError
from ..io import paths
from ..run import location
from ..run.folder import RunFolder
from .notebooks import check_parameters, declared, find_notebooks, needs, starts_run
from .redraw import finish
from .redraw import redraw as redraw_all
from .schedule import Schedule


def run(out: str, only: str, notebooks: str, style: str, parameter: list, redraw: bool, **flags: str) -> None:
    """Run the notebooks, or `redraw` their figures. The other `flags` are notebook parameters, as each `parameter` is."""
    started, home = time.perf_counter(), Path(notebooks).expanduser() if notebooks else paths.shipped("notebooks")
    given = dict(parameter) | {name: value for name, value in (flags | {"run_dir": out}).items() if value}
    corpus, run_dir = given.pop("corpus", ""), given.pop("run_dir", "")
    run_dir = run_dir and str(Path(run_dir).expanduser().absolute())
    if redraw:
        if given or only:
            raise InputError("--redraw rebuilds all that is stored, so it takes no parameters and no --only.")
        with alone_in(folder := RunFolder.existing(location.folder_to_open(corpus, run_dir, None))):
            redraw_all(folder, home, style and str(Path(style).expanduser().resolve(strict=True)))
            print(f"Redrawn. Open {finish(folder)}")
        return
    if style:
        raise InputError("--style goes with --redraw.")

    everything, wanted = find_notebooks(home), find_notebooks(home, only)
    parameters = check_parameters(given, wanted, everything) | ({"corpus": corpus} if corpus else {})
    command = ["erisk", "run", *(["--only", only] if only else []), *(["--notebooks", home.name] if notebooks else [])]
    for name, value in parameters.items():
        if name in ("corpus", "test_corpus", "labels"):
            parameters[name] = checked_source(value, may_be_a_name=name != "labels")
        # The report shows this command, and no path of this machine.
        command += [
            "-p",
            name,
            Path(str(value)).name if value and paths.on_disk(paths.find(str(value))) else str(value),
        ]
    folder = RunFolder(folder_for(run_dir, parameters, wanted))
    if not (folder.path / "manifest.json").exists() and any(folder.path.glob("[!.]*")):
        raise InputError(f"{folder.path} holds files that are not a run's. Name a new or empty folder.")
    with alone_in(folder):
        with folder.editing():
            order = {path: before & set(wanted) for path, before in needs(everything).items() if path in wanted}
        Schedule(order, parameters | {"run_dir": str(folder.path)}, folder).run()
        if not run_dir and any(map(starts_run, wanted)):
            location.make_current(folder.path)
        made = {
            "date": str(date.today()),
            "version": version("erisk-workbook"),
            "seconds": round(time.perf_counter() - started),
        }
        with folder.editing() as manifest:
            manifest["commands"] = (manifest.get("commands", {}) if only else {}) | {shlex.join(command): made}
        print(f"Done. Open {finish(RunFolder(folder.path), home)}")


def checked_source(source: str, may_be_a_name: bool) -> str:
    """Return a `source` as a path that means the same in every kernel, if it is not empty or the name of a corpus."""
    if source and paths.on_disk(paths.find(source)):
        return str(paths.find(source))
    if source and not (may_be_a_name and source in paths.NAMED_CORPORA):
        names = f" The corpora that go by name are {', '.join(paths.NAMED_CORPORA)}." if may_be_a_name else ""
        raise InputError(f"{source} does not exist.{names}")
    return source


def folder_for(run_dir: str, parameters: dict[str, Any], notebooks: list[Path]) -> Path:
    """Return the folder named as `run_dir`, or else the one that some `notebooks` would use with these `parameters`."""
    first = next(filter(starts_run, notebooks), None)
    values = (declared(first) if first else {}) | parameters
    run_dir, corpus, seed = run_dir or values.get("run_dir", ""), values.get("corpus", ""), values.get("seed")
    if first and not run_dir:
        return location.folder_to_start(corpus, seed or 0)
    return location.folder_to_open(corpus, run_dir, seed)


@contextmanager
def alone_in(folder: RunFolder) -> Iterator[None]:
    """Keep any other `erisk run` out of a `folder`, until the block ends."""
    folder.path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder.path / ".running").acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another `erisk run` is at work in {folder.path}. Wait for it, or name another --out."
        ) from None
    with lock:
        yield
