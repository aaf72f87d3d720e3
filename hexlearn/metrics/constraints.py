"""Metrics that need the graph. Columns follow ``graph.labels``."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.cooccurrence import pair_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Propagator
from hexlearn.metrics.arrays import Table, as_scores, as_sets, share
from hexlearn.metrics.ranking import mean_average_precision
from hexlearn.metrics.sets import micro_f1

_BLOCK_ENTRIES = 200_000


def hierarchy_violation(scores: Table, graph: HexGraph) -> float:
    """Return HCV: the share of (instance, minimal implication) pairs where the child scores higher.

    >>> hierarchy_violation([[0.9, 0.2], [0.1, 0.2]], HexGraph.from_edges([("child", "parent")]))
    0.5
    """
    matrix = as_scores(scores, (None, len(graph.labels)))
    edges = max(len(graph.minimal_implications), 1)
    return share(broken_implications(matrix, graph).sum(), len(matrix) * edges)


def broken_implications(scores: NDArray, graph: HexGraph) -> NDArray[np.int64]:
    """Return for each instance the number of minimal implications whose child scores higher."""
    children, parents = graph.minimal_implications.pairs.T.astype(np.intp)
    counts, step = np.zeros(len(scores), np.int64), 1 + _BLOCK_ENTRIES // (1 + len(children))
    for start in range(0, len(scores), step):
        block = scores[start : start + step]
        broken = block.take(children, axis=1) > block.take(parents, axis=1)
        if broken.any():
            counts[start : start + step] = np.count_nonzero(broken, axis=1)
    return counts


def exclusion_violation(predicted: Table, graph: HexGraph) -> float:
    """Return ECV: the share of (instance, minimal exclusion) pairs with both labels predicted.

    >>> exclusion_violation([[1, 1], [1, 0]], HexGraph.from_edges(exclusions=[("cat", "dog")]))
    0.5
    """
    chosen = as_sets(predicted, (None, len(graph.labels)))
    pairs = graph.minimal_exclusions.pairs
    broken = pair_counts(sparse.csr_array(chosen), pairs).sum()
    return share(broken, len(chosen) * max(len(pairs), 1))


def constrained_mean_average_precision(
    truth: Table, scores: Table, graph: HexGraph, leave_out: Iterable[str] = ()
) -> float:
    """Return CmAP: mAP after each label takes the highest score among its descendants.

    >>> graph = HexGraph.from_edges([("child", "parent")], labels=["child", "other", "parent"])
    >>> constrained_mean_average_precision([[1, 0, 1]], [[0.9, 0.5, 0.1]], graph)
    1.0
    """
    true = as_sets(truth, (None, len(graph.labels)))
    propagator = Propagator(graph.minimal_implications.pairs, len(graph.labels))
    raised = propagator.raise_ancestors(as_scores(scores, true.shape))
    counted = _counted(graph, leave_out)
    return mean_average_precision(true[:, counted], raised[:, counted])


def hierarchical_f1(
    truth: Table, predicted: Table, graph: HexGraph, leave_out: Iterable[str] = ()
) -> float:
    """Return micro F1 after both the true and the predicted sets gain all their ancestors.

    >>> hierarchical_f1([[1, 1]], [[1, 0]], HexGraph.from_edges([("child", "parent")]))
    1.0
    """
    true = as_sets(truth, (None, len(graph.labels)))
    counted = _counted(graph, leave_out)
    sets = (sparse.csr_array(matrix) for matrix in (true, as_sets(predicted, true.shape)))
    return micro_f1(*(graph.close(matrix)[:, counted] for matrix in sets))


def _counted(graph: HexGraph, leave_out: Iterable[str]) -> NDArray[np.intp]:
    left_out = set(leave_out)
    return np.flatnonzero([label not in left_out for label in graph.labels])
