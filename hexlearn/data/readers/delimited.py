"""CSV, TSV and workbooks: a table with a header, a list of ids and terms without one, or GMT."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice, zip_longest

from hexlearn.data import headers
from hexlearn.data.label_cells import split_labels
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet, fixed_column
from hexlearn.data.texts import is_wordy
from hexlearn.errors import file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import match_names, name_key
from hexlearn.io.files import StrPath
from hexlearn.io.formats import suffix
from hexlearn.io.layouts import LAYOUTS, find_layout, missing_header
from hexlearn.io.options import ReadOptions
from hexlearn.io.tables import Row, Table, read_table

_BLOCK_CELLS = 500_000
_TERM = re.compile(r"[A-Za-z]+[:_]\d{5,}|://")
_GLUE = "\x1f"


def read_delimited(path: StrPath, reading: ReadOptions, finder: LabelFinder | None) -> Sheet:
    """Read a table's cells as text. The graph only helps to see that a header is missing."""
    is_gmt = suffix(path) == ".gmt"
    table = read_table(path, () if is_gmt else headers.KNOWN_NAMES, reading)
    if is_gmt:
        return _read_gene_sets(table, finder)
    names = missing_header("annotations", table.header)
    if names and len(table.unnamed().header) <= len(names):
        table = table.unnamed(names)
        return _sheet(table, table.rows())
    if not table.has_header or _lacks_header(table, finder):
        return _read_unnamed(table.unnamed() if table.has_header else table)
    # Editors strip the tab before an empty last cell, and people the comma before no labels.
    last = max((place for place, name in enumerate(table.header) if name), default=0)
    optional = table.separator == "\t" or headers.is_label_name(table.header[last])
    layout = find_layout("annotations", table.header)[0]
    rows = table.rows(
        required=1 if table.separator == "\t" and layout != "any" else last + 1 - optional,
        ragged=LAYOUTS["annotations"][layout].get("surplus_cells", False),
    )
    return _sheet(table, _without_total(table, rows))


def require_text_header(path: StrPath, reading: ReadOptions, trained: Sequence[str]) -> None:
    """Refuse a table of texts in which nothing shows that the first row is a header.

    A text column may have another name than in training, so the first text would pass for one.
    """
    names = [
        *headers.KNOWN_NAMES,
        *headers.POSSIBLE_TEXT_NAMES,
        *trained,
        *reading.columns,
    ]
    header = read_table(path, headers.KNOWN_NAMES, reading).header
    if not (match_names(names, header) or any(map(headers.is_id_name, header))):
        raise file_error(
            path,
            f"no row names the column {trained[0]!r} of the training data. Start the file with a "
            f"header; for one text on each line, that is a line that says only: {trained[0]}",
        )


def _sheet(table: Table, rows: Iterator[Row]) -> Sheet:
    names = table.header
    # A column is held as a few long strings: an object for each cell would take ten times more.
    pieces: list[list[str]] = [[] for _ in names]
    lines: list[int] = []
    while block := list(islice(rows, max(_BLOCK_CELLS // len(pieces), 1))):
        lines += [row.line for row in block]
        for held, cells in zip(
            pieces, zip(*(row.cells[: len(names)] for row in block), strict=True), strict=True
        ):
            held.append(_GLUE.join(cells))
            if held[-1].count(_GLUE) >= len(block):
                line = next(row.line for row in block if _GLUE in "".join(row.cells))
                raise file_error(table.path, "a cell holds a control character. Remove it.", line)
    columns = [
        Column(name, partial(lambda held: _GLUE.join(held).split(_GLUE), held))
        for name, held in zip(names, pieces, strict=True)
        if name or any(piece.strip(_GLUE) for piece in held)
    ]
    if not all(column.name for column in columns[1:]):
        cause = "a column holds values and has no name. Name it, or remove it."
        raise file_error(table.path, cause, table.header_line)
    return Sheet(table.path, len(lines), columns, lines, notes=table.notes)


def _without_total(table: Table, rows: Iterator[Row]) -> Iterator[Row]:
    """Skip a last row of totals, unless other rows start with such a word too."""
    total, totals = None, 0
    for row in rows:
        yield from [total] if total else []
        total = row if re.fullmatch(r"(?i)((grand ?)?totals?|sum):?", row.cells[0]) else None
        totals += total is not None
        yield from [] if total else [row]
    if total and totals > 1:
        yield total
    elif total:
        table.skipped[total.line] = "extra_rows", total.cells[0]


def _lacks_header(table: Table, finder: LabelFinder | None) -> bool:
    """Return whether the first row holds the same kinds of thing as those below it."""
    first = table.header
    if match_names(table.reading.columns, first) or find_layout("annotations", first)[0] != "any":
        return False
    below = [row.cells for row in islice(table.rows(ragged=True), 1000)]
    columns = [
        *zip(first, zip_longest(*below, fillvalue="") if below else [()] * len(first), strict=False)
    ]
    if any(
        _TERM.search(top) and (not below or any(map(_TERM.search, cells))) for top, cells in columns
    ):
        return True
    if first[0] == "" or any(name_key(cell) in headers.KNOWN_NAMES for cell in first[:2]):
        return False
    if len(first) == 1:
        return is_number(first[0]) and first[0] != "0"
    numbered = [int(cell) for cell in first if cell.isdecimal() and len(cell) < 9]
    counting = len(numbered) > 1 and numbered == [*range(numbered[0], numbered[0] + len(numbered))]
    if counting or any(map(headers.is_label_name, first)) or headers.is_id_name(first[0]):
        return False
    if 2 * sum(map(is_number, first)) > len(first):
        return True
    if any(_heads(top, cells) for top, cells in columns):
        return False
    shapes = [(_shape(top), cells) for top, cells in columns if re.search(r"\d", top)]
    if any(shape in map(_shape, cells) for shape, cells in shapes):
        return True
    if any(_parts([top]) & _parts(cells) for top, cells in columns):
        return True
    lists = split_labels([*first], finder, table.reading) if finder else []
    return any(finder and finder.knows(name) for names in lists for name in names or ())


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _heads(top: str, cells: Sequence[str]) -> bool:
    """Return whether a cell is unlike those below it, which are numbers, flags or sentences."""
    filled = {cell.lower() for cell in cells if cell}
    if not top or not filled or is_number(top) or top.lower() in ("true", "false"):
        return False
    numbers = 2 * sum(map(is_number, filled)) > len(filled)
    return numbers or filled <= {"true", "false"} or (" " not in top and all(map(is_wordy, filled)))


def _parts(cells: Sequence[str]) -> set[str]:
    return {part.strip() for cell in cells for part in re.split("[|;@,]", cell)} - {""}


def _read_unnamed(table: Table) -> Sheet:
    """Read annotations that have no header, such as CAFA's ground truth. Features need one."""
    sheet = replace(_sheet(table, table.rows()), has_header=False)
    if table.reading.label_columns or table.reading.levels:
        return sheet
    columns = [column for column in sheet.columns if column.sample]
    has_terms = any(column.mostly(_TERM.search) for column in columns)
    numbers = [column for column in columns[1:] if not column.are_words]
    scores = [
        column
        for column in columns
        if column.is_measurement and not column.mostly(re.compile(r"\d\d\.\d\d").fullmatch)
    ]
    whole_list = len(numbers) == 1 == len(columns) - 1 or has_terms
    if len(columns) < 2 or scores or (numbers and not whole_list):
        raise file_error(
            table.path,
            "the table has no header, and holds numbers where a list of ids and labels would "
            "hold labels. Add a first row that names the columns, such as: id, size, labels. Or "
            "name them by their place, as in: --id-column column1 --label-column column2",
            table.header_line + 1,
        )
    return replace(sheet, columns=columns)


def _read_gene_sets(table: Table, finder: LabelFinder | None) -> Sheet:
    """Read GMT: a set's name, its description and its members. Either text may name the label."""
    genes, labels, lines = [], list[list[str]](), []
    for line, (name, description, *members) in table.rows(
        with_header=True, required=2, ragged=True
    ):
        forms = [
            *ONTOLOGY_ID.findall(f"{name} {description}"),
            name,
            re.sub(r"^(GO..|HP)_", "", name),
        ]
        label = next(filter(finder.knows, [*forms, description]), forms[0]) if finder else forms[0]
        for member in filter(None, members):
            genes.append(member)
            labels.append([label])
            lines.append(line)
    columns = [fixed_column("members", genes, "id"), fixed_column("set", labels, "labels")]
    return Sheet(table.path, len(genes), columns, lines, notes=table.notes)
