import numpy as np
import pytest
from hypothesis import given

from hexlearn import HexGraph, build_hex
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.suspects import CUTOFF, doubt_implications, suspect_reasons
from hexlearn.graph.edges import as_pairs
from synthetic import graphs

PARTS = [
    "wheel",
    "door",
    "mirror",
    "light",
    "brake",
    "seat",
    "spring",
    "axle",
    "pedal",
    "wing",
    "panel",
    "vent",
]
GARAGE = [
    edge
    for part in PARTS
    for edge in (
        (f"{part} damage", "damage"),
        (f"{part} fracture", f"{part} damage"),
        *((f"{side} {part} damage", f"{part} damage") for side in ("port", "starboard")),
    )
] + [("whiplash", "seat damage")]


def doubted(graph):
    pairs = graph.asserted_implications.pairs
    doubts = doubt_implications(GraphContext(graph), pairs)
    order = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts >= CUTOFF)]
    return [(graph.terms[child], graph.terms[parent]) for child, parent in pairs[order]]


def test_odd_wording_is_no_doubt():
    assert doubted(HexGraph.from_edges(GARAGE)) == []


@pytest.mark.parametrize(
    ("edge", "said"),
    [
        (("port hub damage", "starboard hub damage"), '"port" under "starboard"'),
        (("hub damage", "hub fracture"), "against its pattern"),
        (("outer hub damage", "hub fracture"), "against its pattern"),
        (("non-fatal damage", "fatal damage"), '"non fatal" under "fatal"'),
    ],
)
def test_the_one_wrong_edge_is_found_and_explained(edge, said):
    graph = HexGraph.from_edges([*GARAGE, edge])
    assert [(child.id, parent.id) for child, parent in doubted(graph)] == [edge]
    pair = as_pairs([[graph.index[label] for label in edge]])
    (reasons,) = suspect_reasons(GraphContext(graph), "implication", pair)
    assert said in reasons.supporting[0]
    assert "only parent" in reasons.opposing[-1]


def test_a_child_under_its_ancestors_opposite_is_doubted(tmp_path):
    (tmp_path / "o.obo").write_text(
        "[Term]\nid: T:1\nname: glad\nrelationship: is_opposite_of T:2\n\n"
        "[Term]\nid: T:2\nname: glum\n\n[Term]\nid: T:3\nname: elated\nis_a: T:1\n\n"
        "[Term]\nid: T:4\nname: ecstatic\nis_a: T:3\nis_a: T:2\n"
    )
    found = doubted(build_hex(tmp_path / "o.obo"))
    assert [(child.name, parent.name) for child, parent in found] == [("ecstatic", "glum")]


@given(graphs())
def test_every_edge_gets_a_doubt_and_a_reason(graph):
    context, pairs = GraphContext(graph), graph.asserted_implications.pairs
    doubts = doubt_implications(context, pairs)
    assert ((doubts >= 0) & (doubts <= 1)).all()
    assert len(suspect_reasons(context, "implication", pairs)) == len(pairs)


def test_known_errors_of_the_phenotype_ontology_are_found(real_data):
    graph = build_hex(real_data / "releases/hp-2019.obo.gz", exclusions="none")
    first = [(child.name, parent.name) for child, parent in doubted(graph)]
    assert ("Aplasia/Hypoplasia of the 2nd toe", "Absent toe") in first
    assert (
        "Flattened proximal radial epiphyses",
        "Abnormality of the distal radial epiphysis",
    ) in first
