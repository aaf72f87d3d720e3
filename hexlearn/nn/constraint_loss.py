"""The constraint term of a step, estimated from a minibatch of constraints."""

import math

import numpy as np
import torch
from torch import Tensor

from hexlearn.constraints.planning import Constraints
from hexlearn.nn.losses import ball_violations, cap_violations
from hexlearn.settings import Settings

_EASING_RATE = 0.02
_LOWEST_EASE = math.log(0.003)


class ConstraintLoss:
    """The weighted sum of all violations, at a cost per step that the graph cannot grow.

    A step calls :meth:`draw`, embeds those labels along with its own, then calls :meth:`of`.

    Nested balls need no term for the kept implications, and have one only for those exclusions
    that are enforced.

    The last few constraints cost the most accuracy: they are the ones that the features cannot
    tell apart. So the weight of each kind eases off while ``constraint_target`` of it holds.

    Args:
        draw_on: Where the pairs are kept and drawn, if not on ``device``.
    """

    def __init__(
        self,
        constraints: Constraints,
        settings: Settings,
        device: torch.device,
        draw_on: torch.device | None = None,
    ) -> None:
        kept = constraints.kept
        groups = (
            kept.asserted_implications.pairs,
            constraints.mined,
            constraints.enforced if settings.nested else kept.asserted_exclusions.pairs,
        )
        used = (
            settings.use_implications and not settings.nested,
            settings.use_implications and settings.mined_share > 0,
            settings.use_exclusions,
        )
        self._groups = [
            torch.tensor(pairs if use else pairs[:0], dtype=torch.int64, device=draw_on or device)
            for pairs, use in zip(groups, used, strict=True)
        ]
        totals = np.array([len(pairs) for pairs in self._groups])
        self._drawn = np.minimum(totals, settings.constraint_batch).tolist()
        # Row k averages over the drawn constraints of group k.
        means = np.repeat(np.eye(3), self._drawn, axis=1) / np.maximum(self._drawn, 1)[:, None]
        weights = settings.constraint_weight * totals * [1, settings.mined_share, 1]
        self._means, self._weights, self._eases = (
            torch.tensor(values, dtype=torch.float32, device=device)
            for values in (means, weights, [1, 0, 1])
        )
        self._ease = torch.zeros(3, device=device)
        self._margin, self._slack = settings.constraint_margin, 1 - settings.constraint_target
        self._violations = ball_violations if settings.labels == "anchors" else cap_violations

    @property
    def implications(self) -> Tensor:
        """The kept and the mined implications in use, as [pairs, 2]."""
        return torch.cat(self._groups[:2])

    @property
    def exclusions(self) -> Tensor:
        """The kept exclusions in use, as [pairs, 2]."""
        return self._groups[2]

    def relabel(self, places: Tensor) -> None:
        """Call label ``i`` by ``places[i]`` from now on."""
        self._groups = [places[pairs] for pairs in self._groups]

    def state_dict(self) -> dict[str, Tensor]:
        """Return how far each kind's weight has eased off."""
        return {"ease": self._ease}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Undo :meth:`state_dict`."""
        self._ease = state["ease"].to(self._ease.device)

    def draw(self, at_random: bool = True) -> Tensor:
        """Return the labels of some constraints: all the first ends, then all the second."""
        parts = []
        for pairs, drawn in zip(self._groups, self._drawn, strict=True):
            if drawn == len(pairs):
                parts.append(pairs)
            elif at_random:
                parts.append(pairs[torch.randint(len(pairs), (drawn,), device=pairs.device)])
            else:
                parts.append(pairs[:: len(pairs) // drawn][:drawn])
        return torch.cat(parts).T.flatten()

    def of(self, directions: Tensor, offsets: Tensor) -> Tensor:
        """Return the loss, given the directions and offsets of the labels drawn."""
        pairs = sum(self._drawn)
        ends = directions.view(2, pairs, directions.shape[1]), offsets.view(2, pairs)
        violations = self._violations(*ends, sum(self._drawn[:2]), self._margin)
        loss = (self._means @ violations) @ (self._weights * self._ease.exp())
        if self._slack:
            broken = self._means @ (violations > self._margin).float()
            change = (broken / self._slack - 1).clamp_max(2) * self._eases
            self._ease = (self._ease + _EASING_RATE * change).clamp(_LOWEST_EASE, 0)
        return loss
