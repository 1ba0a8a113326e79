import csv
from pathlib import Path

import pandas as pd
import pytest

from erisk_helpers.errors import InputError
from erisk_helpers.io.loading import load_corpus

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
    **{name: TEXT.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]},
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


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["niño", "don’t", "£5", "½ °", "à", "å ø æ"])
def test_one_accent_late_in_a_long_file(word, encoding, load, caplog):
    content = HEADER + f"a,{'plain words ' * 30_000},0\nb,{word},1\n"
    assert load(content.encode(encoding)).writings["text"].iloc[-1] == word
    assert ("Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_another_encoding_can_be_named(load):
    content = (HEADER + "a,x,0\nb,привет,1\n").encode("cp1251")
    assert load(content, encoding="cp1251").writings["text"].tolist() == ["x", "привет"]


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
        "%a %b %d %H:%M:%S +0000 %Y",
    ],
)
def test_date_spellings(spelling):
    assert_same(load_corpus(TABLE.assign(date=TABLE["date"].dt.strftime(spelling))), EXPECTED)


@pytest.mark.parametrize(("origin", "unit"), [("1970", "1s"), ("1970", "1ms"), ("1899-12-30", "1D")])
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


@pytest.mark.parametrize("date", ["today", "10:30", "7", "31/02/2024", "31/01/2024\nx", f"{SECRET} 1", "３１", ""])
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
    lines = '{"subject": 7, "text": 1, "label": true}\n\n{"Label": 0, "subject": "007", "text": null}\n'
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
    ("lines 2, 4: subject a is given two labels", GOOD + "a,x,1\n", {}),
    ("a long id", GOOD + f"it is {SECRET},x,1\nit is {SECRET},x,0\n", {}),
    ("one class only", HEADER + "a,x,1\n", {}),
    ("line 4: .* a tab", GOOD + "c\td,x,1\n", {}),
    ("line 4: expected 3 fields", GOOD + f"c,{SECRET},1,0\n", {}),
    ("line 2: expected 3 fields", "subject,label,text,\na,1,one, two,\n", {}),
    ("line 4: a quote is left open", GOOD + f'c,"{SECRET},1\nd,x,1\n', {}),
    ("line 4: a quote runs on", GOOD + f'c,"{SECRET},1\nc,x",1\n', {}),
    ("line 4: a quote runs on", (GOOD + 'c,"x,1\nd,x",1\n').replace(",", "\t"), {}),
    ("subject a is given both train and test", "subject,text,label,split\na,x,1,train\na,x,1,test\n", {}),
    ("line 2: the split is neither", f"subject,text,label,split\na,x,1,{SECRET}\n", {}),
    ("a group in both", "subject,text,label,split,group\na,x,1,train,g\nb,x,0,test,g\n", {}),
    ("line 4: .*not in the encoding", (GOOD + "c,é,1\n").encode("cp1252"), {"encoding": "utf-8"}),
    ("not an encoding", GOOD, {"encoding": "klingon"}),
    ("not text", bytes(range(256)) * 9, {}),
    ("day-first or month-first", GOOD, {"date_order": "european"}),
    ("subject=user", GOOD, {"columns": "user"}),
    ("line 2: expected one whole JSON", JSON + f'{{"{SECRET}\n', {"name": "a.jsonl"}),
    ("line 2: .*not a list", JSON + JSON.replace('"x"', f'["{SECRET}"]'), {"name": "a.jsonl"}),
    ("line 2: not valid Unicode", JSON + JSON.replace('"x"', f'"{SECRET}\\ud83d"'), {"name": "a.jsonl"}),
    ("not a Parquet file", SECRET, {"name": "a.parquet"}),
    ("not an xlsx file", SECRET, {"name": "a.xlsx"}),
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
