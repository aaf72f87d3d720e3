"""How well learned distances between labels follow a true hierarchy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph

from hexlearn.errors import HexlearnError
from hexlearn.graph.edges import adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.arrays import Table, as_scores

_BLOCK_DISTANCES = 4_000_000


def hierarchy_correlation(
    distances: Table, graph: HexGraph, labels: Sequence[str] | None = None
) -> float:
    """Return Spearman's correlation of distances with path lengths, over all pairs of labels.

    Paths follow the minimal implications in either direction. Labels with no path between them
    meet at an added root above the top-level labels.

    Args:
        distances: A symmetric [labels, labels] matrix.
        labels: The labels of its rows and columns; by default ``graph.labels``.

    >>> chain = HexGraph.from_edges([("a", "b"), ("b", "c")])
    >>> hierarchy_correlation([[0, 3, 7], [3, 0, 3], [7, 3, 0]], chain)
    1.0
    """
    labels = graph.labels if labels is None else labels
    if strangers := [label for label in labels if label not in graph.index]:
        raise HexlearnError(f"The hierarchy has no label '{strangers[0]}'. Leave it out.")
    places = np.array([graph.index[label] for label in labels], np.intp)
    upper = np.triu_indices(len(places), 1)
    learned = as_scores(distances, (len(places), len(places)))
    return rank_correlation(learned[upper], path_lengths(graph, places)[upper])


def path_lengths(graph: HexGraph, places: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return the square matrix of the path lengths that :func:`hierarchy_correlation` uses."""
    size, pairs = len(graph.labels), graph.minimal_implications.pairs
    edges = adjacency(np.concatenate([pairs, pairs[:, ::-1]]), size).astype(np.float64)
    lengths, step = np.empty((len(places), len(places))), max(1, _BLOCK_DISTANCES // size)
    for start in range(0, len(places), step):
        some = slice(start, start + step)
        lengths[some] = csgraph.dijkstra(edges, indices=places[some])[:, places]
    tops = np.setdiff1d(np.arange(size), pairs[:, 0])
    to_root = 1 + csgraph.dijkstra(edges, indices=tops, min_only=True)[places]
    return np.where(np.isinf(lengths), to_root[:, None] + to_root, lengths)


def rank_correlation(first: NDArray, second: NDArray) -> float:
    """Return Spearman's correlation, or NaN if either side is constant."""
    from scipy import stats  # takes half a second, which every other metric is spared

    if any(len(np.unique(side)) < 2 for side in (first, second)):
        return float("nan")
    return float(stats.spearmanr(first, second).statistic)
