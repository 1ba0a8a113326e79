"""Plant ids and rare words, take each way of loading, and search all that a run, a prediction and an error write."""

import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from erisk_helpers import SS3, TVT, GraphFeatures, InputError, explain, load_corpus, toy_corpus

from .made_up import make_table, write_release
from .runs import erisk

# Every secret has "zq" in it, which no invented word has. Positives say them so often that any model would prize them.
SECRET = re.compile(r"(?i)zq(member|gone|ann|lee|rare|sock|other)")
LEFT_OUT = ["ZqGone", *(f"zqother_with_a_long_name_{number}" for number in range(14))]
MENTIONS = r" u/ZqGone zqmember3's u/ZqAnn\_ZqLee _zqmember5_ tired tired tired"


def planted():
    table = make_table(75, 30, writings=(10, 12))
    people = table.drop_duplicates("subject").sort_values("label")["subject"].tolist()
    names = [*LEFT_OUT, "ZqAnn_ZqLee", *(f"zqmember{number}" for number in range(len(people) - 16))]
    table["subject"] = table["subject"].map(dict(zip(people, names, strict=True)))
    positives = table.query("label == 1 and split == 'train'")["subject"].unique()
    rare, socks = positives[:4], positives[4:10]
    table["group"] = table["subject"].isin(socks).map({True: "one person", False: ""})
    table.loc[table["label"] == 1, "text"] += MENTIONS * 2
    table.loc[table["subject"].isin(rare), "text"] += " zqrare" * 9
    table.loc[table["subject"].isin(socks), "text"] += " zqsock" * 9
    return table.assign(**{"likes of ZqGone": 1, "zqmember3": 0})


TABLE = planted()
LABELS = TABLE[["subject", "label", "split", "group"]].drop_duplicates()


def saved(table, path):
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        {".csv": table.to_csv, ".parquet": table.to_parquet, ".xlsx": table.to_excel}[path.suffix](path, index=False)
    return path


def with_labels(corpus, home):
    return {"source": corpus, "labels": saved(LABELS, home / "labels.csv")}


def two_corpora(home):
    train, test = (TABLE[TABLE["split"] == side] for side in ("train", "test"))
    colliding = test.replace({test["subject"].iloc[-1]: train["subject"].iloc[-1]}).drop(columns="group")
    return {"source": saved(train, home / "a.csv"), "test": saved(colliding, home / "b.csv")}


WAYS = {
    **{end: lambda home, end=end: {"source": saved(TABLE, home / f"a.{end}")} for end in ("csv", "parquet", "xlsx")},
    "labels apart": lambda home: with_labels(saved(TABLE.drop(columns=["label", "group"]), home / "a.jsonl"), home),
    "release": lambda home: with_labels(write_release(TABLE, home / "a.zip"), home),
    "two corpora": two_corpora,
}
OPTIONS = {"source": "--corpus", "labels": "--labels", "test": "--test-corpus"}


def typed(way):
    return [word for name, value in way.items() for word in (OPTIONS[name], value)] + ["--exclude", ",".join(LEFT_OUT)]


def secrets_in(text):
    # A picture's base64 has every short run of letters.
    return SECRET.findall(re.sub(r"[A-Za-z0-9+/]{200,}", "", text))


@pytest.mark.parametrize("way", WAYS)
def test_nothing_that_is_shown_of_a_corpus_or_a_model_holds_a_secret(way, tmp_path, capsys):
    way = WAYS[way](tmp_path)
    corpus = load_corpus(**way, exclude=LEFT_OUT)
    train = corpus.select(corpus.subjects.query("split == 'train'").index)
    system = SS3().fit(train)
    tables = [
        TVT().fit(train).inspect(50),
        *(GraphFeatures(terms).fit(train).inspect(200) for terms in ("word", "word2", str.split)),
        *(explain(system, corpus, subject, 10) for subject in train.subjects.query("label == 1").index),
    ]
    assert erisk("check", *typed(way)[1:]) == 0
    assert all("tired" in table.to_csv() for table in tables)
    assert not secrets_in("".join([*(table.to_csv() for table in tables), *capsys.readouterr()]))


@pytest.mark.parametrize("way", ["csv", "labels apart", "release"])
def test_a_prediction_names_only_its_own_subjects_in_their_column(way, tmp_path, capsys):
    new = pd.DataFrame({"subject": "zqother", "text": [f"zqother zqrare zqsock{MENTIONS}"] * 3, "to zqother": 1})
    options = [*typed(WAYS[way](tmp_path)), "--system", "SS3", "--threshold", 0.5, "--out", tmp_path / "out"]
    assert erisk("predict", saved(new, tmp_path / "new.csv"), *options) == 0
    alerts = pd.read_csv(tmp_path / "out/alerts.csv", index_col="subject")
    others = [path.read_text(encoding="utf-8") for path in (tmp_path / "out").iterdir() if path.name != "alerts.csv"]
    assert "tired" in alerts["because"]["zqother"]
    assert not secrets_in("".join([alerts.to_csv(index=False), *others, *capsys.readouterr()]))


@pytest.mark.timeout(600)
def test_a_run_keeps_ids_in_its_private_files_and_rare_words_nowhere(tmp_path, capsys):
    run = tmp_path / "run"
    assert erisk("run", *typed(two_corpora(tmp_path)), "--only", "01-03", "--out", run) == 0
    assert not secrets_in("".join(capsys.readouterr()))
    for path in filter(lambda path: path.is_file(), run.rglob("*")):
        is_table = path.suffix == ".parquet"
        text = pd.read_parquet(path).to_csv() if is_table else path.read_text(encoding="utf-8", errors="replace")
        is_private = path.name == "manifest.json" or is_table and path.parent.name != "exhibits"
        assert not set(secrets_in(text)) & {"rare", "sock"} if is_private else not secrets_in(text), path
    for page in (run / "report.html", run / "notebooks/01_data_split.html"):
        text = page.read_text(encoding="utf-8")
        assert "for the person" in text and "left out on request (15)" in text


def with_cell(column, value):
    return TABLE.assign(**{column: TABLE[column].astype(str).mask(TABLE.index == 3, value)})


FAULTS = {
    "label": with_cell("label", "zqrare"),
    "date": with_cell("date", "zqrare"),
    "split": with_cell("split", "zqrare"),
    "group": with_cell("group", "zqother").replace({"group": {"": "zqgone"}}),
    "letter case": with_cell("subject", "ZQMEMBER3"),
    "no author": with_cell("subject", ""),
    "swapped": TABLE.rename(columns={"subject": "text", "text": "subject"}),
    "no text": TABLE.rename(columns={"text": "zqmember4"}),
    "a rival": TABLE.assign(**{"Reply by ZqAnn_ZqLee": TABLE["text"]}),
    "lists": TABLE.assign(text="['" + TABLE["text"] + "']"),
    "twins": pd.concat([TABLE, TABLE.query("split == 'train'")[:10].assign(subject="zqother", split="test", group="")]),
}


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("fault", FAULTS)
def test_an_error_about_a_table_holds_no_secret(fault, ending, tmp_path, capsys):
    assert erisk("check", saved(FAULTS[fault], tmp_path / f"a.{ending}")) == 2
    assert not secrets_in("".join(capsys.readouterr()))


def test_a_workbook_with_a_sheet_for_each_person_is_refused_without_their_ids(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for subject in ("zqmember1", "zqmember2"):
            TABLE[TABLE["subject"] == subject][["date", "text"]].to_excel(book, sheet_name=subject)
    with pytest.raises(InputError, match="sheets 1, 2") as caught:
        load_corpus(tmp_path / "a.xlsx")
    assert not secrets_in(str(caught.value))


@settings(max_examples=25, deadline=None, database=None)
@given(
    pieces=st.lists(st.sampled_from(["ZqAnn", "zqlee9", "zqotheré"]), min_size=1, max_size=3),
    joint=st.sampled_from(["_", "__", "-", ".", " "]),
    spell=st.sampled_from([str, str.upper, lambda name: name.replace("_", "\\_")]),
    mention=st.sampled_from(["{}", "u/{}", "@{}:", "{}’s", "_{}_", "**{}**"]),
    left_out=st.booleans(),
)
def test_an_id_is_masked_however_it_is_mentioned(pieces, joint, spell, mention, left_out):
    name = joint.join(pieces)
    toy = toy_corpus([[f"tired {mention.format(spell(name))} {n}"] for n in range(6)], [["good"], ["fine"]])
    table = toy.writings.join(toy.subjects["label"], on="subject").replace("negative 1", name)
    corpus = load_corpus(table, exclude=[name] * left_out)
    terms = explain(SS3().fit(corpus), corpus, "positive 1", 1).to_csv()
    assert "tired" in terms and not secrets_in(terms)


def test_a_word_in_an_id_is_an_ordinary_one_unless_the_id_was_cut_there():
    toy = toy_corpus([[f"tired {n}"] for n in range(6)], [["good"], ["fine"]])
    corpus = load_corpus(toy.writings.join(toy.subjects["label"], on="subject").replace("negative 1", "so_tired"))
    assert "tired" in set(explain(SS3().fit(corpus), corpus, "positive 1", 1)["term"])


@pytest.mark.parametrize(("groups", "shown"), [("aabcde", True), ("aabbcd", False), ("aaaaaa", False)])
def test_five_groups_must_use_a_term_or_an_edge(groups, shown):
    toy = toy_corpus([[f"so tired {n}"] for n in range(6)], [[f"so w{n} x y tired"] for n in range(6)])
    toy.subjects.loc[toy.labels == 1, "group"] = list(groups)
    edges = GraphFeatures("word").fit(toy).inspect()
    assert (["so", "tired"] in edges[["source", "target"]].to_numpy().tolist()) == shown
    positives = toy.select(toy.subjects.index[5:])
    assert ("tired" in set(explain(SS3().fit(positives), toy, "positive 1", 1)["term"])) == (len(set(groups)) > 3)
