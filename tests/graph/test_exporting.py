"""Each export is read by another library, and by hexlearn itself."""

import networkx
import pronto
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib.namespace import OWL, RDFS

from graph_checks import stated
from hexlearn import HexGraph, build_hex
from hexlearn.graph.edges import Edges
from hexlearn.graph.exporting import export_graph
from hexlearn_ontologies.records import Term

FORMATS = ["tsv", "graphml", "obo", "ttl"]


@pytest.fixture
def graph():
    return HexGraph.validated(
        [Term(f"TST:{i}", f"name {i}", f"Text {i}.", (f"other {i}",), "toy") for i in range(6)],
        Edges.of(
            {"is_a": [(1, 0), (2, 0), (3, 0), (4, 0)], "part_of": [(3, 1), (4, 0)]}
            | {"cooccurrence": [(5, 4)]}
        ),
        Edges.of({"declared": [(2, 3)], "sibling": [(1, 2), (1, 4), (2, 4)]}),
        aliases={"TST:10": "TST:1"},
        obsolete={"TST:9"},
    )


@pytest.mark.parametrize("ending", FORMATS)
def test_every_asserted_edge_comes_back(graph, tmp_path, ending):
    export_graph(graph, tmp_path / f"out.{ending}", asserted=True)
    back = build_hex(tmp_path / f"out.{ending}")
    assert stated(back) == stated(graph)
    assert set(map(frozenset, back.exclusions)) == set(map(frozenset, graph.exclusions))
    if ending != "tsv":
        assert back == graph


def test_the_table_holds_the_minimal_graph(graph, tmp_path):
    export_graph(graph, tmp_path / "out.tsv")
    rows = [line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines()]
    assert rows[0] == ["kind", "source", "target", "origin"]
    assert [(row[1], row[2]) for row in rows[1:]] == [*graph.implications, *graph.exclusions]
    assert ["implication", "TST:3", "TST:1", "part_of"] in rows


def test_pronto_finds_no_assumption_stated_as_a_fact(graph, tmp_path):
    written = export_graph(graph, tmp_path / "out.obo")
    with (tmp_path / "out.obo").open("rb") as stream:
        ontology = pronto.Ontology(stream, import_depth=0)
    disjoint = {(one.id, other.id) for one in ontology.terms() for other in one.disjoint_from}
    assert disjoint == {("TST:2", "TST:3")}
    assert not list(ontology["TST:5"].superclasses(with_self=False))
    assert ontology["TST:1"].definition == "Text 1."
    assert (written.exclusions, written.notes[0].count) == (1, 3)


def test_rdflib_and_networkx_read_theirs(graph, tmp_path):
    export_graph(graph, tmp_path / "out.ttl")
    triples = rdflib.Graph().parse(data=(tmp_path / "out.ttl").read_text(), format="turtle")
    obo = rdflib.Namespace("http://purl.obolibrary.org/obo/")
    assert (obo.TST_1, RDFS.subClassOf, obo.TST_0) in triples
    assert list(triples.subject_objects(OWL.disjointWith)) == [(obo.TST_2, obo.TST_3)]
    export_graph(graph, tmp_path / "out.graphml")
    network = networkx.read_graphml(tmp_path / "out.graphml")
    assert network.nodes["TST:1"]["name"] == "name 1"
    assert network.edges["TST:1", "TST:2"] == {"kind": "exclusion", "origin": "sibling"}


PIECES = [*" !{}[]\\\"',:;#%<>&=/é雪aZ0_.-", "GO:1", "http://", "urn:", "NA", "\\n"]
texts = (
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=6)
    .map("".join)
    .map(str.strip)
    .filter(bool)
)


@pytest.mark.parametrize("ending", FORMATS)
@given(ids=st.lists(texts, min_size=3, max_size=3, unique=True), text=texts)
def test_awkward_ids_and_texts_come_back(tmp_path_factory, ending, ids, text):
    terms = [Term(key, text, f"{text}\n{text}", (f"{text}s",), text) for key in ids]
    graph = HexGraph.validated(
        terms, Edges.of({"is_a": [(0, 1)]}), Edges.of({"declared": [(1, 2)]})
    )
    path = tmp_path_factory.getbasetemp() / f"awkward.{ending}"
    export_graph(graph, path)
    back = build_hex(path)
    assert stated(back) == stated(graph)
    assert ending == "tsv" or sorted(back.terms) == sorted(terms)
