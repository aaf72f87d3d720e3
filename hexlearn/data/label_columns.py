"""Find the columns that hold a sheet's labels."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from hexlearn import shell
from hexlearn.data import headers
from hexlearn.data.indicators import indicator_share
from hexlearn.data.label_cells import split_labels
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet
from hexlearn.errors import HexlearnError, file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import listing, name_key
from hexlearn.io.paths import are_paths

_LONGEST_PROBED_CELL = 2_000
_FURTHER = re.compile(r"(?i)^(second|2nd|additional|further|extra[ _]|other[ _])")


def label_columns(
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
        others = [c for c in without(columns, [*named, *flags]) if c.place is None]
        return (
            named,
            flags,
            [
                c
                for c in others
                if headers.is_label_name(c.name) or _is_indicator(c, finder, by_name=False)
            ],
        )
    if not (sheet.has_header or given):
        return _unnamed_labels(sheet, columns, finder) if find_labels else [], [], []
    columns = [column for column in columns if column.declared not in ("id", "text")]
    flags += [column for column in columns if _is_indicator(column, finder, by_name=False)]
    others = without(columns, flags)
    named += [column for column in others if headers.is_label_name(column.name)]
    holding = [c for c in without(others, named) if _holds_labels(sheet, c, finder, by_name=False)]
    every = [*named, *holding, *flags]
    if given:
        on_off = not said.levels and all(indicator_share(column) == 1 for column in given)
        if on_off and (len(given) > 1 or (finder and finder.knows(given[0].name))):
            return [], given, without(every, given)
        return given, [], without(every, given)
    for column in others if finder and find_labels else ():
        if _FURTHER.search(column.name) and _holds_labels(sheet, column, finder, by_name=True):
            cause = f"the column {column.name!r} seems to hold further labels. Give --label-column"
            raise file_error(sheet.path, f"{cause} for each column that counts.")
    exported = [column for column in known.get("labels", ()) if column in others]
    if exported and not any(name_key(column.name).startswith("label") for column in named):
        rivals = [column for column in holding if finder and not {*exported} & {*holding, *named}]
        named = named if rivals else exported
    if len(_stems(named)) > 1 and named != exported:  # label 1 and label 2 are joined
        rivals = [column for column in named if _holds_labels(sheet, column, finder, by_name=True)]
        rivals = rivals or [column for column in named if name_key(column.name) == "labels"]
        named = rivals or _refuse(sheet, named)
    if named or not find_labels:
        return named, [], without(every, named)
    if finder and not holding:
        flags = [column for column in columns if _is_indicator(column, finder, by_name=True)]
    lone_level = finder and finder.has_paths and not any(are_paths(c.sample) for c in holding)
    if finder and not flags and (lone_level or not holding):
        holding = [
            column for column in others if _holds_labels(sheet, column, finder, by_name=True)
        ]
    if holding and flags:
        cause = f"both the cells of {_names(holding)} and the names of {_names(flags)} are labels."
        raise file_error(sheet.path, f"{cause} Name the right columns with --label-column.")
    if flags:
        return [], _with_neighbours(columns, flags), []
    if not holding:
        return *_by_weak_signs(sheet, others, finder), []
    chosen = [column for column in holding if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    if _are_aspects(sheet, holding, finder) or len(_stems(holding)) == 1:
        chosen = _refuse(sheet, holding) if lone_level and len(holding) > 1 else holding
    elif len(chosen) != 1 or len({*chosen[0].sample}) < max(len({*c.sample}) for c in holding):
        _refuse(sheet, holding)
    return chosen, [], without(holding, chosen)


def _unnamed_labels(
    sheet: Sheet, columns: list[Column], finder: LabelFinder | None
) -> list[Column]:
    """With no header: the column that holds labels, and any that continue its list."""
    holding = [c for c in columns if _holds_labels(sheet, c, finder, by_name=False)]
    holding = holding or [c for c in columns if finder and _holds_labels(sheet, c, finder, True)]
    if not (holding := without(holding, sheet.columns[:1]) or holding):
        rest = columns[1:]  # with a graph, only numbers could still be its labels
        is_list = not finder or len(rest) == 1 or not any(column.are_words for column in rest)
        return rest if rest and is_list else _refuse_all(sheet, finder)
    is_coded = holding[0].mostly(ONTOLOGY_ID.search)

    def continues(column: Column) -> bool:
        if is_coded:
            return column.mostly(ONTOLOGY_ID.search) and (column in holding or _has_gaps(column))
        return column in holding or _has_gaps(column)

    later = sheet.columns[2:] if holding[0] is sheet.columns[min(1, len(sheet.columns) - 1)] else []
    chosen = [holding[0], *takewhile(lambda c: c in columns and continues(c), later)]
    if without(holding, chosen) and not _are_aspects(sheet, holding, finder):
        _refuse(sheet, holding)
    return [*dict.fromkeys([*chosen, *holding])]


def _has_gaps(column: Column) -> bool:
    return "" in (column.texts() or ())


def _are_aspects(sheet: Sheet, columns: list[Column], finder: LabelFinder | None) -> bool:
    """Return whether each column has ontology ids of its own kind, as UniProt's three have.

    Otherwise one may hold a prediction, or the onset of a disease.
    """
    if not all(_holds_labels(sheet, column, None, by_name=False) for column in columns):
        return False
    lists = (split_labels(column.sample, finder, sheet.reading) for column in columns)
    names = [{name for row in rows for name in row or ()} for rows in lists]
    if finder is None:
        return len({name.partition(":")[0] for each in names for name in each}) == 1
    terms = finder.graph.terms
    kinds = [
        {
            (terms[at].id.partition(":")[0], terms[at].namespace)
            for name in each
            for at in finder.candidates(name)[1]
        }
        for each in names
    ]
    return sum(map(len, kinds)) == len(set().union(*kinds))


def _with_neighbours(columns: list[Column], flags: list[Column]) -> list[Column]:
    """Add the 0/1 columns amid or after a run of indicators: labels that the graph lacks."""
    first, last, known = columns.index(flags[0]), columns.index(flags[-1]), set(flags)
    if last - first >= 2 * len(flags):
        return flags
    if any(column.is_measurement for column in columns[: min(first, 20)]):
        while last + 1 < len(columns) and indicator_share(columns[last + 1]) == 1:
            last += 1
    return [c for c in columns[first : last + 1] if c in known or indicator_share(c) == 1]


def _by_weak_signs(
    sheet: Sheet, columns: list[Column], finder: LabelFinder | None
) -> tuple[list[Column], list[Column]]:
    """With nothing to go by but names such as ``class``, and columns of 0 and 1."""
    named = [column for column in columns if name_key(column.name) in headers.POSSIBLE_LABEL_NAMES]
    named = [column for column in named if not column.is_measurement]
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
    pair = len(columns) == 2 and not finder and not any(c.is_measurement for c in columns)
    if pair and name_key(columns[1].name) not in headers.KNOWN_NAMES and columns[1].texts():
        return columns[1:], []
    return _refuse_all(sheet, finder), []


def _refuse_all(sheet: Sheet, finder: LabelFinder | None) -> list[Column]:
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


def _holds_labels(sheet: Sheet, column: Column, finder: LabelFinder | None, by_name: bool) -> bool:
    """Return whether most cells hold labels of the graph or, with no graph, ontology ids."""
    key = name_key(column.name)
    hinted = key in headers.POSSIBLE_LABEL_NAMES or headers.is_label_name(column.name)
    if key in headers.ID_NAMES or not (
        hinted or (column.declared != "numeric" and column.are_words)
    ):
        return False
    test = (
        (finder.knows if by_name or hinted else finder.knows_id)
        if finder
        else ONTOLOGY_ID.fullmatch
    )
    cells = [cell[:_LONGEST_PROBED_CELL] if cell[-1].isalnum() else cell for cell in column.sample]
    lists = [names for names in split_labels(cells, finder, sheet.reading) if names]
    return 2 * sum(2 * sum(map(bool, map(test, names))) >= len(names) for names in lists) > len(
        lists
    )


def _refuse(sheet: Sheet, columns: list[Column]) -> list[Column]:
    levels = shell.quote(",".join(column.name for column in columns))
    raise HexlearnError(
        f"{sheet.path}: any of the columns {_names(columns)} could hold the labels. Name the right "
        f"ones with --label-column; or all the levels of a path, as in --levels {levels}"
    )


def _stems(columns: list[Column]) -> set[str]:
    return {re.sub(r"[\d()]", "", name_key(column.name)) for column in columns}


def without(columns: Sequence[Column], others: Iterable[Column]) -> list[Column]:
    """Return the columns that are not among the others."""
    unwanted = set(others)
    return [column for column in columns if column not in unwanted]


def _names(columns: Sequence[Column]) -> str:
    return listing([column.name for column in columns])
