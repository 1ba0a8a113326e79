"""The loader says which column played which role, and asks where two could."""

import ast
import re
from pathlib import Path

import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus
from erisk_helpers.io.table import cells

from .made_up import make_table
from .runs import erisk
from .test_releases import INPUTS, assert_same

COLUMNS = INPUTS / "columns"
CLEAN = load_corpus(COLUMNS / "chat-title.csv", columns="title=")
TABLE = make_table(12, 4, test_share=0, writings=(4, 6))
PERSON = pd.Series(pd.factorize(TABLE["subject"])[0])
EXPECTED = load_corpus(TABLE)
FORMS = {
    "a.csv": lambda table, path: table.to_csv(path, index=False),
    "a.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.parquet": lambda table, path: table.to_parquet(path),
    "a.xlsx": lambda table, path: table.to_excel(path, index=False),
}


def example(name, **options):
    return load_corpus(COLUMNS / name, labels=COLUMNS / "labels.csv", **options)


def assert_clean(corpus):
    pd.testing.assert_frame_equal(corpus.writings[["subject", "text"]], CLEAN.writings[["subject", "text"]])


@pytest.mark.parametrize(
    ("name", "given", "asked", "answer"),
    [
        ("account-date.csv", "", 'the order: "created_at" or "timestamp"', "date=timestamp"),
        ("slack.json", "subject=user", 'the order: .*"ts"', "date=ts"),
        ("discord.csv", "text=Content", 'the person: "Author" or "AuthorID"', "subject=AuthorID"),
    ],
)
def test_a_question_and_its_answer(name, given, asked, answer):
    with pytest.raises(InputError, match=f'Which is {asked}.*"{answer}"'):
        example(name, columns=given)
    assert_clean(example(name, columns=f"{given},{answer}"))


def test_rows_with_no_author_can_be_left_out():
    with pytest.raises(InputError, match=r"row 53: no subject.*\(--exclude\) to no_author"):
        example("slack-with-a-bot.json", columns="subject=user,date=ts")
    assert_clean(example("slack-with-a-bot.json", columns="subject=user,date=ts", exclude="no_author"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ids-in-two-cases.csv", "lines 2, 3, .*differ only in letter case"),
        ("text-and-selftext.csv", 'Which is the text: "text" or "selftext"'),
        ("repeated-header.csv", "line 54: the header is repeated"),
    ],
)
def test_a_refusal_names_its_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        example(name)


@pytest.mark.parametrize("header", ['\ufeff"subject","text"', "Text,Subject"])
def test_a_second_header_that_is_spelt_otherwise(header, tmp_path):
    (tmp_path / "a.csv").write_text(f"subject,text\na,x\n{header}\nb,y\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 3: the header is repeated"):
        load_corpus(tmp_path / "a.csv", labelled=False)


def test_a_person_or_a_writing_may_be_a_heading():
    assert len(load_corpus(pd.DataFrame({"author": ["author", "b"], "text": ["hi", "text"]}), labelled=False)) == 2


def test_a_list_of_posts_is_refused_with_the_line_that_mends_it():
    with pytest.raises(InputError, match="list of posts") as caught:
        load_corpus(COLUMNS / "list-of-posts.csv")
    line = re.search(r"as in (.*)\.$", str(caught.value))[1]
    mended = load_corpus(eval(line, {"table": pd.read_csv(COLUMNS / "list-of-posts.csv"), "ast": ast}))
    assert (len(mended), len(mended.writings)) == (12, 132)
    assert len(load_corpus(TABLE.assign(text="[OC] " + TABLE["text"]))) == 12


def test_several_positive_labels():
    assert load_corpus(COLUMNS / "four-labels.csv", positive="Moderate, severe").labels.sum() == 4
    with pytest.raises(InputError, match="no label is 'sever'"):
        load_corpus(COLUMNS / "four-labels.csv", positive="moderate,sever")
    with pytest.raises(InputError, match="a third label.*with a comma"):
        load_corpus(COLUMNS / "four-labels.csv", positive="severe")
    assert load_corpus(COLUMNS / "four-labels.csv", positive="severe,").labels.sum() == 2
    assert load_corpus(COLUMNS / "four-labels.csv", positive=["moderate", "severe"]).labels.sum() == 4


def test_a_label_may_hold_a_comma_and_a_test_set_may_lack_a_positive_label():
    assert_same(load_corpus(TABLE.replace({"label": {0: "no", 1: "ill, badly"}}), positive="ill, badly"), EXPECTED)
    test = TABLE.replace({"label": {0: "none", 1: "severe"}})
    assert load_corpus(COLUMNS / "four-labels.csv", test=test, positive="moderate,severe").labels.sum() == 8


def test_an_id_to_leave_out_may_be_a_number():
    assert load_corpus(TABLE.assign(subject=PERSON + 1000), exclude=1003).about.excluded == ["1003"]


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%m/%d/%y %I:%M %p", "%d %B %Y", "%a %b %d %H:%M:%S +0000 %Y", "%Y-%m-%d %H:%M EST", "%Y%m%d%H%M"],
)
def test_dates_under_any_heading_are_never_passed_over(spelling):
    table = TABLE.drop(columns="date").assign(Wann=TABLE["date"].dt.strftime(spelling))
    with pytest.raises(InputError, match='Which is the order.*"date=Wann" or "date="'):
        load_corpus(table)
    assert 'Passed over: column "Wann"' in load_corpus(table, columns="date=").about.notes[0]


@pytest.mark.parametrize(("origin", "unit"), [("1970", "1s"), ("1970", "1ms"), ("1970", "1ns"), ("1899-12-30", "1D")])
def test_nor_are_dates_as_numbers(origin, unit):
    table = TABLE.drop(columns="date").assign(x=(TABLE["date"] - pd.Timestamp(origin)) / pd.Timedelta(unit))
    with pytest.raises(InputError, match="Which is the order"):
        load_corpus(table)


@pytest.mark.parametrize("name", FORMS)
def test_every_form_is_searched(name, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "BATCH_ROWS", 20)
    FORMS[name](TABLE.rename(columns={"date": "Sent"}), tmp_path / name)
    with pytest.raises(InputError, match="date=Sent"):
        load_corpus(tmp_path / name)
    assert_same(load_corpus(tmp_path / name, columns="date=Sent"), EXPECTED)


NAMED = TABLE.rename(columns={"subject": "author"})
RIVALS = {
    "two people with one name": ("person", NAMED.replace({"author": {"subject1": "subject0"}}).assign(x=PERSON)),
    "one person with two names": ("person", NAMED.assign(x=PERSON.replace(1, 0))),
    "a second text": ("text", TABLE.assign(x=TABLE["text"].str[::-1])),
    "a caption now and then": ("text", TABLE.assign(x=TABLE["text"][::9])),
    "a text without spaces": ("text", TABLE.assign(x="今日はとても疲れました" + TABLE.index.astype(str))),
    "an account's date": ("order", TABLE.assign(date="2010-01-01", x=TABLE["date"])),
    "whole dates as the time": ("order", TABLE.assign(date="2010-01-01 10:30", time=TABLE["date"])),
    "an account's created_utc": ("order", TABLE.rename(columns={"date": "x"}).assign(created_utc=1_400_000_000)),
    "a date beside Reddit's": ("order", TABLE.rename(columns={"date": "timestamp"}).assign(created_utc=TABLE["date"])),
}


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_is_known_by_what_it_holds(name):
    role, table = RIVALS[name]
    with pytest.raises(InputError, match=f"Which is the {role}") as caught:
        load_corpus(table)
    assert len(caught.value.problems) == 1


def test_columns_that_could_play_no_role_raise_no_question():
    others = {
        "id": TABLE.index + 1000,
        "age": PERSON.clip(1) + 20,
        "born": "1990-01-" + (PERSON + 10).astype(str),
        "profile": "I am person number " + PERSON.astype(str),
        "tags": [["a", "b c d e"]] * len(TABLE),
        "body": "",
    }
    corpus = load_corpus(TABLE.assign(**others))
    assert_same(corpus, EXPECTED)
    assert corpus.about.notes[0] == (
        'Columns of the table: "subject" for the person, "text" for the text, "label" for the label, "date" for the '
        'order. Passed over: columns "id", "age", "born", "profile", "tags", "body".'
    )


def test_a_whole_reddit_dump_needs_no_option():
    dump = NAMED.rename(columns={"date": "created_utc", "text": "body"}).assign(
        selftext="",
        author_fullname="t2_" + PERSON.astype(str),
        retrieved_on=1_500_000_000 - TABLE.index,
        link_title=TABLE["text"].str[::-1],
    )
    assert_same(load_corpus(dump), EXPECTED)


def test_check_and_predict_say_what_was_read(tmp_path, capsys):
    assert erisk("check", COLUMNS / "chat-title.csv") == 0
    assert re.search('"title" for a title that is joined to every text.*"title="', capsys.readouterr().out)
    TABLE.assign(mood=1).to_csv(tmp_path / "new.csv", index=False)
    options = ["--corpus", COLUMNS / "chat-title.csv", "--system", "SS3", "--threshold", 0.9999, "--out", tmp_path]
    assert erisk("predict", tmp_path / "new.csv", *options) == 0
    said = capsys.readouterr().out
    assert '"label" for the label' in said and 'Passed over: columns "label", "mood"' in said


def test_the_manuals_recipe_flattens_a_nested_export(tmp_path, monkeypatch):
    manual = (Path(__file__).parent.parent / "docs" / "data.md").read_text(encoding="utf-8")
    export, recipe = re.search(r"(?s)```json\n(.*?)```.*?```python\n(.*?)```", manual).groups()
    monkeypatch.chdir(tmp_path)
    Path("data/raw").mkdir(parents=True)
    Path("data/raw/export.json").write_text(export)
    exec(recipe, {})
    writings = load_corpus("data/raw/posts.parquet", labelled=False).writings
    assert writings[["subject", "text"]].to_numpy().tolist() == [["u1", "Morning"], ["u1", "Night"], ["u2", "Hello"]]
