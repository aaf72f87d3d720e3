import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch import nn

from hexlearn import HexGraph, HexlearnError, metrics
from hexlearn.nn import HexHead, HexLoss
from synthetic import clusters, graphs, tree

GRAPH = tree()


def rows(seed=0):
    data = clusters(GRAPH, seed=seed)
    features = torch.tensor(data.features.numeric, dtype=torch.float32)
    return features, torch.from_numpy(GRAPH.close(data.labels.true).toarray())


def trained(**options):
    torch.manual_seed(0)
    features, targets = rows()
    head = HexHead(GRAPH, 32, dim=16, targets=targets)
    model, loss = nn.Sequential(nn.Linear(6, 32), nn.GELU(), head), HexLoss(head, **options)
    optimiser = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(150):
        optimiser.zero_grad()
        loss(model(features), targets).backward()
        optimiser.step()
    return model, head


def test_an_own_encoder_learns_and_the_constraint_loss_orders_the_raw_scores():
    features, targets = rows(seed=1)
    anywhere = 10 * torch.randn(500, 6, generator=torch.Generator().manual_seed(0))
    violations = []
    for weight in (0, 1):
        model, head = trained(constraint_weight=weight)
        assert metrics.micro_f1(targets, head.predict(model(features))) > 0.95
        violations.append(metrics.hierarchy_violation(model(anywhere).detach(), GRAPH))
    assert violations[1] < min(0.01, violations[0] / 2)


@given(graphs(), st.integers(0, 99))
def test_any_logits_give_consistent_scores_and_sets(graph, seed):
    head = HexHead(graph, 4, dim=2)
    logits = 3 * torch.randn(2, 5, len(graph.labels), generator=torch.Generator().manual_seed(seed))
    scores, chosen = head.scores(logits), head.predict(logits)
    for child, parent in graph.asserted_implications.pairs:
        assert (scores[..., child] <= scores[..., parent]).all()
        assert (chosen[..., child] <= chosen[..., parent]).all()
    for first, second in graph.asserted_exclusions.pairs:
        assert not (chosen[..., first] & chosen[..., second]).any()


@pytest.mark.parametrize("form", [np.array, torch.tensor, sparse.csr_array])
def test_a_contradicted_exclusion_is_dropped_and_stays_so_in_the_state(form):
    graph, both = HexGraph.from_edges(exclusions=[("a", "b")]), torch.tensor([[2.0, 1.0]])
    head, rebuilt = HexHead(graph, 4, targets=form([[1, 1], [1, 0]])), HexHead(graph, 4)
    assert rebuilt.predict(both).tolist() == [[True, False]]
    rebuilt.load_state_dict(head.state_dict())
    assert head.predict(both).tolist() == rebuilt.predict(both).tolist() == [[True, True]]


def test_every_parameter_gets_a_float32_gradient_under_autocast():
    features, targets = rows()
    head = copy.deepcopy(HexHead(GRAPH, 6))
    loss = HexLoss(head)
    with torch.autocast("cpu", torch.bfloat16):
        logits = head(features.bfloat16())
        loss(logits, targets).backward()
    assert logits.dtype == torch.float32
    assert not list(loss.parameters())
    assert all(each.grad.isfinite().all() and each.grad.any() for each in head.parameters())


def test_a_graph_without_edges_leaves_plain_cross_entropy():
    head, logits = HexHead(HexGraph.from_edges(labels="abc"), 4), torch.randn(5, 3)
    expected = nn.functional.binary_cross_entropy_with_logits(logits, torch.ones(5, 3)) * 3
    torch.testing.assert_close(HexLoss(head)(logits, torch.ones(5, 3)), expected)


def test_mistakes_are_named():
    head = HexHead(HexGraph.from_edges([("cat", "pet")]), 4)
    logits = head(torch.randn(1, 4))
    with pytest.raises(HexlearnError, match="build_hex"):
        HexHead("go.obo", 4)
    with pytest.raises(HexlearnError, match=r"HexLoss\(head\)"):
        HexLoss(head.graph)
    with pytest.raises(HexlearnError, match="binarize"):
        HexLoss(head)(logits, torch.tensor([1]))
    with pytest.raises(HexlearnError, match="has 2 labels"):
        head.predict(torch.zeros(1, 3))
    with pytest.warns(UserWarning, match="without its parent"):
        HexLoss(head)(logits, torch.tensor([[1, 0]]))


def test_an_unknown_target_has_no_loss_and_a_weight_scales_its_row():
    loss = HexLoss(HexHead(HexGraph.from_edges(labels="abc"), 4))
    logits = torch.tensor([[0.5, -1.0, 2.0], [1.0, 3.0, -2.0]], requires_grad=True)
    value = loss(logits, np.array([[1, np.nan, 0], [np.nan, np.nan, 1]]), np.array([1, 3]))
    expected = nn.functional.softplus(torch.tensor([-0.5, 2.0, 2.0])) @ torch.tensor([1.0, 1, 3])
    torch.testing.assert_close(value, expected / 2)
    value.backward()
    assert (logits.grad != 0).tolist() == [[True, False, True], [False, False, True]]


def test_an_unknown_target_contradicts_no_exclusion():
    graph = HexGraph.from_edges(exclusions=[("a", "b")])
    head = HexHead(graph, 4, targets=torch.tensor([[1, torch.nan], [0, 1]]))
    assert head.predict(torch.tensor([[2.0, 1.0]])).tolist() == [[True, False]]


@pytest.mark.parametrize("wrong", [-1, 2, np.inf])
def test_a_target_outside_0_to_1_is_refused_at_any_call(wrong):
    graph = HexGraph.from_edges(labels="ab")
    loss = HexLoss(HexHead(graph, 4))
    loss(torch.zeros(1, 2), torch.ones(1, 2))
    with pytest.raises(HexlearnError, match=r"at \[0, 1\].*NaN for unknown"):
        loss(torch.zeros(1, 2), torch.tensor([[0, wrong]]))
    with pytest.raises(HexlearnError, match="NaN for unknown"):
        HexHead(graph, 4, targets=np.array([[0, wrong]]))


def test_the_loss_is_still_in_eval_and_takes_a_saved_state():
    graph = HexGraph.from_edges([(f"leaf{number}", "top") for number in range(300)])
    head, targets, logits = HexHead(graph, 4, dim=4), torch.ones(1, 301), torch.zeros(1, 301)
    head.labels.offsets.data[graph.index["top"]] = 2
    loss, other = HexLoss(head), HexLoss(head).eval()
    assert loss(logits, targets) != loss(logits, targets)
    assert loss.eval()(logits, targets) == loss(logits, targets) == other(logits, targets)
    other.load_state_dict({"ease": torch.zeros(3)})
    other.load_state_dict({})
