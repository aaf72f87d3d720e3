"""The rows of an ARFF file: dense or sparse, from Clus, Mulan, MEKA or Weka."""

from array import array
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.sheets import Column, Sheet, block_column, fixed_column, with_indicators
from hexlearn.errors import file_error
from hexlearn.io.cells import MISSING
from hexlearn.io.files import StrPath
from hexlearn_ontologies import mulan
from hexlearn_ontologies.arff import Attribute, Header, clus_hierarchy, meka_labels, read_header
from hexlearn_ontologies.records import Term

_FLAGS = (("0", "1"), ("false", "true"))
_TEXT_TYPES = ("string", "key", "date", "hierarchical")


def read_arff(path: StrPath, encoding: str | None, mulan_beside: bool) -> Sheet:
    """Read every attribute. If any row is sparse, so are the numbers."""
    header = read_header(path, encoding)
    block, texts, lines = _read_rows(header)
    by_column = block.tocsc() if isinstance(block, sparse.csr_array) else block
    columns = []
    for place, attribute in enumerate(header.attributes):
        column = block_column(attribute.name, by_column, place)
        if attribute.type == "hierarchical":
            labels = _clus_labels(header, place, texts[place], lines)
            column = fixed_column(attribute.name, labels, "labels")
        elif place in texts:
            cells = ["" if cell == "?" else cell for cell in texts[place]]
            column = fixed_column(attribute.name, cells, "id" if attribute.type == "key" else "")
        elif attribute.type == "nominal" and tuple(map(str.lower, attribute.values)) not in _FLAGS:
            column = Column(attribute.name, partial(_decode, column, attribute), "category")
        columns.append(column)
    sheet = Sheet(path, len(lines), columns, lines, block)
    if header.hierarchical is not None:
        return sheet
    names = {attribute.name for attribute in header.attributes}
    beside = mulan.find_beside(path, names) if mulan_beside else None
    terms = beside.terms if beside else map(Term, meka_labels(header))
    return with_indicators(sheet, (term.id for term in terms), path)


def _read_rows(
    header: Header,
) -> tuple[NDArray | sparse.csr_array, dict[int, list[str]], list[int]]:
    """Return the numbers and nominal codes as a matrix, the texts by position, and the lines."""
    attributes = header.attributes
    readers = [_value_reader(attribute) for attribute in attributes]
    texts = {i: list[str]() for i, entry in enumerate(attributes) if entry.type in _TEXT_TYPES}
    numbers, places, starts, lines = array("d"), array("i"), [0], []
    everywhere, any_sparse = array("i", range(len(attributes))), False
    for line, row in header.rows():
        values = row if isinstance(row, dict) else dict(enumerate(row))
        any_sparse |= isinstance(row, dict)
        try:
            numbers.extend([readers[place](value) for place, value in values.items()])
        except (ValueError, KeyError):
            _refuse_value(header, line, values, readers)
        places.extend(array("i", row) if isinstance(row, dict) else everywhere)
        for place, cells in texts.items():
            cells.append(values.get(place, ""))
        starts.append(len(numbers))
        lines.append(line)
    shape = (len(lines), len(attributes))
    if not any_sparse:
        return np.array(numbers).reshape(shape), texts, lines
    matrix = sparse.csr_array((np.array(numbers), np.array(places), starts), shape=shape)
    matrix.sort_indices()
    matrix.eliminate_zeros()
    return matrix, texts, lines


def _value_reader(attribute: Attribute) -> Callable[[str], float]:
    if attribute.type == "numeric":
        return _number
    if attribute.type != "nominal":
        return lambda value: 0.0
    # A sparse row leaves out a nominal attribute's first value, whose code is therefore 0.
    codes = {value: float(code) for code, value in enumerate(attribute.values)}
    loose = {value.lower(): code for value, code in codes.items()}
    codes = {"?": np.nan, "": np.nan} | codes
    return lambda value: codes[value] if value in codes else loose[value.lower()]


def _number(value: str) -> float:
    if "_" in value:  # Python would read 1_2 as 12.
        raise ValueError(value)
    return np.nan if value.lower() in MISSING else float(value)


def _refuse_value(
    header: Header, line: int, values: dict[int, str], readers: list[Callable[[str], float]]
) -> None:
    for place, value in values.items():
        try:
            readers[place](value)
        except (ValueError, KeyError):
            attribute = header.attributes[place]
            wanted = "a number" if attribute.type == "numeric" else "among its declared values"
            cause = f"{value[:40]!r} for the attribute {attribute.name!r} is not {wanted}."
            raise file_error(
                header.path, f"{cause} Mend it, or write ? if unknown.", line
            ) from None


def _decode(codes: Column, attribute: Attribute) -> list[str]:
    return [attribute.values[int(code)] if code else "" for code in codes.texts() or []]


def _clus_labels(header: Header, place: int, cells: list[str], lines: list[int]) -> list[list[str]]:
    declared = {term.id for term in clus_hierarchy(header, place).terms}
    rows = [[name.strip() for name in cell.split("@") if name.strip()] for cell in cells]
    for names, line in zip(rows, lines, strict=True):
        if names != ["?"] and not declared.issuperset(names):
            name = next(name for name in names if name not in declared)
            cause = f"the label {name[:60]!r} is not in the header's hierarchy."
            raise file_error(header.path, f"{cause} Is the file cut short? If not, add it.", line)
    return rows
