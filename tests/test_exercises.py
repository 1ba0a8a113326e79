"""Each exercise's check, against right answers, likely slips and no answer, in the class's copy and the full one."""

import ast
from collections import defaultdict

import matplotlib.pyplot as plt
import nbformat
import pytest

from erisk_helpers import InputError, check
from erisk_helpers.cli.notebooks import code_cells, find_notebooks
from erisk_helpers.display.notebook import fingerprint

from .runs import erisk

LESSONS = "00-05"

# By notebook and exercise: a right answer that is not the solution's, and changes to it that each make a likely slip.
ANSWERS = {
    ("00", 1): (
        "def my_erde(label, alert, delay, o):\n"
        "    late = (1 - 1 / (1 + np.exp(np.minimum(delay - o, 99))))[alert & label].sum()\n"
        "    return 100 * (late + (alert & ~label).sum() * label.mean() + (label & ~alert).sum()) / len(label)",
        [
            ("100 * ", ""),
            ("delay - o", "o - delay"),
            ("delay - o", "delay - 5"),
            ("delay - o", "delay - o - 1"),
            (" * label.mean()", ""),
            ("label.mean()", "alert.mean()"),
            ("label.mean()", "label.sum() / (~label).sum()"),
            (" + (label & ~alert).sum()", ""),
            ("[alert & label]", "[alert]"),
            ("len(label)", "label.sum()"),
        ],
    ),
    ("00", 2): (
        "recall_and_erde50 = [round(measure(label, alert & (delay < 50), delay)[m], 2) for m in ('recall', 'erde50')]",
        [
            ("alert & (delay < 50)", "alert"),
            ("alert & (delay < 50)", "delay < 50"),
            ("delay < 50", "delay > 50"),
            ("'recall', 'erde50'", "'erde50', 'recall'"),
            ("'erde50'", "'erde5'"),
            ("'recall'", "'precision'"),
        ],
    ),
    ("01", 1): (
        "def writings_read(n, chunk): return int(n / 10) * chunk if chunk < 10 else n",
        [
            (" if chunk < 10 else n", ""),
            ("int(n / 10)", "round(n / 10)"),
            ("int(n / 10)", "n / 10"),
            ("int(n / 10) * chunk", "n * chunk // 10"),
            (" * chunk", ""),
            ("chunk < 10", "chunk < 9"),
        ],
    ),
    ("01", 2): (
        "def my_auc(p, n): return np.mean((p[:, None] > n) + 0.5 * (p[:, None] == n))",
        [("0.5", "0"), ("0.5", "1"), (">", ">="), (">", "<"), ("np.mean", "np.sum"), ("> n", "> n.mean()")],
    ),
    ("01", 3): (
        "def oracle_erde5(s): return erde(s.label, s.label == 1, s.writings // 10, 5)",
        [
            ("s.writings // 10", "1"),
            (" // 10", ""),
            ("//", "/"),
            (", 5)", ", 50)"),
            ("== 1", ">= 0"),
            ("(s)", "(_, s=subjects)"),
        ],
    ),
    ("02", 1): (
        "normalised = (w / w.sum()).apply(lambda row: row / row.sum(), axis=1)",
        [
            ("w / w.sum()", "w"),
            ("axis=1", "axis=0"),
            ("row.sum()", "row.max()"),
            ("row.sum()", "w.loc[row.name].sum()"),
        ],
    ),
    ("02", 2): (
        "new_subject = [(0.214 + 0.427) / 3, 0.407 / 3][:]",
        [("/ 3", "/ 2"), (" / 3", ""), ("[:]", "[::-1]"), ("[:]", "[:1]")],
    ),
    ("03", 1): (
        "def containment(a, b):\n"
        "    a, b = (set(map(frozenset, graph.edges)) for graph in (a, b))\n"
        "    return len(a & b) / min(len(a), len(b))",
        [
            ("map(frozenset, graph.edges)", "graph.nodes"),
            ("map(frozenset, graph.edges)", "graph.edges"),
            ("min(", "max("),
            ("min(len(a), len(b))", "len(a)"),
            ("min(len(a), len(b))", "len(b)"),
            ("min(len(a), len(b))", "len(a | b)"),
            ("min(len(a), len(b))", "min(len(short), len(long))"),  # a graph's length is its number of nodes
        ],
    ),
    ("03", 2): (
        "def growth(features):\n    vs = features['vs_pos'].unstack()\n    return vs[10].mean() / vs[1].mean()",
        [
            ("vs[10].mean() / vs[1].mean()", "(vs[10] / vs[1]).mean()"),
            ("vs[10].mean() / vs[1].mean()", "vs[1].mean() / vs[10].mean()"),
            (" / ", " - "),
            ("vs[1]", "vs[2]"),
            ("'vs_pos'", "'nvs_pos'"),
        ],
    ),
    ("04", 1): (
        "class MeanSoFar:\n"
        "    def alerts(self, scores):\n"
        "        own = scores.groupby('subject')['score']\n"
        "        return own.transform(lambda s: s.expanding().mean()) >= 0.55",
        [
            *[("expanding()", f"rolling({n}, min_periods={least})") for n in (2, 3, 4, 5) for least in (1, n)],
            ("expanding()", "ewm(alpha=0.5)"),
            (".mean()", ".median()"),
            (".mean()", ".max()"),
            (".mean()", ".sum()"),
            (".mean()", ".mean().shift()"),
            (">=", ">"),
        ],
    ),
    ("04", 2): (
        "def three_errors(scores):\n"
        "    decisions = pd.concat(decide(scores, FirstAlert(t)) for t in (0.2, 0.5, 0.8))\n"
        "    return summarise(decisions, stage='validation')['erde50']",
        [
            ("'erde50'", "'erde5'"),
            ("0.2, 0.5, 0.8", "0.8, 0.5, 0.2"),
            ("FirstAlert(t)", "AtChunk(3, t)"),
            ("FirstAlert(t)", "FirstAlert(t, chunk=1)"),
            ("['erde50']", "['erde50'].min()"),
        ],
    ),
    ("05", 1): (
        "def recall_effect(decisions):\n"
        "    b = Bootstrap(decisions)\n"
        "    tvt, csa = (b.values('recall')[name] for name in ('TVT-NB', 'CSA-NB'))\n"
        "    return b.interval(tvt - csa, 'gap')",
        [
            ("tvt - csa", "csa - tvt"),
            ("tvt - csa", "tvt"),
            ("'recall'", "'f1'"),
            ("b.interval(tvt - csa, 'gap')", "b.interval(tvt, 'x').values - b.interval(csa, 'x').values"),
        ],
    ),
    ("05", 2): ("alerts_in_the_paper = 19 + 19", [(" + 19", ""), ("+", ","), ("19 + 19", "52")]),
}


def run_cell(source, names):
    """Return what a cell's last line says."""
    *lines, last = ast.parse(source).body
    exec(compile(ast.Module(lines, []), "cell", "exec"), names)
    if isinstance(last, ast.Expr):
        return eval(ast.unparse(last), names)
    return exec(ast.unparse(last), names)


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    """The notebooks of the class's copy and of the full one, by number."""
    home = tmp_path_factory.mktemp("lessons")
    assert erisk("init", home / "class", "--no-solutions") == erisk("init", home / "full") == 0
    found = defaultdict(dict)
    for copy in ("class", "full"):
        for notebook in find_notebooks(home / copy, LESSONS):
            found[copy][notebook.name[:2]] = notebook
    return found


@pytest.fixture(scope="module")
def after_run_all(copies, path, tmp_path_factory):
    """The variables of each notebook of the class's copy, on a corpus that is not the one that it was written on."""
    parameters = {"corpus": path, "run_dir": str(tmp_path_factory.mktemp("run")), "jobs": 1}
    variables = {}
    with plt.rc_context(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(plt, "show", plt.close)
        patch.setattr("erisk_helpers.Gallery.figure", lambda *_: plt.close())  # drawing is slow, and tested elsewhere
        for number, notebook in copies["class"].items():
            first, *others = (cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code")
            variables[number] = names = {"display": lambda *shown, **how: None}
            exec(first, names)
            names.update(parameters)
            for source in others:
                exec(source, names)
    return variables


@pytest.mark.parametrize(("number", "exercise"), ANSWERS)
def test_a_check_tells_a_right_answer_from_a_slip_and_from_none(copies, after_run_all, number, exercise):
    def verdict(answer):
        names = dict(after_run_all[number])
        exec(answer, names)
        return run_cell(code_cells(copies["class"][number], {"check"})[exercise - 1], names)

    right, slips = ANSWERS[number, exercise]
    assert verdict("") == "Not answered yet."
    assert verdict(right) == "Correct."
    for old, new in slips:
        assert verdict(right.replace(old, new)).startswith("Not quite."), (old, new)


def test_a_mean_that_runs_on_from_one_subject_to_the_next_is_refused(copies, after_run_all):
    names = dict(after_run_all["04"])
    exec(ANSWERS["04", 1][0].replace(".groupby('subject')", ""), names)
    with pytest.raises(InputError, match="MeanSoFar"):
        run_cell(code_cells(copies["class"]["04"], {"check"})[0], names)


def name_of(statement):
    return statement.targets[0].id if isinstance(statement, ast.Assign) else statement.name


def test_a_solution_is_right_shows_nothing_and_does_not_pass_for_the_students_answer(copies, after_run_all, capsys):
    for number, notebook in copies["full"].items():
        assert code_cells(notebook, {"check"}) == code_cells(copies["class"][number], {"check"})
        cells = (code_cells(notebook, {tag}) for tag in ("exercise", "check", "solution"))
        for exercise, its_check, solution in zip(*cells, strict=True):
            names = dict(after_run_all[number])
            # JupyterLab unfolds a hidden cell's output when it runs.
            assert run_cell(solution, names) is None and not capsys.readouterr().out
            assert run_cell(its_check, names) == "Not answered yet."
            names[name_of(ast.parse(exercise).body[0])] = names[name_of(ast.parse(solution).body[-1])]
            assert run_cell(its_check, names) == "Correct."


def test_every_check_is_tested_and_holds_only_a_fingerprint(copies):
    for number, notebook in copies["class"].items():
        for exercise, source in enumerate(code_cells(notebook, {"check"}), 1):
            expected = ast.parse(source).body[-1].value.args[1]
            assert (number, exercise) in ANSWERS and isinstance(ast.literal_eval(expected), str)


def test_a_message_gives_nothing_away_and_a_fingerprint_is_no_answer():
    for expected in ([7.25, 38], fingerprint([7.25, 38])):
        assert check([7.251, 38], expected) == "Correct."
        assert check(1, expected, "A hint.") == "Not quite. Your answer is 1.0. A hint."
        assert check(fingerprint([7.25, 38]), expected) != "Correct."
    assert check(-1e-17, fingerprint(0)) == "Correct."
