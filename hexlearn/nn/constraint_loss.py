"""The constraint term of a step, estimated from a minibatch of constraints."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.constraints.planning import Constraints
from hexlearn.nn.losses import ball_margins, cap_margins
from hexlearn.settings import Settings

# The penalty's stiffness starts low, so that the labels first find their rows.
_FIRST_STIFFNESS, _LAST_STIFFNESS, _STEPS_TO_DOUBLE = 0.2, 5.0, 40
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
        groups = [pairs if use and weighed else pairs[:0] for pairs, use in kinds]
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

        self._stands_for, self._steps = float(stands_for[3]), 0
        self._multipliers = torch.zeros(len(groups[3]), device=device)
        self._chosen = torch.zeros(0, dtype=torch.int64, device=device)
        self._violations = torch.zeros(0, device=device)

    def state_dict(self) -> dict[str, Tensor]:
        """Return all that :meth:`step` changes."""
        return {"multipliers": self._multipliers, "steps": torch.tensor(self._steps)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Undo :meth:`state_dict`."""
        self._multipliers.copy_(state["multipliers"])
        self._steps = int(state["steps"])

    def draw(self, at_random: bool = True) -> Tensor:
        """Return the labels of some constraints: all the first ends, then all the second."""
        parts = []
        for pairs, drawn in zip(self._groups, self._drawn, strict=True):
            if at_random and drawn < len(pairs):
                self._chosen = torch.randint(len(pairs), (drawn,), device=pairs.device)
            else:
                stride = len(pairs) // max(drawn, 1)
                self._chosen = torch.arange(drawn, device=pairs.device) * stride
            parts.append(pairs.index_select(0, self._chosen))
        # The enforced exclusions come last, so ``_chosen`` is left with their numbers.
        return torch.cat(parts).T.flatten()

    def of(self, directions: Tensor, offsets: Tensor) -> Tensor:
        """Return the loss, given the directions and offsets of the labels drawn."""
        pairs, hinged = sum(self._drawn), len(self._weights)
        ends = directions.view(2, pairs, directions.shape[1]), offsets.view(2, pairs)
        violations = self._margin - self._margins(*ends, sum(self._drawn[:2]))
        loss = violations[:hinged].relu() @ self._weights
        if hinged == pairs:
            return loss
        self._violations, stiffness = violations[hinged:].detach(), self._stiffness
        forces = self._multipliers.index_select(0, self._chosen) + stiffness * violations[hinged:]
        return loss + forces.relu().square().sum() * (self._stands_for / (2 * stiffness))

    def step(self) -> None:
        """Raise the multipliers of the drawn exclusions that were broken, and lower the others'."""
        if len(self._multipliers):
            change = _MULTIPLIER_RATE * self._stiffness * self._violations
            self._multipliers.index_add_(0, self._chosen, change).clamp_min_(0)
            self._steps += 1

    @property
    def _stiffness(self) -> float:
        doublings = min(self._steps / _STEPS_TO_DOUBLE, 64)
        return min(_FIRST_STIFFNESS * 2**doublings, _LAST_STIFFNESS)
