"""`erisk run`: run the notebooks into a folder, or draw its tables and figures again."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..checks import InputError
from ..io import paths
from ..run import location
from ..run.folder import RunFolder
from .commands import READING
from .kernels import Kernels
from .notebooks import check_parameters, declared, find_notebooks, needs, starts_run


def run(args: Namespace) -> None:
    """Do what the `args` of `erisk run` say."""
    flags = {"corpus": args.corpus, "run_dir": args.out} | {name: getattr(args, name) for name in READING}
    given = dict(args.parameter) | {name: value for name, value in flags.items() if value}
    corpus, run_dir = given.pop("corpus", ""), given.pop("run_dir", "")
    run_dir = run_dir and str(Path(run_dir).expanduser().absolute())
    if args.redraw:
        if given or args.only:
            raise InputError("--redraw rebuilds all that is stored, so it takes no parameters and no --only.")
        return redraw(RunFolder.existing(location.folder_to_open(corpus, run_dir, None)), args.style)
    if args.style:
        raise InputError("--style goes with --redraw.")

    everything, wanted = find_notebooks(args.notebooks), find_notebooks(args.notebooks, args.only)
    parameters = check_parameters(given, wanted, everything) | ({"corpus": corpus} if corpus else {})
    for name in {"corpus", "test_corpus", "labels"} & parameters.keys():
        parameters[name] = checked_source(parameters[name], may_be_a_name=name != "labels")
    folder = RunFolder(folder_for(run_dir, parameters, wanted))
    if not (folder.path / "manifest.json").exists() and any(folder.path.glob("[!.]*")):
        raise InputError(f"{folder.path} holds files that are not a run's. Name a new or empty folder.")
    with alone_in(folder), closing(Kernels(folder.path)) as kernels:
        from ..run.gallery import retire_outdated
        from .schedule import Schedule  # the kernels do their imports meanwhile

        with folder.editing():
            order = {path: before & set(wanted) for path, before in needs(everything).items() if path in wanted}
        Schedule(order, parameters | {"run_dir": str(folder.path)}, folder).run(kernels)
        retire_outdated(RunFolder(folder.path), {path.name[:2] for path in wanted})
        if not run_dir and any(map(starts_run, wanted)):
            location.make_current(folder.path)
        print(f"Done. Open {report(RunFolder(folder.path))}")
    return None


def checked_source(source: str, may_be_a_name: bool) -> str:
    """Return a `source` as a path that means the same in every kernel, if it is not empty or the name of a corpus."""
    if source and paths.on_disk(paths.find(source)):
        return str(paths.find(source))
    if source and not (may_be_a_name and source in paths.NAMED_CORPORA):
        names = f" The corpora that go by name are {', '.join(paths.NAMED_CORPORA)}."
        raise InputError(f"{source} does not exist.{names * may_be_a_name}")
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


def redraw(folder: RunFolder, style: Path | None) -> None:
    """Rebuild the tables, figures and report of the run in a `folder`, in another `style` if one is given."""
    from ..corpus import PROTOCOLS
    from ..run import gallery
    from ..run.leaderboard import LEADERBOARDS, publish
    from ..run.ledger import Ledger
    from ..run.run import Run

    try:
        if style:
            style.read_text(encoding="utf-8")
    except UnicodeError:
        raise InputError(f"{style} is not a Matplotlib style file in UTF-8.") from None
    with alone_in(folder):
        before, stored = Ledger(folder).all_parts("exhibits"), Run.stored(folder.path)
        for by in PROTOCOLS:
            if LEADERBOARDS[by] in folder.names("exhibits"):
                publish(stored, by, style)
        gallery.retire_outdated(folder, [""])  # such as the tests of an import
        ledger = Ledger(folder)
        for part, record in before.items():
            if ledger.record(part) == record and not ledger.outdated(part).changed:
                gallery.redraw(folder, part.removeprefix("exhibits/"), style)
        print(f"Redrawn. Open {report(folder)}")


def report(folder: RunFolder) -> Path:
    """Write the report of the run in a `folder`, print what is out of date in it, and return its path."""
    from ..run.report import outdated_notice, write_report

    if notice := outdated_notice(folder):
        print(notice)
    return write_report(folder)
