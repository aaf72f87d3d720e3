"""Adam for every kind of parameter, and a moving average of the weights."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import nn

from hexlearn.nn.poincare import geoopt
from hexlearn.settings import Settings

_BETAS = (0.9, 0.99)


class Optimiser:
    """Riemannian Adam for points of the ball, and torch's fused Adam, its flat case, for the rest.

    Weight decay applies to the matrices of ``encoder`` only: a label's length means nothing.
    """

    def __init__(self, encoder: nn.Module, others: Iterable[nn.Parameter], settings: Settings):
        matrices = [weight for name, weight in encoder.named_parameters() if "weight" in name]
        self.weights = [w for w in (*encoder.parameters(), *others) if w.requires_grad]
        curved = [w for w in self.weights if isinstance(w, geoopt.ManifoldParameter)]
        special = {id(weight) for weight in matrices + curved}
        groups = [
            {"params": matrices, "weight_decay": settings.weight_decay},
            {"params": [w for w in self.weights if id(w) not in special], "weight_decay": 0.0},
        ]
        rate = settings.learning_rate
        self._optimisers = [torch.optim.AdamW(groups, lr=rate, betas=_BETAS, fused=True)]
        if curved:
            self._optimisers.append(geoopt.optim.RiemannianAdam(curved, lr=rate, betas=_BETAS))
        self._decay, self._steps = settings.averaging, 0
        self._averages = [w.detach().clone() for w in self.weights] if self._decay else []

    @torch.no_grad()
    def step(self) -> None:
        """Apply the gradients, clear them, and update the average."""
        for optimiser in self._optimisers:
            optimiser.step()
        for weight in self.weights:
            weight.grad = None
        self._steps += 1
        if self._averages:
            # The average is short at first, or it would remember the random start.
            share = max(1 - self._decay, 9 / (self._steps + 8))
            torch._foreach_lerp_(self._averages, [w.data for w in self.weights], share)

    def state_dict(self) -> dict[str, Any]:
        """Return the moments, the number of steps and the moving averages."""
        moments = [optimiser.state_dict()["state"] for optimiser in self._optimisers]
        return {"moments": moments, "steps": self._steps, "averages": self._averages}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Undo :meth:`state_dict`."""
        for optimiser, moments in zip(self._optimisers, state["moments"], strict=True):
            by_number = {int(number): each for number, each in moments.items()}
            optimiser.load_state_dict(optimiser.state_dict() | {"state": by_number})
            if isinstance(optimiser, geoopt.optim.RiemannianAdam):
                # Loading makes the count a float32, and its powers would round otherwise.
                for each in optimiser.state.values():
                    each["step"] = int(each["step"])
        self._steps = state["steps"]
        for average, saved in zip(self._averages, state["averages"], strict=True):
            average.copy_(saved)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Within the block, the parameters hold their moving averages."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def _swap(self) -> None:
        for weight, average in zip(self.weights, self._averages, strict=False):
            weight.data, average.data = average.data, weight.data
