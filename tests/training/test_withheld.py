"""Edges that a stage is said not to see must reach it by no road, mining included."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

from hexlearn import HexGraph
from hexlearn.constraints.holdout import HeldOutEdges
from hexlearn.constraints.planning import plan_for_instances
from hexlearn.evaluation.satisfaction import summary_counts
from hexlearn.settings import Settings
from hexlearn.training.pipeline import fit
from synthetic import SMALL, dataset, graphs


def entailed(constraints, pairs):
    """Return which pairs follow from the kept and the mined edges, according to networkx."""
    shown = nx.DiGraph([*constraints.kept.asserted_implications.pairs.tolist()])
    shown.add_edges_from(constraints.mined.tolist())
    shown.add_nodes_from(range(len(constraints.kept.labels)))
    return [nx.has_path(shown, *pair) for pair in pairs.tolist()]


def random_rows(seed):
    return sparse.csr_array(np.random.default_rng(seed).random((60, 7)) < 0.2)


@settings(max_examples=25)
@given(graphs(), st.integers(0, 99))
def test_no_path_of_kept_and_mined_edges_gives_a_held_out_edge_away(graph, seed):
    constraints, _ = plan_for_instances(graph, random_rows(seed), Settings())
    kept = constraints.kept
    hidden = HeldOutEdges(kept.asserted_implications.pairs[::2], kept.asserted_exclusions.pairs[:1])
    shown = constraints.without(hidden)
    assert not any(entailed(shown, hidden.implications))
    assert not set(map(tuple, hidden.exclusions)) & set(map(tuple, shown.enforced))


@settings(max_examples=25)
@given(graphs(), st.integers(0, 99))
def test_the_withheld_edges_that_mining_gives_back_are_marked(graph, seed):
    constraints, _ = plan_for_instances(graph, random_rows(seed), Settings(sample_ratio=0.3))
    withheld = constraints.withheld.asserted_implications.pairs
    assert constraints.mined_back().tolist() == entailed(constraints, withheld)


def test_the_summary_tells_mined_from_recovered():
    model = fit(dataset(), SMALL | {"sample_ratio": 0.3, "epochs": 1})
    counts = summary_counts(model)
    assert counts["withheld_mined_back"] == counts["withheld_implications"] > 0
    assert counts["withheld_recovered_by_geometry"] == 0


@pytest.mark.parametrize("ratio", [0.0, 1.0])
@pytest.mark.parametrize(("child", "parent"), [(1, 2), (2, 3), (2, 50), (4, 150), (5, 150)])
def test_one_rule_mines_whatever_is_withheld(ratio, child, parent):
    graph = HexGraph.from_edges([("y", "z")], labels="ab")
    rows = np.zeros((200, 4), bool)
    rows[:child, graph.index["a"]] = rows[:parent, graph.index["b"]] = True
    constraints, _ = plan_for_instances(graph, sparse.csr_array(rows), Settings(sample_ratio=ratio))
    chance = stats.fisher_exact([[child, 0], [parent - child, 200 - parent]], "greater").pvalue
    assert len(constraints.mined) == (child >= 5 or chance < 0.001)
