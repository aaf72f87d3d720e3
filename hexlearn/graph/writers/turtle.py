"""OWL as Turtle, in the vocabulary of the OBO Foundry, written as a stream in label order."""

import json
from typing import TextIO

from hexlearn.graph.writers.rows import ExportedEdges
from hexlearn_ontologies.identifiers import full_iri
from hexlearn_ontologies.records import Edge

_HEADER = """\
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oboInOwl: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

[] a owl:Ontology .
obo:IAO_0000115 a owl:AnnotationProperty .
oboInOwl:hasAlternativeId a owl:AnnotationProperty .
oboInOwl:hasOBONamespace a owl:AnnotationProperty .
oboInOwl:hasRelatedSynonym a owl:AnnotationProperty .
"""


def write(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a class for each label. A relation other than ``is_a`` becomes a restriction."""
    edges, aliases = selection.edges_by_source(), selection.aliases_by_label()
    stream.write(_HEADER)
    for relation in selection.relations():
        name = _literal(relation.replace("_", " "))
        stream.write(f"{_property(relation)} a owl:ObjectProperty ; rdfs:label {name} .\n")
    for term in selection.graph.terms:
        texts = [
            ("rdfs:label", term.name),
            ("obo:IAO_0000115", term.definition),
            ("oboInOwl:hasOBONamespace", term.namespace),
            *(("oboInOwl:hasRelatedSynonym", synonym) for synonym in term.synonyms),
            *(("oboInOwl:hasAlternativeId", alias) for alias in aliases.get(term.id, [])),
        ]
        statements = [
            f"<{full_iri(term.id)}> a owl:Class",
            *(f"{predicate} {_literal(text)}" for predicate, text in texts if text),
            *(_axiom(kind, edge) for kind, edge in edges.get(term.id, [])),
        ]
        stream.write("\n" + " ;\n    ".join(statements) + " .\n")
    for key in sorted(selection.graph.obsolete):
        stream.write(f"\n<{full_iri(key)}> a owl:Class ; owl:deprecated true .\n")


def _axiom(kind: str, edge: Edge) -> str:
    target = f"<{full_iri(edge.target)}>"
    if kind == "exclusion":
        return f"owl:disjointWith {target}"
    if edge.origin == "is_a":
        return f"rdfs:subClassOf {target}"
    restriction = f"owl:onProperty {_property(edge.origin)} ; owl:someValuesFrom {target}"
    return f"rdfs:subClassOf [ a owl:Restriction ; {restriction} ]"


def _property(relation: str) -> str:
    return "obo:BFO_0000050" if relation == "part_of" else f"<{full_iri(relation)}>"


def _literal(text: str) -> str:
    """Every JSON string is a Turtle string."""
    return json.dumps(text, ensure_ascii=False)
