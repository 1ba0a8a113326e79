import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import joblib
import nbformat
import pandas as pd
import psutil
import pytest

from erisk_helpers.cli.main import COMMANDS, main
from erisk_helpers.cli.notebooks import find_notebooks, needs
from erisk_helpers.cli.running import alone_in
from erisk_helpers.run.folder import RunFolder

from .made_up import release_files, write_files
from .runs import erisk, files, tagged, write_notebook

INPUTS = Path(__file__).parent / "fixtures/inputs"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sead", "1"], "Did you mean seed?"),
        (["-p", "seed", "one"], "seed takes a whole number"),
        (["-p", "partial_examples", "perhaps"], "takes true or false"),
        (["-p", "eq3", "printed"], "eq3 must be 'raw' or 'normalised'"),
        (["--only", "01", "-p", "f", "3"], "belongs to 02_bow_csa_tvt.ipynb"),
        (["--only", "05-01"], "--only takes"),
        (["--only", "20"], "from 00 to 13"),
        (["--corpus", "nowhere.zip"], "nowhere.zip does not exist"),
        (["--redraw"], "There is no run"),
    ],
)
def test_bad_arguments_are_refused_before_anything_starts(tmp_path, capsys, arguments, message):
    assert main(["run", "--out", str(tmp_path / "run"), *arguments]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "thesis.tex").write_text("mine")
    assert main(["run", "--out", str(tmp_path)]) == 2
    assert "not a run's" in capsys.readouterr().err and [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_parameters_keep_their_types_and_a_failure_names_its_cell(tmp_path, capsys):
    write_notebook(
        tmp_path / "01_fails.ipynb", "x = 1\nraise KeyError((name, flag))", parameters='name = ""\nflag = True'
    )
    given = ["-p", "name", "007", "-p", "flag", "False"]
    assert main(["run", "--notebooks", str(tmp_path), "--out", str(tmp_path / "run"), *given]) == 2
    said = capsys.readouterr().err
    assert (
        "01_fails.ipynb failed in cell 3, at the line\n    raise KeyError((name" in said
        and "KeyError: ('007', False)" in said
    )
    assert "Traceback" not in said


def test_check_describes_a_corpus_and_says_if_it_is_too_small(capsys):
    assert main(["check", str(INPUTS / "erisk2017.zip"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["subjects"], found["positives"], found["writings"]) == (12, 4, 299)
    assert "Too few" in found["notes"][-1]


def test_init_keeps_a_notebook_that_was_edited(tmp_path):
    (tmp_path / "01_data_split.ipynb").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert len(list(tmp_path.iterdir())) >= 14 and (tmp_path / "01_data_split.ipynb").read_text() == "mine"


def test_a_second_run_into_one_folder_is_refused_at_once(tmp_path, capsys):
    with alone_in(RunFolder(tmp_path)):
        assert erisk("run", "--out", tmp_path) == 2
    assert "Another `erisk run` is at work" in capsys.readouterr().err and not (tmp_path / "manifest.json").exists()


def test_a_hundred_widgets_do_not_hang_a_run(tmp_path):
    cells = ["interactive(lambda x: display(x), x=1)"] * 100
    write_notebook(tmp_path / "in/01_widgets.ipynb", "from ipywidgets import interactive", *cells)
    command = [sys.executable, "-m", "erisk_helpers", "run", "--notebooks", tmp_path / "in", "--out", tmp_path / "run"]
    assert subprocess.run(command, timeout=400).returncode == 0


@pytest.mark.parametrize("when", ["as it starts", "in a cell"])
def test_a_kernel_that_dies_gets_one_line(when, tmp_path, monkeypatch, capfd):
    write_notebook(tmp_path / "in/01_any.ipynb", "import os\nos._exit(1)" if when == "in a cell" else "")
    if when == "as it starts":
        (tmp_path / "sitecustomize.py").write_text("import os\nos._exit(1)")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert erisk("run", "--notebooks", tmp_path / "in", "--out", tmp_path / "run") == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "The kernel of 01_any.ipynb died" in line


def test_each_notebook_has_a_fresh_kernel_like_any_other(workspace):
    (workspace / "mine.py").write_text("import numpy, pandas\nopen('drawn', 'a').write(f'{numpy.random.rand()} ')")
    (workspace / "csv.py").write_text("raise SystemExit")
    write_notebook(workspace / "in/01_a.ipynb", "import mine\nmine.pandas.left_behind = 1")
    checks = "assert not hasattr(mine.pandas, 'left_behind') and mine.pandas.options.display.max_columns == 20"
    write_notebook(workspace / "in/02_b.ipynb", "import mine, matplotlib.pyplot as plt", checks, "plt.plot([1, 2])")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 0
    assert "image/png" in (workspace / "run/notebooks/02_b.ipynb").read_text(encoding="utf-8")
    assert len(set((workspace / "drawn").read_text().split())) == 2


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="It needs two notebooks side by side")
def test_a_failure_ends_what_the_other_notebooks_have_started(workspace):
    start = "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
    note = "open('part', 'w').write(str(child.pid)); os.rename('part', 'pid'); child.wait()"
    write_notebook(workspace / "in/01_a.ipynb", "import os, subprocess, sys", start, note)
    wait = "import os, time\nwhile not os.path.exists('pid'):\n    time.sleep(0.1)\n1 / 0"
    write_notebook(workspace / "in/02_b.ipynb", wait, parameters="needs = []")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 2
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(int((workspace / "pid").read_text())).status() == psutil.STATUS_ZOMBIE


def test_a_killed_run_leaves_no_process_behind(tmp_path):
    write_notebook(tmp_path / "in/01_slow.ipynb", "import time\nopen('asleep', 'w').close()\ntime.sleep(600)")
    command = [sys.executable, "-m", "erisk_helpers", "run", "--notebooks", "in", "--out", "run"]
    runner = psutil.Popen(command, cwd=tmp_path)
    while not (tmp_path / "asleep").exists() and runner.poll() is None:
        time.sleep(0.1)
    family = runner.children(recursive=True)
    runner.kill()
    runner.wait()
    _, left = psutil.wait_procs(family, timeout=20)
    assert family and all(process.status() == psutil.STATUS_ZOMBIE for process in left)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no process groups to signal")
def test_ctrl_c_while_scoring_gets_one_line_and_no_text_is_left_behind(path, workspace):
    slow = """
class Slow:
    name = "Slow"
    score = None
    def fit(self, train):
        open("scoring", "w").close()
        __import__("time").sleep(600)
Run.start(corpus, run_dir).score(Slow())"""
    write_notebook(workspace / "in/01_slow.ipynb", "from erisk_helpers import Run", slow)
    command = [sys.executable, "-m", "erisk_helpers", "run", "--notebooks", "in", "--corpus", path]
    options = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | {"TMPDIR": str(workspace)}}
    # A job that a script starts with & ignores Ctrl-C, and so would its child.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        while not (workspace / "scoring").exists() and process.poll() is None:
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=120)[1]
    assert (process.returncode, said) == (130, "erisk: stopped. It is safe to run the same command again.\n")
    writing = pd.read_parquet(path)["text"][0].encode()
    assert not [name for name, content in files(workspace).items() if writing in content]


def test_a_seed_set_in_the_first_notebook_carries_through_and_a_copy_of_the_run_is_its_own(path, workspace):
    first = f'corpus = {path!r}\nrun_dir = ""\nseed = 3'
    write_notebook(
        workspace / "in/01_a.ipynb", "from erisk_helpers import Run\nRun.start(corpus, run_dir, seed)", parameters=first
    )
    opening = 'run = Run("02", corpus, run_dir, seed)'
    showing = 'import os\nrun.table("t", {"seed": [run.seed], "n": [len(run.corpus)], "pid": [os.getpid()]}, "T.")'
    write_notebook(workspace / "in/02_b.ipynb", "from erisk_helpers import Run", opening, showing)
    assert erisk("run", "--notebooks", "in") == 0
    original = workspace / "data/runs/made-up"
    assert pd.read_csv(original / "tables/t.csv")[["seed", "n"]].to_numpy().tolist() == [[3, 90]]

    before, copy = files(original), shutil.copytree(original, workspace / "copy")
    again = [sys.executable, "-m", "papermill", copy / "notebooks/02_b.ipynb", workspace / "out.ipynb", "-k", "python3"]
    assert subprocess.run(again, cwd=copy / "notebooks", capture_output=True).returncode == 0
    assert files(original) == before and files(copy)["tables/t.csv"] != before["tables/t.csv"]


def test_the_order_follows_from_what_each_notebook_needs(tmp_path):
    for name, needed in {"01": [], "02": ["01"], "03": ["01"], "04": ["03"]}.items():
        write_notebook(tmp_path / f"{name}_x.ipynb", '# needs=["02"]', parameters=f"needs = {needed}")
    write_notebook(tmp_path / "05_x.ipynb", 'Run("05", needs=["01"])')  # only the parameters cell counts
    found = {
        path.name[:2]: sorted(other.name[:2] for other in before)
        for path, before in needs(find_notebooks(tmp_path)).items()
    }
    assert found == {"01": [], "02": ["01"], "03": ["01"], "04": ["01", "03"], "05": ["01", "02", "03", "04"]}


def test_redirected_output_can_hold_any_character(tmp_path):
    command = [sys.executable, "-m", "erisk_helpers", "score", "≥−", "--truth", "≥−", "--counts", "≥−"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True)
    assert done.returncode == 2 and "≥−" in done.stderr.decode()


@pytest.mark.parametrize(
    "start", ["corpus, run_dir", f"{str(INPUTS / 'clean.csv')!r}, run_dir, test=corpus"], ids=["train", "test"]
)
def test_a_failed_notebook_stores_no_subject_id_and_the_command_says_who(start, table, tmp_path, capsys):
    release = dict(release_files(table))
    damaged = next(iter(release))
    write_files((release | {damaged: "<INDIVIDUAL>"}).items(), tmp_path / "release.zip")
    write_notebook(tmp_path / "in/01_a.ipynb", f"from erisk_helpers import Run\nRun.start({start})")
    given = ["-p", "corpus", tmp_path / "release.zip", "-p", "run_dir", tmp_path / "run"]
    command = [sys.executable, "-m", "papermill", tmp_path / "in/01_a.ipynb", tmp_path / "out.ipynb", "-k", "python3"]
    assert subprocess.run([*command, *given], capture_output=True).returncode == 1
    kept = (tmp_path / "out.ipynb").read_text(encoding="utf-8")
    assert "erisk check" in kept and "_subject" not in kept
    assert erisk("run", "--notebooks", tmp_path / "in", *given) == 2
    assert "--exclude" in (said := capsys.readouterr().err) and Path(damaged).name in said
    assert not [name for name, content in files(tmp_path / "run").items() if b"_subject" in content]


def test_a_corpus_goes_by_name_unless_a_path_has_that_name(workspace, capsys):
    assert erisk("check", "simulated") == 0 and "simulated: 887 subjects, 135 positive" in capsys.readouterr().out
    shutil.unpack_archive(INPUTS / "erisk2017.zip", workspace / "simulated")
    assert erisk("check", "simulated") == 0 and "simulated: 12 subjects" in capsys.readouterr().out


def test_the_loops_work_with_nowhere_to_keep_them():
    code = "from erisk_helpers import TVT, toy_corpus; toy = toy_corpus([['a']], [['b']])"
    code += "; print(len(TVT().fit(toy).transform(toy)))"
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "ZipCacheLocator"}
    assert subprocess.run([sys.executable, "-c", code], env=nowhere, capture_output=True).stdout.strip() == b"20"


def test_a_line_at_start_up_and_thousands_in_a_cell_are_harmless(workspace, monkeypatch):
    (workspace / "site").mkdir()
    (workspace / "site/sitecustomize.py").write_text("print('Welcome to this machine')")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(workspace / "site"), os.environ.get("PYTHONPATH", "")]))
    write_notebook(workspace / "in/01_a.ipynb", "for line in range(5000):\n    print(line, flush=True)")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 0
    assert "4999" in (workspace / "run/notebooks/01_a.html").read_text(encoding="utf-8")


def test_nothing_is_written_to_the_users_ipython_history(workspace, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(workspace / "ipython"))
    write_notebook(workspace / "in/01_a.ipynb", "excluded = 'a private id'", "import time\ntime.sleep(0.3)")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 0
    assert not [name for name, content in files(workspace / "ipython").items() if b"a private id" in content]


def test_a_notebook_that_exits_is_not_done(workspace, capsys):
    write_notebook(workspace / "in/01_a.ipynb", "import sys\nsys.exit()", "1")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 2
    said = capsys.readouterr()
    assert "calls sys.exit()" in said.err and "Done" not in said.out


def test_a_class_gets_notebooks_without_solutions_or_outputs(workspace, monkeypatch):
    answered = tagged("exercise", "answer = None")
    answered.update(execution_count=1, outputs=[nbformat.v4.new_output("stream", text="42")])
    write_notebook(workspace / "in/01_a.ipynb", answered, tagged("solution", "answer = 42"))
    monkeypatch.setattr("erisk_helpers.io.paths.shipped", lambda name: workspace / "in")
    assert erisk("init", "class", "--no-solutions") == 0
    cells = nbformat.read("class/01_a.ipynb", as_version=4).cells
    assert [(cell.source, cell.outputs) for cell in cells[1:]] == [("answer = None", [])]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        erisk(command, "--help")
    assert f"usage: erisk {command}" in capsys.readouterr().out


def test_the_command_gives_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        erisk("--version")
    assert capsys.readouterr().out == f"erisk {version('erisk-workbook')}\n"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such limit")
def test_a_low_soft_limit_on_open_files_is_raised(workspace):
    write_notebook(workspace / "in/01_a.ipynb", "import os\nheld = [open(os.devnull) for _ in range(300)]")
    command = [sys.executable, "-m", "erisk_helpers", "run", "--notebooks", "in", "--out", "run"]
    assert subprocess.run(["sh", "-c", 'ulimit -Sn 32 && exec "$@"', "sh", *command]).returncode == 0


def test_a_file_that_a_notebook_leaves_open_is_written_whole(workspace):
    write_notebook(workspace / "in/01_a.ipynb", f"log = open({str(workspace / 'log')!r}, 'w')\nlog.write('all of it')")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 0
    assert (workspace / "log").read_text() == "all of it"


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="It needs a spare core")
def test_only_the_cells_that_need_nothing_run_before_a_notebooks_turn(workspace):
    wait = "for _ in range(1200):\n    if os.path.exists('toy'):\n        break\n    time.sleep(0.1)"
    check = "time.sleep(1)\nassert os.path.exists('toy') and not os.path.exists('real')"
    write_notebook(workspace / "in/01_a.ipynb", "import os, time", wait, check)
    early = tagged("imports", "import gc"), tagged("toy", "open('toy', 'w').close()")
    write_notebook(workspace / "in/02_b.ipynb", *early, "open('real', 'w').write(str(gc.isenabled()))")
    assert erisk("run", "--notebooks", "in", "--out", "run") == 0
    assert (workspace / "real").read_text() == "True"
