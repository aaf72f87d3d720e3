"""The disk tells the truth."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path

from hexlearn.geometry.halfspaces import unit
from hexlearn.geometry.points import from_poincare
from hexlearn.nn.network import LabelGeometry
from hexlearn.report.disk import disk_figure
from hexlearn.report.figures import styled
from hexlearn.report.layout import BallRelations, arrange, circular_layout
from hexlearn.report.picture import choose_labels, picture_of
from synthetic import graphs

seeds = st.integers(0, 10_000)


def in_two_dimensions(model, seed):
    torch.manual_seed(seed)
    size = len(model.graph.labels)
    offsets = 1.5 * torch.randn(size) * (torch.arange(size) > 0)
    geometry = LabelGeometry(unit(torch.randn(size, 2)), offsets, 1.0, "distance")
    return replace(model, network=replace(model.network, geometry=geometry))


@pytest.mark.parametrize("seed", range(2))
def test_the_exact_picture_tints_the_points_that_the_model_scores_inside(model, seed):
    model = in_two_dimensions(model, seed)
    picture = picture_of(model)
    assert picture.exact and len(picture.terms) == 24
    points = unit(torch.randn(500, 2)) * 0.97 * torch.rand(500, 1).sqrt()
    depths = model.network.geometry.logits(from_poincare(points)).numpy()
    with styled():
        patches = {patch.get_gid(): patch for patch in disk_figure(picture).axes[0].patches}
    for place, term in enumerate(picture.terms):
        depth = depths[:, model.graph.index[term.id]]
        tinted = Path(patches[f"ball-{place}"].get_xy()).contains_points(points.numpy())
        assert (tinted == (depth > 0))[np.abs(depth) > 0.02].all()


def test_no_two_names_collide_even_where_all_labels_do(model):
    picture = picture_of(in_two_dimensions(model, 0))
    terms = [
        term._replace(name=f"a long name that wraps twice {term.id}") for term in picture.terms
    ]
    piled = replace(picture.shapes, centres=picture.shapes.centres / 100)
    with styled():
        figure = disk_figure(replace(picture, terms=tuple(terms), shapes=piled))
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = [text.get_window_extent(renderer) for text in figure.axes[0].texts]
    assert len(boxes) == 25
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@settings(max_examples=25)
@given(seeds)
def test_a_projection_keeps_a_tree_of_balls_whole(seed):
    random, size = np.random.default_rng(seed), 12
    direct = np.zeros((size, size), bool)
    direct[np.arange(2, size), random.integers(np.arange(2, size))] = True
    above = np.linalg.matrix_power(direct | np.eye(size, dtype=bool), size)
    true = BallRelations(above & ~np.eye(size, dtype=bool), ~above & ~above.T)
    stated = BallRelations(direct, true.apart & (direct @ direct.T))
    drawn = BallRelations.of_arcs(*arrange(true, stated, true))
    assert (drawn.inside == true.inside).all() and (drawn.apart == true.apart).all()


def test_a_projection_does_not_mend_a_broken_edge():
    none, edge = np.zeros((2, 2), bool), np.array([[0, 1], [0, 0]], bool)
    for stated in (BallRelations(edge, none), BallRelations(none, edge | edge.T)):
        drawn = BallRelations.of_arcs(*arrange(BallRelations(none, none), stated, stated))
        assert not drawn.inside.any() and not drawn.apart.any()


@given(seeds)
def test_families_stay_together_round_the_rim(seed):
    random = np.random.default_rng(seed)
    families = random.permutation(np.arange(20) % 5)
    directions = np.eye(64)[families] + 0.02 * random.normal(size=(20, 64))
    in_turn = families[np.argsort(circular_layout(directions))]
    assert (in_turn != np.roll(in_turn, 1)).sum() == 5


@given(graphs(), st.sampled_from([None, *"abc"]), st.integers(1, 8))
def test_a_branch_is_connected_and_fills_its_room(graph, root, room):
    labels, top, size = choose_labels(graph, None, root, room)
    assert len(set(labels)) == len(labels) == min(room, size)
    assert root is None or top == graph.index[root]
    for place, label in enumerate(labels):
        parents = {b for a, b in graph.minimal_implications.pairs.tolist() if a == label}
        assert parents & set(labels[:place]) or (label == top if top is not None else not parents)
