"""Bring numeric columns to a common scale, and fill their missing values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.data.views import Matrix, RowView, blocks, viewed_if_large

_KNOTS = 257
_MIN_FIT_ROWS, _MAX_FIT_ROWS, _MAX_FIT_ENTRIES = 1_000, 50_000, 20_000_000
_MAX_DEVIATIONS = 8.0
_DENSE_SHARE = 0.25


@dataclass(frozen=True)
class Scaler:
    """A piecewise linear map of each numeric column, flat beyond the values it was fitted on.

    A missing value becomes 0, the middle of a column. The one-hot columns pass through.

    Attributes:
        knots: Rising input values, [numeric columns, knots].
        values: What they map to.
        keeps_zeros: Whether it was fitted on a sparse matrix. Zero then maps to zero.
    """

    knots: NDArray[np.float32]
    values: NDArray[np.float32]
    keeps_zeros: bool

    @classmethod
    def fit(cls, matrix: Matrix, numeric: int, method: str) -> Self:
        """Fit on the first ``numeric`` columns, to normal quantiles or to standard scores.

        ``log`` takes the standard scores of logarithms where a column is never negative, which
        keeps the ratios between counts or intensities within a linear layer's reach.
        """
        if isinstance(matrix, sparse.csr_array) and numeric < matrix.shape[1]:
            # Many categories make a table sparse. Its numbers are then scaled as in any table.
            numbers = matrix[:, :numeric]
            matrix = (
                RowView.of(numbers)
                if numbers.nnz >= _DENSE_SHARE * matrix.shape[0] * numeric > 0
                else matrix
            )
        if not isinstance(matrix, np.ndarray | RowView):
            peaks = np.zeros(matrix.shape[1], np.float32)
            np.fmax.at(peaks, matrix.indices, np.abs(matrix.data))
            knots = peaks[:numeric, None] * np.array([-1, 1], np.float32)
            return cls(knots, np.sign(knots), True)
        sample = _sample(matrix)
        maps = np.zeros((2, numeric, _KNOTS), np.float32)
        for place in range(numeric):
            column = np.sort(sample[:, place].astype(np.float64))
            maps[:, place] = _fit_column(column[~np.isnan(column)], method)
        return cls(maps[0], maps[1], False)

    def transform(self, matrix: Matrix) -> Matrix:
        """Return the scaled float32 matrix, sparse if its numbers or its categories were.

        The rows of a large dense matrix are scaled when they are asked for.
        """
        matrix = viewed_if_large(matrix)
        if isinstance(matrix, RowView):
            if self.keeps_zeros:
                return sparse.vstack([*map(self._scale, blocks(matrix))], format="csr")
            return matrix.map(self._scale, matrix.shape[1])
        return self._scale(matrix)

    def _scale(self, matrix: Any) -> Any:
        if self.keeps_zeros:
            rows = sparse.csr_array(matrix, dtype=np.float32, copy=True)
            peaks = np.ones(rows.shape[1], np.float32)
            peaks[: len(self.knots)] = self.knots[:, 1]
            peaks = peaks[rows.indices]
            rows.data = np.nan_to_num(rows.data).clip(-peaks, peaks) / np.where(peaks, peaks, 1)
            return rows
        if sparse.issparse(matrix) and matrix.shape[1] > (numeric := len(self.knots)):
            numbers = sparse.csr_array(self._scale(matrix[:, :numeric].toarray()))
            return sparse.hstack([numbers, matrix[:, numeric:]], "csr", np.float32)
        dense = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        columns = np.array(dense.T, dtype=np.float32, order="C")
        missing = np.isnan(columns[: len(self.knots)])
        for column, knots, values in zip(columns, self.knots, self.values, strict=False):
            column[:] = np.interp(column, knots, values)
        columns[: len(self.knots)][missing] = 0
        return np.ascontiguousarray(columns.T)


UNSCALED = Scaler(np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32), keeps_zeros=False)
"""Stands in until a scaler is fitted."""


def _sample(matrix: NDArray | RowView) -> NDArray:
    """Return a bounded number of rows, and each column's extremes, lest a rare flag be missed."""
    size, width = matrix.shape
    most = min(max(_MAX_FIT_ENTRIES // max(width, 1), _MIN_FIT_ROWS), _MAX_FIT_ROWS)
    if size <= most:
        return matrix[:]
    ends = np.array([[np.fmin.reduce(block), np.fmax.reduce(block)] for block in blocks(matrix)])
    rows = np.sort(np.random.default_rng(0).choice(size, most, replace=False))
    return np.vstack([matrix[rows], np.fmin.reduce(ends[:, 0]), np.fmax.reduce(ends[:, 1])])


def _fit_column(column: NDArray[np.float64], method: str) -> NDArray[np.float64]:
    """Return the knots and values for a sorted column with nothing missing."""
    if not len(column) or column[0] == column[-1]:
        return np.zeros((2, _KNOTS))
    knots = column[np.linspace(0, len(column) - 1, _KNOTS).round().astype(int)]
    if np.isin(column, knots[[0, -1]]).all():
        # A flag stays 0 or 1: scaled up, a rare one would drown the other columns.
        return np.stack([knots, knots == knots[-1]])
    if method != "quantile":
        curve = _logarithm(column) if method == "log" else np.asarray
        scores = (curve(knots) - curve(column).mean()) / curve(column).std()
        return np.stack([knots, scores.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)])
    ranks = np.searchsorted(column, knots, "left") + np.searchsorted(column, knots, "right") + 1
    return np.stack([knots, special.ndtri(ranks / (2 * len(column) + 2))])


def _logarithm(column: NDArray[np.float64]) -> Callable[[NDArray], NDArray]:
    """Return a logarithm that is linear near zero, or the identity if values are negative."""
    if column[0] < 0:
        return np.asarray
    unit = 0.3 * np.median(column[column > 0])
    return lambda values: np.arcsinh(values / unit)
