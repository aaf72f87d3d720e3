"""Read the labels in a sheet's cells: lists with any separator, paths, or columns of 0 and 1."""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.sheets import Column, Sheet
from hexlearn.errors import file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import MISSING, NO_VALUE, fold, number_text
from hexlearn.io.paths import are_paths, prefixes, steps

_SEPARATORS = ("|", ";", "@", "\n", ",")
_CODE = re.compile(rf"{ONTOLOGY_ID.pattern}|\d+(?:[./]\d+)*")
# As pandas, NumPy and R print a list, a set or a tuple.
_LITERAL = re.compile(r"(?s)\[(.*)\]|\{(.*)\}|c?\((['\"].*|\d+,[\d, ]*|)\)")
_LIST_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|np\.\w+\('?(.*?)'?\)|([^\s,'"][^,]*)""")
_STATES = (
    dict.fromkeys(MISSING, np.nan)
    | dict.fromkeys(("1", "1,0", "+1", "true", "t", "yes", "y", "x"), 1.0)
    | dict.fromkeys(("0", "0,0", "-1", "false", "f", "no", "n", "-", ""), 0.0)
)


def read_label_column(
    sheet: Sheet, column: Column, finder: LabelFinder | None
) -> list[list[str] | None]:
    """Return each row's labels, from cells of text, lists or numbers."""
    if (cells := column.texts()) is not None:
        return split_labels(cells, finder)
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


def split_labels(cells: list[str], finder: LabelFinder | None) -> list[list[str] | None]:
    """Return each cell's labels: none for an empty cell, and None for ``?`` or ``NA``."""
    knows = finder.knows if finder else None
    parts: dict[str, list[str] | None] = {
        cell: [cell] for cell in set(cells) if knows and knows(cell)
    }
    parts |= {
        cell: None if cell else [] for cell in set(cells) - {*parts} if cell.lower() in NO_VALUE
    }
    rest = set(cells) - {*parts}
    as_paths = (finder and finder.has_paths) or are_paths(rest)
    split = _path_splitter(set(cells), finder) if as_paths else _splitter(rest, knows)
    parts |= {cell: split(cell) for cell in rest}
    return [parts[cell] for cell in cells]


def path_labels(path: str, finder: LabelFinder | None) -> list[str]:
    """Return a path, with the last label that the graph has on it. Or its steps, if those are."""
    if finder is None or not steps(path):
        return prefixes(path)[-1:]
    if not finder.has_paths and not finder.knows(path):
        return steps(path)
    return [*dict.fromkeys([*[*filter(finder.knows, prefixes(path))][-1:], prefixes(path)[-1]])]


def read_indicators(
    sheet: Sheet, columns: list[Column]
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return the cells that say "on", and those that are missing, as [rows, columns]."""
    places = [column.place for column in columns]
    block = sheet.block[:, places] if sparse.issparse(sheet.block) and None not in places else None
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


def _path_splitter(cells: set[str], finder: LabelFinder | None) -> Callable[[str], list[str]]:
    """A comma parts two paths only before a top level, since a step may hold one too."""
    tops = {step for cell in cells for step in steps(cell)[:1]}

    def split(cell: str) -> list[str]:
        paths: list[str] = []
        for part in _items(cell) or re.split(r"[|;\n]", cell):
            first, *later = part.split(",")
            paths.append(first)
            for piece in later:
                if tops.intersection(steps(piece)[:1]):
                    paths.append(piece)
                else:
                    paths[-1] += f",{piece}"
        return [label for path in paths for label in path_labels(path, finder)]

    return lambda cell: [] if _items(cell) == [] else split(cell)


def _splitter(cells: set[str], knows: Callable[[str], bool] | None) -> Callable[[str], list[str]]:
    """Choose one separator for the whole column, since a label's name may hold the others."""
    plain = [cell for cell in cells if not _LITERAL.fullmatch(cell)]
    separator = next(filter("\0".join(plain).__contains__, _SEPARATORS), None)
    # Sets of words outnumber their words; names of several words do not.
    if separator is None and not knows and len(plain) > len(set(" ".join(plain).split())):
        separator = " "
    is_label = knows or _CODE.fullmatch

    def split(cell: str) -> list[str]:
        if (parts := _items(cell)) is None:
            parts = [part.strip() for part in (cell.split(separator) if separator else [cell])]
            parts = _rejoin(parts, knows) if knows and separator == "," else parts
        return [name for part in parts if part for name in split_further(part)]

    def split_further(part: str) -> list[str]:
        if len(ids := re.findall(rf"(?:^|[\[,] ?)({ONTOLOGY_ID.pattern})(?:\]|\(\w)", part)):
            return ids  # as UniProt and InterProScan write them
        for pattern in () if is_label(part) else (r"[|;@\n]", r"[|;@\n,]", r"[|;@,\s]"):
            pieces = [*filter(None, map(str.strip, re.split(pattern, part)))]
            hits = sum(bool(is_label(piece) or ONTOLOGY_ID.fullmatch(piece)) for piece in pieces)
            # An unknown name of two words must not turn into the one word that is a label.
            if hits == len(pieces) or (knows and hits > len(pieces) / 2):
                return pieces
        return [part]

    return split


def _items(cell: str) -> list[str] | None:
    if not (literal := _LITERAL.fullmatch(cell)):
        return None
    return ["".join(item).strip() for item in _LIST_ITEM.findall("".join(literal.groups("")))]


def _rejoin(parts: list[str], knows: Callable[[str], bool]) -> list[str]:
    """Put a name such as "transcription, DNA-templated" together again."""
    names: list[str] = []
    for part in parts:
        whole = (names[-1] + comma + part for comma in (", ", ",") if names)
        if joined := next(filter(knows, whole), None):
            names.pop()
        names.append(joined or part)
    return names
