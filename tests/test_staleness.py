"""Nothing out of date is read, shown or stored, and no work is lost on the way."""

import pandas as pd
import pytest

from erisk_helpers import FirstAlert, InputError, Run, auc, publish, summarise, withdraw
from erisk_helpers.papers import paper_systems

from .made_up import make_table
from .runs import Plain, decide_papers, erisk, files, reopen, score_papers, tvt


@pytest.fixture
def run(run):
    score_papers(run)
    decide_papers(run)
    return run


def board(run):
    return publish(reopen(run))[0]


def test_scores_made_under_an_old_choice_cannot_be_stored_or_read(run):
    slow = reopen(run, "02")
    slow.set_choices(f=4)
    reopen(run, "02").set_choices(f=1)
    with pytest.raises(InputError, match="f has changed"):
        slow.score(tvt())
    with pytest.raises(InputError, match="f has changed. Rerun notebook 02"):
        reopen(run).scores("TVT-NB")
    assert len(reopen(run).scores("CSA-NB"))


def test_changing_certain_outdates_only_what_used_it(run):
    deciding = reopen(run, "04")
    for batch, threshold in {"sure": 1, "other": 0.8}.items():
        deciding.decide(batch, {"TVT-NB": [FirstAlert(threshold)]})
    deciding.set_choices(certain=1.0)
    with pytest.raises(InputError, match="certain has changed. Rerun notebook 04"):
        reopen(run).decisions("sure")
    assert len(reopen(run).decisions("other", "baselines", "chosen"))  # the default search has no "p = 1"


def test_the_users_methods_stay_on_the_leaderboard(run):
    for system in (tvt(), Plain()):
        reopen(run).trial("mine", [system], [FirstAlert(0.5), FirstAlert(0.7)])
    before = board(run).data.query("origin == 'user'")
    score_papers(run, f=1)
    decide_papers(run, certain=1.0)
    after = board(run).data.query("origin == 'user'")
    assert set(after["system"]) == {"Mine", "Plain"} and after.to_csv(index=False) == before.to_csv(index=False)
    withdraw(reopen(run), "Plain")
    assert list(board(run).data.query("origin == 'user'")["system"]) == ["Mine"]


def test_a_method_that_is_out_of_date_is_left_out_by_name(run):
    reopen(run).trial("mine", [tvt()])
    reopen(run).score(tvt(f=0))
    table = board(run)
    assert "Mine" not in set(table.data["system"]) and "left out: Mine. Rerun notebook 10" in table.caption


def test_the_latest_trial_of_a_system_stands(run):
    for batch, threshold in {"b": 0.5, "a": 0}.items():
        reopen(run).trial(batch, [tvt()], [FirstAlert(threshold)])
    assert board(run).data.set_index("system").loc["Mine", "setting"] == "dynamic, p ≥ 0"


def test_scoring_again_to_the_same_effect_outdates_nothing(run):
    showing = reopen(run, "05")
    rows = summarise(showing.decisions("chosen"))
    score_papers(run)
    decide_papers(run)
    assert len(showing.table("rows", rows, "Rows.").data) == 2


def test_publishing_does_not_tie_a_notebooks_other_exhibits_to_the_users_systems(run):
    reopen(run).trial("mine", [tvt()])
    publish(run)
    run.table("own", {"a": [1]}, "Derived from no system.")
    reopen(run).score(tvt(f=0))
    assert [path.name for path in run.folder.path.glob("tables/*.csv")] == ["own.csv"]


def test_a_run_cannot_be_started_on_what_is_only_in_memory(table, corpus, tmp_path):
    for given in ({"corpus": table}, {"corpus": corpus}, {"corpus": "sotu", "labels": table}):
        with pytest.raises(InputError, match="Save your table to a file"):
            Run.start(run_dir=str(tmp_path / "run"), **given)
    assert not (tmp_path / "run").exists()


def test_the_report_and_diff_leave_out_what_is_outdated(run, capsys):
    reopen(run).table("current", {"a": [1]}, "Derived from no system.")
    showing = reopen(run, "05")
    showing.table("tvt_table_5", {"rows": [len(showing.scores("TVT-NB"))]}, "A stale claim.")
    score_papers(run, f=1)
    assert erisk("run", "--out", run.folder.path, "--redraw") == 0
    page = (run.folder.path / "report.html").read_text(encoding="utf-8")
    assert "A stale claim" not in page and "Rerun notebook 05" in page
    assert erisk("diff", run.folder.path, run.folder.path) == 0 and "out of date" in capsys.readouterr().err


@pytest.mark.parametrize("change", ["text", "date"])
def test_a_corpus_that_changed_under_its_name_is_noticed_without_being_asked_for(table, tmp_path, change):
    file, folder = tmp_path / "mine.parquet", str(tmp_path / "own")
    table.to_parquet(file)
    Run.start(str(file), folder)
    table.to_parquet(file)
    assert Run("04", run_dir=folder).corpus_name == "mine"
    table.assign(**{change: table[change] + {"text": "!", "date": pd.Timedelta(days=1)}[change]}).to_parquet(file)
    for corpus in ("", str(file)):
        with pytest.raises(InputError, match="this one differs"):
            Run("04", corpus, folder)


def test_later_notebooks_follow_the_seed_and_corpus_of_the_first(path, workspace):
    Run.start(path)
    early = Run("05")
    make_table(seed=1).to_parquet("made-up.parquet")
    folders = []
    for corpus, seed in [(path, 1), ("made-up.parquet", 1), (path, 0)]:
        started, later = Run.start(corpus, seed=seed), Run("02")
        assert (later.seed, later.folder.path) == (seed, started.folder.path) and later.corpus is started.corpus
        folders.append(later.folder.path.name)
        if seed:
            with pytest.raises(InputError, match="another run has been started"):
                early.table("old", {"a": [1]}, "From seed 0.")
    assert folders[::2] == ["made-up-seed1", "made-up"] and len(set(folders)) == 3
    assert repr(Run("02", seed=1)) == "Corpus made-up, seed 1, in the folder data/runs/made-up-seed1"


def test_a_changed_model_can_be_tried_for_another_aim(run):
    reopen(run).trial("mine", tvt())
    reopen(run).trial("mine", tvt(f=0), aim="f1")
    assert set(reopen(run).decisions("mine")["aim"]) == {"f1"} and "Mine" in set(reopen(run).rivals("Mine")["system"])
    assert "Out of date" not in board(run).caption


@pytest.mark.parametrize(("name", "choice"), [("LyRA", {"scaling": "raw"}), ("LyRD", {"votes": "so far"})])
def test_a_papers_system_built_before_a_choice_changed_is_refused(run, name, choice):
    system = paper_systems(run.choices, 0)[name]
    run.set_choices(**choice)
    with pytest.raises(InputError, match="not built with the run's choices"):
        run.score(system)


def test_a_corpus_whose_dates_alone_have_changed_gets_a_folder_of_its_own(table, workspace):
    folders = set()
    for days in range(3):
        table.assign(date=table["date"] + pd.Timedelta(days=days)).to_parquet("mine.parquet")
        folders.add(Run.start("mine.parquet").folder.path)
    assert len(folders) == 3


def test_a_change_sets_tables_aside_and_deletes_no_result(run):
    publish(run)
    before = {name for name in files(run.folder.path) if name.endswith(".parquet")}
    reopen(run, "02").set_choices(f=1)
    assert not list(run.folder.path.glob("tables/*")) and (run.folder.path / "outdated/tables/leaderboard.csv").exists()
    assert before < set(files(run.folder.path))
    with pytest.raises(InputError, match="f has changed. Rerun notebook 02. Rerun notebook 04"):
        board(run)


def test_a_table_made_from_a_sweep_goes_out_of_date_with_it(run):
    showing = reopen(run, "07")
    rows = summarise(showing.sweep("variants").trial("variants", [tvt()], FirstAlert(0.5)))
    showing.table("variants", rows, "Variants.")
    reopen(run, "08").sweep("variants").score(tvt(f=0))
    assert not (run.folder.path / "tables/variants.csv").exists()
    with pytest.raises(InputError, match="out of date"):
        showing.table("variants", rows, "Variants.")


def test_a_replaced_row_is_announced(run, capsys):
    def said(system, threshold):
        reopen(run).trial("mine", [system], FirstAlert(threshold))
        return capsys.readouterr().out

    assert said(tvt(), 0.5) == said(tvt(), 0.5) == said(tvt("Other", f=0), 0.5) == ""
    assert "The row of Mine is replaced" in said(tvt(), 0)
    assert "its earlier scores and its row are replaced" in said(tvt(f=0), 0)


def test_another_delay_outdates_decisions_by_chunk_and_none_by_writing(run):
    reopen(run).trial("mine", [tvt()], FirstAlert(0.5), by="writing")
    reopen(run).decide("fixed", {"Mine": [FirstAlert(0.5)]})
    reopen(run, "02").set_choices(delay="read")
    with pytest.raises(InputError, match="delay has changed. Rerun notebook 10"):
        reopen(run).decisions("fixed")
    assert len(reopen(run).decisions("mine", by="writing"))


class Nearly(Plain):
    """All its scores are within a billionth of a half, and rise or fall with the rate."""

    def __init__(self, sign):
        self.sign = sign

    def score(self, corpus, by):
        return 0.5 + self.sign * 1e-9 * super().score(corpus, by)


def test_scores_that_are_nearly_the_stored_ones_replace_them(run):
    first, second = (auc(reopen(run).score(Nearly(sign)))["auc"].iloc[-1] for sign in (1, -1))
    assert first > 0.6 and second == pytest.approx(1 - first)


@pytest.mark.parametrize("change", ["a choice", "the table"])
def test_a_table_that_is_made_from_another_goes_out_of_date_with_it(run, change):
    first, second = reopen(run, "05"), reopen(run, "06")
    first.table("rows", {"rows": [len(first.scores("TVT-NB"))]}, "Rows.")
    second.table("twice", 2 * second.exhibit("rows"), "Twice as many.")
    if change == "a choice":
        reopen(run, "02").set_choices(f=1)
    else:
        first.table("rows", {"rows": [1]}, "Rows.")
    assert not (run.folder.path / "tables/twice.csv").exists()
    with pytest.raises(InputError, match="out of date"):
        reopen(run).exhibit("twice")


def test_two_tables_may_each_be_stored_after_the_other_was_read(run):
    for _ in range(2):
        run.table("a", {"y": [1]}, "A.")
        run.table("b", run.exhibit("a"), "B.")
        run.exhibit("b")
    assert len(reopen(run).exhibit("a")) == len(reopen(run).exhibit("b")) == 1


def test_drawing_the_leaderboard_ties_no_other_table_to_it(run):
    publish(showing := reopen(run, "05"))
    showing.figure("erde_causes", showing.exhibit("erde_causes").plot())
    showing.table("own", {"a": [1]}, "Derived from no system.")
    reopen(run).trial("mine", [tvt()])
    board(run)
    assert len(showing.exhibit("own")) == 1


def test_a_picture_of_an_outdated_table_is_refused_and_the_table_is_kept(run):
    showing = reopen(run, "05")
    rows = showing.table("rows", {"rows": [len(showing.scores("TVT-NB"))]}, "Rows.").data
    reopen(run, "02").set_choices(f=1)
    with pytest.raises(InputError, match="f has changed"):
        reopen(run, "05").figure("rows", rows.plot())
    assert run.folder.load("exhibits/rows").equals(rows) and not list(run.folder.path.glob("figures/*"))


def test_what_was_set_aside_goes_when_it_is_made_again(run):
    for f in (4, 1):
        reopen(run, "02").set_choices(f=f)
        assert bool(files(run.folder.path / "outdated")) == (f == 1)
        showing = reopen(run, "05")
        showing.table("f", {"f": [showing.choices.f]}, "The choice.")
        showing.figure("f", showing.exhibit("f").plot())
    assert not files(run.folder.path / "outdated")


def test_the_message_names_the_choice_and_not_the_scores_that_it_changed(run):
    holding = reopen(run, "05")
    holding.decisions("chosen")
    score_papers(run, f=1)
    with pytest.raises(InputError, match="since f has changed. Rerun notebook 04"):
        reopen(run).decisions("chosen")
    decide_papers(run)
    with pytest.raises(InputError, match="since f has changed"):
        holding.table("rows", {"a": [1]}, "Rows.")


def test_a_rival_that_is_asked_for_is_given_or_refused(run):
    run.score(tvt())
    run.decide("grid", {"Mine": [FirstAlert(0.5)]}, selected_on="test")
    with pytest.raises(InputError, match="picked on the test set"):
        run.rivals("Mine")
    with pytest.raises(InputError, match="aim must be"):
        run.rivals(aim="erde500")
