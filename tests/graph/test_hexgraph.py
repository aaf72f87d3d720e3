import copy
import itertools
import json
import pickle

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

from hexlearn import HexGraph, HexlearnError
from hexlearn.graph import cooccurrence, exclusions
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn_ontologies.records import Term


@st.composite
def edge_lists(draw):
    labels = draw(st.permutations("abcdefg"))
    pairs = st.lists(st.sampled_from(list(itertools.combinations(labels, 2))), max_size=10)
    return draw(pairs), draw(pairs)


def legal(implications, exclusions):
    subsets = (set(itertools.compress("abcdefg", on)) for on in itertools.product([0, 1], repeat=7))
    return {
        frozenset(on)
        for on in subsets
        if all(b in on for a, b in implications if a in on)
        and not any(a in on and b in on for a, b in exclusions)
    }


@given(edge_lists())
def test_minimising_keeps_the_legal_assignments_and_nothing_redundant(edges):
    implications, asserted = edges
    graph = HexGraph.from_edges(implications, asserted, "abcdefg")
    possible = [
        pair for pair in asserted if set().union(*legal(implications, [pair])) == set("abcdefg")
    ]
    expected = legal(implications, possible)
    assert legal(graph.implications, graph.exclusions) == expected
    for edge in graph.implications:
        assert legal(set(graph.implications) - {edge}, graph.exclusions) != expected
    for edge in graph.exclusions:
        assert legal(graph.implications, set(graph.exclusions) - {edge}) != expected


@given(edge_lists())
def test_closure_and_reduction_agree_with_networkx(edges):
    graph = HexGraph.from_edges(edges[0], labels="abcdefg")
    oracle = graph.to_networkx()
    assert set(graph.implications) == set(networkx.transitive_reduction(oracle).edges)
    closure = {
        (graph.labels[i], graph.labels[j])
        for i, j in zip(*graph.ancestors.nonzero(), strict=True)
        if i != j
    }
    assert closure == set(networkx.transitive_closure_dag(oracle).edges)


@given(edge_lists())
def test_a_pair_is_excluded_if_no_legal_assignment_holds_both(edges):
    graph = HexGraph.from_edges(*edges, "abcdefg")
    states = legal(graph.implications, graph.exclusions)
    pairs = as_pairs(list(itertools.permutations(range(7), 2)))
    expected = [
        not any({graph.labels[i], graph.labels[j]} <= state for state in states) for i, j in pairs
    ]
    assert graph.excludes(pairs).tolist() == expected


@given(edge_lists(), st.floats(0, 1), st.integers(0, 99))
def test_sampling_splits_the_minimal_graph_and_follows_its_seed(edges, ratio, seed):
    graph = HexGraph.from_edges(*edges, "abcdefg")
    kept, withheld = graph.sample(ratio, seed)
    assert (kept, withheld) == graph.sample(ratio, seed)
    assert kept.labels == withheld.labels == graph.labels
    for kind in ("implications", "exclusions"):
        assert sorted(getattr(kept, kind) + getattr(withheld, kind)) == sorted(getattr(graph, kind))
        assert len(getattr(kept, kind)) == round(ratio * len(getattr(graph, kind)))


def test_a_cycle_is_an_error_that_names_its_terms():
    with pytest.raises(HexlearnError, match="a is_a b is_a c is_a a"):
        HexGraph.from_edges([("a", "b"), ("b", "c"), ("c", "a"), ("d", "a")])


def test_self_loops_and_impossible_exclusions_are_dropped_and_reported():
    graph = HexGraph.from_edges([("x", "a"), ("x", "b"), ("y", "x"), ("a", "a")], [("a", "b")])
    assert graph.exclusions == ()
    loops, clash = graph.notes
    assert (loops.count, clash.count) == (1, 1)
    assert clash.examples == ("x implies both a and b",)


def test_an_edge_keeps_all_its_origins_and_shows_the_strongest():
    edges = Edges.of({"sibling": [(2, 0), (0, 1)], "declared": [(0, 2)]}, symmetric=True)
    assert edges.pairs.tolist() == [[0, 1], [0, 2]]
    assert edges.main_origins() == ["sibling", "declared"]
    assert edges.having(["sibling"]).tolist() == [True, True]
    assert edges.declared().tolist() == [False, True]


def test_siblings_share_a_parent_or_top_a_namespace(monkeypatch):
    implications = as_pairs([(3, 0), (4, 0), (5, 0)])
    namespaces = ["x", "x", "y", "x", "x", "x"]
    pairs, left_out = exclusions.sibling_pairs(implications, namespaces)
    assert (sorted(pairs.tolist()), left_out) == ([[0, 1], [3, 4], [3, 5], [4, 5]], [])
    monkeypatch.setattr(exclusions, "MAX_FAMILY", 2)
    pairs, left_out = exclusions.sibling_pairs(implications, namespaces)
    assert (pairs.tolist(), left_out) == ([[0, 1]], [(0, 3)])


@pytest.fixture
def graph():
    return HexGraph.validated(
        [Term("a", "α", "First.", ("one",), "x"), Term("b"), Term("c")],  # noqa: RUF001
        Edges.of({"is_a": [(1, 0), (2, 0)], "part_of": [(1, 0), (1, 1)]}),
        Edges.of({"declared": [(1, 2)]}),
        aliases={"old": "b"},
        obsolete={"gone"},
    )


def test_a_graph_survives_saving_copying_and_pickling(graph, tmp_path):
    graph.save(tmp_path / "hex.json")
    loaded = HexGraph.load(tmp_path / "hex.json")
    assert loaded == graph == copy.deepcopy(graph) == pickle.loads(pickle.dumps(graph))
    assert loaded.notes == graph.notes


def test_a_graph_cannot_be_changed(graph):
    with pytest.raises(AttributeError):
        graph.terms = ()
    with pytest.raises(TypeError):
        graph.aliases["new"] = "a"
    with pytest.raises(ValueError, match="read-only"):
        graph.minimal_implications.pairs[0, 0] = 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:80], "cut short"),
        (lambda text: "[1]", "not a HEX graph"),
        (lambda text: json.dumps({**json.loads(text), "version": 99}), "newer hexlearn"),
        (lambda text: text.replace('"count":2', '"count":1'), "damaged"),
        (lambda text: text.replace('"id":["a","b","c"]', '"id":["a","b"]'), "damaged"),
    ],
)
def test_a_damaged_file_is_named_as_such(graph, tmp_path, damage, message):
    path = tmp_path / "hex.json"
    graph.save(path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(HexlearnError, match=message):
        HexGraph.load(path)


@given(st.integers(0, 999))
def test_cooccurrence_agrees_with_dense_counts_and_fishers_test(seed):
    rows = np.random.default_rng(seed).random((12, 5)) < 0.4
    targets, together = sparse.csr_array(rows), rows.T.astype(int) @ rows
    pairs = as_pairs(list(itertools.permutations(range(5), 2)))
    assert cooccurrence.pair_counts(targets, pairs).tolist() == together[tuple(pairs.T)].tolist()
    assert sorted(cooccurrence.confident_pairs(targets, 2, 0.75).tolist()) == [
        [a, b] for a, b in pairs.tolist() if together[a, b] >= max(2, 0.75 * together[a, a])
    ]
    first, second = rows.sum(axis=0)[pairs.T]
    np.testing.assert_allclose(
        cooccurrence.chance_of_never_meeting(first, second, 12),
        stats.hypergeom.pmf(0, 12, first, second),
    )
