"""The rule that combines a network's score with the vote of a protein's hits, and its fit."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_USUAL_BITS, _USUAL_IDENTITY = 50.0, 0.3
_SMALLEST, _LOG_LOSS_FLOOR = 1e-7, 1e-5
# A Gaussian prior around the defaults: a few validation rows, or hits, cannot move them far.
_PRIOR_PRECISION = 8.0
_STEPS = 40


@dataclass(frozen=True)
class VoteRule:
    """``score = (1 - share) * network + share * vote``, with the network's score recalibrated.

    The vote is the weighted share of the hits that carry the label. With ``total`` for the sum of
    their weights::

        weight  = (bits / 50) ** bits_power * exp(identity_slope * (identity - 0.3))
                  * sigmoid(evalue_slope * (-log10(evalue) - evalue_midpoint))
        share   = sigmoid(trust[namespace]) * sigmoid(total_offset + total_slope * log(total))
        network = sigmoid(score_slope * logit(score) + frequency_slope * logit(frequency) + offset)

    The fields are numbers, and during the fit tensors.
    """

    trust: Any
    bits_power: Any = 2.0
    identity_slope: Any = 0.7
    evalue_slope: Any = 1.3
    evalue_midpoint: Any = 1.3
    total_offset: Any = 0.5
    total_slope: Any = 1.2
    score_slope: Any = 1.0
    frequency_slope: Any = 0.0
    offset: Any = 0.0

    @classmethod
    def default(cls, namespaces: int) -> Self:
        """Return the rule before any fit. It leaves a protein with no hit as the network has it."""
        return cls([0.6] * namespaces)

    def weights(self, hits: NDArray) -> Tensor:
        """Return the weight of each record of a table of hits."""
        bits, identity, evalue = (
            torch.from_numpy(hits[name].astype(np.float64))
            for name in ("bits", "identity", "evalue")
        )
        significance = -evalue.clamp_min(1e-200).log10()
        return (
            (bits / _USUAL_BITS) ** self.bits_power
            * (self.identity_slope * (identity - _USUAL_IDENTITY)).exp()
            * (self.evalue_slope * (significance - self.evalue_midpoint)).sigmoid()
        )

    def shares(self, totals: Tensor) -> Tensor:
        """Return the vote's share of the score, for [rows, namespaces] sums of weights."""
        strength = self.total_offset + self.total_slope * totals.clamp_min(_SMALLEST).log()
        return torch.as_tensor(self.trust).sigmoid() * strength.sigmoid() * (totals > 0)

    def recalibrated(self, scores: Tensor, frequencies: Tensor) -> Tensor:
        """Return the network's part. A label that it cannot score stays at 0."""
        prior = self.frequency_slope * frequencies.logit(_SMALLEST) + self.offset
        return (self.score_slope * scores.logit(_SMALLEST) + prior).sigmoid() * (scores > 0)

    def fitted(
        self, predict: Callable[[Self], Tensor], truth: Tensor, counts: Tensor, recalibrate: bool
    ) -> Self:
        """Return the rule under which ``predict`` makes the truth most likely.

        Args:
            counts: How many cells each one stands for, since the easy ones are sampled.
            recalibrate: Whether the network's part may change too.
        """
        fixed = () if recalibrate else ("score_slope", "frequency_slope", "offset")
        start = {name: torch.tensor(x, dtype=torch.float64) for name, x in asdict(self).items()}
        free = {name: x.clone().requires_grad_() for name, x in start.items() if name not in fixed}
        optimiser = torch.optim.LBFGS(free.values(), max_iter=_STEPS, line_search_fn="strong_wolfe")
        scale = float(counts @ truth) + _PRIOR_PRECISION

        def loss() -> Tensor:
            optimiser.zero_grad()
            scores = predict(type(self)(**start | free))
            likelihoods = torch.where(truth > 0, scores, 1 - scores) + _LOG_LOSS_FLOOR
            moved = sum(((x - start[name]) ** 2).sum() for name, x in free.items())
            total = (_PRIOR_PRECISION / 2 * moved - counts @ likelihoods.log()) / scale
            total.backward()
            return total

        optimiser.step(loss)
        if not all(x.isfinite().all() for x in free.values()):
            return self
        return type(self)(**{name: x.tolist() for name, x in (start | free).items()})
