"""The metrics of the CAFA challenges, as ``cafaeval`` computes them with its default options.

Columns follow ``graph.labels``. True labels gain their ancestors, and each label takes the highest
score among its descendants. Only the instances that have a label in the namespace count.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hexlearn.errors import HexlearnError
from hexlearn.graph.closure import blocks
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import adjacency, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Propagator
from hexlearn.metrics.arrays import Table, as_scores, as_sparse, as_sparse_sets

# Not k / 100: some of these lie a rounding error above that, and a score of 0.35 misses 0.35.
THRESHOLDS = np.arange(0.01, 1, 0.01)


def fmax(
    truth: Table, scores: Table, graph: HexGraph, namespace: str | None = None, roots: bool = True
) -> float:
    """Return the best F1 of mean precision and mean recall, over the thresholds 0.01 to 0.99.

    Args:
        namespace: May be left out if the graph has at most one.
        roots: Whether labels without a parent count.

    >>> graph = HexGraph.from_edges([("a", "top"), ("b", "top")])
    >>> fmax([[1, 0, 0], [0, 1, 0]], [[0.9, 0.2, 0], [0.5, 0.4, 0]], graph)  # doctest: +NUMBER
    0.91
    """
    weights = np.ones(len(graph.labels)) if roots else below_roots(graph)
    return _curves(truth, scores, graph, namespace, weights).fmax()


def weighted_fmax(
    truth: Table, scores: Table, graph: HexGraph, accretion: ArrayLike, namespace: str | None = None
) -> float:
    """Return :func:`fmax` with each label weighted by its :func:`information_accretion`.

    >>> graph = HexGraph.from_edges([("a", "top"), ("b", "top")])
    >>> weighted_fmax([[1, 0, 0]], [[0.5, 0.5, 0]], graph, accretion=[1, 2, 0])
    0.5
    """
    return _curves(truth, scores, graph, namespace, accretion).fmax()


def smin(
    truth: Table, scores: Table, graph: HexGraph, accretion: ArrayLike, namespace: str | None = None
) -> float:
    """Return the least ``hypot(missed, wrong)`` over the thresholds, in mean bits per instance.

    >>> graph = HexGraph.from_edges([("a", "top"), ("b", "top")])
    >>> smin([[1, 0, 0]], [[0.5, 0.5, 0]], graph, accretion=[1, 2, 0])
    2.0
    """
    return _curves(truth, scores, graph, namespace, accretion).smin()


def information_accretion(truth: Table, graph: HexGraph) -> NDArray[np.float64]:
    """Return ``log2((1 + instances with all a label's parents) / (1 + instances with it))``.

    For a label without parents, the first count is of the instances annotated in its namespace.

    >>> information_accretion([[1, 0], [0, 1], [0, 1]], HexGraph.from_edges([("a", "top")]))
    array([1., 0.])
    """
    size, pairs = len(graph.labels), graph.minimal_implications.pairs
    closed = graph.close(as_sparse_sets(truth, (None, size)))
    counts, parents = label_counts(closed), np.bincount(pairs[:, 0], minlength=size)
    eligible = np.zeros(size, np.int64)
    for members in namespaces(graph).values():
        eligible[members] = np.count_nonzero(closed @ members)
    eligible[pairs[:, 0]] = counts[pairs[:, 1]]
    eligible[parents > 1] = 0
    children = adjacency(pairs[parents[pairs[:, 0]] > 1, ::-1], size).astype(np.int32)
    for rows in blocks(closed @ np.diff(children.indptr)):
        met = closed[rows] @ children
        eligible += np.bincount(met.indices[met.data == parents[met.indices]], minlength=size)
    return np.log2((1 + eligible) / (1 + counts))


def namespaces(graph: HexGraph) -> dict[str, NDArray[np.bool_]]:
    """Return the labels of each namespace. Those that have none are under the empty name."""
    spaces = np.array([term.namespace for term in graph.terms])
    return {name: spaces == name for name in sorted(set(spaces.tolist()))}


def below_roots(graph: HexGraph) -> NDArray[np.float64]:
    """Return a weight of 1 for each label that has a parent, and of 0 for the others."""
    return (np.diff(graph.ancestors.indptr) > 1).astype(np.float64)


class Curves:
    """Sums over the instances of one namespace at each threshold, gathered a block at a time."""

    def __init__(self, members: NDArray[np.bool_], weights: NDArray[np.float64]) -> None:
        self._labels, self._weights = np.flatnonzero(members), weights[members]
        self.rows, self._true, self._highest = 0, 0.0, 0.0
        self._predicting, self._precision, self._recall, self._hit, self._wrong = np.zeros(
            (5, len(THRESHOLDS))
        )

    def add(self, truth: sparse.csr_array, scores: sparse.csr_array) -> None:
        """Add rows of closed labels, with scores that never fall from a child to its parent."""
        truth = truth[:, self._labels]
        annotated = np.flatnonzero(np.diff(truth.indptr))
        truth, entries = truth[annotated], scores[annotated][:, self._labels].tocoo()
        width, weights = len(THRESHOLDS) + 1, self._weights[entries.col]
        cells = entries.row * width + np.searchsorted(THRESHOLDS, entries.data, side="right")
        hit, predicted = (
            np.bincount(cells, part, len(annotated) * width)
            .reshape(-1, width)[:, :0:-1]
            .cumsum(axis=1)[:, ::-1]
            for part in (weights * lookup(truth, entries.row, entries.col), weights)
        )
        true = truth @ self._weights
        self.rows += len(annotated)
        self._true += true.sum()
        self._highest = entries.data.max(initial=self._highest)
        self._predicting += np.count_nonzero(predicted, axis=0)
        self._precision += _ratio(hit, predicted).sum(axis=0)
        self._recall += _ratio(hit, true[:, None]).sum(axis=0)
        self._hit += hit.sum(axis=0)
        self._wrong += (predicted - hit).sum(axis=0)

    def fmax(self) -> float:
        """Precision is averaged over the rows that predict something, and recall over all."""
        if not self.rows:
            return float("nan")
        precision, recall = _ratio(self._precision, self._predicting), self._recall / self.rows
        return float(_ratio(2 * precision * recall, precision + recall).max())

    def smin(self) -> float:
        """Thresholds that no score reaches do not count, unless that is all of them."""
        if not self.rows:
            return float("nan")
        reached = max(1, int(np.searchsorted(THRESHOLDS, self._highest, side="right")))
        return float(np.hypot(self._true - self._hit, self._wrong)[:reached].min() / self.rows)


def _ratio(parts: NDArray, wholes: NDArray) -> NDArray[np.float64]:
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


def _curves(
    truth: Table, scores: Table, graph: HexGraph, namespace: str | None, weights: ArrayLike
) -> Curves:
    size, named = len(graph.labels), namespaces(graph)
    choices = [name for name in named if name]
    if namespace not in choices and (namespace is not None or len(choices) > 1):
        advice = f"Choose from: {', '.join(choices)}." if choices else "This graph has none."
        raise HexlearnError(f"Expected a namespace of the graph, not {namespace!r}. {advice}")
    bits = np.asarray(weights)
    if bits.shape != (size,) or bits.dtype.kind not in "biuf" or not (bits >= 0).all():
        raise HexlearnError(f"Expected {size:,} weights of 0 or more, one for each label.")
    true = as_sparse_sets(truth, (None, size))
    table = (as_sparse if sparse.issparse(scores) else as_scores)(scores, true.shape)
    members = named[namespace] if namespace else np.ones(size, bool)
    curves = Curves(members, np.where(np.isinf(bits), 0.0, bits))
    propagator = Propagator(graph.minimal_implications.pairs, size)
    for rows in blocks(np.full(true.shape[0], max(size // 4, len(THRESHOLDS)))):
        raised = propagator.raise_ancestors(as_scores(table[rows])).astype(np.float64)
        if ((raised < 0) | (raised > 1)).any():
            raise HexlearnError("Expected scores from 0 to 1. Were logits given in their place?")
        raised[raised < THRESHOLDS[0]] = 0
        curves.add(graph.close(true[rows]), sparse.csr_array(raised))
    return curves
