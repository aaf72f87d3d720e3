"""Degenerate data give finite scores or a clear error, in any combination."""

import warnings

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import sparse

from hexlearn import HexGraph, HexlearnError
from hexlearn.training.dataset import Dataset
from hexlearn.training.pipeline import fit
from synthetic import graphs, instances

COLUMNS = {
    "plain": lambda x: x,
    "huge": lambda x: np.tanh(x) * 3e38,
    "huge and positive": lambda x: np.abs(np.tanh(x)) * 3e38,
    "tiny": lambda x: np.abs(x) * 1e-42,
    "one outlier": lambda x: np.where(x == x.max(), 1e38, x),
    "constant": lambda x: np.full_like(x, 7),
    "zero": np.zeros_like,
    "missing": lambda x: x * np.nan,
    "seen once": lambda x: np.where(x == x.max(), x, np.nan),
}
CHANCES = {"never": 0, "rare": 0.05, "some": 0.5, "always": 1}
NO_EDGES = HexGraph.from_edges(labels="abcdefg")
TINY = {"hidden_width": 8, "epochs": 2, "batch_size": 16}

choices = st.fixed_dictionaries(
    {
        "dim": st.sampled_from([2, 5]),
        "scaling": st.sampled_from(["quantile", "log", "standard"]),
        "preset": st.sampled_from(["default", "hmi", "hlr"]),
        "refit": st.booleans(),
    }
)


@settings(max_examples=25)
@given(
    graph=graphs(),
    columns=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=3),
    labels=st.lists(st.sampled_from(list(CHANCES)), min_size=7, max_size=7),
    rows=st.sampled_from([1, 2, 24]),
    distinct=st.sampled_from([1, 3, 24]),
    layout=st.sampled_from([np.asarray, sparse.csr_array]),
    overrides=choices,
)
@example(NO_EDGES, ["huge"], ["always"] * 7, 1, 1, np.asarray, {"dim": 2})
@example(NO_EDGES, ["missing"], ["always"] * 7, 24, 1, sparse.csr_array, {"dim": 2})
@example(NO_EDGES, ["constant"], ["never"] * 7, 24, 24, np.asarray, {"dim": 2})
@example(NO_EDGES, list(COLUMNS), ["some", "never"] * 3 + ["always"], 24, 24, np.asarray, {})
def test_scores_are_finite(graph, columns, labels, rows, distinct, layout, overrides):
    random, copies = np.random.default_rng(rows), np.arange(rows) % distinct
    features = np.stack([COLUMNS[kind](random.normal(size=rows)) for kind in columns], axis=1)
    targets = random.random((rows, 7)) < [CHANCES[kind] for kind in labels]
    data = instances(layout(features[copies].astype(np.float32)), targets)
    unseen = np.stack([kind(random.normal(size=len(columns))) for kind in COLUMNS.values()])
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            model = fit(Dataset(graph, data), TINY | overrides)
        except HexlearnError as error:
            assert not targets.any() and "No training row has a label" in str(error)
            return
        for some in (data, instances(layout(unseen.astype(np.float32)), np.zeros((9, 7)))):
            for raw in (False, True):
                scores, _ = model.predict(model.inputs.encode(some.features)[0], raw)
                assert ((scores >= 0) & (scores <= 1)).all()
    assert np.isfinite(model.threshold).all() and model.points.isfinite().all()
