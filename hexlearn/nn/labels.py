"""The label spaces: how each model holds its labels while it trains."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from hexlearn.geometry.balls import anchors_of, offsets_of
from hexlearn.geometry.halfspaces import MAX_OFFSET, unit
from hexlearn.geometry.nesting import Nesting
from hexlearn.graph.edges import Pairs
from hexlearn.nn.poincare import geoopt, unit_ball

_MIN_ANCHOR_OFFSET = 0.1
_MOST_MENDED = 0.2


class LabelTable(NamedTuple):
    """Every label's direction [labels, dim] and offset [labels], and a term to add to the loss."""

    directions: Tensor
    offsets: Tensor
    penalty: Tensor | float = 0.0

    def take(self, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Return the directions and the offsets of some labels."""
        return self.directions.index_select(0, labels), self.offsets.index_select(0, labels)


class LabelSpace(nn.Module, ABC):
    """The trained form of the labels.

    Attributes:
        learns_temperature: Whether the factor from score to logit is trained with them.
    """

    learns_temperature: ClassVar[bool] = False

    @abstractmethod
    def forward(self) -> LabelTable:
        """Return the labels as a step scores them. Directions need not have unit length."""

    def finished(self) -> tuple[Tensor, Tensor]:
        """Return the directions and the offsets that a model stores."""
        table = self.forward()
        return unit(table.directions), table.offsets


class HalfSpaces(LabelSpace):
    """A free direction and a signed offset for each label.

    Args:
        trained: How many labels, from the first, are trained. The others stay as they are given,
            and only :meth:`finished` returns them. By default all are trained.
    """

    learns_temperature = True

    def __init__(self, directions: Tensor, offsets: Tensor, trained: int | None = None) -> None:
        super().__init__()
        directions, offsets = unit(directions.detach()), offsets.detach()
        self.directions = nn.Parameter(directions[:trained].clone())
        self.offsets = nn.Parameter(offsets[:trained].clone())
        self._rest = directions[len(self.offsets) :].clone(), offsets[len(self.offsets) :].clone()

    def forward(self) -> LabelTable:
        return LabelTable(self.directions, self.offsets.clamp(-MAX_OFFSET, MAX_OFFSET))

    def finished(self) -> tuple[Tensor, Tensor]:
        directions, offsets = map(torch.cat, zip(super().finished(), self._rest, strict=True))
        return directions, offsets.clamp(-MAX_OFFSET, MAX_OFFSET)


class NestedHalfSpaces(HalfSpaces):
    """Half-spaces of which each parent grows until it holds its children.

    Args:
        exclusions: Pairs that the loss holds apart. :meth:`finished` mends what little it leaves.
    """

    def __init__(
        self, directions: Tensor, offsets: Tensor, nesting: Nesting, exclusions: Pairs
    ) -> None:
        super().__init__(directions, offsets)
        self.nesting, self._exclusions = nesting, exclusions

    def forward(self) -> LabelTable:
        own = super().forward()
        return LabelTable(self.directions, *self.nesting(own.directions, own.offsets))

    def finished(self) -> tuple[Tensor, Tensor]:
        own = super().forward()
        units, offsets = self.nesting.exact(own.directions, own.offsets)
        return units, self.nesting.apart(units, offsets, self._exclusions, _MOST_MENDED)


class Anchors(LabelSpace):
    """The HMI paper's form: each hyperplane's nearest point to the origin, in the Poincaré ball."""

    def __init__(self, directions: Tensor, offsets: Tensor) -> None:
        super().__init__()
        self.ball = unit_ball()
        anchors = anchors_of(directions.detach(), offsets.detach().clamp_min(_MIN_ANCHOR_OFFSET))
        self.anchors = geoopt.ManifoldParameter(self.ball.projx(anchors), manifold=self.ball)

    def forward(self) -> LabelTable:
        return LabelTable(self.anchors, offsets_of(self.anchors))


class Vectors(LabelSpace):
    """HiddeN's form: a vector for each label, and no offset. Some variants hold them still."""

    def __init__(self, vectors: Tensor, trained: bool = True) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors.detach().clone(), trained)

    def forward(self) -> LabelTable:
        return LabelTable(self.vectors, self.vectors.new_zeros(len(self.vectors)))

    def finished(self) -> tuple[Tensor, Tensor]:
        return self.vectors.detach(), self.forward().offsets


def offsets_from_frequencies(counts: Tensor, rows: int | Tensor, temperature: float) -> Tensor:
    """Return the offsets at which the origin gets each label's frequency as its score."""
    return -torch.logit((counts + 0.1) / (rows + 0.2)) / temperature
