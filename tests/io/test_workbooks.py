from datetime import datetime

import openpyxl
import pytest

from hexlearn import HexlearnError, build_hex
from hexlearn.data.loading import read_label_sets
from hexlearn.data.new_terms import read_terms
from hexlearn.io.options import ReadOptions
from hexlearn.io.tables import read_table


@pytest.fixture
def workbook(tmp_path):
    def save(edit=lambda sheet: None, **sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        edit(sheet)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


def test_cells_read_as_they_are_shown(workbook):
    def edit(sheet):
        sheet["B4"].number_format = "000"
        sheet["XFD1048576"].number_format = "0"

    rows = [
        ["Animals"],
        [],
        [None, "id", "size", "seen", "ok"],
        [None, 7, 1234.5, datetime(2024, 3, 31), True],
        [None, " b ", 2.0],
    ]
    table = read_table(workbook(edit, data=rows), ["id"])
    assert table.header[-4:] == ("id", "size", "seen", "ok")
    assert [(row.line, row.cells[-4:]) for row in table.rows()] == [
        (4, ["007", "1234.5", "2024-03-31", "True"]),
        (5, ["b", "2", "", ""]),
    ]


def test_the_sheet_is_never_guessed(workbook):
    path = workbook(old=[["child", "parent"], ["a", "b"]], new=[["child", "parent"], ["c", "d"]])
    with pytest.raises(HexlearnError, match="'old', 'new' with --sheet-name"):
        build_hex(path)
    assert build_hex(path, reading=ReadOptions(sheet_name="New")).implications == (("c", "d"),)
    with pytest.raises(HexlearnError, match="no sheet 'newer'"):
        build_hex(path, reading=ReadOptions(sheet_name="newer"))


def test_a_merged_column_makes_no_rows(workbook):
    path = workbook(
        lambda sheet: sheet.merged_cells.add("C1:C1048576"),
        data=[["child", "parent", "note"], ["a", "b"]],
    )
    assert [row.cells[:2] for row in read_table(path, ["child"]).rows()] == [["a", "b"]]


def test_a_merged_cell_holds_for_all_of_its_rows(workbook):
    rows = [["top", "sub"], ["pet", "dog"], [None, "cat"]]
    path = workbook(lambda sheet: sheet.merge_cells("A2:A3"), data=rows)
    sets = read_label_sets([path], reading=ReadOptions(levels=("top", "sub")))
    assert sets.labels == (("pet > dog",), ("pet > cat",))


def test_new_terms_name_their_unused_columns(workbook):
    terms, notes = read_terms(workbook(data=[["name", "asked by"], ["lute", "A"]]))
    assert (terms[0].name, notes[-1].examples) == ("lute", ("asked by",))


def test_faults(workbook):
    path = workbook(data=[["id", "x"], ["a", "=1+1"]])
    with pytest.raises(HexlearnError, match="line 2: the formula in B2 has no result"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(HexlearnError, match="cut short or damaged"):
        read_table(path)
