"""What a graph keeps beside its edges: other relations, axioms, and the source's own ids."""

import json
import pickle
from pathlib import Path

import pronto
import pytest

from graph_checks import counts, stated
from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.curation.review.safety import Ledger, ScoredEdge, safe_list, unsafe
from hexlearn.graph.exporting import export_graph

OBO = "http://purl.obolibrary.org/obo/"
SOURCE = Path(__file__).parents[1] / "stored" / "version-2" / "cells.obo"
FUNCTIONAL = f"""Prefix(obo:=<{OBO}>) Prefix(dc:=<http://purl.org/dc/terms/>)
Ontology(<{OBO}tst.owl> Annotation(owl:versionInfo "2024-05-31") Annotation(dc:title "Test cells")
{" ".join(f"Declaration(Class(obo:TST_{number}))" for number in range(1, 10))}
AnnotationAssertion(rdfs:label obo:RO_0002202 "develops from")
AnnotationAssertion(rdfs:label obo:RO_0001025 "located in")
Declaration(AnnotationProperty(obo:RO_0002604))
AnnotationAssertion(obo:RO_0002604 obo:TST_8 obo:TST_9)
SubObjectPropertyOf(ObjectPropertyChain(obo:RO_0001025 obo:BFO_0000050) obo:RO_0001025)
SubClassOf(obo:TST_3 ObjectSomeValuesFrom(obo:BFO_0000050 obo:TST_2))
EquivalentClasses(obo:TST_4
    ObjectIntersectionOf(obo:TST_1 ObjectSomeValuesFrom(obo:RO_0001025 obo:TST_2)))
SubClassOf(obo:TST_5 obo:TST_1) SubClassOf(obo:TST_6 obo:TST_1) SubClassOf(obo:TST_7 obo:TST_1)
SubClassOf(obo:TST_5 ObjectSomeValuesFrom(obo:RO_0001025 obo:TST_3))
SubClassOf(obo:TST_5 ObjectSomeValuesFrom(obo:RO_0002202 obo:TST_6))
SubClassOf(obo:TST_7 ObjectSomeValuesFrom(obo:RO_0001025 obo:TST_8))
DisjointClasses(obo:TST_4 obo:TST_7))
"""


def some(relation, filler):
    return f"[ a owl:Restriction ; owl:onProperty obo:{relation} ; owl:someValuesFrom :{filler} ]"


TURTLE = f"""@prefix : <{OBO}TST_> . @prefix obo: <{OBO}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
obo:tst.owl a owl:Ontology ; owl:versionInfo "2024-05-31" ;
    <http://purl.org/dc/terms/title> "Test cells" .
{" ".join(f":{number} a owl:Class ." for number in range(1, 10))}
obo:RO_0002202 rdfs:label "develops from" . :8 obo:RO_0002604 :9 .
obo:RO_0001025 rdfs:label "located in" ; owl:propertyChainAxiom (obo:RO_0001025 obo:BFO_0000050) .
:3 rdfs:subClassOf {some("BFO_0000050", 2)} . :6 rdfs:subClassOf :1 .
:4 owl:equivalentClass [ owl:intersectionOf (:1 {some("RO_0001025", 2)}) ] ; owl:disjointWith :7 .
:5 rdfs:subClassOf :1, {some("RO_0001025", 3)}, {some("RO_0002202", 6)} .
:7 rdfs:subClassOf :1, {some("RO_0001025", 8)} .
"""
T, IN, PART = f"{OBO}TST_", f"{OBO}RO_0001025", f"{OBO}BFO_0000050"
EDGES = [(3, PART, 2), (5, IN, 3), (5, f"{OBO}RO_0002202", 6), (7, IN, 8)]
EDGES += [(4, "disjointWith", 7), *((number, "is_a", 1) for number in (5, 6, 7))]
OPPOSITE = {"basicPropertyValues": [{"pred": f"{OBO}RO_0002604", "val": f"{T}9"}]}
ABOUT = {
    "http://www.w3.org/2002/07/owl#versionInfo": "2024-05-31",
    "http://purl.org/dc/terms/title": "Test cells",
}
GRAPH = {
    "id": f"{OBO}tst.owl",
    "meta": {"basicPropertyValues": [{"pred": key, "val": ABOUT[key]} for key in ABOUT]},
    "nodes": [
        *(
            {"id": f"{T}{n}", "type": "CLASS", "meta": OPPOSITE if n == 8 else {}}
            for n in range(1, 10)
        ),
        {"id": IN, "type": "PROPERTY", "lbl": "located in"},
    ],
    "edges": [{"sub": f"{T}{a}", "pred": name, "obj": f"{T}{b}"} for a, name, b in EDGES],
    "logicalDefinitionAxioms": [
        {
            "definedClassId": f"{T}4",
            "genusIds": [f"{T}1"],
            "restrictions": [{"propertyId": IN, "fillerId": f"{T}2"}],
        }
    ],
    "propertyChainAxioms": [{"predicateId": IN, "chainPredicateIds": [IN, PART]}],
}
TEXTS = {"ofn": FUNCTIONAL, "ttl": TURTLE, "json": json.dumps({"graphs": [GRAPH]})}


@pytest.fixture(params=["obo", *TEXTS])
def source(request, tmp_path):
    if request.param == "ofn":
        pytest.importorskip("pyhornedowl")
    path = tmp_path / f"cells.{request.param}"
    path.write_text(TEXTS.get(request.param) or SOURCE.read_text())
    return path


def check_whole(graph):
    links = {name: set(graph.spell(pairs)) for name, pairs in graph.links.items()}
    assert links == {
        "develops_from": {("TST:5", "TST:6")},
        "is_opposite_of": {("TST:8", "TST:9")},
        "located_in": {("TST:4", "TST:2"), ("TST:5", "TST:3"), ("TST:7", "TST:8")},
    }
    assert graph.spell(graph.opposites) == (("TST:8", "TST:9"),)
    assert graph.definitions == {graph.index["TST:4"]: (("TST:1",), (("located_in", "TST:2"),))}
    metadata = graph.metadata
    assert (metadata.name, metadata.title, metadata.version) == ("tst", "Test cells", "2024-05-31")
    assert (metadata.iri, metadata.relation("part_of").iri) == (f"{OBO}tst.owl", PART)
    assert "T5>T4 entailed" in stated(build_hex(graph, reason=True))


def test_every_syntax_gives_the_same_axioms_and_they_survive_copies(source, tmp_path):
    graph = build_hex(source)
    graph.save(tmp_path / "hex.json")
    loaded = HexGraph.load(tmp_path / "hex.json")
    assert (loaded.logic, loaded.metadata) == (graph.logic, graph.metadata)
    for copy in (
        graph,
        loaded,
        pickle.loads(pickle.dumps(graph)),
        build_hex(tmp_path / "hex.json"),
    ):
        check_whole(copy)


def test_a_graph_of_format_version_2_opens_whole():
    check_whole(HexGraph.load(SOURCE.with_name("hex.json")))


def test_a_pronto_ontology_keeps_its_definitions_and_chains():
    with SOURCE.open("rb") as stream:
        graph = build_hex(pronto.Ontology(stream, import_depth=0), reason=True)
    assert "T5>T4 entailed" in stated(graph)


def test_an_unreasoned_file_is_named_and_a_reasoned_one_is_not(tmp_path):
    assert counts(build_hex(SOURCE))["unreasoned"] == 1
    graph = build_hex(SOURCE, reason=True)
    assert counts(graph)["entailed_edges"] == 1 and graph.entails("retinal cell", "eye cell")
    assert "unreasoned" not in counts(build_hex(graph))
    export_graph(graph, tmp_path / "reasoned.obo")
    assert "T5>T4" in stated(build_hex(tmp_path / "reasoned.obo"))
    assert build_hex(SOURCE, reason=True, root="eye cell").labels == ("TST:4", "TST:5")


def test_reason_names_unsatisfiable_and_equivalent_classes(tmp_path):
    extra = (
        "[Term]\nid: TST:10\nis_a: TST:7\nrelationship: located_in TST:3\n\n"
        "[Term]\nid: TST:11\nintersection_of: TST:1\nintersection_of: located_in TST:2\n"
    )
    (path := tmp_path / "bad.obo").write_text(f"{SOURCE.read_text()}\n{extra}")
    found = counts(build_hex(path, reason=True))
    assert (found["unsatisfiable"], found["entailed_equivalents"]) == (1, 1)
    with pytest.raises(HexlearnError, match="unsatisfiable, such as TST:10"):
        build_hex(path, reason=True, strict=True)


@pytest.mark.parametrize("options", [{}, {"exclusions": "none"}, {"root": ["eye", "TST:8"]}])
def test_a_row_that_breaks_a_class_through_a_definition_is_refused(options):
    """If the ear were part of the eye, an ear cell would be an eye cell, which it must not be."""
    facts = build_hex(SOURCE, **options).facts
    row = ScoredEdge("implication", facts.index["TST:8"], facts.index["TST:2"], 0.9, part_of=True)
    assert "TST:7" in unsafe(facts, [row])[0]
    assert safe_list(facts, {"implication": [row]}, 5) == []


def test_rows_that_are_safe_alone_may_not_be_together():
    facts = build_hex(SOURCE).facts
    first, second = (
        ScoredEdge("implication", facts.index[a], facts.index[b], 0.9, part_of=True)
        for a, b in (("TST:8", "TST:9"), ("TST:9", "TST:2"))
    )
    assert unsafe(facts, [first, second]) == [None, None]
    assert safe_list(facts, {"implication": [first, second]}, 5) == [first]
    assert safe_list(facts, {"implication": [first, second]}, 5, accepted=[second]) == []
    (ledger := Ledger(facts)).accept(first)
    assert "unsatisfiable" in ledger.conflict(second)


@pytest.mark.parametrize(
    "members",
    [
        ["TST:1"],
        ["TST:1", 'located_in TST:3 {cardinality="2"}'],
        ["TST:1", 'located_in TST:3 {all_only="true"}'],
    ],
)
def test_half_a_definition_or_one_outside_el_gains_no_children(tmp_path, members):
    lines = "".join(f"intersection_of: {member}\n" for member in members)
    (path := tmp_path / "more.obo").write_text(f"{SOURCE.read_text()}\n[Term]\nid: TST:10\n{lines}")
    assert not any(">T10" in edge for edge in stated(build_hex(path, reason=True)))


def test_the_real_syntaxes_entail_the_same(real_data):
    pytest.importorskip("pyhornedowl")
    graphs = [
        build_hex(real_data / f"ontologies/go-nucleus.{ending}", exclusions="declared", reason=True)
        for ending in ("obo", "owl.gz", "ofn")
    ]
    definitions = [
        {
            graph.labels[at]: (set(one.genus), set(one.differentia))
            for at, one in graph.definitions.items()
        }
        for graph in graphs
    ]
    assert definitions[0] and all(each == definitions[0] for each in definitions)
    assert all(stated(graph) == stated(graphs[0]) for graph in graphs)
