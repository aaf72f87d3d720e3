import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn.data import copies, views
from hexlearn.data.loading import load_labelled
from hexlearn.data.views import RowView, stack_columns, stack_rows, take_columns, take_rows
from hexlearn.encoders import scaling
from hexlearn.encoders.scaling import Scaler
from hexlearn.model import domain
from hexlearn.settings import Settings
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from hexlearn.training.splits import Splits
from hexlearn.training.training_set import TrainingSet
from synthetic import SMALL, clusters, tree

PLACES = st.lists(st.integers(0, 5), min_size=1).map(np.array)


@given(PLACES, PLACES, st.slices(6))
def test_views_give_what_numpy_gives(rows, columns, part):
    first, second = np.arange(36.0).reshape(6, 6), -np.arange(36.0).reshape(6, 6)
    tall = stack_rows([take_rows(RowView.of(first), rows), second, sparse.csr_array(first)])
    view = stack_columns([take_columns(tall, columns), tall])
    expected = np.vstack([first[rows], second, first])
    expected = np.hstack([expected[:, columns], expected])
    assert isinstance(view, RowView)
    assert view.shape == expected.shape
    assert np.array_equal(view[part], expected[part])
    assert np.array_equal(view[-1 - rows], expected[-1 - rows])


def save(folder, graph, features, targets):
    """Write two files of features, and labels in another order that lack the first row."""
    ids = np.array([f"p{row}" for row in range(len(features))])
    for name, rows in zip("ab", np.array_split(np.arange(len(ids)), 2), strict=True):
        np.save(folder / f"{name}.npy", features[rows])
        np.save(folder / f"{name}_ids.npy", ids[rows])
    lines = [f"{ids[row]},{graph.labels[i]}\n" for row, i in zip(*targets.nonzero(), strict=True)]
    (folder / "labels.csv").write_text("id,labels\n" + "".join(lines[:0:-1]))
    paths = [folder / "a.npy", folder / "b.npy"]
    return lambda: load_labelled(paths, graph, labels=folder / "labels.csv")


@pytest.mark.parametrize("dtype", ["<f2", ">f8"])
def test_mapped_features_give_the_same_model(tmp_path, monkeypatch, dtype):
    graph = tree()
    data = clusters(graph)
    features = np.asfortranarray(data.features.numeric.astype(dtype))
    features[[3, 4], 0] = np.nan, np.inf
    load = save(tmp_path, graph, features, data.labels.true)

    def scores():
        task = Splits.of(graph, load(), None)
        model = fit(Dataset(graph, load()), {**SMALL, "refit": True, "epochs": 2})
        rows = model.read(tmp_path / "a.npy")
        assert [note.count for note in task.notes if note.code == "infinite_values"] == [1]
        return type(task.train.matrix), type(rows.matrix), model.predict(rows.matrix)[0]

    *plain, expected = scores()
    monkeypatch.setattr(views, "MOST_COPIED_ENTRIES", 100)
    *mapped, found = scores()
    assert (plain, mapped) == ([np.ndarray] * 2, [RowView] * 2)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_large_features_are_never_whole_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(views, "MOST_COPIED_ENTRIES", 100_000)
    monkeypatch.setattr(views, "_BLOCK_ENTRIES", 50_000)
    monkeypatch.setattr(scaling, "_MAX_FIT_ENTRIES", 50_000)
    monkeypatch.setattr(copies, "_SAMPLE_ENTRIES", 50_000)
    monkeypatch.setattr(domain, "_MOST_ENTRIES", 50_000)
    graph = tree()
    features = np.random.default_rng(0).random((12_000, 900), np.float32)
    load = save(tmp_path, graph, features, clusters(graph, len(features)).labels.true)
    tracemalloc.start()
    try:
        task = Splits.of(graph, load(), None)
        rows = TrainingSet.of(task, task.all_rows(), Settings()).matrix
        assert rows[:64].shape == (64, 900)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < features.nbytes / 2


def test_scaling_from_a_sample_keeps_a_rare_flag():
    matrix = np.zeros((200_000, 4), np.float32)
    matrix[[1, 2, 3, 4], [0, 1, 2, 3]] = 1
    assert np.array_equal(Scaler.fit(matrix, 4, "quantile").transform(matrix[:6]), matrix[:6])
