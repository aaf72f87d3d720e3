"""Run epochs until validation stops improving."""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from typing import Protocol

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from hexlearn.errors import HexlearnError
from hexlearn.model.trained import Epoch, Model
from hexlearn.nn.devices import CPU, random_state, set_random_state
from hexlearn.nn.network import Network
from hexlearn.progress import Progress
from hexlearn.training.checkpoint import Checkpointer, State
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup


class Learner(Protocol):
    """A model in training."""

    def run_epoch(self) -> float:
        """Pass over the training rows once, and return the loss."""

    def snapshot(self) -> Network:
        """Return a copy of the model as it would predict now."""

    def state_dict(self) -> State:
        """Return all that training changes."""

    def load_state_dict(self, state: State) -> None:
        """Go on from the state of a learner that was made with the same arguments."""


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
    """

    score: Callable[[Network], float]
    patience: int
    period: int = 1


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
class _StageState:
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

    def state_dict(self) -> State:
        assert self.network is not None
        return {
            "network": self.network.to(CPU).state_dict(),
            "history": list(map(astuple, self.history)),
            "best": self.best,
            "merit": self.merit,
            "last_gain": self.last_gain,
        }

    def load_state_dict(self, state: State, like: Network) -> None:
        self.network = like.with_state(state["network"])
        self.history = [Epoch(*epoch) for epoch in state["history"]]
        self.best, self.merit, self.last_gain = state["best"], state["merit"], state["last_gain"]


def run_epochs(
    learner: Learner,
    stage: str,
    epochs: int,
    progress: Progress,
    stopping: EarlyStopping | None = None,
    job: Job | None = None,
) -> StageResult:
    """Train for up to ``epochs``, from where the job's checkpoint left this stage."""
    job, state = job or Job(), _StageState()

    def live() -> State:
        return {"learner": learner.state_dict(), "random": random_state(job.device)}

    saved = job.checkpointer.begin()
    if job.group.size > 1:
        # Each process made its own learner, and a GPU's rounding is not repeatable.
        saved = job.group.agree(saved or tree_map_only(Tensor, Tensor.cpu, live()))
    _resume(saved, learner, state, job.device)
    ended = bool(saved) and "learner" not in saved
    del saved
    with progress.task(stage, epochs) as advance:
        if state.history:
            advance(len(state.history), "resumed")
        for number in range(len(state.history) + 1, epochs + 1):
            if ended or (stopping and state.is_stale(stopping.patience)):
                break
            loss = job.group.agree(learner.run_epoch())
            if job.group.size > 1:
                # An encoder may draw noise in its own way. All must still shuffle alike.
                set_random_state(job.group.agree(random_state(job.device)), job.device)
            if not math.isfinite(loss):
                raise DivergenceError(
                    f"The loss stopped being finite in epoch {number} of '{stage}'. "
                    "Set a lower learning_rate in a --config file.",
                    state.outcome() if state.history else None,
                )
            due = stopping and (number % stopping.period == 0 or number == epochs)
            _record(state, learner, stage, loss, stopping if due else None, job.group)
            score = state.outcome().best.validation
            status = "" if score is None else f", best validation score {score:.1%}"
            advance(1, f"loss {loss:.3f}{status}")
            job.checkpointer.offer(
                lambda: {"stage": state.state_dict(), **live()}, f"epoch {number} of '{stage}'"
            )
    job.checkpointer.finish(lambda: {"stage": state.state_dict()})
    return state.outcome()


def _record(
    state: _StageState,
    learner: Learner,
    stage: str,
    loss: float,
    stopping: EarlyStopping | None,
    group: ProcessGroup,
) -> None:
    """Add an epoch, and validate it if there is a rule."""
    number, score = len(state.history) + 1, None
    if stopping:
        network = learner.snapshot()
        score = float(group.agree(stopping.score(network) if group.leads else 0))
        # On a plateau the later weights are kept, but patience still runs out.
        state.last_gain = number if score > state.merit else state.last_gain
        if score >= state.merit or not state.last_gain:
            state.network, state.best = network, number
            state.merit = max(state.merit, score)
    elif not state.last_gain:
        state.network, state.best = learner.snapshot(), number
    state.history.append(Epoch(stage, number, loss, score))


def _resume(saved: State, learner: Learner, state: _StageState, device: torch.device) -> None:
    try:
        if "stage" in saved:
            state.load_state_dict(saved["stage"], learner.snapshot())
        if "learner" in saved:
            learner.load_state_dict(saved["learner"])
            set_random_state(saved["random"], device)
    except (KeyError, ValueError, RuntimeError) as error:
        if "out of memory" in str(error):
            raise
        raise HexlearnError(
            f"The checkpoint does not fit this version of hexlearn ({error}). "
            "Resume with the version that wrote it, or delete it to start again."
        ) from None
