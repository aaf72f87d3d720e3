"""Damaged and oversized ontologies get a clear refusal, and nothing outside the file is loaded."""

import json
import random
import socket
from contextlib import suppress

import pytest
import rdflib

from graph_checks import counts
from hexlearn import HexlearnError, build_hex
from hexlearn.graph.exporting import export_graph
from hexlearn_ontologies import draft

RDF = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">'
    '{}<owl:Class rdf:about="urn:a"><rdfs:label>{}</rdfs:label></owl:Class></rdf:RDF>'
)
TURTLE = (
    "@prefix : <urn:x:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
    "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n:a a owl:Class .\n"
)


@pytest.fixture
def address():
    """The address of a listening socket of our own, which nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/other"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "template",
    [
        "format-version: 1.2\nimport: ADDRESS\n\n[Term]\nid: A:1\n",
        TURTLE + ":o owl:imports <ADDRESS> .",
        RDF.format('<owl:Ontology><owl:imports rdf:resource="ADDRESS"/></owl:Ontology>', ""),
        "Ontology(<urn:o> Import(<ADDRESS>) Declaration(Class(<urn:a>)))",
        '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Import>ADDRESS</Import>'
        '<Declaration><Class IRI="urn:a"/></Declaration></Ontology>',
    ],
)
def test_imports_are_reported_and_not_followed(build, address, template):
    if template.startswith(("Ontology", "<Ontology")):
        pytest.importorskip("pyhornedowl")
    graph = build(template.replace("ADDRESS", address))
    assert (len(graph.labels), counts(graph)) == (1, {"imports": 1})


def test_addresses_contexts_and_document_types_are_not_fetched(build, address):
    with pytest.raises(HexlearnError, match="downloads nothing"):
        build_hex(address)
    with pytest.raises(HexlearnError, match="JSON-LD"):
        build(json.dumps({"@context": address, "@id": "a"}))
    assert build(f'<!DOCTYPE rdf:RDF SYSTEM "{address}">' + RDF.format("", "x")).labels == (
        "urn:a",
    )


def test_an_entity_cannot_load_a_file(build, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    doctype = f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(HexlearnError, match="never loaded"):
        build(doctype + RDF.format("", "&e;"))


LAUGHS = [f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9)]


@pytest.mark.parametrize(
    "body", [RDF.format("", "TEXT"), "<CATS>TEXT</CATS>", "<graphml>TEXT</graphml>"]
)
@pytest.mark.parametrize(
    ("entities", "text"),
    [
        ('<!ENTITY e0 "ha">' + "".join(LAUGHS), "&e9;"),
        ("".join(LAUGHS[::-1]) + '<!ENTITY e0 "ha">', "&e9;"),
        (f'<!ENTITY e "{"x" * 900}">', "&e;" * 5_000),
    ],
    ids=["nested", "reversed", "repeated"],
)
def test_entities_cannot_swell_the_text(build, body, entities, text):
    with pytest.raises(HexlearnError, match="past the limit"):
        build(f"<!DOCTYPE r [{entities}]>" + body.replace("TEXT", text))


@pytest.mark.parametrize(
    "content",
    [
        RDF.format("<owl:Class><owl:complementOf>" * 9_000, ""),
        TURTLE
        + ":a owl:equivalentClass "
        + "[ owl:complementOf " * 9_000
        + ":b"
        + " ]" * 9_000
        + " .",
        TURTLE + ":a owl:equivalentClass _:x . _:x owl:complementOf _:x .",
        TURTLE
        + ":a owl:equivalentClass _:x . _:x owl:unionOf _:l . _:l rdf:first :b ; rdf:rest _:l .",
        TURTLE
        + ":a owl:equivalentClass _:n0 ."
        + "".join(f"_:n{i} owl:unionOf (_:n{i + 1} _:n{i + 1}) ." for i in range(60)),
        TURTLE
        + ":a owl:equivalentClass _:n0 ."
        + "".join(f"_:n{i} owl:unionOf (_:n{i + 1}) ." for i in range(900)),
        "Ontology(SubClassOf(<urn:a> " + "ObjectComplementOf(" * 90_000,
        '{"graphs": [' + "[" * 90_000,
    ],
    ids=["xml", "turtle", "circle", "endless list", "doubling", "chain", "functional", "json"],
)
def test_deep_or_circular_expressions_are_refused(build, content):
    if content.startswith("Ontology"):
        pytest.importorskip("pyhornedowl")
    with pytest.raises(HexlearnError, match="nest"):
        build(content)


def test_a_vast_disjoint_group_is_refused(build, monkeypatch):
    monkeypatch.setattr(draft, "MAX_DISJOINT_PAIRS", 5)
    with pytest.raises(HexlearnError, match="makes 4 terms disjoint"):
        build(TURTLE + "[] a owl:AllDisjointClasses ; owl:members (:a :b :c :d) .")


def whole_file(cases, tmp_path, syntax):
    if syntax in ("obo", "ttl", "tsv", "graphml"):
        export_graph(build_hex(cases / "companion_go.obo"), tmp_path / f"whole.{syntax}")
        return (tmp_path / f"whole.{syntax}").read_text()
    text = (cases / "nested_and_all_disjoint.owl").read_text()
    if syntax in ("ofn", "owx"):
        horned = pytest.importorskip("pyhornedowl")
        return horned.open_ontology_from_string(text, "rdf").save_to_string(syntax)
    if syntax == "json":
        edges = [{"sub": "A:1", "pred": "is_a", "obj": "A:2"}]
        return json.dumps({"graphs": [{"nodes": [{"id": "A:1", "lbl": "a"}], "edges": edges}]})
    if syntax == "nt":
        lines = rdflib.Graph().parse(data=text, format="xml").serialize(format="nt").splitlines()
        return "\n".join(sorted(line for line in lines if "_:" not in line))
    return text


@pytest.mark.parametrize("syntax", ["xml", "graphml", "json", "ofn", "owx"])
def test_a_cut_file_is_never_read_as_whole(cases, tmp_path, build, syntax):
    text = whole_file(cases, tmp_path, syntax).rstrip()
    assert build(text).implications
    for end in range(0, len(text), len(text) // 40):
        with pytest.raises(HexlearnError):
            build(text[:end])


@pytest.mark.parametrize(
    "syntax", ["obo", "ttl", "tsv", "graphml", "xml", "nt", "json", "ofn", "owx"]
)
def test_damage_gives_a_graph_or_our_own_error(cases, tmp_path, build, syntax):
    text = whole_file(cases, tmp_path, syntax)
    assert build(text).implications
    draw = random.Random(0)
    for _ in range(60):
        start = draw.randrange(len(text))
        rest = text[start + draw.choice([0, 1, 5, 40, len(text)]) :]
        with suppress(HexlearnError):
            assert build(text[:start] + draw.choice(["", *'\\"<>{}[]():%\n\0é']) + rest).labels
