"""report.html and the notebooks' pages, as a reader meets them."""

import base64
import shlex
import shutil
from pathlib import Path

import lxml.html
import pandas as pd
import pytest
from nbformat.v4 import new_markdown_cell

from erisk_helpers import Gallery, Run, add_baselines, compare, publish
from erisk_helpers.run.folder import RunFolder
from erisk_helpers.run.report import write_report

from .runs import decide_papers, erisk, reopen, score_papers, tvt, write_notebook

SMALL = pd.DataFrame({"system": ["A", "B"], "erde50": [1.0, 2.0]})
MARKUP = '<script>alert("x")</script> & <b>$x$</b>'


def read(file):
    return lxml.html.fromstring(file.read_text(encoding="utf-8"))


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


@pytest.fixture(scope="module")
def folder(path, tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    run = Run.start(path, str(root / "run"))
    score_papers(run)
    decide_papers(run)
    publish(results := reopen(run, "05"))
    results.table("tvt_table_5", SMALL, "The paper's Table 5.")
    prose = new_markdown_cell("The cost is $x^2$, and `$HOME` is code. See [04](04_policies.ipynb).")
    prose.source += r" No run has [the study](across_corpora.ipynb) or [06](06_robustness.ipynb). $$y = x \tag{1}$$"
    write_notebook(root / "in/04_policies.ipynb", parameters='labels = ""')
    write_notebook(root / "in/05_results.ipynb", prose, "print('<script>')")
    assert erisk("run", "--notebooks", root / "in", "--out", root / "run", "--corpus", path, "--labels", path) == 0
    return run.folder.path


@pytest.fixture(scope="module")
def page(folder):
    return read(folder / "report.html")


def test_the_result_is_a_sentence_and_every_row_has_a_paired_test(page, folder):
    tests = compare(Run.stored(folder).rivals(), "Min").set_index("system")
    sentence = text_of(page.find(".//blockquote"))
    assert f"{tests['erde50']['Min']:.2f} of Min" in sentence and f"{tests['erde50']['Best of papers']:.2f}" in sentence
    rows = [[text_of(cell) for cell in row] for row in page.find(".//tbody")]
    assert {row[0]: row[-1] for row in rows} == tests["verdict"].to_dict()
    assert {row[0] for row in rows} == set(pd.read_csv(folder / "tables/leaderboard.csv")["system"])
    assert "90 subjects, of whom 24 are positive" in text_of(page)


def test_the_papers_tables_can_be_saved_from_the_page_alone(page, folder):
    saved = {a.get("download"): base64.b64decode(a.get("href").partition(",")[2]) for a in page.xpath("//a[@download]")}
    for name in ("tvt_table_5.csv", "tvt_table_5.tex"):
        assert saved[name] == (folder / "tables" / name).read_bytes()
    assert "The paper's Table 5. Corpus: made-up." in text_of(page)


def test_it_says_how_to_repeat_the_run_with_no_path_and_no_id(page, folder, path):
    assert "erisk run --corpus made-up.parquet -p seed 0 --only 04,05 -p labels made-up.parquet" in text_of(page)
    source = (folder / "report.html").read_text(encoding="utf-8")
    assert not [secret for secret in ("_subject", str(folder.parent), str(Path(path).parent)) if secret in source]


def test_every_link_leads_to_a_page_and_nothing_needs_the_network(page, folder):
    assert "It is explained in 05 results" in text_of(page)
    assert not page.xpath("//a[not(@download or ancestor::*[@hidden])]")  # only the run folder's style shows them
    for file in folder.rglob("*.html"):
        assert not read(file).xpath("//script")
        for address in read(file).xpath("//@href | //@src"):
            assert address.startswith(("#", "data:")) or (file.parent / address).is_file()
    results = read(folder / "notebooks/05_results.html")
    assert len(results.xpath("//math")) == 2 and "$HOME" in text_of(results) and "(Eq. 1)" in text_of(results)
    assert [a.text for a in results.xpath("//a[contains(@href, '_')]")] == ["04"] and "has the study" in text_of(
        results
    )


def test_a_run_by_writing_alone_has_a_result_with_each_measure_under_its_own_policy(run):
    add_baselines(run, "writing")
    run.trial("mine", [tvt()], by="writing")
    board = publish(run, "writing")[0].data.query("system == 'Mine'").set_index("aim")
    assert erisk("report", run.folder.path) == 0
    page = read(run.folder.path / "report.html")
    assert f"Mine had {board['f_latency']['f_latency']:.2f}" in text_of(page.find(".//blockquote"))
    (row,) = page.xpath("//tr[td = 'Mine']")
    shown = [text_of(cell).split()[0] for cell in row[2:5]]
    assert shown == [f"{board[aim][aim]:.2f}" for aim in ("f_latency", "erde50", "erde5")]
    assert board["erde5"]["erde5"] != board["erde5"]["f_latency"] and len(page.xpath("//img")) == 1


def test_a_page_whose_numbers_are_out_of_date_says_so(folder, tmp_path):
    run = Run.stored(shutil.copytree(folder, tmp_path / "run"))
    showing = reopen(run, "05")
    showing.table("rows", {"rows": [len(showing.scores("TVT-NB"))]}, "Rows.")
    assert "out of date" not in text_of(read(run.folder.path / "notebooks/05_results.html"))
    run.set_choices(f=1)
    marked = [file.stem for file in run.folder.path.glob("notebooks/*.html") if "out of date" in text_of(read(file))]
    assert marked == ["05_results"] and not (run.folder.path / "report.html").exists()


def test_the_recipe_repeats_the_run_as_it_now_is(table, workspace, monkeypatch):
    """The run is made in parts, with a change of mind, a command that fails, and a notebook from another folder."""
    table.to_parquet("my posts.parquet")
    start = "run = Run.start(corpus, run_dir, seed, notebook='01', exclude=exclude); run.table('a', [1], 'A.')"
    choose = "run = Run('02', corpus, run_dir, seed); run.set_choices(f=f); run.table('f', [run.choices.f], 'F.')"
    usual, imports = 'corpus = ""\nrun_dir = ""\nseed = ', "from erisk_helpers import Run"
    write_notebook(workspace / "ours/01_a.ipynb", imports, start, parameters=f"{usual}0\nexclude = ''")
    write_notebook(workspace / "ours/02_b.ipynb", imports, choose, "1 / f", parameters=f"{usual}None\nf = 4")
    own = "Run('20', corpus, run_dir, seed).table('size', [size], 'Size.')"
    write_notebook(workspace / "mine/20_c.ipynb", imports, own, parameters=f"{usual}None\nsize = 1")
    monkeypatch.setattr("erisk_helpers.io.paths.shipped", lambda name: (workspace / "ours").resolve())
    left_out = table["subject"][0]

    def commands(*options):
        erisk("run", "--out", "run", *options)
        assert erisk("report", "run") == 0
        return read(workspace / "run/report.html").findtext(".//pre").splitlines()

    commands("--corpus", "my posts.parquet", "--exclude", left_out, "-p", "seed", 2, "-p", "f", 3)
    commands("--notebooks", "mine", "-p", "size", 7)
    recipe = commands("--only", "02", "-p", "f", 0)  # it fails, after it has changed f
    assert not [file for file in workspace.glob("run/**/*.[hi]*") if left_out in file.read_text(encoding="utf-8")]
    write_notebook(workspace / "ours/02_b.ipynb", imports, choose, parameters=f"{usual}None\nf = 4")
    for command in recipe:
        assert erisk(*shlex.split(command.replace("ID,ID", left_out))[1:]) == 0
    again = Run.stored("data/runs/my posts")
    assert (again.seed, again.choices.f, len(again.subjects)) == (2, 0, 89) and len(recipe) == 2
    assert erisk("diff", "run", again.folder.path) == 0


def test_users_text_stays_text(run):
    with run.folder.editing() as manifest:
        manifest["corpus"]["name"] = MARKUP
        manifest["corpus"]["about"] |= {"description": MARKUP, "notes": [MARKUP], "excluded": [MARKUP]}
    reopen(run, "05").table("tvt_table_5", pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
    page = read(write_report(run.folder))
    assert not page.xpath("//script | //b") and page.findtext(".//h1").endswith(MARKUP)
    assert [cell.text_content() for cell in page.xpath("//th | //td")] == [MARKUP, MARKUP]


def test_a_folder_with_no_run_yet_has_a_report(tmp_path):
    Gallery.open("00", run_dir=str(tmp_path)).table("toy_costs", SMALL, "A table.")
    assert "There is no result yet" in text_of(read(write_report(RunFolder(tmp_path))))
