"""Rebuild every figure in docs/results.md, by rewriting what stands between its markers."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import fill
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import gmean

from erisk_helpers import (
    Calibrated,
    Corpus,
    DateOnly,
    ExpectedCost,
    FirstAlert,
    LengthOnly,
    auc,
    choose_policy,
    choose_system,
    cross_score,
    decide,
    load_corpus,
    make_detector,
)
from erisk_helpers.baselines import trivial_scores
from erisk_helpers.checks import of_stage
from erisk_helpers.choices import Choices
from erisk_helpers.claims import check_claims
from erisk_helpers.claims.verdicts import RULE
from erisk_helpers.display.text import heading
from erisk_helpers.folds import Folds
from erisk_helpers.measures import all_measures
from erisk_helpers.papers import paper_systems
from erisk_helpers.policies import paper_policies
from erisk_helpers.scoring import score_stages
from erisk_helpers.selection import candidate_policies
from erisk_helpers.support import caveats
from tests.test_uncertainty import coverage, grouped, independent

PAGE = Path(__file__).parent.with_name("docs") / "results.md"
SEEDS = {"sotu": 3, "simulated": 1, "committee": 3, "senators": 3, "negotiations": 3}  # how many, from 0
DEVELOPMENT = ["sotu", "committee", "negotiations"]
HELD_OUT = "senators"
TRIALS = 1_000

PAPERS = list(paper_systems(Choices(), 0))
ERRORS = {"erde5": "ERDE5", "erde50": "ERDE50", "f_latency": "1 − F-latency"}
TARGETS = {"erde5": 1.00, "erde50": 0.70, "f_latency": 0.80}
HELD_OUT_TARGETS = {"erde5": 1.00, "erde50": 0.95, "f_latency": 0.95}
CHUNK_ROWS = [
    "Never",
    "Min",
    "Length",
    "Date",
    "Best of papers",
    "Best of papers, wide search",
    "Detector, wide search",
    "Detector",
    "Detector, median delays",
    "Length, expected cost",
    "Oracle",
]


class Contest(NamedTuple):
    """What every system made of one corpus, under one seed."""

    scores: pd.DataFrame  # by chunk
    by_chunk: pd.DataFrame  # decisions
    by_writing: pd.DataFrame  # decisions, for each aim; empty if they were not asked for


def contest(corpus: Corpus, seed: int, by_writing: bool, jobs: int) -> Contest:
    """Fit each system once in every stage of a `corpus`, and decide by chunk and, if asked, `by_writing` too."""
    readers = [*paper_systems(Choices(), seed).values(), make_detector(seed)]
    systems = [*readers, LengthOnly(), DateOnly(), Calibrated("Length, expected cost", LengthOnly(), seed)]
    also = [system.name for system in readers] if by_writing else []
    folds = Folds.of(corpus, seed)
    chunks, writings = (folds.labelled(folds.steps(by)) for by in ("chunk", "writing"))

    scores, held_out, searched = {}, {}, []
    for system, scored in zip(systems, score_stages(corpus, folds.splits, systems, "chunk", also, jobs), strict=True):
        whose = {"system": system.name, "origin": system.origin}
        scores[system.name] = chunks.assign(score=scored.scores["chunk"], **whose)
        if scored.held_out is not None:
            held_out[system.name] = folds.labelled(scored.held_out.assign(**whose))
        if system.name in also:
            own = writings.assign(score=scored.scores["writing"], **whose)
            searched.append(choose_policy(own, candidate_policies, list(ERRORS)))
    by_chunk = pd.concat([chunk_decisions(scores, held_out), trivial_decisions(chunks, seed)])
    return Contest(pd.concat(scores.values()), by_chunk, pd.concat(searched) if searched else pd.DataFrame())


def chunk_decisions(scores: dict[str, pd.DataFrame], held_out: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the decisions of the rows in the table by chunk, from each system's `scores` and `held_out` scores."""
    papers = pd.concat(scores[name] for name in PAPERS)
    rows = [
        choose_system(choose_policy(papers, paper_policies()), "Best of papers"),
        choose_system(choose_policy(papers, candidate_policies), "Best of papers, wide search"),
        choose_policy(scores["Detector"], candidate_policies).assign(system="Detector, wide search"),
        *(choose_policy(scores[name], candidate_policies) for name in ("Length", "Date")),
        *(decide(scores[name], ExpectedCost(), "test", own) for name, own in held_out.items()),
    ]
    unaware = decide(scores["Detector"], ExpectedCost(delays="median"), "test", held_out["Detector"])
    return pd.concat([*rows, unaware.assign(system="Detector, median delays")])


def trivial_decisions(steps: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Return the decisions of Ran, Min, Never and Oracle at the first of some labelled `steps`."""
    first = steps[steps["step"] == 1].assign(origin="baseline")
    said = trivial_scores(first["label"].to_numpy(), seed)
    return pd.concat(decide(first.assign(system=name, score=score), FirstAlert(0.5)) for name, score in said.items())


def contests_of(corpus: Corpus, folder: Path, jobs: int) -> list[Contest]:
    """Return a `corpus`'s contest under each of its seeds. Each is kept in the `folder`, and reused if it is there."""
    paths = [folder / f"{corpus.name}-{seed}.pickle" for seed in range(SEEDS[corpus.name])]
    for seed, path in enumerate(paths):
        if not path.exists():
            print(f"{corpus.name}, seed {seed}", flush=True)
            by_writing = corpus.name in [*DEVELOPMENT, HELD_OUT]
            pd.to_pickle(tuple(contest(corpus, seed, by_writing, jobs)), path)
    return [Contest(*pd.read_pickle(path)) for path in paths]


def measured(decisions: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Return the test measures of some `decisions`, with a row for each value of the `key` columns."""

    def row(own: pd.DataFrame) -> pd.Series:
        measures = all_measures(own["label"], own["alert"], own["delay"])
        return pd.Series({name: value.item() for name, value in measures.items()})

    return of_stage(decisions, "test").groupby(key).apply(row)


def corpus_row(corpus: Corpus, contests: list[Contest]) -> dict[str, str]:
    """Return a `corpus`'s counts, and how well Length and Date rank its test subjects at the last chunk."""
    clues = pd.concat(auc(own.scores.query("system in ('Length', 'Date') and step == 10"), "test") for own in contests)
    ranks = clues.groupby("system")["auc"].mean()
    dated = corpus.writings["date"].notna().any()
    return {
        "subjects (positive)": f"{len(corpus):,} ({corpus.labels.sum()})",
        "writings": f"{len(corpus.writings):,}",
        "seeds": ", ".join(map(str, range(len(contests)))),
        "AUC of Length": f"{ranks['Length']:.2f}",
        "AUC of Date": f"{ranks['Date']:.2f}" if dated else "no dates",
    }


def claims_table(contests: dict[str, list[Contest]]) -> str:
    """Return the verdict on each claim for each corpus, at seed 0, and a tally."""
    verdicts = {name: check_claims(own[0].scores).set_index("claim")["verdict"] for name, own in contests.items()}
    table = pd.DataFrame(verdicts)
    tally = ", ".join(f'"{verdict}" {count}' for verdict, count in table.stack().value_counts().items())
    shown = table.replace({"holds": "**holds**"})
    return f"{fill(RULE, 120)}\n\n{markdown(shown, align='l')}\n\nOf these {table.size} verdicts: {tally}."


def tvt_by_seed(corpus: Corpus, jobs: int) -> str:
    """Return a sentence on TVT-NB's test ERDE50 on a `corpus` under five seeds, with its chosen policy."""
    errors = []
    for seed in range(5):
        scores = cross_score(corpus, paper_systems(Choices(), seed)["TVT-NB"], seed=seed, jobs=jobs)
        errors.append(measured(choose_policy(scores, paper_policies()), ["system"])["erde50"].item())
    place = ["best", "second best", "middle one", "second worst", "worst"][sorted(errors).index(errors[0])]
    sentence = f"On {corpus.name}, seed 0 is TVT-NB's {place} of five: a test ERDE50 of {errors[0]:.2f}"
    return f"{sentence} with its policy chosen on validation,\nagainst a mean of {np.mean(errors):.2f}."


def chunk_tables(contests: dict[str, list[Contest]]) -> dict[str, str]:
    """Return the table of ERDE50 by chunk, and that of what the Detector's rule does to the other measures."""
    by_seed = {name: pd.concat(measured(one.by_chunk, ["system"]) for one in own) for name, own in contests.items()}
    means = pd.concat(by_seed, names=["corpus"]).groupby(["system", "corpus"]).mean()
    erde50 = means["erde50"].unstack().loc[CHUNK_ROWS, list(contests)]
    others = means[["erde5", "precision", "recall"]].map("{:.2f}".format).agg(" / ".join, axis="columns")
    others = others.unstack().loc[["Best of papers", "Detector"], list(contests)]
    return {"by chunk": markdown(erde50.map("{:.2f}".format)), "other measures": markdown(others)}


def writing_errors(contests: dict[str, list[Contest]]) -> pd.DataFrame:
    """Return the three test errors by writing, each under the policy chosen for it, by corpus, seed and system."""
    tables = {}
    for name in [*DEVELOPMENT, HELD_OUT]:
        for seed, own in enumerate(contests[name]):
            measures = measured(own.by_writing, ["aim", "system"])
            errors = pd.DataFrame({aim: measures.loc[aim, aim] for aim in ERRORS})
            tables[name, seed] = errors.assign(f_latency=1 - errors["f_latency"])
    return pd.concat(tables, names=["corpus", "seed"])


def like_for_like(errors: pd.Series, aim: str) -> dict[str, str]:
    """Return a column of the like-for-like table, from the `errors` for one `aim` by corpus, seed and system."""
    table = errors.unstack("system")
    by_corpus = table.groupby("corpus").agg(gmean)
    rival = by_corpus.loc[DEVELOPMENT, PAPERS].agg(gmean).idxmin()
    ratios = table["Detector"] / table[rival]
    own_best = by_corpus[PAPERS].min(axis="columns")
    against_own_best = by_corpus["Detector"] / own_best
    overall = ratios.loc[DEVELOPMENT].groupby("seed").agg(gmean)
    return {
        "rival": rival,
        **{name: with_range(ratios.loc[name]) for name in DEVELOPMENT},
        "**all three**": with_range(overall),
        "target": against(gmean(overall), TARGETS[aim]),
        "against each corpus's own best": f"{gmean(against_own_best.loc[DEVELOPMENT]):.2f}",
        f"**{HELD_OUT}**": with_range(ratios.loc[HELD_OUT]),
        f"target for {HELD_OUT}": against(gmean(ratios.loc[HELD_OUT]), HELD_OUT_TARGETS[aim]),
        f"against the best on {HELD_OUT}": f"{against_own_best[HELD_OUT]:.2f}",
    }


def with_range(ratios: pd.Series) -> str:
    """Return the geometric mean of some seeds' `ratios`, with the lowest and highest if there are several."""
    spread = f" ({ratios.min():.2f} to {ratios.max():.2f})" if len(ratios) > 1 else ""
    return f"{gmean(ratios):.2f}{spread}"


def against(ratio: float, target: float) -> str:
    """Return a `target`, and whether the `ratio` meets it."""
    return f"{target:.2f}: met" if ratio <= target else f"{target:.2f}: **missed** by {ratio - target:.3f}"


def coverage_table(folder: Path) -> str:
    """Return how often the intervals hold the truth in two simulated worlds. It is kept in the `folder`."""
    worlds = {
        "401 independent subjects, 13% positive, as in eRisk": independent,
        "43 groups, about 13 with positives, as in sotu": grouped,
    }
    path = folder / f"coverage-{TRIALS}.pickle"
    if not path.exists():
        pd.DataFrame({name: coverage(world, TRIALS) for name, world in worlds.items()}).T.to_pickle(path)
    table = pd.read_pickle(path).rename(columns=heading).map("{:.3f}".format)
    return markdown(table.rename_axis(f"share of {TRIALS:,} simulated test sets whose interval held the true value"))


def markdown(table: pd.DataFrame, align: str = "r") -> str:
    """Return a `table` of text as Markdown, with its index first, and the rest aligned "l" or "r"."""

    def line(cells: Iterable) -> str:
        return f"| {' | '.join(map(str, cells))} |"

    rule = "|---|" + {"l": "---|", "r": "---:|"}[align] * table.shape[1]
    return "\n".join([line([table.index.name or "", *table.columns]), rule, *map(line, table.itertuples())])


def blocks(folder: Path, jobs: int) -> dict[str, str]:
    """Return the text that belongs at each of the page's markers. The slow parts are kept in the `folder`."""
    corpora = {name: load_corpus(name) for name in SEEDS}
    contests = {name: contests_of(corpus, folder, jobs) for name, corpus in corpora.items()}
    about = pd.DataFrame({name: corpus_row(corpus, contests[name]) for name, corpus in corpora.items()})
    errors = writing_errors(contests)
    ratios = pd.DataFrame({name: like_for_like(errors[aim], aim) for aim, name in ERRORS.items()})
    return {
        "corpora": markdown(about.T.rename_axis("corpus")),
        "claims": claims_table(contests),
        "seed 0": tvt_by_seed(corpora["sotu"], jobs),
        **chunk_tables(contests),
        "variants": fill(caveats.DETECTOR, 120),
        "by writing": markdown(ratios.rename_axis("the Detector's error over the rival's")),
        "coverage": coverage_table(folder),
    }


def with_blocks(page: str, texts: dict[str, str]) -> str:
    """Return a `page` with the `texts` in place of what stood between each `<!-- name -->` and `<!-- end -->`."""
    marked = re.compile(r"<!-- (.+?) -->\n(?s:.*?)<!-- end -->")
    if sorted(marked.findall(page)) != sorted(texts):
        raise SystemExit(f"{PAGE} must have one marker for each of: {', '.join(texts)}.")
    return marked.sub(lambda found: f"<!-- {found[1]} -->\n\n{texts[found[1]]}\n\n<!-- end -->", page)


def main() -> None:
    """Run the contests, and rewrite the page."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", help="keep the slow parts here, and reuse them; empty it if the code changes"
    )
    parser.add_argument("--jobs", type=int, default=-1, help="tasks at once; by default, one for each core")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(arguments.folder or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        texts = blocks(folder, arguments.jobs)
    PAGE.write_text(with_blocks(PAGE.read_text("utf-8"), texts), "utf-8")


if __name__ == "__main__":
    main()
