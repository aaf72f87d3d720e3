"""Write a graph for other tools: as TSV, GraphML, OBO 1.4, or OWL in Turtle.

TSV and GraphML hold the assumed exclusions too, which can be millions, so they are streamed.
"""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from hexlearn.errors import Note, file_error, plural, tally
from hexlearn.graph.edges import IS_A, Edges, pair_keys
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import STANDARD_OUTPUT, atomic_text, spreadsheet_id
from hexlearn_ontologies.records import ASSUMED, Edge, Ontology

_ROWS_AT_ONCE = 100_000

_GRAPHML_KEYS = {
    "graph": ("generator", "obsolete"),
    "node": ("name", "definition", "namespace", "synonyms", "aliases"),
    "edge": ("kind", "origin"),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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

    def aliases_by_label(self) -> dict[str, list[str]]:
        """Return the other ids of each label that has any."""
        groups: dict[str, list[str]] = {}
        for alias, label in sorted(self.graph.aliases.items()):
            groups.setdefault(label, []).append(alias)
        return groups

    def as_ontology(self) -> Ontology:
        """Return the labels and these edges, as a reader would."""
        graph = self.graph
        return Ontology(
            graph.terms,
            list(self._spell(self.implications)),
            list(self._spell(self.exclusions)),
            aliases=graph.aliases,
            obsolete=graph.obsolete,
            metadata=graph.metadata,
        )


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
                "Left out {} assumed exclusion[|s]: an ontology states only declared "
                "ones. A .tsv or .graphml export holds them all."
            )
            notes.append(Note("assumed_exclusions", assumed, plural(assumed, message)))
        selection = _as_axioms(graph, asserted)
    elif asserted:
        edges = graph.asserted_implications, graph.asserted_exclusions
        selection = ExportedEdges(graph, *edges, every_origin=True)
    else:
        selection = ExportedEdges(graph, graph.minimal_implications, graph.minimal_exclusions)
    if writer is write_tsv:
        ends = np.concatenate([selection.implications.pairs, selection.exclusions.pairs]).ravel()
        lone = np.flatnonzero(np.bincount(ends, minlength=len(graph.labels)) == 0)
        message = "Left out {} label[|s] with no edge. The other formats hold them."
        notes += tally("lone_labels", message, [graph.labels[label] for label in lone])
    with atomic_text(path) as stream:
        writer(selection, stream)
    return Exported(len(selection.implications), len(selection.exclusions), tuple(notes))


def _as_axioms(graph: HexGraph, asserted: bool) -> ExportedEdges:
    """To a reasoner, a path with ``part_of`` in it repeats no ``is_a``, and breaks no exclusion."""
    kinds, edges = graph.is_a, graph.asserted_implications
    if asserted:
        return ExportedEdges(graph, edges, kinds.asserted_exclusions, every_origin=True)
    minimal = pair_keys(graph.minimal_implications.pairs)
    others = {
        name: pairs[np.isin(pair_keys(pairs), minimal) | kinds.implies(pairs)]
        for name, pairs in edges.by_origin().items()
        if name not in IS_A
    }
    implications = kinds.minimal_implications.union(Edges.of(others))
    return ExportedEdges(graph, implications, kinds.minimal_exclusions, every_origin=True)


def write_tsv(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a row for each edge."""
    table = csv.writer(stream, delimiter="\t", lineterminator="\n")
    table.writerow(("kind", "source", "target", "origin"))
    table.writerows((kind, *map(spreadsheet_id, edge)) for kind, edge in selection.rows())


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
    from hexlearn_ontologies.obo_writer import to_obo

    stream.write(to_obo(selection.as_ontology()))


def write_turtle(selection: ExportedEdges, stream: TextIO) -> None:
    """Write a class for each label. A relation other than ``is_a`` becomes a restriction."""
    from hexlearn_ontologies.turtle_writer import to_turtle

    stream.write(to_turtle(selection.as_ontology()))


_WRITERS = {".tsv": write_tsv, ".graphml": write_graphml, ".obo": write_obo, ".ttl": write_turtle}
ENDINGS = tuple(_WRITERS)
