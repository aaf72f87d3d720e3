"""Matrices that are too large to copy: their rows are read, and converted, when asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MOST_COPIED_ENTRIES = 50_000_000
_BLOCK_ENTRIES = 1_000_000


@dataclass(frozen=True, eq=False)
class RowView:
    """A dense matrix that is never whole in memory. Indexing its rows gives a new array.

    >>> view = RowView.of(np.eye(3)).take(np.array([2, 0])).map(lambda rows: 2 * rows, 3)
    >>> view.shape, view[:1].tolist()
    ((2, 3), [[0.0, 0.0, 2.0]])
    """

    shape: tuple[int, int]
    read: Callable[[NDArray[np.intp]], NDArray]

    @classmethod
    def of(cls, matrix: "Matrix") -> "RowView":
        """Return a view of any matrix, which may be mapped from a file."""
        if isinstance(matrix, RowView):
            return matrix
        shape = (matrix.shape[0], matrix.shape[1])
        if isinstance(matrix, np.ndarray):
            return cls(shape, np.asarray(matrix).__getitem__)
        return cls(shape, lambda rows: matrix[rows].toarray())

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> NDArray:
        if isinstance(rows, slice):
            return self.read(np.arange(*rows.indices(len(self))))
        places = np.asarray(rows)
        return self.read(np.flatnonzero(places) if places.dtype == bool else places.astype(np.intp))

    def take(self, rows: NDArray[np.integer]) -> "RowView":
        """Return a view of the given rows."""
        kept = np.arange(len(self))[rows]
        return RowView((len(kept), self.shape[1]), lambda some: self.read(kept[some]))

    def map(self, convert: Callable[[NDArray], Any], width: int) -> "RowView":
        """Return a view whose rows pass through ``convert``, which gives them ``width`` columns."""
        return RowView((len(self), width), lambda rows: convert(self.read(rows)))


Matrix: TypeAlias = NDArray[np.floating] | sparse.csr_array | RowView
"""An [instances, columns] matrix. NaN is a missing value."""


def viewed_if_large(matrix: Matrix) -> Matrix:
    """Return a view of a large dense matrix, and any other matrix as it is."""
    large = isinstance(matrix, np.ndarray) and matrix.size > MOST_COPIED_ENTRIES
    return RowView.of(matrix) if large else matrix


def blocks(matrix: Matrix) -> Iterator[Any]:
    """Yield a dense matrix a few rows at a time, and a sparse one whole."""
    if sparse.issparse(matrix):
        yield matrix
        return
    size = max(1, _BLOCK_ENTRIES // max(matrix.shape[1], 1))
    for start in range(0, max(matrix.shape[0], 1), size):
        yield matrix[start : start + size]


def take_rows(matrix: Matrix, rows: NDArray[np.integer]) -> Matrix:
    """Return the given rows, without copying those of a large dense matrix."""
    matrix = viewed_if_large(matrix)
    return matrix.take(rows) if isinstance(matrix, RowView) else matrix[rows]


def take_columns(matrix: Matrix, columns: NDArray[np.integer] | slice) -> Matrix:
    """Return the given columns, without copying those of a large dense matrix."""
    matrix = viewed_if_large(matrix)
    if isinstance(matrix, RowView):
        return matrix.map(lambda rows: rows[:, columns], len(np.arange(matrix.shape[1])[columns]))
    return matrix[:, columns]


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    """Put matrices one below the other."""
    if not _need_view(parts):
        if any(map(sparse.issparse, parts)):
            return sparse.vstack([*map(sparse.csr_array, parts)], format="csr")
        return np.vstack([part[:] for part in parts])
    views = [*map(RowView.of, parts)]
    starts = np.cumsum([0, *map(len, views)])

    def read(rows: NDArray[np.intp]) -> NDArray:
        rows = np.where(rows < 0, rows + starts[-1], rows)
        owners = np.searchsorted(starts[1:-1], rows, "right")
        found = [view.read(rows[owners == n] - starts[n]) for n, view in enumerate(views)]
        return np.vstack(found)[np.argsort(np.argsort(owners, kind="stable"))]

    return RowView((int(starts[-1]), views[0].shape[1]), read)


def stack_columns(parts: Sequence[Matrix]) -> Matrix:
    """Put matrices side by side. The result is sparse if any of them is."""
    parts = [part for part in parts if part.shape[1]] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        pieces = [sparse.vstack([*map(sparse.csr_array, blocks(part))]) for part in parts]
        return sparse.csr_array(sparse.hstack(pieces, format="csr"))
    if not _need_view(parts):
        return np.hstack([part[:] for part in parts])
    views = [*map(RowView.of, parts)]
    shape = (len(views[0]), sum(view.shape[1] for view in views))
    return RowView(shape, lambda rows: np.hstack([view.read(rows) for view in views]))


def _need_view(parts: Sequence[Matrix]) -> bool:
    dense = sum(part.size for part in parts if isinstance(part, np.ndarray))
    return dense > MOST_COPIED_ENTRIES or any(isinstance(part, RowView) for part in parts)
