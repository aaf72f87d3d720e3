"""Accuracy where each row has one answer: a most specific label, with all that it implies."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.evaluation.streaming import ScoreBlock
from hexlearn.graph.closure import levels
from hexlearn.graph.edges import Pairs, lookup
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.arrays import share
from hexlearn.metrics.ground_truth import GroundTruth

_FIRST = (1, 5)


def depths(implications: Pairs, size: int) -> NDArray[np.int64]:
    """Return the length of each label's longest path upwards."""
    found = np.zeros(size, np.int64)
    for depth, labels in enumerate(levels(implications, size)):
        found[labels] = depth
    return found


class PathAccuracy:
    """Ranks the leaves of each row that has one path.

    A leaf is right if it is the row's most specific label, or lies under it.

    Args:
        refused: The rows that get no answer, and so count as wrong.
        roots: The labels that say nothing. The first level is the one below them.

    Attributes:
        several: The rows that have more than one path. They are not measured.
    """

    def __init__(
        self,
        truth: GroundTruth,
        hierarchy: HexGraph,
        leaves: NDArray[np.intp],
        roots: NDArray[np.bool_],
        refused: NDArray[np.bool_] | None = None,
    ) -> None:
        self._above, size = hierarchy.ancestors, len(hierarchy.labels)
        strictly_above = self._above > sparse.eye_array(size, dtype=bool, format="csr")
        self._leaves = leaves
        self._refused = np.zeros(truth.closed.shape[0], bool) if refused is None else refused
        self._true = sparse.csr_array(hierarchy.close(truth.closed).multiply(~roots))
        self._true.eliminate_zeros()
        self._ends = self._true > self._true @ strictly_above
        self._single = np.diff(self._ends.indptr) == 1
        self.several = int(np.count_nonzero(np.diff(self._ends.indptr) > 1))
        pairs = hierarchy.asserted_implications.pairs
        self._levels = depths(pairs[~roots[pairs[:, 1]]], size)
        self._found = np.zeros(max(_FIRST), np.int64)
        self._at_level, self._wrong_at_level = np.zeros((2, self._levels.max() + 1), np.int64)

    def add(self, block: ScoreBlock) -> None:
        """Count some rows."""
        kept = self._single[block.rows]
        rows, lines = block.rows[kept], block.line_of[kept]
        if not len(rows) or not len(self._leaves):
            return
        ends, found = self._ends[rows].indices, np.zeros(len(rows), bool)
        scores, every = block.scores[:, self._leaves], np.arange(len(block.scores))
        for place in range(len(self._found)):
            best = scores.argmax(axis=1)
            leaves, scored = self._leaves[best][lines], scores[every, best][lines] > 0
            scores[every, best], scored = 0, scored & ~self._refused[rows]
            found |= scored & lookup(self._above, leaves, ends)
            self._found[place] += np.count_nonzero(found)
            if place == 0:
                self._add_levels(rows, leaves, scored)

    def result(self) -> dict[str, float]:
        """Return ``top_1``, ``top_5``, and ``level_1`` onwards for the best leaf's path."""
        rows = np.count_nonzero(self._single)
        return {f"top_{k}": share(self._found[k - 1], rows) for k in _FIRST} | {
            f"level_{level + 1}": share(count - self._wrong_at_level[level], count)
            for level, count in enumerate(self._at_level.tolist())
            if count
        }

    def _add_levels(self, rows: NDArray, leaves: NDArray, scored: NDArray[np.bool_]) -> None:
        """A row is right at a level if the path holds all of its labels there."""
        lines, labels = self._true[rows].nonzero()
        count = len(self._at_level)
        cells = lines.astype(np.int64) * count + self._levels[labels]
        missed = ~(scored[lines] & lookup(self._above, leaves[lines], labels))
        self._at_level += np.bincount(np.unique(cells) % count, minlength=count)
        self._wrong_at_level += np.bincount(np.unique(cells[missed]) % count, minlength=count)
