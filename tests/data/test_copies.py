"""Equal and nearly equal rows are found, and rows that are merely alike are not."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.copies import Fingerprints, merged
from hexlearn.data.instances import Features
from hexlearn.data.loading import read_instances
from hexlearn.data.views import RowView
from tests.proteins import descendant, stranger


def prints(features):
    return Fingerprints.of(Columns.fit(features), features)


def copied(known, asked):
    ours = prints(known)
    return ours.copied_by(Fingerprints.of(Columns.fit(known), asked, ours.projection)).tolist()


def texts(cells, name="text"):
    return Features(np.zeros((len(cells), 0)), (), texts={name: np.array(cells, object)})


@pytest.mark.parametrize("form", [np.asarray, RowView.of, sparse.csr_array])
@pytest.mark.parametrize(("width", "noise"), [(2, 0), (2, 1e-4), (8, 1e-3), (100, 0.02)])
def test_vectors_group_with_their_copies_alone(form, width, noise):
    random = np.random.default_rng(0)
    rows = np.tile(random.normal(size=(200, width)), (3, 1))
    units = 10.0 ** random.integers(-3, 6, width)
    rows = (rows + noise * random.normal(size=rows.shape)) * units
    groups = prints(Features(form(rows))).groups().reshape(3, 200)
    assert (groups == groups[0]).all()
    assert len(set(groups[0])) >= 190


def test_an_outlier_and_missing_values_do_not_make_rows_equal():
    rows = np.random.default_rng(0).normal(size=(100, 6))
    rows[0], rows[1:9, 0], rows[:, 2] = 1e30, np.nan, np.nan
    assert prints(Features(rows)).groups().max() == 99


def test_rows_of_one_class_are_not_copies(example):
    train = read_instances(example / "train.csv").features
    test = read_instances(example / "test.csv", like=Columns.fit(train)).features
    assert sum(copied(train, test)) == 0
    assert all(copied(train, train))


def test_texts_match_despite_case_spacing_and_a_changed_word():
    long = " ".join(f"word{n * 7919 % 1000}" for n in range(60))
    known = texts(["Set an alarm for six", long, "ok", "\N{THUMBS UP SIGN}"])
    asked = [
        "set an  alarm, for SIX!",
        long.replace("word919", "other"),
        "OK",
        "\N{THUMBS UP SIGN}",
    ]
    assert all(copied(known, texts(asked)))
    others = ["cancel the alarm for six", long[:150], "no", "\N{THUMBS DOWN SIGN}", ""]
    assert not any(copied(known, texts(others)))


def test_variants_of_a_protein_are_copies_and_its_homologs_are_not():
    random = np.random.default_rng(0)
    proteins = [stranger(random, 300) for _ in range(30)]
    known = texts(proteins, "sequence")
    for share, expected in ((0.02, True), (0.3, False)):
        changed = texts([descendant(random, each, share) for each in proteins], "sequence")
        assert set(copied(known, changed)) == {expected}


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=12))
def test_merged_groups_are_the_connected_components(pairs):
    import networkx

    graph = networkx.Graph([(("a", a), ("b", b)) for a, b in pairs])
    found = merged(*np.array(pairs).T)
    for row, (a, _) in enumerate(pairs):
        together = [networkx.has_path(graph, ("a", a), ("a", other)) for other, _ in pairs]
        assert (found == found[row]).tolist() == together
