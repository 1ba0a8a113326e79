"""`erisk run`: run the notebooks into a folder, or draw its tables and figures again."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from ..io import paths
from ..run import location, source
from ..run.folder import RunFolder
from .execute import Schedule
from .notebooks import check_parameters, declared, find_notebooks, needs, starts_run


def run(
    *,
    corpus: str = "",
    out: str = "",
    only: str = "",
    notebooks: str = "",
    parameter: list | None = None,
    redraw: bool = False,
    style: str = "",
    test_corpus: str = "",
    **reading: str,
) -> None:
    """Run the notebooks, or redraw their figures.

    Args:
        corpus: A release, a table, or one of sotu (the default), simulated, committee, senators, negotiations, cssrs.
        out: The run folder. By default, data/runs/<corpus name>.
        only: Run these notebooks only, as in 01-05,09.
        notebooks: A folder of your own copies.
        parameter: Set a notebook parameter.
        redraw: Rebuild tables and figures from stored results.
        style: A Matplotlib style file for --redraw.
        test_corpus: Test on this corpus, and train on all of the other.
    """
    home = Path(notebooks).expanduser().resolve() if notebooks else paths.shipped("notebooks")
    options = dict(reading, corpus=corpus, test_corpus=test_corpus, run_dir=out)
    given = dict(parameter or ()) | {name: value for name, value in options.items() if value}
    corpus, out = given.pop("corpus", ""), given.pop("run_dir", "")
    out = out and str(Path(out).expanduser().absolute())
    if redraw and (given or only) or style and not redraw:
        raise InputError("--style goes with --redraw, which rebuilds all that is stored and takes no -p or --only.")
    if redraw:
        from .redraw import redraw_all

        with alone_in(folder := RunFolder.existing(location.folder_to_open(corpus, out, None))):
            print(f"Redrawn. Open {redraw_all(folder, home, style)}")
    else:
        parameters = check_parameters(given, home, only) | ({"corpus": corpus} if corpus else {})
        print(f"Done. Open {run_notebooks(home, only, parameters, out)}")


def run_notebooks(home: Path, only: str, parameters: dict, out: str) -> Path:
    """Run the notebooks in `home`, or `only` some, with checked `parameters`. Returns the report, which is in `out`."""
    wanted = find_notebooks(home, only)
    for name in parameters.keys() & {"corpus", "test_corpus", "labels"}:
        value = parameters[name]
        if value not in ("", *paths.NAMED_CORPORA) and not paths.on_disk(paths.find(value)):
            raise InputError(f"{value} does not exist. The named corpora are {', '.join(paths.NAMED_CORPORA)}.")
        parameters[name] = source.absolute(value)
    folder = RunFolder(folder_for(out, parameters, wanted))
    if not (folder.path / "manifest.json").exists() and any(folder.path.glob("[!.]*")):
        raise InputError(f"{folder.path} holds files that are not a run's. Name a new or empty folder.")
    with alone_in(folder):
        order = {path: before & set(wanted) for path, before in needs(find_notebooks(home)).items() if path in wanted}
        Schedule(order, parameters | {"run_dir": str(folder.path)}, folder).run()
        if not out and any(map(starts_run, wanted)):
            location.make_current(folder.path)
        from .redraw import finish  # late, so that the first kernel need not wait for it

        return finish(RunFolder(folder.path), home)


def folder_for(out: str, parameters: dict, notebooks: list[Path]) -> Path:
    """Return the folder named as `out`, or else the one that some `notebooks` would use with these `parameters`."""
    first = next(filter(starts_run, notebooks), None)
    values = (declared(first) if first else {}) | parameters
    run_dir, corpus, seed = out or values.get("run_dir", ""), values.get("corpus", ""), values.get("seed")
    if first and not run_dir:
        return location.folder_to_start(corpus, seed or 0)
    return location.folder_to_open(corpus, run_dir, seed)


def alone_in(folder: RunFolder) -> AbstractContextManager:
    """Keep any other `erisk run` out of a `folder`, until the block ends."""
    try:
        return FileLock(folder.path / ".running").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another `erisk run` is at work in {folder.path}. Wait, or name another --out.") from None
