import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from hexlearn.geometry import balls, halfspaces, points
from hexlearn.nn.poincare import geoopt

BALL = geoopt.PoincareBall(c=torch.tensor(1.0, dtype=torch.float64))
seeds = st.integers(0, 10_000)


def scene(seed, dim=5, labels=12, positive=False):
    random = torch.Generator().manual_seed(seed)

    def draw(*shape):
        return torch.randn(*shape, generator=random, dtype=torch.float64)

    offsets = draw(labels)
    return (
        BALL.expmap0(draw(40, dim) * 0.6),
        draw(labels, dim),
        offsets.abs() + 0.01 if positive else offsets,
    )


@given(seeds)
def test_signed_distance_agrees_with_geoopt(seed):
    inner, directions, offsets = scene(seed)
    anchors = balls.anchors_of(directions, offsets)
    oracle = BALL.dist2plane(inner[:, None], anchors, halfspaces.unit(directions), signed=True)
    ours = halfspaces.signed_distances(points.from_poincare(inner), directions, offsets)
    assert_close(ours, oracle, atol=1e-6, rtol=1e-6)


@given(seeds)
def test_float32_stays_right_far_from_the_plane(seed):
    inner, directions, offsets = scene(seed)
    far = points.lift(inner * 3_000)
    exact = torch.asinh(far @ halfspaces.normals(directions, offsets).T)
    rough = halfspaces.signed_distances(far.float(), directions.float(), offsets.float())
    assert_close(rough[exact.abs() > 3].double(), exact[exact.abs() > 3], atol=1e-3, rtol=0)


@given(seeds)
def test_translation_is_moebius_addition(seed):
    inner, directions, _ = scene(seed)
    shift = BALL.expmap0(directions[0] / 3)
    moved = points.lift_and_shift(points.from_poincare(inner)[:, :-1], shift)
    assert_close(points.to_poincare(moved), BALL.mobius_add(shift, inner), atol=1e-6, rtol=0)


@given(seeds)
def test_the_enclosing_ball_is_the_corrected_equation_2(seed):
    _, directions, offsets = scene(seed, positive=True)
    anchors = balls.anchors_of(directions, offsets)
    length = anchors.norm(dim=1)
    centres, radii = balls.enclosing_balls(directions, offsets)
    assert_close(centres, anchors * ((1 + length**2) / (2 * length**2))[:, None])
    assert_close(radii, (1 - length**2) / (2 * length))
    assert_close((centres - anchors).norm(dim=1), radii)
    assert_close(centres.square().sum(1), 1 + radii**2)
    assert_close(balls.offsets_of(anchors), offsets)
    assert_close(halfspaces.cap_angles(offsets).tan(), radii)


@given(seeds)
def test_the_ball_score_is_the_papers_and_has_the_sign_of_the_distance(seed):
    inner, directions, offsets = scene(seed, positive=True)
    enclosing = balls.enclosing_balls(directions, offsets)
    scores = balls.membership(inner, enclosing)
    assert_close(scores, enclosing.radii - (inner[:, None] - enclosing.centres).norm(dim=2))
    distances = halfspaces.signed_distances(points.from_poincare(inner), directions, offsets)
    assert torch.equal(scores > 0, distances > 0)


@given(seeds)
def test_caps_nest_and_part_exactly_when_the_balls_do(seed):
    _, directions, offsets = scene(seed, dim=2, labels=200, positive=True)
    one, other = (
        balls.enclosing_balls(directions[s], offsets[s]) for s in (slice(100), slice(100, None))
    )
    given = (halfspaces.angles(directions[:100], directions[100:]), offsets[:100], offsets[100:])
    assert torch.equal(halfspaces.inside_margins(*given) > 0, balls.inside_margins(one, other) > 0)
    assert torch.equal(
        halfspaces.disjoint_margins(*given) > 0, balls.disjoint_margins(one, other) > 0
    )


def test_angles_are_exact_for_nearly_equal_directions():
    first, second = torch.tensor([[1.0, 0.0], [1.0, 1e-9]], dtype=torch.float64)
    assert halfspaces.angles(first, second).item() == pytest.approx(1e-9, rel=1e-4)


def test_written_out_gradients_agree_with_finite_differences():
    _, directions, _ = scene(0)
    assert torch.autograd.gradcheck(halfspaces.cosines, directions.view(2, 6, 5).requires_grad_())
    assert torch.autograd.gradcheck(halfspaces.asinh, (directions * 4).requires_grad_())
