"""Decide which columns of a sheet are its ids, its labels and its features."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hexlearn.data import headers
from hexlearn.data.label_cells import indicator_share, label_share
from hexlearn.data.numbers import is_number, is_quantity
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.texts import is_prose
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import MISSING, listing, name_key

_MOST = 0.5
_COLUMNS_SAMPLED = 20
_ORDER = (*headers.ID_NAMES, *headers.POSSIBLE_ID_NAMES)
_SAMPLE_ROWS = 200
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
    finder: LabelFinder | None,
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
    labels, indicators, lookalikes = _label_columns(sheet, free, finder, find_labels)
    taken = {*labels, *indicators, *lookalikes}
    free = [column for column in free if column not in taken]
    ids = _id_columns(sheet, free, id_name, annotations=annotations, spare=features is not None)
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
    sheet: Sheet, columns: list[Column], finder: LabelFinder | None, find_labels: bool
) -> tuple[list[Column], list[Column], list[Column]]:
    """Return the columns of label names, the indicators, and others that give labels away."""
    labels = [column for column in columns if column.declared == "labels"]
    indicators = [column for column in columns if column.declared == "indicator"]
    if labels or indicators:
        return labels, indicators, []
    columns = [column for column in columns if column.declared not in ("id", "text")]
    indicators = [column for column in columns if _is_indicator(column, finder, by_name=False)]
    others = _without(columns, indicators)
    named = [column for column in others if headers.is_label_name(column.name)]
    holding = [
        column for column in _without(others, named) if _holds_labels(column, finder, by_name=False)
    ]
    if named:
        return _choose_named(sheet, named, finder, [*holding, *indicators])
    if not find_labels:
        return holding, indicators, []
    if finder and not holding:
        indicators = [column for column in columns if _is_indicator(column, finder, by_name=True)]
    if finder and not holding and not indicators:
        holding = [column for column in others if _holds_labels(column, finder, by_name=True)]
    if holding and indicators:
        raise file_error(
            sheet.path,
            f"both the cells of {listing(_names(holding))} and the names of "
            f"{listing(_names(indicators))} are labels. Name the right column 'labels', or "
            "remove the others.",
        )
    if indicators:
        return [], _with_neighbours(columns, indicators), []
    return _choose_holding(sheet, holding) if holding else _guess(sheet, others, finder)


def _choose_holding(
    sheet: Sheet, holding: list[Column]
) -> tuple[list[Column], list[Column], list[Column]]:
    """Join ``level 1`` and ``level 2``, or columns of ontology ids. Of others, one is meant."""
    ids = all(label_share(column, None, numbers=False) > _MOST for column in holding)
    if ids or len(_stems(holding)) == 1:
        return holding, [], []
    chosen = [column for column in holding if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    if len(chosen) != 1:
        raise _ambiguous(sheet, holding)
    return chosen, [], _without(holding, chosen)


def _with_neighbours(columns: list[Column], indicators: list[Column]) -> list[Column]:
    """Add the 0/1 columns amid or after a run of indicators: labels that the graph lacks."""
    first, last = columns.index(indicators[0]), columns.index(indicators[-1])
    if last - first >= 2 * len(indicators):
        return indicators
    if any(map(_is_measurement, columns[: min(first, _COLUMNS_SAMPLED)])):
        while last + 1 < len(columns) and indicator_share(columns[last + 1]) == 1:
            last += 1
    known = set(indicators)
    run = columns[first : last + 1]
    return [column for column in run if column in known or indicator_share(column) == 1]


def _choose_named(
    sheet: Sheet, named: list[Column], finder: LabelFinder | None, lookalikes: list[Column]
) -> tuple[list[Column], list[Column], list[Column]]:
    """Join ``label 1`` and ``label 2``, but choose between ``label_ids`` and ``labels``."""
    chosen = named
    if len(_stems(named)) > 1:
        chosen = [column for column in named if _holds_labels(column, finder, by_name=True)]
        chosen = chosen or [column for column in named if name_key(column.name) == "labels"]
    if not chosen:
        raise _ambiguous(sheet, named)
    return chosen, [], [*_without(named, chosen), *lookalikes]


def _guess(
    sheet: Sheet, columns: list[Column], finder: LabelFinder | None
) -> tuple[list[Column], list[Column], list[Column]]:
    """With nothing to go by but weak names and columns of 0 and 1."""
    named = [column for column in columns if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    named = [column for column in named if not _is_measurement(column)]
    # In an ARFF file or a matrix, columns of 0 and 1 are as often a bag of words.
    only_flags = all(indicator_share(column) == 1 for column in named)
    if finder is None and sheet.block is None and only_flags:
        binary = [column for column in columns if indicator_share(column) == 1]
        if len(binary) > 1:
            return [], binary, []
    if len(named) == 2 and named[0] is columns[0] and name_key(named[0].name) == "target":
        del named[0]  # CAFA calls a protein a target.
    if len(named) > 1:
        raise _ambiguous(sheet, named)
    if named:
        return named, [], []
    pair = len(columns) == 2 and not finder and not any(map(_is_measurement, columns))
    if pair and name_key(columns[1].name) not in headers.KNOWN_NAMES and columns[1].texts():
        return columns[1:], [], []
    found = f"none of its columns ({listing(_names(sheet.columns))}) holds labels"
    raise file_error(
        sheet.path,
        f"{found}{' of the graph' if finder else ''}. Name that column 'labels', or give a file "
        "of labels, or a Mulan XML file, with --labels.",
    )


def _is_indicator(column: Column, finder: LabelFinder | None, *, by_name: bool) -> bool:
    name = headers.without_label_prefix(column.name)
    named = name != column.name or bool(ONTOLOGY_ID.fullmatch(name))
    if finder and not named:
        # pandas numbers unnamed columns, so a plain number is no surer a sign than a word.
        plain = re.fullmatch(r"0|[1-9]\d*", name)
        named = finder.knows(name) if by_name else not plain and finder.knows_id(name)
    # A few other values make it a damaged indicator, not a feature: reading it will say so.
    return named and indicator_share(column) > (0.99 if is_number(name) else _MOST)


def _holds_labels(column: Column, finder: LabelFinder | None, *, by_name: bool) -> bool:
    key = name_key(column.name)
    hinted = key in headers.POSSIBLE_LABEL_NAMES or headers.is_label_name(column.name)
    if key in headers.ID_NAMES or (column.declared == "numeric" and not hinted):
        return False
    knows = None if finder is None else finder.knows if by_name or hinted else finder.knows_id
    return label_share(column, knows, numbers=hinted) > _MOST


def _ambiguous(sheet: Sheet, columns: list[Column]) -> HexlearnError:
    cause = f"any of the columns {listing(_names(columns))} could hold the labels."
    advice = "Name the right one 'labels', or several 'label 1', 'label 2' and so on."
    return file_error(sheet.path, f"{cause} {advice}")


def _stems(columns: list[Column]) -> set[str]:
    return {re.sub(r"[\d()]", "", name_key(column.name)) for column in columns}


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]


def _id_columns(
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


def _is_measurement(column: Column) -> bool:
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
    if is_prose(sample) or _is_measurement(column) or column.declared == "category":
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


def read_ids(sheet: Sheet, roles: Roles, rows_before: int = 0) -> list[str]:
    """Return the rows' ids, or their numbers from 1 if the sheet has none."""
    ids = roles.ids[0].texts() if roles.ids else None
    if ids is None:
        return [str(rows_before + row + 1) for row in range(sheet.size)]
    for row, id_ in enumerate(ids):
        if not id_ or "\t" in id_ or "\n" in id_:
            fault = "holds a tab or a line break" if id_ else "is empty"
            cause = f"the id in the column {roles.ids[0].name!r} {fault}."
            raise sheet.error(row, f"{cause} Give the row a plain id, or remove it.")
    return ids
