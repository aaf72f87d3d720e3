"""What is known of each instance's labels: true, false or unknown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


@dataclass(frozen=True)
class Labels:
    """Three boolean [instances, graph labels] matrices, as annotated: none is closed yet.

    A cell that is in none of them counts as false, unless the row says nothing of that label's
    whole namespace.

    Attributes:
        true: The labels that the instance has.
        false: Those that it is stated to lack, as by a ``NOT`` annotation.
        unknown: Those that it may or may not have. None if there is no such cell.

    >>> labels = Labels.of([[1, 0], [0, 1]], unknown=[[0, 1], [0, 0]])
    >>> labels.unknown.nnz, labels.take(np.array([1])).unknown
    (1, None)
    """

    true: sparse.csr_array
    false: sparse.csr_array
    unknown: sparse.csr_array | None = None

    @classmethod
    def of(cls, true: object, false: object = None, unknown: object = None) -> Self:
        """Return labels from any matrices. What is not given is empty."""
        on = sparse.csr_array(true, dtype=bool)
        off, gaps = (
            sparse.csr_array(on.shape if given is None else given, dtype=bool)
            for given in (false, unknown)
        )
        return cls(on, off, gaps if gaps.nnz else None)

    @classmethod
    def stack(cls, parts: Sequence["Labels"]) -> Self:
        """Put the rows of several below each other."""
        matrices = ((each.true, each.false, each._unknown()) for each in parts)
        return cls.of(*(sparse.vstack(same, format="csr") for same in zip(*matrices, strict=True)))

    def __len__(self) -> int:
        return self.true.shape[0]

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        return self.of(self.true[rows], self.false[rows], self._unknown()[rows])

    def _unknown(self) -> sparse.csr_array:
        empty = sparse.csr_array(self.true.shape, dtype=bool)
        return empty if self.unknown is None else self.unknown
