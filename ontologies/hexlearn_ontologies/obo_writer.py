"""Write an ontology as OBO 1.4, through pronto."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import fastobo
import pronto

from hexlearn_ontologies.identifiers import LOCAL_NAMESPACE, OBO_PURL, short_id
from hexlearn_ontologies.records import DISJOINT, SUBCLASS, Edge, Metadata, Ontology, Term, scope_of

_PLAIN_ID = re.compile(r"[A-Za-z]\w*:[\w.-]+|https?://[\w.-]+(/[\w./~-]*)?(#[\w./~-]*)?", re.ASCII)
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"} | {
    c: f"\\{c}" for c in '\\ !{}[]",:'
}
# fastobo writes marks such as ! bare within an id, where they start a comment. So each passes
# through it as a private-use character, and is escaped afterwards.
_HIDE = {ord(mark): 0x10FF00 + ord(mark) for mark in _ESCAPES}
_SHOW = {0x10FF00 + ord(mark): escaped for mark, escaped in _ESCAPES.items()}


def to_obo(ontology: Ontology, comments: Mapping[Edge, str] | None = None) -> str:
    """Return a stanza for each term, obsolete id and relation.

    Args:
        comments: What a patch says of each edge; an exclusion's origin is ``disjoint_from`` here.
            A patch does not describe its relations, since its source does.
    """
    metadata, document = ontology.metadata, pronto.Ontology()
    document.metadata.auto_generated_by = "hexlearn"
    document.metadata.idspaces = {
        prefix: (iri, None) for prefix, iri in ontology.used_idspaces().items()
    }
    relations = {name: _add_relation(document, name, metadata) for name in ontology.relations()}
    if comments is None:
        for name, relation in relations.items():
            relation.name, relation.transitive = name.replace("_", " "), name == "part_of"
    aliases = defaultdict(list)
    for alias, label in ontology.aliases.items():
        aliases[label].append(_id(alias))
    stanzas = {}
    for term in ontology.terms:
        stanza = stanzas[term.id] = document.create_term(_id(term.id))
        stanza.name = term.name or None
        stanza.namespace = _id(term.namespace) or None
        stanza.definition = pronto.Definition(term.definition) if term.definition else None
        stanza.alternate_ids = aliases.get(term.id, ())
        for synonym in term.synonyms:
            stanza.add_synonym(str(synonym), scope_of(synonym) or "RELATED")
    for key in ontology.obsolete:
        document.create_term(_id(key)).obsolete = True
    for source, target, origin in ontology.implications:
        if origin in SUBCLASS:
            stanzas[source].superclasses().add(stanzas[target])
        elif relations[origin] in (links := stanzas[source].relationships):
            links[relations[origin]].add(stanzas[target])
        else:
            links[relations[origin]] = [stanzas[target]]
    for source, target, _ in ontology.exclusions:
        stanzas[source].disjoint_from.add(stanzas[target])
    text = document.dumps()
    return (_commented(text, comments, metadata) if comments else text).translate(_SHOW)


def edge_line(edge: Edge, metadata: Metadata, qualifiers: Mapping[str, str]) -> str:
    """Return the line that states an edge in its source's stanza, with ``{key="value"}``."""
    return str(_qualified(_clause(edge, metadata), qualifiers)).translate(_SHOW)


def text_lines(term: Term) -> list[str]:
    """Return the lines of a stanza that name and describe its term."""
    clauses: list[Any] = [fastobo.term.NameClause(term.name)]
    if term.namespace:
        clauses.append(fastobo.term.NamespaceClause(fastobo.id.parse(_id(term.namespace))))
    if term.definition:
        clauses.append(fastobo.term.DefClause(term.definition, []))
    for text in term.synonyms:
        synonym = fastobo.syn.Synonym(str(text), scope_of(text) or "RELATED")
        clauses.append(fastobo.term.SynonymClause(synonym))
    return [line.translate(_SHOW) for line in (f"id: {_id(term.id)}", *map(str, clauses))]


def _id(key: str) -> str:
    return key if _PLAIN_ID.fullmatch(key) else key.translate(_HIDE)


def _clause(edge: Edge, metadata: Metadata) -> Any:
    target = fastobo.id.parse(_id(edge.target))
    if edge.origin in SUBCLASS:
        return fastobo.term.IsAClause(target)
    if edge.origin == DISJOINT:
        return fastobo.term.DisjointFromClause(target)
    relation = fastobo.id.parse(_id(metadata.relation(edge.origin).id))
    return fastobo.term.RelationshipClause(relation, target)


def _qualified(clause: Any, qualifiers: Mapping[str, str]) -> Any:
    if qualifiers:
        clause.qualifiers = fastobo.qual.QualifierList(
            [fastobo.qual.Qualifier(fastobo.id.parse(k), value) for k, value in qualifiers.items()]
        )
    return clause


def _add_relation(document: pronto.Ontology, name: str, metadata: Metadata) -> pronto.Relationship:
    """Declare a relation so that OWL tools give it the IRI that it has in the source."""
    key, iri = metadata.relation(name)
    relation = document.create_relationship(_id(key))
    if iri.endswith(f"#{key}"):  # a bare id takes its IRI from the header
        owner = iri.removeprefix(OBO_PURL).removesuffix(f"#{key}")
        document.metadata.ontology = document.metadata.ontology or owner
    elif ":" not in key and not iri.startswith(LOCAL_NAMESPACE):
        relation.xrefs = frozenset({pronto.Xref(short_id(iri))})
    return relation


def _commented(text: str, comments: Mapping[Edge, str], metadata: Metadata) -> str:
    """pronto has no place for the qualifiers of a line. fastobo, which writes for it, has."""
    said = {
        (_id(edge.source), str(_clause(edge, metadata))): comment
        for edge, comment in comments.items()
    }
    document = fastobo.loads(text)
    for frame in document:
        for clause in frame:
            if comment := said.get((str(frame.id), str(clause))):
                _qualified(clause, {"comment": comment})
    return str(document)
