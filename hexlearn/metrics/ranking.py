"""Metrics of scores. Tied scores count as one threshold, as in scikit-learn."""

import numpy as np
from numpy.typing import NDArray

from hexlearn.metrics.arrays import Table, as_scores, as_sets, share


def mean_average_precision(truth: Table, scores: Table) -> float:
    """Return mAP: average precision within each instance, over the instances that have a label.

    >>> mean_average_precision([[1, 0, 0], [0, 1, 0]], [[0.9, 0.5, 0.1], [0.9, 0.5, 0.1]])
    0.75
    """
    labels = as_sets(truth)
    precisions = average_precisions(labels, as_scores(scores, labels.shape))
    return share(np.nansum(precisions), np.count_nonzero(~np.isnan(precisions)))


def micro_average_precision(truth: Table, scores: Table) -> float:
    """Return micro AU(PRC): average precision over all instance-label pairs, pooled.

    >>> micro_average_precision([[1, 0], [0, 1]], [[0.9, 0.2], [0.6, 0.4]])  # doctest: +NUMBER
    0.83
    """
    labels = as_sets(truth)
    pooled = as_scores(scores, labels.shape).reshape(1, -1)
    return float(average_precisions(labels.reshape(1, -1), pooled)[0])


def average_precisions(truth: NDArray[np.bool_], scores: NDArray) -> NDArray[np.float64]:
    """Return each row's average precision, or NaN for a row with no true label."""
    rows, columns = np.nonzero(truth)
    values = scores[rows, columns]
    counts = np.bincount(rows, minlength=len(truth))
    starts = np.cumsum(counts) - counts
    true_sorted = values[np.lexsort((values, rows))]
    width = np.full(len(rows), truth.shape[1])
    at_least_as_high = _count_from(np.sort(scores, axis=1).ravel(), rows * width, width, values)
    true_among_them = _count_from(true_sorted, starts[rows], counts[rows], values)
    sums = np.bincount(rows, true_among_them / at_least_as_high, minlength=len(truth))
    return np.divide(sums, counts, out=np.full(len(truth), np.nan), where=counts > 0)


def _count_from(runs: NDArray, starts: NDArray, lengths: NDArray, values: NDArray) -> NDArray:
    """Count the entries of a sorted run that reach a value which is in it, for all runs at once."""
    low, high = starts, starts + lengths - 1
    while (low < high).any():
        middle = (low + high) // 2
        below = runs[middle] < values
        low, high = np.where(below, middle + 1, low), np.where(below, high, middle)
    return starts + lengths - low
