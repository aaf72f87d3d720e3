"""Decide which columns of a sheet are its ids, its labels and its features.

The user's options come first, then the format, a known export, the names, and last the values.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hexlearn import shell
from hexlearn.data import headers
from hexlearn.data.dates import holds_dates
from hexlearn.data.evidence_codes import is_evidence
from hexlearn.data.features import holds_vectors
from hexlearn.data.label_cells import indicator_share, indicator_states, split_labels
from hexlearn.data.numbers import is_number, is_quantity
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.texts import is_wordy
from hexlearn.errors import HexlearnError, file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import listing, name_key
from hexlearn.io.layouts import find_layout
from hexlearn.io.paths import are_paths

_ROWS_TO_TRUST_DISTINCT = 20
_WIDEST_TERM_LIST = 4


@dataclass(frozen=True)
class Roles:
    """The part that each column plays.

    Attributes:
        ids: The column of ids, then any further ones. It is empty if the rows have no ids.
        labels: Columns whose cells name labels, or the levels of a path.
        indicators: Columns that are each one label, on or off.
        lookalikes: Further columns of labels, which are neither labels nor features.
        details: The columns that qualify a row's labels, by their field in ``layouts.toml``.
    """

    ids: list[Column]
    labels: list[Column]
    indicators: list[Column]
    lookalikes: list[Column]
    features: list[Column]
    details: dict[str, Column]
    export: str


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
    said = sheet.reading
    if needed := [
        c
        for c in features or ()
        if c in sheet.named(said.columns) and c not in sheet.named(said.feature_columns)
    ]:
        cause = f"the model reads {_names(needed)} as a feature, so no option can change its role."
        raise file_error(sheet.path, f"{cause} Leave the option out, or train again.")
    given_ids, kept = (
        sheet.named([said.id_column]),
        [*sheet.named(said.feature_columns), *(features or ())],
    )
    usable = _without(sheet.columns, sheet.named(said.ignore_columns))
    free = _without(usable, [*kept, *given_ids])
    export, places = find_layout("annotations", [column.name for column in usable])
    known = {field: [usable[place] for place in at] for field, at in places.items()}
    labels, indicators, lookalikes = _label_columns(sheet, free, finder, known, find_labels)
    free = _without(free, [*labels, *indicators, *lookalikes])
    if not find_labels:
        labels, indicators, lookalikes = [], [], [*labels, *indicators, *lookalikes]
    exported = [*known.get("id", ())[:1], *(known.get("symbol", ()) if annotations else ())]
    names = [id_name, "id", *(column.name for column in exported)]
    ids = given_ids + _id_columns(
        sheet, free, names, annotations and not given_ids, features is not None
    )
    rest = _without(
        usable, [*ids, *labels, *indicators, *lookalikes, *sheet.named([said.group_column])]
    )
    details = (
        _details(sheet, rest + lookalikes, known, ids, annotations) if labels or indicators else {}
    )
    chosen = rest if features is None else [column for column in rest if column in features]
    return Roles(
        ids, labels, indicators, _without(lookalikes, details.values()), chosen, details, export
    )


def _label_columns(
    sheet: Sheet,
    columns: list[Column],
    finder: LabelFinder | None,
    known: dict[str, list[Column]],
    find_labels: bool,
) -> tuple[list[Column], list[Column], list[Column]]:
    """Return the columns of label names, the indicators, and others that give labels away."""
    said = sheet.reading
    given = sheet.named(said.levels or said.label_columns)
    if find_labels and given:
        said.check_columns(
            [c.name for c in given],
            sheet.path,
            {*said.columns} - {*said.levels, *said.label_columns},
        )
    named = [column for column in columns if column.declared == "labels"]
    flags = [column for column in columns if column.declared == "indicator"]
    if (named or flags) and not given:
        # In a matrix, a column called "label" may well count a word.
        others = [c for c in _without(columns, [*named, *flags]) if c.place is None]
        return (
            named,
            flags,
            [
                c
                for c in others
                if headers.is_label_name(c.name) or _is_indicator(c, finder, by_name=False)
            ],
        )
    columns = [column for column in columns if column.declared not in ("id", "text")]
    flags += [column for column in columns if _is_indicator(column, finder, by_name=False)]
    others = _without(columns, flags)
    named += [column for column in others if headers.is_label_name(column.name)]
    holding = [c for c in _without(others, named) if _holds_labels(c, finder, by_name=False)]
    every = [*named, *holding, *flags]
    if given:
        on_off = not said.levels and all(indicator_share(column) == 1 for column in given)
        if on_off and (len(given) > 1 or (finder and finder.knows(given[0].name))):
            return [], given, _without(every, given)
        return given, [], _without(every, given)
    exported = [column for column in known.get("labels", ()) if column in others]
    if exported and not any(name_key(column.name).startswith("label") for column in named):
        rivals = [column for column in holding if finder and not {*exported} & {*holding, *named}]
        named = named if rivals else exported
    if len(_stems(named)) > 1 and named != exported:  # label 1 and label 2 are joined
        rivals = [column for column in named if _holds_labels(column, finder, by_name=True)]
        rivals = rivals or [column for column in named if name_key(column.name) == "labels"]
        named = rivals or _refuse(sheet, named)
    if named or not find_labels:
        return named, [], _without(every, named)
    if finder and not holding:
        flags = [column for column in columns if _is_indicator(column, finder, by_name=True)]
    lone_level = finder and finder.has_paths and not any(are_paths(c.sample) for c in holding)
    if finder and not flags and (lone_level or not holding):
        holding = [column for column in others if _holds_labels(column, finder, by_name=True)]
    if holding and flags:
        cause = f"both the cells of {_names(holding)} and the names of {_names(flags)} are labels."
        raise file_error(sheet.path, f"{cause} Name the right columns with --label-column.")
    if flags:
        return [], _with_neighbours(columns, flags), []
    if not holding:
        return *_by_weak_signs(sheet, others, finder), []
    chosen = [column for column in holding if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    if all(_holds_labels(column, None, False) for column in holding) or len(_stems(holding)) == 1:
        chosen = _refuse(sheet, holding) if lone_level and len(holding) > 1 else holding
    elif len(chosen) != 1 or len({*chosen[0].sample}) < max(len({*c.sample}) for c in holding):
        _refuse(sheet, holding)
    return chosen, [], _without(holding, chosen)


def _with_neighbours(columns: list[Column], flags: list[Column]) -> list[Column]:
    """Add the 0/1 columns amid or after a run of indicators: labels that the graph lacks."""
    first, last, known = columns.index(flags[0]), columns.index(flags[-1]), set(flags)
    if last - first >= 2 * len(flags):
        return flags
    if any(map(_is_measurement, columns[: min(first, 20)])):
        while last + 1 < len(columns) and indicator_share(columns[last + 1]) == 1:
            last += 1
    return [c for c in columns[first : last + 1] if c in known or indicator_share(c) == 1]


def _by_weak_signs(
    sheet: Sheet, columns: list[Column], finder: LabelFinder | None
) -> tuple[list[Column], list[Column]]:
    """With nothing to go by but names such as ``class``, and columns of 0 and 1."""
    named = [column for column in columns if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    named = [column for column in named if not _is_measurement(column)]
    # In an ARFF file or a matrix, columns of 0 and 1 are as often a bag of words.
    if finder is None and sheet.block is None and all(indicator_share(c) == 1 for c in named):
        flags = [column for column in columns if indicator_share(column) == 1]
        if len(flags) > 1:
            return [], flags
    if len(named) == 2 and named[0] is columns[0] and name_key(named[0].name) == "target":
        del named[0]  # CAFA calls a protein a target.
    if len(named) == 1:  # beside category, subcategory is a lower level
        named = [
            column
            for column in columns
            if re.fullmatch(f"(sub)*{name_key(named[0].name)}", name_key(column.name))
        ]
    if named:
        return named if len(named) == 1 else _refuse(sheet, named), []
    pair = len(columns) == 2 and not finder and not any(map(_is_measurement, columns))
    if pair and name_key(columns[1].name) not in headers.KNOWN_NAMES and columns[1].texts():
        return columns[1:], []
    raise file_error(
        sheet.path,
        f"none of its columns ({_names(sheet.columns)}) holds labels"
        f"{' of the graph' if finder else ''}. Name them with --label-column or --levels, or give "
        "a file of labels, or a Mulan XML file, with --labels.",
    )


def _is_indicator(column: Column, finder: LabelFinder | None, *, by_name: bool) -> bool:
    name = headers.without_label_prefix(column.name)
    named = name != column.name or bool(ONTOLOGY_ID.fullmatch(name))
    if finder and not named:
        # pandas numbers unnamed columns, so a plain number is no surer a sign than a word.
        plain = re.fullmatch(r"0|[1-9]\d*", name)
        named = finder.knows(name) if by_name else not plain and finder.knows_id(name)
    # A few other values make it a damaged indicator, not a feature: reading it will say so.
    return named and indicator_share(column) > (0.99 if is_number(name) else 0.5)


def _holds_labels(column: Column, finder: LabelFinder | None, by_name: bool) -> bool:
    """Return whether most cells hold labels of the graph or, with no graph, ontology ids."""
    key = name_key(column.name)
    hinted = key in headers.POSSIBLE_LABEL_NAMES or headers.is_label_name(column.name)
    if key in headers.ID_NAMES or not (
        hinted or (column.declared != "numeric" and _are_words(column))
    ):
        return False
    test = (
        (finder.knows if by_name or hinted else finder.knows_id)
        if finder
        else ONTOLOGY_ID.fullmatch
    )
    lists = [names for names in split_labels(column.sample, finder) if names]
    return 2 * sum(2 * sum(map(bool, map(test, names))) >= len(names) for names in lists) > len(
        lists
    )


def _id_columns(
    sheet: Sheet, columns: list[Column], names: list[str | None], annotations: bool, spare: bool
) -> list[Column]:
    """Return the columns of ids, best first. With ``spare``, none could be a feature."""
    named = [c for c in sheet.named([*names, *headers.ID_NAMES]) if c in columns and c.texts()]
    # In a bag of words, "id" is just a word.
    sure = [c for c in columns if c.declared == "id"] + [
        c for c in named if not c.declared or c.distinct
    ]
    likely = [c for c in _without(columns, sure) if _looks_like_ids(sheet, c, spare)]
    if annotations and not sure:  # they may follow the terms, or the name of a database
        likely[:0] = [c for c in columns if len({*c.sample}) > 1 and c.texts()][:1] or columns[:1]
    # A running number is the poorest id: pandas writes one beside the real ones.
    ids = [*dict.fromkeys([*sure, *sorted(likely, key=lambda column: not _are_words(column))])]
    is_list = annotations or len(sheet.columns) <= _WIDEST_TERM_LIST
    return ids if is_list else sorted(ids, key=lambda column: not column.distinct)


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
    if not (named or (not column.declared and (first or _are_words(column)))) or not column.texts():
        return False
    if (
        column.mostly(is_wordy)
        or _is_measurement(column)
        or holds_dates(column)
        or holds_vectors(column)
    ):
        return False
    words, many = _are_words(column), sheet.size >= _ROWS_TO_TRUST_DISTINCT
    if not column.distinct:  # a list with a row for each label of an instance
        return (
            first
            and (words or suffixed)
            and len(sheet.columns) <= (_WIDEST_TERM_LIST if named else 2)
        )
    if named or (words and not column.mostly(is_quantity)):
        return first or (words and (named or many)) or suffixed
    numbers = [float(cell) for cell in column.texts() or () if first and cell.isdecimal()]
    # Measured whole numbers would not lie this close and never repeat.
    crowded = many and np.ptp(numbers or 0) < sheet.size**2 / _ROWS_TO_TRUST_DISTINCT + 1
    return len(numbers) == sheet.size and bool(spare or crowded)


def _details(
    sheet: Sheet,
    rest: list[Column],
    known: dict[str, list[Column]],
    ids: list[Column],
    annotations: bool,
) -> dict[str, Column]:
    """Find evidence, negations and dates: by name, and in a list of annotations by content too."""
    found = {field: columns[0] for field, columns in known.items() if columns[0] in rest}
    repeats = bool(ids) and not ids[0].distinct
    listed = rest if annotations or repeats else []
    coded = [
        c for c in (*known.get("evidence", ()), *listed) if c in rest and c.mostly(is_evidence)
    ]
    denying = [
        c for c in listed if re.search(r"(?m)^NOT(\|\w+| \w+)?$", "\n".join(c.texts() or ()))
    ]
    flags = [c for c in listed if {0, 1} <= {*indicator_states(c)} and indicator_share(c) == 1]
    details: dict[str, Column] = {
        field: found[field] for field in ("qualifier", "frequency", "date") if field in found
    }
    details |= {
        field: found[field] for field in ("negated", "present") if found.get(field) in flags
    }
    details = {f: c[0] for f, c in (("evidence", coded), ("qualifier", denying)) if c} | details
    if (
        (flags := _without(flags, details.values()))
        and (repeats or len(rest) == 1)
        and "present" not in details
    ):
        raise file_error(
            sheet.path,
            f"a 0 in the column {flags[0].name!r} may mean that its row is no annotation. If so, "
            "name the column 'present'. If not, leave it out with --ignore-column.",
        )
    return details


def _is_measurement(column: Column) -> bool:
    """Return whether the cells are numbers with fractions, and not codes such as ``01.10``."""
    return not _are_words(column) and bool(re.search(r"\d[.,]\d*[1-9]", "\n".join(column.sample)))


def _are_words(column: Column) -> bool:
    """Return whether most cells are not numbers, or some are codes with a leading zero."""
    coded = re.search(r"(?m)^0\d+([./]\d\d)*$", "\n".join(column.sample))
    return bool(column.sample and (coded or not column.numeric))


def _refuse(sheet: Sheet, columns: list[Column]) -> list[Column]:
    levels = shell.quote(",".join(column.name for column in columns))
    raise HexlearnError(
        f"{sheet.path}: any of the columns {_names(columns)} could hold the labels. Name the right "
        f"ones with --label-column; or all the levels of a path, as in --levels {levels}"
    )


def _stems(columns: list[Column]) -> set[str]:
    return {re.sub(r"[\d()]", "", name_key(column.name)) for column in columns}


def _without(columns: Sequence[Column], others: Iterable[Column]) -> list[Column]:
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _names(columns: Sequence[Column]) -> str:
    return listing([column.name for column in columns])
