"""One ontology in each OWL syntax, and SKOS."""

import sys

import pytest
import rdflib

from graph_checks import counts, stated, term
from hexlearn import HexlearnError

PREFIXES = """
@prefix : <http://purl.obolibrary.org/obo/TST_> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix ex: <http://example.org/kitchen#> .
"""
PART_OF = "a owl:Restriction ; owl:onProperty obo:BFO_0000050"
# Each axiom as Turtle and as functional syntax, and what it means.
AXIOMS = [
    (":1 rdfs:subClassOf :2, owl:Thing .", "SubClassOf(:1 :2) SubClassOf(:1 owl:Thing)", {"T1>T2"}),
    (
        f":1 owl:equivalentClass [ owl:intersectionOf (:2 [ {PART_OF} ; "
        "owl:someValuesFrom :3 ]) ] .",
        "EquivalentClasses(:1 ObjectIntersectionOf(:2 ObjectSomeValuesFrom(obo:BFO_0000050 :3)))",
        {"T1>T2", "T1>T3 part_of"},
    ),
    (
        f":1 rdfs:subClassOf [ {PART_OF} ; owl:minQualifiedCardinality 1 ; owl:onClass :2 ] .",
        "SubClassOf(:1 ObjectMinCardinality(1 obo:BFO_0000050 :2))",
        {"T1>T2 part_of"},
    ),
    (
        ":1 owl:disjointUnionOf (:2 :3) .",
        "DisjointUnion(:1 :2 :3)",
        {"T2>T1", "T3>T1", "T2|T3"},
    ),
    (
        "[] a owl:AllDisjointClasses ; owl:members (:1 :2 :3) .",
        "DisjointClasses(:1 :2 :3)",
        {"T1|T2", "T1|T3", "T2|T3"},
    ),
    (
        ":1 owl:disjointWith [ owl:unionOf (:2 :3) ] .",
        "DisjointClasses(:1 ObjectUnionOf(:2 :3))",
        {"T1|T2", "T1|T3"},
    ),
    (
        ":1 rdfs:subClassOf [ owl:complementOf :2 ] .",
        "SubClassOf(:1 ObjectComplementOf(:2))",
        {"T1|T2"},
    ),
    (
        "[ owl:intersectionOf (:1 :2) ] owl:equivalentClass owl:Nothing .",
        "EquivalentClasses(owl:Nothing ObjectIntersectionOf(:1 :2))",
        {"T1|T2"},
    ),
    (
        ":2 owl:equivalentClass :1 . :3 rdfs:subClassOf :2 .",
        "EquivalentClasses(:2 :1) SubClassOf(:3 :2)",
        {"T3>T1"},
    ),
    (":1 rdfs:subClassOf [ owl:unionOf (:2 :3) ] .", "SubClassOf(:1 ObjectUnionOf(:2 :3))", set()),
    (
        "[ owl:intersectionOf (:1 :2) ] rdfs:subClassOf :3 .",
        "SubClassOf(ObjectIntersectionOf(:1 :2) :3)",
        set(),
    ),
    (
        f":1 rdfs:subClassOf [ {PART_OF} ; owl:allValuesFrom :2 ] .",
        "SubClassOf(:1 ObjectAllValuesFrom(obo:BFO_0000050 :2))",
        set(),
    ),
    (
        f":1 rdfs:subClassOf [ {PART_OF} ; owl:minQualifiedCardinality 0 ; owl:onClass :2 ] .",
        "SubClassOf(:1 ObjectMinCardinality(0 obo:BFO_0000050 :2))",
        set(),
    ),
    (
        ":1 rdfs:subClassOf [ owl:onProperty [ owl:inverseOf obo:BFO_0000050 ] ; "
        "owl:someValuesFrom :2 ] .",
        "SubClassOf(:1 ObjectSomeValuesFrom(ObjectInverseOf(obo:BFO_0000050) :2))",
        set(),
    ),
]


def document(syntax, turtle, functional):
    turtle = PREFIXES + ":1 a owl:Class . :2 a owl:Class . :3 a owl:Class .\n" + turtle
    if syntax == "turtle":
        return turtle
    if syntax in ("xml", "nt"):
        return rdflib.Graph().parse(data=turtle, format="turtle").serialize(format=syntax)
    horned = pytest.importorskip("pyhornedowl")
    text = (
        "Prefix(:=<http://purl.obolibrary.org/obo/TST_>)\n"
        "Prefix(obo:=<http://purl.obolibrary.org/obo/>)\nOntology(\n"
        f"Declaration(Class(:1)) Declaration(Class(:2)) Declaration(Class(:3))\n{functional}\n)\n"
    )
    if syntax == "ofn":
        return text
    owl = "Prefix(owl:=<http://www.w3.org/2002/07/owl#>)\n"
    return horned.open_ontology_from_string(owl + text, "ofn").save_to_string("owx")


@pytest.mark.parametrize("syntax", ["turtle", "xml", "nt", "ofn", "owx"])
@pytest.mark.parametrize(("turtle", "functional", "expected"), AXIOMS)
def test_an_axiom_means_the_same_in_every_syntax(build, syntax, turtle, functional, expected):
    graph = build(document(syntax, turtle, functional))
    assert stated(graph) == expected
    assert counts(graph).get("expressions", 0) == (not expected)


def test_annotations_give_text_aliases_and_obsolete_ids(build):
    graph = build(
        PREFIXES
        + """
        @prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
        :1 a owl:Class ; rdfs:label "Gabel"@de, "fork"@en-GB ; obo:IAO_0000115 "Has tines." ;
            o:hasExactSynonym "prong" ; o:hasOBONamespace "table" ; o:hasAlternativeId "TST:10" ;
            ex:made "never"^^<http://www.w3.org/2001/XMLSchema#date> .
        :2 a owl:Class ; owl:deprecated true ; obo:IAO_0100001 :1 .
        :3 a owl:Class ; owl:deprecated "true" ; obo:IAO_0100001 "TST_2" .
        :4 a owl:DeprecatedClass .
        ex:SoupSpoon a owl:Class ; rdfs:label "Colher"@pt ; rdfs:comment "Round."@en .
        ex:c17 a owl:Class ; rdfs:label "Messer"@de, "couteau"@fr .
        ex:hand a owl:NamedIndividual ; rdfs:label "not a class" .
        """
    )
    assert graph.terms == (
        ("TST:1", "fork", "Has tines.", ("prong",), "table"),
        ("http://example.org/kitchen#SoupSpoon", "SoupSpoon", "Round.", ("Colher",), ""),
        ("http://example.org/kitchen#c17", "Messer", "", ("couteau",), ""),
    )
    assert graph.aliases == dict.fromkeys(["TST:10", "TST:2", "TST:3"], "TST:1")
    assert graph.obsolete == {"TST:4"}


def test_a_class_may_carry_its_own_operator_as_in_owl_1(build):
    graph = build(document("turtle", ":1 owl:intersectionOf (:2 :3) .", ""))
    assert stated(graph) == {"T1>T2", "T1>T3"}


def test_a_home_made_part_of_counts(build):
    axiom = ":1 rdfs:subClassOf [ owl:onProperty ex:isPartOf ; owl:someValuesFrom :2 ] ."
    assert stated(build(document("turtle", axiom, ""))) == {"T1>T2 part_of"}


def test_skos_reads_both_directions_and_ignores_related(build):
    graph = build(
        PREFIXES
        + """
        @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        ex:scheme a skos:ConceptScheme ; skos:prefLabel "Scheme" ; skos:hasTopConcept :1 .
        :1 a skos:Concept ; skos:prefLabel "optics"@en ; skos:altLabel "light" ;
            skos:definition "Of light." ; skos:narrower :2 .
        :2 skos:prefLabel "lenses" ; skos:related :3 .
        :3 a skos:Concept ; skos:broader :1 ; xl:prefLabel [ xl:literalForm "mirrors"@en ] .
        """
    )
    assert (stated(graph), counts(graph)) == ({"T2>T1", "T3>T1"}, {})
    assert term(graph, "TST:1")[1:4] == ("optics", "Of light.", ("light",))
    assert [one.name for one in graph.terms] == ["optics", "lenses", "mirrors"]


def test_rdf_xml_with_entities_descriptions_relative_ids_and_latin_1(build):
    text = """<?xml version="1.0" encoding="ISO-8859-1"?>
    <!DOCTYPE rdf:RDF [ <!ENTITY w3 "http://www.w3.org/"> <!ENTITY owl "&w3;2002/07/owl#"> ]>
    <rdf:RDF xmlns:rdf="&w3;1999/02/22-rdf-syntax-ns#" xmlns:rdfs="&w3;2000/01/rdf-schema#">
      <rdf:Description rdf:ID="a"><rdf:type rdf:resource="&owl;Class"/>
        <rdfs:label>café &amp; thé</rdfs:label><rdfs:subClassOf rdf:resource="#b"/>
      </rdf:Description>
    </rdf:RDF>"""
    graph = build(text.encode("latin-1"))
    assert (stated(graph), term(graph, "a").name) == ({"a>b"}, "café & thé")


def test_owl_xml_with_entities_and_relative_ids(build):
    pytest.importorskip("pyhornedowl")
    graph = build(
        """<?xml version="1.0"?><!DOCTYPE Ontology [ <!ENTITY ex "http://example.org/k#"> ]>
        <Ontology xmlns="http://www.w3.org/2002/07/owl#" xml:base="http://example.org/k">
          <SubClassOf><Class IRI="#a"/><Class IRI="&ex;b"/></SubClassOf>
          <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>#a</IRI>
            <Literal xml:lang="en">pots &amp; pans</Literal></AnnotationAssertion>
        </Ontology>"""
    )
    assert graph.implications == (("http://example.org/k#a", "http://example.org/k#b"),)
    assert graph.terms[0].name == "pots & pans"


def test_the_missing_extra_is_named(build, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyhornedowl", None)
    with pytest.raises(HexlearnError, match=r"functional syntax.*'owl' extra.*pip install"):
        build("Ontology(\n)\n")


@pytest.mark.parametrize(
    ("syntax", "line", "message"),
    [
        ("turtle", "\n:1 rdfs:subClassOf nowhere:2 .", "line 10: .*not valid Turtle"),
        ("ofn", "SubClassOf(:1)", "line 5: .*not valid OWL"),
        ("ofn", "SubClassOf(:1 nowhere:2)", "line 5: .*undefined prefix"),
    ],
)
def test_a_syntax_error_names_its_line(build, syntax, line, message):
    with pytest.raises(HexlearnError, match=message):
        build(document(syntax, line, line))
