"""CSV and TSV: a table with a header, or a list of ids and terms without one."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from hexlearn.data import headers
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet, fixed_column
from hexlearn.errors import Note, file_error, tally
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import name_key
from hexlearn.io.files import StrPath
from hexlearn.io.tables import Row, Table, read_table

_BLOCK_CELLS = 500_000
_GLUE = "\x1f"
_TOTALS = ("total", "totals", "grandtotal", "sum")
_ASPECTS = {"F", "P", "C", "MF", "BP", "CC", "MFO", "BPO", "CCO"}
_ASPECTS |= {"MOLECULAR_FUNCTION", "BIOLOGICAL_PROCESS", "CELLULAR_COMPONENT"}


def read_delimited(path: StrPath, finder: LabelFinder | None) -> Sheet:
    """Read a table's cells as text. The graph only helps to see that a header is missing."""
    table = read_table(path, headers.KNOWN_NAMES)
    if _starts_with_terms(table, finder):
        return _read_term_list(table, terms_first=True)
    if _lacks_header(table, finder):
        return _read_term_list(table, terms_first=False)
    # Editors strip the tab before an empty last cell, and people the comma before no labels.
    named = [name for name in table.header if name]
    last = max((place for place, name in enumerate(table.header) if name), default=0)
    optional = bool(named) and (table.separator == "\t" or headers.is_label_name(named[-1]))
    notes: list[Note] = []
    rows = _without_extras(table, table.rows(required=last + 1 - optional), notes)
    # A column is held as a few long strings: an object for each cell would take ten times more.
    pieces: list[list[str]] = [[] for _ in table.header]
    lines: list[int] = []
    while block := list(islice(rows, max(_BLOCK_CELLS // len(pieces), 1))):
        lines += [row.line for row in block]
        for held, cells in zip(
            pieces, zip(*(row.cells for row in block), strict=True), strict=True
        ):
            held.append(_GLUE.join(cells))
            if held[-1].count(_GLUE) >= len(block):
                line = next(row.line for row in block if _GLUE in "".join(row.cells))
                raise file_error(path, "a cell holds a control character. Remove it.", line)
    columns = [
        Column(name, partial(_cells, held))
        for name, held in zip(table.header, pieces, strict=True)
        if name or any(piece.strip(_GLUE) for piece in held)
    ]
    for column in columns[1:]:
        if not column.name:
            cause = "a column holds values and has no name. Name it, or remove it."
            raise file_error(path, cause, table.header_line)
    return Sheet(path, len(lines), columns, lines, notes=[*table.notes, *notes])


def require_text_header(path: StrPath, trained: Sequence[str]) -> None:
    """Refuse a table of texts in which nothing shows that the first row is a header.

    A text column may have another name than in training, so the first text would pass for one.
    """
    table = read_table(path, headers.KNOWN_NAMES)
    known = {*headers.KNOWN_NAMES, *headers.POSSIBLE_TEXT_NAMES, *map(name_key, trained)}
    if not any(name_key(cell) in known or headers.is_id_name(cell) for cell in table.header):
        raise file_error(
            path,
            f"no row names the column {trained[0]!r} of the training data. Start the file with a "
            f"header; for one text on each line, that is a line that says only: {trained[0]}",
        )


def _cells(pieces: list[str]) -> list[str]:
    return _GLUE.join(pieces).split(_GLUE)


def _without_extras(table: Table, rows: Iterator[Row], notes: list[Note]) -> Iterator[Row]:
    """Skip the header where joined files repeat it, and a last row of totals."""
    header, skipped, total, totals = list(table.header), [], None, 0
    for row in rows:
        if row.cells == header and not all(map(is_number, filter(None, header))):
            skipped.append(f"line {row.line}")
            continue
        if total:
            yield total
        total = row if row.cells[0].lower().replace(" ", "").rstrip(":") in _TOTALS else None
        totals += total is not None
        if total is None:
            yield row
    if total and totals > 1:
        yield total
    elif total:
        skipped.append(f"line {total.line}")
    message = f"{table.path}: skipped {{}} row(s) of totals or of a repeated header."
    notes += tally("extra_rows", message, skipped)


def _starts_with_terms(table: Table, finder: LabelFinder | None) -> bool:
    """Return whether the table is a list of ``term, id`` rows with no header."""
    if finder is None or len(table.header) != 2 or finder.knows(table.header[1]):
        return False
    rows = islice(table.rows(with_header=True, ragged=True), 10)
    return all(finder.knows_id(row.cells[0]) and not row.cells[0].isdigit() for row in rows)


def _lacks_header(table: Table, finder: LabelFinder | None) -> bool:
    first = table.header
    if first[0] == "" or any(name_key(cell) in headers.KNOWN_NAMES for cell in first[:2]):
        return False
    if len(first) == 1:
        return is_number(first[0]) and first[0] != "0"
    if any(map(headers.is_label_name, first)) or headers.is_id_name(first[0]):
        return False
    numbered = [cell for cell in first if cell.isdigit()]
    if len(numbered) > 1 and numbered == [str(int(numbered[0]) + i) for i in range(len(numbered))]:
        return False
    if 2 * sum(map(is_number, first)) > len(first):
        return True
    below = [row.cells for row in islice(table.rows(ragged=True), 1000)]
    seconds = {cells[1] for cells in below}
    if below and {cell.lower() for cell in seconds} <= {
        "0",
        "1",
        "",
        "true",
        "false",
        "0.0",
        "1.0",
    }:
        return False
    if below and not is_number(first[1]) and 2 * sum(map(is_number, seconds)) > len(seconds):
        return False
    names = {name.strip() for name in re.split("[|;@,]", first[1])}
    later = {name.strip() for cell in seconds for name in re.split("[|;@,]", cell)}
    shape = re.sub(r"\d+", "0", first[0])
    return (
        any(ONTOLOGY_ID.match(name) or (finder and finder.knows(name)) for name in names)
        or bool(names & later - {""})
        or ("0" in shape and any(re.sub(r"\d+", "0", cells[0]) == shape for cells in below))
    )


def _read_term_list(table: Table, *, terms_first: bool) -> Sheet:
    """Read rows of an id and one or more labels, such as CAFA's ground truth."""
    ids, labels, lines = [], [], []
    for line, row in table.rows(with_header=True, ragged=not terms_first):
        cells = row[::-1] if terms_first else row
        rest = [cell for cell in cells[1:] if cell]
        if len(rest) == 2 and rest[1].upper() in _ASPECTS and ONTOLOGY_ID.fullmatch(rest[0]):
            rest.pop()
        numbers = [
            cell for cell in rest if is_number(cell) and not re.match(r"\d\d(\.\d\d)?$", cell)
        ]
        if len(cells) == 1 or (numbers and (len(rest) > 1 or not numbers[0].isdigit())):
            raise file_error(
                table.path,
                "the table has no header, and holds numbers where a list of ids and labels would "
                "hold labels. Add a first row that names the columns, such as: id, size, labels.",
                table.header_line,
            )
        ids.append(cells[0])
        labels.append("|".join(rest))
        lines.append(line)
    columns = [fixed_column("column 1", ids, "id"), fixed_column("column 2", labels, "labels")]
    return Sheet(table.path, len(ids), columns, lines, notes=table.notes)
