"""Points of hyperbolic space, in the Poincaré ball and on the hyperboloid.

A hyperboloid point is ``(v, sqrt(1 + |v|²))``, with its time coordinate last.
"""

import torch
from torch import Tensor


def lift(space: Tensor) -> Tensor:
    """Return the hyperboloid points [..., dim + 1] with these space coordinates [..., dim]."""
    time = (1 + space.square().sum(-1, keepdim=True)).sqrt()
    return torch.cat([space, time], -1)


def from_poincare(points: Tensor) -> Tensor:
    """Map ball points [..., dim] to the hyperboloid: ``v = 2p / (1 - |p|²)``."""
    return lift(2 * points / (1 - points.square().sum(-1, keepdim=True)))


def to_poincare(points: Tensor) -> Tensor:
    """Map hyperboloid points [..., dim + 1] to the ball: ``p = v / (1 + time)``."""
    return points[..., :-1] / (1 + points[..., -1:])


def lift_and_shift(space: Tensor, by: Tensor) -> Tensor:
    """Return the Möbius sum ``by ⊕ lift(space)``, on the hyperboloid. ``by`` is a ball point.

    Done there as a Lorentz boost, it keeps its precision where float32 ball points run out of it.
    """
    shift, shift_time = from_poincare(by).split([by.shape[-1], 1], -1)
    time = (1 + torch.linalg.vector_norm(space, dim=-1, keepdim=True).square()).sqrt()
    along = torch.linalg.vecdot(space, shift).unsqueeze(-1)
    moved = torch.addcmul(space, shift, along / (1 + shift_time) + time)
    return torch.cat([moved, along + shift_time * time], -1)
