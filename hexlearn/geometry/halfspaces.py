"""A label as a half-space: a direction ``u`` and a signed offset ``a`` from the origin.

Seen from the origin, it covers the cap of the boundary sphere within the angle
``t = acos(tanh a)`` of ``u``. Containment and disjointness of half-spaces are those of the caps.
Directions need not have unit length.
"""

from typing import Any

import torch
from torch import Tensor

MAX_OFFSET = 8.0
"""Beyond this a cap is narrower than float32 can aim a direction."""

MAX_COSINE = 1 - 1e-6
"""Beyond this the gradient of a float32 ``acos`` is noise."""

_TINY = 1e-12


def unit(directions: Tensor) -> Tensor:
    """Scale each direction to length 1."""
    return directions * (directions.square().sum(-1, keepdim=True) + _TINY**2).rsqrt()


def normals(directions: Tensor, offsets: Tensor) -> Tensor:
    """Return the rows ``(cosh(a) u, -sinh(a))``, of shape [labels, dim + 1].

    A row's dot product with a hyperboloid point is the sinh of the point's signed distance.
    """
    offsets = offsets.unsqueeze(-1)
    return torch.cat([unit(directions) * offsets.cosh(), -offsets.sinh()], -1)


def signed_distances(points: Tensor, directions: Tensor, offsets: Tensor) -> Tensor:
    """Return how deep each hyperboloid point lies in each half-space, as [..., labels]."""
    return asinh(points @ normals(directions, offsets).T)


def cap_angles(offsets: Tensor) -> Tensor:
    """Return ``acos(tanh a)``, in a form that stays exact for small caps."""
    return 2 * torch.atan(torch.exp(-offsets))


def cap_offsets(caps: Tensor) -> Tensor:
    """Undo :func:`cap_angles`."""
    return -torch.log(torch.tan(caps / 2))


def angles(first: Tensor, second: Tensor) -> Tensor:
    """Return the angle between paired directions, exact also near 0 and π."""
    first, second = unit(first), unit(second)
    apart = ((first - second).square().sum(-1) + _TINY**2).sqrt()
    along = ((first + second).square().sum(-1) + _TINY**2).sqrt()
    return 2 * torch.atan2(apart, along)


def cosines(ends: Tensor) -> Tensor:
    """Return the cosine between the two directions of each pair in [2, pairs, dim]."""
    return _Cosines.apply(ends)


def inside_margins(between: Tensor, inner_offsets: Tensor, outer_offsets: Tensor) -> Tensor:
    """Return the angle to spare if one half-space lies inside another; negative if it does not."""
    return cap_angles(outer_offsets) - cap_angles(inner_offsets) - between


def disjoint_margins(between: Tensor, first_offsets: Tensor, second_offsets: Tensor) -> Tensor:
    """Return the angle that separates two half-spaces; negative if they overlap."""
    return between - cap_angles(first_offsets) - cap_angles(second_offsets)


def asinh(values: Tensor) -> Tensor:
    """Return ``torch.asinh``, from operations that are vectorised on the CPU as that one is not."""
    return _Asinh.apply(values)


class _Asinh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        root = torch.addcmul(values.new_ones(()), values, values).sqrt_()
        ctx.save_for_backward(root)
        return values.abs().add_(root).log_().copysign_(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return gradient / ctx.saved_tensors[0]


class _Cosines(torch.autograd.Function):
    """Autograd would pass over the directions four times as often."""

    @staticmethod
    def forward(ctx: Any, ends: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(ends, dim=-1).clamp_min(_TINY)
        result = (ends[0] * ends[1]).sum(-1) / (lengths[0] * lengths[1])
        ctx.save_for_backward(ends, lengths, result)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        ends, lengths, result = ctx.saved_tensors
        across = (gradient / (lengths[0] * lengths[1])).unsqueeze(-1)
        by_ends = ends * (-gradient * result / lengths.square()).unsqueeze(-1)
        by_ends[0].addcmul_(ends[1], across)
        by_ends[1].addcmul_(ends[0], across)
        return by_ends
