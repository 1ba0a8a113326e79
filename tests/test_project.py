"""The committed notebooks and the files that describe the environment."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

from erisk_helpers.cli.notebooks import declared, find_notebooks

ROOT = Path(__file__).parent.parent
NOTEBOOKS = find_notebooks(ROOT / "notebooks")
NEEDED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_committed_as_nbval_needs_it(path):
    cells = json.loads(path.read_bytes())["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    # nbval passes any cell that has no execution count.
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    assert not [output for cell in code for output in cell["outputs"] if output.get("name") == "stderr"]
    unchecked = [cell for cell in code if "nbval-ignore-output" in cell["metadata"].get("tags", [])]
    assert all("interactive(" in "".join(cell["source"]) for cell in unchecked)
    assert declared(path).items() >= {"corpus": "", "run_dir": "", "seed": 0}.items()

    prose = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    assert "*Needs:" in prose and "## What we learnt" in prose and prose.count("<summary>Solution") in (2, 3)
    assert all((path.parent / link).exists() for link in re.findall(r"\]\((\w+\.ipynb)\)", prose))


def test_a_parameter_has_one_default_and_is_documented():
    documented, defaults = (ROOT / "docs/parameters.md").read_text(encoding="utf-8"), {}
    for name, value in (item for path in NOTEBOOKS for item in declared(path).items()):
        assert defaults.setdefault(name, value) == value and f"`{name}`" in documented


def test_the_conda_environment_agrees_with_pyproject():
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {line.replace("-base", "") for line in conda + pip["pip"]}
    assert listed == {*NEEDED, "python>=3.11", "pip", "."}


def test_the_lock_file_satisfies_pyproject():
    lock = dict(re.findall(r"^(\S+)==(\S+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE))
    assert all(lock[wanted.name] in wanted.specifier for wanted in map(Requirement, NEEDED))
