"""Run epochs until validation stops improving."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from typing import Protocol

import torch

from hexlearn.errors import HexlearnError
from hexlearn.model.trained import Epoch, Model
from hexlearn.nn.devices import CPU, random_state, set_random_state
from hexlearn.nn.network import Network
from hexlearn.progress import Progress
from hexlearn.training.checkpoint import Checkpointer, State, capture, restore, within
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup


class Learner(Protocol):
    """A model in training. ``state.py`` says what of it a checkpoint holds."""

    def run_epoch(self) -> float:
        """Pass over the training rows once, and return the loss."""

    def snapshot(self) -> Network:
        """Return a copy of the model as it would predict now."""


@dataclass(frozen=True)
class Job:
    """How a run is carried out. None of it changes what is learned, beyond rounding."""

    checkpointer: Checkpointer = field(default_factory=Checkpointer)
    group: ProcessGroup = SINGLE_PROCESS
    device: torch.device = CPU


@dataclass(frozen=True)
class EarlyStopping:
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
class StageResult:
    """The best network of a stage, the epoch that gave it, and every epoch that was run."""

    network: Network
    best: Epoch
    history: tuple[Epoch, ...]


class DivergenceError(HexlearnError):
    """The loss stopped being finite.

    Attributes:
        outcome: What the stage had reached, unless this was its first epoch.
        model: The last good state of the run, if there is one. The run's driver sets it.
    """

    def __init__(self, message: str, outcome: StageResult | None = None) -> None:
        super().__init__(message)
        self.outcome = outcome
        self.model: Model | None = None


@dataclass
class _Standing:
    """Where a stage stands. Until a validation, the best epoch is the latest."""

    network: Network | None = None
    history: list[Epoch] = field(default_factory=list)
    best: int = 0
    merit: float = -math.inf
    last_gain: int = 0

    def outcome(self) -> StageResult:
        assert self.network is not None
        return StageResult(self.network, self.history[self.best - 1], tuple(self.history))

    def is_stale(self, patience: int) -> bool:
        waited = len(self.history) - self.last_gain
        return self.last_gain > 0 and waited >= max(patience, self.last_gain // 3)

    def state(self) -> State:
        numbers = [list(map(astuple, self.history)), self.best, self.merit, self.last_gain]
        return {"standing": numbers} | _under("best", capture(self.network))

    def restore(self, state: State, network: Network) -> None:
        history, self.best, self.merit, self.last_gain = state["standing"]
        self.history, self.network = [Epoch(*epoch) for epoch in history], network
        restore(network, _part("best", state))


def run_epochs(
    learner: Learner,
    stage: str,
    epochs: int,
    progress: Progress,
    stopping: EarlyStopping | None = None,
    job: Job | None = None,
) -> StageResult:
    """Train for up to ``epochs``, from where the job's journal left this stage."""
    job, standing = job or Job(), _Standing()

    def live() -> State:
        return _under("learner", capture(learner)) | _under("random", random_state(job.device))

    saved = job.checkpointer.begin()
    if job.group.size > 1:
        # Each process made its own learner, and a GPU's rounding is not repeatable.
        saved = job.group.agree(saved or live())
    _resume(saved, learner, standing, job.device)
    ended = bool(saved) and not within("learner", saved)
    del saved
    with progress.task(stage, epochs) as advance:
        if standing.history:
            advance(len(standing.history), "resumed")
        for number in range(len(standing.history) + 1, epochs + 1):
            if ended or (stopping and standing.is_stale(stopping.patience)):
                break
            loss = job.group.agree(learner.run_epoch())
            if job.group.size > 1:
                # An encoder may draw noise in its own way. All must still shuffle alike.
                set_random_state(job.group.agree(random_state(job.device)), job.device)
            if not math.isfinite(loss):
                raise DivergenceError(
                    f"The loss stopped being finite in epoch {number} of '{stage}'. "
                    "Set a lower learning_rate in a --config file.",
                    standing.outcome() if standing.history else None,
                )
            due = stopping and (number % stopping.period == 0 or number == epochs)
            _record(standing, learner, stage, loss, stopping if due else None, job.group)
            score = standing.outcome().best.validation
            status = "" if score is None else f", best validation {score:.4f}"
            advance(1, f"loss {loss:.3f}{status}")
            job.checkpointer.offer(
                lambda: standing.state() | live(), f"epoch {number} of '{stage}'"
            )
    job.checkpointer.finish(standing.state)
    return standing.outcome()


def _record(
    standing: _Standing,
    learner: Learner,
    stage: str,
    loss: float,
    stopping: EarlyStopping | None,
    group: ProcessGroup,
) -> None:
    """Add an epoch, and validate it if there is a rule."""
    number, score = len(standing.history) + 1, None
    if stopping:
        network = learner.snapshot()
        figures = (stopping.score(network), stopping.penalty(network)) if group.leads else (0, 0)
        score, penalty = map(float, group.agree(figures))
        merit = score - penalty
        # On a plateau the later weights are kept, but patience still runs out.
        standing.last_gain = number if merit > standing.merit else standing.last_gain
        if merit >= standing.merit or not standing.last_gain:
            standing.network, standing.best = network, number
            standing.merit = max(standing.merit, merit)
    elif not standing.last_gain:
        standing.network, standing.best = learner.snapshot(), number
    standing.history.append(Epoch(stage, number, loss, score))


def _resume(saved: State, learner: Learner, standing: _Standing, device: torch.device) -> None:
    try:
        if "standing" in saved:
            standing.restore(saved, learner.snapshot())
        if within("learner", saved):
            restore(learner, _part("learner", saved))
            set_random_state(_part("random", saved), device)
    except ValueError as error:
        raise HexlearnError(
            f"The checkpoint does not fit this version of hexlearn ({error}). "
            "Resume with the version that wrote it, or delete it to start again."
        ) from None


def _under(name: str, state: State) -> State:
    return {f"{name}/{key}": value for key, value in state.items()}


def _part(name: str, state: State) -> State:
    return {key[len(name) + 1 :]: state[key] for key in within(name, state)}
