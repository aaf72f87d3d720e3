"""Dates in cells, as days since 1970."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hexlearn.data.sheets import Column, Sheet
from hexlearn.io.cells import NO_VALUE

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    r"(?i)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(\d\d?)([-/.])(\d\d?)(?:\2\d{4}|/\d\d)"
    rf"|(?:[a-z]+, )?(?:\d\d?[-. ]+{_MONTH}|{_MONTH}[. ]+\d\d?)[-., ]+(?:\d\d){{1,2}})"
    r"(?:[T ,]+\d\d?:\d\d[\d:.,+ -]*(?:[AP]M|Z|UTC|GMT)?)?"
)


def holds_dates(column: Column) -> bool:
    """Return whether most cells are written as dates."""
    return not column.declared and column.mostly(_DATE.fullmatch)


def read_dates(sheet: Sheet, column: Column) -> NDArray[np.float64]:
    """Return each cell's day. Some cell must show whether day or month comes first."""
    cells = column.texts() or []
    days, open_cells = days_of(cells)
    for row, cell in enumerate(cells):
        if cell.lower() not in NO_VALUE and cell not in days:
            fault = "could have the day or the month first" if cell in open_cells else "is no date"
            advice = "Write dates as 2024-03-31, or leave the column out with --ignore-column."
            raise sheet.error(row, f"{cell[:40]!r} in the column {column.name!r} {fault}. {advice}")
    return np.array([days.get(cell, np.nan) for cell in cells])


def days_of(cells: Iterable[str]) -> tuple[dict[str, float], set[str]]:
    """Return the day of each cell that surely is one, and the cells that could be two."""
    found = {cell: _DATE.fullmatch(cell) for cell in set(cells) if cell.lower() not in NO_VALUE}
    pairs = {cell: (int(m[1]), int(m[3]), m[2]) for cell, m in found.items() if m and m[1]}
    day_first = any(first > 12 or mark == "." for first, _, mark in pairs.values())
    open_cells = {cell for cell, (first, second, _) in pairs.items() if first != second}
    if day_first != any(second > 12 for _, second, _ in pairs.values()):
        open_cells.clear()
    days = {c: day(c, day_first and c in pairs) for c, m in found.items() if m or len(c) == 8}
    return {c: x for c, x in days.items() if c not in open_cells and not np.isnan(x)}, open_cells


@lru_cache(maxsize=2**14)
def day(text: str, day_first: bool = False) -> float:
    """Return the day of a date, or NaN. A time with no zone is in UTC."""
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        moment = parse(text, default=datetime(1970, 1, 1), dayfirst=day_first)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400
    return np.nan
