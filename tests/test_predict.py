"""`erisk predict`, and scores that were made elsewhere."""

import errno
import re
import shutil
import subprocess
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from erisk_helpers import (
    FirstAlert,
    InputError,
    add_baselines,
    decide,
    import_scores,
    make_detector,
    predict,
    publish,
    toy_corpus,
    train_for_use,
)
from erisk_helpers.io.decision_files import read_decisions
from erisk_helpers.measures import MEASURES
from erisk_helpers.papers import Choices, paper_systems

from .made_up import release_files, write_files
from .runs import Plain, erisk, files, tvt

SYSTEMS = paper_systems(Choices(), 0) | {"Detector": make_detector()}
LATE = """
class Late:
    name = "Late"

    def fit(self, train):
        return self

    def score(self, corpus, by):
        return corpus.writings["text"].str.contains("sad").to_numpy(float)
"""


@pytest.fixture
def predict_with(table, tmp_path):
    table.query("split == 'train'").to_csv(tmp_path / "train.csv", index=False)
    table.query("split == 'test'")[["subject", "date", "text"]].to_csv(tmp_path / "new.csv", index=False)

    def run(system, *options, new="new.csv"):
        return erisk(
            "predict",
            tmp_path / new,
            "--corpus",
            tmp_path / "train.csv",
            "--system",
            system,
            "--out",
            tmp_path / "out",
            *options,
        )

    return run


def assert_same_alerts(found, scores, policy):
    expected = decide(scores, policy, "test").merge(scores)
    columns = ["subject", "alert", "step", "read"]
    assert found[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist() and found["alert"].any()
    np.testing.assert_allclose(found["score"], expected["score"], atol=1e-9)


@pytest.mark.parametrize("by", ["chunk", "writing"])
@pytest.mark.parametrize("name", ["TVT-NB", "LyRC", "Detector"])
def test_it_gives_the_test_stages_scores_and_alerts(run, predict_with, tmp_path, name, by):
    assert predict_with(name, "--threshold", 0.5, "--by", by) == 0
    found = pd.read_csv(tmp_path / "out/alerts.csv")
    assert_same_alerts(found, run.score(SYSTEMS[name], by=by), FirstAlert(0.5))
    if by == "chunk":
        official = read_decisions(tmp_path / "out", found["subject"])[1]
        assert list(official.values()) == list(zip(found["alert"] == 1, found["step"], strict=True))


def test_a_plain_class_does_too(run, halves):
    system, policy, measures = train_for_use(Plain(), halves[0])
    assert_same_alerts(predict(system, policy, halves[1]), run.score(Plain(), by="writing"), policy)
    assert measures["f_latency"] > 0.6


def test_by_default_it_aims_at_f_latency_and_says_that_an_alert_is_no_diagnosis(predict_with, table, tmp_path, capsys):
    assert predict_with("Detector") == 0
    said = capsys.readouterr().out
    assert "chosen for F-latency" in said and "no diagnosis" in said and "_subject" not in said
    assert "no diagnosis" in (tmp_path / "out/alerts.txt").read_text(encoding="utf-8")
    alerts = pd.read_csv(tmp_path / "out/alerts.csv", index_col="subject")["alert"]
    assert (alerts == table.groupby("subject")["label"].first()[alerts.index]).mean() > 0.7


def test_the_first_chunks_of_a_release_give_the_first_official_files(run, predict_with, table, tmp_path):
    so_far = [
        (n, xml) for n, xml in release_files(table) if n.startswith(("test/chunk 1/", "test/chunk 2/", "test/chunk 3/"))
    ]
    write_files(so_far, tmp_path / "week3.zip")
    assert predict_with("Detector", "--threshold", 0.4, new="week3.zip") == 0
    found = pd.read_csv(tmp_path / "out/alerts.csv")
    assert_same_alerts(found, run.score(make_detector()), FirstAlert(0.4, chunk=3))
    assert sorted(files(tmp_path / "out/decisions")) == [f"Detector_{chunk}.txt" for chunk in (1, 2, 3)]
    assert (tmp_path / "out/decisions/Detector_3.txt").read_text().split()[1::2] == list(found["alert"].astype(str))


def test_an_unknown_system_gets_one_message_and_loses_nothing(predict_with, tmp_path, capsys):
    assert predict_with("TVT-nb") == 2 and not (tmp_path / "out").exists()
    assert capsys.readouterr().err == "erisk: There is no system TVT-nb. Did you mean TVT-NB?\n"


@pytest.mark.parametrize("by", ["chunk", "writing"])
def test_imported_scores_get_the_row_that_the_same_system_gets_in_the_run(run, tmp_path, by):
    add_baselines(run, by)
    run.trial("mine", [tvt()], by=by)
    run.scores("Mine", by=by).sample(frac=1, random_state=0).to_csv(tmp_path / "scores.csv", index=False)
    assert erisk("import", run.folder.path, tmp_path / "scores.csv", "--name", "Elsewhere") == 0
    board = publish(run, by)[0].data.set_index("system")[[*MEASURES, "setting"]]
    assert board.loc[["Elsewhere"]].to_numpy().tolist() == board.loc[["Mine"]].to_numpy().tolist()
    assert "Min" in (run.folder.path / f"tables/Elsewhere tests by {by}.csv").read_text()


@pytest.mark.parametrize(
    ("spoil", "name", "message"),
    [
        (
            lambda table: table.drop(index=12),
            "X",
            "1 of 480 steps are missing. The first is in fold 1, validation, step 3",
        ),
        (lambda table: table.query("stage == 'test'"), "X", "180 of 480 steps are missing"),
        (lambda table: pd.concat([table, table.head(2)]), "X", "2 rows are repeated or unknown"),
        (lambda table: table.assign(score=table["score"].where(table.index != 5)), "X", "line 7: the score is not"),
        (lambda table: table.drop(columns="by"), "X", "by"),
        (lambda table: table, "Mine", "one of your systems"),
    ],
)
def test_a_wrong_table_of_scores_gets_one_message_and_loses_nothing(run, tmp_path, capsys, spoil, name, message):
    spoil(run.score(tvt())).to_csv(tmp_path / "scores.csv", index=False)
    before = files(run.folder.path)
    assert erisk("import", run.folder.path, tmp_path / "scores.csv", "--name", name) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and files(run.folder.path) == before


def test_diff_sees_results_by_writing(run, capsys):
    for sweep, policy in {"a": FirstAlert(0.5), "b": FirstAlert(0.5, earliest=9)}.items():
        (own := run.sweep(sweep)).trial("mine", [tvt()], [policy], by="writing")
        publish(own, "writing")
    assert erisk("diff", run.folder.path / "sweeps/a", run.folder.path / "sweeps/b") == 1
    assert "leaderboard_by_writing.csv: Mine erde5, erde5:" in capsys.readouterr().out


def test_an_import_by_one_protocol_does_not_take_away_one_by_the_other(run):
    import_scores(run, run.score(tvt()), "GPU")
    with pytest.raises(InputError, match="both protocols in one table"):
        import_scores(run, run.score(tvt(), by="writing"), "GPU")
    import_scores(run, pd.concat(run.scores("Mine", by=by) for by in ("chunk", "writing")), "GPU")
    assert all(len(run.decisions("imported GPU", by=by)) for by in ("chunk", "writing"))


def test_exclude_leaves_subjects_out_of_whichever_side_has_them(predict_with, table, tmp_path, capsys):
    ids = table.groupby("split")["subject"].first()
    assert predict_with("TVT-NB", "--threshold", 0.5, "--exclude", ",".join(ids)) == 0
    assert "all 59 subjects" in capsys.readouterr().out and len(pd.read_csv(tmp_path / "out/alerts.csv")) == 29
    assert predict_with("TVT-NB", "--threshold", 0.5, "--exclude", "nobody") == 2


def test_decimal_commas_in_imported_scores_are_named(run, tmp_path, capsys):
    run.score(tvt()).to_csv(tmp_path / "scores.csv", sep=";", decimal=",", index=False)
    assert erisk("import", run.folder.path, tmp_path / "scores.csv", "--name", "X") == 2
    assert "decimal comma" in capsys.readouterr().err


def test_an_import_into_a_new_run_gets_its_paired_tests_and_says_what_to_run_for_more(run, tmp_path, capsys):
    run.score(tvt()).to_csv(tmp_path / "scores.csv", index=False)
    assert erisk("import", run.folder.path, tmp_path / "scores.csv", "--name", "X") == 0
    tests = pd.read_csv(run.folder.path / "tables/X tests by chunk.csv", index_col="system")
    assert list(tests["p"].dropna().index) == ["Min", "Never"] and "--only 01-04" in capsys.readouterr().out


def test_exported_decisions_come_back_with_the_same_result(run, tmp_path):
    add_baselines(run)
    run.trial("mine", [tvt()])
    assert erisk("export", run.folder.path, "Mine", tmp_path / "official") == 0
    for _ in range(2):
        assert erisk("import", run.folder.path, tmp_path / "official", "--name", "Back") == 0
    board = pd.read_csv(run.folder.path / "tables/leaderboard.csv", index_col="system")[MEASURES]
    assert board.loc["Back"].equals(board.loc["Mine"].rename("Back"))


def test_an_alert_says_which_terms_raised_it(predict_with, table, tmp_path):
    assert predict_with("Detector", "--threshold", 0.5) == 0
    alerts = pd.read_csv(tmp_path / "out/alerts.csv", keep_default_na=False)
    assert alerts["alert"].any() and ((alerts["because"] != "") == (alerts["alert"] == 1)).all()


def test_a_users_own_system_goes_by_its_module_and_name(predict_with, workspace, capsys):
    (workspace / "my_systems.py").write_text("from tests.runs import Plain as Mine")
    assert predict_with("my_systems:Mine", "--threshold", 0.5) == 0
    assert "Plain, trained on all 60" in capsys.readouterr().out
    assert predict_with("my_systems:Absent") == 2 and "Absent" in capsys.readouterr().err


def test_a_second_prediction_leaves_no_files_of_the_first(predict_with, tmp_path):
    assert predict_with("TVT-NB", "--threshold", 0.5, "--by", "chunk") == predict_with("CSA-NB", "--threshold", 0) == 0
    assert set(files(tmp_path / "out")) - {".gitignore"} == {"alerts.csv", "alerts.txt"}


def test_a_users_own_alerts_txt_is_kept(predict_with, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/alerts.txt").write_text("My notes")
    assert predict_with("TVT-NB", "--threshold", 0.5) == 2 and files(tmp_path / "out") == {"alerts.txt": b"My notes"}


def test_only_this_weeks_posts_do_not_lose_last_weeks_alerts(predict_with, tmp_path, capsys):
    assert predict_with("TVT-NB", "--threshold", 0.5) == 0
    before = files(tmp_path / "out")
    pd.read_csv(tmp_path / "new.csv").tail(3).to_csv(tmp_path / "week.csv", index=False)
    assert predict_with("TVT-NB", "--threshold", 0.5, new="week.csv") == 2
    assert "an alert is final" in capsys.readouterr().err and files(tmp_path / "out") == before


def test_it_says_that_the_new_subjects_are_training_subjects_and_what_the_loader_noticed(
    predict_with, tmp_path, capsys
):
    pd.read_csv(tmp_path / "train.csv").drop(columns="date").to_csv(tmp_path / "train.csv", index=False)
    assert predict_with("TVT-NB", "--threshold", 0.5, new="train.csv") == 0
    said = capsys.readouterr().out
    assert "60 of the new subjects are training subjects" in said and re.search("Training corpus: .*no date", said)


def test_it_says_that_no_one_has_reached_the_policys_earliest_writing(predict_with, tmp_path, capsys):
    """The positives show from writing 10, and before it only some negatives look like them."""
    (tmp_path / "late.py").write_text(LATE)
    rows = [
        (f"s{n}", n % 2, "sad " * (n % 2 if step >= 10 else n % 4 == 0) + f"w{n}x{step} day")
        for n in range(40)
        for step in range(1, 13)
    ]
    pd.DataFrame(rows, columns=["subject", "label", "text"]).to_csv(tmp_path / "train.csv", index=False)
    pd.DataFrame({"subject": ["new"], "text": ["sad day"]}).to_csv(tmp_path / "new.csv", index=False)
    with chdir(tmp_path):
        assert predict_with("late:Late") == 0
    assert "1 of 1 subjects have too few writings" in capsys.readouterr().out


def test_one_positive_is_too_few_to_train_on(predict_with, table, tmp_path, capsys):
    one = table.query("label == 1")["subject"].iloc[0]
    table[(table["label"] == 0) | (table["subject"] == one)].drop(columns="split").to_csv(
        tmp_path / "train.csv", index=False
    )
    assert predict_with("BoW-SVM", "--threshold", 0.5) == 2 and "1 positive" in capsys.readouterr().err


def test_it_picks_among_systems_and_puts_each_beside_alerting_on_everyone(predict_with, capsys):
    assert predict_with("LyRB, Tuned LR") == 0
    said = capsys.readouterr().out
    assert said.startswith("Tuned LR, trained on") and "false alarms" in said
    assert re.search(r"Min +0.42 +0.27 +1.00 +1.00\n +LyRB ", said)
    assert predict_with("LyRB,SS3", "--threshold", 0.5) == 2


def test_with_no_signal_nothing_is_written(predict_with, table, tmp_path, capsys):
    table.assign(text="ba").to_csv(tmp_path / "train.csv", index=False)
    assert predict_with("SS3") == 2 and not (tmp_path / "out").exists()
    assert "alerting on everyone" in capsys.readouterr().err


@pytest.mark.parametrize("full_at", [1, 2, 7])
def test_a_full_disk_leaves_all_of_a_predictions_files_old(predict_with, tmp_path, monkeypatch, full_at):
    assert predict_with("TVT-NB", "--threshold", 0.5, "--by", "chunk") == 0
    before, written, write = files(tmp_path / "out"), [], Path.write_bytes

    def until_full(path, content):
        written.append(path)
        if len(written) == full_at:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    assert predict_with("CSA-NB", "--threshold", 0, "--by", "chunk") == 2 and files(tmp_path / "out") == before


def test_a_file_that_something_holds_for_a_moment_is_replaced(predict_with, tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], Path.replace

    def held(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held)
    assert predict_with("TVT-NB", "--threshold", 0.5) == 0 and not refusals and (tmp_path / "out/alerts.csv").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git")
def test_git_ignores_what_names_subjects_and_nothing_of_the_users(run, predict_with, tmp_path):
    run.trial("mine", [tvt()])
    (tmp_path / "official").mkdir()
    (tmp_path / "official/notes.md").write_text("Mine")
    assert predict_with("TVT-NB", "--threshold", 0.5, "--by", "chunk") == 0
    assert erisk("export", run.folder.path, "Mine", tmp_path / "official") == 0
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    seen = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "out", "official"], cwd=tmp_path)
    assert seen.decode().split() == ["official/.gitignore", "official/notes.md", "out/.gitignore", "out/alerts.txt"]


def test_training_for_use_leaves_a_users_own_attributes_alone():
    class Sad:
        name = "Sad"

        def fit(self, train):
            self.words_ = ["sad", "tired"]
            return self

        def score(self, corpus, by):
            return corpus.running_max(corpus.writings["text"].isin(self.words_), by)

    toy = toy_corpus(positives=[["so", "tired"]] * 5, negatives=[["so", "good"]] * 5)
    system, policy, _ = train_for_use(Sad(), toy)
    assert system.words_ == ["sad", "tired"]
    assert predict(system, policy, toy_corpus([["so", "tired"], ["so", "good"]]))["alert"].tolist() == [True, False]
