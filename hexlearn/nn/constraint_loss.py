"""The constraint term of a step, estimated from a minibatch of constraints."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.constraints.planning import Constraints
from hexlearn.nn.losses import ball_margins, cap_margins
from hexlearn.settings import Settings

# At 5, the rows of a short run push some exclusive balls back together.
_STIFFNESS = 20.0
_MULTIPLIER_RATE = 0.05


class ConstraintLoss:
    """The sum over all constraints, at a cost per step that the graph cannot grow.

    A step calls :meth:`draw`, embeds those labels along with its own, calls :meth:`of`, and then
    :meth:`step`.

    With free balls, each constraint has a hinge of a fixed weight, and need not hold. Nested balls
    hold the kept implications by construction, and the enforced exclusions by the augmented
    Lagrangian method. With the violation ``v`` and a stiffness ``k``, an exclusion adds
    ``relu(λ + k v)² / (2 k)``, and its own multiplier ``λ`` grows for as long as ``v`` is positive.

    Args:
        draw_on: Where the pairs are kept and drawn, if not on ``device``.
        places: The number by which to call each label. -1 leaves its constraints out.
    """

    def __init__(
        self,
        constraints: Constraints,
        settings: Settings,
        device: torch.device,
        draw_on: torch.device | None = None,
        places: NDArray[np.integer] | None = None,
    ) -> None:
        kept, nested = constraints.kept, settings.nested
        kinds = (
            (kept.asserted_implications.pairs, settings.use_implications and not nested),
            (constraints.mined, settings.use_implications and settings.mined_share > 0),
            (kept.asserted_exclusions.pairs, settings.use_exclusions and not nested),
            (constraints.enforced, settings.use_exclusions and nested),
        )
        weighed = settings.constraint_weight > 0
        groups: list[NDArray] = [pairs if use and weighed else pairs[:0] for pairs, use in kinds]
        if places is not None:
            groups = [places[pairs][(places[pairs] >= 0).all(axis=1)] for pairs in groups]
        self._groups = [torch.tensor(pairs).long().to(draw_on or device) for pairs in groups]
        totals = np.array([len(pairs) for pairs in groups])
        self._drawn: list[int] = np.minimum(totals, settings.constraint_batch).tolist()
        stands_for = totals / np.maximum(self._drawn, 1)
        weights = settings.constraint_weight * stands_for[:3] * [1, settings.mined_share, 1]
        self._weights = torch.tensor(np.repeat(weights, self._drawn[:3])).float().to(device)
        self._margin = settings.constraint_margin
        self._margins = ball_margins if settings.labels == "anchors" else cap_margins

        self._stands_for = float(stands_for[3])
        self._multipliers = torch.zeros(len(groups[3]), device=device)
        self._chosen = torch.arange(self._drawn[3], device=device)
        self._pushes = torch.zeros(0, device=device)

    def state_dict(self) -> dict[str, Tensor]:
        """Return all that :meth:`step` changes."""
        return {"multipliers": self._multipliers}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Undo :meth:`state_dict`."""
        self._multipliers.copy_(state["multipliers"])

    def draw(self, at_random: bool = True) -> Tensor:
        """Return the labels of some constraints: all the first ends, then all the second."""
        parts = []
        for pairs, drawn in zip(self._groups, self._drawn, strict=True):
            if drawn == len(pairs):
                parts.append(pairs)
            elif at_random:
                chosen = torch.randint(len(pairs), (drawn,), device=pairs.device)
                parts.append(pairs.index_select(0, chosen))
                self._chosen = chosen if pairs is self._groups[3] else self._chosen
            else:
                parts.append(pairs[:: len(pairs) // drawn][:drawn])
        return torch.cat(parts).T.flatten()

    def of(self, directions: Tensor, offsets: Tensor, stiffness: float = _STIFFNESS) -> Tensor:
        """Return the loss, given the directions and offsets of the labels drawn."""
        pairs, hinged = sum(self._drawn), len(self._weights)
        if not pairs:
            return offsets.sum()
        ends = directions.view(2, pairs, directions.shape[1]), offsets.view(2, pairs)
        violations = self._margin - self._margins(*ends, sum(self._drawn[:2]))
        loss = violations[:hinged].relu() @ self._weights
        if hinged == pairs:
            return loss
        pushes = stiffness * violations[hinged:]
        self._pushes = pushes.detach()
        forces = self._multipliers.index_select(0, self._chosen) + pushes
        return loss + forces.relu().square().sum() * (self._stands_for / (2 * stiffness))

    def step(self) -> None:
        """Raise the multipliers of the drawn exclusions that were broken, and lower the others'."""
        if len(self._multipliers):
            change = _MULTIPLIER_RATE * self._pushes
            self._multipliers.index_add_(0, self._chosen, change).clamp_min_(0)
