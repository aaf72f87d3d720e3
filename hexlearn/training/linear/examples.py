"""What the linear solver learns from: rows in a few views, and what is known of their labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from hexlearn.graph.counted import KnownLabels
from hexlearn.training.linear.solver import Rows

VECTORS, NGRAMS, COLUMNS = "pretrained vectors", "n-grams", "other columns"
"""The views of a row, in the order of its columns."""


@dataclass(frozen=True)
class Examples:
    """The user's rows and the labels' own texts, over the labels that are learned.

    Attributes:
        truth: Closed under the graph.
        unknown: The cells that are neither true nor false.
        negatives: The cells that are false, even in a namespace of which the row says nothing.
        describes: The label whose text a row is, or -1 for a row of the user's.
        ends: With one path a row, the most specific label of the row's path, if that is whole.
            Otherwise -1.
    """

    views: Mapping[str, Rows]
    truth: sparse.csr_array
    unknown: sparse.csr_array
    negatives: sparse.csr_array
    namespaces: KnownLabels | None
    weights: NDArray[np.float32]
    describes: NDArray[np.intp]
    ends: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        spaces = self.namespaces
        names = ("truth", "unknown", "negatives", "weights", "describes", "ends")
        return replace(
            self,
            views={name: view[rows] for name, view in self.views.items()},
            namespaces=None if spaces is None else replace(spaces, known=spaces.known[rows]),
            **{name: getattr(self, name)[rows] for name in names},
        )

    def cells(self, labels: slice | NDArray = slice(None)) -> tuple[Tensor, Tensor]:
        """Return the 0/1 targets of some labels, and each cell's weight, which is 0 if unknown."""
        true, known = self.truth[:, labels].toarray(), ~self.unknown[:, labels].toarray()
        if self.namespaces is not None:
            known &= self.namespaces.mask(labels)
        known |= true | self.negatives[:, labels].toarray()
        return torch.from_numpy(true).float(), torch.from_numpy(known * self.weights[:, None])
