"""The ``X`` of a Python caller as a sheet: an array, a sparse matrix, a DataFrame, or texts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.readers.json_lines import cells_as_values
from hexlearn.data.sheets import (
    Column,
    Declared,
    Sheet,
    block_column,
    fixed_column,
    with_distinct_names,
)
from hexlearn.errors import HexlearnError
from hexlearn.io.cells import listing

LISTS = (list, tuple, set, frozenset, np.ndarray)


def feature_sheet(
    table: Any, like: Columns | None = None, names: Sequence[str] | None = None
) -> Sheet:
    """Return the rows' numbers, which are their ids, and then the table's columns.

    Args:
        like: The columns of a trained model.
        names: The table's columns in training, which a table that names none is taken to have.
    """
    if isinstance(table, str | bytes) or table is None:
        raise HexlearnError(
            f"X is {'None' if table is None else 'one string'}. Give an array, a DataFrame or a "
            "list of texts. Files are read by the command line, or by pandas."
        )
    if hasattr(table, "obs_names") and hasattr(table, "X"):  # AnnData
        return _annotated(table)
    if isinstance(table, Iterator):
        table = list(table)
    _check_rows(table)
    if (own_names := column_names(table)) is not None:
        size = len(table)
        columns = [_as_column(*pair) for pair in zip(own_names, series(table), strict=True)]
    elif not has_words(table):
        matrix = _numbers(table)
        _check_width(matrix.shape[1], like, names)
        size, columns = matrix.shape[0], [fixed_column("features", matrix)]
        if like is not None and names and like.numeric_count != matrix.shape[1]:
            dense = matrix.toarray() if sparse.issparse(matrix) else matrix
            columns = [_as_column(*pair) for pair in zip(names, dense.T, strict=True)]
    elif (cells := np.asarray(table, dtype=object)).ndim == 1:
        _check_width(1, like, names)
        size, columns = len(cells), [_as_column(names[0] if names else "text", [*cells], "text")]
    else:
        _check_width(cells.shape[1], like, names)
        pairs = zip(names or _numbered(cells.shape[1]), cells.T, strict=True)
        size, columns = len(cells), [_as_column(name, [*part]) for name, part in pairs]
    if not size:
        raise HexlearnError("X has no rows. Give at least one.")
    return Sheet("X", size, [row_numbers(size), *columns])


def _annotated(data: Any) -> Sheet:
    matrix = _numbers(data.X)
    by_column = matrix.tocsc() if sparse.issparse(matrix) else matrix
    columns = [block_column(str(name), by_column, at) for at, name in enumerate(data.var_names)]
    return with_distinct_names(
        Sheet("X", len(data), [row_numbers(len(data)), *columns], block=matrix)
    )


def row_numbers(size: int) -> Column:
    """Return ids that keep rows apart whatever their own ids are, as a bootstrap needs."""
    return fixed_column("row number", [str(row + 1) for row in range(size)], "id")


def is_frame(table: Any) -> bool:
    """Return whether this is a DataFrame. pandas is no dependency, so its looks must do."""
    return hasattr(table, "columns") and hasattr(table, "dtypes")


def column_names(table: Any) -> list[str] | None:
    """Return a DataFrame's column names, or None if it only numbers them or is no DataFrame."""
    if not is_frame(table) or list(table.columns) == list(range(len(table.columns))):
        return None
    names = [str(name).strip() for name in table.columns]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise HexlearnError(f"Several columns are named {repeated!r}. Rename them.")
    return names


def plain(cell: Any) -> Any:
    """Return a cell in built-in types, with None for every kind of missing value."""
    if isinstance(cell, np.ndarray) and cell.dtype.kind == "f":
        return cell
    if isinstance(cell, LISTS):
        items = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
        return [*map(plain, items)]
    if isinstance(cell, np.generic):
        cell = cell.item()
    missing = type(cell).__name__ in ("NAType", "NaTType") or cell != cell
    return None if missing else cell


def _as_column(name: str, cells: Sequence[Any], declared: Declared = "") -> Column:
    """Return a column of features. Its type is its dtype's, or else what its cells show."""
    dtype = str(getattr(cells, "dtype", "")).lower()
    if (
        dtype.startswith(("time", "period", "interval", "duration", "complex"))
        and "timestamp" not in dtype
    ):
        raise HexlearnError(
            f"The column {name!r} has the type {dtype}, which cannot be a feature. "
            "Convert it to numbers, or drop it."
        )
    if dtype.startswith(("date", "timestamp")):
        return fixed_column(name, ["" if plain(cell) is None else str(cell) for cell in cells])
    if dtype.startswith(("categor", "enum")):
        declared = "category"
    elif dtype and not declared and (values := np.asarray(cells)).dtype.kind in "biuf":
        return fixed_column(name, values, "numeric")
    return fixed_column(name, cells_as_values([*map(plain, cells)]), declared)


def input_names(columns: Columns) -> list[str] | None:
    """Return the names of a stored model's input columns, if it knows them."""
    if columns.numeric_names is None:
        return None
    return [*columns.numeric_names, *columns.categories, *columns.texts]


def input_order(columns: Columns) -> list[str] | None:
    """As :func:`input_names`, in the order of training. A model keeps that only within a kind."""
    names = input_names(columns) or []
    if set(names) == set(numbered := _numbered(len(names))):
        return numbered or None
    kinds = (columns.numeric_names, columns.categories, columns.texts)
    return names if sum(map(bool, kinds)) == 1 else None


def _check_rows(table: Any) -> None:
    """Name two slips with texts that NumPy would report as a bad shape."""
    if not (isinstance(table, list | tuple) or getattr(table, "ndim", 0) == 1):
        return
    if not len(table):
        raise HexlearnError("X has no rows. Give at least one.")
    lists = [row for row in table if isinstance(row, list | tuple)]
    if len({*map(len, lists)}) > 1 and all(isinstance(cell, str) for row in lists for cell in row):
        raise HexlearnError("X holds lists of words. Give each row as one text: ' '.join(words).")


def _numbered(count: int) -> list[str]:
    return [f"x{place}" for place in range(count)]


def series(frame: Any) -> list[Any]:
    """Return a DataFrame's columns."""
    return [frame[name] for name in frame.columns]


def has_words(table: Any) -> bool:
    """Return whether any cell is a text."""
    if sparse.issparse(table):
        return False
    if isinstance(table, list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in table)
        return any(isinstance(cell, str) for row in rows for cell in row)
    cells = np.asarray(table)
    return cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells.flat)


def _numbers(table: Any) -> Any:
    from sklearn.utils import check_array

    if getattr(table, "ndim", 0) == 1 and table.dtype == object and not is_frame(table):
        table = list(table)  # a Series of vectors
    try:
        matrix = check_array(
            table, accept_sparse="csr", dtype=(np.float32, np.float64), ensure_all_finite=False
        )
    except ValueError as error:
        raise HexlearnError(f"X: {error}") from None
    if not sparse.issparse(matrix):
        return matrix
    matrix = sparse.csr_array(matrix, copy=True)
    matrix.sum_duplicates()
    return matrix


def _check_width(width: int, like: Columns | None, names: Sequence[str] | None) -> None:
    if like is None:
        return
    if not names and (wanted := input_names(like)):
        raise HexlearnError(f"Give X as a DataFrame with the columns {listing(wanted)}.")
    expected = len(names) if names else like.numeric_count
    if width != expected:
        raise HexlearnError(
            f"X has {width} features, but HexClassifier is expecting {expected} features as input."
        )
