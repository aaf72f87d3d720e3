"""Merging, cutting and assumed exclusions."""

import itertools

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graph_checks import counts, stated, term
from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.graph import closure, entailed, exclusions


def test_sources_merge_by_id_and_fill_each_others_gaps(cases, tmp_path):
    (tmp_path / "more.obo").write_text(
        "[Term]\nid: EXT:9\nname: pot\n\n[Term]\nid: TST:1\nname: boiler\n"
    )
    graph = build_hex([cases / "dangling_parent.obo", tmp_path / "more.obo"])
    assert (counts(graph), term(graph, "EXT:9").name) == ({}, "pot")
    assert term(graph, "TST:1")[1:4] == ("kettle", "", ("boiler",))


def test_an_edge_list_may_use_old_ids_and_other_spellings(cases, tmp_path):
    (tmp_path / "more.csv").write_text(
        "child,parent\nglue,GO9900009\nTST:3,GO_9900001\ntape,TST:5\n"
    )
    graph = build_hex(
        [tmp_path / "more.csv", cases / "companion_go.obo", cases / "obsolete_replaced.obo"]
    )
    assert {"glue>GO:9900003", "T2>GO:9900001"} < stated(graph)
    assert (len(graph.labels), counts(graph)["obsolete_edges"]) == (9, 1)


@pytest.mark.parametrize("root", ["GO:9900003", "GO:9900009", "Paper Sticking"])
def test_a_root_is_found_by_id_alias_or_name(cases, root):
    graph = build_hex(cases / "companion_go.obo", root=root)
    assert stated(graph) == {"GO:9900005>GO:9900003"}
    assert (len(graph.labels), counts(graph)) == (2, {"outside_branch": 3})


def test_a_namespace_is_cut_out(cases):
    graph = build_hex(cases / "cross_namespace.obo", namespace="biological_process")
    assert graph.labels == ("TST:2", "TST:4")


def test_a_cycle_outside_the_branch_does_no_harm():
    source = networkx.DiGraph([("a", "b"), ("b", "a"), ("c", "a"), ("d", "c")])
    assert build_hex(source, root="c").implications == (("d", "c"),)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"root": "widget pumpin"}, "Did you mean TST:3 .widget pumping."),
        ({"root": "GO:1"}, "Ids look like TST:1"),
        ({"namespace": "process"}, "Choose from: biological_process, molecular_function"),
        ({"namespace": "biological_process", "root": "TST:1"}, "No term lies both"),
        ({"exclusions": "all"}, "must be one of"),
        ({"exclusions": "cooccurrence"}, "Add --data"),
        ({"min_support": 3}, "apply only to mining"),
        ({"from_cooccurrence": True}, "--exclusions cooccurrence --data"),
        ({"from_cooccurrence": True, "min_confidence": 95}, "at most 1"),
        ({"relations": ""}, "--relations is empty"),
    ],
)
def test_a_bad_request_names_the_way_out(cases, options, message):
    with pytest.raises(HexlearnError, match=message):
        build_hex(cases / "cross_namespace.obo", **options)


def test_an_earlier_graph_keeps_its_assumptions_until_others_are_asked_for(cases):
    graph = build_hex(cases / "has_part_cycle.obo")
    assert build_hex(graph).exclusions == graph.exclusions != ()
    assert build_hex(graph, exclusions="declared").exclusions == ()


def test_strict_refuses_an_impossible_label():
    source = networkx.DiGraph([("x", "a"), ("x", "b")], exclusions=[("a", "b")])
    assert counts(build_hex(source)) == {"impossible_exclusions": 1}
    with pytest.raises(HexlearnError, match="x implies both a and b"):
        build_hex(source, strict=True)


@given(st.lists(st.sampled_from(list(itertools.combinations("abcdefghij", 2))), min_size=1))
def test_sibling_exclusions_agree_with_a_plain_search(edges):
    source = networkx.DiGraph(edges)
    minimal = networkx.transitive_reduction(source)
    below = {node: networkx.ancestors(source, node) | {node} for node in source}
    expected = {
        frozenset((a, b))
        for a, b in itertools.combinations(source, 2)
        if (set(minimal[a]) & set(minimal[b]) or not (minimal[a] or minimal[b]))
        and not below[a] & below[b]
    }
    graph = build_hex(source)
    pairs = graph.asserted_exclusions.pairs.tolist()
    assert {frozenset(graph.labels[end] for end in pair) for pair in pairs} == expected


def test_the_size_of_the_blocks_changes_nothing(monkeypatch):
    source = networkx.DiGraph((b, a) for a, b in networkx.gnp_random_graph(60, 0.05, 0).edges)
    expected = build_hex(source)
    wanted = expected.implications, expected.exclusions
    monkeypatch.setattr(closure, "_BLOCK_ENTRIES", 3)
    graph = build_hex(source)
    assert (graph.implications, graph.exclusions) == wanted


def test_a_wide_family_is_capped_and_a_deep_chain_needs_no_recursion():
    wide = [(f"leaf{i}", "wide") for i in range(exclusions.MAX_FAMILY + 1)]
    deep = [(f"link{i + 1}", f"link{i}") for i in range(1_500)]
    graph = build_hex(networkx.DiGraph(wide + deep))
    assert (len(graph.implications), graph.exclusions) == (len(wide + deep), (("wide", "link0"),))
    assert graph.notes[0].examples == ("the 3,001 children of wide",)


def test_a_closure_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(closure, "MAX_CLOSURE", 50)
    with pytest.raises(HexlearnError, match="too deep"):
        HexGraph.from_edges((f"t{i + 1}", f"t{i}") for i in range(10))


def test_a_chain_past_the_reasoners_limit_never_reaches_it(monkeypatch, tmp_path):
    monkeypatch.setattr(entailed, "MAX_CLASSIFIED", 50)
    monkeypatch.setattr(entailed, "Reasoner", None)
    links = "".join(f"[Term]\nid: X:{n + 1}\nis_a: X:{n}\n\n" for n in range(10))
    defined = "[Term]\nid: X:d\nintersection_of: X:0\nintersection_of: part_of X:1\n"
    (tmp_path / "chain.obo").write_text(links + defined)
    assert build_hex(tmp_path / "chain.obo").entails("X:10", "X:0")
    with pytest.raises(HexlearnError, match="Leave out --reason"):
        build_hex(tmp_path / "chain.obo", reason=True)


def test_relations_that_are_left_out_stay_as_evidence(cases, tmp_path):
    build_hex(cases / "has_part_cycle.obo", relations="is_a").save(tmp_path / "hex.json")
    graph = HexGraph.load(tmp_path / "hex.json")
    assert graph.other_relations.pairs.tolist() == [[1, 2], [2, 1], [3, 1]]
    assert len(graph.implications) == 3
