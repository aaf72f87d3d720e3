import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from torch.testing import assert_close

from hexlearn.geometry import halfspaces, points
from hexlearn.nn import losses
from hexlearn.nn.encoders import MobiusEncoder, Noise, Perceptron
from hexlearn.nn.fused import FusedCrossEntropy
from hexlearn.nn.gnn import BEFORE_TRAINING, LabelGnn, Neighbourhoods
from hexlearn.nn.layers import dropout
from hexlearn.nn.losses import RowWeights
from hexlearn.nn.network import as_tensor, signed_scores
from hexlearn.nn.text import RowTable

seeds = st.integers(0, 10_000)


@given(seeds)
def test_the_fused_gradients_are_autograds(seed):
    torch.manual_seed(seed)
    given = [
        points.lift(torch.randn(2, 5, 4)),
        torch.randn(7, 4),
        torch.randn(7),
        torch.tensor(3.0),
    ]
    given = [tensor.double().requires_grad_() for tensor in given]
    targets, weights = torch.rand(5, 7).round().double(), torch.rand(5, 1).double()
    logits = torch.asinh(given[0] @ halfspaces.normals(*given[1:3]).T) * given[3]
    loss = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, targets.expand_as(logits), weights, reduction="sum"
    )
    assert_close(losses.membership_loss(logits, targets, weights, "cross-entropy"), loss)
    by_directions = torch.empty_like(given[1])
    fused = FusedCrossEntropy()(*given, targets, RowWeights(weights), by_directions)
    ours = (fused.points, by_directions, fused.offsets, fused.temperature)
    assert_close(ours, torch.autograd.grad(loss, given), rtol=1e-4, atol=1e-4)


def test_bfloat16_products_give_nearly_the_same_gradients():
    torch.manual_seed(0)
    given = points.lift(torch.randn(2, 30, 16) / 4), torch.randn(40, 16), torch.rand(40)
    rest = torch.tensor(3.0), torch.rand(30, 40).round(), RowWeights(torch.ones(30, 1))
    tables = torch.empty(2, 40, 16)
    exact, rough = (FusedCrossEntropy(bool(n))(*given, *rest, tables[n]) for n in (0, 1))
    for one, other in zip((*exact, tables[0]), (*rough, tables[1]), strict=True):
        assert 0 < (one - other).norm() < 0.02 * one.norm()


def test_the_hinge_is_equations_5_and_6():
    scores, targets = torch.tensor([[0.5, -0.25, 2.0, -1.0]]), torch.tensor([[1.0, 1, 0, 0]])
    assert losses.membership_loss(scores, targets, torch.ones(1, 1), "hinge") == 0.25 + 2.0


@pytest.mark.parametrize("score", ["distance", "ball"])
@given(seed=seeds)
def test_zero_constraint_loss_gives_consistent_predictions(score, seed):
    torch.manual_seed(seed)
    directions, offsets = torch.randn(2, 300, 2).double(), torch.randn(2, 300).double()
    margins = losses.cap_margins
    if score == "ball":
        offsets, margins = offsets.abs(), losses.ball_margins
    instances = points.lift(torch.randn(200, 2).double() * torch.randn(200, 1).mul(2).exp())
    first, second = (
        signed_scores(score, instances, *end) for end in zip(directions, offsets, strict=True)
    )
    nested, apart = (margins(directions, offsets, count) >= 1e-3 for count in (300, 0))
    assert nested.any()
    assert apart.any()
    assert (first <= second)[:, nested].all()
    assert not ((first > 0) & (second > 0))[:, apart].any()


def test_the_moebius_encoder_is_the_papers_layer():
    torch.manual_seed(0)
    encoder = MobiusEncoder(9, 3, 0.6).double().eval()
    encoder.shift.data += 0.2
    inputs = torch.randn(4, 9).double()

    def radial(function, vectors):
        length = vectors.norm(dim=1, keepdim=True)
        return function(length) * vectors / length

    x, b = radial(torch.tanh, inputs / 3), encoder.shift.data
    product = x @ encoder.weight.T
    length = x.norm(dim=1, keepdim=True)
    x = radial(lambda n: torch.tanh(n / length * torch.atanh(length)), product)
    dot, xx, bb = (x * b).sum(1, keepdim=True), x.square().sum(1, keepdim=True), b.square().sum()
    x = ((1 + 2 * dot + bb) * x + (1 - xx) * b) / (1 + 2 * dot + xx * bb)
    expected = radial(torch.tanh, torch.tanh(radial(torch.atanh, x)))
    assert_close(points.to_poincare(encoder(inputs))[0], expected, atol=1e-6, rtol=0)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = dropout(torch.ones(301, 333), 0.3, True)
    assert (kept == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)


def test_sparse_and_dense_inputs_give_the_same_outputs():
    matrix = sparse.random_array((6, 20), density=0.2, format="csr", rng=0)
    perceptron = Perceptron([20, 8, 4], 2, Noise(0.1, 0.1, 0.1), skip=True).eval()
    cpu = torch.device("cpu")
    assert_close(perceptron(as_tensor(matrix, cpu)), perceptron(as_tensor(matrix.toarray(), cpu)))


def test_the_gnn_adds_its_neighbours_mean_to_a_labels_own_text():
    texts, neighbours = torch.eye(4), torch.tensor([[[1, 2]], [[2, -1]], [[-1, -1]], [[-1, -1]]])
    labels = Neighbourhoods(neighbours, torch.zeros(4, 1, 2, 3), torch.zeros(4, 4), texts)
    expected = texts.clone()
    expected[0, 1:3], expected[1, 2] = 0.1, 0.2
    found = LabelGnn(BEFORE_TRAINING)(labels, texts, torch.zeros(4))
    assert_close(found, halfspaces.unit(expected))


def test_a_row_table_moves_the_rows_in_use_down_their_gradient():
    table = RowTable(torch.ones(4, 2), rate=0.5)
    bags = sparse.csr_array(np.float32([[2, 0, 0, 1], [1, 0, 0, 0]]))
    sums = table.sums(bags)
    assert sums.tolist() == [[3, 3], [1, 1]]
    (sums * torch.tensor([3.0, -4.0])).sum().backward()
    table.step()
    assert_close(table.table, torch.tensor([[0.7, 1.4], [1, 1], [1, 1], [0.7, 1.4]]))
