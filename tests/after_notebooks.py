"""Run after nbval, in its session: what the notebooks have just written must be what is committed."""

import os
from pathlib import Path

FIGURES = Path(__file__).parent.parent / "figures"


def test_the_committed_tables_and_figures_are_current():
    run = Path(os.environ["ERISK_RUN_DIR"])
    fresh = {path.name: path for kind in ("tables", "figures") for path in (run / kind).iterdir()}
    committed = [path.name for path in FIGURES.iterdir() if not path.stem.endswith("across_corpora")]
    assert sorted(fresh) == sorted(committed), "Run `make refresh`."
    tables = [name for name in fresh if name.endswith(".csv")]
    assert "leaderboard.csv" in tables
    stale = [name for name in tables if fresh[name].read_bytes() != (FIGURES / name).read_bytes()]
    assert not stale, "Run `make refresh`."
