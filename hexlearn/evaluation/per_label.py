"""Count each label's hits and mistakes, from a few rows of scores at a time."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.evaluation.one_path import depths
from hexlearn.evaluation.streaming import ScoreBlock
from hexlearn.graph.closure import blocks, ranges
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.by_label import LabelCounts
from hexlearn.metrics.ground_truth import GroundTruth


class LabelCounter:
    """Is shown all rows twice: by :meth:`add`, then by :meth:`add_again`.

    Average precision matters only at the scores of a label's true rows. The first pass finds
    those, and the second counts the scores that reach each.
    """

    def __init__(self, truth: GroundTruth, hierarchy: HexGraph) -> None:
        size = len(hierarchy.labels)
        self._truth = truth
        self._depths = depths(hierarchy.asserted_implications.pairs, size)
        self._namespaces = np.unique([t.namespace for t in hierarchy.terms], return_inverse=True)[1]
        self._predicted, self._right = np.zeros((2, size), np.int64)
        self._confusions = sparse.csr_array((size, size), dtype=np.int64)
        self._true_keys: list[NDArray[np.int64]] = []
        self._lowest = np.full(size, np.inf, np.float32)
        self._cuts = self._reaching = np.zeros(0, np.int64)

    def add(self, block: ScoreBlock) -> None:
        """Count the predicted sets of some rows."""
        true, predicted = self._truth.counted[block.rows], block.predicted(self._truth)
        self._predicted += label_counts(predicted)
        self._right += label_counts(sparse.csr_array(true.multiply(predicted)))
        self._confuse(block, true > predicted, predicted > true)
        rows, labels = true.nonzero()
        scores = block.scores[block.line_of[rows], labels]
        self._true_keys.append(_keys(labels, scores))
        np.minimum.at(self._lowest, labels, scores)

    def add_again(self, block: ScoreBlock) -> None:
        """Count the scores that reach each true one."""
        if self._true_keys:
            self._cuts, self._true_keys = np.sort(np.concatenate(self._true_keys)), []
            self._reaching = np.zeros_like(self._cuts)
        labels = np.flatnonzero(np.isfinite(self._lowest))
        scores = block.scores[:, labels][block.line_of]
        counted = self._truth.mask(block.rows)[:, labels] & (scores >= self._lowest[labels])
        keys = np.sort(_keys(np.broadcast_to(labels, scores.shape)[counted], scores[counted]))
        self._reaching += _count_reaching(keys, self._cuts)

    def result(self) -> LabelCounts:
        """Return the counts of the labels that are true or predicted at least once."""
        rows, hits = label_counts(self._truth.counted), _count_reaching(self._cuts, self._cuts)
        # A device may round a score differently when it computes it again.
        sums = np.bincount(self._cuts >> 32, hits / np.maximum(self._reaching, hits), len(rows))
        precision = np.divide(sums, rows, out=np.full(len(rows), np.nan), where=rows > 0)
        labels = np.flatnonzero(rows + self._predicted)
        confusions = self._confusions[labels]
        return LabelCounts(
            labels,
            rows[labels],
            self._predicted[labels],
            self._right[labels],
            precision[labels],
            np.ravel(confusions.argmax(axis=1)),
            np.ravel(confusions.max(axis=1).toarray()),
        )

    def _confuse(
        self, block: ScoreBlock, missed: sparse.csr_array, wrong: sparse.csr_array
    ) -> None:
        """Pair each missed label with the row's wrong label that is nearest to it in depth.

        Counting every pair would only ever name the wrong labels' common ancestors.
        """
        rows, labels = missed.nonzero()
        widths = np.diff(wrong.indptr)[rows]
        for part in blocks(widths):
            case = np.repeat(np.arange(len(rows))[part], widths[part])
            other = wrong.indices[ranges(wrong.indptr[rows[part]], widths[part])]
            alike = self._namespaces[other] == self._namespaces[labels[case]]
            case, other = case[alike], other[alike]
            gaps = np.abs(self._depths[other] - self._depths[labels[case]])
            order = np.lexsort((-block.scores[block.line_of[rows[case]], other], gaps, case))
            best = order[np.unique(case[order], return_index=True)[1]]
            cells = (np.ones(len(best), np.int64), (labels[case[best]], other[best]))
            self._confusions += sparse.csr_array(cells, self._confusions.shape)


def _keys(labels: NDArray, scores: NDArray[np.float32]) -> NDArray[np.int64]:
    """Return numbers that sort by label, then by score: the bits of positive floats do."""
    return (labels.astype(np.int64) << 32) | np.abs(scores, dtype=np.float32).view(np.uint32)


def _count_reaching(keys: NDArray[np.int64], cuts: NDArray[np.int64]) -> NDArray[np.int64]:
    """Count the sorted keys that have a cut's label, and at least its score."""
    return np.searchsorted(keys, ((cuts >> 32) + 1) << 32) - np.searchsorted(keys, cuts)
