"""Find the columns that hold a sheet's ids."""

import re

import numpy as np

from hexlearn.data import headers
from hexlearn.data.dates import holds_dates
from hexlearn.data.details import GO_RELATION
from hexlearn.data.features import holds_vectors
from hexlearn.data.numbers import is_quantity
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.texts import is_wordy
from hexlearn.errors import file_error
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import NO_VALUE, listing, name_key

_ROWS_TO_TRUST_DISTINCT = 20
_WIDEST_TERM_LIST = 4
# What lists of annotations hold beside their ids: aspects, relations, dates and references.
_REMARK = re.compile(
    rf"(?i)[PFC]|(BP|MF|CC)O?|(biological.|molecular.|cellular.)?(process|function|component)"
    rf"|{GO_RELATION}|(19|20)\d\d[01]\d[0-3]\d|(GO_REF|taxon|NCBITaxon):.+"
)
_REFERENCE = re.compile(r"(?i)(PMID|DOI|Reactome):.+")


def id_columns(
    sheet: Sheet,
    columns: list[Column],
    names: list[str | None],
    finder: LabelFinder | None,
    *,
    annotations: bool,
    spare: bool,
) -> list[Column]:
    """Return the columns of ids, best first.

    Args:
        names: What other files, or the tool that wrote this one, call the ids.
        annotations: The sheet lists labels, so some column must say whose they are.
        spare: None of the columns could be a feature.
    """
    free = set(columns)
    named = [c for c in sheet.named([*names, *headers.ID_NAMES]) if c in free and c.texts()]
    # In a bag of words, "id" is just a word.
    sure = [c for c in columns if c.declared == "id"] + [
        c for c in named if not c.declared or c.distinct
    ]
    likely = [c for c in columns if c not in sure and _looks_like_ids(sheet, c, spare)]
    # A running number is the poorest id: pandas writes one beside the real ones.
    likely.sort(key=lambda column: not column.are_words)
    first = sure or (_annotated_ids(sheet, columns, finder) if annotations else [])
    ids = [*dict.fromkeys([*first, *likely])] or _running_numbers(sheet, columns)
    is_list = annotations or len(sheet.columns) <= _WIDEST_TERM_LIST
    return ids if is_list else sorted(ids, key=lambda column: not column.distinct)


def _running_numbers(sheet: Sheet, columns: list[Column]) -> list[Column]:
    """Beside texts, whole numbers that count without a gap are ids, wherever they stand."""
    loose = [column for column in columns if not column.declared]
    if sheet.size < 5 or not any(column.mostly(is_wordy) for column in loose):
        return []
    for column in loose:
        cells = column.texts() or [""]
        if column.distinct and all(cell.isdecimal() and len(cell) < 19 for cell in cells):
            numbers = [*map(int, cells)]
            if max(numbers) - min(numbers) == sheet.size - 1:
                return [column]
    return []


def _annotated_ids(sheet: Sheet, columns: list[Column], finder: LabelFinder | None) -> list[Column]:
    """Return the one column that can say whose annotations these are, and others that agree."""
    cells = {c: texts for c in columns if not c.mostly(is_wordy) and (texts := c.texts())}
    varied = [column for column in cells if len({*column.sample}) > 1]
    rivals = [
        column
        for column in varied
        if not (column.is_measurement or holds_dates(column) or column.mostly(_REMARK.fullmatch))
        and not (column is not varied[0] and column.mostly(_REFERENCE.fullmatch))
        and not (finder and column.are_words and column.mostly(finder.knows))
        and 2 * sum(cell.lower() in NO_VALUE for cell in cells[column]) <= sheet.size
    ]
    serials = ([*map(str, range(start, start + sheet.size))] for start in (0, 1))
    numbered = {column for serial in serials for column in rivals if cells[column] == serial}
    unnamed = {column for column in numbered if name_key(column.name) in headers.INDEX_NAMES}
    rivals = [
        c for c in rivals if c not in (unnamed or numbered if c is not varied[0] else unnamed)
    ] or rivals
    # A name such as "gene" says more than a column's place.
    hinted = [
        c
        for c in rivals
        if name_key(c.name) in headers.POSSIBLE_ID_NAMES or headers.is_id_name(c.name)
    ]
    if not (rivals := hinted or rivals):
        return (varied or [*cells])[:1]
    counts = {column: len({*cells[column]}) for column in rivals}
    pairs = {c: len({*zip(cells[rivals[0]], cells[c], strict=True)}) for c in rivals}
    alike = [column for column in rivals if pairs[column] == counts[column] == counts[rivals[0]]]
    finer = [column for column in rivals if pairs[column] == counts[column] > counts[rivals[0]]]
    codes = [c for c in alike if c.mostly(re.compile(r"\S*\d\S*").fullmatch)]
    best = next((c for c in codes if c is rivals[0] or c.are_words), rivals[0])
    leads = rivals[0] is varied[0]
    if finer or (not leads and (len(alike) < len(rivals) or len(codes) > 1)):
        cause = f"any of the columns {listing([c.name for c in rivals])} could hold the ids."
        raise file_error(sheet.path, f"{cause} Name the right one with --id-column.")
    return [best, *alike]


def _looks_like_ids(sheet: Sheet, column: Column, spare: bool) -> bool:
    """Judge by the values, where the name at most suggests ids."""
    key, first = name_key(column.name), column is sheet.columns[0]
    suffixed = headers.is_id_name(column.name) or key == "indexlevel0"
    named = suffixed or key in headers.POSSIBLE_ID_NAMES
    if key in (*headers.TEXT_NAMES, *headers.POSSIBLE_TEXT_NAMES) or column.declared not in (
        "",
        "numeric",
    ):
        return False
    if not (named or (not column.declared and (first or column.are_words))) or not column.texts():
        return False
    if (
        column.mostly(is_wordy)
        or column.is_measurement
        or holds_dates(column)
        or holds_vectors(column)
    ):
        return False
    words, many = column.are_words, sheet.size >= _ROWS_TO_TRUST_DISTINCT
    if not column.distinct:  # a list with a row for each label of an instance
        return (
            first
            and (words or suffixed)
            and len(sheet.columns) <= (_WIDEST_TERM_LIST if named else 2)
        )
    if named or (words and not column.mostly(is_quantity)):
        shapes = {re.sub(r"\d+", "0", cell) for cell in column.sample}
        numbered = sheet.size > 4 and len(shapes) == 1 and "0" in min(shapes)  # as doc1, doc2, ...
        return first or (words and (named or many or numbered)) or suffixed
    numbers = [float(cell) for cell in column.texts() or () if first and cell.isdecimal()]
    # Measured whole numbers would not lie this close and never repeat.
    crowded = many and np.ptp(numbers or 0) < sheet.size**2 / _ROWS_TO_TRUST_DISTINCT + 1
    return len(numbers) == sheet.size and bool(spare or crowded)
