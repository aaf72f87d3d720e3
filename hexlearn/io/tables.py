"""Delimited text and workbooks, as a header and rows of cells."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from hexlearn.errors import HexlearnError, Note, file_error, tally
from hexlearn.io import limits
from hexlearn.io.cells import clean, column_note, name_key
from hexlearn.io.files import StrPath, encoding_notes, read_lines
from hexlearn.io.formats import FileFormat, sniff
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.io.workbooks import read_workbook

SPACES = " "
_COMMENT_MARKS = ("#", "!", "```")
_QIIME_TYPES = "#q2:types"
_ONE_COLUMN = "\x1f"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 500, 2**21
_MAX_TITLE_ROWS = 30
_SKIPPED = {
    "remark_rows": "as remarks, since their only value is the first and starts with # or !. To "
    "keep one, fill in another cell, such as an id",
    "extra_rows": "of totals or of a further header",
}


class Row(NamedTuple):
    """The cells of one row, without surrounding spaces, and the line on which it starts."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """A table whose rows are read on demand.

    Attributes:
        header: The first row below any title. In a table without a header it is a row of data:
            the caller decides, and then asks for ``unnamed()`` or ``rows(with_header=True)``.
        read: Yields the rows from a line on.
        skipped: The note's code and an example, for each line that was passed over.
    """

    path: StrPath
    reading: ReadOptions
    separator: str
    header: tuple[str, ...]
    header_line: int
    read: Callable[[int], Iterable[Row]]
    first_notes: list[Note]
    skipped: dict[int, tuple[str, str]] = field(default_factory=dict)
    has_header: bool = True

    @property
    def notes(self) -> tuple[Note, ...]:
        """What was assumed or skipped. Ask once the rows have been read."""
        notes = list(self.first_notes)
        for code, why in _SKIPPED.items():
            cases = [f"line {at}, {text!r}" for at, (c, text) in self.skipped.items() if c == code]
            notes += tally(code, f"{self.path}: skipped {{}} row[|s] {why}.", cases)
        return tuple(notes)

    def unnamed(self, names: Sequence[str] = ()) -> "Table":
        """Return the table with its first row as data, under ``names`` or column1, column2, ..."""
        rows = [(row.line, len(row.cells)) for row in self.read(1) if _is_data(row)]
        # A first row with one filled cell, such as a root with no parent, passed for a title.
        widths, first, notes = dict(rows), self.header_line, self.first_notes
        while widths.get(first - 1) == len(self.header) > 1:
            first -= 1
        if first < self.header_line and first == rows[0][0]:
            notes = [note for note in notes if note.code != "title_rows"]
        width = max((count for line, count in rows if line >= first), default=1)
        header = (*names,) or tuple(f"column{place + 1}" for place in range(width))
        return replace(
            self,
            header=header,
            header_line=first - 1,
            first_notes=notes,
            skipped={},
            has_header=False,
        )

    def find(self, *names: str) -> int | None:
        """Return the position of the first of ``names`` that heads a column, by `name_key`."""
        keys = [name_key(cell) for cell in self.header]
        ignored = set(map(name_key, self.reading.ignore_columns))
        for key in map(name_key, names):
            if keys.count(key) > 1 and key not in ignored:
                cause = f"two columns are named {key!r}. Remove or rename one."
                raise file_error(self.path, cause, self.header_line)
            if key in keys and key not in ignored:
                return keys.index(key)
        return None

    def unused(self, used: Collection[int | None]) -> list[Note]:
        """Name the columns other than those at the positions ``used``."""
        names = [name for place, name in enumerate(self.header) if name and place not in used]
        return column_note("unused_columns", f"{self.path}: did not use {{}} column[|s].", names)

    def rows(
        self, *, with_header: bool = False, required: int = 1, ragged: bool = False
    ) -> Iterator[Row]:
        """Yield the rows that hold anything, each padded with "" to the header's width.

        A row with fewer than ``required`` cells is an error. So, unless ``ragged``, is a row
        with a value beyond the last column.
        """
        header, width = list(self.header), len(self.header)
        repeats = not with_header and any(map(str.isalpha, "".join(header)))
        # A cell of the header may span lines, so the next row need not be on the next line.
        rows = self.read(self.header_line + (not self.has_header))
        for line, cells in islice(rows, self.has_header and not with_header, None):
            if not any(cells[1:]) and not cells[0].strip("`"):  # a Markdown block ends with ```
                continue
            if width > 1 and cells[0].startswith(_COMMENT_MARKS) and not any(cells[1:]):
                self.skipped[line] = "remark_rows", cells[0][:40]
            elif (repeats and cells == header) or cells[0] == _QIIME_TYPES:
                self.skipped[line] = "extra_rows", cells[0][:40]
            elif len(cells) < required or (not ragged and any(cells[width:])):
                cause = f"the row has {len(cells)} cells, and line {self.header_line} has {width}."
                short = "The file may be cut short; otherwise fill in the row."
                long = f"Put quotes around any value that holds {self.separator!r}."
                raise file_error(
                    self.path, f"{cause} {short if len(cells) < width else long}", line
                )
            else:
                cells = cells + [""] * (width - len(cells))
                yield Row(line, cells if ragged else cells[:width])


def read_table(
    path: StrPath, expected: Collection[str] = (), reading: ReadOptions = NO_OPTIONS
) -> Table:
    """Find a table's header. ``expected`` names of columns help to tell it from a title."""
    keys = set(map(name_key, [*expected, *reading.columns]))
    if sniff(path) is FileFormat.WORKBOOK:
        sheet, note = read_workbook(path, reading.sheet_name)
        held = [Row(*row) for row in sheet if any(row[1])]
        separator, rows, notes = "\t", held[:_SAMPLE_LINES], [note]
    else:
        held, sample, notes = (
            None,
            _sample(path, reading.encoding),
            encoding_notes(path, reading.encoding),
        )
        hint = re.fullmatch(r'"?sep=(.)"?\W*', sample[0][1] if sample else "", re.IGNORECASE)
        separator = hint[1] if hint else _choose_separator(path, sample, keys)
        rows = _sampled_rows(path, sample[bool(hint) :], separator)

    def read(first: int, width: int = 0) -> Iterable[Row]:
        if held is not None:
            return (row for row in held if row.line >= first)
        lines = dropwhile(lambda line: line[0] < first, _lines(path, reading.encoding))
        return _split_rows(path, lines, separator, width)

    if not rows:
        deque(read(1), maxlen=0)  # only now is a broken quote known to be the table's own fault
        raise file_error(path, "the file holds no table: every row is empty.")
    start = _header_position(rows, keys)
    line, header = rows[start].line, list(rows[start].cells)
    if name_key(header[0].lstrip("#")) in keys:
        header[0] = header[0].lstrip("# ")
    if _has_row_names(header, rows[start + 1 :]):
        header.insert(0, "")
    titles = [row.cells for row in rows[:start] if not row.cells[0].startswith(_COMMENT_MARKS)]
    message = f"{path}: skipped {{}} row[|s] above the table, as a title."
    notes += tally("title_rows", message, [" ".join(filter(None, row))[:60] for row in titles])
    table = Table(
        path, reading, separator, (*header,), line, lambda at: read(at, len(header)), notes
    )
    by_number = any(re.fullmatch(r"column\d+", name_key(name)) for name in reading.columns)
    return table.unnamed() if by_number and not _named(rows[start], keys) else table


def _lines(path: StrPath, encoding: str | None) -> Iterator[tuple[int, str]]:
    for number, text in read_lines(path, encoding, ends=True):
        if number == 1 and text.startswith("#Format:"):  # HPO's older files spell out "<tab>"
            text = "#" + text.removeprefix("#Format:").lstrip().replace("<tab>", "\t")
        yield number, text


def _is_data(row: Row) -> bool:
    return any(row.cells) and not row.cells[0].startswith(_COMMENT_MARKS)


def _split_rows(
    path: StrPath, lines: Iterable[tuple[int, str]], separator: str, width: int = 0
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
    source, waiting, taken = iter(lines), deque[tuple[int, str]](), list[tuple[int, str]]()

    def further() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(source, None):
            taken.append(line)
            yield line[1]

    def parse(texts: Iterable[str]) -> list[str] | None:
        with suppress(csv.Error):
            cells = next(csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True))
            return [re.sub(r"\r\n?", "\n", cell) if "\r" in cell else cell for cell in cells]
        return None

    for text in further():
        number, cells, is_remark = taken.pop()[0], None, text.startswith(_COMMENT_MARKS)
        if '"' in text:
            cells = parse(chain([text], () if is_remark else further()))
            cells = cells or parse([re.sub(rf'" +(?={re.escape(separator)}|\s*$)', '"', text)])
            # Many programs write tabs with no quoting at all, so there a stray quote is just text.
            if separator == "\t" and taken and (not cells or _are_rows(text, taken, width)):
                cells = None
                waiting.extendleft(reversed(taken))
            elif not (cells or is_remark or separator == "\t"):
                cause = 'a quote is not closed. Close it, and write a quote inside a cell as "".'
                raise file_error(path, cause, number)
            taken.clear()
        cells = cells or text.split(None if separator == SPACES else separator) or [""]
        if not text.isascii() or "\0" in text:
            cells = [clean(cell.strip()) for cell in cells]
        yield Row(number, list(map(str.strip, cells)))


def _are_rows(first: str, later: list[tuple[int, str]], width: int) -> bool:
    """Return whether the lines between two quotes look like rows, and not like one long cell."""
    if first.endswith("\r\n") < later[-1][1].endswith("\r\n"):
        return False  # a spreadsheet ends a row with CR LF, and a line within a cell with LF
    tabs, filled = first.count("\t"), [line for _, line in later if line.strip()]
    whole = sum(
        line.count("\t") == tabs and (line[0] != "\t" or first[0] == "\t") for line in filled
    )
    return tabs > 0 and width in (0, tabs + 1) and 2 * whole > len(filled)


def _has_row_names(header: list[str], below: list[Row]) -> bool:
    """R writes no header cell over the row names. Decimal commas also add a cell, but of digits."""
    if not all(len(row.cells) == len(header) + 1 and row.cells[-1] for row in below):
        return False
    names = [row.cells[0] for row in below]
    counted = names == [str(number) for number in range(1, len(names) + 1)]
    named = not any(re.fullmatch(r"[-+\d.]*", name) for name in names)
    has_ids = any(name_key(cell).endswith("id") for cell in header)
    return len(set(names)) == len(names) > 1 and (counted or (named and not has_ids))


def _sample(path: StrPath, encoding: str | None) -> list[tuple[int, str]]:
    sample, size = [], 0
    for number, text in _lines(path, encoding):
        if text.strip().strip(",;|"):
            sample.append((number, text))
            size += len(text)
        if len(sample) >= _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) >= 5):
            break
    return sample


def _sampled_rows(path: StrPath, sample: list[tuple[int, str]], separator: str) -> list[Row]:
    rows: list[Row] = []
    # A wrong separator, or the sample's end, may break a quoted cell. The rows so far still count.
    with suppress(HexlearnError):
        rows.extend(row for row in _split_rows(path, sample, separator) if any(row.cells))
    return rows


def _choose_separator(path: StrPath, sample: list[tuple[int, str]], keys: set[str]) -> str:
    lines = [entry for entry in sample if not entry[1].startswith(_COMMENT_MARKS)] or sample

    def merit(separator: str) -> tuple[bool, bool, int, str]:
        rows = [row for row in _sampled_rows(path, lines, separator) if len(row.cells) > 1]
        widths = Counter(len(row.cells) for row in rows)
        named = any(
            _named(row, keys) for row in rows[:_MAX_TITLE_ROWS] if widths[len(row.cells)] > 1
        )
        # Nobody types tabs into most cells, so they win even where the rows are ragged.
        tabbed = separator == "\t" and 2 * len(rows) > len(lines)
        return named, tabbed, len(rows) + max(widths.values(), default=0), separator

    named, tabbed, count, best = max(map(merit, "\t;,|"), key=lambda found: found[:3])
    if tabbed or named or not lines:
        return best
    if name_key(lines[0][1].strip().strip('"')) in keys:
        return _ONE_COLUMN
    if count > len(lines) / 2:
        return best
    words = {len(row.cells) for row in _sampled_rows(path, lines, SPACES)}
    if len(words) == 1 and words != {1}:
        return SPACES
    return best if best in lines[0][1] else _ONE_COLUMN


def _named(row: Row, keys: set[str]) -> int:
    return sum(name_key(cell.lstrip("#")) in keys for cell in row.cells)


def _header_position(rows: list[Row], keys: set[str]) -> int:
    """Return the row with known column names that only titles precede, or the first of data."""
    filled = [sum(map(bool, row.cells)) for row in rows]
    above: list[int] = []
    for at, row in enumerate(rows):
        named = _named(row, keys) if filled[at] >= min(2, max(filled)) else 0
        if row.cells[0].startswith(_COMMENT_MARKS):
            if named and (filled[at] == max(filled) > 1 or named > 1):
                return at
            continue
        below = min(at + 1, len(rows) - 1)
        groups_columns = filled[at] < filled[below] and _named(rows[below], keys)
        set_apart = 0 < len(above) <= 3 and rows[above[-1]].line < row.line - 1 and named > 1
        if (
            named
            and not groups_columns
            and (set_apart or all(filled[i] < filled[at] for i in above))
        ):
            return at
        above.append(at)
        if len(above) > _MAX_TITLE_ROWS:
            break
    return next((at for at in above if any(rows[at].cells[1:])), above[0] if above else 0)
