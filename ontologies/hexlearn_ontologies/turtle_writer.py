"""Write an ontology as OWL, or a thesaurus as SKOS, in Turtle, through rdflib."""

from collections.abc import Mapping

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Graph, Literal, Namespace, URIRef
from rdflib.term import Node

from hexlearn_ontologies.identifiers import OBO_PURL
from hexlearn_ontologies.owl import IDSPACE
from hexlearn_ontologies.records import DISJOINT, SUBCLASS, Edge, Metadata, Ontology, scope_of

_OBO = Namespace(OBO_PURL)
_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")

Triple = tuple[Node, Node, Node]


def to_turtle(
    ontology: Ontology, comments: Mapping[Edge, str] | None = None, *, skos: bool = False
) -> str:
    """Return a class for each term, or with ``skos`` a concept.

    Args:
        comments: What a patch says of each edge; an exclusion's origin is ``disjoint_from`` here.
            A patch does not describe its relations, since its source does.
    """
    metadata, graph = ontology.metadata, Graph(bind_namespaces="core")
    for prefix, namespace in (("obo", _OBO), ("oboInOwl", _IN_OWL), ("skos", str(SKOS))):
        graph.bind(prefix, namespace)

    def annotate(subject: Node, predicate: URIRef, text: str) -> None:
        if text:
            graph.add((subject, predicate, Literal(text)))
            if predicate not in RDFS:
                graph.add((predicate, RDF.type, OWL.AnnotationProperty))

    if not skos:
        graph.add((header := BNode("ontology"), RDF.type, OWL.Ontology))
        for prefix, iri in ontology.used_idspaces().items():
            annotate(header, URIRef(IDSPACE), f"{prefix} {iri}")
        for name in ontology.relations():
            relation = URIRef(metadata.relation(name).iri)
            graph.add((relation, RDF.type, OWL.ObjectProperty))
            if comments is None:
                annotate(relation, RDFS.label, name.replace("_", " "))
    for term in ontology.terms:
        node = URIRef(metadata.expand(term.id))
        graph.add((node, RDF.type, SKOS.Concept if skos else OWL.Class))
        annotate(node, RDFS.label, term.name)
        annotate(node, _OBO.IAO_0000115, term.definition)
        annotate(node, _IN_OWL.hasOBONamespace, term.namespace)
        for synonym in term.synonyms:
            scope = scope_of(synonym) or "RELATED"
            annotate(node, _IN_OWL[f"has{scope.title()}Synonym"], synonym)
    for alias, label in ontology.aliases.items():
        annotate(URIRef(metadata.expand(label)), _IN_OWL.hasAlternativeId, alias)
    for key in ontology.obsolete:
        graph.add((node := URIRef(metadata.expand(key)), RDF.type, OWL.Class))
        graph.add((node, OWL.deprecated, Literal(True)))

    exclusions = (edge._replace(origin=DISJOINT) for edge in ontology.exclusions)
    # Numbered blank nodes give the same bytes each time.
    for number, edge in enumerate([*ontology.implications, *exclusions]):
        triples = edge_triples(edge, metadata, BNode(f"restriction{number}"), skos=skos)
        if comments and edge in comments:
            axiom = BNode(f"axiom{number}")
            triples += [(axiom, RDF.type, OWL.Axiom), *axiom_triples(axiom, triples[0])]
            annotate(axiom, RDFS.comment, comments[edge])
        graph += triples
    return graph.serialize(format="turtle")


def edge_triples(
    edge: Edge, metadata: Metadata, restriction: Node, *, skos: bool = False
) -> list[Triple]:
    """Return the triple that states an edge, then those of the restriction that it may need."""
    source, target = URIRef(metadata.expand(edge.source)), URIRef(metadata.expand(edge.target))
    if edge.origin == DISJOINT:
        return [(source, OWL.disjointWith, target)]
    if edge.origin in SUBCLASS and not skos:
        return [(source, RDFS.subClassOf, target)]
    relation = URIRef(metadata.relation(edge.origin).iri)
    if skos:
        return [(source, relation, target)]
    return [
        (source, RDFS.subClassOf, restriction),
        (restriction, RDF.type, OWL.Restriction),
        (restriction, OWL.onProperty, relation),
        (restriction, OWL.someValuesFrom, target),
    ]


def axiom_triples(axiom: Node, triple: Triple) -> list[Triple]:
    """Return the triples by which ``axiom`` stands for another, and can carry its annotations."""
    roles = (OWL.annotatedSource, OWL.annotatedProperty, OWL.annotatedTarget)
    return [(axiom, role, node) for role, node in zip(roles, triple, strict=True)]
