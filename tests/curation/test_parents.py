"""The list of missing parents of an ontology alone, on small ontologies whose gaps are known."""

import json
from dataclasses import replace

import numpy as np
import pytest

from hexlearn import HexGraph
from hexlearn.curation import summary
from hexlearn.curation.imports import imported
from hexlearn.curation.missing import ListOptions, choose_rows
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.parents import Candidates, closer_look, score_parents
from hexlearn.curation.ranking.perceptron import Perceptron, shipped
from hexlearn.curation.ranking.result import CUTOFF, Ranking, ScoredPairs
from hexlearn.graph.edges import Edges, as_pairs
from hexlearn_ontologies.records import Metadata, Term

ORGANS = ["leaf", "root", "stem", "petal", "sepal", "anther", "seed", "fruit"]
TISSUES = ["epidermis", "cortex", "xylem", "phloem"]


def plant(without=(), definitions=None, more=()):
    """'leaf cortex' is_a 'cortex', and is part_of 'leaf'."""
    edges = [("organ", "is_a", "structure"), ("tissue", "is_a", "structure"), *more]
    edges += [(organ, "is_a", "organ") for organ in ORGANS]
    edges += [(tissue, "is_a", "tissue") for tissue in TISSUES]
    texts = {}
    for organ in ORGANS:
        for tissue in TISSUES:
            name = f"{organ} {tissue}"
            edges += [(name, "is_a", tissue), (name, "part_of", organ)]
            texts[name] = f"A {tissue} that is part of a {organ}."
    names = sorted({name for edge in edges for name in edge[::2]})
    texts |= definitions or {}
    terms = [Term(f"P:{number}", name, texts.get(name, "")) for number, name in enumerate(names)]
    groups = {
        relation: [
            (names.index(source), names.index(target))
            for source, own, target in edges
            if own == relation and (source, own, target) not in without
        ]
        for relation in ("is_a", "part_of")
    }
    return HexGraph.validated(terms, Edges.of(groups), Edges.of({}))


def listed(graph, **options):
    scored = score_parents(Candidates.of(GraphContext(graph)), shipped("parents"))
    return choose_rows(graph, Ranking(scored={"implication": scored}), ListOptions(**options))


def statements(found):
    return [(row.source_name, row.relation, row.target_name) for row in found.rows]


def given(graph, **kinds):
    """Return a ranking of ``(source, target, confidence)`` by name, for each kind."""
    places = {term.name: place for place, term in enumerate(graph.terms)}
    scored = {
        kind: ScoredPairs(
            as_pairs([(places[source], places[target]) for source, target, _ in rows]),
            np.array([row[2] for row in rows]),
            np.full(len(rows), "is_a" if kind == "implication" else "disjoint_from"),
            cutoff=CUTOFF,
        )
        for kind, rows in kinds.items()
    }
    return Ranking(scored=scored)


def test_a_complete_ontology_has_an_empty_list():
    assert listed(plant()).rows == []


def test_both_claims_of_a_definition_are_listed_each_with_its_relation():
    gaps = {("leaf cortex", "part_of", "leaf"), ("root xylem", "is_a", "xylem")}
    found = listed(plant(without=gaps, more=[("root xylem", "is_a", "tissue")]))
    assert set(statements(found)) == gaps
    assert all("definition calls it" in row.evidence and row.calibrated for row in found.rows)
    assert summary.expected_right(found) == pytest.approx(sum(r.confidence for r in found.rows))
    assert "of the 2 rows to be right" in summary.meaning(found)[-1]


def test_a_path_through_part_of_hides_no_missing_is_a():
    more = [
        ("inner leaf cortex", "part_of", "leaf cortex"),
        ("inner leaf cortex", "is_a", "tissue"),
    ]
    graph = plant(more=more, definitions={"inner leaf cortex": "A cortex that lies deep."})
    assert graph.entails("inner leaf cortex", "cortex")
    assert statements(listed(graph)) == [("inner leaf cortex", "is_a", "cortex")]


def test_a_stated_genus_is_listed_though_no_name_or_neighbour_speaks_for_it():
    graph = plant(more=[("rind", "is_a", "tissue")], definitions={"rind": "A cortex that is hard."})
    assert statements(listed(graph)) == [("rind", "is_a", "cortex")]


def test_a_mention_is_no_genus():
    more = [("stain for cortex", "is_a", "structure"), ("bark cortex", "is_a", "tissue")]
    texts = {"stain for cortex": "A dye for a cortex.", "bark cortex": "A cortex of the bark."}
    assert statements(listed(plant(more=more, definitions=texts))) == [
        ("bark cortex", "is_a", "cortex")
    ]


def test_an_edge_that_holds_of_a_branch_is_offered_once_for_its_top():
    kinds = [(f"{age} bark cortex", "is_a", "bark cortex") for age in ("young", "old", "wet")]
    graph = plant(more=[("bark cortex", "is_a", "tissue"), *kinds])
    assert [row for row in statements(listed(graph, top=9)) if row[2] == "cortex"] == [
        ("bark cortex", "is_a", "cortex")
    ]


def test_no_row_is_listed_without_a_reason_or_for_a_catch_all():
    many = [(f"thing {number}", "is_a", "structure") for number in range(100)]
    graph = plant(more=[*many, ("odd structure", "is_a", "top"), ("odd cortex", "is_a", "top")])
    rows = [("odd structure", "structure", 0.9), ("odd structure", "seed", 0.9)]
    ranking = given(graph, implication=[*rows, ("odd cortex", "cortex", 0.6)])
    assert statements(choose_rows(graph, ranking, ListOptions(top=9))) == [
        ("odd cortex", "is_a", "cortex")
    ]


@pytest.mark.parametrize(("confidence", "exclusions"), [(0.6, 2), (0.4, 0)])
def test_parents_leave_room_for_likely_exclusions(confidence, exclusions):
    gaps = [(f"{organ} cortex", "is_a", "cortex") for organ in ORGANS]
    graph = plant(without=gaps)
    ranking = given(
        graph,
        implication=[(source, target, 0.9) for source, _, target in gaps],
        exclusion=[("leaf", other, confidence) for other in ("root", "stem", "seed")],
    )
    kinds = [row.kind for row in choose_rows(graph, ranking, ListOptions(top=8)).rows]
    assert kinds == ["implication"] * (8 - exclusions) + ["exclusion"] * exclusions


def test_exclusions_leave_most_of_a_full_list_to_likely_parents():
    gaps = [(f"{organ} cortex", "is_a", "cortex") for organ in ORGANS]
    graph = plant(without=gaps)
    ranking = given(
        graph,
        implication=[(source, target, 0.6) for source, _, target in gaps],
        exclusion=[("leaf", other, 0.9) for other in ORGANS[1:]],
    )
    kinds = [row.kind for row in choose_rows(graph, ranking, ListOptions(top=4)).rows]
    assert kinds == ["exclusion"] + ["implication"] * 3


def test_an_imported_source_is_counted_and_listed_only_by_its_prefix():
    graph = plant(without=[("leaf cortex", "part_of", "leaf")])
    terms = [
        term._replace(id="EXT:1") if term.name == "leaf cortex" else term for term in graph.terms
    ]
    graph = replace(graph, terms=tuple(terms), metadata=Metadata("p"))
    found = listed(graph)
    assert not found.rows
    assert [note.count for note in found.notes if note.code == "imported_sources"] == [1]
    assert statements(listed(graph, prefixes=["EXT"])) == [("leaf cortex", "part_of", "leaf")]


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("envo", ["ENVO:1", "CHEBI:1", "CHEBI:2"], [False, True, True]),
        ("pato/pato-simple", ["PATO:1", "BFO:1"], [False, True]),
        ("", ["A:1", "A:2", "B:1"], [False, False, True]),
        ("crop-traits", ["CT:1", "CHEBI:1", "CHEBI:2"], [False, False, False]),
        ("", ["Books:Fiction", "Books:Travel", "Music:Jazz"], [False, False, False]),
    ],
)
def test_only_another_ontologys_accession_is_imported(name, labels, expected):
    graph = replace(
        HexGraph.from_edges([(labels[0], labels[-1])], labels=labels), metadata=Metadata(name)
    )
    assert imported(graph).tolist() == expected


def test_the_shipped_fits_read_the_columns_that_the_signals_give():
    """After a change to a signal, run examples/benchmarks/fit_parents.py."""
    found, rankers = (
        Candidates.of(GraphContext(plant(without=[("leaf cortex", "is_a", "cortex")]))),
        shipped("parents"),
    )
    logits = [each.first_stage(rankers) for each in found]
    given = closer_look(found, logits, 0, np.arange(1))
    of_model = ("depth", "ball", "point", "belief", "vector", "second stage")
    for ranker in rankers.values():
        assert {name for name in ranker.names if not name.startswith(of_model)} <= given.keys()
    assert found[0].columns.keys() <= set(rankers["is_a"].names)
    assert given.keys() <= set(rankers["judged"].names)


def test_a_perceptron_clips_its_columns_and_takes_a_missing_one_for_usual():
    columns = {"a": [0, 1, 3, 2, 0.5, 1], "b": [-9, 0, 9, 1, 7, 7]}
    document = {"columns": columns, "biases": [0.25, -0.5], "outputs": [4]}
    ranker = Perceptron.read(json.loads(json.dumps(Perceptron.read(document).document())))
    # "a" stands at -0.5, 0 and 1 scales from its centre, and only the last wakes the hidden unit.
    assert ranker.logits({"a": np.array([-7, 1, 99])}).tolist() == [0, 0.25, 2.75]
