"""One sheet of an Excel workbook, as rows of text."""

import re
import warnings
import zipfile
from collections import defaultdict
from typing import Any

from hexlearn.errors import Note, file_error
from hexlearn.io.cells import clean, listing, match_names, number_text
from hexlearn.io.files import StrPath, check_declared_size, unpacked


def read_workbook(path: StrPath, name: str | None) -> tuple[list[tuple[int, list[str]]], Note]:
    """Return the numbered rows of the sheet with that name, or of the only one."""
    from openpyxl import load_workbook

    with unpacked(path, "Excel") as plain, plain.open("rb") as stream:
        check_declared_size(path, sum(part.file_size for part in zipfile.ZipFile(stream).filelist))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheet = _choose_sheet(path, load_workbook(stream, keep_links=False), name)
            # iter_rows would make every empty cell up to the farthest one that has a colour.
            cells = {place: cell for place, cell in sheet._cells.items() if cell.value is not None}
            if formulas := [place for place, cell in cells.items() if cell.data_type == "f"]:
                results = load_workbook(stream, data_only=True, keep_links=False)[sheet.title]
                cells |= {place: results.cell(*place) for place in formulas}
        for area in sheet.merged_cells.ranges:
            if top := cells.get(area.left[0]):
                cells |= dict.fromkeys(area.left, top)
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


def _choose_sheet(path: StrPath, book: Any, name: str | None) -> Any:
    filled = [sheet for sheet in book.worksheets if sheet.max_row > 1] or book.worksheets[:1]
    shown = [sheet for sheet in filled if sheet.sheet_state == "visible"]
    if name and (found := match_names([name], book.sheetnames)):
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
