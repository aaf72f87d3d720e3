"""The cases of ``cases/owl``, and their relatives. Their exports are in ``test_exports.py``."""

import pytest

from graph_checks import counts, stated
from hexlearn import HexlearnError, build_hex
from hexlearn.graph.exporting import export_graph

BASE = "http://example.org/o#"


def edges(graph):
    return {edge.replace(BASE, "") for edge in stated(graph)}


@pytest.fixture
def turtle(cases, tmp_path):
    """Build from statements, under the prefixes of the cases."""
    prefixes = (cases / "owl/subclass_cycle.ttl").read_text().splitlines()[0]

    def build(text, **options):
        (tmp_path / "case.ttl").write_text(f"{prefixes}\n{text}\n")
        return build_hex(tmp_path / "case.ttl", **options)

    return build


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("subclass_cycle", "Automobile Vehicle", {"Automobile>Vehicle"}),
        ("datatype_filler", "Agent Person", {"Person>Agent"}),
        ("skos_more", "a h l m", {"a>m", "m>l", "h>l"}),
        ("part_of_subproperty", "Apex Heart Organ", {"Heart>Organ", "Apex>Heart part_of"}),
    ],
)
def test_a_case_gives_its_labels_and_edges(cases, name, labels, expected):
    graph = build_hex(cases / f"owl/{name}.ttl")
    assert sorted(label.removeprefix(BASE) for label in graph.labels) == labels.split()
    assert edges(graph) == expected


@pytest.mark.parametrize("order", [("obo", "ttl"), ("ttl", "obo")])
def test_an_idspace_joins_ids_and_iris_and_an_export_spells_the_iris(cases, tmp_path, order):
    graph = build_hex([cases / f"owl/idspace.{ending}" for ending in order])
    assert stated(graph) == {"EFO:0000002>EFO:0000001", "EFO:0000004>EFO:0000003 part_of"}
    assert len(graph.labels) == 4
    for name in ("out.ttl", "out.obo"):
        export_graph(graph, tmp_path / name)
        again = build_hex(tmp_path / name)
        assert stated(again) == stated(graph)
        assert again.metadata.expand("EFO:0000002") == "http://www.ebi.ac.uk/efo/EFO_0000002"
        assert again.metadata.relation("part_of").iri.endswith("/efo#part_of")
    assert "<http://www.ebi.ac.uk/efo/EFO_0000002>" in (tmp_path / "out.ttl").read_text()


def test_a_long_cycle_of_subclasses_merges_but_one_in_a_thesaurus_is_a_fault(turtle):
    ring = ":A {0} :B . :B {0} :C . :C {0} :A . :D {0} :C ."
    graph = turtle(ring.format("rdfs:subClassOf"))
    assert (edges(graph), counts(graph)["equivalent_labels"]) == ({"D>A"}, 2)
    with pytest.raises(HexlearnError, match="form a cycle"):
        turtle(ring.format("skos:broader"))


def test_no_datatype_is_a_label_however_it_comes(turtle):
    graph = turtle(
        ":A rdfs:subClassOf :B, [ owl:onProperty :size ; owl:someValuesFrom xsd:float ], "
        "[ owl:onProperty :size ; owl:someValuesFrom :Small ] . :size rdfs:range rdfs:Literal . "
        ":Small a rdfs:Datatype ; owl:unionOf (xsd:byte xsd:short) ; rdfs:subClassOf xsd:int ."
    )
    assert graph.labels == (f"{BASE}A", f"{BASE}B") and "other_relations" not in counts(graph)


def test_a_kind_of_part_of_counts_through_any_depth_unless_it_closes_a_cycle(turtle):
    text = (
        ":r rdfs:subPropertyOf :s . :s rdfs:subPropertyOf obo:BFO_0000050 . "
        ":A rdfs:subClassOf [ owl:onProperty :r ; owl:someValuesFrom :B ] . "
        ":C rdfs:subClassOf [ owl:onProperty :r ; owl:someValuesFrom :D ] . :D rdfs:subClassOf :C ."
    )
    graph = turtle(text)
    assert edges(graph) == {"A>B part_of", "D>C"}
    assert (counts(graph)["kinds_of_part_of"], counts(graph)["other_relations"]) == (1, 1)
    assert edges(turtle(text, relations="is_a")) == {"D>C"}
