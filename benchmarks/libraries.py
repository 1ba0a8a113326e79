"""Time the helper beside the libraries that a user would otherwise use. Each function starts from a corpus's file."""

from collections.abc import Callable

from sklearn.feature_extraction.text import CountVectorizer

from erisk_helpers import SS3, BagOfWords, Corpus, GraphFeatures, load_corpus, toy_corpus
from tests import oracles

from .timing import timed

SAMPLE = 24


def training_set(corpus: Corpus) -> Corpus:
    """Return the subjects of a `corpus` that are not its own test set."""
    return corpus.select(corpus.subjects.index[corpus.subjects["split"] != "test"])


def once_compiled(work: Callable[[Corpus], object], source: str) -> float:
    """Return the seconds that some `work` takes on the corpus at `source`, after a toy has loaded Numba's loops."""
    corpus = load_corpus(source)
    work(toy_corpus([["a b c d a b"]], [["b c d e d e"]]))
    return timed(lambda: work(corpus))


def graph_features(source: str) -> float:
    """Return the seconds to fit character graphs and describe everyone at ten chunks."""
    return once_compiled(lambda corpus: GraphFeatures().fit(training_set(corpus)).transform(corpus), source)


def networkx(source: str) -> float:
    """Return the same for the tests' version, timed on subjects of all lengths and scaled up by the amount of text."""
    corpus = load_corpus(source)
    sizes = corpus.writings["text"].str.len().groupby(corpus.writings["subject"]).sum().sort_values()
    every = max(len(sizes) // max(SAMPLE, len(sizes) // 40), 9)
    sample = corpus.select(sizes.index[every // 2 :: every])
    histories = sample.writings.groupby("subject")["text"].agg(list)
    trained = histories[training_set(sample).subjects.index]

    def work() -> None:
        halves = trained[::2], trained[1::2]
        models = [oracles.prototype([oracles.graph(writings, oracles.char3) for writings in half]) for half in halves]
        for writings in histories:
            for chunk in range(1, 11):
                graph = oracles.graph(oracles.chunked(writings, chunk), oracles.char3)
                for model in models:
                    oracles.similarities(graph, model)

    return timed(work) * sizes.sum() / sizes[histories.index].sum()


def bag_of_words(source: str) -> float:
    """Return the seconds to learn a vocabulary and count everyone's words at ten chunks."""
    return once_compiled(lambda own: BagOfWords("tf").fit(training_set(own)).features(own, own.steps()), source)


def count_vectorizer(source: str) -> float:
    """Return the seconds for one pass of scikit-learn's `CountVectorizer` over every writing."""
    texts = load_corpus(source).writings["text"].tolist()
    return timed(lambda: CountVectorizer().fit_transform(texts))


def ss3(source: str) -> float:
    """Return the seconds to fit SS3 and score everyone after every writing."""
    return once_compiled(lambda corpus: SS3().fit(training_set(corpus)).score(corpus, "writing"), source)


def pyss3(source: str) -> float:
    """Return the seconds for its authors' package to fit, and to score each writing of a sample, scaled up."""
    from pyss3 import SS3 as Theirs

    corpus, theirs = load_corpus(source), Theirs()
    train, texts = training_set(corpus), corpus.writings["text"]
    labels = train.writings["subject"].map(train.subjects["label"]).astype(str).tolist()
    fitting = timed(lambda: theirs.fit(train.writings["text"].tolist(), labels, leave_pbar=False))
    sample = texts[:: max(len(texts) // 5000, 1)]
    scoring = timed(lambda: [theirs.classify(text, sort=False) for text in sample])
    return fitting + scoring * texts.str.len().sum() / sample.str.len().sum()


PAIRS = {"graphs": (graph_features, networkx), "words": (bag_of_words, count_vectorizer), "ss3": (ss3, pyss3)}
