import pytest

from erisk_helpers import load_corpus

from .made_up import make_table


@pytest.fixture(scope="session")
def table():
    return make_table()


@pytest.fixture(scope="session")
def corpus(table):
    return load_corpus(table)


@pytest.fixture(scope="session")
def halves(corpus):
    split = corpus.subjects["split"]
    return corpus.select(split.index[split == "train"]), corpus.select(split.index[split == "test"])
