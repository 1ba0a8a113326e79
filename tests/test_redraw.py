"""`erisk run --redraw`, `erisk diff`, and the folders of earlier releases."""

import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from erisk_helpers import ExpectedCost, InputError, Run, add_baselines, import_scores, publish, summarise

from .runs import erisk, files, tagged, tvt, write_notebook

FIXTURES = Path(__file__).parent / "fixtures"
IMPORTS = tagged("imports", "import matplotlib.pyplot as plt\nplt.style.use('erisk_helpers.display.style')")


def figure_cell(name, colour):
    """It spells out no name for a pattern to find."""
    cell = tagged("figure", f'name = "{name}"\nrun.figure(name, run.exhibit(name).plot(color="{colour}", lw=9))')
    cell.metadata.tags.append(f"draws:{name}")
    return cell


def has_colour(file, rgb):
    return (plt.imread(file)[:, :, :3] == rgb).all(axis=2).any()


def test_only_tagged_cells_run_with_no_corpus_and_in_the_authors_style(table, workspace, capsys):
    table.to_parquet("gone.parquet")
    run = Run.start("gone.parquet", "run")
    Path("gone.parquet").unlink()
    for name in ("line", "by hand"):
        run.table(name, {"y": [1, 2]}, "A line.")
        run.figure(name, run.exhibit(name).plot())
    by_hand, line = (workspace / "run/figures/by hand.png").read_bytes(), workspace / "run/figures/line.png"
    write_notebook(workspace / "in/01_a.ipynb", IMPORTS, "1 / 0", figure_cell("no", "red"), figure_cell("line", "red"))
    write_notebook(workspace / "run/notebooks/01_a.ipynb", tagged("imports", "1 / 0"), figure_cell("line", "blue"))

    assert erisk("run", "--redraw", "--out", "run", "--notebooks", "in") == 0
    assert has_colour(line, [1, 0, 0]) and plt.imread(line)[-25:, -250:, :3].min() < 1  # the corpus's stamp
    assert "stay as they are: by hand." in capsys.readouterr().out
    assert (workspace / "run/figures/by hand.png").read_bytes() == by_hand

    hidden_axes = tagged("figure", 'run.exhibit("line")\nrun.figure("line", plt.figure())')
    write_notebook(workspace / "in/01_a.ipynb", IMPORTS, hidden_axes)
    Path("narrow.mplstyle").write_text("figure.figsize: 3.3, 2.2\nfigure.labelsize: 0")
    assert erisk("run", "--redraw", "--out", "run", "--notebooks", "in", "--style", "narrow.mplstyle") == 0
    assert plt.imread(line).shape[:2] == (440, 660) and plt.imread(line).min() == 1


def test_a_failing_figure_cell_is_an_error_unless_another_release_stored_its_table(run, workspace, capsys):
    run.table("line", {"y": [1, 2]}, "A line.")
    wrong = tagged("figure", 'run.exhibit("line")["new column"]')
    write_notebook(workspace / "in/01_a.ipynb", wrong, figure_cell("line", "red"))
    command = ["run", "--redraw", "--out", run.folder.path, "--notebooks", "in"]
    assert erisk(*command) == 2 and "KeyError: 'new column'" in capsys.readouterr().err
    with run.folder.editing() as manifest:
        manifest["versions"]["erisk-workbook"] = "0.2.0"
    assert erisk(*command) == 0 and has_colour(run.folder.path / "figures/line.png", [1, 0, 0])


def test_a_picture_may_be_taken_away_while_others_are_redrawn(run, workspace):
    run.table("line", {"y": [1, 2]}, "A line.")
    run.figure("line", run.exhibit("line").plot())
    as_another_notebook = 'run.exhibit("line")\n(run.folder.path / "figures/line.png").unlink()'
    write_notebook(workspace / "in/01_a.ipynb", tagged("figure", as_another_notebook))
    assert erisk("run", "--redraw", "--out", run.folder.path, "--notebooks", "in") == 0


def test_an_import_redraws_the_leaderboards_picture(run, workspace, monkeypatch):
    add_baselines(run)
    publish(run)
    run.figure("leaderboard_erde50", run.exhibit("leaderboard_erde50").plot())
    run.score(tvt()).to_csv("scores.csv", index=False)
    write_notebook(workspace / "in/05_a.ipynb", IMPORTS, figure_cell("leaderboard_erde50", "red"))
    monkeypatch.setattr("erisk_helpers.io.paths.shipped", lambda name: workspace / "in")
    assert erisk("import", run.folder.path, "scores.csv", "--name", "X") == 0
    assert has_colour(run.folder.path / "figures/leaderboard_erde50.png", [1, 0, 0])


def test_diff_takes_a_plain_folder_and_says_what_it_left_out(run, workspace, capsys):
    run.table("both", {"system": ["A", "B"], "f1": [0.5, 0.6]}, "Both.")
    run.table("ours", {"a": [1]}, "Ours.")
    Path("plain").mkdir()
    for f1, code, words in [(0.5, 0, "The numbers are the same"), (0.4, 1, "both.csv: A, f1: 0.5 -> 0.4")]:
        Path("plain/both.csv").write_text(f"system,f1,corpus\nC,0.1,made-up\nA,{f1},made-up\n")
        assert erisk("diff", run.folder.path, "plain") == code
        said = capsys.readouterr().out
        assert all(
            part in said for part in (words, "ours.csv: only in", "B: only in the first", "C: only in the second")
        )
    assert list(files("plain")) == ["both.csv"]


@pytest.fixture(params=[1, 2, 3], ids="format {}".format)
def old(request, tmp_path):
    return shutil.copytree(FIXTURES / f"run-format-{request.param}", tmp_path / "old")


def test_an_old_folder_opens_whole_and_unchanged_with_the_eq3_that_it_recorded(old):
    (old / "held_out/Detector.parquet").write_text("It is left alone, and never read.")
    before, run = files(old), Run("09", run_dir=str(old))
    for batch in run.folder.names("decisions"):
        for by, stored in pd.read_parquet(run.folder.file(f"decisions/{batch}")).groupby("by"):
            assert run.decisions(batch, by=by)[stored.columns].equals(stored.reset_index(drop=True))
    for name in run.folder.names("scores"):
        for by, stored in pd.read_parquet(run.folder.file(f"scores/{name}")).groupby("by"):
            assert run.scores(name, by=by)["score"].tolist() == stored["score"].tolist()
    assert len(run.evaluate(run.scores("Detector"), ExpectedCost())) == 1
    again = summarise(run.decisions("detector"))["erde50"].item()
    board = pd.read_csv(old / "tables/leaderboard.csv", index_col=0)
    assert again == pytest.approx(board.loc["Detector", "erde50"], abs=1e-4)
    assert run.choices.eq3 == "normalised" and len(run.exhibit("leaderboard")) == len(board)
    assert {name: content for name, content in files(old).items() if name != ".lock"} == before


def test_an_old_folder_is_redrawn_and_takes_new_systems(old, workspace):
    released = shutil.copytree(old, workspace / "released")
    shutil.rmtree(old / "tables")
    write_notebook(workspace / "in/01_a.ipynb")
    assert erisk("run", "--out", old, "--redraw", "--notebooks", "in") == erisk("diff", released, old) == 0
    run = Run("10", run_dir=str(old))
    import_scores(run, run.scores("TVT-NB"), "New")
    assert {"New", "Detector", "TVT-NB", "Min"} < set(publish(run)[0].data["system"])
    assert run.choices.eq3 == "normalised"
    Run("02", run_dir=str(old)).set_choices(f=1)
    with pytest.raises(InputError, match="f has changed"):
        Run("05", run_dir=str(old)).decisions("chosen")
    assert len(Run("05", run_dir=str(old)).decisions("imported New", "detector"))
    assert files(old / "held_out") == files(released / "held_out") != {}


def test_starting_a_stored_run_again_keeps_its_eq3(run, path):
    run.set_choices(eq3="normalised")
    assert Run.start(path, str(run.folder.path)).choices.eq3 == "normalised"
