import pytest

from hexlearn import HexGraph


@pytest.fixture(scope="session")
def zoo():
    return HexGraph.from_edges(
        [("dog", "mammal"), ("cat", "mammal"), ("mammal", "animal"), ("sea bird", "animal")]
    )


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def label_sets():
    """Spell the rows of a label matrix as sets, by id."""

    def spell(ids, matrix, graph):
        rows = matrix.toarray()
        return {
            id_: {graph.labels[place] for place in row.nonzero()[0]}
            for id_, row in zip(ids, rows, strict=True)
        }

    return spell
