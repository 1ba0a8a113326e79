"""In a kernel that someone is at, cells run in any order, and nothing stale is shown or stored."""

from base64 import b64encode

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from erisk_helpers import Run

from .runs import decide_papers, score_papers

IMPORTS = "from erisk_helpers import *\nimport matplotlib.pyplot as plt"
STORING = "run.table('rows', rows, 'Rows.')"


@pytest.fixture
def cell(workspace):
    """Runs code as JupyterLab does, and returns what it shows."""
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel(extra_arguments=["--HistoryManager.hist_file=:memory:"])
    client = manager.client()
    client.start_channels()

    def run_cell(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, allow_stdin=True, timeout=300)
        return str([message["content"] for message in messages if message["msg_type"] != "execute_input"])

    try:
        client.wait_for_ready(120)
        run_cell(IMPORTS)
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_after_another_kernel_changes_f_no_order_of_cells_shows_or_stores_the_old_numbers(path, cell):
    score_papers(run := Run.start(path))
    decide_papers(run)
    opening, reading = "run = Run('05')", "rows = summarise(run.decisions('chosen'))"
    drawing = "rows.plot.bar(x='system', y='f1'); plt.show()"
    assert "CSA-NB" in cell(f"{opening}; {reading}; {STORING}") and "image/png" in cell(drawing)
    score_papers(run, f=1)
    decide_papers(run)
    shown = [
        cell(code) for code in (opening, STORING, "rows", "Table(rows)", "display(rows)", drawing, reading, STORING)
    ]
    assert "CSA-NB" not in str(shown) and "image/png" not in str(shown)
    assert all("Restart Kernel" in text for text in shown)
    assert not (run.folder.path / "tables/rows.csv").exists()


def test_a_following_notebook_stores_nothing_under_another_seed(path, cell, workspace):
    Run.start(path)
    assert "error" not in cell("run = Run('05'); rows = {'seed': [run.seed]}").lower()
    Run.start(path, seed=1)
    cell("run = Run('05')")
    assert "Restart Kernel" in cell(STORING) and not list(workspace.rglob("rows.csv"))


def test_nor_does_the_notebook_that_starts_the_run(path, cell, workspace):
    cell(f"run = Run.start({path!r}, seed=0, notebook='01'); rows = {{'seed': [run.seed]}}")
    cell(f"run = Run.start({path!r}, seed=1, notebook='01')")
    assert "Restart Kernel" in cell(STORING) and not list(workspace.rglob("rows.csv"))


def test_a_new_name_reaches_the_report_with_no_restart_and_a_replaced_system_needs_one(path, cell, workspace):
    Run.start(path)
    cell("from sklearn.naive_bayes import GaussianNB\nrun = Run('10', jobs=1)\n_ = add_baselines(run)")
    trial = "rows = summarise(run.trial('mine', [System('{}', TVT({}), GaussianNB())])); publish(run)[0]"
    for name, f in [("First", 4), ("First", 4), ("Second", 0)]:
        assert name in (shown := cell(trial.format(name, f))) and "Restart" not in shown
    assert "Second" in cell(STORING)
    (folder,) = workspace.glob("data/runs/made-up")
    pictures = {file.stem: b64encode(file.read_bytes()).decode() for file in folder.glob("figures/*.png")}
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert "Second had" in report and pictures["leaderboard_erde50"] in report and "erde_causes" in pictures
    assert "are replaced" in cell(trial.format("First", 1).partition(";")[0]) and "Restart Kernel" in cell(STORING)


def test_a_cell_that_fails_is_brought_into_view(path, cell):
    assert "Run notebook 01 first" in (shown := cell("Run('02')")) and "scrollIntoView" in shown
    assert "scrollIntoView" not in cell(f"run = Run.start({path!r})")
    assert "scrollIntoView" in cell("run.scores('Nobody')")
