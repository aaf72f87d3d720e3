"""Find the columns that name a sheet's rows."""

import re

from hexlearn.data import headers
from hexlearn.data.numbers import is_number, is_quantity
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.spelling import MISSING, is_prose
from hexlearn.io.tables import name_key

_ORDER = (*headers.ID_NAMES, *headers.POSSIBLE_ID_NAMES)
_SAMPLE_ROWS = 200
_ROWS_TO_TRUST_DISTINCT = 20
_WIDEST_TERM_LIST = 4


def id_columns(
    sheet: Sheet, columns: list[Column], id_name: str | None, *, annotations: bool, spare: bool
) -> list[Column]:
    """Return the columns of ids, best first.

    Args:
        id_name: What the file of labels calls its ids.
        annotations: An id may fill several rows.
        spare: None of ``columns`` is a feature, so nothing is lost by taking one for ids.
    """
    hint = name_key(id_name) if id_name else None
    ranks: dict[Column, tuple[bool, int]] = {}
    for column in columns:
        key, first = name_key(column.name), column is sheet.columns[0]
        certain = column.declared == "id" or key in headers.ID_NAMES or key == hint
        named = key in _ORDER or headers.is_id_name(column.name)
        wordy = key in headers.POSSIBLE_TEXT_NAMES and not (certain or annotations)
        if column.declared == "text" or (key in headers.TEXT_NAMES and key != hint) or wordy:
            continue
        if not (certain or named or (not column.declared and (first or _holds_words(column)))):
            continue
        cells = column.texts()
        if cells is None:
            continue
        distinct = len(set(cells)) == len(cells)
        # In a bag of words, "id" is just a word.
        if certain and (distinct or column.declared in ("", "id")):
            rank = -2 if column.declared == "id" else -1 if key == hint else _ORDER.index(key)
        elif (annotations and first) or _looks_like_ids(sheet, column, cells, named, spare):
            # A running number is the poorest id: pandas writes one beside the real ones.
            rank = len(_ORDER) + (not first) + 2 * (not _are_words(cells))
        else:
            continue
        is_term_list = annotations or len(sheet.columns) <= _WIDEST_TERM_LIST
        ranks[column] = (not (distinct or is_term_list), rank)
    return sorted(ranks, key=ranks.__getitem__)


def is_measurement(column: Column) -> bool:
    """Return whether the cells are numbers with fractions, and not codes such as ``01.10``."""
    cells = [cell for cell in (column.texts() or [])[:_SAMPLE_ROWS] if cell.lower() not in MISSING]
    numbers = [cell for cell in cells if is_number(cell)]
    if 2 * len(numbers) <= len(cells) or any(re.match(r"0\d", cell) for cell in numbers):
        return False
    return any(re.search(r"[.,]\d*[1-9]", cell) for cell in numbers)


def _looks_like_ids(
    sheet: Sheet, column: Column, cells: list[str], named: bool, spare: bool
) -> bool:
    """Judge by the values, where the name at most suggests ids."""
    sample = cells[:_SAMPLE_ROWS]
    if is_prose(sample) or is_measurement(column) or column.declared == "category":
        return False
    first, words = column is sheet.columns[0], _are_words(cells)
    suffixed = headers.is_id_name(column.name) or name_key(column.name) == "indexlevel0"
    if len(set(cells)) < len(cells):
        # A list with a row for each label of an instance.
        narrow = len(sheet.columns) <= (_WIDEST_TERM_LIST if named else 2)
        return first and narrow and (words or suffixed)
    if named:
        return words or first or suffixed
    if words and 2 * sum(map(is_quantity, sample)) <= len(sample):
        return first or len(cells) >= _ROWS_TO_TRUST_DISTINCT
    return first and all(map(str.isdecimal, cells)) and (spare or _are_serial_numbers(cells))


def _holds_words(column: Column) -> bool:
    values = column.read()
    sample = values[:_SAMPLE_ROWS] if isinstance(values, list) else []
    return _are_words([cell for cell in sample if isinstance(cell, str)], r"0\d+$")


def _are_words(cells: list[str], code: str = r"0\d") -> bool:
    """Return whether most cells are not numbers, or some are codes with a leading zero."""
    sample = [cell for cell in cells[:_SAMPLE_ROWS] if cell.lower() not in MISSING]
    if re.search(f"(?m)^{code}", "\n".join(sample)):
        return True
    return 2 * sum(map(is_number, sample)) < len(sample)


def _are_serial_numbers(cells: list[str]) -> bool:
    """Measured whole numbers would not rise row by row, nor lie this close and never repeat."""
    if len(cells) < _ROWS_TO_TRUST_DISTINCT:
        return False
    numbers = [float(cell) for cell in cells]
    crowded = max(numbers) - min(numbers) < len(numbers) ** 2 / _ROWS_TO_TRUST_DISTINCT + 1
    return crowded or numbers == sorted(numbers)
