"""The TVT paper's published rows, and how ours compare with them."""

import numpy as np
import pandas as pd

from .io import paths
from .io.editions import with_these_subjects
from .measures import MEASURES
from .results import with_intervals

ROW = ["stage", "system", "policy", "chunk", "threshold"]


def load_published() -> pd.DataFrame:
    """Return Tables 1 to 6 of Errecalde et al., as printed: a row for each of their 52."""
    return pd.read_csv(paths.shipped("data") / "published.csv", dtype={"chunk": "Int64"})


def as_printed(ours: pd.Series, published: pd.Series) -> np.ndarray:
    """Return whether each of `ours` rounds to the `published` value."""
    return np.abs(ours.to_numpy() - published.to_numpy()) <= 0.005 + 1e-9


def is_erisk_2017(subjects: pd.DataFrame, results: pd.DataFrame) -> bool:
    """Return whether a run's `subjects` and `results` are eRisk 2017's: Min's ERDEs depend on lengths, not on text."""
    ours, printed = (
        table.query("system == 'Min'").iloc[0][["erde5", "erde50"]] for table in (results, load_published())
    )
    return with_these_subjects(subjects) == "eRisk 2017" and bool(as_printed(ours, printed).all())


def beside_published(ours: pd.DataFrame, comparable: bool) -> pd.DataFrame:
    """Return each published cell beside `ours`. Only a `comparable` corpus's test cells get a verdict."""
    published = load_published()
    matched = published[ROW].merge(ours.drop_duplicates(ROW), how="left")
    judged = comparable & (published["stage"] == "test") & (published["system"] != "Ran") & matched["f1"].notna()
    tables = []
    for name in MEASURES:
        printed, value, low, high = (published[name], matched[name], matched[f"{name}_low"], matched[f"{name}_high"])
        inside = printed.between(low.round(2), high.round(2))
        verdict = np.select([as_printed(value, printed), inside], ["equal", "inside"], "differs")
        tables.append(
            published[["table", *ROW]].assign(
                measure=name,
                published=printed,
                ours=value,
                ours_low=low,
                ours_high=high,
                difference=(value - printed).where(judged),
                verdict=pd.Series(verdict).where(judged),
            )
        )
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def paper_table(number: int, ours: pd.DataFrame, comparable: bool, corpus: str) -> pd.DataFrame:
    """Return one of the paper's tables in its own shape, with each published row directly above ours.

    Args:
        number: The table's, from 1 to 6.
        ours: Our results, as `summarise` gives them, with their `stage`.
        comparable: Whether they come from eRisk 2017. Our test rows then get a `verdict` on each measure.
        corpus: The name of our corpus, for the column `source`.
    """
    published = load_published().query("table == @number").reset_index(drop=True)
    matched = published[ROW].merge(ours.drop_duplicates(ROW), how="left")
    rows = [published.assign(source="paper, eRisk 2017"), matched.dropna(subset="f1").assign(source=f"ours, {corpus}")]
    table = pd.concat(rows).sort_index(kind="stable")
    columns = [*ROW[1:], "source", *with_intervals(*MEASURES)]

    judged = beside_published(ours, comparable).query("table == @number").dropna(subset="verdict")
    if len(judged):
        verdicts = judged.groupby(ROW, dropna=False)[["measure", "verdict"]].apply(verdicts_in_words)
        table = table.merge(verdicts.reset_index(name="verdict").assign(source=f"ours, {corpus}"), how="left")
        columns.append("verdict")
    return table[columns].dropna(axis="columns", how="all").reset_index(drop=True)


def verdicts_in_words(cells: pd.DataFrame) -> str:
    """Return the verdicts on the `cells` of one row, such as "equal: ERDE5, ERDE50; inside: F1"."""
    measures = (
        cells["measure"]
        .map(lambda name: name.upper() if name[-1].isdigit() else name)
        .groupby(cells["verdict"], sort=False)
        .agg(", ".join)
    )
    return "; ".join(f"{verdict}: {names}" for verdict, names in measures.items())
