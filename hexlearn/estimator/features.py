"""Read ``X``: an array, a sparse matrix, a DataFrame, or texts."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from hexlearn.data import headers
from hexlearn.data.columns import Columns
from hexlearn.data.features import columns_like, read_features
from hexlearn.data.instances import Features
from hexlearn.data.new_terms import terms_from_records
from hexlearn.data.sheets import Sheet
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.estimator.cells import as_column, column_names, is_frame, plain
from hexlearn.io.cells import listing, name_key
from hexlearn_ontologies.records import Term

_NEVER_FEATURES = (*headers.ID_NAMES, "labels", "label")


def read_table(
    table: Any, like: Columns | None = None, names: Sequence[str] | None = None
) -> tuple[Features, list[Note]]:
    """Return the features, as ``like`` has them if it is given.

    Args:
        names: The columns in training, which a table that names none is taken to have.
    """
    if isinstance(table, str | bytes) or table is None:
        raise HexlearnError(
            f"X is {'None' if table is None else 'one string'}. Give an array, a DataFrame or a "
            "list of texts. Files are read by the command line, or by pandas."
        )
    if isinstance(table, Iterator):
        table = list(table)
    _check_rows(table)
    own_names = column_names(table)
    if own_names is not None:
        columns = [as_column(*pair) for pair in zip(own_names, _series(table), strict=True)]
    elif not _has_words(table):
        matrix = _numbers(table)
        _check_width(matrix.shape[1], like, names)
        if like is None or like.numeric_count == matrix.shape[1]:
            return Features(matrix), []
        return Features(matrix, tuple(names or ())), []
    elif (cells := np.asarray(table, dtype=object)).ndim == 1:
        _check_width(1, like, names)
        columns = [as_column(names[0] if names else "text", list(cells), "text")]
    else:
        _check_width(cells.shape[1], like, names)
        given = names or _numbered(cells.shape[1])
        columns = [as_column(name, list(part)) for name, part in zip(given, cells.T, strict=True)]
    if not len(table):
        raise HexlearnError("X has no rows. Give at least one.")

    sheet = Sheet("X", len(table), columns)
    if like is not None and (trained := columns_like(sheet, like)) is not None:
        return read_features(sheet, list(trained), like), []
    unused = [column.name for column in columns if name_key(column.name) in _NEVER_FEATURES]
    used = [column for column in columns if column.name not in unused]
    if not used:
        raise HexlearnError("X has no column of features, only ids or labels. Add some.")
    message = "Left {} column(s) of ids or labels out of the features."
    return read_features(sheet, used, like), tally("unused_columns", message, unused)


def read_new_terms(table: Any) -> list[Term]:
    """Return the terms in a list of names, or in a DataFrame with ``name`` or ``definition``."""
    if names := column_names(table):
        rows = zip(*_series(table), strict=True)
        records = [dict(zip(names, map(plain, row), strict=True)) for row in rows]
    elif _has_words(table) and np.ndim(table) == 1:
        records = [{"name": plain(name)} for name in table]
    else:
        raise HexlearnError(
            "This model learned from an ontology's text, and places new terms. Give a list of "
            "their names, or a DataFrame with the columns name and definition."
        )
    return terms_from_records("X", records)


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


def _series(frame: Any) -> list[Any]:
    return [frame[name] for name in frame.columns]


def _has_words(table: Any) -> bool:
    if sparse.issparse(table):
        return False
    if isinstance(table, list | tuple):
        rows = (row if isinstance(row, list | tuple) else [row] for row in table)
        return any(isinstance(cell, str) for row in rows for cell in row)
    cells = np.asarray(table)
    return cells.dtype.kind in "OUT" and any(isinstance(cell, str) for cell in cells.flat)


def _numbers(table: Any) -> Any:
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
