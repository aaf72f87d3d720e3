"""A table that may hold a hierarchy, as columns of text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from hexlearn.errors import HexlearnError, Note, file_error
from hexlearn.io.cells import column_note, match_names, name_key
from hexlearn.io.files import StrPath
from hexlearn.io.layouts import layout_names, missing_header
from hexlearn.io.options import ReadOptions
from hexlearn.io.tables import Row, Table, read_table
from hexlearn_ontologies.identifiers import relation_name

_KNOWN_NAMES = layout_names("edges", "id", "parent", "kind", "name")
_PARENT_WORDS = {"parent", "parents", "broader", "hypernym", "hypernyms"}
_PARENT_KEYS = re.compile(r"^parent(?!al)|super(class|cat|type|ordinate)|subclassof|^(isa|partof)$")
# Beside one of these words, a column says something about the parent and does not name it.
_REMARK_WORDS = {"type", "kind", "count", "level", "depth", "rank", "order", "is", "has", "num"}
_REMARK_WORDS |= {"relation", "relationship", "position", "weight", "score", "distance"}
_REMARK_WORDS |= {"old", "former", "prev", "previous"}
_ID_WORDS = {"id", "ids", "code", "key", "uri", "iri", "curie", "identifier", "uid", "uuid"}
_CHILD_WORDS = {"child", "narrower", "subclass", "subcategory", "hyponym"}


@dataclass(frozen=True)
class Grid:
    """The columns of one file, less those that ``--ignore-column`` names.

    Attributes:
        lines: The line of each row, in the formats that have lines.
    """

    path: StrPath
    reading: ReadOptions
    names: list[str]
    columns: list[list[str]]
    lines: Sequence[int] | None = None
    notes: list[Note] = field(default_factory=list)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.columns[0]) if self.columns else 0

    def find(self, names: Iterable[str | None]) -> list[int]:
        """Return the positions of those of the named columns that it has."""
        return [*map(self.names.index, match_names([*filter(None, names)], self.names).values())]

    def error(self, row: int, cause: str) -> HexlearnError:
        """Return an error that starts with the file and the row's line."""
        return file_error(self.path, cause, self.lines[row] if self.lines else None)

    def unused(self, used: Iterable[int]) -> list[Note]:
        """Name the columns other than those at these positions."""
        places = set(used)
        names = [name for at, name in enumerate(self.names) if name and at not in places]
        return column_note("unused_columns", f"{self.path}: did not use {{}} column[|s].", names)


def read_grid(path: StrPath, reading: ReadOptions) -> Grid:
    """Read a table, with or without a header."""
    table = read_table(path, _KNOWN_NAMES, reading)
    if names := missing_header("edges", table.header):
        table = table.unnamed(names)
    elif table.has_header and (row := _header_below_banner(table)):
        table = replace(table, header=(*row.cells,), header_line=row.line)
    elif table.has_header and _starts_with_data(table):
        table = table.unnamed()
    # An export of hexlearn fills every cell, so a short row there was cut.
    exported = {"kind", "origin"} <= {*map(name_key, table.header)}
    rows = list(table.rows(required=4 if exported else 1, ragged=bool(names)))
    ignored = {*map(name_key, reading.ignore_columns)}
    kept = [
        at
        for at, name in enumerate(table.header)
        if name_key(name) not in ignored and (name or not (names or at == 0))
    ]
    return Grid(
        path,
        reading,
        [table.header[at] for at in kept],
        [[row.cells[at] for row in rows] for at in kept],
        [row.line for row in rows],
        [*table.notes],
    )


def header_words(name: str) -> list[str]:
    """Return the words of a column's name.

    >>> header_words("parentNameUsageID"), header_words("Parent 2")
    (['parent', 'name', 'usage', 'id'], ['parent'])
    """
    return [word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[^\W\d_][a-z]*", name)]


def says_parent(name: str) -> bool:
    """Return whether a column's name says that it holds parents."""
    words = {*header_words(name)}
    if name_key(name) in ("isa", "supertype"):
        return True
    return bool(words & _PARENT_WORDS or _PARENT_KEYS.search(name_key(name))) and not (
        words & _REMARK_WORDS
    )


def says_child(name: str) -> bool:
    """Return whether a column's name says that each row is an edge, of which it is the low end."""
    words = {*header_words(name)}
    return bool(words & _CHILD_WORDS) and not (words & _REMARK_WORDS or says_parent(name))


def says_id(name: str) -> bool:
    """Return whether a column's name says that it holds ids."""
    return not _ID_WORDS.isdisjoint(header_words(name)[-1:])


def _header_below_banner(table: Table) -> Row | None:
    """Return the second row, if the first only heads groups of columns, as the IAB's does."""
    first = table.header
    if "" not in first[1:-1] or any(name_key(cell) in _KNOWN_NAMES for cell in first):
        return None
    rows = [*islice(table.rows(ragged=True), 10_000)]
    if len(rows) < 3 or rows[0].cells.count("") >= first.count(""):
        return None
    # Of two rows of data, one would name a parent that other rows name too, or have a code.
    top = [*filter(None, (*first, *rows[0].cells))]
    below = {cell for row in rows[1:] for cell in row.cells}
    is_apart = below.isdisjoint(top) and len({*top}) == len(top)
    return rows[0] if is_apart and not re.search(r"\d", rows[0].cells[0]) else None


def _starts_with_data(table: Table) -> bool:
    """Return whether the first row is like the others, or holds something that they refer to."""
    first = table.header
    counting = list(first) == [str(place) for place in range(len(first))]
    if counting or match_names(table.reading.columns, first):
        return False
    below = [row.cells for row in islice(table.rows(ragged=True), 10_000)]
    # In triples with no header, "is_a" comes again further down its column.
    if named := [at for at, cell in enumerate(first) if says_parent(cell)]:
        return all(
            relation_name(first[at]) in ("is_a", "part_of")
            and any(cells[at] == first[at] for cells in below)
            for at in named
        )
    for place, cell in enumerate(first):
        shape = re.sub(r"\d+", "0", cell)
        if "0" in shape and any(re.sub(r"\d+", "0", cells[place]) == shape for cells in below):
            return True
    if any(name_key(cell) in _KNOWN_NAMES or says_id(cell) for cell in first):
        return False
    cells = {cell for row in below for cell in row}
    mentioned = cells | {part.strip() for cell in cells for part in re.split("[|;,>.]", cell)}
    return any(cell in mentioned or ">" in cell for cell in first if cell) or "" in first[1:-1]
