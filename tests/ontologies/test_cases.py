"""The ontology files of tests/cases give the results in its EXPECTED.md."""

import gzip

import pytest

from graph_checks import counts, stated
from hexlearn import HexlearnError, build_hex

EXPECTED = {
    "dangling_parent.obo": ({"T1>EXT:9", "T2>T1", "T3>EXT:9", "T1|T3"}, {"stub_labels": 1}),
    "xref_with_space.obo": ({"T2>T1", "T3>T1", "T2|T3"}, {}),
    "gci_qualified.obo": ({"T5>T1"}, {"conditional_edges": 2}),
    "obsolete_replaced.obo": ({"T2>T1"}, {"obsolete_terms": 3}),
    "has_part_cycle.obo": ({"T2>T1", "T3>T1", "T4>T1", "T3>T2 part_of"}, {"other_relations": 2}),
    "cross_namespace.obo": ({"T3>T1", "T4>T2"}, {"cross_namespace_edges": 1}),
    "missing_import.obo": ({"T1>IMP:7", "T2>T1"}, {"imports": 1, "stub_labels": 1}),
    "nested_and_all_disjoint.owl": (
        {"T2>T1", "T3>T1", "T4>T1", "T5>T2 part_of", "T2|T3", "T2|T4", "T3|T4"},
        {"expressions": 1},
    ),
}
SAVINGS = {
    "as it is": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode(), mtime=0),
    "CRLF and a byte-order mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "stray space": lambda text: ("\n" + text.replace("\n", "  \n\t")).rstrip().encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", EXPECTED)
def test_edges_and_counts(cases, build, name, saving):
    graph = build(SAVINGS[saving]((cases / name).read_text()))
    edges, notes = EXPECTED[name]
    assert stated(graph) == edges
    assert counts(graph) == notes | ({"encoding": 1} if saving == "UTF-16" else {})


def test_obsolete_ids_lead_to_their_successor_or_nowhere(cases):
    graph = build_hex(cases / "obsolete_replaced.obo")
    assert graph.labels == ("TST:1", "TST:2")
    assert graph.aliases == dict.fromkeys(["TST:20", "TST:4", "TST:3"], "TST:2")
    assert graph.obsolete == {"TST:5"}


def test_a_cycle_is_named_with_its_ways_out(cases):
    path = cases / "isa_partof_cycle.obo"
    with pytest.raises(HexlearnError, match=r"TST:2 part_of TST:3 is_a TST:2.*--relations is_a"):
        build_hex(path)
    assert stated(build_hex(path, relations="is_a")) == {"T2>T1", "T3>T2"}


def test_an_edge_between_namespaces_is_kept_on_request(cases):
    graph = build_hex(cases / "cross_namespace.obo", cross_namespace=True)
    assert stated(graph) == {"T3>T1", "T4>T2", "T3>T4 part_of"}


def test_clus_labels_are_whole_paths_and_a_row_rules_out_an_exclusion(cases):
    path = cases / "same_name_two_parents.arff"
    graph = build_hex(path)
    assert {"home/tools", "yard/tools"} < set(graph.labels)
    assert (len(graph.labels), len(graph.implications)) == (6, 4)
    assert graph.exclusions == (("home", "yard"),)
    assert build_hex(path, data=path).exclusions == ()


def test_one_protein_with_two_disjoint_terms_drops_their_exclusion(cases):
    graph = build_hex(cases / "companion_go.obo", labels=cases / "disjoint_coannotated.gaf")
    assert graph.exclusions == ()
    assert counts(graph)["contradicted_declared_exclusions"] == 1


def test_annotations_in_place_of_an_ontology_are_named(cases):
    with pytest.raises(HexlearnError, match="looks like a GAF annotation file"):
        build_hex(cases / "not_qualifier.gaf")
