"""`erisk predict`, and scores that were made elsewhere."""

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
    train_for_use,
)
from erisk_helpers.papers import Choices
from erisk_helpers.io.decision_files import read_decisions
from erisk_helpers.measures import MEASURES
from erisk_helpers.papers import paper_systems

from .made_up import release_files, write_files
from .runs import Plain, erisk, files, tvt

SYSTEMS = paper_systems(Choices(), 0) | {"Detector": make_detector()}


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
