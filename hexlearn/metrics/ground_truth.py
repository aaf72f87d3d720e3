"""The true labels of some rows, with the mask of the cells that the metrics count."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.counted import counted_labels, known_namespaces
from hexlearn.graph.hexgraph import HexGraph


class GroundTruth:
    """The labels of the rows to measure on, and where their absence means anything.

    The mask leaves out the roots, the namespaces in which a row has no annotation, and the cells
    of ``unknown``. Rows have few distinct masks, so it is held as those patterns.

    Attributes:
        closed: The annotated labels with their ancestors.
        counted: Those of them that the mask keeps.
        patterns: The distinct rows of the mask, boolean [patterns, labels].
        pattern_of: Each row's line of ``patterns``.
    """

    def __init__(
        self, graph: HexGraph, annotated: sparse.csr_array, unknown: sparse.csr_array | None = None
    ) -> None:
        self.graph, self.closed = graph, graph.close(annotated)
        self.namespaces, counted = known_namespaces(graph, self.closed), counted_labels(graph)
        self.patterns, self.pattern_of = counted[None], np.zeros(annotated.shape[0], np.intp)
        if self.namespaces is not None:
            known, self.pattern_of = np.unique(self.namespaces.known, axis=0, return_inverse=True)
            self.patterns = known[:, self.namespaces.namespace_of] & counted
        if unknown is not None and unknown.nnz:
            self._leave_out(unknown > self.closed)
        self.counted = self.masked(np.arange(annotated.shape[0]), self.closed)

    def mask(self, rows: NDArray[np.intp] | slice = slice(None)) -> NDArray[np.bool_]:
        """Return which cells count, as [rows, labels]."""
        return self.patterns[self.pattern_of[rows]]

    def masked(self, rows: NDArray[np.intp], sets: sparse.csr_array) -> sparse.csr_array:
        """Return the label sets of these rows, less the cells that do not count."""
        patterns = np.repeat(self.pattern_of[rows], np.diff(sets.indptr))
        kept = sparse.csr_array(
            (self.patterns[patterns, sets.indices], sets.indices, sets.indptr),
            sets.shape,
            copy=True,
        )
        kept.eliminate_zeros()
        return kept

    def _leave_out(self, unknown: sparse.csr_array) -> None:
        spans = zip(self.pattern_of.tolist(), pairwise(unknown.indptr.tolist()), strict=True)
        keys = [(pattern, unknown.indices[a:b].tobytes()) for pattern, (a, b) in spans]
        examples = {key: row for row, key in enumerate(keys)}
        rows, numbers = [*examples.values()], {key: place for place, key in enumerate(examples)}
        self.patterns = self.mask(np.array(rows)) & ~unknown[rows].toarray()
        self.pattern_of = np.array([numbers[key] for key in keys], np.intp)
