"""An editors' file, whose imports a catalogue maps to local files."""

import json
from pathlib import Path

import pytest

from hexlearn import HexGraph

OBO = "http://purl.obolibrary.org/obo/"
FILES = {
    "src/edit.ttl": f"""@prefix obo: <{OBO}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        obo:tst.owl a owl:Ontology ; owl:imports <{OBO}tst/a.owl>, <{OBO}tst/far.owl>,
            <{OBO}tst/unbuilt.owl>, <{OBO}tst/unknown.owl>, <{OBO}parts/empty.ttl> .
        obo:TST_1 a owl:Class ; rdfs:label "eye cell" ; owl:equivalentClass
            [ owl:intersectionOf (obo:TST_3
                [ owl:onProperty obo:RO_1 ; owl:someValuesFrom obo:EXT_1 ]) ] .
        obo:TST_2 a owl:Class ; rdfs:label "rod" ; rdfs:subClassOf obo:TST_3,
            [ owl:onProperty obo:RO_2 ; owl:someValuesFrom obo:EXT_2 ] .
        obo:TST_3 a owl:Class ; rdfs:label "cell" .""",
    "src/my imports/a.obo": f"""format-version: 1.4
import: {OBO}tst.owl
import: {OBO}tst/b.owl

[Term]
id: EXT:2
name: retina
is_a: EXT:1

[Typedef]
id: in
xref: RO:1

[Typedef]
id: deep_in
xref: RO:2
is_a: in""",
    "src/my imports/b.obo": "format-version: 1.4\n\n[Term]\nid: EXT:1\nname: eye part",
    "src/parts/empty.ttl": f"<{OBO}parts/empty.ttl> a <http://www.w3.org/2002/07/owl#Ontology> .",
    "src/catalog-v001.xml": f"""<?xml version="1.0"?>
        <catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">
        <uri name="{OBO}tst/a.owl" uri="my%20imports/a.obo"/>
        <group xml:base="my imports/"><uri name="{OBO}tst/b.owl" uri="b.obo"/></group>
        <uri name="{OBO}tst/far.owl" uri="https://example.invalid/far.owl"/>
        <uri name="{OBO}tst/unbuilt.owl" uri="unbuilt.owl"/>
        <rewriteURI uriStartString="{OBO}parts/" rewritePrefix="parts/"/>
        </catalog>""",
}


@pytest.fixture
def build(hexlearn, monkeypatch):
    monkeypatch.setattr("socket.socket", lambda *_: pytest.fail("the network was used"))
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")

    def run(*options):
        summary = json.loads(hexlearn("build-hex", "src/edit.ttl", "--json", *options).stdout)
        return HexGraph.load("hex.json"), {note["code"]: note for note in summary["notes"]}

    return run


def test_a_catalogue_beside_the_file_is_pointed_to_and_not_followed(build):
    graph, notes = build()
    assert f"--catalog {Path('src/catalog-v001.xml')}" in notes["catalog"]["message"].replace(
        "'", ""
    )
    assert (notes["imports"]["count"], len(graph.labels)) == (5, 3)


def test_local_imports_are_followed_in_turn_and_the_rest_are_named(build):
    graph, notes = build("--catalog", "src/catalog-v001.xml", "--reason")
    assert graph.entails("retina", "eye part") and graph.entails("rod", "eye cell")
    assert notes["imports"]["examples"] == [f"{OBO}tst/far.owl", f"{OBO}tst/unknown.owl"]
    assert (notes["loaded_imports"]["count"], notes["absent_imports"]["count"]) == (3, 1)
    assert (graph.metadata.name, set(graph.links)) == ("tst", {"in", "deep_in"})


def test_a_file_that_is_no_catalogue_is_refused(build, hexlearn, cases):
    for path, words in (
        (cases / "nested_and_all_disjoint.owl", "no XML catalogue"),
        ("x.xml", "x.xml"),
    ):
        assert words in hexlearn("build-hex", "src/edit.ttl", "--catalog", path, fails=True).stderr
