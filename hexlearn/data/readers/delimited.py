"""CSV, TSV and workbooks: a table with a header, a list of ids and terms without one, or GMT."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest

from hexlearn.data import headers
from hexlearn.data.evidence_codes import is_evidence
from hexlearn.data.numbers import is_number
from hexlearn.data.sheets import Column, Sheet, fixed_column
from hexlearn.errors import file_error
from hexlearn.graph.lookup import ONTOLOGY_ID, LabelFinder
from hexlearn.io.cells import match_names, name_key
from hexlearn.io.files import StrPath
from hexlearn.io.formats import suffix
from hexlearn.io.layouts import find_layout, missing_header
from hexlearn.io.options import ReadOptions
from hexlearn.io.tables import Row, Table, read_table

_BLOCK_CELLS = 500_000
_GLUE = "\x1f"


def read_delimited(path: StrPath, reading: ReadOptions, finder: LabelFinder | None) -> Sheet:
    """Read a table's cells as text. The graph only helps to see that a header is missing."""
    is_gmt = suffix(path) == ".gmt"
    table = read_table(path, () if is_gmt else headers.KNOWN_NAMES, reading)
    if is_gmt:
        return _read_gene_sets(table, finder)
    if names := missing_header(table.header):
        rows = table.rows(with_header=True, ragged=True)
        return _sheet(
            table,
            names,
            (Row(at, [*cells, *[""] * len(names)][: len(names)]) for at, cells in rows),
        )
    if _lacks_header(table, finder):
        return _read_term_list(table, finder)
    # Editors strip the tab before an empty last cell, and people the comma before no labels.
    last = max((place for place, name in enumerate(table.header) if name), default=0)
    optional = table.separator == "\t" or headers.is_label_name(table.header[last])
    trimmed = table.separator == "\t" and find_layout("annotations", table.header)[0] != "any"
    rows = table.rows(required=1 if trimmed else last + 1 - optional)
    return _sheet(table, table.header, _without_total(table, rows))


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


def _sheet(table: Table, names: Sequence[str], rows: Iterator[Row]) -> Sheet:
    # A column is held as a few long strings: an object for each cell would take ten times more.
    pieces: list[list[str]] = [[] for _ in names]
    lines: list[int] = []
    while block := list(islice(rows, max(_BLOCK_CELLS // len(pieces), 1))):
        lines += [row.line for row in block]
        for held, cells in zip(
            pieces, zip(*(row.cells for row in block), strict=True), strict=True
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


def _terms_come_first(table: Table, finder: LabelFinder | None) -> bool:
    """Return whether the rows are ``term, id``."""
    if len(table.header) != 2 or (finder and finder.knows(table.header[1])):
        return False
    is_term = finder.knows_id if finder else re.compile(r"(GO|HP):\d{7}").fullmatch
    rows = islice(table.rows(with_header=True, ragged=True), 10)
    return all(is_term(cells[0]) and not cells[0].isdigit() for _, cells in rows)


def _lacks_header(table: Table, finder: LabelFinder | None) -> bool:
    first = table.header
    if match_names(table.reading.columns, first) or find_layout("annotations", first)[0] != "any":
        return False
    if _terms_come_first(table, finder):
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
    below = [row.cells for row in islice(table.rows(ragged=True), 1000)]
    seconds = {cells[1].lower() for cells in below}
    on_off = seconds <= {"0", "1", "", "true", "false", "0.0", "1.0"}
    if below and (
        on_off or (not is_number(first[1]) and 2 * sum(map(is_number, seconds)) > len(seconds))
    ):
        return False
    names = {name.strip() for name in re.split("[|;@,]", first[1])} - {""}
    later = {name.strip() for cells in below for name in re.split("[|;@,]", cells[1])}
    shape = re.sub(r"\d+", "0", first[0])
    return any(
        name in later or ONTOLOGY_ID.match(name) or (finder and finder.knows(name))
        for name in names
    ) or ("0" in shape and any(re.sub(r"\d+", "0", cells[0]) == shape for cells in below))


def _read_term_list(table: Table, finder: LabelFinder | None) -> Sheet:
    """Read rows of an id and one or more labels, such as CAFA's ground truth."""
    step = -1 if _terms_come_first(table, finder) else 1
    rows = list(table.rows(with_header=True, ragged=step > 0))
    for _, cells in rows:
        rest = [cell for cell in cells[::step][1:] if cell]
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
    # Beside ontology ids, a column with none is something else: an aspect, evidence, a qualifier.
    width = len(table.header)
    ids, *later = map(
        list, zip_longest(*(cells[::step][:width] for _, cells in rows), fillvalue="")
    )
    coded = [any(ONTOLOGY_ID.match(c) and not is_evidence(c) for c in cells) for cells in later]
    others = [at for at in range(1, width) if any(coded) and not coded[at - 1]]
    labels = [
        "|".join(c for at, c in enumerate(cells[::step]) if at and c and at not in others)
        for _, cells in rows
    ]
    columns = [
        fixed_column("column 1", ids, "id"),
        fixed_column(f"column {2 + (coded.index(True) if others else 0)}", labels, "labels"),
    ]
    columns += [fixed_column(f"column {at + 1}", later[at - 1]) for at in others]
    return Sheet(table.path, len(rows), columns, [row.line for row in rows], notes=table.notes)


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
