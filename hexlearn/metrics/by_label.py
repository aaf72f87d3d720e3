"""How well each label was predicted on some rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import display_name
from hexlearn.metrics.arrays import share


class LabelScore(NamedTuple):
    """One label's figures, as fractions. One that is not defined is NaN.

    Attributes:
        rows: The rows that have the label.
        predicted: The rows for which it was predicted.
        confused_with: The label that was most often predicted in its place, or "".
        confusions: In how many rows that happened.
    """

    label: str
    name: str
    rows: int
    predicted: int
    precision: float
    recall: float
    f1: float
    average_precision: float
    confused_with: str
    confused_with_name: str
    confusions: int


@dataclass(frozen=True)
class LabelCounts:
    """The counts behind `LabelScore`, for the ``labels`` that were ever true or predicted.

    Attributes:
        confused_with: A position in the graph, like ``labels``. It counts where ``confusions`` > 0.
    """

    labels: NDArray[np.int64]
    rows: NDArray[np.int64]
    predicted: NDArray[np.int64]
    right: NDArray[np.int64]
    average_precision: NDArray[np.float64]
    confused_with: NDArray[np.int64]
    confusions: NDArray[np.int64]

    def scores(self, graph: HexGraph) -> list[LabelScore]:
        """Return the labels by rising F1. Of equal ones, that with more mistakes comes first."""
        sizes = self.rows + self.predicted
        order = np.lexsort((2 * self.right - sizes, self.right / sizes))
        return [self._score(graph, place) for place in order.tolist()]

    def _score(self, graph: HexGraph, place: int) -> LabelScore:
        term, other = graph.terms[self.labels[place]], graph.terms[self.confused_with[place]]
        rows, predicted, right, confusions = (
            int(each[place]) for each in (self.rows, self.predicted, self.right, self.confusions)
        )
        return LabelScore(
            term.id,
            display_name(term),
            rows,
            predicted,
            share(right, predicted),
            share(right, rows),
            share(2 * right, rows + predicted),
            float(self.average_precision[place]),
            other.id if confusions else "",
            display_name(other) if confusions else "",
            confusions,
        )
