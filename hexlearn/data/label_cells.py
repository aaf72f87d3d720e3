"""Read the labels in a sheet's cells: lists with any separator, or columns of 0 and 1."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet
from hexlearn.errors import file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import MISSING, fold, number_text

Knows = Callable[[str], bool]

_SEPARATORS = ("|", ";", "@", "\n", ",")
_SAMPLE_ROWS = 200
_CODE = re.compile(rf"{ONTOLOGY_ID.pattern}|\d+(?:[./]\d+)*")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"][^,]*)""")
_STATES = (
    dict.fromkeys(MISSING, np.nan)
    | dict.fromkeys(("1", "1,0", "+1", "true", "t", "yes", "y", "x"), 1.0)
    | dict.fromkeys(("0", "0,0", "-1", "false", "f", "no", "n", "-", ""), 0.0)
)


def read_label_column(sheet: Sheet, column: Column, knows: Knows | None) -> list[list[str] | None]:
    """Return each row's labels: none for an empty cell, and None for ``?`` or ``NA``."""
    cells = column.texts()
    if cells is not None:
        split = _splitter(cells, knows)
        parts = {cell: split(cell) for cell in set(cells)}
        return [parts[cell] for cell in cells]
    values = column.read()
    if isinstance(values, list):
        return [None if row == ["?"] else [name for name in row if name] for row in values]
    if not isinstance(values, np.ndarray) or (
        values.shape[1] > 1 and np.isin(values, (0, 1)).all()
    ):
        raise file_error(
            sheet.path,
            f"{column.name!r} is a matrix of 0 and 1 that does not name its labels. List each "
            "row's labels by id, or in a .npz or HDF5 file add the array 'label_names'.",
        )
    return [[name for name in map(number_text, row) if name] for row in values.tolist()]


def read_indicator(sheet: Sheet, column: Column) -> NDArray[np.float64]:
    """Return 1 where the label is on, 0 where it is off, and NaN where the cell is missing."""
    states = _states(column)
    if states is None or np.isinf(states).any():
        row = 0 if states is None else int(np.argmax(np.isinf(states)))
        value = (column.texts() or ["a list"])[row]
        cause = f"the column {column.name!r} is a label, and {value[:40]!r} is neither 0 nor 1."
        raise sheet.error(row, f"{cause} Mend the cell, or rename the column if it is a feature.")
    return states


def indicator_share(column: Column) -> float:
    """Return the share of filled cells that say "on" or "off"."""
    states, values = _states(column), column.read()
    if states is None:
        return 0.0
    empty = sum(not value for value in values) if isinstance(values, list) else 0
    filled = len(states) - empty - int(np.isnan(states).sum())
    return 1 - int(np.isinf(states).sum()) / max(filled, 1)


def label_share(column: Column, knows: Knows | None, *, numbers: bool) -> float:
    """Return the share of a column's first cells that hold a label of the graph.

    With no graph, that is an ontology id. Plain numbers only count if ``numbers`` is set.
    """
    values = column.read()
    if not isinstance(values, list) and not numbers:
        return 0.0
    rows: Sequence[str | list[str]] = values if isinstance(values, list) else column.texts() or []
    sample = [row for row in rows[: 50 * _SAMPLE_ROWS] if row and row != "?"][:_SAMPLE_ROWS]
    cells = [row for row in sample if isinstance(row, str)]
    numeric = 2 * sum(map(is_number, set(cells))) > len(set(cells))
    if numeric and not numbers and not re.search(r"(?m)^0\d", "\n".join(cells)):
        return 0.0
    split = _splitter(cells, knows)
    test = knows or ONTOLOGY_ID.fullmatch
    lists = [split(row) or [] if isinstance(row, str) else row for row in sample]
    hits = [2 * sum(bool(test(name)) for name in names) >= len(names) for names in lists if names]
    return sum(hits) / max(len(hits), 1)


def _states(column: Column) -> NDArray[np.float64] | None:
    """As `read_indicator`, with infinity for any other value."""
    values = column.read()
    if isinstance(values, np.ndarray) and values.ndim == 1:
        valid = np.isin(values, (0, 1, -1)) | np.isnan(values)
        return np.where(valid, np.maximum(values, 0), np.inf)
    cells = column.texts()
    if cells is None:
        return None
    states = {cell: _STATES.get(fold(cell), np.inf) for cell in set(cells)}
    return np.array([states[cell] for cell in cells])


def _splitter(cells: list[str], knows: Knows | None) -> Callable[[str], list[str] | None]:
    """Choose one separator for the whole column, since a label's name may hold the others."""
    distinct = {cell for cell in cells if not (knows and knows(cell)) and not _is_literal(cell)}
    joined = "\0".join(distinct)
    separator = next((mark for mark in _SEPARATORS if mark in joined), None)
    # Sets of words outnumber their words; names of several words do not.
    if separator is None and not knows and len(distinct) > len(set(" ".join(distinct).split())):
        separator = " "
    is_label = knows or _CODE.fullmatch

    def split(cell: str) -> list[str] | None:
        if knows and knows(cell):
            return [cell]
        if cell.lower() in MISSING:
            return None if cell else []
        if _is_literal(cell):
            return ["".join(item).strip() for item in _LIST_ITEM.findall(cell[1:-1])]
        parts = [part.strip() for part in (cell.split(separator) if separator else [cell])]
        if knows and separator == ",":
            parts = _rejoin(parts, knows)
        return [name for part in parts if part for name in split_further(part)]

    def split_further(part: str) -> list[str]:
        if is_label(part):
            return [part]
        for pattern in (r"\s*[|;@\n]\s*", r"\s*[|;@\n,]\s*", r"[|;@,\s]+"):
            pieces = [piece for piece in re.split(pattern, part) if piece]
            hits = sum(bool(is_label(piece) or ONTOLOGY_ID.fullmatch(piece)) for piece in pieces)
            # An unknown name of two words must not turn into the one word that is a label.
            if hits == len(pieces) or (knows and hits > len(pieces) / 2):
                return pieces
        return [part]

    return split


def _is_literal(cell: str) -> bool:
    """pandas writes a list, a set or a tuple as Python prints it."""
    return cell[:1] + cell[-1:] in ("[]", "{}") or bool(re.fullmatch(r"\((?:['\"].*)?\)", cell))


def _rejoin(parts: list[str], knows: Knows) -> list[str]:
    """Put a name such as "transcription, DNA-templated" together again."""
    names: list[str] = []
    for part in parts:
        whole = [names[-1] + comma + part for comma in (", ", ",")] if names else []
        if joined := next(filter(knows, whole), None):
            names[-1] = joined
        else:
            names.append(part)
    return names


def split_labels(cells: list[str], finder: LabelFinder | None) -> list[list[str] | None]:
    """Return each cell's labels: none for an empty cell, and None for ``?`` or ``NA``."""
    split = _splitter(cells, finder.knows if finder else None)
    parts = {cell: split(cell) for cell in set(cells)}
    return [parts[cell] for cell in cells]
