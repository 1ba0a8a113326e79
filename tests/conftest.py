import pytest

from erisk_helpers import Run, load_corpus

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


@pytest.fixture(scope="session")
def path(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "made-up.parquet"
    table.to_parquet(path)
    return str(path)


@pytest.fixture
def run(path, tmp_path):
    run = Run.start(path, str(tmp_path / "run"))
    run.jobs = 1
    return run


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """An empty current folder, with no run folder named."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ERISK_RUN_DIR")
    return tmp_path
