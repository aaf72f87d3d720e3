"""The membership, insideness and disjointness terms."""

from typing import NamedTuple

import torch
from torch import Tensor

from hexlearn.geometry import balls, halfspaces
from hexlearn.geometry.halfspaces import MAX_COSINE


class RowWeights(NamedTuple):
    """The weight of each row, [batch, 1], of each row in each namespace, or of each cell.

    Attributes:
        namespaces: [namespaces, labels], with a 1 for each label's column of ``values``.
    """

    values: Tensor
    namespaces: Tensor | None = None

    def of(self, labels: slice) -> Tensor:
        """Return weights that broadcast to [batch, those labels]."""
        if self.namespaces is None:
            return self.values if self.values.shape[1] == 1 else self.values[:, labels]
        return self.values @ self.namespaces[:, labels]  # quicker than gathering the columns


def membership_loss(logits: Tensor, targets: Tensor, weights: Tensor, objective: str) -> Tensor:
    """Return the sum over [..., batch, labels] of cross-entropy, or of equations 5 and 6.

    ``weights`` is [batch, 1] or [batch, labels].
    """
    shortfall = (1 - 2 * targets) * logits
    penalty = torch.relu if objective == "hinge" else torch.nn.functional.softplus
    return (penalty(shortfall) * weights).sum()


def cap_margins(directions: Tensor, offsets: Tensor, implications: int) -> Tensor:
    """Return the angle that each pair of half-spaces has to spare; negative if it is broken.

    Args:
        directions: [2, pairs, dim].
        offsets: [2, pairs].
        implications: How many pairs, from the start, should nest. The rest should be disjoint.
    """
    between = torch.acos(halfspaces.cosines(directions).clamp(-MAX_COSINE, MAX_COSINE))
    first, second = halfspaces.cap_angles(offsets)
    beyond = between - second  # how far the first direction lies outside the second cap
    return torch.cat([-beyond[:implications], beyond[implications:]]) - first


def ball_margins(directions: Tensor, offsets: Tensor, implications: int) -> Tensor:
    """As :func:`cap_margins`, by the HMI paper's equations 3 and 4 on enclosing balls."""
    centres, radii = balls.enclosing_balls(directions, offsets)
    nested = map(balls.Balls, centres[:, :implications], radii[:, :implications])
    disjoint = map(balls.Balls, centres[:, implications:], radii[:, implications:])
    return torch.cat([balls.inside_margins(*nested), balls.disjoint_margins(*disjoint)])
