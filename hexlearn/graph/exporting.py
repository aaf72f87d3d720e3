"""Write a graph in the format that a file name asks for."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.writers import graphml, obo, tsv, turtle
from hexlearn.graph.writers.rows import ExportedEdges
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import atomic_text

_WRITERS = {".tsv": tsv, ".graphml": graphml, ".obo": obo, ".ttl": turtle}
_ONTOLOGY_FORMATS = (obo, turtle)


@dataclass(frozen=True)
class Exported:
    """The number of edges that were written, and what the format could not hold."""

    implications: int
    exclusions: int
    notes: tuple[Note, ...]


def export_graph(graph: HexGraph, path: StrPath, *, asserted: bool = False) -> Exported:
    """Write the minimal edges, or all ``asserted`` ones, as TSV, GraphML, OBO or Turtle."""
    writer = _WRITERS.get(Path(path).suffix.lower())
    if writer is None:
        raise file_error(path, f"the name must end in one of {', '.join(_WRITERS)}. Change -o.")
    notes = []
    if writer in _ONTOLOGY_FORMATS:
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
    if writer is tsv:
        ends = np.concatenate([selection.implications.pairs, selection.exclusions.pairs]).ravel()
        lone = np.flatnonzero(np.bincount(ends, minlength=len(graph.labels)) == 0)
        message = "Left out {} label(s) that have no edge. The other formats hold them."
        notes += tally("lone_labels", message, [graph.labels[label] for label in lone])
    with atomic_text(path) as stream:
        writer.write(selection, stream)
    return Exported(len(selection.implications), len(selection.exclusions), tuple(notes))
