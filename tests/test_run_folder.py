import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from erisk_helpers import CSA, TVT, ExpectedCost, FirstAlert, InputError, Run, System, binding, publish, summarise
from erisk_helpers.choices import Choices
from erisk_helpers.io import cache
from erisk_helpers.papers import paper_systems
from erisk_helpers.runner.cli import main

from .made_up import make_table


@pytest.fixture(scope="module")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "made-up.parquet"
    table.to_parquet(path)
    return str(path)


@pytest.fixture
def run(path, tmp_path):
    return Run.start(path, str(tmp_path / "run"))


def tvt(name="TVT-NB", f=4):
    return System(name, TVT(f), GaussianNB())


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_a_notebook_opened_too_early_says_what_to_run(run, tmp_path):
    with pytest.raises(InputError, match="Run notebook 01 first"):
        Run("02", run_dir=str(tmp_path / "empty"))
    for name, notebook in {"TVT-NB": "notebook 02", "LyRA": "notebook 03"}.items():
        with pytest.raises(InputError, match=notebook):
            run.scores(name)
    with pytest.raises(InputError, match="Run notebook 04"):
        run.decisions()


def test_another_corpus_or_seed_is_refused_and_nothing_is_lost(run, path, tmp_path):
    run.score(tvt())
    folder, other = str(run.folder.path), tmp_path / "made-up.parquet"
    make_table(seed=1).to_parquet(other)
    before = files(folder)
    attempts = {
        "seed 0, not 1": [lambda: Run.start(path, folder, seed=1), lambda: Run("04", path, folder, seed=1)],
        "this one differs": [lambda: Run.start(str(other), folder), lambda: Run("02", str(other), folder).score(tvt())],
        "Name that corpus again": [lambda: Run("02", "", folder).corpus],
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
        run.scores("TVT-NB")


def test_scoring_again_drops_what_was_derived_and_only_that(run, path):
    def report(name):
        notebook = Run("10", path, str(run.folder.path))
        notebook.table(name, summarise(notebook.trial(name, [tvt(name)])), "A caption.")

    report("A")
    report("B")
    before = run.scores("A")
    run.score(tvt("A"), by="writing")
    assert run.scores("A").equals(before) and (run.folder.path / "tables/A.csv").exists()

    assert not run.score(tvt("A", f=0)).equals(before)
    left = {name for name in files(run.folder.path) if Path(name).stem in "AB"}
    assert left == {"scores/A.parquet", "tables/B.csv", "tables/B.tex"} | {
        f"{kind}/B.parquet" for kind in ("scores", "decisions", "exhibits")
    }
    with pytest.raises(InputError, match="no scores by writing"):
        run.scores("A", by="writing")


def test_a_write_that_is_cut_short_leaves_the_old_file(run, monkeypatch):
    before, write = run.score(tvt()), Path.write_bytes

    def killed(path, content):
        write(path, content[: len(content) // 2])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", killed)
        run.score(tvt(f=0))
    assert run.scores("TVT-NB").equals(before) and run.systems("user") == ["TVT-NB"]
    run.score(tvt(f=0))
    assert not list(run.folder.path.rglob("*.unfinished"))


def test_a_later_format_is_refused(run):
    manifest = run.folder.path / "manifest.json"
    manifest.write_text(json.dumps(run.folder.manifest | {"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        Run("04", run_dir=str(run.folder.path))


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
        (lambda corpus, read: read.where(read > 3) * 0, "are NaN. The first is for subject train_subject"),
        (lambda corpus, read: read, "outside 0 to 1"),
        (lambda corpus, read: ["high"] * len(read), "must return numbers"),
        (lambda corpus, read: np.repeat(corpus.labels, 10), "have no labels"),
    ],
)
def test_wrong_scores_get_a_clear_message(run, make, message):
    run.jobs = 1
    with pytest.raises(InputError, match=message):
        run.score(Returns(make))
    assert not run.folder.names("scores")


def test_scores_in_another_order_are_put_right(run):
    scores = run.score(Returns(lambda corpus, read: (read / 100).iloc[::-1]))
    assert np.allclose(scores["score"], scores["read"] / 100)


def test_wrong_systems_get_a_clear_message(run):
    for systems, message in [
        ([tvt("../up")], "cannot name a file"),
        ([tvt(), tvt()], "of its own"),
        ([Returns], "is an object"),
    ]:
        with pytest.raises(InputError, match=message):
            run.score(*systems)
    with pytest.raises(InputError, match="must be a representation"):
        System("Mine", CSA(), GaussianNB())


def test_the_two_delays_differ_when_a_release_has_chunks_of_its_own(run):
    decided = pd.DataFrame({"subject": [run.subjects["writings"].idxmax()], "by": "chunk", "step": 2, "read": 11})
    assert run.labelled(decided)["delay"].item() == 8
    run.set_choices(delay="read")
    assert run.labelled(decided)["delay"].item() == 11


def test_any_number_of_jobs_and_a_dask_cluster_give_the_same_scores(run):
    from distributed import LocalCluster

    systems = [paper_systems(Choices(), 0)[name] for name in ("BoW-SVM", "TVT-RF", "LyRD")]
    run.jobs = 1
    expected = run.score(*systems)
    assert run.evaluate(expected, FirstAlert(0.6))["f1"].min() > 0
    run.jobs = 3
    assert run.score(*systems).equals(expected)
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        run.scheduler = cluster.scheduler_address
        assert run.score(*systems).equals(expected)
        assert cluster.scheduler.n_tasks >= 2


def test_the_cache_is_used_only_while_it_matches_the_source(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache, "WORTH_CACHING", 1)
    table.to_csv("mine.csv", index=False)
    started = Run.start("mine.csv", "run")
    (file,) = (tmp_path / "data/cache").glob("*.arrow")
    assert (file.parent / ".gitignore").read_text() == "*\n"

    def reopened():
        binding.IN_MEMORY.clear()
        return Run("02", "mine.csv", "run").corpus

    with monkeypatch.context() as patch:
        patch.setattr(binding, "load", None)
        assert reopened().writings.equals(started.corpus.writings)
    file.write_bytes(b"damaged")
    assert reopened().fingerprint == started.corpus.fingerprint
    Run.start("mine.csv", "run")
    table.assign(text=table["text"] + "!").to_csv("mine.csv", index=False)
    with pytest.raises(InputError, match="this one differs"):
        reopened()


def test_a_released_run_folder_still_opens(tmp_path):
    released = Path(__file__).parent / "fixtures/run-format-1"
    folder = shutil.copytree(released, tmp_path / "run", ignore=shutil.ignore_patterns("tables"))
    assert main(["run", "--out", str(folder), "--redraw"]) == main(["diff", str(released), str(folder)]) == 0
    run = Run("09", run_dir=str(folder))
    assert list(run.apply("Detector", ExpectedCost())["step"]) == list(run.decisions("detector")["step"])
    assert "A made-up finding." in (folder / "report.html").read_text(encoding="utf-8")


def test_a_changed_choice_removes_what_was_made_under_the_old_one(run, path):
    systems, later = paper_systems(Choices(), 0), Run("07", path, str(run.folder.path))
    run.score(systems["TVT-NB"], systems["LyRA"], systems["LyRB"])
    later.finding("from_a_sweep", "Made under the old choices.")
    run.set_choices(vocabulary=0)
    with pytest.raises(InputError, match="Name that corpus again"):
        Run("02", "", str(run.folder.path)).set_choices(vocabulary=50)
    assert run.choices.vocabulary == 0 and len(run.systems("paper")) == 3 and run.folder.names("exhibits")
    run.set_choices(vocabulary=50)
    assert run.systems("paper") == ["LyRB"] and not run.folder.names("exhibits")


def test_a_system_cannot_take_the_name_of_one_of_the_papers(run):
    run.score(paper_systems(Choices(), 0)["TVT-NB"])
    with pytest.raises(InputError, match="one of the workbook's systems"):
        run.score(tvt("TVT-NB"))


def test_publishing_does_not_tie_a_notebooks_other_exhibits_to_every_system(tmp_path):
    run = Run("05", run_dir=str(shutil.copytree(Path(__file__).parent / "fixtures/run-format-1", tmp_path / "run")))
    publish(run)
    run.finding("own", "Derived from no system.")
    run.store("detector", run.decisions("detector"))
    assert "own" in run.folder.names("exhibits") and "leaderboard" not in run.folder.names("exhibits")
