import subprocess
import sys
from pathlib import Path

import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.decision_files import read_counts, read_decisions, read_truth, write_decisions

SCORER = Path(__file__).parent / "fixtures" / "scorer"
DECISIONS = {"007": (True, 1), "Ana María 2": (False, 3), "late": (True, 10), "never": (False, 10)}
LABELS = dict(zip(DECISIONS, [1, 0, 1, 0], strict=True))
COUNTS = dict(zip(DECISIONS, [1, 20, 2000, 9], strict=True))


@pytest.fixture
def folder(tmp_path):
    write_decisions(tmp_path / "out", "MY_LAB_2", DECISIONS, LABELS, COUNTS)
    return tmp_path / "out"


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_what_is_written_is_read_back(folder):
    assert read_truth(folder / "golden_truth.txt") == LABELS
    assert read_counts(folder / "writings_per_subject.txt") == COUNTS
    assert read_decisions(folder, LABELS) == ("MY_LAB_2", DECISIONS)
    lines = (folder / "MY_LAB_2_3.txt").read_text("utf-8").splitlines()
    assert lines == ["007\t\t1", "Ana María 2\t\t2", "late\t\t0", "never\t\t0"]


def test_the_example_run_has_the_official_precision():
    truth = read_truth(SCORER / "truth.txt")
    org, decisions = read_decisions(SCORER / "run", truth)
    alerted = [truth[subject] for subject, (alert, _) in decisions.items() if alert]
    assert org == "MY_LAB"
    assert sum(alerted) / len(alerted) == pytest.approx(0.409091, abs=1e-6)
    assert read_counts(SCORER / "counts.txt").keys() == truth.keys()


def test_the_first_decision_is_final_and_none_is_negative(folder):
    edit(folder / "MY_LAB_2_2.txt", "007\t\t1\n", "")
    edit(folder / "MY_LAB_2_5.txt", "007\t\t1", "007\t2")
    edit(folder / "MY_LAB_2_10.txt", "never\t\t2", "never\t0")
    assert read_decisions(folder, LABELS)[1] == DECISIONS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_truth_as_people_save_it(encoding, tmp_path):
    (tmp_path / "truth").write_bytes("\r\n josé  \t1 \r\n\r\nb 0".encode(encoding))
    assert read_truth(tmp_path / "truth") == {"josé": 1, "b": 0}


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_truth, b"a 1\nb 2\n", "line 2: expected"),
        (read_truth, b"a 1\na 0\n", "line 2: subject a is listed twice"),
        (read_truth, b"\n", "is empty"),
        (read_truth, b"jos\xe9 1\n", "UTF-8"),
        (read_counts, b"a 0\nb -1\nc\n", "lines 1, 2, 3: expected"),
    ],
)
def test_bad_lists(read, content, message, tmp_path):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "list")


def test_every_fault_in_a_run_is_named_once(folder):
    edit(folder / "MY_LAB_2_2.txt", "late", "stranger")
    edit(folder / "MY_LAB_2_4.txt", "never\t\t0", "never\t\t3")
    (folder / "MY_LAB_2_7.txt").unlink()
    with pytest.raises(InputError) as caught:
        read_decisions(folder, LABELS)
    expected = ["_4.txt, line 4", "lacks MY_LAB_2_7.txt", "unknown subject stranger", "missing subject late"]
    assert all(part in problem for part, problem in zip(expected, caught.value.problems, strict=True))


def test_a_folder_holds_one_run(folder):
    with pytest.raises(InputError, match="no decision files"):
        read_decisions(folder.parent, LABELS)
    with pytest.raises(InputError, match="cannot be read"):
        read_decisions(folder / "nowhere", LABELS)
    (folder / "OTHER_1.txt").touch()
    with pytest.raises(InputError, match=r"several runs \(MY_LAB_2, OTHER\)"):
        read_decisions(folder, LABELS)


def test_what_could_not_be_read_back_is_not_written(tmp_path):
    with pytest.raises(InputError, match="file's name"):
        write_decisions(tmp_path, "../lab", DECISIONS, LABELS, COUNTS)
    with pytest.raises(InputError, match="chunk from 1 to 10"):
        write_decisions(tmp_path, "lab", {"late": (True, 11)}, LABELS, COUNTS)
    assert not list(tmp_path.iterdir())


def test_only_the_standard_library_is_needed():
    command = [sys.executable, "-S", "-c", "import erisk_helpers.io.decision_files"]
    assert subprocess.run(command, cwd=Path(__file__).parent.parent, check=False).returncode == 0
