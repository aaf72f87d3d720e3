"""Split the lines of a table into cells, with quotes as spreadsheets and scripts write them."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from hexlearn_ontologies import limits
from hexlearn_ontologies.errors import file_error
from hexlearn_ontologies.files import StrPath, inner_line_breaks

SPACES = " "
COMMENT_MARKS = ("#", "!", "```")
_LINES_TO_JUDGE = 10


class Row(NamedTuple):
    """The cells of one row, without surrounding spaces, and the line on which it starts."""

    line: int
    cells: list[str]


def split_rows(
    path: StrPath, lines: Iterable[tuple[int, str]], separator: str, width: int = 0
) -> Iterator[Row]:
    """Yield the rows of numbered lines. A quoted cell may span lines. ``width`` is 0 if unknown."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    source, waiting = iter(lines), deque[tuple[int, str]]()
    inner_breaks = cache(partial(inner_line_breaks, path))

    def next_line() -> tuple[int, str] | None:
        return waiting.popleft() if waiting else next(source, None)

    def is_stray(number: int, text: str, taken: list[tuple[int, str]]) -> bool:
        later = [line for _, line in taken]
        return separator == "\t" and _are_rows(text, later, width) and number not in inner_breaks()

    for number, text in iter(next_line, None):
        cells = _split(text, separator)
        if cells is None and not text.startswith(COMMENT_MARKS):
            taken, size, quotes = [], len(text), 1
            while quotes % 2 and size <= limits.MAX_LINE_CHARACTERS and (more := next_line()):
                taken.append(more)
                size += len(more[1]) + 1
                quotes += more[1].count('"')
                # Without this, every stray quote could cost a pass over the rest of the file.
                if len(taken) == _LINES_TO_JUDGE and is_stray(number, text, taken):
                    break
            if not is_stray(number, text, taken):
                cells = _split("\n".join([text, *(line for _, line in taken)]), separator)
            if cells is None and separator != "\t":
                cause = 'a quote is not closed. Close it, and write a quote inside a cell as "".'
                raise file_error(path, cause, number)
            if cells is None:
                waiting.extendleft(reversed(taken))
        # Many programs write tabs with no quoting at all, so there a stray quote is just text.
        cells = text.split(separator) if cells is None else cells
        if not text.isascii() or "\0" in text:
            cells = [clean(cell) for cell in cells]
        yield Row(number, list(map(str.strip, cells)))


def clean(cell: str) -> str:
    """Drop invisible marks, and spell accents one way: macOS stores them as separate characters."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip(" \0\ufeff\u200b")


def _are_rows(first: str, later: list[str], width: int) -> bool:
    """Return whether the lines between two quotes look like rows, and not like one long cell.

    A line that starts with a tab is indented text, unless the first one has no first cell either.
    """
    tabs, filled = first.count("\t"), [line for line in later if line.strip()]
    plain = [line for line in filled if first.startswith("\t") or not line.startswith("\t")]
    whole = sum(line.count("\t") == tabs for line in plain)
    return tabs > 0 and width in (0, tabs + 1) and 2 * whole > len(filled)


def _split(text: str, separator: str) -> list[str] | None:
    """Return the cells, or None if the quotes do not pair up."""
    if '"' not in text:
        return text.split(None if separator == SPACES else separator) or [""]
    for padded in (False, True):
        line = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', text) if padded else text
        with suppress(csv.Error):
            return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    return None
