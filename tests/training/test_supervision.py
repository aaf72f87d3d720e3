from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse

from hexlearn import HexGraph
from hexlearn.data.labels import Labels
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from hexlearn.training.training_set import TrainingSet
from hexlearn_ontologies.records import Term
from synthetic import CPU, SMALL, instances

ROWS = 40
FIRST_HALF = np.arange(ROWS) < ROWS // 2
STILL = {"dropout": 0.0, "input_dropout": 0.0, "input_noise": 0.0, "row_balance": 0.0}


def cells(graph, **rows_of):
    columns = [np.broadcast_to(rows_of.get(label, False), ROWS) for label in graph.labels]
    return sparse.csr_array(np.stack(columns, axis=1))


def score_of_b(graph, weights=None, **marks):
    """All rows look alike and carry ``a``. Half carry ``b``, so it should score their share."""
    data = instances(np.ones((ROWS, 2)), cells(graph, a=True, b=FIRST_HALF))
    data = replace(data, labels=Labels.of(data.labels.true, **marks), weights=weights)
    quick = {"epochs": 40, "patience": 40, "learning_rate": 0.03, "averaging": 0.0}
    splits = Dataset(graph, data, data).split(Settings())
    settings = Settings(**SMALL | STILL | quick | {"start": "random", "batch_size": ROWS})
    training_set = TrainingSet.of(splits, splits.train, settings)
    torch.manual_seed(0)
    learner = training_set.learner(CPU)
    for _ in range(80):
        learner.run_epoch()
    return learner.snapshot().scores(training_set.matrix[:1])[0, graph.index["b"]]


FLAT = HexGraph.from_edges(labels="ab")


@pytest.mark.parametrize(
    ("supervision", "share"),
    [
        ({}, 0.5),
        ({"unknown": cells(FLAT, b=np.arange(ROWS) >= 25)}, 0.8),
        ({"weights": np.where(FIRST_HALF, 10.0, 30.0)}, 0.25),
        ({"weights": np.where(FIRST_HALF, 0.0, 1.0)}, 0.0),
    ],
)
def test_a_label_scores_its_weighted_share_of_the_known_rows(supervision, share):
    assert score_of_b(FLAT, **supervision) == pytest.approx(share, abs=0.04)


def test_a_not_annotation_counts_in_a_namespace_that_is_otherwise_unknown():
    graph = HexGraph.from_edges([("b", "c")], labels="abc")
    terms = [Term(label, namespace="one" if label == "a" else "two") for label in graph.labels]
    graph = graph.validated(terms, graph.asserted_implications, graph.asserted_exclusions)
    assert score_of_b(graph) > 0.95
    denied = cells(graph, c=np.arange(ROWS) >= 30)  # and so its child too
    assert score_of_b(graph, false=denied) == pytest.approx(20 / 30, abs=0.04)


def test_the_pipeline_trains_on_rows_of_which_one_says_nothing():
    unknown = cells(FLAT, a=np.arange(ROWS) == 0, b=np.arange(ROWS) == 0)
    targets = cells(FLAT, a=np.arange(ROWS) > 0, b=~FIRST_HALF)
    data = replace(
        instances(np.arange(ROWS)[:, None] * 1.0, targets),
        labels=Labels.of(targets, unknown=unknown),
    )
    model = fit(Dataset(FLAT, data), SMALL | {"epochs": 2})
    assert np.isfinite([epoch.loss for epoch in model.history]).all()
