"""Relations from models whose labels are points, as HiddeN's are."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn.curation.ranking.context import RankingContext
from hexlearn.curation.ranking.pairwise import best_partners
from hexlearn.curation.ranking.ranker import as_matrix
from hexlearn.curation.ranking.row_exclusions import EXCLUSION
from hexlearn.curation.ranking.row_parents import IMPLICATION
from hexlearn.curation.text.term_text import TermText
from hexlearn.geometry.points import lift
from hexlearn.graph.edges import as_pairs
from hexlearn.nn.distances import label_distances
from hexlearn.nn.network import LabelGeometry
from synthetic import graphs


@given(graphs(), st.integers(0, 10_000), st.sampled_from(["hyperbolic", "euclidean"]))
def test_points_are_scored_as_the_model_does_and_sought_by_distance(graph, seed, metric):
    torch.manual_seed(seed)
    size = len(graph.labels)
    geometry = LabelGeometry(torch.randn(size, 3), torch.randn(size), 2.0, "dot", metric)
    targets = graph.close(sparse.csr_array(torch.rand(9, size).numpy() < 0.2))
    context = RankingContext(
        graph, geometry, lift(torch.randn(size, 3)), TermText(graph.terms, False), targets
    )
    pairs = as_pairs(np.argwhere(np.ones((size, size))))
    expected = geometry.logits(context.points).numpy().ravel()
    assert context.logits(pairs) == pytest.approx(expected, abs=1e-4)

    distances = label_distances(geometry, pairs).reshape(size, size) + np.diag([np.inf] * size)
    nearest = best_partners(*context.nearness, sparse.eye_array(size, format="csr"), 1)
    assert distances[tuple(nearest.T)] == pytest.approx(distances.min(axis=1), abs=1e-3)
    for kind in (IMPLICATION, EXCLUSION):
        assert np.isfinite(as_matrix(kind.features(context, kind.candidates(context, 30)))).all()
