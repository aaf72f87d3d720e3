import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import average_precision_score

from hexlearn import HexGraph
from hexlearn.curation.missing import ListOptions, infer_relations
from hexlearn.curation.placement import place_terms
from hexlearn.curation.ranking import hidden_edges, pairwise, recovery
from hexlearn.curation.ranking.context import RankingContext, context_of
from hexlearn.curation.ranking.graph_context import Need
from hexlearn.curation.ranking.ranker import as_matrix
from hexlearn.curation.ranking.row_exclusions import EXCLUSION
from hexlearn.curation.ranking.row_parents import IMPLICATION
from hexlearn.curation.text.term_text import TermText, edits
from hexlearn.data.labels import Labels
from hexlearn.encoders.inputs import Rows
from hexlearn.geometry.halfspaces import unit
from hexlearn.geometry.points import lift
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn.nn.network import LabelGeometry
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from hexlearn_ontologies.records import Term
from synthetic import SMALL, clusters, graphs, tree

seeds = st.integers(0, 10_000)
KINDS_OF = {
    "metal": ["iron", "zinc", "copper", "tin", "lead"],
    "grain": ["rye", "oat", "barley", "rice", "millet"],
    "fabric": ["silk", "wool", "linen", "felt", "denim"],
    "timber": ["oak", "ash", "pine", "elm", "teak"],
}
TRADES = ["storage", "transport", "pricing", "testing", "recycling", "export", "sorting", "theft"]


def trades(without=(), extra=()):
    """A grid ontology: 'iron storage' is_a 'metal storage', and is part_of 'iron trade'."""
    is_a, part_of = [(trade, "activity") for trade in [*TRADES, "trade"]], []
    for (group, members), trade in itertools.product(KINDS_OF.items(), [*TRADES, "trade"]):
        is_a += [(f"{group} {trade}", trade)] + [
            (f"{m} {trade}", f"{group} {trade}") for m in members
        ]
        part_of += [(f"{m} {trade}", f"{m} trade") for m in members if trade != "trade"]
    names = sorted({name for pair in is_a for name in pair})
    groups = {"is_a": [*is_a, *extra], "part_of": part_of}
    edges = {
        origin: [(names.index(a), names.index(b)) for a, b in pairs if (a, b) not in without]
        for origin, pairs in groups.items()
    }
    terms = [Term(f"T:{number}", name) for number, name in enumerate(names)]
    return HexGraph.validated(terms, Edges.of(edges), Edges.of({}))


MISSING = {("zinc theft", "metal theft"): "is_a", ("oak export", "oak trade"): "part_of"}


@pytest.fixture(scope="module")
def model():
    graph = trades(without=MISSING, extra=[("silk pricing", "grain recycling")])
    return pipeline.fit(Dataset(graph), {"dim": 64})


@pytest.fixture(scope="module")
def found(model):
    return infer_relations(model, ListOptions(top=30, recovery=True))


def test_missing_edges_come_first_with_their_relation_and_an_example(found):
    assert {(row.source_name, row.target_name): row.relation for row in found.rows[:2]} == MISSING
    zinc = next(row for row in found.rows if row.source_name == "zinc theft")
    assert zinc.calibrated
    assert zinc.precedents.split(" | ")[0].split()[::3] == ["zinc", "metal"]


def test_recovery_is_reported_beside_the_geometry_and_a_baseline(found):
    report = found.reports["implication"]
    assert report.ranking.mrr > report.baseline.mrr
    assert report.geometry is None  # the balls were trained on the hidden edges
    assert report.ranking.mrr > 0.9


def test_hidden_edges_are_measured_only_on_demand(model):
    assert not infer_relations(model, ListOptions("implication", top=1)).reports


def test_a_misplaced_edge_is_the_first_suspect(model):
    first = infer_relations(model, ListOptions(suspect=True, top=1)).rows[0]
    assert (first.source_name, first.relation, first.target_name) == (
        "silk pricing",
        "is_a",
        "grain recycling",
    )


def test_calibration_never_sees_the_edges_that_it_looks_for(model):
    trials = hidden_edges.trials_of(model, context_of(model))
    assert len(trials) == 5
    assert not any(trial.context.facts.implies(trial.hidden.implications).any() for trial in trials)


def test_a_reranker_with_nothing_to_add_gives_way_to_the_geometry(model):
    rows, random = model.graph.ancestors, np.random.default_rng(0)
    context = replace(context_of(model), targets=rows, unfair=Need.NOTHING)
    noise = replace(IMPLICATION, features=lambda _, pairs: {"noise": random.random(len(pairs))})
    report = hidden_edges.fit_on_hidden_edges(
        noise, hidden_edges.trials_of(model, context), context
    ).report
    assert (report.method, report.ranking) == ("geometry", report.geometry)


def test_withheld_edges_are_counted_and_never_suggested():
    graph = trades()
    model = pipeline.fit(Dataset(graph), {"dim": 64, "sample_ratio": 0.5})
    found = infer_relations(model, ListOptions(kind="implication", per_term=3, recovery=True))
    assert found.withheld.implications == len(graph.implications) - len(
        model.constraints.kept.implications
    )
    assert found.withheld.shortlisted > 0.8 * found.withheld.implications
    pairs = as_pairs([(graph.index[row.source], graph.index[row.target]) for row in found.rows])
    assert not graph.implies(pairs).any()
    assert np.bincount(pairs[:, 0]).max() == 3


def test_an_assumed_exclusion_neither_hides_an_exclusion_nor_blocks_a_parent():
    full = tree()
    moved = as_pairs([(full.index["g00"], full.index["top"])])
    edges = full.asserted_implications.pairs
    edges = np.concatenate([edges[edges[:, 0] != full.index["g00"]], moved])
    assumed = np.concatenate(
        [full.asserted_exclusions.pairs, [[full.index["g0"], full.index["g00"]]]]
    )
    graph = full.with_edges(Edges.of({"is_a": edges}), Edges.of({"sibling": assumed}))
    data = clusters(full)
    dataset = Dataset(graph, replace(data, labels=Labels.of(full.close(data.labels.true))))
    model = pipeline.fit(dataset, {**SMALL, "epochs": 30})
    rows = {
        (row.kind, row.source, row.target): row
        for row in infer_relations(model, ListOptions(top=6)).rows
    }
    assert ("exclusion", "g1", "g2") in rows
    row = rows["implication", "g00", "g0"]
    assert (row.relation, row.contradicting) == ("", 0)
    assert row.supporting == model.observed[:, [full.index["g00"]]].sum()


def random_context(graph, seed, rows):
    torch.manual_seed(seed)
    size = len(graph.labels)
    geometry = LabelGeometry(unit(torch.randn(size, 3)), torch.randn(size), 2.0, "distance")
    targets = graph.close(sparse.csr_array(torch.rand(9, size).numpy() < 0.2)) if rows else None
    return RankingContext(
        graph, geometry, lift(torch.randn(size, 3)), TermText(graph.terms, not rows), targets
    )


@given(graphs(), seeds, st.booleans())
def test_candidates_are_new_and_harmless_and_their_evidence_is_finite(graph, seed, rows):
    context = random_context(graph, seed, rows)
    asserted = [
        [(graph.labels[a], graph.labels[b]) for a, b in edges.pairs]
        for edges in (graph.asserted_implications, graph.asserted_exclusions)
    ]
    for place, kind in enumerate((IMPLICATION, EXCLUSION)[: 1 + rows]):
        pairs = kind.candidates(context, 30)
        assert not kind.entailed(graph, pairs).any()
        for a, b in pairs[:: 1 + len(pairs) // 4]:
            edges = [list(part) for part in asserted]
            edges[place].append((graph.labels[a], graph.labels[b]))
            assert HexGraph.from_edges(*edges).notes == ()
        assert np.isfinite(as_matrix(kind.features(context, pairs))).all()
        assert not rows or (np.abs(kind.plain_score(context, pairs) - 0.5) <= 0.5).all()


@given(seeds, st.integers(1, 300), st.integers(1, 12))
def test_block_search_finds_what_a_full_sort_does(seed, size, count):
    torch.manual_seed(seed)
    left, right, barred = torch.randn(size, 4), torch.randn(size, 4), torch.rand(size, size) < 0.2
    scores = (left @ right.T).masked_fill(barred, -torch.inf)
    best = scores.topk(min(count, size)).indices.tolist()
    expected = {(i, j) for i, row in enumerate(best) for j in row if not barred[i, j]}
    found = pairwise.best_partners(left, right, sparse.csr_array(barred.numpy()), count)
    assert set(map(tuple, found.tolist())) == expected


@given(seeds)
def test_sparse_dots_are_entries_of_the_product(seed):
    left, right = (
        sparse.random_array((6, 9), density=0.3, format="csr", rng=seed + n) for n in (0, 1)
    )
    pairs = as_pairs(list(itertools.product(range(6), repeat=2)))
    np.testing.assert_allclose(
        pairwise.sparse_dots(left, right, pairs), (left @ right.T).toarray().ravel(), 1e-6
    )


def test_recovery_counts_ties_and_edges_that_were_never_candidates():
    pairs = as_pairs([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3)])
    truth, scores = np.array([0, 1, 0, 1, 0], bool), np.array([0.9, 0.8, 0.1, 0.5, 0.5])
    measured = recovery.measure([recovery.Outcomes(pairs, truth, hidden=3)], [scores])
    assert measured.mrr == pytest.approx((1 / 2 + 1 / 1.5 + 0) / 3)
    assert (measured.hits_at_1, measured.hits_at_10) == (0, pytest.approx(2 / 3))
    assert (measured.k, measured.precision_at_k) == (3, pytest.approx(1.5 / 3))
    assert measured.average_precision == pytest.approx(
        average_precision_score(truth, scores) * 2 / 3
    )


def test_an_edit_ignores_shared_words_and_how_names_are_joined():
    names = ["heart growth", "organ_growth", "HeartRepair", "organ repair", "lung repair", ""]
    term_text = TermText(
        [Term(f"{n}/0", name) for n, name in enumerate(names)], ids_are_names=False
    )
    keys = edits(term_text.name_hashes, as_pairs([(0, 1), (2, 3), (4, 3), (1, 0), (5, 0)]))
    assert keys[0] == keys[1] == -keys[3] != keys[2]
    assert keys[4] == 0


def test_new_terms_are_placed_under_their_direct_parents():
    grid = trades()
    names = {term.id: term.name for term in grid.terms}
    is_a = [(names[a], names[b]) for a, b in grid.implications if not names[b].endswith("trade")]
    new = [pair for pair in is_a if pair[0] in ("tin theft", "rye export", "felt testing")]
    graph = HexGraph.from_edges(set(is_a) - set(new))
    model = pipeline.fit(Dataset(graph), {"dim": 64})
    terms = [Term(name, name) for name, _ in new]
    rows = Rows(
        [term.id for term in terms], model.inputs.vocabulary.vectors(terms).joined(), (), terms
    )
    ((scores, chosen),) = place_terms(model, rows)
    for (_, parent), row, sets in zip(new, scores, chosen, strict=True):
        path = graph.ancestors[[graph.index[parent]]].indices
        assert set(np.flatnonzero(row == row.max())) == set(path)
        assert sets[path].all()


def test_imported_ids_and_the_terms_that_hang_from_them_alone_get_no_row(model):
    graph = model.graph
    places = {term.name: place for place, term in enumerate(graph.terms)}
    stub, orphan = places["iron storage"], places["tin storage"]
    terms = [Term("X:1") if place == stub else term for place, term in enumerate(graph.terms)]
    pairs = graph.asserted_implications.pairs
    is_a = [*pairs[~np.isin(pairs[:, 0], [stub, orphan])].tolist(), (orphan, stub)]
    facts = HexGraph.validated(terms, Edges.of({"is_a": is_a}), Edges.of({}))
    context = replace(context_of(model), facts=facts, term_text=TermText(terms, True))
    candidates = IMPLICATION.candidates(context, 30)
    assert len(candidates) and stub not in candidates and orphan not in candidates[:, 0]
