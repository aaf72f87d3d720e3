"""What the training rows say beyond their true labels: what is unknown, false, or counts more."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import KnownLabels
from hexlearn.nn.losses import RowWeights

_UNKNOWN, _STATED_FALSE = -1.0, -2.0


@dataclass(frozen=True)
class Supervision:
    """A label that a row does not carry is false, with the exceptions here.

    Attributes:
        namespaces: The namespaces that each row speaks of. It has no loss in the others.
        unknown: [rows, labels] cells that have no loss.
        negatives: [rows, labels] cells that are stated to be false, as by a ``NOT`` annotation.
            They count even in a namespace of which the row says nothing else.
        weights: Each row's weight in the loss. Only their ratios matter.
    """

    namespaces: KnownLabels | None = None
    unknown: sparse.csr_array | None = None
    negatives: sparse.csr_array | None = None
    weights: NDArray | None = None

    def rows_per_label(self, targets: sparse.csr_array) -> NDArray[np.int64]:
        """Return the number of rows in which each label is known, true or false."""
        rows = np.full(targets.shape[1], targets.shape[0])
        if self.namespaces is not None:
            rows = self.namespaces.rows_per_label()
        return rows if self.unknown is None else (rows - label_counts(self.unknown)).clip(0)


class PackedTargets:
    """Packs targets and their supervision into one matrix, so that a batch carries both.

    Args:
        labels: The labels that the loss scores, in its order.
        row_balance: Row weight is ``n_labels ** -row_balance``: mAP counts every row alike, but a
            row with many labels has more terms in the loss.

    Attributes:
        matrix: A column for each of ``labels``, then the row's weight and its balance,
            then its namespaces.
    """

    def __init__(
        self,
        targets: sparse.csr_array,
        supervision: Supervision,
        labels: NDArray,
        row_balance: float,
        device: torch.device,
    ) -> None:
        self._count, self._namespaces = len(labels), None
        taken = targets[:, labels]
        balance = np.maximum(taken.sum(axis=1), 1.0) ** -row_balance
        cells, self._has_marks = taken.astype(np.float32), False
        marks = ((supervision.negatives, _STATED_FALSE), (supervision.unknown, _UNKNOWN))
        for marked, code in marks:
            if marked is not None and (free := marked[:, labels] > taken).nnz:
                cells, taken = cells + free.astype(np.float32) * code, taken + free
                self._has_marks = True
        weights = np.ones(targets.shape[0]) if supervision.weights is None else supervision.weights
        extras = [np.stack([weights / weights.mean(), balance], axis=1)]
        if (known := supervision.namespaces) is not None:
            extras.append(known.known)
            members = np.arange(known.known.shape[1])[:, None] == known.namespace_of[labels]
            self._namespaces = torch.from_numpy(members).float().to(device)
        extra = sparse.csr_array(np.hstack(extras, dtype=np.float32))
        self.matrix = sparse.hstack([cells, extra], format="csr")

    def unpack(self, batch: Tensor, rows: slice, scale: float) -> tuple[Tensor, RowWeights]:
        """Return the 0/1 targets and the weights of some rows of a batch of ``matrix``.

        The weights of the whole batch sum to ``scale`` on average.
        """
        cuts = [self._count, self._count + 1, self._count + 2]
        cells, given, balance, known = batch.tensor_split(cuts, dim=1)
        targets = cells.clamp_min(0) if self._has_marks else cells
        of_rows = (given * balance * (scale / balance.sum()))[rows]
        weights = RowWeights(of_rows)
        if self._namespaces is not None:
            weights = RowWeights(of_rows * known[rows], self._namespaces)
        if self._has_marks:
            cells = cells[rows]
            of_cells = torch.where(cells == _STATED_FALSE, of_rows, weights.of(slice(None)))
            weights = RowWeights(of_cells * (cells != _UNKNOWN))
        return targets[rows], weights
