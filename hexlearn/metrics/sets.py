"""Metrics of predicted label sets."""

import numpy as np

from hexlearn.metrics.arrays import Table, as_sets, share


def micro_f1(truth: Table, predicted: Table) -> float:
    """Return F1 over all instance-label pairs, pooled.

    >>> micro_f1([[1, 1], [0, 1]], [[1, 0], [0, 1]])
    0.8
    """
    true = as_sets(truth)
    chosen = as_sets(predicted, true.shape)
    return share(2 * (true & chosen).sum(), true.sum() + chosen.sum())


def macro_f1(truth: Table, predicted: Table) -> float:
    """Return the mean F1 of the labels that are true or predicted at least once.

    >>> macro_f1([[1, 1, 0], [1, 0, 0]], [[1, 0, 0], [1, 0, 0]])
    0.5
    """
    true = as_sets(truth)
    chosen = as_sets(predicted, true.shape)
    sizes = true.sum(axis=0) + chosen.sum(axis=0)
    scores = 2 * (true & chosen).sum(axis=0) / np.maximum(sizes, 1)
    return share(scores.sum(), np.count_nonzero(sizes))


def exact_match(truth: Table, predicted: Table) -> float:
    """Return the share of instances whose predicted set is exactly the true one.

    >>> exact_match([[1, 1], [0, 1]], [[1, 0], [0, 1]])
    0.5
    """
    true = as_sets(truth)
    return share((true == as_sets(predicted, true.shape)).all(axis=1).sum(), len(true))
