import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from hexlearn import HexlearnError
from hexlearn.data import columns as columns_module
from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.model.codec import from_plain, to_plain


def categories(*values):
    return Features(np.zeros((len(values), 0)), (), {"kind": np.array(values)})


WORDS = st.lists(st.sampled_from(["red", "blue", "Aa", "AA", "7"]), min_size=1, max_size=9)


@given(WORDS, WORDS)
def test_one_hot_agrees_with_scikit_learn(seen, new):
    new = [word for word in new if word in seen or word.lower() != "aa"] or ["red"]
    oracle = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(np.c_[seen])
    columns = Columns.fit(categories(*seen))
    assert columns.encode(categories(*new)).tolist() == oracle.transform(np.c_[new]).tolist()
    unseen = sum(word not in seen for word in new)
    assert sum(note.count for note in columns.notes(categories(*new))) == unseen


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_numbers_are_reordered_and_made_safe(layout):
    columns = Columns.fit(Features(np.ones((2, 2)), ("a", "b"), {"kind": np.array(["1", "2"])}))
    values = [[np.inf, 2, 9, 1e300], [np.nan, 1, 9, 5]]
    features = Features(layout(np.array(values)), ("B", "kind", "spare", "a"))
    encoded = columns.encode(features)
    assert (type(encoded), encoded.dtype) == (type(features.numeric), np.float32)
    dense = sparse.csr_array(encoded).toarray()
    np.testing.assert_equal(dense, [[np.nan, np.nan, 0, 1], [5, np.nan, 1, 0]])
    assert [(note.code, note.count) for note in columns.notes(features)] == [("infinite_values", 2)]


def test_the_input_is_left_as_it_was():
    features = Features(np.float32([[np.inf]]))
    Columns.fit(features).encode(features)
    assert features.numeric[0, 0] == np.inf


def test_mismatches_are_clear():
    named = Columns.fit(Features(np.ones((1, 2)), ("a", "b")))
    for features, message in [
        (Features(np.ones((1, 1)), ("a",)), "Missing 1 column.*'b'"),
        (Features(np.ones((1, 3))), "3 numeric columns, and training had 2"),
        (Features(np.ones((1, 1)), ("a",), {"b": np.array(["x"])}), "these rows have text"),
    ]:
        with pytest.raises(HexlearnError, match=message):
            named.encode(features)


def test_rare_categories_past_the_cap_are_counted(monkeypatch):
    monkeypatch.setattr(columns_module, "MAX_CATEGORIES", 2)
    features = categories("a", "b", "b", "c", "c", "")
    columns = Columns.fit(features)
    assert (columns.categories, columns.notes(features)[0].count) == ({"kind": ("b", "c")}, 1)


@pytest.mark.parametrize("names", [None, ("x",)])
def test_json_keeps_the_order(names):
    kinds = {"z": np.array(["b", "a"]), "a": np.array(["c", "c"])}
    columns = Columns.fit(Features(np.ones((2, 1)), names, kinds))
    loaded = from_plain(json.loads(json.dumps(to_plain(columns))), Columns)
    assert (loaded, list(loaded.categories), loaded.width) == (columns, ["z", "a"], 4)
