"""Check what the metrics are given."""

from typing import SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hexlearn.errors import HexlearnError

Table: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
"""Anything of shape [instances, labels]."""

Shape: TypeAlias = tuple[int | None, ...]
_AXES = ("instances", "labels")


def as_scores(table: Table, shape: Shape = (None, None)) -> NDArray:
    """Return a dense matrix without NaN, of ``shape`` where that is not None."""
    matrix = sparse.csr_array(table).toarray() if sparse.issparse(table) else np.asarray(table)
    _check_numbers(matrix, matrix.shape, shape)
    return matrix


def as_sets(table: Table, shape: Shape = (None, None)) -> NDArray[np.bool_]:
    """Return a dense boolean matrix from one of zeros and ones."""
    matrix = as_scores(table, shape)
    _check_indicators(matrix)
    return matrix.astype(bool, copy=False)


def as_sparse(table: Table, shape: Shape = (None, None)) -> sparse.csr_array:
    """As :func:`as_scores`, but sparse: a sparse table is never made dense."""
    matrix = sparse.csr_array(table if sparse.issparse(table) else as_scores(table, shape))
    _check_numbers(matrix.data, matrix.shape, shape)
    return matrix


def as_sparse_sets(table: Table, shape: Shape = (None, None)) -> sparse.csr_array:
    """As :func:`as_sets`, but sparse."""
    matrix = as_sparse(table, shape)
    _check_indicators(matrix.data)
    return matrix != 0


def share(part: SupportsFloat, whole: SupportsFloat) -> float:
    """Return ``part / whole``, or NaN if there is no whole."""
    return float(part) / float(whole) if whole else float("nan")


def _check_numbers(values: NDArray, found: tuple[int, ...], shape: Shape) -> None:
    if len(found) != 2 or any(n not in (None, m) for n, m in zip(shape, found, strict=True)):
        rows, columns = (name if n is None else n for name, n in zip(_AXES, shape, strict=True))
        raise HexlearnError(f"Expected a matrix of shape ({rows}, {columns}), not {found}.")
    if values.dtype.kind not in "biuf" or np.isnan(values).any():
        raise HexlearnError("Expected a matrix of numbers, none of them NaN.")


def _check_indicators(values: NDArray) -> None:
    if values.dtype != bool and ((values != 0) & (values != 1)).any():
        raise HexlearnError("Expected label indicators, 0 or 1. Were scores given in their place?")
