import io
import re
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io import limits, problems
from erisk_helpers.io.loading import load_corpus

from .made_up import make_table, release_files, write_files, write_release

INPUTS = Path(__file__).parent / "fixtures" / "inputs"
SECRET = "xylophonic"
TABLE = make_table(6, 3, writings=(20, 30))
FILES = dict(release_files(TABLE))
SOME_CHUNK = next(name for name in FILES if name.startswith("test/chunk 4/"))
SOME_SUBJECT = Path(SOME_CHUNK).stem.rpartition("_")[0]
TRUTH = "test/test_golden_truth.txt"


def xml(subject, *texts, dates=None):
    dates = dates or [f"2020-01-{day + 1:02} 10:00:00" for day in range(len(texts))]
    writings = "".join(
        f"<WRITING><TITLE/><DATE>{date}</DATE><INFO>post</INFO><TEXT>{text}</TEXT></WRITING>\n"
        for text, date in zip(texts, dates, strict=True)
    )
    return f"<INDIVIDUAL><ID>{subject}</ID>\n{writings}</INDIVIDUAL>"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    return lambda files, name="release.zip": load_corpus(write_files(files.items(), tmp_path / name))


@pytest.fixture
def texts_of(load):
    def texts(content):
        return load({"pos/a.xml": content, "neg/b.xml": xml("b", "x")}).select(["a"]).writings["text"].tolist()

    return texts


def assert_same(corpus, expected):
    pd.testing.assert_frame_equal(corpus.subjects, expected.subjects)
    pd.testing.assert_frame_equal(corpus.writings, expected.writings)


@pytest.mark.parametrize("name", ["erisk2017", "truth-file", "class-folders"])
def test_each_example_gives_the_clean_table_zipped_or_not(name, tmp_path):
    with zipfile.ZipFile(INPUTS / f"{name}.zip") as archive:
        archive.extractall(tmp_path / name)
    clean = load_corpus(INPUTS / "clean.csv")
    assert (len(clean), clean.labels.sum(), len(clean.writings)) == (12, 4, 299)
    for source in (INPUTS / f"{name}.zip", str(tmp_path / name)):
        corpus = load_corpus(source)
        assert_same(corpus, clean)
        assert corpus.name == name


def test_titles_empty_writings_other_scripts_and_a_single_writing_survive(tmp_path):
    table = make_table(6, 3, writings=(1, 12)).assign(title="")
    table.loc[:3, "text"] = ["", "日本語 👩‍💻 привет", "a < b & it's\ntwo lines", "NA"]
    table.loc[2, "title"] = "A Title"
    table = pd.concat([table, table.tail(1).assign(subject="train_alone", split="train")])
    corpus = load_corpus(write_release(table, tmp_path / "release"))
    assert_same(corpus, load_corpus(table))
    assert {"", "日本語 👩‍💻 привет", "A Title a < b & it's\ntwo lines"} < set(corpus.writings["text"])


def test_chunks_that_are_zips_clutter_and_any_names_for_the_lists(load):
    chunks, files = {}, {}
    for name, content in FILES.items():
        if match := re.fullmatch(r"(.*)chunk (\d+)/(.*)", name):
            chunks.setdefault(f"{match[1]}chunk_{match[2]}.ZIP", {})[match[3]] = content
        else:
            files[f"lists/{'abcd'[len(files)]}.txt"] = content.replace("\n", " \r\n\r\n").encode("utf-16")
    files |= {name: zipped(content) for name, content in chunks.items()}
    files |= {"__MACOSX/a.xml": "\0", "test/._a.xml": "\0", ".DS_Store": "\0", "README.txt": "eRisk 2018\nHi.\n"}
    files |= {"scripts/example_1.txt": f"{SOME_SUBJECT}\t\t2\n"}
    assert_same(load(files), load_corpus(TABLE))
    assert_same(load(files, "folder"), load_corpus(TABLE))


def test_copies_of_the_same_writings_are_read_once(load):
    rows = TABLE[TABLE["subject"] == SOME_SUBJECT]
    whole = xml(SOME_SUBJECT, *rows["text"], dates=list(rows["date"]))
    assert_same(load(FILES | {"again.zip": zipped(FILES), "whole/a.xml": whole}), load_corpus(TABLE))


def test_a_release_keeps_its_own_chunks_and_ties_keep_their_order_in_time(load):
    files = {f"neg/chunk{n}/b_{n}.xml": xml("b", "x") for n in range(1, 11)}
    files |= {f"pos/chunk{n}/a_{n}.xml": xml("a") for n in range(1, 11)}
    files["pos/chunk2/a_2.xml"] = xml("a", "2", "1", dates=["2020-01-01"] * 2)
    files["pos/chunk10/a_10.xml"] = xml("a", "5", "4", "3", dates=["2020-01-03", "2020-01-02", "2020-01-02"])
    writings = load(files).select(["a"]).writings
    assert writings["text"].tolist() == list("12345")
    assert writings["chunk"].tolist() == [2, 2, 10, 10, 10]


def test_ties_in_a_file_that_is_oldest_first(texts_of):
    dates = ["2020-01-01", "2020-01-03", "2020-01-02", "2020-01-03"]
    assert texts_of(xml("a", "1", "3", "2", "4", dates=dates)) == list("1234")


def test_entities_are_repaired_with_their_blank(texts_of):
    content = xml("a", "don #8217;t", " gt; a  amp; b  lt;3", "we are #1; or #12; amp", "cafe #769;")
    assert texts_of(content) == ["don’t", "> a & b <3", "we are #1; or #12; amp", "café"]


def test_an_unusual_layout_is_read_whole_or_refused(texts_of):
    writing = "<TITLE/><DATE>2020-01-01</DATE><TEXT>one <!-- c -->two<!-- c --> <![CDATA[<3]]></TEXT><INFO/>"
    content = f"<INDIVIDUAL><ID>a</ID><WRITING>{writing}</WRITING></INDIVIDUAL>"
    assert texts_of(content) == ["one two <3"]
    with pytest.raises(InputError, match="line 1: expected one <ID>"):
        texts_of(content.replace("one", "<b>one</b>"))


def test_entities_that_were_escaped_twice(texts_of):
    content = xml("a", "&amp;gt; a amp;#x200B;b", " amp;amp;lt;3 caf&amp;eacute;", "AT amp;T; R&amp;D;")
    assert texts_of(content) == ["> a\u200bb", "<3 café", "AT&T; R&D;"]


def test_the_split_comes_from_the_outermost_folder_that_parts_then_the_prefix_then_the_truth_file(load):
    files = {
        "my tests/training/2018 test/pos/test_a.xml": xml("test_a", "x"),
        "my tests/2017 (train and test)/neg/train_b.xml": xml("train_b", "y"),
        "my tests/latest/c.xml": xml("c", "z"),
        "my tests/risk-golden-truth-test.txt": "c 1",
    }
    assert load(files).subjects["split"].to_dict() == {"test_a": "train", "train_b": "train", "c": "test"}


def test_one_side_is_no_split(load):
    one_side = {name: content for name, content in FILES.items() if name.startswith("train")}
    assert load(one_side).subjects["split"].isna().all()


def test_a_part_inside_a_zip_inside_a_zip(tmp_path):
    inner = zipped({f"it's here/{name}": content for name, content in FILES.items()})
    write_files([("T1.zip", inner), ("T2/pos/a.xml", "broken")], tmp_path / "all.zip")
    assert_same(load_corpus(tmp_path / "all.zip/T1.zip/it's here"), load_corpus(TABLE))
    with pytest.raises(InputError, match="does not exist"):
        load_corpus(tmp_path / "all.zip/T1.zip/it's")


@pytest.mark.parametrize("fault", ["broken", "date", "chunk", "files", "label"])
def test_a_damaged_subject_can_be_left_out(fault, tmp_path):
    files = {
        "broken": changed(SOME_CHUNK, "<TEXT>", "<TEXT>& "),
        "date": changed(SOME_CHUNK, "<DATE>", "<DATE>x"),
        "chunk": without(SOME_CHUNK),
        "files": without(f"{SOME_SUBJECT}_"),
        "label": FILES | {TRUTH: re.sub(f"{SOME_SUBJECT} .*", "", FILES[TRUTH])},
    }
    path = write_files(files[fault].items(), tmp_path / "a.zip")
    with pytest.raises(InputError, match=rf"\(--exclude\) to {SOME_SUBJECT}\.$"):
        load_corpus(path)
    corpus = load_corpus(path, exclude=SOME_SUBJECT)
    assert_same(corpus, load_corpus(TABLE[TABLE["subject"] != SOME_SUBJECT]))
    assert corpus.about.excluded == [SOME_SUBJECT]
    assert corpus.about.notes == ["Subjects left out on request (1) are in no count and no result."]


def test_leaving_everyone_out_is_refused(tmp_path):
    with pytest.raises(InputError, match="no subject is left"):
        load_corpus(write_release(TABLE, tmp_path / "a.zip"), exclude=set(TABLE["subject"]))


def test_a_release_that_is_still_arriving(tmp_path):
    files = {name: content for name, content in FILES.items() if not re.search("chunk ([4-9]|10)/", name)}
    path = write_files((files | {TRUTH: "not a label"}).items(), tmp_path / "a")
    corpus = load_corpus(path, labelled=False)
    expected = load_corpus(TABLE).writings.query("chunk <= 3").reset_index(drop=True)
    pd.testing.assert_frame_equal(corpus.writings, expected)
    assert corpus.about.chunks_so_far == 3
    assert "label" not in corpus.subjects
    assert corpus.subjects["split"].isna().all()
    (path / f"test/chunk 3/{SOME_SUBJECT}_3.xml").unlink()
    with pytest.raises(InputError, match="missing chunk 3 of"):
        load_corpus(path, labelled=False)


def test_labels_from_outside_a_release(tmp_path):
    path = write_files(without("truth").items(), tmp_path / "a.zip")
    (tmp_path / "truth.txt").write_text(FILES[TRUTH] + FILES["train/risk_golden_truth.txt"])
    assert_same(load_corpus(path, labels=tmp_path / "truth.txt"), load_corpus(TABLE))


def test_training_on_one_edition_and_testing_on_another(tmp_path):
    other = make_table(6, 3, seed=1).drop(columns="split")
    corpus = load_corpus(write_release(TABLE, tmp_path / "old.zip"), test=other)
    train, test = (corpus.subjects.index[corpus.subjects["split"] == side] for side in ("train", "test"))
    assert set(test) == set(other["subject"])
    pd.testing.assert_frame_equal(corpus.select(test).writings, load_corpus(other).writings)
    assert sorted(corpus.select(train).writings["text"]) == sorted(TABLE["text"])
    assert corpus.subjects["group"].nunique() == 12


def changed(name, old, new):
    return FILES | {name: FILES[name].replace(old, new, 1)}


def without(part):
    return {name: content for name, content in FILES.items() if part not in name}


ENTITY = f'<!DOCTYPE a [<!ENTITY e "{SECRET}">]>\n' + xml("a", "&e;")
BAD_RELEASES = {
    r"chunk 4/.*xml, line 7, column \d+: broken XML": changed(SOME_CHUNK, "<TEXT>", f"<TEXT>&{SECRET} "),
    "line 3: expected one <ID>": changed(SOME_CHUNK, "<WRITING>", f"<WRITING>{SECRET}"),
    "3: expected one <ID>, and": changed(SOME_CHUNK, "<TEXT>", f"<TEXT>{SECRET}</TEXT><TEXT>"),
    "writing 1: <DATE> is not a date": changed(SOME_CHUNK, "<DATE>", f"<DATE>{SECRET}"),
    "entities are not read": FILES | {"pos/a.xml": ENTITY},
    "not an eRisk file": FILES | {"pos/a.xml": f"<{SECRET}/>"},
    "tab or a line break": FILES | {"pos/a.xml": xml("a\tb", "x")},
    "UTF-8": FILES | {"pos/a.xml": xml("a", "café").encode("cp1252")},
    f"missing chunk 4 of subject {SOME_SUBJECT}": without(SOME_CHUNK),
    "no label for subject a": FILES | {"a.xml": xml("a", "x")},
    f"no label for subject {SOME_SUBJECT}": changed(TRUTH, re.search(f"{SOME_SUBJECT} .*", FILES[TRUTH])[0], ""),
    "a label for subject ghost, with no XML": changed(TRUTH, "\n", "\nghost 1\n"),
    "golden_truth.txt, line 2: expected": changed(TRUTH, "\n", f"\n{SECRET}\n"),
    "two different labels": FILES | {"pos/a.xml": xml("a", "x"), "truth.txt": "a 0"},
    "two histories with the id a": {"train/pos/a.xml": xml("a", "x"), "test/pos/a.xml": xml("a", "x")},
    "another edition": {"2018/pos/a.xml": xml("a", "x"), "2019/pos/a.xml": xml("a", "y")},
    "subject a has no writings": FILES | {"pos/a.xml": xml("a")},
    "gives 3 writings for subject a": FILES | {"pos/a.xml": xml("a", "x"), "n.txt": "a\t\t3"},
    "only some subjects": FILES | {"2018_cases/pos/a.xml": xml("a", "x")},
    '(?s)test sets of several.*release.zip.2018"?\n.*release.zip.2019"?$': {
        "2018/train/neg/a.xml": xml("a", "x"),
        "2018/test/pos/b.xml": xml("b", "y"),
        "2019/test/neg/c.xml": xml("c", "z"),
    },
    "several tasks": {"T1 train/pos/a.xml": xml("a", "x"), "T2 test/neg/b.xml": xml("b", "y")},
    "a.json, line 2: broken JSON": FILES | {"pos/a.json": f'[\n{{"{SECRET}'},
    "a.json: expected threads": FILES | {"pos/a.json": f'[{{"comments": ["{SECRET}"]}}]'},
    "one class only": {"pos/a.xml": xml("a", "x")},
    "from 1 to 10": FILES | {"pos/chunk 11/a.xml": xml("a", "x")},
    "chunk1.zip cannot be read": FILES | {"chunk1.zip": SECRET},
    "no eRisk XML": {"table.csv": SECRET},
    "limit of 3 zips": {"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})},
}


@pytest.mark.parametrize("message", BAD_RELEASES)
def test_one_fault_gives_one_message_that_quotes_nothing(message, load):
    with pytest.raises(InputError, match=message) as caught:
        load(BAD_RELEASES[message])
    assert len(caught.value.problems) == 1
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(("system", "typed"), [("posix", "'{}'"), ("nt", '"{}"')])
def test_a_suggested_command_is_quoted_for_the_users_shell(system, typed, tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "os", SimpleNamespace(name=system))
    files = {"T1 R&D/pos/a.xml": xml("a", "x"), "T2/neg/b.xml": xml("b", "y")}
    with pytest.raises(InputError) as caught:
        load_corpus(write_files(files.items(), tmp_path))
    assert f"--corpus {typed.format(tmp_path / 'T1 R&D')}\n" in str(caught.value)
    with pytest.raises(InputError, match=re.escape(typed.format("[deleted]"))):
        load_corpus(INPUTS / "tables" / "deleted-author.csv")


def test_every_problem_is_reported_at_once_and_long_lists_are_cut(load):
    broken = {f"pos/z{n}.xml": "<INDIVIDUAL>" for n in range(25)}
    with pytest.raises(InputError, match="(?s)no label.*missing chunk.*broken XML.*17 more") as caught:
        load(without(SOME_CHUNK) | broken | {"a.xml": xml("a", "x")})
    assert len(caught.value.problems) == 10


def test_an_external_entity_is_not_fetched(load, tmp_path):
    (tmp_path / "outside").write_text(SECRET)
    content = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "outside").as_uri()}">]>' + xml("a", "&e;")
    with pytest.raises(InputError, match="entities are not read"):
        load(FILES | {"pos/a.xml": content})


@pytest.mark.parametrize("cut", [slice(0), slice(2000), slice(200, None)])
def test_a_zip_that_is_not_one_or_is_damaged(cut, tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(FILES)[cut])
    with pytest.raises(InputError, match="a.zip.* damaged"):
        load_corpus(tmp_path / "a.zip")


def test_a_zip_bomb_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_bytes(zipped({f"{n}.xml": bytes(2**20) for n in range(20)}))
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda *_: pytest.fail("unpacked"))
    with pytest.raises(InputError, match="zip bomb"):
        load_corpus(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["folder", "release.zip"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILE_BYTES", "MAX_FILES"])
def test_limits(limit, name, load, monkeypatch):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="more than the limit"):
        load(FILES, name)
