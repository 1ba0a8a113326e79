"""What each `erisk` command does. Imports sit inside the functions, so that the quick ones start at once."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..io import paths

if TYPE_CHECKING:
    from ..run import Run

READING = ["test_corpus", "positive", "columns", "date_order", "encoding"]


def run(args: Namespace) -> None:
    from .parameters import check_parameters, find_notebooks

    flags = {"corpus": args.corpus, "run_dir": args.out} | {name: getattr(args, name) for name in READING}
    given = dict(args.parameter) | {name: value for name, value in flags.items() if value}
    corpus, run_dir = given.pop("corpus", ""), given.pop("run_dir", "")
    out = paths.run_folder(corpus, str(Path(run_dir).expanduser().absolute()) if run_dir else "")
    if args.redraw:
        if given or args.only:
            raise InputError("--redraw rebuilds all that is stored, so it takes no parameters and no --only.")
        return redraw(out, args.style)
    if args.style:
        raise InputError("--style goes with --redraw.")
    notebooks = find_notebooks(args.notebooks, args.only)
    parameters = check_parameters(given, notebooks, find_notebooks(args.notebooks))
    for name, path in {"corpus": corpus, "test_corpus": given.get("test_corpus", "")}.items():
        if path and not paths.find(path).exists():
            raise InputError(f"{path} does not exist.")
        parameters[name] = path and str(paths.find(path))
    if not (out / "manifest.json").exists() and any(out.glob("[!.]*")):
        raise InputError(f"{out} holds files that are not a run's. Name a new or empty folder.")

    from ..io.run_folder import RunFolder
    from .execute import run_notebooks
    from .report import write_report

    with RunFolder(out).editing():
        pass
    run_notebooks(notebooks, parameters | {"run_dir": str(out)}, RunFolder(out))
    print(f"Done. Open {write_report(RunFolder(out))}")
    return None


def stored_run(folder: Path) -> "Run":
    from ..io.run_folder import RunFolder
    from ..run import Run

    return Run("05", run_dir=str(folder.absolute()), seed=RunFolder.existing(folder).manifest["seed"])


def redraw(out: Path, style: Path | None) -> None:
    from ..exhibits import draw
    from ..leaderboard import publish
    from ..parallel import progress
    from .report import write_report

    try:
        if style:
            style.read_text(encoding="utf-8")
    except UnicodeError:
        raise InputError(f"{style} is not a Matplotlib style file in UTF-8.") from None
    stored = stored_run(out)
    if stored.folder.file("decisions/chosen").exists():
        publish(stored)
    for name in progress(stored.folder.names("exhibits"), "Drawing"):
        draw(stored.folder, name, style)
    print(f"Redrawn. Open {write_report(stored.folder)}")


def check(args: Namespace) -> int:
    from ..io.describe import describe
    from ..io.loading import load_corpus
    from ..splits import make_splits

    options: dict[str, Any] = {name.removesuffix("_corpus"): getattr(args, name) for name in READING}
    corpus = load_corpus(args.path, **options)
    found = describe(corpus)
    try:
        make_splits(corpus.subjects, seed=0)
    except InputError as error:
        found["notes"].append(f"It loads, but `erisk run` will refuse it. {error}")
    if args.json:
        print(json.dumps(found, indent=1))
        return 0
    print("{name}: {subjects:,} subjects, {positives:,} positive, {writings:,} writings".format(**found))
    for row in found["by_split"]:
        side = "positive" if row["label"] else "negative"
        print(f"  {row['split'] or 'all':<6}{side:<9}{row['subjects']:>7,} subjects{row['writings']:>11,} writings")
    print(*found["notes"], sep="\n", end="\n" * bool(found["notes"]))
    return 0


def score(args: Namespace) -> None:
    import numpy as np

    from ..io.decision_files import read_counts, read_decisions, read_truth
    from ..measures import measure, official_delay, timeliness

    truth, counts = read_truth(args.truth), read_counts(args.counts)
    if missing := [subject for subject in truth if subject not in counts]:
        raise InputError(f"{args.counts} has no count for {len(missing)} subjects: {', '.join(missing[:10])}.")
    _, decisions = read_decisions(args.folder, list(truth))
    label, writings, alert, chunk = np.array([(truth[s], counts[s], *decisions[s]) for s in truth]).T
    delay = official_delay(writings, chunk)
    found = measure(label, alert, delay) | {name: row.item() for name, row in timeliness(label, alert, delay).items()}
    totals = {"subjects": len(label), "positives": int(label.sum()), "alerts": int(alert.sum())}
    if args.json:
        print(
            json.dumps({name: None if np.isnan(value) else value for name, value in found.items()} | totals, indent=1)
        )
    else:
        print(*(f"{name:<10}{value:>10.4f}" for name, value in found.items()), sep="\n")
        print(*(f"{name:<10}{value:>10}" for name, value in totals.items()), sep="\n")


def export(args: Namespace) -> None:
    from ..official import export_decisions

    export_decisions(stored_run(args.run), args.system, args.folder, args.policy, args.chunk, args.threshold)
    print(f"Wrote ten decision files, the labels and the counts to {args.folder}")


def import_(args: Namespace) -> None:
    from ..leaderboard import publish
    from ..official import import_decisions
    from .report import write_report

    stored = stored_run(args.run)
    import_decisions(stored, args.folder, args.name)
    print(publish(stored)[0])
    write_report(stored.folder)


def diff(args: Namespace) -> int:
    from ..io.run_folder import RunFolder
    from .diff import input_differences, number_differences

    folders = RunFolder.existing(args.run_a), RunFolder.existing(args.run_b)
    inputs, numbers = input_differences(*folders), number_differences(*folders)
    for what, lines in {"inputs": inputs, "numbers": numbers}.items():
        print(f"These {what} differ:" if lines else f"The {what} are the same.", *lines, sep="\n  ")
    return int(bool(numbers))


def init(args: Namespace) -> None:
    from ..io.files import write_atomically
    from .parameters import find_notebooks

    for source in find_notebooks(paths.shipped("notebooks")):
        target = args.folder / source.name
        if not target.exists():
            write_atomically(target, source.read_bytes())
        elif target.read_bytes() != source.read_bytes():
            print(f"Kept your own {target}", file=sys.stderr)
    print(f"The notebooks are in {args.folder}. Open them with: jupyter lab {args.folder}")
