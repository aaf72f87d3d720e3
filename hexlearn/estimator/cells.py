"""Columns of pandas, NumPy and plain Python, as the file readers would return them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hexlearn.data.readers.json_lines import cells_as_values
from hexlearn.data.sheets import Column, Declared, fixed_column
from hexlearn.errors import HexlearnError

LISTS = (list, tuple, set, frozenset, np.ndarray)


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


def as_column(name: str, cells: Sequence[Any], declared: Declared = "") -> Column:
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
