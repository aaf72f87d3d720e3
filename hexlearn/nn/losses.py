"""The membership, insideness and disjointness terms."""

from typing import NamedTuple

import torch
from torch import Tensor

from hexlearn.geometry import balls, halfspaces
from hexlearn.geometry.halfspaces import MAX_COSINE


class RowWeights(NamedTuple):
    """The weight of each row, [batch, 1], of each row in each namespace, or of each cell.

    Attributes:
        namespaces: Each label's column of ``values``, if there are several.
    """

    values: Tensor
    namespaces: Tensor | None = None

    def of(self, labels: slice) -> Tensor:
        """Return weights that broadcast to [batch, those labels]."""
        if self.namespaces is None:
            return self.values if self.values.shape[1] == 1 else self.values[:, labels]
        return self.values.index_select(1, self.namespaces[labels])


def membership_loss(logits: Tensor, targets: Tensor, weights: Tensor, objective: str) -> Tensor:
    """Return the sum over [..., batch, labels] of cross-entropy, or of equations 5 and 6.

    ``weights`` is [batch, 1] or [batch, labels].
    """
    shortfall = (1 - 2 * targets) * logits
    penalty = torch.relu if objective == "hinge" else torch.nn.functional.softplus
    return (penalty(shortfall) * weights).sum()


def cap_violations(directions: Tensor, offsets: Tensor, implications: int, margin: float) -> Tensor:
    """Return by what angle each pair of half-spaces falls short of its constraint.

    Args:
        directions: [2, pairs, dim].
        offsets: [2, pairs].
        implications: How many pairs, from the start, should nest. The rest should be disjoint.
    """
    between = torch.acos(halfspaces.cosines(directions).clamp(-MAX_COSINE, MAX_COSINE))
    inside = halfspaces.inside_margins(between[:implications], *offsets[:, :implications])
    apart = halfspaces.disjoint_margins(between[implications:], *offsets[:, implications:])
    return torch.relu(margin - torch.cat([inside, apart]))


def ball_violations(
    directions: Tensor, offsets: Tensor, implications: int, margin: float
) -> Tensor:
    """As :func:`cap_violations`, by the HMI paper's equations 3 and 4 on enclosing balls."""
    centres, radii = balls.enclosing_balls(directions, offsets)
    nested = map(balls.Balls, centres[:, :implications], radii[:, :implications])
    disjoint = map(balls.Balls, centres[:, implications:], radii[:, implications:])
    margins = torch.cat([balls.inside_margins(*nested), balls.disjoint_margins(*disjoint)])
    return torch.relu(margin - margins)
