import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hexlearn import HexGraph, HexlearnError
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.propagation import Entries, Propagator
from hexlearn.model import top_k as search
from hexlearn.model.submission import Submission
from random_models import random_model, random_rows
from synthetic import graphs, tree

seeds = st.integers(0, 10_000)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=9), seeds)
def test_capping_some_entries_is_capping_the_matrix(pairs, seed):
    random, propagator = np.random.default_rng(seed), Propagator(as_pairs(pairs), 6)
    scores = random.random((4, 6), np.float32) * (random.random((4, 6)) < 0.7)
    rows, labels, values = propagator.cap_entries(Entries(*scores.nonzero(), scores[scores > 0]))
    assert (propagator.cap_descendants(scores)[rows, labels] == values).all()


def check_lists(model, matrix, top_k, raw=False):
    (scores, chosen), (listing,) = model.predict(matrix, raw), model.best_labels(matrix, top_k, raw)
    best = -np.sort(-scores, axis=1)[:, :top_k]
    assert (listing.rows == np.repeat(np.arange(len(best)), best.shape[1])).all()
    np.testing.assert_allclose(listing.scores, best.ravel(), rtol=1e-3)
    np.testing.assert_allclose(listing.scores, scores[listing.rows, listing.labels], rtol=1e-3)
    assert (listing.chosen.toarray() == chosen).all()
    assert (listing.predicted() == chosen[listing.rows, listing.labels]).all()
    if not raw:
        places = np.full(scores.shape, np.inf)
        places[listing.rows, listing.labels] = np.arange(len(listing.rows))
        children, parents = model.constraints.kept.asserted_implications.pairs.T
        assert (places[:, parents] <= places[:, children]).all()


@given(
    graphs("abcdefghijkl"),
    seeds,
    st.integers(1, 5),
    st.sampled_from([0.5, 2.0, 200.0]),
    st.sampled_from([0.3, 1.0]),
    st.booleans(),
)
def test_the_search_finds_the_top_of_the_full_pass(graph, seed, top_k, temperature, ratio, each):
    random = np.random.default_rng(seed)
    annotated = sparse.csr_array(random.random((12, 12)) < 0.15)
    threshold = random.choice(np.float32([0, 0.02, 0.3, 0.8, np.inf]), 12) if each else 0.3
    model = random_model(
        graph, annotated, seed, threshold=threshold, temperature=temperature, sample_ratio=ratio
    )
    with mock.patch.multiple(search, _PILOT_LABELS=0, _PILOT_PER_LISTED=1, _TILE_LABELS=3):
        check_lists(model, random_rows(8, seed), top_k)


@pytest.mark.parametrize("options", [{}, {"score": "dot"}, {"members": 2}])
@pytest.mark.parametrize("graph", [tree(), HexGraph.from_edges(labels="abcdefghijklm")])
@pytest.mark.parametrize(("top_k", "raw"), [(3, False), (3, True), (100, False)])
def test_every_kind_of_model_lists_its_best_labels(graph, options, top_k, raw):
    annotated = sparse.eye_array(11, 13, dtype=bool, format="csr")
    model = random_model(graph, annotated, threshold=np.linspace(0.1, 0.9, 13), **options)
    check_lists(model, random_rows(20), top_k, raw)
    check_lists(pickle.loads(pickle.dumps(model)), random_rows(1), top_k, raw)


def test_a_row_that_overflows_is_named():
    matrix = random_rows(3)
    matrix[1] = 1e30
    with pytest.raises(HexlearnError, match="Row 2 has values too far"):
        random_model(tree(), sparse.eye_array(13, dtype=bool, format="csr")).predict(matrix)


@given(graphs(), seeds, st.integers(1, 7), st.sampled_from([0, 0.002, 0.5]))
def test_a_submission_is_closed_wherever_it_is_cut(graph, seed, top_k, lowest):
    random, submission = np.random.default_rng(seed), Submission(graph, top_k)
    # Scores that differ only before rounding, around each place where a line may be dropped.
    scores = random.choice([0, 0.0005, 0.002, 0.5, 1], (6, 7)) + random.normal(0, 4e-4, (6, 7))
    closed = submission.closed(scores.clip(0, 1).astype(np.float32))
    rows, labels, values = submission.entries(closed, lowest)
    assert all(0 < value <= 1 and value == float(f"{value:.3g}") for value in values)
    assert np.abs(values - closed[rows, labels]).max(initial=0) < 0.000501
    for row in range(6):
        listed, wanted = labels[rows == row].tolist(), closed[row].astype(float).round(3)
        assert len(listed) == min(top_k, np.count_nonzero(wanted >= max(lowest, 0.001)))
        assert (np.diff(values[rows == row]) <= 0).all()
        for end, label in enumerate(listed, 1):
            assert set(graph.ancestors[[label]].indices) <= set(listed[:end])
