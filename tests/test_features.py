"""The count-once engine against slow versions, JInsect and scikit-learn."""

import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from erisk_helpers import CSA, TVT, BagOfWords, GraphFeatures, InputError, RawText, SideBySide, load_corpus, toy_corpus
from erisk_helpers.papers import Choices, term_systems

from . import oracles
from .made_up import make_table

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)
writing = st.text("abAé '’\n.語😀", max_size=14)
subject = st.lists(writing, min_size=1, max_size=23)
trained = st.lists(subject.map(lambda writings: [*writings, "a b"]), min_size=1, max_size=3)
by = st.sampled_from(["chunk", "writing"])


def prefixes(writings, by):
    if by == "chunk":
        return [oracles.chunked(writings, chunk) for chunk in range(1, 11)]
    return [writings[:k] for k in range(1, len(writings) + 1)]


def term_frequencies(writings, terms):
    """How often each term occurs in some writings, according to a bag of words."""
    corpus = toy_corpus([writings])
    bag = BagOfWords("tf", terms).fit(corpus)
    counts = bag.transform(corpus).toarray()[-1]
    return dict(zip(bag.known_.vocabulary.names(np.arange(len(counts))), counts, strict=True))


def networkx_features(positives, negatives, documents, split, mean="present"):
    models = [oracles.prototype([oracles.graph(s, split) for s in side], mean) for side in (positives, negatives)]
    graphs = [oracles.graph(writings, split) for writings in documents]
    return [[value for model in models for value in oracles.similarities(graph, model)] for graph in graphs]


def word_pairs(text):
    return [" ".join(pair) for pair in pairwise(oracles.words(text))]


def histories(corpus):
    return corpus.writings.groupby("subject")["text"].agg(list)


@pytest.fixture(scope="module")
def large():
    """A corpus with too much text to be counted in one piece."""
    return load_corpus(make_table(subjects=24, positives=10, writings=(10, 14), words=(500, 800)))


def few_of(corpus, label):
    """Two subjects of a class, from opposite ends of the corpus."""
    return list(corpus.subjects.index[corpus.labels == label][[0, -1]])


def train_and_test(positives, negatives, new, together):
    """The new subject is either part of the training subjects' corpus, or in one of its own."""
    if not together:
        return toy_corpus(positives, negatives), toy_corpus([], [new])
    corpus = toy_corpus(positives, [*negatives, new])
    last = f"negative {len(negatives) + 1}"
    return corpus.select(corpus.subjects.index.drop(last)), corpus.select([last])


@quick
@given(trained, trained, subject, by, st.integers(0, 9), st.sampled_from(["normalised", "raw"]), st.booleans())
def test_tvt_and_csa_match_the_equations(positives, negatives, new, by, f, eq3, together):
    train, test = train_and_test(positives, negatives, new, together)
    vectors = oracles.term_vectors(oracles.tvt_concepts(positives, negatives, f), eq3)
    expected = [oracles.document_vector(oracles.document(p), vectors, f + 2) for p in prefixes(new, by)]
    np.testing.assert_allclose(TVT(f, eq3).fit(train).transform(test, by), expected, atol=1e-12)


@quick
@given(
    trained,
    trained,
    subject,
    by,
    st.sampled_from(["word", "char3"]),
    st.sampled_from(["present", "all"]),
    st.booleans(),
)
def test_graph_features_match_networkx(positives, negatives, new, by, terms, mean, together):
    train, test = train_and_test(positives, negatives, new, together)
    split = {"word": oracles.words, "char3": oracles.char3}[terms]
    expected = networkx_features(positives, negatives, prefixes(new, by), split, mean)
    np.testing.assert_allclose(GraphFeatures(terms, mean).fit(train).transform(test, by), expected, atol=1e-12)


@pytest.mark.parametrize(
    "row", list(pd.read_csv(Path(__file__).parent.parent / "data/reference/jinsect.csv").itertuples())
)
def test_graph_features_match_jinsect(row):
    features = GraphFeatures().fit(toy_corpus([[row.a]], [["zzzz"]])).transform(toy_corpus([], [[row.b]]))
    assert list(features.iloc[-1][["cs_pos", "vs_pos", "nvs_pos"]]) == pytest.approx([row.cs, row.vs, row.nvs])


def test_a_prototype_of_one_chunk_holds_only_that_prefix():
    positives, negatives = [["a b c", "c d e"], ["a b", "x y"]], [["b c", "a b"]]
    whole, first = toy_corpus(positives, negatives), toy_corpus([["a b c"], ["a b"]], [["b c"]])
    expected = GraphFeatures("word").fit(first).transform(whole)
    pd.testing.assert_frame_equal(GraphFeatures("word", chunk=1).fit(whole).transform(whole), expected)


def test_leaving_subjects_out_by_subtraction_equals_refitting(corpus):
    held, rest = corpus.select(corpus.subjects.index[:20]), corpus.select(corpus.subjects.index[20:])
    graphs = GraphFeatures("word")
    subtracted = clone(graphs).fit(rest, graphs.union(corpus).without(graphs.union(held)))
    pd.testing.assert_frame_equal(subtracted.transform(held), graphs.fit(rest).transform(held))


@pytest.mark.parametrize(
    ("weights", "vectoriser"),
    [
        ("binary", CountVectorizer(binary=True)),
        ("tf", CountVectorizer()),
        ("tfidf", TfidfVectorizer()),
        ("log-tfidf", TfidfVectorizer(sublinear_tf=True)),
    ],
)
def test_bag_of_words_matches_scikit_learn(halves, weights, vectoriser):
    train, test = halves
    vectoriser.set_params(analyzer=oracles.words).fit(RawText().features(train, train.prefixes(10)))
    expected = vectoriser.transform(RawText().fit(train).transform(test)).toarray()
    np.testing.assert_allclose(BagOfWords(weights).fit(train).transform(test).toarray(), expected, atol=1e-12)


@pytest.mark.parametrize("name", [name for name in term_systems(Choices(), 0) if name.startswith("BoW")])
def test_shortcuts_give_the_classifiers_own_probabilities(halves, name):
    train, test = halves
    system = term_systems(Choices(), 0)[name].fit(train)
    expected = system.classifier_.predict_proba(system.representation_.transform(test, "writing"))[:, 1]
    np.testing.assert_allclose(system.score(test, "writing"), expected, atol=1e-9)


def test_a_forest_gives_its_own_probabilities_on_very_sparse_rows(corpus):
    system = term_systems(Choices(), 0)["BoW-RF"].fit(corpus)
    short = toy_corpus([[word] for word in corpus.writings["text"][0].split()])
    expected = system.classifier_.predict_proba(system.representation_.transform(short))[:, 1]
    np.testing.assert_allclose(system.score(short), expected, atol=1e-9)


def test_svms_fitted_in_threads_equal_those_fitted_in_turn(corpus):
    def fit(name):
        system = term_systems(Choices(), 0)[name].fit(corpus)
        return system.classifier_.coef_

    names = ["BoW-SVM", "BoW-tf-SVM"] * 4
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(fit, names)), [fit(name) for name in names])


def test_a_small_vocabulary_keeps_the_commonest_words_and_the_full_length():
    positives, negatives, new = [["a a a b c", "a d"]], [["b b e a"]], ["a b c z"]
    vectors = oracles.term_vectors(oracles.tvt_concepts(positives, negatives, 1), "raw", vocabulary={"a", "b"})
    train = toy_corpus(positives, negatives)
    found = TVT(1, "raw", vocabulary=2).fit(train).transform(toy_corpus([new], []))
    np.testing.assert_allclose(found.iloc[-1], oracles.document_vector(oracles.document(new), vectors, 3))


def test_a_small_vocabulary_keeps_only_the_edges_between_the_commonest_words():
    train = toy_corpus([["a a a b c", "a d"]], [["b b e a"]])
    found = GraphFeatures("word", vocabulary=2).fit(train).transform(toy_corpus([["a a b c"]])).iloc[-1]
    # The positives keep a-a, of weight 3, and a-b, of weight 2. The document has four edges: a-a once, a-b twice.
    assert list(found[["cs_pos", "vs_pos", "nvs_pos"]]) == pytest.approx([2 / 2, (1 / 3 + 1) / 4, (1 / 3 + 1) / 2])
    # The negatives keep b-b and a-b, each of weight 1.
    assert list(found[["cs_neg", "vs_neg", "nvs_neg"]]) == pytest.approx([1 / 2, (1 / 2) / 4, (1 / 2) / 2])


def test_partial_documents_multiply_the_positive_examples(corpus):
    labels = TVT(4).fit(corpus).training_rows(corpus)[1]
    assert Counter(labels) == {1: 5 * corpus.labels.sum(), 0: (corpus.labels == 0).sum()}
    assert len(TVT(4, partial_examples=False).fit(corpus).training_rows(corpus)[1]) == len(corpus)


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("word", ["don't", "stop", "नमस्ते", "x"]),
        ("word2", ["don't stop", "stop नमस्ते"]),
        (str.split, ["Don’t", "'stop',", "नमस्ते", "x"]),
    ],
)
def test_kinds_of_term(terms, expected):
    assert term_frequencies(["Don’t 'stop', नमस्ते", "", "x"], terms) == Counter(expected)


def test_in_scripts_without_spaces_each_character_is_a_word():
    found = term_frequencies(["我很累,OK了 スープ ที่นี่ 한국어"], "word")
    assert found == Counter([*"我很累", "ok", "了", *"スープ", "ที่", "นี่", "한국어"])


@pytest.mark.parametrize("terms", ["word", str.split])
def test_tvt_matches_the_equations_in_a_large_corpus(large, terms):
    text, positives, negatives = histories(large), few_of(large, 1), few_of(large, 0)
    vectors = oracles.term_vectors(oracles.tvt_concepts(text[positives], text[negatives], 2), "raw")
    expected = [oracles.document_vector(oracles.document(writings), vectors, 4) for writings in text]
    found = TVT(2, "raw", terms=terms).fit(large.select(positives + negatives)).transform(large)
    np.testing.assert_allclose(found.xs(10, level="step").loc[text.index], expected, atol=1e-12)


@pytest.mark.parametrize(("terms", "split"), [("word", oracles.words), ("word2", word_pairs), ("char3", oracles.char3)])
def test_graph_features_match_networkx_in_a_large_corpus(large, terms, split):
    text, positives, negatives = histories(large), few_of(large, 1), few_of(large, 0)
    found = GraphFeatures(terms).fit(large.select(positives + negatives)).transform(large)
    steps = [(subject, chunk) for subject in text.index[::11] for chunk in (3, 10)]
    documents = [oracles.chunked(text[subject], chunk) for subject, chunk in steps]
    expected = networkx_features(text[positives], text[negatives], documents, split)
    np.testing.assert_allclose(found.loc[steps], expected, atol=1e-12)


def test_graph_features_do_not_depend_on_the_size_of_the_corpus(table):
    """With tens of millions of terms, the order of the edges is not stored but worked out at each use."""
    filler = pd.DataFrame({"subject": [f"filler{n}" for n in range(32)], "text": "abc " * 250_000, "label": 0})
    filler["text"] += filler["subject"]  # or they would be refused as twins
    own = table[["subject", "text", "label"]]
    alone, among_many = load_corpus(own), load_corpus(pd.concat([own, filler], ignore_index=True))

    def features(corpus):
        fitted = GraphFeatures("char3", chunk=3).fit(corpus.select(alone.subjects.index[::2]))
        return fitted.transform(corpus.select(alone.subjects.index), "writing")

    pd.testing.assert_frame_equal(features(among_many), features(alone), check_exact=True)


@pytest.mark.parametrize("representation", [BagOfWords("tf"), TVT(), GraphFeatures()])
def test_steps_may_be_asked_for_in_any_order(large, representation):
    fitted, read = clone(representation).fit(large), large.steps()
    order = np.random.default_rng(0).permutation(len(read))
    expected, found = (sparse.csr_array(fitted.features(large, rows)) for rows in (read, read.iloc[order]))
    assert (expected[order] != found).nnz == 0


def test_writings_with_no_terms_have_no_similarity():
    fitted = GraphFeatures("word2").fit(toy_corpus([["a b c"]], [["b c d"]]))
    assert not fitted.transform(toy_corpus([["", " "]], [["?"]])).to_numpy().any()


def test_every_kind_of_white_space_is_folded():
    blanks = [char for char in map(chr, range(0x110000)) if char.isspace()]
    found = term_frequencies([f"{blank}A{blank}b" for blank in blanks] + ["a  b ", " ", ""], "char3")
    assert found == {"a b": len(blanks) + 1}


def test_a_subject_may_have_more_than_65536_distinct_edges():
    text = " ".join(f"w{n}" for n in range(40_000))
    corpus = toy_corpus([[text]], [["w1 w2"]])
    last = GraphFeatures("word").fit(corpus).transform(corpus).loc["positive 1", 10]
    assert (last["vs_pos"], last["vs_neg"]) == pytest.approx((1, 1 / 79_997))


@pytest.mark.parametrize(
    "representation", [BagOfWords("tfidf"), TVT(), GraphFeatures(), SideBySide((TVT(), GraphFeatures("word")))]
)
def test_representations_survive_cloning_and_pickling(halves, representation):
    train, test = halves
    fitted = clone(representation).fit(train)
    assert abs(pickle.loads(pickle.dumps(fitted)).transform(test) - fitted.transform(test)).sum().sum() == 0


@parametrize_with_checks([CSA()])
def test_csa_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_csa_in_a_grid_search(corpus):
    pipeline = make_pipeline(CountVectorizer(), CSA(), GaussianNB())
    search = GridSearchCV(pipeline, {"csa__eq3": ["normalised", "raw"]}, scoring="roc_auc", cv=3)
    assert search.fit(RawText().features(corpus, corpus.prefixes(10)), corpus.labels).best_score_ > 0.7


@pytest.mark.parametrize("wrong", [TVT(f=10), TVT(eq3="print"), GraphFeatures("words"), BagOfWords("idf")])
def test_a_wrong_setting_is_named(corpus, wrong):
    with pytest.raises(InputError, match="must be"):
        wrong.fit(corpus)
