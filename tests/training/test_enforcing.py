"""An assumed exclusion is enforced only where that costs the validation rows nothing."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score

from hexlearn import HexGraph
from hexlearn.constraints.planning import plan_for_instances
from hexlearn.graph.assumptions import with_sibling_exclusions
from hexlearn.settings import Settings
from hexlearn.training.enforcing import harmful_exclusions, without
from random_models import random_model

SIBLINGS = [(leaf, "top") for leaf in "abcd"]


def model_of(graph):
    leaves = [graph.index[leaf] for leaf in "abcd"]
    annotated = sparse.csr_array(np.eye(5, dtype=bool)[leaves * 40])
    return random_model(graph, annotated, threshold=0.5), annotated


@pytest.mark.parametrize("seed", range(12))
def test_what_stays_enforced_does_not_lower_the_f1(seed):
    model, annotated = model_of(with_sibling_exclusions(HexGraph.from_edges(SIBLINGS)))
    truth, random = model.ground_truth(annotated), np.random.default_rng(seed)
    true = truth.closed.toarray()
    # Right labels only just pass, and some wrong ones outscore them.
    scores = np.where(true, 0.6, random.random(true.shape) ** random.uniform(1, 30, 5))
    scores[:, model.graph.index["top"]] = 1
    scores = scores.astype(np.float32)
    dropped = harmful_exclusions(model, truth, np.split(scores, 4))

    def f1(pairs):
        return f1_score(
            true, without(model, pairs).consistency.choose(scores, 0.5), average="micro"
        )

    assert len(model.constraints.enforced) == 6 and len(dropped)
    assert f1(dropped) >= f1(model.constraints.enforced) - 1e-12
    assert f1(dropped) > f1(dropped[:0])


def test_a_helpful_or_declared_exclusion_stays():
    assumed = with_sibling_exclusions(HexGraph.from_edges(SIBLINGS))
    for graph, right, wrong in (
        (assumed, 0.9, 0.6),
        (HexGraph.from_edges(SIBLINGS, [("a", "b")]), 0.6, 0.9),
    ):
        model, annotated = model_of(graph)
        truth = model.ground_truth(annotated)
        scores = np.where(truth.closed.toarray(), right, wrong).astype(np.float32)
        assert len(model.constraints.enforced)
        assert not len(harmful_exclusions(model, truth, [scores]))


def test_a_mined_exclusion_must_hold_in_the_validation_rows_too():
    graph, settings = (
        HexGraph.from_edges([("a", "top"), ("b", "top")]),
        Settings(mine_exclusions=True),
    )
    a, b = (np.eye(3, dtype=bool)[graph.index[leaf]] for leaf in "ab")
    train, both = (
        sparse.csr_array(np.array([a, b] * 50)),
        sparse.csr_array(np.array([a, b] * 50 + [a | b])),
    )
    assert len(plan_for_instances(graph, train, settings)[0].enforced) == 1
    assert len(plan_for_instances(graph, train, settings, both)[0].enforced) == 0
