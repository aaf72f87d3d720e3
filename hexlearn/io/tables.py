"""Split the lines of a table into cells, with quotes as spreadsheets and scripts write them."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io import limits
from hexlearn.io.cells import clean, name_key
from hexlearn.io.files import StrPath, inner_line_breaks, read_lines

SPACES = " "
COMMENT_MARKS = ("#", "!", "```")
_LINES_TO_JUDGE = 10
_SEPARATORS = ("\t", ";", ",", "|")
_ONE_COLUMN = "\x1f"
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 2**21
_MAX_TITLE_ROWS = 30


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


@dataclass(frozen=True)
class Table:
    """A table whose rows are read on demand.

    Attributes:
        header: The first row below any title. In a table without a header it is a row of data:
            the caller decides, and then asks for ``rows(with_header=True)``.
        title_notes: What was skipped above the header.
    """

    path: StrPath
    separator: str
    header: tuple[str, ...]
    header_line: int
    title_notes: tuple[Note, ...] = ()
    _remarks: dict[int, str] = field(default_factory=dict, init=False, compare=False)

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was skipped. Ask once the rows have been read."""
        cases = [f"line {line}, {text[:40]!r}" for line, text in sorted(self._remarks.items())]
        message = (
            f"{self.path}: skipped {{}} row(s) as remarks, since their only value is the first "
            "and starts with # or !. To keep one, fill in another cell, such as an id."
        )
        return (*self.title_notes, *tally("remark_rows", message, cases))

    def find(self, *names: str) -> int | None:
        """Return the position of the first of ``names`` that heads a column, by `name_key`."""
        keys = [name_key(cell) for cell in self.header]
        for key in map(name_key, names):
            if keys.count(key) > 1:
                cause = f"two columns are named {key!r}. Remove or rename one."
                raise file_error(self.path, cause, self.header_line)
            if key in keys:
                return keys.index(key)
        return None

    def rows(
        self, *, with_header: bool = False, required: int = 1, ragged: bool = False
    ) -> Iterator[Row]:
        """Yield the rows that hold anything, each padded with "" to the header's width.

        A row with fewer than ``required`` cells is an error. So, unless ``ragged``, is a row
        with a value beyond the last column.
        """
        width = len(self.header)
        first = self.header_line + (not with_header)
        lines = (entry for entry in read_lines(self.path) if entry[0] >= first)
        for line, cells in split_rows(self.path, lines, self.separator, width):
            if not any(cells):
                continue
            if width > 1 and _is_remark(cells):
                if cells[0].strip("`"):  # the end of a Markdown block holds nothing
                    self._remarks[line] = cells[0]
                continue
            if len(cells) < required or (not ragged and any(cells[width:])):
                raise self._misfit(line, len(cells))
            cells += [""] * (width - len(cells))
            yield Row(line, cells if ragged else cells[:width])

    def _misfit(self, line: int, count: int) -> HexlearnError:
        advice = (
            "The file may be cut short; otherwise fill in the row."
            if count < len(self.header)
            else f"Put quotes around any value that holds {self.separator!r}."
        )
        cause = f"the row has {count} cells, and line {self.header_line} has {len(self.header)}."
        return file_error(self.path, f"{cause} {advice}", line)


def read_table(path: StrPath, expected: Collection[str] = ()) -> Table:
    """Find a table's separator and header.

    ``expected`` are names that its columns may have. They help to tell the header from a title.
    """
    sample = _sample(path)
    keys = set(map(name_key, expected))
    if sample and (hint := re.fullmatch(r'"?sep=(.)"?\W*', sample[0][1], re.IGNORECASE)):
        separator, sample = hint[1], sample[1:]
    else:
        separator = _choose_separator(path, sample, keys)
    rows = _sampled_rows(path, sample, separator)
    if not rows:
        # Only now is a broken quote known to be the table's own fault, so let it be raised.
        deque(split_rows(path, read_lines(path), separator), maxlen=0)
        raise file_error(path, "the file holds no table: every row is empty.")
    start = _header_position(rows, keys)
    header = list(rows[start].cells)
    if name_key(header[0].lstrip("#")) in keys:
        header[0] = header[0].lstrip("# ")
    if _has_row_names(header, rows[start + 1 :]):
        header.insert(0, "")
    titles = [row for row in rows[:start] if not row.cells[0].startswith(COMMENT_MARKS)]
    examples = tuple(" ".join(filter(None, row.cells))[:60] for row in titles[:3])
    message = f"{path}: skipped {len(titles)} row(s) above the table, as a title."
    notes = (Note("title_rows", len(titles), message, examples),) if titles else ()
    return Table(path, separator, tuple(header), rows[start].line, notes)


def _has_row_names(header: list[str], below: list[Row]) -> bool:
    """R writes no header cell over the row names. Decimal commas also add a cell, but of digits."""
    if not all(len(row.cells) == len(header) + 1 and row.cells[-1] for row in below):
        return False
    names = [row.cells[0] for row in below]
    counted = names == [str(number) for number in range(1, len(names) + 1)]
    named = not any(re.fullmatch(r"[-+\d.]*", name) for name in names)
    has_ids = any(name_key(cell).endswith("id") for cell in header)
    return len(set(names)) == len(names) > 1 and (counted or (named and not has_ids))


def _sample(path: StrPath) -> list[tuple[int, str]]:
    sample, size = [], 0
    for number, text in read_lines(path):
        if text.strip().strip(",;|"):
            sample.append((number, text))
            size += len(text)
        if len(sample) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) >= 5):
            break
    return sample


def _sampled_rows(path: StrPath, sample: list[tuple[int, str]], separator: str) -> list[Row]:
    rows = []
    # A wrong separator, or the sample's end, may break a quoted cell. The rows so far still count.
    with suppress(HexlearnError):
        for row in split_rows(path, sample, separator):
            if any(row.cells):
                rows.append(row)
    return rows


def _choose_separator(path: StrPath, sample: list[tuple[int, str]], keys: set[str]) -> str:
    lines = [entry for entry in sample if not entry[1].startswith(COMMENT_MARKS)] or sample

    def merit(separator: str) -> tuple[bool, bool, int]:
        rows = [row for row in _sampled_rows(path, lines, separator) if len(row.cells) > 1]
        widths = Counter(len(row.cells) for row in rows)
        named = any(
            _named(row, keys) for row in rows[:_MAX_TITLE_ROWS] if widths[len(row.cells)] > 1
        )
        # Nobody types tabs into most cells, so they win even where the rows are ragged.
        tabbed = separator == "\t" and 2 * len(rows) > len(lines)
        return named, tabbed, len(rows) + max(widths.values(), default=0)

    merits = {separator: merit(separator) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=merits.__getitem__)
    named, tabbed, count = merits[best]
    if tabbed or named or not lines:
        return best
    if name_key(lines[0][1].strip('"')) in keys:
        return _ONE_COLUMN
    if count > len(lines) / 2:
        return best
    words = {len(row.cells) for row in _sampled_rows(path, lines, SPACES)}
    if len(words) == 1 and words != {1}:
        return SPACES
    return best if best in lines[0][1] else _ONE_COLUMN


def _named(row: Row, keys: set[str]) -> int:
    return sum(name_key(cell.lstrip("#")) in keys for cell in row.cells)


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _is_remark(cells: list[str]) -> bool:
    return cells[0].startswith(COMMENT_MARKS) and not any(cells[1:])


def _header_position(rows: list[Row], keys: set[str]) -> int:
    """Return the row with known column names that only titles precede, or the first of data."""
    most = max(map(_filled, rows))
    above: list[Row] = []
    for position, row in enumerate(rows):
        named = _named(row, keys) > 0 and _filled(row) >= min(2, most)
        if row.cells[0].startswith(COMMENT_MARKS):
            if named and _filled(row) == most > 1:
                return position
            continue
        following = rows[min(position + 1, len(rows) - 1)]
        groups_columns = _filled(row) < _filled(following) and _named(following, keys) > 0
        set_apart = 0 < len(above) <= 3 and above[-1].line < row.line - 1
        fullest = all(_filled(other) < _filled(row) for other in above)
        if named and not groups_columns and (fullest or (set_apart and _named(row, keys) > 1)):
            return position
        above.append(row)
        if len(above) > _MAX_TITLE_ROWS:
            break
    first = next((row for row in above if any(row.cells[1:])), above[0] if above else rows[0])
    return rows.index(first)
