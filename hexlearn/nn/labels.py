"""Label embedders. Called with label positions, each returns their directions and offsets."""

import torch
from torch import Tensor, nn

from hexlearn.geometry.balls import anchors_of, offsets_of
from hexlearn.geometry.halfspaces import MAX_OFFSET, unit
from hexlearn.nn.poincare import geoopt, unit_ball

_MIN_ANCHOR_OFFSET = 0.1


class HalfSpaces(nn.Module):
    """A free direction and a signed offset for each label."""

    def __init__(self, directions: Tensor, offsets: Tensor) -> None:
        super().__init__()
        self.directions = nn.Parameter(unit(directions.detach()))
        self.offsets = nn.Parameter(offsets.detach().clone())

    def forward(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        offsets = self.offsets.index_select(0, labels).clamp(-MAX_OFFSET, MAX_OFFSET)
        return self.directions.index_select(0, labels), offsets


class Anchors(nn.Module):
    """The HMI paper's form: each hyperplane's nearest point to the origin, in the Poincaré ball."""

    def __init__(self, directions: Tensor, offsets: Tensor) -> None:
        super().__init__()
        self.ball = unit_ball()
        anchors = anchors_of(directions.detach(), offsets.detach().clamp_min(_MIN_ANCHOR_OFFSET))
        self.anchors = geoopt.ManifoldParameter(self.ball.projx(anchors), manifold=self.ball)

    def forward(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        anchors = self.anchors.index_select(0, labels)
        return anchors, offsets_of(anchors)


class Vectors(nn.Module):
    """HiddeN's form: a free vector for each label, and no offset."""

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors.detach().clone())

    def forward(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        return self.vectors.index_select(0, labels), self.vectors.new_zeros(len(labels))


def offsets_from_frequencies(counts: Tensor, rows: int | Tensor, temperature: float) -> Tensor:
    """Return the offsets at which the origin gets each label's frequency as its score."""
    return -torch.logit((counts + 0.1) / (rows + 0.2)) / temperature
