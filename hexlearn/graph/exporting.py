"""Write a graph for other tools: as TSV, GraphML, OBO 1.4, or OWL in Turtle.

Each format is written as a stream, since a library would hold a million exclusions as objects.
"""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import STANDARD_OUTPUT, atomic_text
from hexlearn_ontologies.identifiers import LOCAL_NAMESPACE, OBO_PURL, short_id
from hexlearn_ontologies.owl import IDSPACE
from hexlearn_ontologies.records import ASSUMED, ENTAILED, Edge, Metadata, Term

_ROWS_AT_ONCE = 100_000
_SUBCLASS = ("is_a", ENTAILED)

_GRAPHML_KEYS = {
    "graph": ("generator", "obsolete"),
    "node": ("name", "definition", "namespace", "synonyms", "aliases"),
    "edge": ("kind", "origin"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROLS = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", "\f": "\\f"}
_IN_QUOTES = str.maketrans({**_CONTROLS, '"': '\\"'})
_IN_TEXT = str.maketrans({**_CONTROLS, **{mark: f"\\{mark}" for mark in "!{}"}})
_IN_ID = str.maketrans({**_CONTROLS, **{mark: f"\\{mark}" for mark in ' !{}[]",:'}})
_PLAIN_ID = re.compile(r"[A-Za-z]\w*:[\w.-]+|https?://[\w.-]+(/[\w./~-]*)?(#[\w./~-]*)?", re.ASCII)
_TURTLE_HEADER = """\
@prefix obo: <http://purl.obolibrary.org/obo/> .
@prefix oboInOwl: <http://www.geneontology.org/formats/oboInOwl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

_:ontology a owl:Ontology .
obo:IAO_0000115 a owl:AnnotationProperty .
oboInOwl:hasAlternativeId a owl:AnnotationProperty .
oboInOwl:hasOBONamespace a owl:AnnotationProperty .
oboInOwl:hasRelatedSynonym a owl:AnnotationProperty .
"""


@dataclass(frozen=True)
class ExportedEdges:
    """A graph, and those of its edges that are to be written.

    An edge is written once, with its strongest origin, or with ``every_origin`` once for each
    origin that a source states.
    """

    graph: HexGraph
    implications: Edges
    exclusions: Edges
    every_origin: bool = False

    def rows(self) -> Iterator[tuple[str, Edge]]:
        """Yield each edge with its kind."""
        yield from (("implication", edge) for edge in self._spell(self.implications))
        yield from (("exclusion", edge) for edge in self._spell(self.exclusions))

    def _spell(self, edges: Edges) -> Iterator[Edge]:
        """Yield edges with their labels' ids."""
        labels = self.graph.labels
        origins = {}
        for bits in np.unique(edges.origins).tolist():
            names = [name for bit, name in enumerate(edges.names) if bits >> bit & 1]
            stated = [name for name in names if name not in ASSUMED]
            origins[bits] = stated if stated and self.every_origin else names[:1]
        for start in range(0, len(edges), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            pairs, masks = edges.pairs[block].tolist(), edges.origins[block].tolist()
            for (source, target), bits in zip(pairs, masks, strict=True):
                for origin in origins[bits]:
                    yield Edge(labels[source], labels[target], origin)

    def edges_by_source(self) -> dict[str, list[tuple[str, Edge]]]:
        """Group :meth:`rows` by the label that they start from."""
        groups: dict[str, list[tuple[str, Edge]]] = {}
        for kind, edge in self.rows():
            groups.setdefault(edge.source, []).append((kind, edge))
        return groups

    def aliases_by_label(self) -> dict[str, list[str]]:
        """Return the other ids of each label that has any."""
        groups: dict[str, list[str]] = {}
        for alias, label in sorted(self.graph.aliases.items()):
            groups.setdefault(label, []).append(alias)
        return groups

    def relations(self) -> list[str]:
        """Return the origins of the implications, but for ``is_a``."""
        return [name for name in self.implications.by_origin() if name not in _SUBCLASS]


@dataclass(frozen=True)
class Exported:
    """The number of edges that were written, and what the format could not hold."""

    implications: int
    exclusions: int
    notes: tuple[Note, ...]


def export_graph(graph: HexGraph, path: StrPath, *, asserted: bool = False) -> Exported:
    """Write the minimal edges, or all ``asserted`` ones, as TSV, GraphML, OBO or Turtle."""
    writer = _WRITERS.get(".tsv" if path == STANDARD_OUTPUT else Path(path).suffix.lower())
    if writer is None:
        raise file_error(path, f"the name must end in one of {', '.join(_WRITERS)}. Change -o.")
    notes = []
    if writer in (write_obo, write_turtle):
        # A reasoner would take an assumption for a fact.
        declared = graph.asserted_exclusions.declared()
        graph = graph.with_edges(exclusions=graph.asserted_exclusions[declared])
        if assumed := int((~declared).sum()):
            message = (
                f"Left out {assumed:,} assumed exclusion(s): an ontology states only declared "
                "ones. A .tsv or .graphml export holds them all."
            )
            notes.append(Note("assumed_exclusions", assumed, message))
    selection = (
        ExportedEdges(
            graph, graph.asserted_implications, graph.asserted_exclusions, every_origin=True
        )
        if asserted
        else ExportedEdges(graph, graph.minimal_implications, graph.minimal_exclusions)
    )
    if writer is write_tsv:
        ends = np.concatenate([selection.implications.pairs, selection.exclusions.pairs]).ravel()
        lone = np.flatnonzero(np.bincount(ends, minlength=len(graph.labels)) == 0)
        message = "Left out {} label(s) that have no edge. The other formats hold them."
        notes += tally("lone_labels", message, [graph.labels[label] for label in lone])
    with atomic_text(path) as stream:
        writer(selection, stream)
    return Exported(len(selection.implications), len(selection.exclusions), tuple(notes))


def write_tsv(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a row for each edge."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(("kind", "source", "target", "origin"))
    table.writerows((kind, *edge) for kind, edge in selection.rows())


def write_graphml(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a node for each label and an edge for each constraint. Lists are JSON text."""
    graph, aliases = selection.graph, selection.aliases_by_label()
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    stream.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, keys in _GRAPHML_KEYS.items():
        for key in keys:
            stream.write(f'<key id="{key}" for="{owner}" attr.name="{key}" attr.type="string"/>\n')
    stream.write('<graph edgedefault="directed">\n')
    stream.write(_graphml_data(generator="hexlearn", obsolete=sorted(graph.obsolete)) + "\n")
    ids = {label: quoteattr(_NOT_XML.sub(" ", label)) for label in graph.labels}
    for term in graph.terms:
        data = _graphml_data(
            name=term.name,
            definition=term.definition,
            namespace=term.namespace,
            synonyms=list(term.synonyms),
            aliases=aliases.get(term.id, []),
        )
        stream.write(f"<node id={ids[term.id]}>{data}</node>\n")
    for kind, (source, target, origin) in selection.rows():
        data = _graphml_data(kind=kind, origin=origin)
        stream.write(f"<edge source={ids[source]} target={ids[target]}>{data}</edge>\n")
    stream.write("</graph>\n</graphml>\n")


def _graphml_data(**values: str | list[str]) -> str:
    texts = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in values.items()
        if value
    }
    return "".join(
        f'<data key="{key}">{escape(_NOT_XML.sub(" ", text))}</data>' for key, text in texts.items()
    )


def write_obo(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a stanza for each label, obsolete id and relation."""
    edges, aliases = selection.edges_by_source(), selection.aliases_by_label()
    metadata = selection.graph.metadata
    stream.write(obo_header(metadata, selection.graph.labels, selection.relations()))
    for term in selection.graph.terms:
        lines = _stanza(term, aliases.get(term.id, []), edges.get(term.id, []), metadata)
        stream.write("\n[Term]\n" + "\n".join(lines) + "\n")
    for key in sorted(selection.graph.obsolete):
        stream.write(f"\n[Term]\nid: {obo_id(key)}\nis_obsolete: true\n")
    for relation in selection.relations():
        name = relation.replace("_", " ").translate(_IN_TEXT)
        stream.write(f"{obo_typedef(relation, metadata)}name: {name}\n")
        if relation == "part_of":
            stream.write("is_transitive: true\n")


def obo_header(metadata: Metadata, labels: Iterable[str], relations: Iterable[str]) -> str:
    """Return a header under which these ids stand for the same IRIs as in the source."""
    lines = ["format-version: 1.4", "auto-generated-by: hexlearn"]
    lines += [f"idspace: {prefix} {iri}" for prefix, iri in _idspaces(metadata, labels)]
    owners = filter(None, (_owner(relation, metadata) for relation in relations))
    lines += [f"ontology: {owner}" for owner in sorted(owners)[:1]]
    return "".join(f"{line}\n" for line in lines)


def obo_typedef(relation: str, metadata: Metadata) -> str:
    """Return the start of a relation's stanza."""
    key, iri = metadata.relation(relation)
    settled = ":" in key or _owner(relation, metadata) or iri.startswith(LOCAL_NAMESPACE)
    return f"\n[Typedef]\nid: {obo_id(key)}\n" + ("" if settled else f"xref: {short_id(iri)}\n")


def obo_clause(relation: str, target: str, metadata: Metadata) -> str:
    """Return the line that states an edge."""
    if relation in (*_SUBCLASS, "disjoint_from"):
        return f"{'is_a' if relation in _SUBCLASS else relation}: {obo_id(target)}"
    return f"relationship: {obo_id(metadata.relation(relation).id)} {obo_id(target)}"


def obo_quoted(text: str) -> str:
    """Return a text in quotes."""
    return f'"{text.translate(_IN_QUOTES)}"'


def _owner(relation: str, metadata: Metadata) -> str:
    """Return the ``ontology`` header under which OWL tools give a bare relation its IRI."""
    key, iri = metadata.relation(relation)
    return iri.removeprefix(OBO_PURL).removesuffix(f"#{key}") if iri.endswith(f"#{key}") else ""


def _idspaces(metadata: Metadata, labels: Iterable[str]) -> list[tuple[str, str]]:
    used = {label.partition(":")[0] for label in labels} & metadata.idspaces.keys()
    return [(prefix, metadata.idspaces[prefix]) for prefix in sorted(used)]


def _stanza(
    term: Term, aliases: list[str], edges: list[tuple[str, Edge]], metadata: Metadata
) -> Iterator[str]:
    yield f"id: {obo_id(term.id)}"
    if term.name:
        yield f"name: {term.name.translate(_IN_TEXT)}"
    if term.namespace:
        yield f"namespace: {obo_id(term.namespace)}"
    yield from (f"alt_id: {obo_id(alias)}" for alias in aliases)
    if term.definition:
        yield f"def: {obo_quoted(term.definition)} []"
    yield from (f"synonym: {obo_quoted(text)} RELATED []" for text in term.synonyms)
    yield from (obo_clause(_relation(kind, edge), edge.target, metadata) for kind, edge in edges)


def _relation(kind: str, edge: Edge) -> str:
    return "disjoint_from" if kind == "exclusion" else edge.origin


def obo_id(key: str) -> str:
    """Return an id with the marks of OBO's syntax escaped."""
    return key if _PLAIN_ID.fullmatch(key) else key.translate(_IN_ID)


def write_turtle(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a class for each label. A relation other than ``is_a`` becomes a restriction."""
    edges, aliases = selection.edges_by_source(), selection.aliases_by_label()
    metadata = selection.graph.metadata
    stream.write(_TURTLE_HEADER)
    for prefix, iri in _idspaces(metadata, selection.graph.labels):
        stream.write(f"<{IDSPACE}> a owl:AnnotationProperty .\n")
        stream.write(f"_:ontology <{IDSPACE}> {turtle_literal(f'{prefix} {iri}')} .\n")
    for relation in selection.relations():
        name = turtle_literal(relation.replace("_", " "))
        stream.write(
            f"<{metadata.relation(relation).iri}> a owl:ObjectProperty ; rdfs:label {name} .\n"
        )
    for term in selection.graph.terms:
        texts = [
            ("rdfs:label", term.name),
            ("obo:IAO_0000115", term.definition),
            ("oboInOwl:hasOBONamespace", term.namespace),
            *(("oboInOwl:hasRelatedSynonym", synonym) for synonym in term.synonyms),
            *(("oboInOwl:hasAlternativeId", alias) for alias in aliases.get(term.id, [])),
        ]
        statements = [
            f"<{metadata.expand(term.id)}> a owl:Class",
            *(f"{predicate} {turtle_literal(text)}" for predicate, text in texts if text),
            *(
                turtle_axiom(_relation(kind, edge), edge.target, metadata)
                for kind, edge in edges.get(term.id, [])
            ),
        ]
        stream.write("\n" + " ;\n    ".join(statements) + " .\n")
    for key in sorted(selection.graph.obsolete):
        stream.write(f"\n<{metadata.expand(key)}> a owl:Class ; owl:deprecated true .\n")


def turtle_axiom(relation: str, target: str, metadata: Metadata) -> str:
    """Return the predicate and the object that state an edge in OWL."""
    iri = f"<{metadata.expand(target)}>"
    if relation == "disjoint_from":
        return f"owl:disjointWith {iri}"
    if relation in _SUBCLASS:
        return f"rdfs:subClassOf {iri}"
    restriction = f"owl:onProperty <{metadata.relation(relation).iri}> ; owl:someValuesFrom {iri}"
    return f"rdfs:subClassOf [ a owl:Restriction ; {restriction} ]"


def turtle_literal(text: str) -> str:
    """Every JSON string is a Turtle string."""
    return json.dumps(text, ensure_ascii=False)


_WRITERS = {".tsv": write_tsv, ".graphml": write_graphml, ".obo": write_obo, ".ttl": write_turtle}
ENDINGS = tuple(_WRITERS)
