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


def translate(points: Tensor, by: Tensor) -> Tensor:
    """Return the Möbius sum ``by ⊕ p`` of a ball point and hyperboloid points, on the hyperboloid.

    Done there as a Lorentz boost, it keeps its precision where float32 ball points run out of it.
    """
    shift, space, time = from_poincare(by), points[..., :-1], points[..., -1:]
    along = (space * shift[..., :-1]).sum(-1, keepdim=True)
    return lift(space + shift[..., :-1] * (along / (1 + shift[..., -1:]) + time))
