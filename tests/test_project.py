"""The committed notebooks and the files that describe the environment."""

import ast
import json
import re
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import papermill
import pytest
import yaml
from packaging.requirements import Requirement

import erisk_helpers
from erisk_helpers.cli.notebooks import declared, find_notebooks, starts_run

ROOT = Path(__file__).parent.parent
NOTEBOOKS = find_notebooks(ROOT / "notebooks")
STUDY = ROOT / "notebooks/across_corpora.ipynb"
NEEDED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize("path", [*NOTEBOOKS, STUDY], ids=lambda path: path.stem)
def test_a_notebook_is_committed_as_nbval_needs_it(path):
    cells = json.loads(path.read_bytes())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    # nbval passes any cell that has no execution count.
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell["outputs"] if output.get("name") == "stderr"]
    assert not [tag for cell in code for tag in cell["metadata"].get("tags", []) if tag.startswith("nbval")]
    assert "jupyter.widget" not in path.read_text(encoding="utf-8"), "A live widget can hang papermill."
    assert set(papermill.inspect_notebook(path)) == set(declared(path))
    usual = {"corpus": "", "run_dir": "", "seed": 0 if starts_run(path) else None}
    assert path == STUDY or declared(path).items() >= usual.items()

    prose = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    assert "You will learn" in prose and "*Needs:" in prose and "## What we learnt" in prose
    assert all((path.parent / link).exists() for link in re.findall(r"\]\((\w+\.ipynb)\)", prose))


def test_a_parameter_has_one_default_and_is_documented():
    documented, defaults = (ROOT / "docs/parameters.md").read_text(encoding="utf-8"), {}
    for name, value in (item for path in NOTEBOOKS for item in declared(path).items()):
        assert (
            name in ("seed", "needs", "sets") or defaults.setdefault(name, value) == value
        ) and f"`{name}`" in documented
    assert all(f"`{name}`" in documented for name in declared(STUDY))


def test_the_conda_environment_agrees_with_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {line.replace("-base", "") for line in conda + pip["pip"]}
    assert listed == {*NEEDED, "python>=3.11", "pip", "."}


def test_the_lock_file_satisfies_pyproject():
    lock = re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    for wanted in map(Requirement, NEEDED):
        versions = [version for name, version in lock if name == wanted.name]
        assert versions and all(version in wanted.specifier for version in versions), wanted


def test_every_export_has_a_docstring_and_is_in_the_reference():
    reference = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert not [name for name in erisk_helpers.__all__ if not getattr(erisk_helpers, name).__doc__]
    assert not [name for name in erisk_helpers.__all__ if f"`{name}`" not in reference]


def test_the_python_in_the_reference_runs():
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/api.md").read_text(encoding="utf-8"), re.DOTALL):
        exec(block, names)
    assert len(names["stream"].history()) == 5


def imports_of(path):
    """The helper's own modules that one of them imports, wherever in the file."""
    found = set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            found |= {own.with_suffix(".py") for own in (base, *(base / alias.name for alias in node.names))}
    return {own for own in found if own.is_file()}


def test_imports_have_no_cycle_and_no_method_imports_what_only_serves_it():
    graph = {path: imports_of(path) for path in (ROOT / "erisk_helpers").rglob("*.py")}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph) > 50
    for path in (ROOT / "erisk_helpers").glob("[!_]*.py"):
        served_by = {own.parent.name for own in graph[path] if own.name != "progress.py"}
        assert not served_by & {"run", "display", "cli"}, path
