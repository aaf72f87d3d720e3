"""The columns that qualify a row's labels: evidence, negations, frequencies and dates.

All but dates are known by their values, so that no header can hide one.
"""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.evidence_codes import evidence_in
from hexlearn.data.indicators import indicator_share, indicator_states
from hexlearn.data.sheets import Column, Sheet
from hexlearn.data.texts import is_wordy
from hexlearn.errors import file_error
from hexlearn.graph.lookup import LabelFinder
from hexlearn.io.cells import NO_VALUE, name_key

GO_RELATION = (
    r"enables|involved.in|located.in|part.of|contributes.to|colocalizes.with|is.active.in"
    r"|acts.upstream.*|has.phenotype|RO:\d+"
)
_NOT = re.compile(rf"(?i)not(?:[_ ,]+(?:{GO_RELATION})|\|.+)?|.+\|not")
_DENIAL = re.compile(r"(?i)negated|absent|excluded")
_NEVER_SEEN = re.compile(r"0/\d+|0([.,]0+)? ?%|HP:0040285")
_FREQUENCY = re.compile(r"\d+/\d+|[\d.,]+ ?%|HP:004028[0-5]")
_EVIDENCE_IN_WORDS = re.compile(r"(?i)inferred (from|by) |(non.)?traceable author")
_POLES = ({"+", "-"}, {"positive", "negative"}, {"pos", "neg"})
_MOST_QUALIFIERS = 50


def detail_in(column: Column, finder: LabelFinder | None) -> str | None:
    """Return "evidence", "qualifier" or "frequency", if the column's values look like one."""
    if column.declared or column.numeric:
        return None
    if column.mostly(evidence_in) and not (finder and column.mostly(finder.knows_id)):
        return "evidence"
    if column.mostly(_EVIDENCE_IN_WORDS.match):
        return "evidence"
    cells = _filled(column)
    if len(cells) <= _MOST_QUALIFIERS and any(
        _NOT.fullmatch(c) or _DENIAL.fullmatch(c) for c in cells
    ):
        return None if finder and all(map(finder.knows, cells)) else "qualifier"
    telling = any(cell.startswith("HP:") or _NEVER_SEEN.fullmatch(cell) for cell in cells)
    return "frequency" if telling and all(map(_FREQUENCY.fullmatch, cells)) else None


def find_details(
    sheet: Sheet,
    rest: Sequence[Column],
    known: Mapping[str, list[Column]],
    finder: LabelFinder | None,
    *,
    annotations: bool,
    repeats: bool,
) -> dict[Column, str]:
    """Return the qualifying columns among ``rest``, each with its field in ``layouts.toml``.

    In a table of features a column may hold "ND" or "absent" for other reasons, so there the
    signs must be surer than in a list of annotations.

    Args:
        annotations: The sheet is a file of labels.
        repeats: Some id has several rows.
    """
    named = {column: field for field, columns in reversed([*known.items()]) for column in columns}
    details = {c: "date" for c in known.get("date", ())[:1] if c in rest}
    details |= {c: field for field in ("annotator", "answer") for c in known.get(field, ())}
    listed = annotations or repeats
    if not listed and any(c.declared in ("labels", "indicator") for c in sheet.columns):
        return details
    flags = []
    for column in rest:
        field, shown = named.get(column), detail_in(column, finder)
        if shown and (listed or shown == field or _is_unmistakable(column, shown)):
            details[column] = shown
        elif (listed or "negat" in name_key(column.name)) and indicator_share(column) == 1:
            states = {*indicator_states(column)}
            if field == "present" and 0 in states:
                details[column] = field
            elif column in known.get("negated", ()):
                details[column] = "negated"
            elif {0, 1} <= states:
                flags.append(column)
        elif field in ("qualifier", "frequency") and listed:
            details[column] = field
        elif listed and {*map(str.lower, column.sample)} in _POLES:
            flags.append(column)
        elif field == "evidence" and listed and column.are_words and not column.mostly(is_wordy):
            details[column] = field
    is_long = repeats or not sheet.has_header or len(rest) - len(details) == 1
    if flags and is_long and "present" not in details.values():
        raise file_error(
            sheet.path,
            f"the column {flags[0].name!r} may say that some rows are no annotations. If a 0 says "
            "so, name the column 'present'; if a 1 does, name it 'negated'; if a word does, write "
            "NOT for it. Otherwise leave the column out with --ignore-column.",
        )
    return details


def denied_rows(sheet: Sheet, details: Mapping[Column, str]) -> NDArray[np.bool_]:
    """Return the rows which say that their instance lacks their labels."""
    denied = np.zeros(sheet.size, bool)
    for column, field in details.items():
        if field == "negated":
            denied |= indicator_states(column) == 1
        elif field in ("qualifier", "frequency") and (cells := joined_texts(column)):
            tests = (_NOT, _DENIAL) if field == "qualifier" else (_NEVER_SEEN,)
            denials = {cell for cell in {*cells} if any(test.fullmatch(cell) for test in tests)}
            denials |= {cell for cell in {*cells} if cell.startswith("NOT ")}
            denied |= [cell in denials for cell in cells]
    return denied


def joined_texts(column: Column) -> list[str]:
    """Return a text for each row, with bars between the items of a list."""
    values = column.read()
    lists = values if isinstance(values, list) else []
    return column.texts() or ["|".join(items) for items in lists]


def _is_unmistakable(column: Column, field: str) -> bool:
    cells = _filled(column)
    if field == "evidence":
        codes = {code for cell in cells for code in evidence_in(cell)}
        is_plain = all(cell.isupper() and evidence_in(cell) for cell in cells)
        return is_plain and (len(codes) > 1 or codes <= {"IEA", "IDA", "IBA"})
    if field == "qualifier":
        return any(_NOT.fullmatch(cell) and "NOT" in cell for cell in cells)
    return any(cell.startswith("HP:") for cell in cells)


def _filled(column: Column) -> set[str]:
    return {cell for cell in {*joined_texts(column)} if cell.lower() not in NO_VALUE}
