import json
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from erisk_helpers.runner.cli import main

INPUTS = Path(__file__).parent / "fixtures/inputs"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sead", "1"], "Did you mean seed?"),
        (["-p", "seed", "one"], "seed takes a whole number"),
        (["-p", "partial_examples", "perhaps"], "takes true or false"),
        (["-p", "eq3", "printed"], "eq3 must be 'normalised' or 'raw'"),
        (["--only", "01", "-p", "f", "3"], "belongs to 02_bow_csa_tvt.ipynb"),
        (["--only", "05-01"], "--only takes"),
        (["--only", "11"], "from 00 to 10"),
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
    cells = [
        new_code_cell('name = ""\nflag = True', metadata={"tags": ["parameters"]}),
        new_code_cell("raise KeyError((name, flag))"),
    ]
    kernel = {"kernelspec": {"name": "long-gone", "display_name": "Gone", "language": "python"}}
    nbformat.write(new_notebook(cells=cells, metadata=kernel), tmp_path / "01_fails.ipynb")
    given = ["-p", "name", "007", "-p", "flag", "False"]
    assert main(["run", "--notebooks", str(tmp_path), "--out", str(tmp_path / "run"), *given]) == 2
    said = capsys.readouterr().err
    assert "01_fails.ipynb failed in cell 3 (raise KeyError" in said and "KeyError: ('007', False)" in said
    assert "Traceback" not in said


def test_check_describes_a_corpus_and_says_if_it_is_too_small(capsys):
    assert main(["check", str(INPUTS / "erisk2017.zip"), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["subjects"], found["positives"], found["writings"]) == (12, 4, 299)
    assert "Too few" in found["notes"][-1]


def test_init_keeps_a_notebook_that_was_edited(tmp_path):
    (tmp_path / "01_data_split.ipynb").write_text("mine")
    assert main(["init", str(tmp_path)]) == 0
    assert len(list(tmp_path.iterdir())) == 11 and (tmp_path / "01_data_split.ipynb").read_text() == "mine"
