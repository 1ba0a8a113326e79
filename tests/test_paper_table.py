"""`erisk table`, on runs whose systems' decisions are known."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from erisk_helpers import FirstAlert, Run, add_baselines, compare
from erisk_helpers.cli.paper_table import parse_systems
from erisk_helpers.errors import InputError
from erisk_helpers.run.exchange import import_scores
from erisk_helpers.uncertainty import summarise

from .made_up import make_table
from .runs import erisk, files

AWKWARD = r"[1] 50% of A&B_c \x {é} $5 | <b>*中*"


def add(run, name, knows, by="chunk"):
    """A system that `knows` a share of the positives at once, and never raises a false alarm."""
    steps = run.folds.labelled(run.folds.steps(by))
    positives = run.subjects.index[run.subjects["label"] == 1]
    found = positives[np.random.default_rng(0).random(len(positives)) < knows]
    import_scores(run, steps.assign(score=steps["subject"].isin(found).astype(float)), name)
    run.choose(f"imported {name}", [name], FirstAlert(0.5), by)  # the default search may alert on everyone


def make_run(corpus, folder, seed, half=0.5, fickle=1.0):
    run = Run.start(str(corpus), str(folder), seed)
    add_baselines(run)
    for name, knows in {"Sure, f=1": 1, "Half": half, "Fickle": fickle}.items():
        add(run, name, knows)
    return folder


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Two seeds of the corpus "one", and a seed of "two"."""
    root = tmp_path_factory.mktemp("runs")
    for seed, name in enumerate(["one", "two"]):
        make_table(test_share=0.6, writings=(10, 12), seed=seed).to_parquet(root / f"{name}.parquet")
    one = [make_run(root / "one.parquet", root / "a", 0), make_run(root / "one.parquet", root / "b", 1, 0.8, 0)]
    return [*one, make_run(root / "two.parquet", root / "c", 0, fickle=0)]


def cells_of(file):
    lines = [line.strip("|").split("|") for line in file.read_text(encoding="utf-8").splitlines() if line[:1] == "|"]
    header, _, *rows = ([cell.strip() for cell in line] for line in lines)
    return pd.DataFrame(rows, columns=header)


def refusal(capsys, *arguments):
    assert erisk("table", *arguments) == 2
    return capsys.readouterr().err


def test_the_csv_has_each_corpus_mean_and_spread_under_the_authors_names(runs, tmp_path):
    options = ["--systems", "Half==Ours,Min", "--measures", "erde50,f1", "--against", "Never"]
    assert erisk("table", *runs, *options, "--out", tmp_path / "t.csv") == 0
    table = pd.read_csv(tmp_path / "t.csv")
    assert list(table) == ["corpus", "system", "erde50", "erde50_sd", "f1", "f1_sd"]
    assert (
        table["corpus"].tolist() == ["one", "one", "two", "two"] and table["system"].tolist() == ["'=Ours", "Min"] * 2
    )
    a, b, c = (summarise(Run.stored(run).rivals("Half")).set_index("system").loc["Half"] for run in runs)
    for measure in ("erde50", "f1"):
        assert a[measure] != b[measure]
        assert table[measure][[0, 2]].tolist() == pytest.approx([(a[measure] + b[measure]) / 2, c[measure]], abs=1e-4)
        assert table[f"{measure}_sd"][0] == pytest.approx(abs(a[measure] - b[measure]) / 2**0.5, abs=1e-4)
        assert np.isnan(table[f"{measure}_sd"][2])


def test_bold_is_the_best_on_each_corpus_among_real_systems_that_find_something(runs, tmp_path):
    options = ["--systems", "Oracle,Never,Half,Min", "--measures", "erde50,recall,latency"]
    assert erisk("table", *runs, *options, "--out", tmp_path / "t.md") == 0
    cells = cells_of(tmp_path / "t.md").set_index("system")
    assert cells.index[cells["ERDE50"].str.startswith("**")].tolist() == ["Half", "Half"]
    assert not cells["recall"].str.startswith("**").any()  # Half's policy was not chosen for it
    assert cells.loc["Never", "latency"].tolist() == ["n/a", "n/a"]
    assert erisk("table", runs[2], "--systems", "Never,Fickle", "--out", tmp_path / "t.md") == 0
    assert "**" not in (tmp_path / "t.md").read_text(encoding="utf-8")


def test_a_mark_needs_the_same_verdict_under_every_seed(runs, tmp_path):
    out, options = tmp_path / "t.md", ["--systems", "Sure, f=1=Sure,Fickle,Never=No", "--measures", "erde50"]

    def marks(*arguments):
        assert erisk("table", *arguments, *options, "--out", out) == 0
        return [cell[-1].strip("0123456789*") for cell in cells_of(out)["ERDE50"]]

    verdicts = compare(Run.stored(runs[0]).rivals("Fickle"), "Never").set_index("system")["verdict"]
    assert verdicts["Fickle"] == "better"
    assert marks(runs[0], "--against", "No") == ["†", "†", ""]
    assert marks(runs[1], "--against", "Sure") == ["", "‡", "‡"]
    assert marks(*runs[:2], "--against", "Never") == ["†", "", ""]
    caption = out.read_text(encoding="utf-8").splitlines()[-1]
    for words in ("one (seeds: 0, 1)", "same subjects", "than No under every seed", "Holm-corrected"):
        assert words in caption


def test_the_protocol_and_the_aim_pick_the_rows(runs, tmp_path, capsys):
    folder, out = shutil.copytree(runs[0], tmp_path / "run"), ["--out", tmp_path / "t.csv"]
    assert "decisions by writing" in refusal(capsys, folder, "--systems", "Half", "--by", "writing", *out)
    assert "Half has no policy chosen for f1" in refusal(capsys, folder, "--systems", "Half,Min", "--aim", "f1", *out)
    run = Run.stored(folder)
    add_baselines(run, "writing")
    add(run, "Prompt", 1, "writing")
    options = ["--systems", "Prompt", "--by", "writing", "--aim", "f_latency", "--measures", "F-latency"]
    assert erisk("table", folder, *options, *out) == 0
    assert pd.read_csv(out[1])["f_latency"].item() == 1
    assert "reading by writing" in (said := capsys.readouterr().out) and "Under the policy for" not in said


def test_a_measure_is_ranked_and_marked_only_under_its_own_policy(runs, tmp_path):
    """The system knows every positive at writing 9, too late for ERDE5, and most of them at the first."""
    run, out = Run.stored(shutil.copytree(runs[0], tmp_path / "run")), tmp_path / "t.md"
    add_baselines(run, "writing")
    steps = run.folds.labelled(run.folds.steps("writing"))
    is_plain = steps["subject"].str[-1] > "1"
    score = np.where(steps["step"] >= 9, steps["label"], np.where(is_plain, 0.5 * steps["label"], 0.5))
    import_scores(run, steps.assign(score=score), "Mine")

    def table(*options):
        options += ("--systems", "Mine,Min", "--against", "Mine", "--measures", "erde5,erde50,f1", "--by", "writing")
        assert erisk("table", run.folder.path, *options, "--out", out) == 0
        return cells_of(out).set_index("system"), out.read_text(encoding="utf-8").splitlines()[-1]

    own, other = (
        summarise(run.rivals("Mine", by="writing", aim=aim)).set_index("system")["erde5"] for aim in ("erde5", "erde50")
    )
    assert own["Mine"] < own["Min"] < other["Mine"]
    cells, caption = table()
    assert cells["ERDE5"].tolist() == [f"**{own['Mine']:.2f}**", f"{own['Min']:.2f}‡"]
    assert cells["F1"].tolist()[0] == "1.00" and cells["F1"]["Min"][-1].isdigit()
    assert "Under the policy for ERDE50, and so not ranked or tested, in F1: Mine." in caption
    cells, caption = table("--aim", "erde50")
    assert cells["ERDE5"].tolist() == [f"{other['Mine']:.2f}", f"{other['Min']:.2f}"] and "in ERDE5, F1" in caption


def test_runs_that_cannot_be_pooled_and_systems_that_a_run_lacks_are_refused(runs, tmp_path, capsys):
    out = ["--out", tmp_path / "t.csv"]
    assert "both have seed 0" in refusal(capsys, runs[0], runs[0], "--systems", "Half", *out)
    assert "Did you mean Half?" in refusal(capsys, *runs, "--systems", "Halve", *out)
    assert "Did you mean Min?" in refusal(capsys, *runs, "--systems", "Half", "--against", "min", *out)
    assert "no measure erde10" in refusal(capsys, *runs, "--systems", "Half", "--measures", "erde10", *out)
    assert "no run in" in refusal(capsys, tmp_path, "--systems", "Half", *out)

    namesake = Run.start(
        str(shutil.copy(runs[0].parent / "two.parquet", tmp_path / "one.parquet")), str(tmp_path / "n"), 5
    )
    assert "two different corpora" in refusal(capsys, runs[0], namesake.folder.path, "--systems", "Half", *out)

    other = Run.stored(shutil.copytree(runs[1], tmp_path / "other"))
    add(other, "Extra", 1)
    message = refusal(capsys, runs[0], other.folder.path, "--systems", "Extra", *out)
    assert f"{runs[0]}: There is no system" in message and "called Extra" in message
    other.set_choices(delay="read")
    assert "differ in delay" in refusal(capsys, runs[0], other.folder.path, "--systems", "Half", *out)
    assert "out of date" in refusal(capsys, other.folder.path, "--systems", "Half", *out)
    assert not out[1].exists()


def test_a_system_with_only_a_grid_on_the_test_set_is_refused(runs, tmp_path, capsys):
    run = Run.stored(shutil.copytree(runs[0], tmp_path / "run"))
    run.decide("grid", {"Half": [FirstAlert(0.5)]}, selected_on="test")
    for batch in set(run.folder.names("decisions")) - {"grid", "baselines"}:
        run.folder.file(f"decisions/{batch}").unlink()
    assert "picked on the test set" in refusal(capsys, run.folder.path, "--systems", "Half", "--out", tmp_path / "t.md")


@pytest.mark.parametrize("suffix", [".tex", ".md", ".csv"])
def test_only_an_earlier_table_is_written_over(runs, tmp_path, capsys, suffix):
    out, before = tmp_path / f"table{suffix}", files(runs[0])
    for systems in ("Half", "Min"):
        assert erisk("table", runs[0], "--systems", systems, "--out", out) == 0
    ours = out.read_text(encoding="utf-8")
    assert "Min" in ours and "Half" not in ours and files(runs[0]) == before
    for precious in ["subject,label,text\n1,0,words\n", *[f"{ours}\nMy paper goes on.\n"] * (suffix != ".csv")]:
        out.write_text(precious, encoding="utf-8")
        assert "something other than a table" in refusal(capsys, runs[0], "--systems", "Half", "--out", out)
        assert out.read_text(encoding="utf-8") == precious
    assert "must end in" in refusal(capsys, runs[0], "--systems", "Half", "--out", runs[0] / "manifest.json")


def test_names_may_hold_commas_and_equals_signs():
    stored = {"Length", "Length, expected cost", "TVT f=3", "Min"}
    assert parse_systems("Length, expected cost=Cost, Length,TVT f=3", stored) == {
        "Length, expected cost": "Cost",
        "Length": "Length",
        "TVT f=3": "TVT f=3",
    }
    assert parse_systems('TVT f=3="TVT, f = 3",Min=', stored) == {"TVT f=3": "TVT, f = 3", "Min": "Min"}
    for text, problem in {
        "Min,Min=A": "Min twice",
        "Min=A,Length=A": "A twice",
        " ": "no system",
        "Minx": "Minx",
    }.items():
        with pytest.raises(InputError, match=problem):
            parse_systems(text, stored)


def test_an_authors_name_stays_text_in_markdown(runs, tmp_path):
    assert erisk("table", runs[0], "--systems", f"Half={AWKWARD}", "--out", tmp_path / "t.md") == 0
    assert r"| \[1\] 50% of A\&B\_c \\x {é} \$5 \| \<b\>\*中\* |" in (tmp_path / "t.md").read_text(encoding="utf-8")


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdfLaTeX and pdftotext")
@pytest.mark.parametrize("how_many", [1, 3])
def test_the_latex_compiles(runs, tmp_path, how_many):
    options = ["--systems", f"Min,Half={AWKWARD},Sure, f=1", "--against", "Never"]
    assert erisk("table", *runs[:how_many], *options, "--out", tmp_path / "my_table.tex") == 0
    paper = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{my_table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"], cwd=tmp_path, check=True)
    reading = ["pdftotext", "-raw", tmp_path / "paper.pdf", "-"]
    printed = subprocess.run(reading, check=True, capture_output=True, encoding="utf-8").stdout
    assert "[1] 50% of A&B" in printed and "Sure, f=1" in printed and "†" in printed


def test_seeds_that_had_different_searches_are_not_pooled(runs, tmp_path, capsys):
    other = Run.stored(shutil.copytree(runs[1], tmp_path / "other"))
    other.choose("mine", ["Half"], [FirstAlert(0.6), FirstAlert(0.7)])
    message = refusal(capsys, runs[0], other.folder.path, "--systems", "Half", "--out", tmp_path / "t.md")
    assert "different searches" in message
