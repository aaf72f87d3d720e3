"""Build a HEX graph from ontologies, edge lists or labelled data."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, get_args

from hexlearn.graph import assumptions
from hexlearn.graph.assembly import as_records, assemble
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import MIN_CONFIDENCE, MIN_SUPPORT
from hexlearn.progress import SILENT, Progress
from hexlearn_ontologies.errors import HexlearnError
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.reading import read_ontology
from hexlearn_ontologies.records import Ontology
from hexlearn_ontologies.sniff import Kind, sniff

Exclusions = Literal["declared", "siblings", "cooccurrence", "none"]


def build_hex(
    sources: Any,
    *,
    relations=None,
    namespace=(),
    root=(),
    exclusions=None,
    cross_namespace=False,
    strict=False,
    progress=SILENT,
    **later,
) -> HexGraph:
    with progress.task("Reading"):
        found = [
            read_ontology(source)
            for source in ([sources] if isinstance(sources, str | PathLike) else sources)
        ]
    graph = assemble(
        found,
        relations=relations and relations.split(","),
        namespaces=namespace,
        roots=root,
        cross_namespace=cross_namespace,
        strict=strict,
    )
    if exclusions == "none":
        return graph.with_edges(exclusions=Edges.of({}))
    return graph if exclusions == "declared" else assumptions.with_sibling_exclusions(graph)
