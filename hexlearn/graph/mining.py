"""Mine implications and exclusions from a boolean [instances, labels] matrix."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.errors import tally
from hexlearn.graph.closure import ancestors, essential_implications
from hexlearn.graph.cooccurrence import chance_of_never_meeting, confident_pairs, label_counts
from hexlearn.graph.edges import Edges, Pairs, as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn_ontologies.records import Edge, Ontology, Term

MIN_SUPPORT = 5
MIN_CONFIDENCE = 1.0
SIGNIFICANCE = 0.05
_BLOCK_ENTRIES = 4_000_000


def indicators(label_sets: Sequence[Collection[str]], labels: Sequence[str]) -> sparse.csr_array:
    """Return the boolean [instances, labels] matrix of the ``labels`` that each set holds."""
    index = {label: place for place, label in enumerate(labels)}
    cells = as_pairs(
        [
            (row, index[name])
            for row, names in enumerate(label_sets)
            for name in names
            if name in index
        ]
    )
    shape = (len(label_sets), len(labels))
    return sparse.csr_array((np.ones(len(cells), bool), tuple(cells.T)), shape=shape)


def mine_implications(
    targets: sparse.csr_array,
    min_support: int = MIN_SUPPORT,
    min_confidence: float = MIN_CONFIDENCE,
    depth: NDArray | None = None,
) -> Pairs:
    """Return each ``(a, b)`` seen ``min_support`` times, with P(b | a) of ``min_confidence``.

    The result has no cycle: an edge runs from the rarer label to the commoner. Between equally
    common labels it runs from the greater ``depth``, then from the later column.
    """
    counts = label_counts(targets)
    keys = (-np.arange(len(counts)), np.zeros(len(counts)) if depth is None else -depth, counts)
    rank = np.argsort(np.lexsort(keys))
    pairs = confident_pairs(targets, min_support, min_confidence)
    return pairs[rank[pairs[:, 0]] < rank[pairs[:, 1]]]


def minimal_mined_implications(
    targets: sparse.csr_array, graph: HexGraph, chance: float = 0.0
) -> Pairs:
    """Return the transitive reduction of the implications that no row breaks.

    Labels that always come together form a chain, in the direction of the graph's own edges.

    Args:
        chance: An implication needs ``MIN_SUPPORT`` rows, or a p-value below this in Fisher's exact
            test. Two rows say much of a parent that has three, and nothing of a common one.
    """
    depth, rows = np.diff(graph.ancestors.indptr), targets.shape[0]
    pairs = mine_implications(targets, 1 if chance else MIN_SUPPORT, depth=depth)
    child, parent = label_counts(targets)[pairs.T]
    unlikely = chance_of_never_meeting(child, rows - parent, rows) < chance
    pairs = pairs[(child >= MIN_SUPPORT) | unlikely]
    closure = ancestors(pairs, len(graph.labels))
    return Edges.of({"mined": pairs[essential_implications(pairs, closure)]}).pairs


def first_equivalents(
    targets: sparse.csr_array, min_support: int = MIN_SUPPORT
) -> NDArray[np.int64]:
    """Return, for each label, the first one that has the same ``min_support`` or more instances."""
    columns = targets.tocsc()
    columns.sort_indices()
    first = np.arange(targets.shape[1])
    seen: dict[bytes, int] = {}
    for label in np.flatnonzero(label_counts(targets) >= min_support).tolist():
        rows = columns.indices[columns.indptr[label] : columns.indptr[label + 1]]
        first[label] = seen.setdefault(rows.tobytes(), label)
    return first


def mine_exclusions(
    targets: sparse.csr_array,
    min_support: int = MIN_SUPPORT,
    significance: float = SIGNIFICANCE,
) -> Pairs:
    """Return the pairs of labels that never meet, although chance says that they should.

    Each label needs ``min_support`` instances. If all labels are independent, the chance of
    finding any pair at all is at most ``significance``. ``targets`` should be closed.
    """
    counts = label_counts(targets)
    labels = np.flatnonzero(counts >= min_support)
    if len(labels) < 2:
        return as_pairs([])
    sizes, size_of, members = np.unique(counts[labels], return_inverse=True, return_counts=True)
    chances = chance_of_never_meeting(sizes[:, None], sizes, targets.shape[0])
    telling = np.asarray(chances <= _corrected_level(chances, members, significance))
    usable = telling.sum(axis=1)[size_of] > 0
    labels, size_of = labels[usable], size_of[usable]

    rows = targets[:, labels].astype(np.int32)
    columns = rows.T.tocsr()
    step = max(1, _BLOCK_ENTRIES // max(1, len(labels)))
    found = [as_pairs([])]
    for start in range(0, len(labels), step):
        apart = (columns[start : start + step] @ rows).toarray() == 0
        apart &= telling[np.ix_(size_of[start : start + step], size_of)]
        first, second = np.nonzero(np.triu(apart, start + 1))
        found.append(as_pairs(np.stack([labels[first + start], labels[second]], axis=1)))
    return np.concatenate(found)


def mine_ontology(
    labels: Sequence[str],
    targets: sparse.csr_array,
    min_support: int = MIN_SUPPORT,
    min_confidence: float = MIN_CONFIDENCE,
) -> Ontology:
    """Return the implications and the equivalences in the data, as a source for a graph."""
    first = first_equivalents(targets, min_support)
    leaders = np.flatnonzero(first == np.arange(len(labels)))
    pairs = leaders[mine_implications(targets[:, leaders], min_support, min_confidence)]
    groups = defaultdict(list)
    for label, leader in zip(labels, first.tolist(), strict=True):
        groups[leader].append(label)
    counts = label_counts(targets)
    rare = [f"{labels[i]} ({counts[i]})" for i in np.flatnonzero(counts < min_support).tolist()]
    message = (
        f"Mined no edge for {{}} label[|s] with fewer instances than --min-support {min_support}."
    )
    return Ontology(
        terms=[
            # A merged label's name shows all that it stands for, wherever it is printed.
            Term(label, " = ".join(groups[place]) if len(groups[place]) > 1 else "")
            for place, label in enumerate(labels)
        ],
        implications=[Edge(labels[a], labels[b], "cooccurrence") for a, b in pairs.tolist()],
        equivalences=[(labels[a], labels[b]) for a, b in enumerate(first.tolist()) if a != b],
        notes=tally("rare_labels", message, rare),
        relations_chosen=True,
    )


def _corrected_level(chances: NDArray, members: NDArray, significance: float) -> float:
    """Return Tarone's level: Bonferroni's, over only the pairs common enough to reach it.

    ``chances[i, j]`` is the p-value of an empty overlap between the ``members[i]`` labels of one
    frequency and the ``members[j]`` labels of another.
    """
    pairs = np.outer(members, members) - np.diag(members)  # each is counted in both orders
    low, high = 1, max(1, int(pairs.sum()) // 2)
    while low < high:
        middle = (low + high) // 2
        if pairs[chances <= significance / middle].sum() <= 2 * middle:
            high = middle
        else:
            low = middle + 1
    return significance / low
