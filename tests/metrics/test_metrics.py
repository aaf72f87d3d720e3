import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as oracle

from hexlearn import HexGraph, HexlearnError, metrics

GRAPH = HexGraph.from_edges(
    [("a", "b"), ("b", "c"), ("a", "c"), ("a", "d"), ("e", "c")], [("b", "e"), ("f", "c")], "abcdef"
)
DESCENDANTS = [[0], [0, 1], [0, 1, 2, 4], [0, 3], [4], [5]]


@st.composite
def tables(draw):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    truth = random.random((9, 6)) < 0.3
    truth[0, 0] = True
    return truth, random.integers(draw(st.sampled_from([1, 3, 1000])), size=truth.shape) / 2


@given(tables())
def test_ranking_metrics_agree_with_scikit_learn_also_on_ties(table):
    truth, scores = table
    rows = truth.any(axis=1)
    expected = oracle.average_precision_score(truth[rows], scores[rows], average="samples")
    assert metrics.mean_average_precision(sparse.csr_array(truth), scores) == pytest.approx(
        expected
    )
    expected = oracle.average_precision_score(truth, scores, average="micro")
    assert metrics.micro_average_precision(truth, scores) == pytest.approx(expected)


@given(tables())
def test_set_metrics_agree_with_scikit_learn(table):
    truth, chosen = table[0], table[1] % 1 > 0
    present = np.flatnonzero((truth | chosen).any(axis=0))
    assert metrics.micro_f1(truth, chosen) == pytest.approx(
        oracle.f1_score(truth, chosen, average="micro")
    )
    expected = oracle.f1_score(truth, chosen, average="macro", labels=present, zero_division=0)
    assert metrics.macro_f1(truth, chosen) == pytest.approx(expected)
    assert metrics.exact_match(truth, chosen) == pytest.approx(oracle.accuracy_score(truth, chosen))


@given(tables())
def test_graph_metrics_follow_their_definitions(table):
    truth, scores = table
    chosen = scores % 1 > 0

    def raised(matrix):
        return np.stack([matrix[:, below].max(axis=1) for below in DESCENDANTS], axis=1)

    rises = [scores[:, a] > scores[:, b] for a, b in [(0, 1), (1, 2), (0, 3), (4, 2)]]
    assert metrics.hierarchy_violation(scores, GRAPH) == pytest.approx(np.mean(rises))
    clashes = [chosen[:, a] & chosen[:, b] for a, b in [(1, 4), (2, 5)]]
    assert metrics.exclusion_violation(chosen, GRAPH) == pytest.approx(np.mean(clashes))
    assert metrics.constrained_mean_average_precision(truth, scores, GRAPH, ["f"]) == pytest.approx(
        metrics.mean_average_precision(truth[:, :5], raised(scores)[:, :5])
    )
    expected = oracle.f1_score(raised(truth), raised(chosen), average="micro")
    assert metrics.hierarchical_f1(truth, chosen, GRAPH) == pytest.approx(expected)


def test_no_labels_at_all_leave_map_undefined():
    assert np.isnan(metrics.mean_average_precision([[0, 0]], [[0.1, 0.2]]))


@pytest.mark.parametrize(
    ("truth", "other", "message"),
    [
        ([[1, 0]], [[1, 0, 0]], "shape"),
        ([[1, 0]], [[0.3, 0.6]], "0 or 1"),
        ([[1]], [[np.nan]], "NaN"),
    ],
)
def test_bad_input_is_refused(truth, other, message):
    with pytest.raises(HexlearnError, match=message):
        metrics.micro_f1(truth, other)
