"""Turn what the readers found into a HEX graph with its stated edges, and back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from hexlearn.errors import HexlearnError, tally
from hexlearn.graph.edges import Edges
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.merging import cut_branch, keep_relations, merge
from hexlearn_ontologies.records import Edge, Ontology


def assemble(
    sources: Sequence[Ontology],
    *,
    relations: Collection[str] | None = None,
    namespaces: Collection[str] = (),
    roots: Collection[str] = (),
    cross_namespace: bool = False,
    strict: bool = False,
) -> HexGraph:
    """Merge sources, choose their edges and their branch, and check the result.

    The branch is cut first, so that a fault elsewhere in a source does not stand in the way.
    """
    ontology = merge(keep_relations(sources, relations))
    if not ontology.terms:
        raise HexlearnError("There is no live term to make a graph of. Check the source.")
    if not cross_namespace:
        chosen = {edge for one in sources if one.relations_chosen for edge in one.implications}
        ontology = _within_namespaces(ontology, chosen)
    if namespaces or roots:
        ontology = cut_branch(ontology, namespaces, roots)
    index = {term.id: place for place, term in enumerate(ontology.terms)}
    return HexGraph.validated(
        ontology.terms,
        Edges.of(_by_origin(ontology.implications, index)),
        Edges.of(_by_origin(ontology.exclusions, index), symmetric=True),
        aliases=ontology.aliases,
        obsolete=ontology.obsolete,
        notes=ontology.notes,
        other_relations=_other_relations(sources, ontology, index),
        strict=strict,
    )


def as_records(graph: HexGraph) -> Ontology:
    """Return a graph as a source, so that it can be merged or cut."""
    labels = graph.labels
    implications, exclusions = (
        [
            Edge(labels[source], labels[target], origin)
            for origin, pairs in edges.by_origin().items()
            for source, target in pairs.tolist()
        ]
        for edges in (graph.asserted_implications, graph.asserted_exclusions)
    )
    return Ontology(
        graph.terms,
        implications,
        exclusions,
        aliases=graph.aliases,
        obsolete=graph.obsolete,
        relations_chosen=True,
        exclusions_chosen=True,
    )


def _other_relations(
    sources: Sequence[Ontology], kept: Ontology, index: Mapping[str, int]
) -> Edges:
    """Return the pairs of labels that only a relation which was left out joins."""
    used = {edge[:2] for edge in kept.implications}
    pairs = [
        (index[source], index[target])
        for one in sources
        for source, target, _ in one.implications
        if (source, target) not in used and source in index and target in index
    ]
    return Edges.of({"other": pairs})


def _within_namespaces(ontology: Ontology, chosen: Collection[Edge]) -> Ontology:
    """Annotations do not pass from a function to the process that it is part of."""
    spaces = {term.id: term.namespace for term in ontology.terms if term.namespace}
    kept, crossing = [], set()
    for edge in ontology.implications:
        if edge.origin == "part_of" and edge not in chosen:
            here, there = spaces.get(edge.source), spaces.get(edge.target)
            if here and there and here != there:
                crossing.add(f"{edge.source} part_of {edge.target}")
                continue
        kept.append(edge)
    message = "Dropped {} part_of edge(s) between namespaces; --cross-namespace keeps them."
    notes = [*ontology.notes, *tally("cross_namespace_edges", message, sorted(crossing))]
    return replace(ontology, implications=kept, notes=notes)


def _by_origin(edges: Iterable[Edge], index: Mapping[str, int]) -> dict[str, list[int]]:
    ends = defaultdict[str, list[int]](list)
    for source, target, origin in edges:
        ends[origin] += index[source], index[target]
    return ends
