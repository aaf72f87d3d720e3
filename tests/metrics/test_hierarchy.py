import itertools

import networkx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from hexlearn import HexGraph, HexlearnError
from hexlearn.metrics import hierarchy_correlation
from synthetic import graphs


@given(graphs(), st.integers(0, 10_000))
def test_it_is_spearman_against_undirected_paths(graph, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(graph.labels)[:6].tolist()
    distances = random.integers(0, 9, (6, 6))
    distances = distances + distances.T
    plain = networkx.Graph(graph.implications)
    plain.add_nodes_from(graph.labels)
    rooted = plain.copy()
    rooted.add_edges_from((top, "^") for top in set(plain) - {a for a, _ in graph.implications})
    true = [
        networkx.shortest_path_length(plain if networkx.has_path(plain, a, b) else rooted, a, b)
        for a, b in itertools.combinations(labels, 2)
    ]
    assume(len(set(true)) > 1)
    expected = stats.spearmanr(distances[np.triu_indices(6, 1)], true).statistic
    assert hierarchy_correlation(distances, graph, labels) == pytest.approx(expected)


def test_equal_distances_have_no_correlation_and_strangers_are_refused():
    graph = HexGraph.from_edges([("a", "b"), ("b", "c")])
    assert np.isnan(hierarchy_correlation(np.ones((3, 3)), graph))
    with pytest.raises(HexlearnError, match="no label 'z'"):
        hierarchy_correlation(np.ones((2, 2)), graph, ["a", "z"])
