"""Find the rows whose labels a model most surely disagrees with. Often the labels are wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.evaluation.streaming import ScoreBlock
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.metrics.ground_truth import GroundTruth


class Disagreement(NamedTuple):
    """A row whose predicted labels are not its given ones. Only the most specific are named.

    Attributes:
        disagreement: From 0 to 1. It is 1 if the model is sure both that a given label is wrong
            and that another is missing.
        given: The ids of the row's labels.
        doubted: Those of its labels that the model does not predict.
        suggested: The labels that the model predicts and the row lacks.
        trained_on: Whether the model was trained on this row, and so may have learned its labels.
        text: The row's text or sequence, if it has one.
    """

    id: str
    disagreement: float
    given: tuple[str, ...]
    doubted: tuple[str, ...]
    suggested: tuple[str, ...]
    trained_on: bool
    text: str


class NamedRows(NamedTuple):
    """What a `Disagreement` says of each row beside its labels."""

    ids: Sequence[str]
    trained_on: NDArray[np.bool_]
    texts: Sequence[str]


class DisagreementFinder:
    """Is shown all rows once.

    Args:
        learned: The labels that can be predicted. A low score for another is no disagreement.
    """

    def __init__(self, truth: GroundTruth, hierarchy: HexGraph, learned: NDArray[np.bool_]) -> None:
        self._truth, self._hierarchy, self._learned = truth, hierarchy, learned
        self._strength = np.zeros(truth.counted.shape[0])
        self._rows: list[NDArray[np.intp]] = []
        self._predicted: list[sparse.csr_array] = []

    def add(self, block: ScoreBlock) -> None:
        """Weigh some rows: by their least likely given label, and their likeliest other one."""
        scores, doubt = block.scores[block.line_of], np.zeros(len(block.rows))
        lines, labels = self._truth.counted[block.rows].nonzero()
        np.maximum.at(doubt, lines, (1 - scores[lines, labels]) * self._learned[labels])
        scores[lines, labels] = 0
        other = scores.max(axis=1, where=self._truth.mask(block.rows), initial=0)
        self._strength[block.rows] = (doubt + other) / 2
        self._rows.append(block.rows)
        self._predicted.append(block.predicted(self._truth))

    def result(self, named: NamedRows) -> list[Disagreement]:
        """Return the rows whose predicted set is wrong, the surest first."""
        predicted = sparse.vstack(self._predicted, "csr")[np.argsort(np.concatenate(self._rows))]
        true, above = self._truth.counted, self._hierarchy.ancestors
        strictly_above = above > sparse.eye_array(above.shape[0], dtype=bool, format="csr")
        missed = sparse.csr_array((true > predicted).multiply(self._learned))
        missed.eliminate_zeros()
        given, doubted, suggested = (
            self._spelled(sets > sets @ strictly_above) for sets in (true, missed, predicted > true)
        )
        return [
            Disagreement(
                named.ids[row],
                float(self._strength[row]),
                given[row],
                doubted[row],
                suggested[row],
                bool(named.trained_on[row]),
                named.texts[row],
            )
            for row in np.argsort(-self._strength, kind="stable").tolist()
            if doubted[row] or suggested[row]
        ]

    def _spelled(self, sets: sparse.csr_array) -> list[tuple[str, ...]]:
        labels, rows = self._hierarchy.labels, sets.sorted_indices().tolil().rows
        return [tuple(labels[label] for label in row) for row in rows]
