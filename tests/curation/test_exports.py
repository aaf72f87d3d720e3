"""Exports say the right thing to the tools that apply them, in the source's own ids."""

import csv
import math
import shlex
from pathlib import Path

import pronto
import pytest
import rdflib
from rdflib import OWL, RDF, RDFS, SKOS, URIRef

import hermit
from hexlearn import HexlearnError, build_hex
from hexlearn.curation.patches.writing import write_patch
from hexlearn.curation.suggestions import Suggestion

OBO, CAR, TOPIC = (
    "http://purl.obolibrary.org/obo/",
    "http://example.org/car#",
    "http://example.org/t/",
)
EFO = "http://www.ebi.ac.uk/efo/EFO_"


def row(source, relation, target, confidence=0.9, **fields):
    kind = "exclusion" if relation == "disjoint_from" else "implication"
    return Suggestion(kind, source, "", target, "", confidence, relation, **fields)


def rejected(source, relation, target):
    return row(source, relation, target, existing=True, decision="reject", note="back\\u slash")


# A source, a new part_of edge, and that edge's three IRIs.
PARTS = {
    "idspace.obo": ("EFO:0000002", "EFO:0000003", f"{EFO}0000002 {OBO}efo#part_of {EFO}0000003"),
    "own_part_of.obo": (
        "SO:0000003",
        "SO:0000001",
        f"{OBO}SO_0000003 {OBO}so#part_of {OBO}SO_0000001",
    ),
    "own_iris.ttl": (f"{CAR}Door", f"{CAR}Van", f"{CAR}Door {CAR}isPartOf {CAR}Van"),
}


@pytest.fixture
def export(cases, tmp_path, monkeypatch):
    """Write rows for one of the cases. Return the text, the notes by code, and the command."""
    monkeypatch.chdir(tmp_path)

    def run(rows, format_, source=None):
        graph = source and build_hex(cases / "owl" / source)
        _, notes, command = write_patch(rows, f"out.{format_}", format_, graph)
        text = (tmp_path / f"out.{format_}").read_text("utf-8")
        return text, {note.code: note.count for note in notes}, shlex.split(command)

    return run


def template(text, command):
    """Return a ROBOT template's rows by template string, and how its command expands a CURIE."""
    _, strings, *rows = csv.reader(text.splitlines(), delimiter="\t")
    prefixes = dict(
        command[at + 1].split(": ") for at, word in enumerate(command) if word == "--prefix"
    )

    def expand(curie):
        prefix, local = curie.split(":")
        assert not set(curie) & set("<>#/() ")
        return prefixes[prefix] + local

    return [
        {key: cell for key, cell in zip(strings, cells, strict=True) if cell} for cells in rows
    ], expand


@pytest.mark.parametrize("source", PARTS)
def test_a_robot_template_declares_the_sources_own_part_of_and_holds_only_curies(export, source):
    child, whole, iris = PARTS[source]
    text, _, command = export([row(child, "part_of", whole)], "robot", source)
    (declaration, cells), expand = template(text, command)
    (string,) = (key for key in cells if key.startswith("SC"))
    assert declaration == {"ID": string.split()[1], "TYPE": "object property"}
    assert string.endswith(" some %")
    assert list(map(expand, (cells["ID"], declaration["ID"], cells[string]))) == iris.split()
    assert command[:2] == ["robot", "template"] and "out.robot" in command


@pytest.mark.parametrize("source", PARTS)
def test_turtle_states_and_annotates_the_sources_own_part_of(export, source):
    child, whole, iris = PARTS[source]
    triples = rdflib.Graph().parse(data=export([row(child, "part_of", whole)], "ttl", source)[0])
    ((subject, restriction),) = triples.subject_objects(RDFS.subClassOf)
    ends = [triples.value(restriction, key) for key in (OWL.onProperty, OWL.someValuesFrom)]
    assert [str(each) for each in (subject, *ends)] == iris.split()
    axiom = triples.value(predicate=OWL.annotatedTarget, object=restriction)
    assert "hexlearn, confidence 0.90" in triples.value(axiom, RDFS.comment)


@pytest.mark.parametrize("format_", ["obo", "ttl"])
@pytest.mark.parametrize("source", PARTS)
def test_a_patch_merged_with_its_source_adds_the_edge_and_no_label(export, cases, source, format_):
    child, whole, _ = PARTS[source]
    export([row(child, "part_of", whole, evidence='A "quoted" \\ {text} ! here')], format_, source)
    before = build_hex(cases / "owl" / source)
    after = build_hex([cases / "owl" / source, f"out.{format_}"])
    assert after.labels == before.labels
    assert after.to_networkx().edges[child, whole]["origins"] == ("part_of",)
    assert after.metadata.relation("part_of") == before.metadata.relation("part_of")
    if format_ == "obo":
        with Path("out.obo").open("rb") as stream:
            assert pronto.Ontology(stream, import_depth=0)[child].relationships


def test_an_obo_patch_keeps_the_header_that_its_ids_depend_on(export):
    text = export([row("EFO:0000002", "part_of", "EFO:0000003")], "obo", "idspace.obo")[0]
    assert f"idspace: EFO {EFO}\nontology: efo\n" in text and "xref" not in text
    assert "id: part_of\nxref: BFO:0000050" in export([row("T:1", "part_of", "T:2")], "obo")[0]


def test_a_reasoner_loads_the_turtle_with_its_source_and_draws_its_consequences(export, cases):
    rows = [
        row(f"{CAR}Van", "is_a", f"{CAR}Car"),
        row(f"{CAR}Door", "part_of", f"{CAR}Van"),
        row(f"{CAR}Door", "disjoint_from", f"{CAR}Wheel"),
    ]
    questions = f"""@prefix : <{CAR}> . @prefix owl: <{OWL}> . @prefix rdfs: <{RDFS}> .
        :CarPart a owl:Class ; owl:equivalentClass
            [ a owl:Restriction ; owl:onProperty :isPartOf ; owl:someValuesFrom :Car ] .
        :Both a owl:Class ; rdfs:subClassOf :Door, :Wheel ."""
    merged = rdflib.Graph()
    source = (cases / "owl/own_iris.ttl").read_text()
    for text in (source, export(rows, "ttl", "own_iris.ttl")[0], questions):
        merged.parse(data=text, format="turtle")
    merged.serialize("merged.owl", format="xml")
    above = hermit.classify("merged.owl")
    assert above[f"{CAR}Door"] == {f"{CAR}Door", f"{CAR}CarPart"}
    assert {key for key in above if hermit.NOTHING in above[key]} == {f"{CAR}Both", hermit.NOTHING}


def test_a_thesaurus_gets_broader_and_no_classes(export):
    rows = [
        row(f"{TOPIC}lasers", "is_a", f"{TOPIC}optics"),
        row(f"{TOPIC}lasers", "disjoint_from", f"{TOPIC}physics"),
    ]
    text, notes, _ = export(rows, "ttl", "thesaurus.ttl")
    triples = rdflib.Graph().parse(data=text)
    assert (URIRef(f"{TOPIC}lasers"), SKOS.broader, URIRef(f"{TOPIC}optics")) in triples
    assert (None, RDF.type, OWL.Class) not in triples and notes == {"skos_exclusions": 1}
    text, _, command = export(rows, "robot", "thesaurus.ttl")
    ((cells,), expand) = template(text, command)
    assert (expand(cells["AI skos:broader"]), cells["TYPE"]) == (f"{TOPIC}optics", "skos:Concept")
    assert " skos:broader " in export(rows, "kgcl", "thesaurus.ttl")[0]


def test_any_id_becomes_a_curie_of_its_own(export):
    ids = [
        "01.02",
        "a b/c",
        "http://a.org/x#A",
        "http://b.org/x#A",
        "http://c.org/owl/T_(x)",
        "GO:1",
    ]
    text, _, command = export([row(key, "is_a", "GO:2") for key in ids], "robot")
    rows, expand = template(text, command)
    expected = ["urn:hexlearn:01.02", "urn:hexlearn:a%20b%2Fc", *ids[2:5], f"{OBO}GO_1"]
    assert [expand(cells["ID"]) for cells in rows] == expected


def test_names_stay_text_and_each_relation_has_its_column(export):
    rows = [
        row("T:3", "is_a", "T:4")._replace(source_name="=cmd()", target_name="+1"),
        row("T:4", "disjoint_from", "T:5"),
        row("T:5", "", "T:6"),
    ]
    text, notes, _ = export(rows, "robot")
    _, strings, *cells = csv.reader(text.splitlines(), delimiter="\t")
    assert strings == ["ID", "", "", "SC %", ">A rdfs:comment", "DC %", ">A rdfs:comment"]
    assert [each[3::2] for each in cells] == [["T:4", ""], ["", "T:5"]]
    assert (cells[0][1:3], notes) == (["'=cmd()", "'+1"], {"unaccepted_patterns": 1})
    with pytest.raises(HexlearnError, match="patterns in the data"):
        export(rows[2:], "robot")


@pytest.mark.parametrize("format_", ["robot", "obo", "ttl"])
def test_provenance_says_who_decided_and_makes_up_no_confidence(export, format_):
    decided = row(
        "T:1",
        "is_a",
        "T:2",
        math.nan,
        decision="accept",
        by="Kim",
        date="2024-05-31",
        note="See\nbook.",
    )
    text = export([decided], format_)[0]
    assert "Suggested by hexlearn. Accepted by Kim on 2024-05-31. See book." in text
    assert "confidence" not in text


def test_kgcls_own_parser_reads_additions_and_removals(export):
    parser = pytest.importorskip("kgcl_schema.grammar.parser")
    rows = [
        row("SO:0000003", "is_a", "SO:0000004"),
        rejected("SO:0000002", "part_of", "SO:0000001"),
        row("SO:0000003", "disjoint_from", "SO:0000002"),
        row("SO:0000002", "part_of", "SO:0000001", existing=True, decision="accept"),
        row("SO:0000001", "is_a", "SO:0000004", decision="unsure"),
    ]
    text, notes, command = export(rows, "kgcl", "own_part_of.obo")
    changes = [
        (type(one).__name__, one.subject, one.predicate, one.object)
        for one in map(parser.parse_statement, text.splitlines())
    ]
    assert changes == [
        ("PlaceUnder", "SO:0000003", "rdfs:subClassOf", "SO:0000004"),
        ("EdgeDeletion", "SO:0000002", "part_of", "SO:0000001"),
    ]
    assert notes.keys() >= {"kgcl_exclusions", "kept_edges", "unaccepted_rows"}
    assert command[0] == "runoak"
    text, notes, _ = export([row(f"{CAR}Van", "is_a", f"{CAR}Car")], "kgcl", "own_iris.ttl")
    assert text == f"create edge <{CAR}Van> rdfs:subClassOf <{CAR}Car>\n"
    assert type(parser.parse_statement(text.strip())).__name__ == "PlaceUnder"
    assert "kgcl_iris" in notes


def test_a_removal_takes_the_edge_and_its_annotations_and_nothing_else(export, cases, tmp_path):
    edges = [(f"{CAR}Van", "is_a", f"{CAR}Car"), (f"{CAR}Door", "part_of", f"{CAR}Car")]
    edges.append((f"{CAR}Door", "disjoint_from", f"{CAR}Wheel"))
    source = rdflib.Graph().parse(cases / "owl/own_iris.ttl")
    merged = source + rdflib.Graph().parse(
        data=export([row(*edge) for edge in edges], "ttl", "own_iris.ttl")[0]
    )
    edges[2] = edges[2][::-1]
    text, notes, command = export([rejected(*edge) for edge in edges], "robot", "own_iris.ttl")
    assert len(text.splitlines()) == 2 and notes == {"removals": 3}
    merged.update((tmp_path / command[command.index("--update") + 1]).read_text())
    assert {triple[1:] for triple in merged - source} == {(RDF.type, OWL.Ontology)}
    assert not source - merged


def test_a_removal_from_a_thesaurus_takes_narrower_too(export, tmp_path):
    export([rejected(f"{TOPIC}optics", "is_a", f"{TOPIC}physics")], "ttl", "thesaurus.ttl")
    optics, physics, triples = URIRef(f"{TOPIC}optics"), URIRef(f"{TOPIC}physics"), rdflib.Graph()
    triples += [(optics, SKOS.broader, physics), (physics, SKOS.narrower, optics)]
    triples.update((tmp_path / "out.remove.ru").read_text())
    assert len(triples) == 0
