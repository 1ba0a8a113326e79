"""`erisk predict`: train a named system on a labelled corpus, and write its alerts on new subjects."""

from argparse import Namespace

from ..checks import InputError, known
from ..choices import Choices
from ..corpus import CHUNKS
from ..detector import make_detector
from ..display.text import csv_text, heading
from ..io.decision_files import write_decisions
from ..io.loading import load_corpus
from ..io.options import parse_ids
from ..io.writing import write_atomically
from ..papers import paper_systems
from ..policies import FirstAlert, describe
from ..prediction import predict, train_for_use
from ..splits import check_seed
from ..support.caveats import NO_DIAGNOSIS
from ..systems import fitted_copy
from .commands import reading_options

# The other options are about labels, which only one side has.
FOR_BOTH = ("exclude", "columns", "date_order", "encoding")


def predict_command(args: Namespace) -> None:
    """Do what the `args` of `erisk predict` say."""
    check_seed(args.seed)
    systems = paper_systems(Choices(), args.seed) | {"Detector": make_detector(args.seed)}
    known("system", args.system, systems)
    policy = None if args.threshold is None else FirstAlert(args.threshold)
    if args.out.is_file() or (args.out / "alerts.csv").exists() and not (args.out / "alerts.txt").exists():
        raise InputError(f"{args.out} is a file, or holds an alerts.csv that is not ours. Name another --out.")
    reading = reading_options(args)
    for_new = {name: reading[name] for name in FOR_BOTH if name in reading}
    new = load_corpus(args.new, labelled=False, absent_ok=True, **for_new)
    corpus = load_corpus(args.corpus, absent_ok=True, **reading)
    for subject in sorted(parse_ids(reading.get("exclude"))):
        if subject not in (*new.about.excluded, *corpus.about.excluded):
            raise InputError(f"There is no subject {subject} to leave out, in either corpus. Correct --exclude.")
    by = args.by or ("chunk" if new.about.chunks_so_far < CHUNKS else "writing")

    lines = [f"{args.system}, trained on all {len(corpus):,} subjects of {corpus.name}, reading by {by}."]
    if policy:
        system = fitted_copy(systems[args.system], corpus)
        lines.append(f"The policy, as you set it: {describe(policy)}.")
    else:
        system, policy, measures = train_for_use(systems[args.system], corpus, by=by, aim=args.aim, seed=args.seed)
        shown = dict.fromkeys([args.aim, "precision", "recall"])
        lines.append(f"The policy, chosen for {heading(args.aim)} by cross-validation: {describe(policy)}.")
        lines.append(
            f"There it had {', '.join(f'{heading(m)} {measures[m]:.2f}' for m in shown)}. Expect less on new people."
        )
    alerts = predict(system, policy, new, by)
    lines += [
        f"{alerts['alert'].sum():,} of {len(alerts):,} new subjects have an alert.",
        *new.about.notes,
        NO_DIAGNOSIS,
    ]

    if by == "chunk":
        # With no alert a subject is still waiting, and it is never too late for one.
        made = {row.subject: (bool(row.alert), row.step if row.alert else CHUNKS) for row in alerts.itertuples()}
        write_decisions(args.out, args.system, made, chunks=new.about.chunks_so_far)
    write_atomically(args.out / "alerts.txt", "\n".join([*lines, ""]))
    write_atomically(args.out / "alerts.csv", csv_text(alerts.astype({"alert": int}), digits=10), private=True)
    print(*lines, f"Wrote {args.out / 'alerts.csv'}", sep="\n")
