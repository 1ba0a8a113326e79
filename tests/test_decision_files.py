import sys
from pathlib import Path

import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.decision_files import (
    decision_texts,
    read_counts,
    read_decisions,
    read_truth,
    write_decisions,
    write_privately,
)

SCORER = Path(__file__).parent.parent / "data/reference/scorer"
DECISIONS = {"007": (True, 1), "Ana María 2": (False, 3), "late": (True, 10), "never": (False, 10)}
LABELS = dict(zip(DECISIONS, [1, 0, 1, 0], strict=True))
COUNTS = dict(zip(DECISIONS, [1, 20, 2000, 9], strict=True))


@pytest.fixture
def folder(tmp_path):
    write_decisions(tmp_path / "out", "MY_LAB_2", DECISIONS, LABELS, COUNTS)
    return tmp_path / "out"


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def as_the_2017_scripts_read(folder):
    """A model of the released scripts: each subject's label, writings, and (alert, chunk), or None for an error."""
    org = sorted((folder / "decisions").iterdir())[0].name.rpartition("_")[0]
    labels = dict(line.split(" ") for line in (folder / "golden_truth.txt").read_text("utf-8").splitlines())
    counts = dict(line.split("\t\t") for line in (folder / "writings_per_subject.txt").read_text("utf-8").splitlines())
    decided = {}
    for chunk in range(1, 11):
        for line in (folder / f"decisions/{org}_{chunk}.txt").read_text("utf-8").splitlines():
            subject, code = line.split()
            if (code, chunk) == ("2", 10):
                decided.setdefault(subject, None)
            elif code != "0" or chunk == 10:
                decided.setdefault(subject, (code == "1", chunk))
    return {subject: (int(labels[subject]), int(counts[subject]), decided.get(subject)) for subject in labels}


def test_an_export_is_the_same_to_the_2017_scripts_and_to_us(folder):
    truth, counts = read_truth(folder / "golden_truth.txt"), read_counts(folder / "writings_per_subject.txt")
    ours = {s: (truth[s], counts[s], decision) for s, decision in read_decisions(folder, truth)[1].items()}
    assert as_the_2017_scripts_read(folder) == ours
    assert ours == {s.replace(" ", "_"): (LABELS[s], COUNTS[s], DECISIONS[s]) for s in DECISIONS}
    assert len(list((folder / "decisions").iterdir())) == 10
    assert "\t2" not in (folder / "decisions/MY_LAB_2_10.txt").read_text("utf-8")
    assert read_decisions(folder / "decisions", LABELS) == ("MY_LAB_2", DECISIONS)


@pytest.mark.skipif(sys.platform == "win32", reason="no file modes")
def test_an_export_is_private(folder):
    assert {path.stat().st_mode & 0o777 for path in folder.rglob("*.txt")} == {0o600}


def test_the_users_own_truth_is_never_overwritten(tmp_path):
    truth = tmp_path / "golden_truth.txt"
    truth.write_text("someone 1\n")
    with pytest.raises(InputError, match="golden_truth.txt is there already"):
        write_decisions(tmp_path, "lab", DECISIONS, LABELS, COUNTS)
    assert list(tmp_path.iterdir()) == [truth]
    same = "".join(f"{subject}\t{label}\n" for subject, label in reversed(LABELS.items())).encode()
    truth.write_bytes(same)
    assert len(write_decisions(tmp_path, "lab", DECISIONS, LABELS, COUNTS)) == 11
    assert truth.read_bytes() == same


def test_the_first_chunks_only(tmp_path):
    decisions = {"a": (True, 2), "b": (False, 1), "c": (False, 2), "d": (True, 3)}
    write_privately(tmp_path, decision_texts(tmp_path, "lab", decisions, chunks=2), set())
    paths = sorted(tmp_path.rglob("*.txt"))
    assert [path.read_text().split()[1::2] for path in paths] == [list("0200"), list("1200")]
    with pytest.raises(InputError, match="lab_2.txt is not part of this run"):
        write_privately(tmp_path, decision_texts(tmp_path, "lab", decisions, chunks=1), set())


def test_the_example_run_has_the_official_precision():
    truth = read_truth(SCORER / "truth.txt")
    org, decisions = read_decisions(SCORER / "run", truth)
    alerted = [truth[subject] for subject, (alert, _) in decisions.items() if alert]
    assert org == "MY_LAB"
    assert sum(alerted) / len(alerted) == pytest.approx(0.409091, abs=1e-6)
    assert read_counts(SCORER / "counts.txt").keys() == truth.keys()


def test_the_first_decision_is_final_and_none_is_negative(folder):
    edit(folder / "decisions/MY_LAB_2_2.txt", "007\t\t1\n", "")
    edit(folder / "decisions/MY_LAB_2_5.txt", "007\t\t1", "007\t2")
    edit(folder / "decisions/MY_LAB_2_10.txt", "never\t\t0", "never\t2")
    assert read_decisions(folder, LABELS)[1] == DECISIONS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_truth_as_people_save_it(encoding, tmp_path):
    (tmp_path / "truth").write_bytes("\r\n josé  \t1 \r\n\r\nb 0".encode(encoding))
    assert read_truth(tmp_path / "truth") == {"josé": 1, "b": 0}


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_truth, b"a 1\nb 2\n", "line 2: expected"),
        (read_truth, b"a 1\na 0\n", "line 2: the subject is listed twice"),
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
    edit(folder / "decisions/MY_LAB_2_2.txt", "late", "stranger")
    with pytest.raises(InputError) as caught:
        read_decisions(folder, LABELS)
    expected = ["unknown subject stranger", "missing subject late"]
    assert all(part in problem for part, problem in zip(expected, caught.value.problems, strict=True))
    edit(folder / "decisions/MY_LAB_2_4.txt", "never\t\t0", "never\t\t3")
    with pytest.raises(InputError, match="_4.txt, line 4"):
        read_decisions(folder, LABELS)
    (folder / "decisions/MY_LAB_2_7.txt").unlink()
    with pytest.raises(InputError, match="lacks MY_LAB_2_7.txt"):
        read_decisions(folder, LABELS)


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
    with pytest.raises(InputError, match="two ids the same"):
        write_decisions(tmp_path, "lab", {"a b": (True, 1), "a_b": (True, 1)}, LABELS, COUNTS)
    assert not list(tmp_path.iterdir())


def test_an_export_in_the_first_layout_is_replaced_by_a_new_one(folder):
    for path in list((folder / "decisions").iterdir()):
        path.replace(folder / path.name)
    write_decisions(folder, "MY_LAB_2", DECISIONS, LABELS, COUNTS)
    assert not list(folder.glob("MY_LAB*")) and len(list(folder.glob("decisions/*"))) == 10
