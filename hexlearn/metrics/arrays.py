"""Check what the metrics are given."""

from typing import SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from hexlearn_ontologies.errors import HexlearnError

Table: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix
"""Anything of shape [instances, labels]."""


def as_scores(table: Table, shape: tuple[int | None, ...] = (None, None)) -> NDArray:
    """Return a dense matrix without NaN, of ``shape`` where that is not None."""
    matrix = sparse.csr_array(table).toarray() if sparse.issparse(table) else np.asarray(table)
    if matrix.ndim != 2 or any(
        n not in (None, m) for n, m in zip(shape, matrix.shape, strict=True)
    ):
        rows, columns = (name if n is None else n for name, n in zip(_AXES, shape, strict=True))
        raise HexlearnError(f"Expected a matrix of shape ({rows}, {columns}), not {matrix.shape}.")
    if matrix.dtype.kind not in "biuf" or np.isnan(matrix).any():
        raise HexlearnError("Expected a matrix of numbers, none of them NaN.")
    return matrix


def as_sets(table: Table, shape: tuple[int | None, ...] = (None, None)) -> NDArray[np.bool_]:
    """Return a dense boolean matrix from one of zeros and ones."""
    matrix = as_scores(table, shape)
    if matrix.dtype != bool and ((matrix != 0) & (matrix != 1)).any():
        raise HexlearnError("Expected label indicators, 0 or 1. Were scores given in their place?")
    return matrix.astype(bool, copy=False)


def share(part: SupportsFloat, whole: SupportsFloat) -> float:
    """Return ``part / whole``, or NaN if there is no whole."""
    return float(part) / float(whole) if whole else float("nan")


_AXES = ("instances", "labels")
