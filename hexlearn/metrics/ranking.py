"""Metrics of scores. Tied scores count as one threshold, as in scikit-learn."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.metrics.arrays import Table, as_scores, as_sets, share

_SCORES_PER_CUT = 2


def mean_average_precision(truth: Table, scores: Table) -> float:
    """Return mAP: average precision within each instance, over the instances that have a label.

    >>> mean_average_precision([[1, 0, 0], [0, 1, 0]], [[0.9, 0.5, 0.1], [0.9, 0.5, 0.1]])
    0.75
    """
    labels = as_sets(truth)
    return masked_map(labels, as_scores(scores, labels.shape))


def micro_average_precision(truth: Table, scores: Table) -> float:
    """Return micro AU(PRC): average precision over all instance-label pairs, pooled.

    >>> micro_average_precision([[1, 0], [0, 1]], [[0.9, 0.2], [0.6, 0.4]])  # doctest: +NUMBER
    0.83
    """
    labels = as_sets(truth)
    pooled = as_scores(scores, labels.shape).reshape(1, -1)
    return float(average_precisions(labels.reshape(1, -1), pooled)[0])


def masked_map(
    truth: NDArray[np.bool_] | sparse.csr_array,
    scores: NDArray,
    mask: NDArray[np.bool_] | None = None,
    weights: NDArray | None = None,
) -> float:
    """Return the mean of :func:`average_precisions` over the rows that have a label."""
    precisions = average_precisions(truth, scores, mask)
    weights = ~np.isnan(precisions) * (1 if weights is None else weights)
    return share(np.nansum(precisions * weights), weights.sum())


def average_precisions(
    truth: NDArray[np.bool_] | sparse.csr_array,
    scores: NDArray,
    mask: NDArray[np.bool_] | None = None,
    line_of: NDArray[np.intp] | None = None,
) -> NDArray[np.float64]:
    """Return each row's average precision, or NaN for a row with no true label.

    Args:
        mask: The cells that count, shaped as ``scores``. By default all do.
        line_of: Each row's line of ``scores``, where rows that score alike share one.
    """
    line_of = np.arange(truth.shape[0]) if line_of is None else line_of
    rows, labels = truth.nonzero()
    if mask is None:
        ordered = np.sort(scores, axis=1)
    else:
        kept = mask[line_of[rows], labels]
        rows, labels, ordered = rows[kept], labels[kept], rank_last(scores, mask)
        ordered.sort(axis=1)
    values = scores[line_of[rows], labels]
    counts = np.bincount(rows, minlength=len(line_of))
    starts = np.cumsum(counts) - counts
    true_sorted = values[np.lexsort((values, rows))]
    width = np.full(len(rows), ordered.shape[1])
    at_least_as_high = _count_from(ordered.ravel(), line_of[rows] * width, width, values)
    true_among_them = _count_from(true_sorted, starts[rows], counts[rows], values)
    sums = np.bincount(rows, true_among_them / at_least_as_high, minlength=len(line_of))
    return np.divide(sums, counts, out=np.full(len(line_of), np.nan), where=counts > 0)


def rank_last(scores: NDArray, mask: NDArray[np.bool_]) -> NDArray:
    """Put the cells outside the mask below every score, where they change no precision."""
    return np.where(mask, scores, np.float32(-np.inf))


class PooledPrecision:
    """:func:`micro_average_precision`, exactly, without holding the scores of the false labels.

    Precision matters only at the true labels' scores. Once those are known, it is enough to count
    the scores that reach each.
    """

    def __init__(self, true_scores: NDArray) -> None:
        self._cuts, self._true = np.unique(true_scores, return_counts=True)
        self._reaching = np.zeros(len(self._cuts), np.int64)
        self._waiting: list[NDArray] = []

    def add(self, scores: NDArray, times: int = 1) -> None:
        """Count scores, of true and false labels alike, as occurring so many times each."""
        if times > 1:
            self._count(scores.flatten(), times)
            return
        self._waiting.append(scores.ravel())
        # Counting searches for every cut, so it waits until it has more scores than cuts.
        if sum(map(len, self._waiting)) >= _SCORES_PER_CUT * len(self._cuts):
            self._count_waiting()

    def result(self) -> float:
        """Return the average precision of all that was added."""
        self._count_waiting()
        hits = np.cumsum(self._true[::-1])[::-1]
        # A device may round a score differently when it computes it again.
        return share(self._true @ (hits / np.maximum(self._reaching, hits)), self._true.sum())

    def _count_waiting(self) -> None:
        if self._waiting:
            self._count(np.concatenate(self._waiting), 1)
            self._waiting.clear()

    def _count(self, scores: NDArray, times: int) -> None:
        scores.sort()
        self._reaching += times * (len(scores) - np.searchsorted(scores, self._cuts))


def _count_from(runs: NDArray, starts: NDArray, lengths: NDArray, values: NDArray) -> NDArray:
    """Count the entries of a sorted run that reach a value which is in it, for all runs at once."""
    low, high = starts, starts + lengths - 1
    while (low < high).any():
        middle = (low + high) // 2
        below = runs[middle] < values
        low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
    return starts + lengths - low
