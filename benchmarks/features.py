"""Time each feature through each way of using it."""

from pathlib import Path

import pandas as pd

from erisk_helpers import Run

from .timing import apart, call, cell, command

SETUP = """
import pandas as pd
from erisk_helpers import *
from erisk_helpers.papers import paper_systems
systems = paper_systems() | {"Detector": make_detector()}
"""
# A stream that has read 499 rounds of 1,000 subjects. Playing them all would take half an hour, so they are set.
LATE_STREAM = """
texts = corpus.writings["text"].sample(500_000, replace=True, random_state=0).to_numpy().reshape(500, 1000)
rounds = [pd.DataFrame({"subject": [f"s{n:03}" for n in range(1000)], "text": own}) for own in texts]
stream = Stream(systems[name].fit(corpus), FirstAlert(0.9))
stream._rounds = [own.assign(date=pd.NaT, score=0.0, alert=False) for own in rounds[:-1]]
last = rounds[-1].set_axis(["nick", "content"], axis="columns").assign(number=499).to_dict("records")
"""


def time_features(release: str, table: str, scratch: Path) -> pd.DataFrame:
    """Return each feature's seconds on one corpus, given as a `release` and a `table`. Files go in `scratch`."""
    run, scores = scratch / "run", scratch / "scores.csv"
    command("run", "--corpus", table, "--out", run, "--only", "01-05")
    Run.stored(run).scores("TVT-NB").to_csv(scores, index=False)
    loaded, opened = f"corpus = load_corpus({table!r})", f"run = Run('99', run_dir={str(run)!r}); run.corpus"
    features: dict[str, tuple[str, str, list]] = {
        "load": ("", f"load_corpus({release!r})", ["check", release]),
        "a trial of TVT-NB by chunk": (opened, "run.sweep('a').trial('a', [systems['TVT-NB']])", []),
        "the same by writing": (opened, "run.sweep('b').trial('b', [systems['TVT-NB']], by='writing')", []),
        "train the Detector and predict": (
            loaded,
            "predict(*train_for_use(make_detector(), corpus)[:2], corpus)",
            ["predict", table, "--corpus", table, "--system", "Detector", "--out", scratch / "alerts"],
        ),
        "pick among three systems and predict": (
            loaded,
            "predict(*train_for_use([make_detector(), SS3(), systems['BoW-tfidf-SVM']], corpus)[:2], corpus)",
            ["predict", table, "--corpus", table, "--system", "Detector,SS3,BoW-tfidf-SVM", "--out", scratch / "best"],
        ),
        "tune f": (loaded, "Tuned(systems['TVT-NB'], {'representation__f': [0, 2, 4]}).fit(corpus)", []),
        "check_system": (loaded, "check_system(systems['TVT-NB'], corpus)", []),
        "check_policy": ("", "check_policy(ExpectedCost())", []),
        "import scores and publish": (
            opened,
            f"import_scores(run, pd.read_csv({str(scores)!r}, dtype=str), 'Theirs'); publish(run)[0]",
            ["import", run, scores, "--name", "Theirs"],
        ),
        "export": (
            opened,
            f"export_decisions(run, 'TVT-NB', {str(scratch / 'out')!r})",
            ["export", run, "TVT-NB", scratch / "out"],
        ),
        "a paper's table": (
            "",
            "",
            ["table", run, "--systems", "TVT-NB,CSA-NB", "--against", "Min", "--out", scratch / "t.tex"],
        ),
        "redraw": ("", "", ["run", "--redraw", "--out", run]),
    }
    for name in ("TVT-NB", "Detector", "LyRC"):
        features[f"round 500 of a stream, {name}"] = (
            f"{loaded}; name = {name!r}\n{LATE_STREAM}",
            "stream.step(last)",
            [],
        )
    rows = {}
    for name, (setup, code, arguments) in features.items():
        rows[name] = {"command": command(*arguments).seconds} if arguments else {}
        if code:
            rows[name] |= {"cell": cell(SETUP + setup, code), "call": apart(call, SETUP + setup, code)}
    return pd.DataFrame(rows).T
