"""A label that no training protein carries still gains from the hits' votes for its ancestors."""

import numpy as np
import pytest

from hexlearn.evidence.homology.unvoted import follow_ancestors
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.propagation import Propagator

UNVOTED = np.array([False, False, True, True])


def test_an_unvoted_label_rises_and_falls_with_its_lowest_ancestor():
    chain = Propagator(as_pairs([(1, 0), (2, 1), (3, 2)]), 4)
    network = np.float32([[0.5, 0.2, 0.02, 0.01]] * 2)
    combined = np.float32([[0.9, 0.8, 0.02, 0.01], [0.9, 0.1, 0.02, 0.01]])
    found = follow_ancestors(network, combined, UNVOTED, chain)
    assert (found[:, :2] == combined[:, :2]).all()
    assert found[0, 2:] / found[1, 2:] == pytest.approx([8, 8])
    assert (np.diff(found) < 0).all()
