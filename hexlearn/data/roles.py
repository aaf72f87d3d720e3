"""Decide which columns of a sheet are its ids, its labels and its features."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hexlearn.data import headers
from hexlearn.data.label_cells import indicator_share, label_share
from hexlearn.data.matching import ONTOLOGY_ID, LabelMatcher
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.spelling import listing
from hexlearn_ontologies.delimited import name_key
from hexlearn_ontologies.errors import file_error
from hexlearn_ontologies.records import Note, tally

_MOST = 0.5
_LONGEST_ID = 100
_ROWS_TO_TRUST_DISTINCT = 20
_WIDEST_TERM_LIST = 4


@dataclass(frozen=True)
class Roles:
    """The part that each column plays.

    Attributes:
        ids: The column of ids, then any further ones. It is empty if the rows have no ids.
        labels: Columns whose cells name labels.
        indicators: Columns that are each one label, on or off.
    """

    ids: Sequence[Column]
    labels: Sequence[Column]
    indicators: Sequence[Column]
    features: Sequence[Column]
    notes: Sequence[Note]


def assign_roles(
    sheet: Sheet,
    matcher: LabelMatcher | None,
    *,
    find_labels: bool,
    features: Collection[Column] | None = None,
    id_name: str | None = None,
    annotations: bool = False,
) -> Roles:
    """Sort the columns. Whatever looks like an id or a label is kept out of the features.

    Args:
        find_labels: The labels must be in this sheet, so weaker signs of them count too.
        features: The feature columns, if training has fixed them.
        id_name: What the file of labels calls its ids.
        annotations: The sheet is a file of labels, in which an id may fill several rows.
    """
    fixed = set(features or ())
    free = [column for column in sheet.columns if column not in fixed]
    labels, indicators, lookalikes = _label_columns(sheet, free, matcher, find_labels)
    taken = {*labels, *indicators, *lookalikes}
    free = [column for column in free if column not in taken]
    ids = _id_columns(sheet, free, id_name, annotations, features is not None)
    rest = [column for column in free if column not in ids]
    notes = []
    if not annotations:
        unused = lookalikes if find_labels else [*labels, *indicators, *lookalikes]
        for code, columns, what in (
            ("label_columns_unused", unused, "that hold labels"),
            ("id_columns_unused", ids[1:], "of further ids"),
            ("extra_columns", () if features is None else rest, "that training did not have"),
        ):
            message = f"{sheet.path}: left {{}} column(s) {what} out of the features."
            notes += tally(code, message, [column.name for column in columns])
    chosen = rest if features is None else [column for column in sheet.columns if column in fixed]
    return Roles(ids, labels, indicators, chosen, notes)


def _label_columns(
    sheet: Sheet, columns: list[Column], matcher: LabelMatcher | None, find_labels: bool
) -> tuple[list[Column], list[Column], list[Column]]:
    """Return the columns of label names, the indicators, and others that give labels away."""
    labels = [column for column in columns if column.declared == "labels"]
    indicators = [column for column in columns if column.declared == "indicator"]
    if labels or indicators:
        return labels, indicators, []
    columns = [column for column in columns if column.declared not in ("id", "text")]
    indicators = [column for column in columns if _is_indicator(column, matcher, by_name=False)]
    others = _without(columns, indicators)
    named = [column for column in others if headers.is_label_name(column.name)]
    holding = [
        column
        for column in _without(others, named)
        if _holds_labels(column, matcher, by_name=False)
    ]
    if named:
        return _choose_named(sheet, named, matcher, [*holding, *indicators])
    if not find_labels:
        return holding, indicators, []
    if matcher and not holding:
        indicators = [column for column in columns if _is_indicator(column, matcher, by_name=True)]
    if matcher and not holding and not indicators:
        holding = [column for column in others if _holds_labels(column, matcher, by_name=True)]
    if holding and indicators:
        raise file_error(
            sheet.path,
            f"both the cells of {listing(_names(holding))} and the names of "
            f"{listing(_names(indicators))} are labels. Name the right column 'labels', or "
            "remove the others.",
        )
    return (holding, indicators, []) if holding or indicators else _guess(sheet, others, matcher)


def _choose_named(
    sheet: Sheet, named: list[Column], matcher: LabelMatcher | None, lookalikes: list[Column]
) -> tuple[list[Column], list[Column], list[Column]]:
    """Join ``label 1`` and ``label 2``, but choose between ``label_ids`` and ``labels``."""
    stems = {re.sub(r"[\d()]", "", name_key(column.name)) for column in named}
    chosen = named
    if len(stems) > 1:
        chosen = [column for column in named if _holds_labels(column, matcher, by_name=True)]
        chosen = chosen or [column for column in named if name_key(column.name) == "labels"]
    if not chosen:
        cause = f"any of the columns {listing(_names(named))} could hold the labels."
        raise file_error(sheet.path, f"{cause} Name the right one 'labels'.")
    return chosen, [], [*_without(named, chosen), *lookalikes]


def _guess(
    sheet: Sheet, columns: list[Column], matcher: LabelMatcher | None
) -> tuple[list[Column], list[Column], list[Column]]:
    """With nothing to go by but weak names and columns of 0 and 1."""
    named = [column for column in columns if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    named = [column for column in named if not _is_measurement(column)]
    if len(named) == 2 and named[0] is columns[0] and name_key(named[0].name) == "target":
        del named[0]  # CAFA calls a protein a target.
    if len(named) > 1:
        cause = f"any of the columns {listing(_names(named))} could hold the labels."
        raise file_error(sheet.path, f"{cause} Name the right one 'labels'.")
    if named:
        return named, [], []
    binary = [] if matcher else [column for column in columns if indicator_share(column) == 1]
    if len(binary) > 1 and sheet.block is None:
        return [], binary, []
    if len(columns) == 2 and not any(map(_is_measurement, columns)) and not matcher:
        if name_key(columns[1].name) not in headers.KNOWN_NAMES and columns[1].texts():
            return columns[1:], [], []
    found = f"none of its columns ({listing(_names(sheet.columns))}) holds labels"
    raise file_error(
        sheet.path,
        f"{found}{' of the graph' if matcher else ''}. Name that column 'labels', or give a file "
        "of labels, or a Mulan XML file, with --labels.",
    )


def _is_indicator(column: Column, matcher: LabelMatcher | None, *, by_name: bool) -> bool:
    name = headers.without_label_prefix(column.name)
    named = name != column.name or bool(ONTOLOGY_ID.fullmatch(name))
    if matcher and not named:
        named = matcher.knows(name) if by_name else matcher.knows_id(name)
    # A few other values make it a damaged indicator, not a feature: reading it will say so.
    return named and indicator_share(column) > (0.99 if is_number(name) else _MOST)


def _holds_labels(column: Column, matcher: LabelMatcher | None, *, by_name: bool) -> bool:
    key = name_key(column.name)
    hinted = key in headers.POSSIBLE_LABEL_NAMES or headers.is_label_name(column.name)
    if key in headers.ID_NAMES or (column.declared == "numeric" and not hinted):
        return False
    knows = None if matcher is None else matcher.knows if by_name or hinted else matcher.knows_id
    return label_share(column, knows, numbers=hinted) > _MOST


def _id_columns(
    sheet: Sheet, columns: list[Column], id_name: str | None, annotations: bool, spare: bool
) -> list[Column]:
    """Return the columns of ids, best first. ``spare`` says that no column is a feature."""
    order = [*headers.ID_NAMES, *headers.POSSIBLE_ID_NAMES]
    hint = None if id_name is None else name_key(id_name)
    may_repeat = annotations or len(sheet.columns) <= _WIDEST_TERM_LIST
    ranked = []
    for column in columns:
        key, first = name_key(column.name), column is sheet.columns[0]
        suffixed = headers.is_id_name(column.name)
        named = key in order or key == hint or suffixed
        if column.declared == "id":
            ranked.append((-2, column))
            continue
        if column.declared in ("text", "category") or not (named or column.declared == ""):
            continue
        if key in headers.TEXT_NAMES or not (named or first or _starts_with_word(column)):
            continue
        cells = column.texts()
        if cells is None:
            continue
        distinct = len(set(cells)) == len(cells)
        if key in headers.ID_NAMES or key == hint:
            # In a bag of words, "id" is just a word.
            if distinct or column.declared != "numeric":
                ranked.append((-1 if key == hint else order.index(key), column))
            continue
        if max(map(len, cells)) > _LONGEST_ID or _is_measurement(column):
            continue
        words = not all(map(is_number, cells)) or any(re.match(r"0\d", cell) for cell in cells)
        if named:
            is_id = distinct and (words or first or suffixed or key == "indexlevel0")
            is_id |= may_repeat and first and words and not suffixed
        else:
            is_id = distinct and words and not any(" " in cell for cell in cells)
            is_id &= first or spare or len(cells) >= _ROWS_TO_TRUST_DISTINCT
            is_id &= not all(re.match(r"[-+$(<]?\d+[-/.,%]", cell) for cell in cells)
            is_id |= first and distinct and (spare or _counts_rows(cells)) and len(cells) > 1
        if is_id or (annotations and first):
            # A running number is the poorest id: pandas writes one beside the real ones.
            ranked.append((len(order) + (not first) + 2 * (not words), column))
    return [column for _, column in sorted(ranked, key=lambda entry: entry[0])]


def _starts_with_word(column: Column) -> bool:
    values = column.read()
    if not isinstance(values, list) or not isinstance(values[0], str):
        return False
    return not is_number(values[0]) or bool(re.match(r"0\d", values[0]))


def _counts_rows(cells: list[str]) -> bool:
    numbers = [str(number) for number in range(len(cells) + 1)]
    return len(cells) >= _ROWS_TO_TRUST_DISTINCT and cells in (numbers[:-1], numbers[1:])


def _is_measurement(column: Column) -> bool:
    """Return whether the cells are numbers with fractions, and not codes such as ``01.10``."""
    cells = [cell for cell in (column.texts() or [])[:1000] if cell]
    numbers = [cell for cell in cells if is_number(cell)]
    if 2 * len(numbers) <= len(cells) or any(re.match(r"0\d", cell) for cell in numbers):
        return False
    return any(re.search(r"[.,]\d", cell) for cell in numbers)


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]
