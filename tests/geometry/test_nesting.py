import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from hexlearn import HexGraph
from hexlearn.geometry.halfspaces import cap_angles, unit
from hexlearn.geometry.nesting import Nesting, fit_inside, inherit
from hexlearn.geometry.points import lift
from hexlearn.nn.network import LabelGeometry
from synthetic import graphs

SEEDS = st.integers(0, 1_000)


def random_balls(graph, seed, dim, dtype=torch.float32):
    generator, size = torch.Generator().manual_seed(seed), len(graph.labels)
    return (
        torch.randn(size, dim, generator=generator, dtype=dtype),
        2 * torch.randn(size, generator=generator, dtype=dtype),
    )


def assert_nested(balls, pairs):
    geometry = LabelGeometry(*balls, 4.0, "distance")
    assert (geometry.margins(pairs)[0] >= 0).all()
    space = torch.randn(200, balls[0].shape[1], generator=torch.Generator().manual_seed(0))
    logits = geometry.logits(lift(3 * space)).numpy()
    assert (logits[:, pairs[:, 0]] <= logits[:, pairs[:, 1]]).all()


@settings(max_examples=20)
@given(graphs(), SEEDS)
def test_growth_and_its_gradient_are_those_of_the_plain_recursion(graph, seed):
    pairs = graph.asserted_implications.pairs
    directions, offsets = random_balls(graph, seed, 4, torch.float64)
    given = [(directions + 6).requires_grad_(), (offsets.abs() + 0.5).requires_grad_()]

    def cap(label):
        children = pairs[pairs[:, 1] == label, 0]
        angles = torch.cosine_similarity(given[0][children], given[0][label][None]).acos()
        needs = [cap(child) + angle + 1e-3 for child, angle in zip(children, angles, strict=True)]
        return torch.stack([given[1][label].tanh().acos(), *needs]).max()

    expected = torch.stack([cap(label) for label in range(len(offsets))])
    found = cap_angles(Nesting(pairs, len(offsets))(*given)[0])
    assert_close(found, expected)
    gradients = (
        torch.autograd.grad(caps @ offsets, given, materialize_grads=True)
        for caps in (found, expected)
    )
    assert_close(*gradients)


@settings(max_examples=20)
@given(graphs(), SEEDS, st.sampled_from([2, 16]))
def test_any_balls_are_made_to_nest_exactly(graph, seed, dim):
    pairs = graph.asserted_implications.pairs
    assert_nested(Nesting(pairs, len(graph.labels)).exact(*random_balls(graph, seed, dim)), pairs)


def test_a_chain_too_long_for_the_usual_margin_nests():
    graph = HexGraph.from_edges([(f"n{i + 1}", f"n{i}") for i in range(600)])
    pairs, (directions, offsets) = graph.asserted_implications.pairs, random_balls(graph, 0, 4)
    balls = Nesting(pairs, 601).exact(inherit(directions, pairs, 0.3), offsets)
    assert (LabelGeometry(*balls, 1.0, "distance").margins(pairs)[0] >= 0).all()


@settings(max_examples=15)
@given(graphs(), SEEDS)
def test_fitting_inside_keeps_the_nesting_and_the_other_labels(graph, seed):
    pairs, size = graph.asserted_implications.pairs, len(graph.labels)
    balls = Nesting(pairs, size).exact(*random_balls(graph, seed, 4))
    wanted, movable = random_balls(graph, seed + 1, 4), np.arange(size) % 2 == seed % 2
    moved = fit_inside(balls, wanted, pairs, movable)
    assert_nested(moved, pairs)
    assert all(new[~movable].equal(old[~movable]) for new, old in zip(moved, balls, strict=True))
    alone = movable & ~np.isin(np.arange(size), pairs)
    assert_close(moved[0][alone], unit(wanted[0])[alone])
