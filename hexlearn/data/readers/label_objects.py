"""The ``y`` of a Python caller as a sheet: lists of labels, a matrix, or a class for each row."""

import warnings
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.readers.objects import LISTS, column_names, is_frame, plain
from hexlearn.data.sheets import Sheet, block_column, fixed_column
from hexlearn.errors import HexlearnError, plural
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import number_text
from hexlearn.io.json_text import cell_text
from hexlearn.io.paths import STEP, level_steps

FORMS = (
    "Give a list of labels for each row, or a matrix of 0, 1 and NaN with a column for each label."
)
_TOO_MANY_FOR_CHANCE = 10


@dataclass(frozen=True)
class GivenLabels:
    """The columns of ``y``, and the form in which the caller expects answers.

    Attributes:
        numbered: The labels were given as numbers, or as columns without names.
        flat: Each row was given as one text or number, and not as a list.
        dtype: That of an indicator matrix.
    """

    sheet: Sheet
    numbered: bool = False
    flat: bool = False
    dtype: Any = bool


def label_sheet(y: Any, graph: HexGraph | None, single_path: bool = False) -> GivenLabels:
    """Tell the form of ``y`` and read it. Columns without names are the graph's labels."""
    if y is None:
        raise HexlearnError(f"This requires y to be passed, but the target y is None. {FORMS}")
    if sparse.issparse(y):
        return _indicator(y, None, graph)
    if isinstance(y, list | tuple):
        cells = [*map(plain, y)]
        if _are_flags(cells):
            return _indicator(np.array(cells), None, graph)
        return _levels(cells, graph, single_path, table=False) or _cells(y)
    table, names = np.asarray(y), column_names(y)
    if table.ndim not in (1, 2):
        raise HexlearnError(f"y is a {type(y).__name__} of {table.ndim} dimensions. {FORMS}")
    if table.ndim == 1:
        return label_sheet(list(table), graph, single_path)
    one_label = graph is not None and (len(graph.labels) == 1 or table.dtype.kind in "biuf")
    if table.shape[1] == 1 and not one_label:
        if not is_frame(y):
            _warn_of_column_vector()
        return label_sheet(list(table[:, 0]), graph)
    if table.dtype.kind in "OU" and any(isinstance(cell, str) for cell in table.flat):
        return _levels([*map(plain, table)], graph, single_path, table=True) or _cells(table)
    return _indicator(table, names, graph)


def _warn_of_column_vector() -> None:
    from sklearn.exceptions import DataConversionWarning

    message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
    warnings.warn(message, DataConversionWarning, stacklevel=4)


def _are_flags(cells: list[Any]) -> bool:
    """Return whether nested lists are an indicator matrix, and not lists of numbered labels."""
    if not all(isinstance(cell, LISTS) for cell in cells) or len({*map(len, cells)}) != 1:
        return False
    flags = (item in (0, 1, None) or item != item for cell in cells for item in cell)
    return len(cells[0]) > 1 and all(flags)


def _levels(
    rows: list[Any], graph: HexGraph | None, single_path: bool, table: bool
) -> GivenLabels | None:
    """Read each row as the levels of one path, as HiClass has them; or return None if it is not.

    Args:
        table: The rows came as an array or a DataFrame, and not as lists of labels.
    """
    if not all(
        isinstance(row, list) and not any(isinstance(c, list | dict) for c in row) for row in rows
    ):
        return None
    if graph is None:
        filled = [tuple(cell for cell in row if cell not in (None, "")) for row in rows]
        tops, lower = {row[0] for row in filled if row}, {c for row in filled for c in row[1:]}
        steps = {pair for row in filled for pair in pairwise(row)}
        padded, tree = any("" in row for row in rows), len(steps) == len(lower)
        fans_out = lower and not tops & lower and len(tops) < len(set(filled))
        if not (fans_out and (single_path or padded or (table and tree))):
            return None
    elif not any(STEP in label for label in graph.labels):
        return None
    try:
        paths = [STEP.join(level_steps(row)) for row in rows]
    except HexlearnError as error:
        if graph is None:
            raise HexlearnError(f"y: {error}") from None
        return None
    if graph is not None:
        knows = LabelFinder(graph).knows_id
        if not any(
            map(knows, {p for p, row in zip(paths, rows, strict=True) if p and p != row[0]})
        ):
            return None
    return GivenLabels(_one_column([[path or "?"] for path in paths]))


def _indicator(table: Any, names: list[str] | None, graph: HexGraph | None) -> GivenLabels:
    if table.dtype.kind == "O":
        table = np.array([*map(plain, table.flat)], float).reshape(table.shape)
    matrix = sparse.csr_array(table, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if len(strays := matrix.data[(matrix.data != 1) & ~np.isnan(matrix.data)]):
        raise HexlearnError(f"Unknown label type: y is a matrix that holds {strays[0]}. {FORMS}")
    width = matrix.shape[1]
    if names is not None:
        columns = names
    elif graph is None:
        columns = [*map(str, range(width))]
    elif width == len(graph.labels):
        columns = list(graph.labels)
        _warn_if_sorted(matrix, graph)
    else:
        raise HexlearnError(
            f"y has {plural(width, '{} column[|s]')}, and the graph has {len(graph.labels):,} "
            "labels. Give one for each, in the order of graph.labels; or a DataFrame that names "
            "its columns; or lists of labels."
        )
    by_column = matrix.tocsc()
    flags = [
        replace(block_column(name, by_column, place), declared="indicator")
        for place, name in enumerate(columns)
    ]
    sheet = Sheet("y", matrix.shape[0], flags, block=matrix)
    return GivenLabels(sheet, numbered=names is None, dtype=matrix.dtype)


def _warn_if_sorted(matrix: sparse.csr_array, graph: HexGraph) -> None:
    """Notice the columns of ``MultiLabelBinarizer``, which are as many but in another order."""
    pairs, columns = graph.minimal_implications.pairs, sparse.csc_array(matrix, dtype=bool)

    def broken(pairs: NDArray) -> bool:
        return bool((columns[:, pairs[:, 0]] > columns[:, pairs[:, 1]]).nnz)

    if not broken(pairs):
        return
    if_sorted = np.argsort(np.argsort(graph.labels))[pairs]
    if not broken(if_sorted) and columns[:, if_sorted[:, 0]].nnz >= _TOO_MANY_FOR_CHANCE:
        warnings.warn(
            "The columns of y are read in the order of graph.labels, but they fit the graph in "
            "alphabetical order, as MultiLabelBinarizer's do. Use hexlearn.binarize(y, graph).",
            stacklevel=5,
        )


def _cells(given: Any) -> GivenLabels:
    cells = [*map(plain, given)]
    listed = any(isinstance(cell, (*LISTS, dict)) for cell in cells)
    lists = [cell if isinstance(cell, LISTS) else [cell] for cell in cells]
    items = [item for row in lists for item in row if item is not None]
    numbered = bool(items) and not any(isinstance(item, str | dict | list) for item in items)
    if numbered and not listed and len(items) < len(cells):
        raise HexlearnError("Input y contains NaN. Leave out the rows whose class is not known.")
    names = [[_name(item) for item in row if item is not None] for row in lists]
    rows = [["?"] if cell is None else row for cell, row in zip(cells, names, strict=True)]
    if listed or numbered:
        return GivenLabels(_one_column(rows), numbered, flat=not listed)
    # A column that pandas read from a file holds "a;b" as the file did.
    return GivenLabels(_one_column([row[0] for row in rows]), flat=True)


def _name(item: Any) -> str:
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, dict | list):
        return cell_text(item)
    if isinstance(item, int | float) and float(item).is_integer():
        return number_text(item)
    if isinstance(item, float) and np.isinf(item):
        raise HexlearnError("Input y contains infinity, which is no label. Leave out those rows.")
    kind = "continuous" if isinstance(item, float) else type(item).__name__
    raise HexlearnError(f"Unknown label type: {kind}. y holds {item!r}. {FORMS}")


def _one_column(values: list[str] | list[list[str]]) -> Sheet:
    return Sheet("y", len(values), [fixed_column("y", values, "labels")])
