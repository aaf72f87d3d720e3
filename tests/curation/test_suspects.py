import numpy as np
import pytest
from hypothesis import given

from hexlearn import HexGraph, build_hex
from hexlearn.curation.ranking.graph_context import GraphContext
from hexlearn.curation.ranking.result import CUTOFF
from hexlearn.curation.suspects import doubt_implications, score_suspects, suspect_reasons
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


def doubted(graph, least=CUTOFF):
    pairs = graph.asserted_implications.pairs
    doubts = doubt_implications(GraphContext(graph), pairs)
    order = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts >= least)]
    return [(graph.terms[child], graph.terms[parent]) for child, parent in pairs[order]]


def test_odd_wording_is_no_doubt():
    assert doubted(HexGraph.from_edges(GARAGE), 0.1) == []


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
    assert [(child.id, parent.id) for child, parent in doubted(graph, 0.1)] == [edge]
    pair = as_pairs([[graph.index[label] for label in edge]])
    (reasons,) = suspect_reasons(GraphContext(graph), "implication", pair)
    assert said in reasons.supporting[0]
    assert "only parent" in reasons.opposing[-1]


def term(number, name, *lines):
    return "\n".join(["[Term]", f"id: T:{number}", f"name: {name}", *lines, "", ""])


def suspects_of(path, *terms):
    path.write_text("".join(terms))
    graph = build_hex(path).facts
    return listed(graph)


def listed(graph):
    """Return the replacement of each edge in the default list, the likeliest first."""
    scored = score_suspects(GraphContext(graph), ["implication"])["implication"]
    scored = scored[np.argsort(-scored.confidences)[: (scored.confidences >= CUTOFF).sum()]]
    rows = zip(scored.pairs, scored.relations, scored.columns["replacement"], strict=True)
    return {f"{graph.terms[a].name} {r} {graph.terms[b].name}": new for (a, b), r, new in rows}


@pytest.mark.parametrize("stated", ["relationship: is_opposite_of T:2", "disjoint_from: T:2"])
def test_a_term_under_two_that_rule_each_other_out_has_both_edges_doubted(tmp_path, stated):
    terms = term(1, "glad", stated), term(2, "glum"), term(3, "elated", "is_a: T:1")
    below = term(4, "ecstatic", "is_a: T:3", "is_a: T:2"), term(5, "rapt", "is_a: T:4")
    found = suspects_of(tmp_path / "o.obo", *terms, *below)
    assert found == {"ecstatic is_a glum": "", "ecstatic is_a elated": ""}


def test_a_part_may_lie_in_a_whole_that_is_disjoint_from_its_kind(tmp_path):
    terms = term(1, "cell", "disjoint_from: T:2"), term(2, "tissue")
    part = term(3, "fibre", "is_a: T:1", "relationship: part_of T:2")
    assert suspects_of(tmp_path / "o.obo", *terms, part) == {}


def house(*more):
    """Rooms with a door each, all defined alike."""
    rooms = ["kitchen", "cellar", "attic", "pantry", "study", "parlour", "lobby", "nursery"]
    yield term(1, "door") + term(2, "room") + term(3, "garden") + term(4, "garage", "is_a: T:2")
    for at, room in enumerate(rooms, 10):
        yield term(at, room, "is_a: T:2")
        edges = "is_a: T:1", f"relationship: part_of T:{at}"
        yield term(at + 10, f"{room} door", f'def: "A door that is part of a {room}." []', *edges)
    yield term(30, "garage door", 'def: "A door that is part of a garage." []', *more)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        (("is_a: T:1", "relationship: part_of T:4"), {}),
        (
            ("is_a: T:4", "relationship: part_of T:1"),
            {"garage door is_a garage": "part_of", "garage door part_of door": "is_a"},
        ),
        (("is_a: T:1", "relationship: part_of T:3"), {"garage door part_of garden": ""}),
    ],
)
def test_a_definition_shows_a_swapped_relation_or_a_wrong_whole(tmp_path, edges, expected):
    assert suspects_of(tmp_path / "o.obo", *house(*edges)) == expected


def test_the_plant_ontologys_swapped_edges_lead(real_data):
    folder = real_data / "ontologies/plant-ontology"
    graph = build_hex(folder / "plant-ontology.obo", catalog=folder / "catalog-v001.xml")
    found = list(listed(graph.facts).items())
    assert ("nectary parenchyma is_a nectary", "part_of") in found[:3]
    assert ("nectary parenchyma part_of parenchyma", "is_a") in found[:3]
    assert len(found) < 10


@given(graphs())
def test_every_edge_gets_a_doubt_and_a_reason(graph):
    context, pairs = GraphContext(graph), graph.asserted_implications.pairs
    doubts = doubt_implications(context, pairs)
    assert ((doubts >= 0) & (doubts <= 1)).all()
    assert len(suspect_reasons(context, "implication", pairs)) == len(pairs)


def test_known_errors_of_the_phenotype_ontology_are_found(real_data):
    graph = build_hex(real_data / "releases/hp-2019.obo.gz", exclusions="none")
    first = [(child.name, parent.name) for child, parent in doubted(graph, 0.5)]
    for toe in ("2nd", "4th", "5th"):
        assert (f"Aplasia/Hypoplasia of the {toe} toe", "Absent toe") in first
    parents = [parent for child, parent in first if "proximal" in child]
    assert "Abnormality of the distal radial epiphysis" in parents
    assert "Sclerosis of middle finger phalanx" in parents
    assert "Bullet-shaped middle phalanges of the hand" in parents
    assert len(first) < 60
