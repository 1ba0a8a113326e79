"""The out-of-fold graph systems never describe a subject by a prototype that holds it."""

import pickle

import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from erisk_helpers import TVT, Corpus, GraphFeatures, InputError, OutOfFold, PerChunk, SideBySide, load_corpus

from .made_up import make_table


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    path = tmp_path_factory.mktemp("mended") / "corpus.parquet"
    make_table(subjects=30, positives=10, test_share=0).to_parquet(path)
    return load_corpus(str(path))


def test_subtraction_gives_what_refitting_without_each_part_would(train):
    graphs = OutOfFold(GraphFeatures("word")).fit(train)
    refitted = []
    for places in graphs.parts_:
        ids = train.subjects.index[places]
        rest = train.select(train.subjects.index.difference(ids))
        refitted.append(GraphFeatures("word").fit(rest).transform(train.select(ids)))
    pd.testing.assert_frame_equal(graphs.training_features(train, train.steps()), pd.concat(refitted).sort_index())


def test_a_mended_system_scores_every_chunk_and_keeps_no_corpus(train):
    system = PerChunk("Mended", OutOfFold(GraphFeatures("word")), LogisticRegression()).fit(train)
    assert system.score(train.unlabelled()).index.equals(train.steps().index)
    kept = [*vars(system).values(), *vars(system.representation_).values(), *system.representation_.parts_]
    assert not any(isinstance(value, Corpus) for value in kept)
    assert not any(subject.encode() in pickle.dumps(system) for subject in train.subjects.index)
    with pytest.raises(InputError, match="cannot read by writing"):
        system.score(train, "writing")


@pytest.mark.parametrize("first", [(), (TVT(2),)])
def test_side_by_side_it_still_trains_on_prototypes_that_lack_the_subject(train, first):
    graphs = OutOfFold(GraphFeatures("word"))
    both = SideBySide((*first, graphs)).fit(train)
    rows, labels = both.training_rows(train)
    expected = graphs.fit(train).training_features(train, train.steps()).loc[both.examples(train).index]
    assert len(rows) == len(labels) and (rows.iloc[:, -8:].to_numpy() == expected.to_numpy()).all()


def test_a_new_subject_gets_the_mean_of_its_descriptions(train):
    graphs = OutOfFold(GraphFeatures("word")).fit(train)
    each = [own.transform(train) for own in graphs.others_]
    pd.testing.assert_frame_equal(graphs.transform(train), pd.concat(each).groupby(["subject", "step"]).mean())
