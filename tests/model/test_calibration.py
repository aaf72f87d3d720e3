"""A stated precision, on models whose scores are true probabilities by construction."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.calibration import calibration_curve

from cafa_oracle import write_ontology
from hexlearn import HexGraph, HexlearnError, build_hex
from hexlearn.encoders.inputs import Rows
from hexlearn.evaluation.measuring import measure_model
from hexlearn.evaluation.precision import CallCounter
from hexlearn.training.calibrating import calibrate
from random_models import random_model, random_rows
from synthetic import graphs


def most_specific(graph, chosen):
    strict = graph.ancestors.toarray() & ~np.eye(len(graph.labels), dtype=bool)
    return chosen & ~(chosen @ strict)


def draw(model, count, seed, power=2):
    """Return rows, with labels that are true less often than the scores say."""
    matrix = random_rows(count, seed)
    chances = model.predict(matrix)[0] ** power
    return matrix, sparse.csr_array(np.random.default_rng(seed).random((count, 1)) < chances)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path, random = tmp_path_factory.mktemp("go") / "go.obo", np.random.default_rng(0)
    write_ontology(path, random)
    graph = build_hex(path)
    annotated = sparse.csr_array(random.random((200, len(graph.labels))) < 0.1)
    model = random_model(graph, annotated, temperature=3.0)
    matrix, truth = draw(model, 4_000, 1)
    return calibrate(model, model, Rows((), matrix), truth)


@pytest.mark.parametrize("specific", [False, True])
def test_new_rows_get_the_stated_precision_and_evaluate_shows_it(model, specific):
    matrix, annotated = draw(model, 4_000, 2)
    truth, shown = model.ground_truth(annotated), measure_model(model, matrix, annotated).precisions
    for stated in (each for each in shown if each.specific == specific):
        whole = model.at_precision(stated.requested, specific)[0].predict(matrix)[1]
        assert (model.graph.close(sparse.csr_array(whole)).toarray() == whole).all()
        calls = (most_specific(model.graph, whole) if specific else whole) & truth.mask()
        true = truth.counted.toarray()
        assert true[calls].mean() == pytest.approx(stated.requested, abs=0.02)
        assert (stated.precision, stated.calls) == (pytest.approx(true[calls].mean()), calls.sum())
        assert stated.recall == pytest.approx(whole[true].mean())


def test_the_reliability_diagram_is_that_of_scikit_learn(model):
    matrix, annotated = draw(model, 300, 3)
    truth, scores = model.ground_truth(annotated), model.predict(matrix)[0]
    expected = calibration_curve(
        truth.closed.toarray()[truth.mask()], scores[truth.mask()], n_bins=10
    )
    bins = measure_model(model, matrix, annotated).reliability
    np.testing.assert_allclose(
        [(b.accuracy, b.mean_score) for b in bins], np.transpose(expected), atol=1e-5
    )
    assert sum(each.count for each in bins) == truth.mask().sum()


@settings(max_examples=25)
@given(graphs(), st.integers(0, 10_000), st.booleans())
def test_counting_all_thresholds_at_once_is_predicting_with_each(graph, seed, single_path):
    random, size = np.random.default_rng(seed), len(graph.labels)
    annotated = sparse.csr_array(np.eye(size, dtype=bool)[random.choice(size, 30)])
    model, matrix = (
        random_model(graph, annotated, seed, single_path=single_path),
        random_rows(30, seed),
    )
    thresholds, truth = random.random((3, size), np.float32), model.ground_truth(annotated)
    counter = CallCounter(model, truth, thresholds)
    counter.add(np.arange(30), model.predict(matrix)[0])
    for place, threshold in enumerate(thresholds):
        chosen = replace(model, threshold=threshold).predict(matrix)[1]
        for kind, calls in enumerate((chosen, most_specific(model.hierarchy, chosen))):
            calls = calls & truth.mask() & ~model.roots
            assert counter.calls[kind, 0, place] == calls.sum()
            assert counter.right[kind, 0, place] == truth.closed.toarray()[calls].sum()


def test_a_precision_out_of_reach_is_said_and_nothing_is_called():
    random, matrix = np.random.default_rng(0), random_rows(500)
    noise = sparse.csr_array(random.random((500, 4)) < 0.3)
    model = random_model(HexGraph.from_edges(labels="abcd"), noise)
    with pytest.raises(HexlearnError, match="calibrated on validation rows"):
        model.at_precision(0.9)
    model = calibrate(model, model, Rows((), matrix), noise)
    strict, (note,) = model.at_precision(0.9)
    assert "0.9 cannot be reached" in note.message and "at best 0." in note.message
    assert not strict.predict(matrix)[1].any()
    assert [note.code for note in model.at_precision(0.1)[1]] == ["precision_exceeded"]
    for wrong in (0, 90, float("nan"), "high", True):
        with pytest.raises(HexlearnError, match="above 0 and at most 1"):
            model.at_precision(wrong)
