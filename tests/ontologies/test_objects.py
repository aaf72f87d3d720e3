"""Sources that are objects of other libraries."""

import networkx
import obonet
import pronto
import pytest
import rdflib

from graph_checks import stated
from hexlearn import HexlearnError, build_hex


@pytest.mark.parametrize(
    "name", ["companion_go.obo", "has_part_cycle.obo", "obsolete_replaced.obo"]
)
def test_pronto_and_obonet_give_what_the_file_gives(cases, name):
    expected = build_hex(cases / name)
    with (cases / name).open("rb") as stream:
        ontology = pronto.Ontology(stream, import_depth=0)
    assert build_hex(ontology) == expected
    assert build_hex(obonet.read_obo(cases / name, ignore_obsolete=False)) == expected


def test_a_pronto_ontology_made_in_code_may_have_any_ids():
    ontology = pronto.Ontology()
    top, part = ontology.create_term("cell death"), ontology.create_term("DNA damage")
    part.relationships[ontology.create_relationship("part_of")] = [top]
    assert stated(build_hex(ontology)) == {"DNA damage>cell death part_of"}


def test_pronto_gives_what_a_real_file_gives(real_data):
    path = real_data / "ontologies/go-nucleus.obo"
    with path.open("rb") as stream:
        graph = build_hex(pronto.Ontology(stream, import_depth=0))
    assert stated(graph) == stated(build_hex(path))


def test_an_rdflib_graph_gives_what_the_file_gives(cases):
    path = cases / "nested_and_all_disjoint.owl"
    assert build_hex(rdflib.Graph().parse(data=path.read_text(), format="xml")) == build_hex(path)


@pytest.mark.parametrize("exclusions", ["siblings", "declared", "none"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("companion_go.obo", {}),
        ("obsolete_replaced.obo", {}),
        ("has_part_cycle.obo", {"relations": "is_a,regulates"}),
        ("cross_namespace.obo", {"cross_namespace": True}),
    ],
)
def test_a_graph_comes_back_whole_from_networkx(cases, name, options, exclusions):
    graph = build_hex(cases / name, exclusions=exclusions, **options)
    assert build_hex(graph.to_networkx()) == graph == build_hex(graph)


def test_a_plain_digraph_runs_from_child_to_parent():
    source = networkx.DiGraph([(1, 0), (2, 0)])
    source.add_node("alone")
    graph = build_hex(source)
    assert (stated(graph), graph.labels) == ({"1>0", "2>0"}, ("1", "0", "2", "alone"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (networkx.Graph([(1, 2)]), "undirected"),
        (networkx.DiGraph([(1, "1")]), "same name"),
        (networkx.DiGraph(), "no live term"),
        ([("dog", "animal")], "HexGraph.from_edges"),
        ({"dog": "animal"}, "A dict is not a source"),
    ],
)
def test_other_objects_are_refused(source, message):
    with pytest.raises(HexlearnError, match=message):
        build_hex(source)
