"""Run epochs until validation stops improving."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from hexlearn.nn.network import Network
from hexlearn.progress import Progress
from hexlearn_ontologies.errors import HexlearnError


class Learner(Protocol):
    """A model in training."""

    def run_epoch(self) -> float:
        """Pass over the training rows once, and return the loss."""

    def snapshot(self) -> Network:
        """Return a copy of the model as it would predict now."""


@dataclass(frozen=True)
class Stopping:
    """When to stop: after ``patience`` epochs without a gain, or a third of the best epoch if that
    is more, since slow runs also improve slowly.

    Attributes:
        score: The validation score. Higher is better.
        period: The number of epochs between two validations.
        penalty: Taken off the score when epochs are compared.
    """

    score: Callable[[Network], float]
    patience: int
    period: int = 1
    penalty: Callable[[Network], float] = lambda _: 0.0


@dataclass(frozen=True)
class Epoch:
    """One line of a run's history. ``validation`` is None where it was not measured."""

    stage: str
    epoch: int
    loss: float
    validation: float | None


@dataclass(frozen=True)
class Outcome:
    """The best network of a stage, the epoch that gave it, and every epoch that was run."""

    network: Network
    best: Epoch
    history: tuple[Epoch, ...]


def run_epochs(
    learner: Learner, stage: str, epochs: int, progress: Progress, stopping: Stopping | None = None
) -> Outcome:
    """Train for up to ``epochs``."""
    history: list[Epoch] = []
    best: tuple[Network, Epoch] | None = None
    best_merit, last_gain = -math.inf, 0
    with progress.task(stage, epochs) as advance:
        for number in range(1, epochs + 1):
            epoch = Epoch(stage, number, learner.run_epoch(), None)
            if not math.isfinite(epoch.loss):
                raise HexlearnError(
                    f"The loss stopped being finite in epoch {number}, and nothing was saved. "
                    "Set a lower learning_rate in a --config file."
                )
            if stopping and (number % stopping.period == 0 or number == epochs):
                network = learner.snapshot()
                score = stopping.score(network)
                epoch, merit = (
                    Epoch(stage, number, epoch.loss, score),
                    score - stopping.penalty(network),
                )
                # On a plateau the later weights are kept, but patience still runs out.
                last_gain = number if merit > best_merit else last_gain
                if merit >= best_merit:
                    best, best_merit = (network, epoch), merit
            history.append(epoch)
            status = f", best validation {best[1].validation:.4f}" if best else ""
            advance(1, f"loss {epoch.loss:.3f}{status}")
            if stopping and best and number - last_gain >= max(stopping.patience, last_gain // 3):
                break
    return Outcome(*(best or (learner.snapshot(), history[-1])), tuple(history))
