"""Run after nbval, in its session: what the notebooks have just written must be what is committed."""

import os
from pathlib import Path

from erisk_helpers.cli.redraw import finish
from erisk_helpers.run.folder import RunFolder

FIGURES = Path(__file__).parent.parent / "figures"


def test_the_committed_tables_and_figures_are_current():
    run = Path(os.environ["ERISK_RUN_DIR"])
    finish(RunFolder(run))
    fresh = {path.name: path for kind in ("tables", "figures") for path in (run / kind).iterdir()}
    committed = [path.name for path in FIGURES.iterdir() if not path.stem.endswith("across_corpora")]
    assert sorted(fresh) == sorted(committed), "Run `make refresh`."
    tables = [name for name in fresh if name.endswith(".csv")]
    assert "leaderboard.csv" in tables and "leaderboard_erde50.png" in fresh
    stale = [name for name in tables if fresh[name].read_bytes() != (FIGURES / name).read_bytes()]
    assert not stale, "Run `make refresh`."
