import csv

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hexlearn.errors import HexlearnError
from hexlearn.io.tables import read_table


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.csv", ["child", "parent"])

    return read


@pytest.mark.parametrize(
    "text",
    [
        "child,parent\n007,01.10\nb,c\n",
        "child;parent\n007;01.10\nb;c",
        "child\tparent\n007\t01.10\nb\tc\n",
        "child|parent\n007|01.10\nb|c\n",
        "child  parent\n007 01.10\nb   c\n",
        'sep=;\n"child";"parent"\n"007" ; "01.10"\nb;c\n',
        "My edges\n\nchild,parent\n007,01.10\n\n,\nb,c\n   \n",
        "My edges, by hand\n\nchild,parent\n007,01.10\nb,c\n",
        "Edges,\n,\n Child , PARENT \n007,01.10\nb,\xa0c\n",
        "# made today, by a script\n#child,parent\n007,01.10\n# a remark\nb,c\n",
        "child,parent,\n007,01.10,\nb,c,\n",
        "```csv\nchild,parent\n007,01.10\nb,c\n```\n",
    ],
)
def test_saved_forms_give_the_same_cells(table, text):
    read = table(text)
    child, parent = read.find("child"), read.find("parent")
    pairs = [(row.cells[child], row.cells[parent]) for row in read.rows()]
    assert pairs == [("007", "01.10"), ("b", "c")]


def test_lines_count_titles_blanks_and_line_breaks_in_cells(table):
    read = table('Title\n\nchild,parent\na,"two\nlines"\n\nb,c\n')
    assert [tuple(row) for row in read.rows()] == [(4, ["a", "two\nlines"]), (7, ["b", "c"])]
    assert [(note.code, note.examples) for note in read.notes] == [("title_rows", ("Title",))]


def test_a_cell_of_the_header_may_span_lines(table):
    rows = table('child,parent,"a\nnote"\na,b,c\n').rows()
    assert [tuple(row) for row in rows] == [(3, ["a", "b", "c"])]


def test_a_table_without_a_header_keeps_its_first_row(table):
    rows = table("a\tb\nc\td\n").rows(with_header=True)
    assert [row.cells for row in rows] == [["a", "b"], ["c", "d"]]


def test_stray_quotes_between_tabs_swallow_no_rows(table):
    rows = table('child\tparent\na\t"open\nb\tc\nd\t5"\n').rows()
    assert [row.cells for row in rows] == [["a", '"open'], ["b", "c"], ["d", '5"']]


@pytest.mark.parametrize("cell", ["one\n\tindented", "one\ntwo\nwith\ta tab"])
def test_a_quoted_cell_between_tabs_may_hold_tabs_and_lines(table, cell):
    rows = table(f'child\tparent\na\t"{cell}"\nb\tc\n').rows()
    assert [row.cells for row in rows] == [["a", cell], ["b", "c"]]


def test_row_names_as_r_writes_them(table):
    read = table('"child" "parent"\n"1" "a" "b"\n"2" "c" "d"\n'.replace(" ", "\t"))
    assert read.header == ("", "child", "parent")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("child,parent\na,b\nc,d,e\n", "line 3: the row has 3 cells"),
        ("child,parent\na,b\nc\n", "line 3: .*cut short"),
        ('child,parent\na,b\nc,"d\ne,f\n', "line 3: a quote is not closed"),
        (",\n,\n", "no table"),
    ],
)
def test_faults_name_their_line(table, text, message):
    with pytest.raises(HexlearnError, match=message):
        list(table(text).rows(required=2))


def test_a_repeated_column_is_not_guessed(table):
    with pytest.raises(HexlearnError, match="two columns"):
        table("child,Child,parent\na,b,c\n").find("child")


CELLS = st.text(alphabet='ab1 ,;|"\n\té', max_size=6).map(lambda text: f"x{text}x")


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@example([("xx", "x\n\tx")], "\t")
@example([("xx", "x\nx\tx"), ("xx", "x\nx\tx\nx\tx")], "\t")
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, delimiter=separator).writerows([("child", "parent"), *rows])
    assert [tuple(row.cells) for row in read_table(path, ["child", "parent"]).rows()] == rows
