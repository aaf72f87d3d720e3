"""Classifiers that turn features into the probability that a pair is a missing edge."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hexlearn.curation.ranking.result import Columns

# Trees need many examples. With few they overfit, and lose to the geometry that they rerank.
_MIN_POSITIVES_FOR_TREES = 150
_TREES_OUTWEIGH_AT = 500
_BLOCK_ROWS = 100_000
_LEVELS = 96
_HOPELESS_LOGIT = -8.0  # below this the trees would change nothing that anyone reads


def as_matrix(columns: Columns) -> NDArray[np.float32]:
    """Move the columns into one matrix, in their order, so that they are never held twice."""
    matrix = np.empty((len(next(iter(columns.values()))), len(columns)), np.float32, order="F")
    for place, name in enumerate(list(columns)):
        matrix[:, place] = columns.pop(name)
    return matrix


class Ranker:
    """A logistic regression, joined by boosted trees as the examples grow in number."""

    def __init__(self, matrix: NDArray, truth: NDArray[np.bool_], weights: NDArray) -> None:
        positives = int(weights[truth].sum())
        self._centre, self._scale = matrix.mean(axis=0), np.maximum(matrix.std(axis=0), 1e-3)
        self._linear = LogisticRegression(C=0.1, solver="newton-cholesky", tol=1e-5, max_iter=30)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            self._linear.fit(self._standard(matrix), truth, weights)
        self._trees, self._tree_share = None, 0.0
        if positives >= _MIN_POSITIVES_FOR_TREES and matrix.shape[1] > 1:
            self._tree_share = positives / (positives + _TREES_OUTWEIGH_AT)
            self._trees = HistGradientBoostingClassifier(
                learning_rate=0.1,
                max_iter=min(130, 45 + positives // 30),
                max_leaf_nodes=min(31, 6 + positives // 100),
                min_samples_leaf=30,
                l2_regularization=20.0,
                max_features=0.3,
                max_bins=_LEVELS + 1,
                early_stopping=False,
                random_state=0,
            ).fit(_coarse(matrix), truth, weights)

    def chances(self, matrix: NDArray) -> NDArray[np.float64]:
        """Return a probability for each row."""
        logits = np.zeros(len(matrix))
        for start in range(0, len(matrix), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            logits[rows] = self._linear.decision_function(self._standard(matrix[rows]))
            close = start + np.flatnonzero(logits[rows] > _HOPELESS_LOGIT)
            if self._trees is not None and len(close):
                by_trees = self._trees.decision_function(np.ascontiguousarray(matrix[close]))
                logits[close] += self._tree_share * (by_trees - logits[close])
        return special.expit(logits)

    def _standard(self, matrix: NDArray) -> NDArray[np.float64]:
        return ((matrix - self._centre) / self._scale).astype(np.float64)


@dataclass(frozen=True)
class FoldedRanker:
    """Scores each term's pairs by a ranker that was fitted on the other terms.

    That keeps the measured recovery honest. And since an edge that is truly missing was among the
    wrong examples, a ranker that had seen it would have learned to pass it over.
    """

    folds: NDArray[np.int64]
    rankers: Sequence[Ranker]

    def chances(self, matrix: NDArray, sources: NDArray) -> NDArray[np.float64]:
        """Return a probability for each row."""
        scores = np.empty(len(matrix))
        for fold, ranker in enumerate(self.rankers):
            rows = self.folds[sources] == fold
            scores[rows] = ranker.chances(matrix[rows])
        return scores


def _coarse(matrix: NDArray) -> NDArray:
    """Round each column to a few of its values: scikit-learn is slow to bin weighted rows."""
    rounded = np.empty_like(matrix, order="F")
    for place, column in enumerate(matrix.T):
        levels = np.unique(column)
        if len(levels) > _LEVELS:
            # Half the levels follow the rows and half the values, so that rare extremes keep apart.
            shares = np.linspace(0, 1, _LEVELS // 2)
            levels = np.union1d(np.quantile(column[::7], shares), np.quantile(levels, shares))
        rounded[:, place] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
    return rounded
