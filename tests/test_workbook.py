"""The whole workbook, with its exercises' solutions, on a made-up release. Then each command on that run."""

import json
import re
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest

from erisk_helpers.measures import MEASURES

from .made_up import make_table, write_release
from .runs import erisk

SHORT = ["-p", "repeats", "1", "-p", "simulations", "1", "-p", "tvt_simulations", "2"]
# What a kernel holds, but for addresses and the names of temporary folders.
STATE = """def _state():
    own = {name: value for name, value in globals().items() if not name.startswith(("_", "In", "Out"))}
    passing = __import__("re").compile("0x[0-9a-fA-F]+|tmp[a-z0-9_]{8}")
    return {(name, passing.sub("", repr(value))) for name, value in own.items()}"""
UNCHANGED = "assert not (_changed := _state() ^ _once), f'The second run changed {sorted(dict(_changed))}'"
RARE = ["zxqvarnish", "qqplumtree"]


def outputs(run):
    return {path.name: path.read_bytes() for kind in ("tables", "figures") for path in (run / kind).iterdir()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Four training positives, one too few to be shown, use a phrase so often that any model would prize it."""
    home, table = tmp_path_factory.mktemp("a {folder} of é"), make_table()
    users = table.query("label == 1 and split == 'train'")["subject"].unique()[:4]
    tested = table.query("label == 1 and split == 'test'")["subject"].unique()
    table.loc[table["subject"].isin([*users, *tested]), "text"] += f" {' '.join(RARE * 3)}"
    write_release(table, home / "release.zip")

    assert erisk("init", home / "notebooks") == 0
    return home


def run_workbook(home, name, only, *more):
    options = ["--corpus", home / "release.zip", "--notebooks", home / "notebooks", "--only", only]
    assert erisk("run", "--out", home / name, *options, *more) == 0
    return home / name


@pytest.fixture(scope="module")
def reproduction(home):
    return run_workbook(home, "reproduction", "01-05")


@pytest.fixture(scope="module")
def whole(home, reproduction):
    """The later notebooks run each cell twice, and fail if the second time changes a variable."""
    (home / "twice").mkdir()
    for path in (home / "notebooks").glob("[0-9]*.ipynb"):
        nbformat.write(with_each_cell_twice(nbformat.read(path, as_version=4)), home / "twice" / path.name)
    shutil.copytree(reproduction, home / "whole")
    return run_workbook(home, "whole", "00,06-13", *SHORT, "--notebooks", home / "twice")


def with_each_cell_twice(notebook):
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if "parameters" in cell.metadata.get("tags", []):
            cells.append(nbformat.v4.new_code_cell(STATE))
        elif cell.cell_type == "code":
            cells += map(nbformat.v4.new_code_cell, [f"_once = _state()\n{cell.source}", UNCHANGED])
    notebook.cells = cells
    return notebook


def test_no_exercise_is_answered_for_the_student(whole):
    for path in (whole / "notebooks").glob("0[0-5]*.ipynb"):
        cells = nbformat.read(path, as_version=4).cells
        said = [str(cell.outputs) for cell in cells if "check" in cell.metadata.get("tags", [])]
        assert len(said) >= 2 and all("Not answered" in text for text in said), path.name


def test_a_page_folds_each_solution_away(reproduction):
    for path in (reproduction / "notebooks").glob("*.ipynb"):
        page = path.with_suffix(".html").read_text(encoding="utf-8")
        assert "# Solution" in page and "# Solution" not in re.sub(r"(?s)<details>.*?</details>", "", page), path.name


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_a_released_notebook_10_still_runs(home, reproduction, tmp_path, release):
    """That of 0.2 lacks its one `Plot`."""
    run = shutil.copytree(reproduction, tmp_path / "run")
    (tmp_path / "old").mkdir()
    shutil.copy(Path(__file__).parent / f"fixtures/notebook_10_of_{release}.json", tmp_path / "old/10_yours.ipynb")
    assert erisk("run", "--out", run, "--notebooks", tmp_path / "old") == 0
    assert {"My-LR", "First-person"} < set(pd.read_csv(run / "tables/leaderboard.csv")["system"])


def test_every_cell_of_the_core_can_be_run_again(home, reproduction, tmp_path):
    """From the last back to the first, so that no cell may rely on a name that a later one reuses."""
    run = shutil.copytree(reproduction, tmp_path / "run")
    (tmp_path / "twice").mkdir()
    for path in (home / "notebooks").glob("0[1-5]*.ipynb"):
        notebook = nbformat.read(path, as_version=4)
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        notebook.cells += [nbformat.v4.new_code_cell(cell.source) for cell in reversed(code[1:])]
        nbformat.write(notebook, tmp_path / "twice" / path.name)
    options = ["--corpus", home / "release.zip", "--notebooks", tmp_path / "twice", "-p", "jobs", "1"]
    assert erisk("run", "--out", run, *options) == 0
    assert len(outputs(run)) > 15 and outputs(run) == outputs(reproduction)


def test_diff_finds_the_one_number_that_changed(reproduction, tmp_path, capsys):
    again = shutil.copytree(reproduction, tmp_path / "again")
    assert erisk("diff", reproduction, again) == 0
    results = pd.read_csv(again / "tables/results.csv").iloc[::-1]
    results.loc[results["system"] == "Never", "f1"] = 0.5
    results.to_csv(again / "tables/results.csv", index=False)
    assert erisk("diff", reproduction, again) == 1
    assert re.findall(r"\w+\.csv: .*", capsys.readouterr().out) == ["results.csv: Never static 1, f1: 0.0 -> 0.5"]


def test_the_leaderboard_has_every_system_once_and_none_picked_on_test(whole):
    board = pd.read_csv(whole / "tables/leaderboard.csv").set_index("system")
    assert board.index.is_unique
    named = "BoW-NB CSA-NB CSA-RF TVT-NB TVT-RF LyRA LyRE Ran Min Never Oracle Length Detector My-LR First-person"
    assert set(board.index) > {*named.split(), "Best of papers"} and "test" not in set(board["selected_on"])
    erde50 = board["erde50"]
    assert erde50.min() == erde50["Oracle"] and erde50["Detector"] < erde50["Min"]


def test_mins_interval_is_the_one_that_the_binomial_gives(whole):
    """Min's precision is the share of positives. With 8 of 30, its interval is a bit wider than the plain 4 to 13."""
    row = pd.read_csv(whole / "tables/leaderboard.csv", index_col="system").loc["Min"]
    assert list(30 * row[["precision_low", "precision", "precision_high"]]) == pytest.approx([2, 8, 15], abs=1.01)
    assert row["recall_low"] == 1


def test_the_leaderboard_by_writing_has_every_system_for_each_aim(whole):
    board = pd.read_csv(whole / "tables/leaderboard_by_writing.csv")
    aims = board.groupby("system")["aim"].agg(sorted)
    assert {"SS3", "Tuned LR"} < set(aims.index) and len(aims) > 24
    assert all(own == ["erde5", "erde50", "f_latency"] for own in aims)
    assert np.allclose(board["f_latency"], (board["f1"] * board["speed"]).fillna(0), atol=1e-3)
    f_latency = board.query("aim == 'f_latency'").set_index("system")["f_latency"]
    assert f_latency["Oracle"] == 1 and f_latency["Detector"] > f_latency["Min"]


def test_no_rare_phrase_reaches_the_run_folder(whole):
    assert len(pd.read_csv(whole / "tables/why_now.csv")) > 0
    for path in filter(lambda path: path.is_file(), whole.rglob("*")):
        content = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else b""
        assert not any(word.encode() in content + path.read_bytes() for word in RARE), path


def test_no_page_shows_a_subject_id(whole):
    pages = [whole / "report.html", *(whole / "notebooks").iterdir(), *(whole / "tables").iterdir()]
    assert not [page.name for page in pages if re.search(rb"_subject\d", page.read_bytes())]
    assert not re.search(r'src="(?!data:)|href="(?!#|data:|notebooks/)', pages[0].read_text(encoding="utf-8"))


def test_exported_files_score_as_the_results_table_says(whole, tmp_path, capsys):
    results = pd.read_csv(whole / "tables/results.csv").query(
        "system in ['TVT-NB', 'Min', 'Never', 'Best of papers', 'Detector']"
    )
    for number, row in results.iterrows():
        folder, setting = tmp_path / str(number), ["--policy", row.policy]
        if pd.notna(row.threshold):
            setting += ["--threshold", row.threshold] + (["--chunk", int(row.chunk)] if pd.notna(row.chunk) else [])
        assert erisk("export", whole, row.system, folder, *setting) == 0
        capsys.readouterr()
        erisk(
            "score",
            folder,
            "--truth",
            folder / "golden_truth.txt",
            "--counts",
            folder / "writings_per_subject.txt",
            "--json",
        )
        scored = json.loads(capsys.readouterr().out)
        assert [scored[name] for name in MEASURES] == pytest.approx(list(row[MEASURES]), abs=1e-4)
    assert len(results) >= 11


def test_imported_files_join_the_results(reproduction, tmp_path, capsys):
    run = shutil.copytree(reproduction, tmp_path / "run")
    erisk("export", run, "TVT-RF", tmp_path / "files")
    assert erisk("import", run, tmp_path / "files") == 2 and "--name" in capsys.readouterr().err
    assert erisk("import", run, tmp_path / "files", "--name", "Their lab") == 0
    board = pd.read_csv(run / "tables/leaderboard.csv", index_col="system")
    assert list(board.loc["Their lab", MEASURES]) == list(board.loc["TVT-RF", MEASURES])
    assert board.loc["Their lab", "origin"] == "user" and "Their lab" in (run / "report.html").read_text(
        encoding="utf-8"
    )


def test_redraw_needs_neither_text_nor_scores(whole, tmp_path):
    left_out = shutil.ignore_patterns("tables", "figures", "scores", "sweeps")
    run = shutil.copytree(whole, tmp_path / "run", ignore=left_out)
    assert erisk("run", "--out", run, "--redraw") == 0
    assert outputs(run) == outputs(whole)


def test_redraw_in_another_style(reproduction, tmp_path):
    run = shutil.copytree(reproduction, tmp_path / "run")
    (tmp_path / "serif.mplstyle").write_text("font.family: serif")
    assert erisk("run", "--out", run, "--redraw", "--style", tmp_path / "serif.mplstyle") == 0
    changed = {name for name, content in outputs(run).items() if content != outputs(reproduction)[name]}
    assert changed == {path.name for path in (run / "figures").iterdir()}
