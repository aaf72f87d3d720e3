"""Columns that are each one label: on, off or unknown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.sheets import Column, Sheet
from hexlearn.io.cells import MISSING, fold

_STATES = (
    dict.fromkeys(MISSING, np.nan)
    | dict.fromkeys(("1", "1,0", "+1", "true", "t", "yes", "y", "x"), 1.0)
    | dict.fromkeys(("0", "0,0", "-1", "false", "f", "no", "n", "-", ""), 0.0)
)


def read_indicators(
    sheet: Sheet, columns: list[Column]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the cells that say "on", and those that are missing, as [rows, columns]."""
    places = [column.place for column in columns if column.place is not None]
    whole: Any = sheet.block
    block = whole[:, places] if sparse.issparse(whole) and len(places) == len(columns) else None
    if block is None or not (np.isin(block.data, (0, 1)) | np.isnan(block.data)).all():
        each = (sparse.csc_array(_read_indicator(sheet, column)[:, None]) for column in columns)
        block = sparse.hstack([*each], format="csr")
    on = block == 1
    return on, (block != 0) > on


def _read_indicator(sheet: Sheet, column: Column) -> NDArray[np.float64]:
    if np.isinf(states := indicator_states(column)).any():
        row = int(np.argmax(np.isinf(states)))
        value = (column.texts() or ["a list"])[row]
        cause = f"the column {column.name!r} is a label, and {value[:40]!r} is neither 0 nor 1."
        raise sheet.error(row, f"{cause} Mend the cell, or give --feature-column.")
    if isinstance(column.read(), list) and (cells := column.texts()) and "" in cells:
        # Beside "x", an empty cell says no. Beside a written 0, it is how pandas writes NaN.
        empty = np.array(cells) == ""
        states[empty] = np.nan if (states[~empty] == 0).any() else 0
    return states


def indicator_states(column: Column) -> NDArray[np.float64]:
    """Return 1 for "on", 0 for "off", NaN for a missing cell, and infinity for any other."""
    values = column.read()
    if isinstance(values, np.ndarray) and values.ndim == 1:
        valid = np.isin(values, (0, 1, -1)) | np.isnan(values)
        return np.where(valid, np.maximum(values, 0), np.inf)
    cells = column.texts() or ["a list"]
    states = {cell: _STATES.get(fold(cell), np.inf) for cell in set(cells)}
    return np.array([states[cell] for cell in cells])


def indicator_share(column: Column) -> float:
    """Return the share of filled cells that say "on" or "off"."""
    states, values = indicator_states(column), column.read()
    empty = sum(not value for value in values) if isinstance(values, list) else 0
    return 1 - np.isinf(states).sum() / max(len(states) - empty - np.isnan(states).sum(), 1)
