"""The run folder: what it refuses, what it keeps, and who can read it."""

import json
import os
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from erisk_helpers import CSA, BagOfWords, FirstAlert, InputError, Run, System, add_baselines, import_scores, publish
from erisk_helpers.papers import Choices, paper_systems
from erisk_helpers.run.folder import RunFolder

from .made_up import make_table
from .runs import erisk, files, reopen, tvt


def test_a_notebook_opened_too_early_says_what_to_run(run, tmp_path):
    with pytest.raises(InputError, match="Run notebook 01 first"):
        Run("02", run_dir=str(tmp_path / "empty"))
    reopen(run, "20").table("done", {"a": [1]}, "Notebook 20 has run.")
    with pytest.raises(InputError, match="Run notebooks 21, 22 first"):
        reopen(run, "30", needs=["20", "21", "22"])
    with pytest.raises(InputError, match="no scores of LyRA by chunk. Run the notebook that makes"):
        reopen(run, "30", needs=["20"]).scores("LyRA")


def test_another_corpus_or_seed_is_refused_and_nothing_is_lost(run, path, tmp_path):
    run.score(tvt())
    folder, other = str(run.folder.path), tmp_path / "made-up.parquet"
    make_table(seed=1).to_parquet(other)
    before = files(folder)
    attempts = {
        "seed 0, and this one differs in its seed": [
            lambda: Run.start(path, folder, seed=1),
            lambda: Run("04", path, folder, seed=1),
        ],
        "this one differs in its corpus": [
            lambda: Run.start(str(other), folder),
            lambda: Run("04", str(other), folder),
        ],
        "whole number": [lambda: Run.start(path, folder, seed="1"), lambda: Run("04", path, folder, seed="1")],
    }
    for message, calls in attempts.items():
        for call in calls:
            with pytest.raises(InputError, match=message):
                call()
    assert files(folder) == before


def test_a_score_file_from_another_run_is_refused(run, path, tmp_path):
    other = Run.start(path, str(tmp_path / "other"), seed=1)
    other.score(tvt())
    shutil.copytree(other.folder.path / "scores", run.folder.path / "scores")
    with pytest.raises(InputError, match="another corpus, split or seed"):
        run.scores("Mine")


def test_a_write_that_is_cut_short_leaves_the_old_file(run, monkeypatch):
    before, write = run.score(tvt()), Path.write_bytes

    def killed(path, content):
        write(path, content[: len(content) // 2])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", killed)
        run.score(tvt(f=0))
    assert reopen(run).scores("Mine").equals(before) and not list(run.folder.path.rglob("*.unfinished"))


def test_a_file_that_another_program_holds_is_named(run, monkeypatch):
    def held(path, target):
        raise PermissionError

    monkeypatch.setattr(Path, "replace", held)
    with pytest.raises(InputError, match=r"mine\.\w+ cannot be written.*Excel"):
        run.table("mine", {"a": [1]}, "A caption.")


def test_a_later_format_is_refused(run):
    (run.folder.path / "manifest.json").write_text(json.dumps(run.folder.manifest | {"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        reopen(run)


class Returns:
    name = "Mine"

    def __init__(self, make):
        self.make = make

    def fit(self, train):
        return self

    def score(self, corpus, by):
        return self.make(corpus, corpus.steps(by))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda corpus, read: np.zeros(len(corpus)), r"returned shape \(18,\).*\(180,\)"),
        (lambda corpus, read: np.zeros((len(read), 2)), "returned shape"),
        (lambda corpus, read: None, "returned shape"),
        (lambda corpus, read: read.where(read > 3) * 0, "are NaN. The first is at step 1"),
        (lambda corpus, read: read, "outside 0 to 1"),
        (lambda corpus, read: ["high"] * len(read), "must return numbers"),
        (lambda corpus, read: np.repeat(corpus.labels, 10), "have no labels"),
    ],
)
def test_wrong_scores_get_a_clear_message_that_names_no_one(run, make, message):
    with pytest.raises(InputError, match=message) as caught:
        run.score(Returns(make))
    assert not run.folder.names("scores") and "_subject" not in str(caught.value)


def test_scores_in_another_order_are_put_right(run):
    scores = run.score(Returns(lambda corpus, read: (read / 100).iloc[::-1]))
    assert np.allclose(scores["score"], scores["read"] / 100)


def test_wrong_systems_get_a_clear_message(run):
    run.score(paper_systems(Choices(), 0)["TVT-NB"], tvt("Taken"))
    for systems, message in [
        ([tvt("../up")], "cannot name a file"),
        ([tvt(), tvt()], "of its own"),
        ([Returns], "is an object"),
        ([tvt("TVT-NB")], "one of the workbook's systems"),
        ([tvt("min")], "one of the workbook's systems"),
        ([tvt("taken")], "one of your systems"),
        ([paper_systems(Choices(f=1), 0)["TVT-NB"]], "not built with the run's choices"),
        ([System("Dense", BagOfWords(), GaussianNB())], "sparse matrix, which this classifier cannot take"),
    ]:
        with pytest.raises(InputError, match=message):
            run.score(*systems)
    with pytest.raises(InputError, match="must be a representation"):
        System("Mine", CSA(), GaussianNB())


def test_the_two_delays_differ_when_a_release_has_chunks_of_its_own(run):
    subject = run.subjects["writings"].idxmax()
    decided = pd.DataFrame({"subject": [subject], "stage": "test", "by": "chunk", "step": 2, "read": 11})
    assert [run.folds.labelled(decided, delay)["delay"].item() for delay in ("official", "read")] == [8, 11]


def test_any_number_of_jobs_and_a_dask_cluster_give_the_same_scores(run):
    from distributed import LocalCluster

    systems = [paper_systems(Choices(), 0)[name] for name in ("BoW-SVM", "TVT-RF", "LyRD")]
    expected = run.score(*systems)
    assert run.evaluate(expected, FirstAlert(0.5))["f1"].min() > 0
    threads, cluster_run = run.sweep("threads"), run.sweep("cluster")
    threads.jobs = 3
    assert threads.score(*systems).equals(expected)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        cluster_run.jobs, cluster_run.scheduler = 2, cluster.scheduler_address
        assert cluster_run.score(*systems).equals(expected)
        assert cluster.scheduler.n_tasks >= 2


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_only_the_owner_can_read_what_names_a_subject(run):
    run.trial("mine", [tvt()])
    publish(run)
    shared = {name for name in files(run.folder.path) if (run.folder.path / name).stat().st_mode & stat.S_IROTH}
    assert {Path(name).suffix for name in shared} == {"", ".csv", ".tex"}


@pytest.mark.parametrize(
    ("there", "rule"), [(".gitkeep", "*"), ("notes.txt", "*.parquet"), (".gitignore", "*.parquet")]
)
def test_git_is_kept_away_whatever_the_folder_held(path, tmp_path, there, rule):
    (tmp_path / there).write_text("mine")
    Run.start(path, str(tmp_path))
    assert rule in (tmp_path / ".gitignore").read_text().splitlines() and "mine" in (tmp_path / there).read_text()


def test_the_manifest_is_not_read_while_another_notebook_holds_the_lock(run):
    with ThreadPoolExecutor(1) as pool:
        with run.folder.locked():
            reading = pool.submit(lambda: run.folder.manifest)
            assert not wait([reading], timeout=0.3).done
        assert reading.result()["seed"] == 0


@pytest.mark.parametrize("other", ["its sweep", "another run"])
def test_two_notebooks_that_each_read_what_the_other_writes_do_not_wait_for_ever(run, tmp_path, other):
    second = run.sweep("a").folder.path if other == "its sweep" else shutil.copytree(run.folder.path, tmp_path / "b")
    both_writing = threading.Barrier(2)

    def work(written, read):
        with RunFolder(written).locked():
            with suppress(threading.BrokenBarrierError):  # one lock for both lets only one in
                both_writing.wait(timeout=0.5)
            RunFolder(read)

    pair = [run.folder.path, second]
    threads = [threading.Thread(target=work, args=paths, daemon=True) for paths in (pair, pair[::-1])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(timeout=20)
    assert not any(thread.is_alive() for thread in threads)


@pytest.mark.filterwarnings("ignore:You are merging")
def test_an_imported_table_may_be_spelt_loosely_but_its_steps_must_be_the_runs(run):
    scores = run.score(tvt())
    import_scores(run, scores.astype({"fold": float, "step": float}).assign(by=" Chunk"), "Theirs")
    assert run.scores("Theirs").drop(columns="system").equals(scores.drop(columns="system"))
    for step in (scores["step"] + 0.5, "first"):
        with pytest.raises(InputError, match="do not fit this run's folds"):
            import_scores(run, scores.assign(step=step), "Theirs")


def test_files_with_no_alert_are_scored_as_text_and_as_json(run, tmp_path, capsys):
    add_baselines(run)
    erisk("export", run.folder.path, "Never", tmp_path)
    lists = ["--truth", tmp_path / "golden_truth.txt", "--counts", tmp_path / "writings_per_subject.txt"]
    assert erisk("score", tmp_path, *lists) == 0 and capsys.readouterr().out.split()[-2:] == ["alerts", "0"]
    assert erisk("score", tmp_path, *lists, "--json") == 0
    assert json.loads(capsys.readouterr().out).items() >= {"f1": 0, "latency": None, "subjects": 30}.items()


@pytest.mark.parametrize("elsewhere", ["/corpora/made-up.parquet", r"C:\corpora\made-up.parquet"])
def test_a_run_from_another_operating_system_opens_without_its_corpus(run, elsewhere):
    scores = run.score(tvt())
    with run.folder.editing() as manifest:
        manifest["corpus"]["path"] = elsewhere
    assert Run("10", run_dir=str(run.folder.path)).scores(tvt().name).equals(scores)
