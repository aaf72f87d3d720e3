"""Scores as a CAFA submission holds them. ``predict`` writes this, and ``evaluate`` measures it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.propagation import Entries, Propagator
from hexlearn.metrics.constraints import broken_implications
from hexlearn.model.top_k import TieOrder, best_entries

MOST_TERMS = 1_500
_STEPS = 1_000  # three decimals are never more than three significant figures


class Submission:
    """Closes scores under the whole graph, cuts them and rounds them.

    No step can put a child before its parent, so what is left of a row holds all its ancestors.
    """

    def __init__(self, graph: HexGraph, top_k: int = MOST_TERMS) -> None:
        self._graph, self._top_k, self._ties = graph, top_k, TieOrder.of(graph)

    def closed(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return scores with each ancestor raised to its descendants; the same array if none is."""
        if not broken_implications(scores, self._graph).any():
            return scores
        return self._propagator.raise_ancestors(scores)

    def entries(self, closed: NDArray[np.float32], lowest: float = 0.0) -> Entries:
        """Return each row's lines in order, with float64 scores above 0 and from ``lowest``."""
        places = np.flatnonzero(closed >= max(lowest - 1 / _STEPS, 0.4 / _STEPS))
        found = Entries(*np.divmod(places, closed.shape[1]), closed.ravel()[places])
        best = best_entries(found, self._top_k, self._ties)
        # Rounding makes new ties, among which parents must come first again.
        rounded = best._replace(values=_rounded(best.values).astype(np.float32))
        rows, labels, values = best_entries(rounded, self._top_k, self._ties)
        scores = _rounded(values)
        listed = (scores > 0) & (scores >= lowest)
        return Entries(rows[listed], labels[listed], scores[listed])

    def matrix(self, closed: NDArray[np.float32], lowest: float) -> sparse.csr_array:
        """Return the :meth:`entries` as [rows, labels]."""
        rows, labels, scores = self.entries(closed, lowest)
        return sparse.csr_array((scores, (rows, labels)), closed.shape)

    @cached_property
    def _propagator(self) -> Propagator:
        return Propagator(self._graph.minimal_implications.pairs, len(self._graph.labels))


def _rounded(scores: NDArray) -> NDArray[np.float64]:
    """Return the very numbers that a reader of the file will parse."""
    return np.rint(scores.astype(np.float64) * _STEPS) / _STEPS
