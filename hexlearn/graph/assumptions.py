"""Add the exclusions that no source states, and drop those that data contradict."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from hexlearn.errors import Note, plural, tally
from hexlearn.graph.cooccurrence import pair_counts
from hexlearn.graph.edges import Edges, Pairs
from hexlearn.graph.exclusions import MAX_FAMILY, MAX_SIBLING_PAIRS, share_descendant, sibling_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.mining import MIN_SUPPORT, mine_exclusions
from hexlearn.graph.validation import describe


def with_sibling_exclusions(graph: HexGraph) -> HexGraph:
    """Assume that siblings which share no descendant exclude each other."""
    pairs, left_out = sibling_pairs(
        graph.minimal_implications.pairs, [term.namespace for term in graph.terms]
    )
    families = [
        f"the {members:,} children of {describe(graph.terms[parent])}"
        if parent >= 0
        else f"{members:,} top-level labels"
        for parent, members in left_out
    ]
    message = (
        "Assumed no exclusions in {} very large group[|s] of siblings: the cap is "
        f"{MAX_FAMILY:,} siblings in a group and {MAX_SIBLING_PAIRS:,} pairs in all."
    )
    return _add(graph, "sibling", pairs, tally("large_families", message, families))


def with_mined_exclusions(
    graph: HexGraph, targets: sparse.csr_array, min_support: int = MIN_SUPPORT
) -> HexGraph:
    """Add the exclusions that a boolean [instances, graph labels] matrix bears out."""
    return _add(graph, "cooccurrence", mine_exclusions(graph.close(targets), min_support), [])


def without_contradicted(graph: HexGraph, targets: sparse.csr_array) -> HexGraph:
    """Drop each exclusion that some instance breaks, directly or through its labels' ancestors."""
    edges = graph.asserted_exclusions
    counts = pair_counts(graph.close(targets), edges.pairs)
    notes = []
    for kind, members in (("declared", edges.declared()), ("assumed", ~edges.declared())):
        broken = np.flatnonzero(members & (counts > 0))
        examples = tuple(
            plural(counts[edge], "{} instance[|s] with ")
            + " and ".join(describe(graph.terms[label]) for label in edges.pairs[edge])
            for edge in broken[np.argsort(-counts[broken], kind="stable")[:3]]
        )
        if examples:
            message = plural(
                len(broken), f"Dropped {{}} {kind} exclusion[|s] that the data contradict."
            )
            notes.append(Note(f"contradicted_{kind}_exclusions", len(broken), message, examples))
    return graph.with_edges(exclusions=edges[counts == 0], notes=notes)


def _add(graph: HexGraph, origin: str, pairs: Pairs, notes: Iterable[Note]) -> HexGraph:
    """Add those of ``pairs`` that leave every label possible."""
    pairs = pairs[~share_descendant(pairs, graph.minimal_implications.pairs, graph.ancestors)]
    groups = graph.asserted_exclusions.by_origin()
    groups[origin] = np.concatenate([groups.get(origin, pairs[:0]), pairs])
    return graph.with_edges(exclusions=Edges.of(groups, symmetric=True), notes=notes)
