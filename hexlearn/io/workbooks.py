"""One sheet of an Excel workbook, as rows of text."""

import re
import warnings
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from hexlearn.errors import Note, file_error
from hexlearn.io.cells import clean, listing, match_names, number_text
from hexlearn.io.files import StrPath, check_declared_size, unpacked

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(path: StrPath, name: str | None) -> tuple[list[tuple[int, list[str]]], Note]:
    """Return the numbered rows of the sheet with that name, or of the only one."""
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    with unpacked(path, "Excel") as plain, plain.open("rb") as stream:
        archive = zipfile.ZipFile(stream)
        check_declared_size(path, sum(part.file_size for part in archive.filelist))
        # The other mode makes an object for every cell of a merged area, even of a whole column.
        load = partial(load_workbook, stream, read_only=True, keep_links=False)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheet = _choose_sheet(path, load(), name)
            cells = {(c.row, c.column): c for c in _cells(sheet) if c.value is not None}
            if formulas := {place for place, cell in cells.items() if cell.data_type == "f"}:
                results = _cells(load(data_only=True)[sheet.title])
                cells |= {(c.row, c.column): c for c in results if (c.row, c.column) in formulas}
        filled = sorted({row for row, _ in cells})
        for area in _MERGED.findall(archive.read(sheet._worksheet_path)):
            column, first, _, last = range_boundaries(area.decode())
            if top := cells.get((first, column)):
                below = filled[bisect(filled, first or 0) : bisect(filled, last or 0)]
                cells |= {(row, column): top for row in below}
    rows: defaultdict[int, list[str]] = defaultdict(list)
    for (row, column), cell in sorted(cells.items()):
        if cell.value is None and cell.data_type == "n":
            cause = f"the formula in {cell.coordinate} has no result. Open and save the workbook."
            raise file_error(path, cause, row)
        rows[row] += [*[""] * (column - 1 - len(rows[row])), _text(cell)]
    width = max(map(len, rows.values()), default=0)
    check_declared_size(path, 8 * width * len(rows))
    margin = min((column for _, column in cells), default=1) - 1
    table = [(row, [*texts[margin:], *[""] * (width - len(texts))]) for row, texts in rows.items()]
    return table, Note("sheet", 1, f"{path}: read the sheet {sheet.title!r}.")


def _cells(sheet: Any) -> Iterator[Any]:
    """Yield the cells that the file lists. Its stated size may be wrong, or that of a colour."""
    sheet.reset_dimensions()
    return (cell for row in sheet.iter_rows() for cell in row if hasattr(cell, "row"))


def _choose_sheet(path: StrPath, book: Any, name: str | None) -> Any:
    sheets = book.worksheets
    filled = [sheet for sheet in sheets if any(c.row > 1 for c in _cells(sheet))] or sheets[:1]
    shown = [sheet for sheet in filled if sheet.sheet_state == "visible"]
    if name and (found := match_names([name], [sheet.title for sheet in sheets])):
        return book[found[name]]
    if len(shown) != 1:
        cause = f"it has no sheet {name!r}" if name else "it has several sheets"
        titles = listing([sheet.title for sheet in filled], 20)
        raise file_error(path, f"{cause}. Choose one of {titles} with --sheet-name.")
    return shown[0]


def _text(cell: Any) -> str:
    if type(cell.value) in (int, float):
        # The format 000 shows the code 007.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return number_text(cell.value).zfill(digits)
    text = "" if cell.value is None else str(cell.value)
    return text.removesuffix(" 00:00:00") if cell.is_date else clean(text).strip()
