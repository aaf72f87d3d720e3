import itertools

import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse, special

from hexlearn import HexGraph, HexlearnError
from hexlearn.constraints.paths import check_single_path, leaf_paths, unknown_below
from hexlearn.nn.path_loss import PathLoss
from random_models import random_model, random_rows
from synthetic import graphs, tree

seeds = st.integers(0, 10_000)


def as_sets(matrix):
    return [frozenset(np.flatnonzero(row)) for row in sparse.csr_array(matrix).toarray()]


def one_each(graph, seed, rows=8):
    size = len(graph.labels)
    return sparse.csr_array(
        np.eye(size, dtype=bool)[np.random.default_rng(seed).choice(size, rows)]
    )


@given(seeds)
def test_paths_are_the_sets_that_no_other_extends(seed):
    rows = np.random.default_rng(seed).random((7, 5)) < 0.4
    assume(rows.any())
    sets, paths = set(as_sets(rows)), leaf_paths(sparse.csr_array(rows))
    assert sorted(map(sorted, as_sets(paths))) == sorted(
        sorted(one) for one in sets if not any(one < other for other in sets)
    )
    for own, unknown in zip(
        as_sets(rows), as_sets(unknown_below(paths, sparse.csr_array(rows))), strict=True
    ):
        assert not own or unknown == set().union(*(path for path in sets if own <= path)) - own


@given(graphs(), seeds)
def test_the_loss_is_that_of_independent_labels_given_that_they_form_a_path(graph, seed):
    targets = graph.close(one_each(graph, seed))
    logits = np.random.default_rng(seed).normal(size=targets.shape)
    paths, chances = leaf_paths(targets).toarray(), special.expit(logits)[:, None]
    joint = np.where(paths, chances, 1 - chances).prod(axis=2)
    joint /= joint.sum(axis=1, keepdims=True)
    loss, true = PathLoss(targets), targets.toarray()
    np.testing.assert_allclose(loss.probabilities(torch.tensor(logits)), joint @ paths, atol=1e-9)
    allowed, weights = (paths >= true[:, None]).all(axis=2), np.arange(8.0)[:, None]
    found = loss(torch.tensor(logits)[None], torch.tensor(true).double(), torch.tensor(weights))
    assert found.item() == pytest.approx(-np.log((joint * allowed).sum(axis=1)) @ weights[:, 0])


@given(graphs(), seeds, st.sampled_from([0.01, 0.3, 0.5]), st.sampled_from([0.3, 1.0]))
def test_no_threshold_gives_labels_of_two_paths(graph, seed, threshold, ratio):
    annotated = one_each(graph, seed)
    options = {"threshold": threshold, "sample_ratio": ratio, "members": 2}
    model = random_model(graph, annotated, seed, single_path=True, **options)
    scores, chosen = model.predict(random_rows(20, seed))
    assert all(
        any(row <= path for path in as_sets(graph.close(annotated))) for row in as_sets(chosen)
    )
    children, parents = graph.asserted_implications.pairs.T
    assert (scores[:, children] <= scores[:, parents] + 1e-6).all()
    assert (scores[chosen] >= threshold).all()


def test_siblings_share_their_parents_probability_and_the_answer_stops_where_it_is_unsure():
    graph = tree()
    model = random_model(
        graph,
        sparse.eye_array(13, dtype=bool, format="csr"),
        single_path=True,
        threshold=0.5,
        temperature=0.7,
    )
    scores, chosen = model.predict(random_rows(100))
    children, parents = graph.minimal_implications.pairs.T
    for parent in set(parents):
        shares = scores[:, children[parents == parent]].sum(axis=1)
        np.testing.assert_allclose(shares, scores[:, parent], atol=1e-5)
    assert (chosen == (scores >= 0.5)).all()
    assert set(chosen.sum(axis=1)) == {1, 2, 3}


@pytest.mark.parametrize("with_edges", [True, False])
def test_a_row_with_two_paths_is_named(with_edges):
    graph = tree()
    rows = graph.ancestors.toarray()
    graph = graph if with_edges else HexGraph.from_edges(labels=graph.labels)
    ids = [*map(str, range(14))]
    check_single_path(graph, sparse.csr_array(np.vstack([rows, rows[0] & False])), ids)
    for first, second in itertools.combinations([graph.index[x] for x in ("g00", "g01", "g1")], 2):
        with pytest.raises(HexlearnError, match=r"one path for each row.*has both 'g"):
            check_single_path(
                graph, sparse.csr_array(np.vstack([rows, rows[first] | rows[second]])), ids
            )
