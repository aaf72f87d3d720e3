"""OBO Graphs JSON, FunCat and GraphML."""

import json

import networkx
import pytest

from graph_checks import counts, stated, term
from hexlearn import HexlearnError


def purl(number):
    return f"http://purl.obolibrary.org/obo/TST_{number}"


def test_obo_graphs_json(build):
    part_of = "http://purl.obolibrary.org/obo/BFO_0000050"
    condition = {"basicPropertyValues": [{"pred": "oboInOwl#gci_filler", "val": "TST:9"}]}
    meta = {"definition": {"val": "First."}, "synonyms": [{"val": "uno"}]}
    first = {
        "nodes": [
            {"id": purl(1), "lbl": "one", "type": "CLASS", "meta": meta},
            *({"id": purl(number), "type": "CLASS"} for number in (2, 3, 4, 5)),
            {"id": purl(6), "type": "CLASS", "meta": {"deprecated": True}},
            {"id": part_of, "type": "PROPERTY"},
            {"id": purl(7), "type": "INDIVIDUAL"},
        ],
        "edges": [
            {"sub": purl(2), "pred": "is_a", "obj": purl(1)},
            {"sub": purl(2), "pred": "is_a", "obj": purl(4), "meta": condition},
            {"sub": purl(7), "pred": part_of, "obj": purl(1)},
        ],
        "equivalentNodesSets": [{"nodeIds": [purl(5), purl(4)]}],
    }
    restriction = {"propertyId": part_of, "fillerId": purl(5)}
    definition = {"definedClassId": purl(3), "genusIds": [purl(1)], "restrictions": [restriction]}
    graph = build(json.dumps({"graphs": [first, {"logicalDefinitionAxioms": [definition]}]}))
    assert stated(graph) == {"T2>T1", "T3>T1", "T3>T4 part_of"}
    assert graph.labels == ("TST:1", "TST:2", "TST:3", "TST:4")
    assert graph.terms[0][1:4] == ("one", "First.", ("uno",))
    assert (graph.obsolete, counts(graph)["conditional_edges"]) == ({"TST:6"}, 1)


def test_obo_graphs_json_without_node_types(build):
    nodes = [{"id": "A:1", "lbl": "alone"}, {"id": "A:2"}, {"id": "A:3"}]
    edges = [{"sub": "A:3", "pred": "is_a", "obj": "A:2"}]
    graph = build(json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}))
    assert (graph.labels, graph.notes) == (("A:1", "A:2", "A:3"), ())


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ({"edges": [{"sub": "a", "pred": "is_a"}]}, "no 'obj' field"),
        ({"edges": [{"sub": 1, "pred": "is_a", "obj": 2}]}, "wrong type"),
        ({"nodes": "many"}, "wrong type"),
    ],
)
def test_json_of_the_wrong_shape_is_refused(build, graph, message):
    with pytest.raises(HexlearnError, match=message):
        build(json.dumps({"graphs": [graph]}))


def test_funcat_as_text_and_as_xml_agree_and_bridge_a_gap(build):
    text = build("# FunCat\n01 METABOLISM\n01.10 salts\n01.20.03 lost\n")
    xml = build(
        '<CATS><CAT id="01"><CAT_DESCR>METABOLISM</CAT_DESCR>'
        '<CAT id="01.10"><CAT_DESCR>salts</CAT_DESCR></CAT>'
        '<CAT id="01.20.03"><CAT_DESCR>lost</CAT_DESCR></CAT></CAT></CATS>'
    )
    assert text == xml
    assert (stated(text), counts(text)) == ({"01.10>01", "01.20.03>01"}, {"missing_categories": 1})
    assert term(text, "01.10").name == "salts"


def test_graphml_from_another_tool(build):
    source = networkx.DiGraph([("wheel", "car", {"relation": "part of"}), ("car", "vehicle")])
    source.nodes["car"]["label"] = "Motor car"
    graph = build("\n".join(networkx.generate_graphml(source)))
    assert stated(graph) == {"wheel>car part_of", "car>vehicle"}
    assert term(graph, "car").name == "Motor car"
    with pytest.raises(HexlearnError, match="undirected"):
        build("\n".join(networkx.generate_graphml(source.to_undirected())))
