"""Where labels lie before the first step."""

import numpy as np
import pytest
import torch

from hexlearn import HexGraph
from hexlearn.graph.edges import Edges
from hexlearn.nn.devices import seeded
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.label_start import start_matrix
from hexlearn.training.training_set import TrainingSet
from hexlearn_ontologies.records import Term
from synthetic import CPU, instances

NAMES = ("red apple", "green apple", "bicycle", "lorry", "vehicle")


def cosines(start):
    """The rows of the two vehicles are alike, and those of the two apples are not."""
    terms = [Term(f"T{number}", name) for number, name in enumerate(NAMES)]
    graph = HexGraph.validated(terms, Edges.of({"is_a": [(2, 4), (3, 4)]}), Edges.of({}))
    labels = np.arange(200) % 4
    data = instances(np.eye(3)[labels.clip(max=2)], np.eye(5)[labels])
    settings = Settings(start=start, dim=512, hidden_layers=0)
    splits = Dataset(graph, data, data).split(settings)
    with seeded(0):
        learner = TrainingSet.of(splits, splits.train, settings).learner(CPU)
    directions = learner.snapshot().geometry.directions
    return directions @ directions.T


@pytest.mark.parametrize(
    ("start", "names_count", "kin_count"), [("random", False, False), ("text", True, False)]
)
def test_like_names_start_close_unless_the_start_is_random(start, names_count, kin_count):
    found = cosines(start)
    assert (found[0, 1] > 0.15, found[2, 3] > 0.15) == (names_count, kin_count)


def test_the_gnn_also_draws_labels_with_like_rows_and_one_parent_together():
    assert cosines("gnn")[2, 3] > 0.4


def test_a_label_starts_from_itself_and_a_fifth_of_its_parents_mean():
    graph = HexGraph.from_edges([("a", "b"), ("a", "c"), ("b", "d")], labels="abcd")
    expected = torch.eye(4)
    expected[0, 1:3], expected[1, 3] = 0.1, 0.2
    np.testing.assert_allclose(start_matrix(graph).toarray(), expected, rtol=1e-6)
