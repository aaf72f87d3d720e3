import tracemalloc
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import average_precision_score, f1_score

from cafa_oracle import ROOTS, write_ontology
from hexlearn import HexGraph, build_hex, metrics
from hexlearn.evaluation import measuring
from hexlearn.evaluation.measuring import measure, measure_model
from random_models import random_model, random_rows
from synthetic import graphs


@pytest.fixture
def go(tmp_path):
    write_ontology(tmp_path / "go.obo", np.random.default_rng(0))
    return build_hex(tmp_path / "go.obo")


def annotations(graph, rows, seed, share=0.06):
    return sparse.csr_array(np.random.default_rng(seed).random((rows, len(graph.labels))) < share)


@given(graphs(), st.integers(0, 10_000), st.sampled_from([1, 4, 100]))
def test_blocks_add_up_to_the_plain_metrics(graph, seed, block_rows):
    random = np.random.default_rng(seed)
    truth = graph.close(annotations(graph, 9, seed, 0.15)).toarray()
    assume(truth.any())
    scores, chosen = random.integers(0, 5, truth.shape) / 4, random.random(truth.shape) < 0.3
    with mock.patch.object(measuring, "_BLOCK_ROWS", block_rows):
        found = measure(graph, truth, scores, chosen)
    mean_precision = metrics.mean_average_precision(truth, scores)
    gaps = [abs((scores - truth)[scores == value].sum()) for value in (0.25, 0.5, 0.75, 1)]
    assert found == pytest.approx(
        {
            "ece": sum(gaps) / np.count_nonzero(scores),
            "map": mean_precision,
            "map_all_rows": mean_precision * truth.any(axis=1).mean(),
            "cmap": metrics.constrained_mean_average_precision(truth, scores, graph),
            "micro_auprc": average_precision_score(truth.ravel(), scores.ravel()),
            "micro_f1": metrics.micro_f1(truth, chosen),
            "macro_f1": metrics.macro_f1(truth, chosen),
            "hierarchical_f1": metrics.hierarchical_f1(truth, chosen, graph),
            "exact_match": metrics.exact_match(truth, chosen),
            "hcv": metrics.hierarchy_violation(scores, graph),
            "ecv": metrics.exclusion_violation(chosen, graph),
        }
    )


def known(graph, truth):
    spaces = np.array([term.namespace for term in graph.terms])
    below = ~np.isin(graph.labels, list(ROOTS.values()))
    return ((truth & below) @ (spaces[:, None] == spaces)) & below


@pytest.mark.parametrize("raw", [False, True])
def test_a_namespace_without_annotations_is_left_out_of_every_metric(go, raw):
    model, matrix = random_model(go, annotations(go, 200, 0)), random_rows(50)
    annotated = annotations(go, 50, 1, 0.04)
    truth, (scores, chosen) = go.close(annotated).toarray(), model.predict(matrix, raw)
    mask, ancestors = known(go, truth), go.ancestors.toarray()
    rows, used = np.flatnonzero(mask.any(axis=1)), ((truth | chosen) & mask).any(axis=0)
    assert 0 < len(rows) < 50

    def mean_precision(table):
        return np.mean(
            [average_precision_score(truth[r, mask[r]], table[r, mask[r]]) for r in rows]
        )

    expected = {
        "map": mean_precision(scores),
        "map_all_rows": mean_precision(scores),
        "cmap": mean_precision((scores[:, :, None] * ancestors).max(axis=1)),
        "micro_auprc": average_precision_score(truth[mask], scores[mask]),
        "micro_f1": f1_score(truth[mask], chosen[mask]),
        "macro_f1": f1_score((truth & mask)[:, used], (chosen & mask)[:, used], average="macro"),
        "hierarchical_f1": f1_score(truth[mask], (chosen @ ancestors)[mask]),
        "exact_match": ((truth == chosen) | ~mask)[rows].all(axis=1).mean(),
    }
    measured = measure_model(model, matrix, annotated, raw=raw)
    assert {name: measured.model[name] for name in expected} == pytest.approx(expected)
    assert {note.code for note in measured.notes} == {"rows_without_labels", "unknown_namespaces"}


def test_the_baseline_is_the_best_that_frequencies_among_known_rows_can_do(go, monkeypatch):
    monkeypatch.setattr(measuring, "_BLOCK_ROWS", 4)
    annotated = annotations(go, 80, 0)
    truth = go.close(annotated).toarray()
    mask = known(go, truth)
    frequencies = np.where(mask.any(axis=0), truth.sum(axis=0) / mask.sum(axis=0).clip(1), 1)
    scores = np.broadcast_to(frequencies, truth.shape)
    cut = max(frequencies, key=lambda cut: f1_score(truth[mask], scores[mask] >= cut))
    expected = measure(go, truth, scores, scores >= cut, metrics.information_accretion(truth, go))
    found = measure_model(random_model(go, annotated), random_rows(80), annotated).baseline
    assert found == pytest.approx(expected)
    assert "molecular_function/smin" in found


def test_memory_does_not_grow_with_rows_times_labels(monkeypatch):
    monkeypatch.setattr("hexlearn.model.trained._BLOCK_SCORES", 200_000)
    graph = HexGraph.from_edges((f"t{i}", f"t{i // 8}") for i in range(1, 4_000))
    annotated = sparse.eye_array(4_000, dtype=bool, format="csr")
    model = random_model(graph, annotated, threshold=0.99)
    tracemalloc.start()
    measure_model(model, random_rows(4_000), annotated)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4_000 * 4_000  # not even one byte for each pair
