import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn import HexGraph, metrics
from hexlearn.constraints.consistency import Consistency
from hexlearn.constraints.planning import plan_for_instances, plan_for_ontology
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn.graph.propagation import Propagator
from hexlearn.settings import Settings
from hexlearn_ontologies.records import Term
from synthetic import graphs

seeds = st.integers(0, 10_000)


def rows(graph, *sets):
    return sparse.csr_array([[label in chosen for label in graph.labels] for chosen in sets])


def spelled(graph, pairs):
    return {graph.labels[a] + graph.labels[b] for a, b in pairs}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=9), seeds)
def test_propagation_takes_the_extreme_over_all_that_is_reachable(pairs, seed):
    scores, reach = np.random.default_rng(seed).random((3, 6)), np.eye(6, dtype=bool)
    reach[tuple(as_pairs(pairs).T)] = True
    reach = np.linalg.matrix_power(reach, 6)
    propagator = Propagator(as_pairs(pairs), 6)
    assert ([scores[:, up].min(1) for up in reach] == propagator.cap_descendants(scores).T).all()
    assert (
        [scores[:, down].max(1) for down in reach.T] == propagator.raise_ancestors(scores).T
    ).all()


@given(graphs(), seeds, st.sampled_from([0.3, 1.0]), st.sampled_from(["full", "sampled", None]))
def test_the_guarantee_holds_for_any_scores(graph, seed, ratio, closure):
    random = np.random.default_rng(seed)
    settings = Settings(sample_ratio=ratio, closure=closure or "full", seed=seed)
    constraints, counts = plan_for_ontology(graph, settings), None
    if closure:
        annotated = sparse.csr_array(random.random((6, 7)) < 0.15)
        constraints, targets = plan_for_instances(graph, annotated, settings)
        counts = label_counts(targets)
    consistency = Consistency(constraints, counts)
    scores = consistency.scores(random.integers(1, 6, size=(30, 7)).astype(np.float32) / 5)
    chosen = consistency.choose(scores, 0.3)
    assert metrics.hierarchy_violation(scores, constraints.kept) == 0
    assert (scores[:, constraints.mined[:, 0]] <= scores[:, constraints.mined[:, 1]]).all()
    assert metrics.hierarchy_violation(chosen, constraints.kept) == 0
    assert not chosen[:, constraints.enforced].all(axis=2).any()
    assert (chosen <= (scores >= 0.3)).all()
    unclashing = ~(scores >= 0.3)[:, constraints.enforced].all(axis=2).any(axis=1)
    assert (chosen == (scores >= 0.3))[unclashing].all()


def test_a_label_that_only_a_loser_excluded_stays():
    graph = HexGraph.from_edges([("d", "b")], [("a", "b"), ("b", "c")])
    consistency = Consistency(plan_for_ontology(graph, Settings()), np.ones(4))
    chosen = consistency.choose(np.float32([[0.9, 0.8, 0.7, 0.6]]), 0.5)
    assert chosen.tolist() == [[True, False, True, False]]


def test_an_exclusion_is_a_belief_until_the_data_agree():
    graph = HexGraph.validated(
        [Term(label) for label in "abcdefg"],
        Edges.of({"is_a": [(5, 3)]}),
        Edges.of({"sibling": [(0, 1), (0, 2), (3, 4)], "declared": [(4, 5), (2, 6)]}),
    )
    annotated = rows(graph, *["a"] * 20, *["b"] * 20, "cg", "f", "e")
    constraints, _ = plan_for_instances(graph, annotated, Settings())
    assert spelled(graph, constraints.kept.asserted_exclusions.pairs) == {"ab", "ac", "de"}
    # ab passes the test of chance; ef is declared, though the assumed de hides it.
    assert spelled(graph, constraints.enforced) == {"ab", "ef"}
    assert [(note.code, note.count) for note in constraints.notes] == [
        ("contradicted_declared_exclusions", 1)
    ]
    assert spelled(graph, plan_for_ontology(graph, Settings()).enforced) == {"cg", "ef"}


def test_sampled_closure_hides_the_withheld_edges_from_the_targets():
    graph = HexGraph.from_edges([("a", "b"), ("b", "c")])
    annotated = rows(graph, *["ab"] * 5)
    constraints, targets = plan_for_instances(
        graph, annotated, Settings(sample_ratio=0.0, closure="sampled")
    )
    assert (targets.toarray().tolist(), len(constraints.mined)) == ([[True, False, False]] * 5, 0)
    constraints, targets = plan_for_instances(graph, annotated, Settings(sample_ratio=0.0))
    assert (targets.toarray().all(), len(constraints.mined)) == (True, 2)


@given(graphs(), seeds, st.sampled_from([0.3, 1.0]))
def test_the_guarantee_holds_for_any_thresholds(graph, seed, ratio):
    random = np.random.default_rng(seed)
    annotated = sparse.csr_array(random.random((6, 7)) < 0.15)
    constraints, targets = plan_for_instances(graph, annotated, Settings(sample_ratio=ratio))
    seen = label_counts(targets) > 0
    consistency = Consistency(constraints, label_counts(targets))
    scores = consistency.scores(random.random((30, 7), np.float32))
    thresholds = random.choice(np.float32([0, 0.2, 0.5, np.inf]), 7)
    chosen = consistency.choose(scores, thresholds)
    assert metrics.hierarchy_violation(chosen, constraints.kept) == 0
    assert not chosen[:, constraints.enforced].all(axis=2).any()
    assert not chosen[:, ~seen].any()
    if not len(constraints.enforced):
        assert chosen[(scores >= thresholds) & seen].all()
