"""Decide which columns of a sheet are its ids, its labels and its features."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hexlearn.data import headers
from hexlearn.data.id_columns import id_columns, is_measurement
from hexlearn.data.label_cells import indicator_share, label_share
from hexlearn.data.matching import ONTOLOGY_ID, LabelMatcher
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.spelling import listing
from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io.tables import name_key

_MOST = 0.5
_COLUMNS_SAMPLED = 20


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
    ids = id_columns(sheet, free, id_name, annotations=annotations, spare=features is not None)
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
    if indicators:
        return [], _with_neighbours(columns, indicators), []
    return _choose_holding(sheet, holding) if holding else _guess(sheet, others, matcher)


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
    if any(map(is_measurement, columns[: min(first, _COLUMNS_SAMPLED)])):
        while last + 1 < len(columns) and indicator_share(columns[last + 1]) == 1:
            last += 1
    known = set(indicators)
    run = columns[first : last + 1]
    return [column for column in run if column in known or indicator_share(column) == 1]


def _choose_named(
    sheet: Sheet, named: list[Column], matcher: LabelMatcher | None, lookalikes: list[Column]
) -> tuple[list[Column], list[Column], list[Column]]:
    """Join ``label 1`` and ``label 2``, but choose between ``label_ids`` and ``labels``."""
    chosen = named
    if len(_stems(named)) > 1:
        chosen = [column for column in named if _holds_labels(column, matcher, by_name=True)]
        chosen = chosen or [column for column in named if name_key(column.name) == "labels"]
    if not chosen:
        raise _ambiguous(sheet, named)
    return chosen, [], [*_without(named, chosen), *lookalikes]


def _guess(
    sheet: Sheet, columns: list[Column], matcher: LabelMatcher | None
) -> tuple[list[Column], list[Column], list[Column]]:
    """With nothing to go by but weak names and columns of 0 and 1."""
    named = [column for column in columns if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    named = [column for column in named if not is_measurement(column)]
    # In an ARFF file or a matrix, columns of 0 and 1 are as often a bag of words.
    only_flags = all(indicator_share(column) == 1 for column in named)
    if matcher is None and sheet.block is None and only_flags:
        binary = [column for column in columns if indicator_share(column) == 1]
        if len(binary) > 1:
            return [], binary, []
    if len(named) == 2 and named[0] is columns[0] and name_key(named[0].name) == "target":
        del named[0]  # CAFA calls a protein a target.
    if len(named) > 1:
        raise _ambiguous(sheet, named)
    if named:
        return named, [], []
    pair = len(columns) == 2 and not matcher and not any(map(is_measurement, columns))
    if pair and name_key(columns[1].name) not in headers.KNOWN_NAMES and columns[1].texts():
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
        # pandas numbers unnamed columns, so a plain number is no surer a sign than a word.
        plain = re.fullmatch(r"0|[1-9]\d*", name)
        named = matcher.knows(name) if by_name else not plain and matcher.knows_id(name)
    # A few other values make it a damaged indicator, not a feature: reading it will say so.
    return named and indicator_share(column) > (0.99 if is_number(name) else _MOST)


def _holds_labels(column: Column, matcher: LabelMatcher | None, *, by_name: bool) -> bool:
    key = name_key(column.name)
    hinted = key in headers.POSSIBLE_LABEL_NAMES or headers.is_label_name(column.name)
    if key in headers.ID_NAMES or (column.declared == "numeric" and not hinted):
        return False
    knows = None if matcher is None else matcher.knows if by_name or hinted else matcher.knows_id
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
