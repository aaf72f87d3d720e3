"""Count a model's right calls at several thresholds: to calibrate it, and to check the result."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.graph.closure import ranges
from hexlearn.graph.edges import lookup
from hexlearn.metrics.arrays import share
from hexlearn.metrics.ground_truth import GroundTruth
from hexlearn.model.calibration import THRESHOLDS, Bin, Calibration, StatedPrecision
from hexlearn.model.classifier import Classifier

REQUESTS = (0.7, 0.8, 0.9)
_STACKED_SCORES = 20_000_000


def fit_calibration(
    model: Classifier, truth: GroundTruth, blocks: Iterable[NDArray], reliability: tuple[Bin, ...]
) -> Calibration:
    """Count the calls that every threshold gives, from the consistent scores of held-out rows."""
    counter, start = CallCounter(model, truth, THRESHOLDS[:, None]), 0
    for scores in blocks:
        counter.add(start + np.arange(len(scores)), scores)
        start += len(scores)
    used = np.unique(
        counter.namespace_of[model.consistency.scored][~model.roots[model.consistency.scored]]
    )
    names = tuple(counter.namespaces[used].tolist())
    return Calibration(start, names, counter.calls[:, used], counter.right[:, used], reliability)


class CallCounter:
    """Counts the calls below the roots, for each of several sets of thresholds.

    Args:
        thresholds: [sets, labels], or [sets, 1] where all labels share one.

    Attributes:
        calls: [2, namespaces, sets]: all calls, then the most specific. Unknown cells are left out.
        right: How many of them are true.
    """

    def __init__(self, model: Classifier, truth: GroundTruth, thresholds: NDArray) -> None:
        self._model, self._truth = model, truth
        self._thresholds = np.broadcast_to(thresholds, (len(thresholds), len(model.graph.labels)))
        # Sorted for each label, so that a score reaches a first few of its thresholds.
        self._order = np.broadcast_to(np.argsort(thresholds, axis=0), self._thresholds.shape)
        self._lowest = thresholds.min(axis=0)
        spaces = [term.namespace for term in model.graph.terms]
        self.namespaces, self.namespace_of = np.unique(spaces, return_inverse=True)
        self.calls, self.right = np.zeros((2, 2, len(self.namespaces), len(thresholds)), np.int64)

    def add(self, rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
        """Count the calls of some rows, from their consistent scores."""
        width = len(self._thresholds) * len(self._model.consistency.scored)
        step = 1 + _STACKED_SCORES // width
        for start in range(0, len(rows), step):
            self._add(rows[start : start + step], scores[start : start + step])

    def _add(self, rows: NDArray[np.intp], scores: NDArray[np.float32]) -> None:
        """Make one consistency pass over a copy of the rows for each set of thresholds."""
        model, truth, count = self._model, self._truth, len(self._thresholds)
        lines, labels = np.divmod(np.flatnonzero(scores >= self._lowest), scores.shape[1])
        values, reach = scores[lines, labels], np.zeros(len(lines), np.intp)
        for thresholds in self._thresholds:
            reach += values >= thresholds[labels]
        lines, labels = np.repeat(lines, reach), np.repeat(labels, reach)
        sets = self._order[ranges(np.zeros_like(reach), reach), labels]
        cells = (np.ones(len(lines), bool), (sets * len(rows) + lines, labels))
        chosen = model.consistency.complete(
            sparse.csr_array(cells, (count * len(rows), scores.shape[1])),
            lambda some: np.tile(scores[:, some], (count, 1)),
        )
        mask, true = truth.mask(rows) & ~model.roots, truth.closed[rows]
        for kind, calls in enumerate((chosen, model.most_specific(chosen))):
            stacked, labels = calls.nonzero()
            sets, lines = np.divmod(stacked, len(rows))
            places, counted = self.namespace_of[labels] * count + sets, mask[lines, labels]
            right = counted & lookup(true, lines, labels)
            for sums, some in ((self.calls[kind], counted), (self.right[kind], right)):
                sums += np.bincount(places[some], minlength=sums.size).reshape(sums.shape)


class PrecisionCheck(CallCounter):
    """Counts what asking a calibrated model for each of ``REQUESTS`` gives."""

    def __init__(self, model: Classifier, truth: GroundTruth) -> None:
        self._requests = [(each, specific) for specific in (False, True) for each in REQUESTS]
        thresholds = [model.at_precision(*request)[0].threshold for request in self._requests]
        super().__init__(model, truth, np.array(thresholds))

    def result(self) -> tuple[StatedPrecision, ...]:
        """Return the precision and the recall of each request."""
        calls, right = self.calls.sum(axis=1), self.right.sum(axis=1)
        true = np.count_nonzero(~self._model.roots[self._truth.counted.indices])
        return tuple(
            StatedPrecision(
                requested,
                specific,
                share(right[int(specific), place], calls[int(specific), place]),
                share(right[0, place], true),
                int(calls[int(specific), place]),
            )
            for place, (requested, specific) in enumerate(self._requests)
        )
