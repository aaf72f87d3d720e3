import pytest

from graph_checks import counts, stated, term
from hexlearn import HexlearnError

HEADER = "format-version: 1.2\ndate: last Tuesday\n"


def obo(*stanzas):
    return HEADER + "".join(f"\n[Term]\nid: {stanza}\n" for stanza in stanzas)


def test_text_is_read_as_written(build):
    graph = build(
        obo(
            "A:1\nname: 2-{[x]amino} acid! ! a comment\nnamespace: chemistry\n"
            'def: "Says \\"hello\\" \\\nand goodbye." [bad xref: x y] {source="x"}\n'
            'synonym: "one" EXACT UNDECLARED_TYPE []\nexact_synonym: "two" []\nodd_tag: ???'
        )
    )
    assert graph.terms == (
        ("A:1", "2-{[x]amino} acid!", 'Says "hello" and goodbye.', ("one", "two"), "chemistry"),
    )


def test_a_text_that_runs_over_its_line_is_counted(build):
    graph = build(obo("A:1", "A:2\ncomment: one\nand two\nsee also: three\nis_a: A:1"))
    assert (stated(graph), counts(graph)) == ({"A:2>A:1"}, {"stray_lines": 2})


def test_logical_definitions_are_implications(build):
    graph = build(
        obo(
            "A:1\nintersection_of: A:2\nintersection_of: part_of A:3\nintersection_of: eats A:4",
            *("A:2", "A:3", "A:4"),
            "A:5\nunion_of: A:3\nunion_of: A:4",
        )
    )
    assert stated(graph) == {"A:1>A:2", "A:1>A:3 part_of", "A:3>A:5", "A:4>A:5"}


@pytest.mark.parametrize(
    ("relation", "typedef"),
    [
        ("BFO:0000050", ""),
        ("OBO_REL:part_of", ""),
        ("X:7", "[Typedef]\nid: X:7\nname: part of\n"),
        ("within", "[Typedef]\nid: within\nxref: BFO:0000050 ! part of\nname: inside\n"),
    ],
)
def test_part_of_is_known_by_any_of_its_ids(build, relation, typedef):
    graph = build(obo("A:1", f"A:2\nrelationship: {relation} A:1") + typedef)
    assert stated(graph) == {"A:2>A:1 part_of"}


@pytest.mark.parametrize(
    ("qualifiers", "holds"),
    [
        ("{cardinality=1}", True),
        ('{comment="see gci_filler"}', True),
        ('! {gci_filler="A:9"}', True),
        ('{source="a!b", gci_relation="part_of"}', False),
        ('{all_only="true"}', False),
        ('{cardinality="0"}', False),
        ('{maxCardinality="2"}', False),
        ('{minCardinality="1", maxCardinality="2"}', True),
    ],
)
def test_qualifiers_decide_whether_an_edge_always_holds(build, qualifiers, holds):
    graph = build(obo("A:1", f"A:2\nrelationship: part_of A:1 {qualifiers}"))
    assert (len(graph.implications), len(graph.notes)) == (holds, not holds)


def test_other_relations_are_chosen_by_name_or_id(build):
    text = obo("A:1", "A:2\nrelationship: RO:7 A:1") + "[Typedef]\nid: RO:7\nname: grows from\n"
    for relations in ("is_a,grows_from", ["RO:7"]):
        assert stated(build(text, relations=relations)) == {"A:2>A:1 grows_from"}
    with pytest.raises(HexlearnError, match="'grows', but the source has: grows_from"):
        build(text, relations="grows")


def test_edges_follow_aliases_and_successors(build):
    graph = build(
        obo(
            "A:1\nname: top\nalt_id: A:10",
            "A:2\nis_a: A:10",
            "A:3\nis_a: A:4\nis_a: A:6",
            "A:4\nis_obsolete: True\nreplaced_by: A:5\nis_a: A:2",
            "A:5\nis_obsolete: true\nreplaced_by: A:10",
            "A:6\nis_obsolete: true\nreplaced_by: A:7\nalt_id: A:60",
            "A:7\nis_obsolete: true\nreplaced_by: A:6",
            "A:8\nis_obsolete: true\nreplaced_by: A:1\nreplaced_by: A:2",
        )
    )
    assert stated(graph) == {"A:2>A:1", "A:3>A:1"}
    assert graph.aliases == dict.fromkeys(["A:10", "A:4", "A:5"], "A:1")
    assert graph.obsolete == {"A:6", "A:60", "A:7", "A:8"}
    assert counts(graph)["obsolete_edges"] == 2


def test_equivalent_terms_merge_and_keep_their_names(build):
    graph = build(
        obo("A:1\nname: car", "A:2\nname: auto\nequivalent_to: A:1\nalt_id: A:9", "A:3\nis_a: A:2")
    )
    assert stated(graph) == {"A:3>A:1"}
    assert graph.aliases == {"A:2": "A:1", "A:9": "A:1"}
    assert term(graph, "A:1")[1:4] == ("car", "", ("auto",))


def test_stanzas_with_one_id_are_one_term_and_purls_are_shortened(build):
    purl = "http://purl.obolibrary.org/obo/NCBITaxon_Union_7"
    graph = build(
        obo(f"{purl}\nname: x", "A:1", "NCBITaxon_Union:7\nis_a: A:1") + "[Instance]\nid: i\n"
    )
    assert graph.labels == ("NCBITaxon_Union:7", "A:1")
    assert (graph.terms[0].name, len(graph.implications)) == ("x", 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (obo("A:1", "A:2\nis_a: A:1 A:3"), "line 9: 'is_a: A:1 A:3' is not valid OBO"),
        (obo("A:1\nrelationship: part_of"), "line 6: .* not valid OBO"),
        (obo("A:1\nis_a A1"), "line 6: expected 'tag: value'"),
        (obo("A:1\nis_a A:2"), "line 6: expected 'tag: value'"),
        (obo("A:1\n\nid: A:2"), "line 7: a second id"),
        (obo("A:1") + "\n[Term]\nname: x\n", "line 7: this stanza has no id"),
        (obo("A:1") + 'def: "Half a sent', "line 6: .* cut short"),
        (obo("A:1") + "is_", "line 6: .* cut short"),
        (obo("A:100", "A:200") + "is_a: A:1", "cut short"),
        (HEADER, "holds no terms"),
        (obo("A:1\nis_obsolete: true"), "no live term"),
    ],
)
def test_faults_are_named_with_their_line(build, text, message):
    with pytest.raises(HexlearnError, match=message):
        build(text)
