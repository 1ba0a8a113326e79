import csv
import gzip
import json
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io import limits
from erisk_helpers.io.loading import load_corpus
from erisk_helpers.io.table import cells
from erisk_helpers.io.table.cells import read_columns

from .test_releases import SECRET, assert_same

CLEAN = Path(__file__).parent / "fixtures" / "inputs" / "clean.csv"
TABLE = pd.read_csv(CLEAN, parse_dates=["date"])
TABLE.loc[:4, "text"] = ["NA", "null", "", 'a "quote", a; b\tand\n1,000, two, three, four, lines', "“it’s” £5"]
EXPECTED = load_corpus(TABLE)
TEXT = TABLE.to_csv(index=False, lineterminator="\n")
HEADER = "subject,text,label\n"


@pytest.fixture
def load(tmp_path):
    def from_content(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_corpus(tmp_path / name, **options)

    return from_content


def dated(*dates):
    rows = [("a", str(number), 1, date) for number, date in enumerate(dates)] + [("b", "x", 0, dates[0])]
    return pd.DataFrame(rows, columns=["subject", "text", "label", "date"])


WRITERS = {
    "a.CSV": lambda path: TABLE.to_csv(path),
    "semicolons.csv": lambda path: TABLE.to_csv(path, sep=";", index=False, quoting=csv.QUOTE_ALL),
    "a.tsv": lambda path: TABLE.to_csv(path, sep="\t", index=False),
    "iso.jsonl": lambda path: TABLE.to_json(path, orient="records", lines=True, date_format="iso"),
    "a.parquet": lambda path: TABLE.astype({"split": "category"}).set_index("subject").to_parquet(path),
    "a.xlsx": lambda path: TABLE.to_excel(path, startrow=2, startcol=1, index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_form_gives_the_same_corpus(name, tmp_path):
    WRITERS[name](tmp_path / name)
    corpus = load_corpus(str(tmp_path / name), test="", positive="", columns="", date_order="", encoding="")
    assert_same(corpus, EXPECTED)
    assert {"NA", "null", "", "“it’s” £5"} < set(corpus.writings["text"])


SAVED = {
    **{name: TEXT.encode(name) for name in ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]},
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "decomposed": TEXT.replace("é", "e\u0301"),
    "title": "sep=,\nMy data; all of it\n\n" + TEXT,
    "empty rows": TEXT.replace("train\n", "train\n\n  \n,,,,\n"),
    "padding": TEXT.replace("subject,date,text", " Subject ,DATE, Text").replace(",1,train", ", Yes , TRAIN"),
    "shuffled": TABLE.sample(frac=1, random_state=0).to_csv(index=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_as_people_save_it(name, load):
    assert_same(load(SAVED[name]), EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "gb18030"])
def test_another_encoding_is_refused_until_it_is_named(encoding, load):
    with pytest.raises(InputError, match=r"line \d+: .*--encoding"):
        load(TEXT.encode(encoding))
    assert_same(load(TEXT.encode(encoding), encoding=encoding), EXPECTED)


@pytest.mark.parametrize("above", [1, 30_000])
@pytest.mark.parametrize("below", [b"", b",1\n" + b"c,x,0\n" * 5000], ids=["at the end", "before it"])
def test_one_cut_character_is_named_by_its_line(above, below, load):
    with pytest.raises(InputError, match=f"line {above + 2}: .*--encoding"):
        load((HEADER + "a,é,0\n" * above + "b,").encode() + "é".encode()[:1] + below)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_byte_order_mark_is_passed_over_in_a_named_encoding_too(encoding, load):
    assert_same(load(("\ufeff" + TEXT).encode(encoding), encoding=encoding), EXPECTED)


def test_json_keys_that_few_lines_have_and_one_that_is_not_ours(load, monkeypatch):
    monkeypatch.setattr(cells, "BATCH_ROWS", 2)
    records = [{"subject": "a", "text": "1", "label": 1}, {"subject": "b", "text": "2", "label": 0}]
    records += [{"subject": "a", "text": "3", "meta": {"html": "A"}}] * 2 + [{"subject": "b", "title": "4"}]
    corpus = load("\n".join(map(json.dumps, records)), "a.jsonl")
    assert (corpus.writings["text"].tolist(), corpus.labels.tolist()) == (list("13324"), [1, 0])


def test_two_headings_for_the_person_are_refused_even_far_apart(load, monkeypatch):
    monkeypatch.setattr(cells, "BATCH_ROWS", 2)
    records = [{"author": name, "text": "x", "label": int(name == "a")} for name in "abab"]
    records[:2] = [{"subject": "c", "text": "x", "label": 1}] * 2
    with pytest.raises(InputError, match="Which is the person"):
        load("\n".join(map(json.dumps, records)), "a.jsonl")


@pytest.mark.parametrize("saved_as", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_named_encoding_need_not_say_its_byte_order(saved_as, load):
    assert_same(load(TEXT.encode(saved_as), encoding=saved_as[:6]), EXPECTED)


def test_dates_as_objects_keep_their_zone_and_their_fraction_of_a_second():
    for late in ("2020-05-01T09:00:00+00:00", "2020-05-01T08:00:00.5+00:00"):
        table = dated(*map(datetime.fromisoformat, [late, "2020-05-01T10:00:00+02:00"]))
        dates = load_corpus(table).writings["date"]
        assert dates[:2].tolist() == [pd.Timestamp("2020-05-01 08:00"), pd.Timestamp(late).tz_localize(None)]


def test_ids_that_a_spreadsheet_holds_as_dates(tmp_path):
    ids = pd.to_datetime(["2020-01-20", "2020-01-21"])
    pd.DataFrame({"subject": ids, "text": "x", "label": [0, 1]}).to_excel(tmp_path / "a.xlsx")
    assert list(load_corpus(tmp_path / "a.xlsx").subjects.index) == ["2020-01-20 00:00:00", "2020-01-21 00:00:00"]


def test_rows_keep_their_numbers_from_batch_to_batch(load, monkeypatch):
    monkeypatch.setattr(cells, "BATCH_ROWS", 2)
    table = TABLE.assign(subject=TABLE["subject"].mask(TABLE.index == 24, ""))
    with pytest.raises(InputError, match="row 25: no subject"):
        load(table.to_parquet(), "a.parquet")


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%Y %H:%M",
        "%Y/%m/%d %H:%M",
        "%d %b %Y %H:%M",
        "%B %d, %Y %I:%M %p",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y%m%d%H%M",
        "%Y%m%d%H%M%S",
        "%a %b %d %H:%M:%S +0000 %Y",
    ],
)
def test_date_spellings(spelling):
    assert_same(load_corpus(TABLE.assign(date=TABLE["date"].dt.strftime(spelling))), EXPECTED)


@pytest.mark.parametrize(
    ("origin", "unit"), [("1970", "1s"), ("1970", "1ms"), ("1970", "1us"), ("1970", "1ns"), ("1899-12-30", "1D")]
)
def test_dates_as_numbers(origin, unit):
    numbers = (TABLE["date"] - pd.Timestamp(origin)) / pd.Timedelta(unit)
    assert_same(load_corpus(TABLE.assign(date=numbers)), EXPECTED)


def test_mixed_spellings_and_zones_are_put_in_order_and_ties_keep_theirs():
    table = dated("3 May 2020", "2020-05-01 09:00", "2020-05-01T10:00+02:00", "13 April 2020", "2020-05-03")
    assert load_corpus(table).writings["text"].tolist() == [*"32104", "x"]


@pytest.mark.parametrize("year", ["2024", "24"])
def test_day_against_month_is_never_guessed(year):
    table = dated(f"01/02/{year}", f"02/01/{year}")
    with pytest.raises(InputError, match="row 1 .*ambiguous.*date_order"):
        load_corpus(table)
    for order, first in {"day-first": "1", "month-first": "0"}.items():
        writing = load_corpus(table, date_order=order).writings.iloc[0]
        assert (writing["text"], writing["date"]) == (first, pd.Timestamp("2024-01-02"))


@pytest.mark.parametrize(
    "date",
    [
        "today",
        "3 May",
        "01 02 2024",
        "2024-13-01 5:30 PM",
        "10:30",
        "7",
        "31/02/2024",
        "31/01/2024\nx",
        f"{SECRET} 1",
        "３１",
        "",
    ],
)
def test_what_is_not_a_date(date):
    with pytest.raises(InputError, match="row 2: .*date") as caught:
        load_corpus(dated("2020-01-01", date))
    assert SECRET not in str(caught.value)


def test_ids_are_text_and_rows_without_dates_keep_their_order(load):
    corpus = load("subject,title,text,label,group\n7,,z,no,g\n007,Hi,There,yes,\n7,a,,no,g\n")
    assert corpus.subjects["group"].to_dict() == {"007": "007", "7": "g"}
    assert corpus.writings["text"].tolist() == ["Hi There", "z", "a"]
    assert corpus.subjects["split"].isna().all()


def test_numbers_in_json_lines_and_spreadsheets(load, tmp_path):
    lines = '{"subject": 7, "text": 1, "label": true}\n\n{"label": 0, "subject": "007", "text": null}\n'
    assert load(lines, "a.jsonl").subjects["label"].to_dict() == {"007": 0, "7": 1}
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"notes": ["see the next sheet"]}).to_excel(book, sheet_name="about")
        pd.DataFrame({"subject": [7, "007"], "text": [1, "x"], "label": [True, False]}).to_excel(book)
    assert load_corpus(tmp_path / "a.xlsx").subjects["label"].to_dict() == {"007": 0, "7": 1}


@pytest.mark.parametrize("columns", ["subject=User, text=body", {"subject": "user", "text": "Body"}])
def test_other_headings_and_labels(columns):
    table = TABLE.rename(columns={"subject": "user", "text": "body"}).assign(text="something else")
    table["label"] = table["label"].map({0: "control", 1: "Depressed"})
    assert_same(load_corpus(table, columns=columns, positive="depressed"), EXPECTED)


def test_zero_can_be_the_positive_label():
    assert load_corpus(TABLE, positive=0).labels.tolist() == (1 - EXPECTED.labels).tolist()


GOOD = HEADER + "a,x,0\nb,y,1\n"
JSON = '{"subject": "a", "text": "x", "label": 0}\n'
BAD_TABLES = [
    ("is empty", "", {}),
    ("no rows", HEADER, {}),
    ("lacks the columns.*--columns", f"a,{SECRET},1\n", {}),
    ("lacks the column 'when'", GOOD, {"columns": "date=when"}),
    ("more than one column", "subject,text,Text,label\n", {}),
    ("line 4: no subject", GOOD + f",{SECRET},1\n", {}),
    ("line 6: no label", GOOD + 'c,"two\nlines",1\nd,x,\n', {}),
    ("line 4: the label is not.*--positive", GOOD + f"c,x,{SECRET}\n", {}),
    ("line 5: a third label", GOOD + f"a,x,0\nc,x,{SECRET}\n", {"positive": "1"}),
    ("no label is 'ill'", GOOD, {"positive": "ill"}),
    ("lines 2, 4: a subject is given two labels", GOOD + "a,x,1\n", {}),
    ("lines 4, 5: a subject", GOOD + f"{SECRET},x,1\n{SECRET},x,0\n", {}),
    ("two columns swapped", HEADER + f"it is a very {SECRET},a,1\nand so is this one,b,0\n", {}),
    ("line 3: no split", "subject,text,label,split\na,x,1,train\nb,y,0,\n", {}),
    ("no subject c to leave out", GOOD, {"exclude": "c"}),
    ("no subject is left", GOOD, {"exclude": ["a", "b"]}),
    ("or no subject is left", "author,body,label\na,x,1\n", {"exclude": "a"}),
    ("no label for 1 of .*line 3", GOOD, {"labels": pd.DataFrame({"subject": ["a"], "label": [1]})}),
    ("line 4: expected 3 fields, as", GOOD + f"a,{SECRET}", {}),
    ("line 4: .*followed by text", GOOD + f'a,"{SECRET}" she said,0', {}),
    ("line 2 lacks the column 'text'", JSON + JSON.replace("text", "txt"), {"name": "a.jsonl"}),
    ("row 2: expected a JSON object", f'[{JSON}, "{SECRET}"]', {"name": "a.json"}),
    ("one class only", HEADER + "a,x,1\n", {}),
    ("line 4: .* a tab", GOOD + "c\td,x,1\n", {}),
    ("line 4: expected 3 fields", GOOD + f"c,{SECRET},1,0\n", {}),
    ("line 2: expected 3 fields", "subject,label,text,\na,1,one, two,\n", {}),
    ("line 4: a quote is left open", GOOD + f'c,"{SECRET},1\nd,x,1\n', {}),
    ("line 4: a quote runs on", GOOD + f'c,"{SECRET},1\nc,x",1\n', {}),
    ("line 4: a quote runs on", (GOOD + 'c,"x,1\nd,x",1\n').replace(",", "\t"), {}),
    ("a subject is given both train and test", "subject,text,label,split\na,x,1,train\na,x,1,test\n", {}),
    ("line 2: the split is neither", f"subject,text,label,split\na,x,1,{SECRET}\n", {}),
    ("a group in both", "subject,text,label,split,group\na,x,1,train,g\nb,x,0,test,g\n", {}),
    ("line 4: .*not in utf-8", (GOOD + "c,é,1\n").encode("cp1252"), {"encoding": "utf-8"}),
    ("not an encoding", GOOD, {"encoding": "klingon"}),
    ("--encoding", bytes(range(256)) * 9, {}),
    ("day-first or month-first", GOOD, {"date_order": "european"}),
    ("subject=user", GOOD, {"columns": "user"}),
    ("line 2: expected a JSON object", JSON + f'{{"{SECRET}\n', {"name": "a.jsonl"}),
    ("line 2: .*not a list", JSON + JSON.replace('"x"', f'["{SECRET}"]'), {"name": "a.jsonl"}),
    ("a.parquet cannot be read", SECRET, {"name": "a.parquet"}),
    ("a.xlsx cannot be read", SECRET, {"name": "a.xlsx"}),
    ("not a form that can be read", SECRET, {"name": "a.docx"}),
    ("nowhere.csv does not exist", GOOD, {"test": "nowhere.csv"}),
]


@pytest.mark.parametrize(("message", "content", "options"), BAD_TABLES, ids=[case[0] for case in BAD_TABLES])
def test_one_fault_gives_one_message_that_quotes_nothing(message, content, options, load):
    with pytest.raises(InputError, match=message) as caught:
        load(content, **options)
    assert len(caught.value.problems) == 1
    assert SECRET not in str(caught.value)


def test_every_problem_is_reported_at_once(load):
    with pytest.raises(InputError, match="(?s)3 problems.*15 more: no subject.*no label.*two labels"):
        load(GOOD + ",x,1\n" * 20 + "c,x,\na,x,1\n")


def test_a_list_of_writings_in_one_cell_is_refused():
    with pytest.raises(InputError, match="row 2: .*not a list"):
        load_corpus(pd.DataFrame({"subject": ["a", "b"], "text": ["x", ["y", "z"]], "label": [0, 1]}))


def test_damaged_text_in_a_parquet_file_is_not_quoted(load):
    content = TABLE.assign(text=f"{SECRET} é").to_parquet(compression=None)
    with pytest.raises(InputError, match="is damaged"):
        load(content.replace("é".encode(), b"\xff\xff"), "a.parquet")


def test_a_reddit_export_keeps_titles_and_selftext_and_ties_in_their_order(load):
    rows = "a,1700000009,,Hi,a &amp;gt; b,1\na,1700000001,second,,,1\na,1700000001,first,,,1\nb,1700000001,x,,,0\n"
    for columns in ("", "subject=author,text=body"):
        corpus = load("author,timestamp,body,title,selftext,label\n" + rows, columns=columns)
        assert corpus.writings["text"].tolist() == ["first", "second", "Hi a > b", "x"]


def test_a_table_of_labels_may_have_its_own_headings_a_split_and_more_subjects():
    labels = TABLE[["subject", "label", "split"]].drop_duplicates().rename(columns={"label": "ill"})
    labels.loc[-1] = "silent", 0, "test"
    posts = TABLE.drop(columns=["label", "split"]).rename(columns={"subject": "user"})
    corpus = load_corpus(posts, labels=labels, columns="subject=user,label=ill")
    assert_same(corpus, EXPECTED)
    assert "a label and no writings (1)" in corpus.about.notes[-1]


def test_one_new_subject_needs_no_label(load):
    corpus = load("subject,text,label,split\na,x,maybe,soon\n", labelled=False)
    assert list(corpus.subjects) == ["split", "group"]
    assert corpus.writings["text"].tolist() == ["x"]


def test_the_same_history_on_both_sides_is_refused_even_if_cut_short():
    copied = TABLE[TABLE["subject"] == "train_subject7"].head(12).assign(subject=SECRET, split="test")
    with pytest.raises(InputError, match="same people.* 1 of 7 test subjects") as caught:
        load_corpus(pd.concat([TABLE, copied]))
    assert SECRET not in str(caught.value)


def test_people_who_only_say_the_same_few_words_are_not_the_same():
    brief = pd.DataFrame({"subject": ["a", "b"], "text": "thank you", "label": 0, "split": ["train", "test"]})
    assert len(load_corpus(pd.concat([TABLE, brief]))) == 14
    assert len(load_corpus(TABLE.assign(text="all say the same thing, again and again"))) == 12


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_a_compressed_table_in_two_streams_cut_short_or_past_the_limit(suffix, load, tmp_path, monkeypatch):
    name, streams = f"a.csv.{suffix}", []
    for header, rows in ((True, TABLE[:100]), (False, TABLE[100:])):
        rows.to_csv(tmp_path / name, header=header, index=False)
        streams.append((tmp_path / name).read_bytes())
    packed = b"".join(streams)
    assert_same(load(packed, name), EXPECTED)
    with pytest.raises(InputError, match="damaged"):
        load(packed[:-20], name)
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * len(packed))
    with pytest.raises(InputError, match="more than the limit"):
        load(packed, name)


def test_a_bomb_and_a_table_too_large_for_memory(load, monkeypatch):
    with pytest.raises(InputError, match="zip bomb"):
        load(gzip.compress(bytes(2**20)) * 1000, "a.csv.gz")
    monkeypatch.setattr(limits, "memory", lambda kind: len(TEXT))
    with pytest.raises(InputError, match="too large for .* memory"):
        load(TEXT)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to such a cap")
def test_a_cap_on_the_process_refuses_a_table_by_its_size(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2**31)
    capped = ["sh", "-c", 'ulimit -v 6291456 && exec "$@"', "sh", sys.executable, "-m", "erisk_helpers"]
    done = subprocess.run([*capped, "check", tmp_path / "a.csv"], capture_output=True, text=True)
    room = min(6144, limits.memory("total") / 2**20)
    assert done.returncode == 2 and f"too large for {room:,.0f} MB of memory" in done.stderr


def test_any_columns_can_be_read_as_text(tmp_path):
    (tmp_path / "scores.csv").write_text("My scores\nScore;other;subject\n0.50;x;007\n\n1;y;b\n")
    found = read_columns(tmp_path / "scores.csv", ["subject", "score"])
    assert found.to_dict("index") == {3: {"subject": "007", "score": "0.50"}, 5: {"subject": "b", "score": "1"}}
    with pytest.raises(InputError, match=r"lacks the column 'fold'\.$"):
        read_columns(tmp_path / "scores.csv", ["fold", "subject"])


@pytest.mark.parametrize("heading", ["created_utc", "Created UTC", "Created At"])
def test_a_date_under_another_heading_orders_the_writings(heading):
    table = dated("2024-02-01", "2024-01-01").rename(columns={"date": heading})
    assert load_corpus(table).writings["text"].tolist() == ["1", "0", "x"]


def test_a_label_that_cannot_be_read_is_the_only_problem_named(load):
    with pytest.raises(InputError, match="the label is not") as refusal:
        load(HEADER + "a,x,1\na,y,maybe\nb,z,0\n")
    assert len(refusal.value.problems) == 1


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_half_an_emoji_in_a_key(load, name):
    rows = json.loads(TABLE.astype({"date": str}).to_json(orient="records"))
    lines = [json.dumps(row | dict.fromkeys(["mood \ud83d", "mood \ud83e", "\ude00"], 1)) for row in rows]
    content = "\n".join(lines) if name == "a.jsonl" else f"[{','.join(lines)}]"
    corpus = load(content, name)
    assert_same(corpus, EXPECTED)
    assert 'Passed over: columns "mood \ufffd", "\ufffd".' in corpus.about.notes[0]
