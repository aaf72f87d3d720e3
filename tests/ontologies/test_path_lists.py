"""A taxonomy that is only a list of its paths."""

import pytest

from hexlearn import HexlearnError, build_hex

LIST = "# Version 3\nPets\nPets > Birds\nPets > Birds > Cages, Stands\n\nToys, Games > Café sets\n"


@pytest.mark.parametrize(
    "content",
    [LIST.encode(), LIST.replace(" > ", ">").replace("\n", "\r\n").encode("cp1252")],
    ids=["plain", "windows"],
)
def test_each_line_is_a_path(tmp_path, content):
    (tmp_path / "taxonomy.txt").write_bytes(content)
    assert set(build_hex(tmp_path / "taxonomy.txt").implications) == {
        ("Pets > Birds", "Pets"),
        ("Pets > Birds > Cages, Stands", "Pets > Birds"),
        ("Toys, Games > Café sets", "Toys, Games"),
    }


@pytest.mark.parametrize("header", ["", "id,category\n"])
def test_a_table_with_paths_in_a_column_is_no_such_list(tmp_path, header):
    rows = "".join(f"r{number},Pets > Birds\n" for number in range(9))
    (tmp_path / "products.csv").write_text(header + rows)
    with pytest.raises(HexlearnError, match="--label-column"):
        build_hex(tmp_path / "products.csv")
