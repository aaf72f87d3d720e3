"""The HMI paper's view of a label: the Euclidean ball that encloses its hyperplane.

The hyperplane is given by its ``anchor``, the point ``c`` of it that is nearest the origin.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from hexlearn.geometry.halfspaces import unit

_TINY = 1e-12


class Balls(NamedTuple):
    """Euclidean balls: centres [labels, dim] and radii [labels]."""

    centres: Tensor
    radii: Tensor


def offsets_of(anchors: Tensor) -> Tensor:
    """Return ``a = 2 artanh |c|``. The anchor itself serves as the direction."""
    return 2 * torch.atanh(anchors.norm(dim=-1))


def anchors_of(directions: Tensor, offsets: Tensor) -> Tensor:
    """Return ``c = tanh(a / 2) u``."""
    return unit(directions) * torch.tanh(offsets / 2).unsqueeze(-1)


def enclosing_balls(directions: Tensor, offsets: Tensor) -> Balls:
    """Return the balls with centre ``u / tanh a`` and radius ``1 / |sinh a|``.

    In terms of the anchor these are ``c (1 + |c|²) / (2 |c|²)`` and ``(1 - |c|²) / (2 |c|)``; the
    paper's equation 2 misprints the centre. For ``a < 0`` the label is the outside of its ball.
    """
    return Balls(unit(directions) / offsets.tanh().unsqueeze(-1), offsets.sinh().abs().reciprocal())


def membership(points: Tensor, balls: Balls) -> Tensor:
    """Return ``r - |o - p|`` for Poincaré points, as [..., labels]: positive inside a ball.

    With ``|o|² = 1 + r²`` this is one matrix product, and nothing large is subtracted.
    """
    excess = 1 + points.square().sum(-1, keepdim=True) - 2 * points @ balls.centres.T
    distances = (balls.radii.square() + excess).clamp_min(_TINY).sqrt()
    return -excess / (balls.radii + distances)


def inside_margins(inner: Balls, outer: Balls) -> Tensor:
    """Return ``r_outer - r_inner - |o_inner - o_outer|``: the negative of equation 3's argument."""
    return outer.radii - inner.radii - (inner.centres - outer.centres).norm(dim=-1)


def disjoint_margins(first: Balls, second: Balls) -> Tensor:
    """Return ``|o_first - o_second| - r_first - r_second``: the negative of equation 4's."""
    return (first.centres - second.centres).norm(dim=-1) - first.radii - second.radii
