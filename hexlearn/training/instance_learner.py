"""Train an encoder and the labels jointly on labelled instances."""

import copy
import math
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hexlearn.geometry.halfspaces import MAX_OFFSET
from hexlearn.nn.fused import FusedCrossEntropy, label_blocks
from hexlearn.nn.labels import HalfSpaces, LabelSpace
from hexlearn.nn.layers import share_of
from hexlearn.nn.losses import RowWeights, membership_loss
from hexlearn.nn.network import LabelGeometry, Network, signed_scores
from hexlearn.training.checkpoint import State
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup
from hexlearn.training.optimiser import Optimiser
from hexlearn.training.problem import Problem

_LOSS_ROWS = 32


class InstanceLearner:
    """Minimises the membership loss of an instance, summed over labels, plus the labels' own loss.

    Args:
        labels: In the order of ``problem``.
        steps: The length of an epoch, if that is not one pass over the rows.
    """

    def __init__(
        self, problem: Problem, encoder: nn.Module, labels: LabelSpace, steps: int | None = None
    ) -> None:
        self.settings, self.batches = problem.settings, problem.batches
        self._problem, self._encoder, self._labels, self._steps = problem, encoder, labels, steps
        self._group, self._parallel = SINGLE_PROCESS, encoder.train()
        log_temperature = torch.tensor(math.log(self.settings.temperature), device=problem.device)
        self._log_temperature = nn.Parameter(log_temperature, labels.learns_temperature)
        others = [*labels.parameters(), self._log_temperature]
        self._optimiser = Optimiser(encoder, others, self.settings)
        self._fused = FusedCrossEntropy(self.settings.mixed_precision)
        self._fuses = self.settings.objective == "cross-entropy" and problem.path_loss is None
        self._table_gradient: Tensor | None = None
        self._sample = next(self.batches.shuffled(_LOSS_ROWS))

    def share_with(self, group: ProcessGroup) -> Self:
        """From now on, learn from this process's share of each batch, and average the gradients."""
        self._group, self._parallel = group, group.parallel(self._encoder)
        return self

    def run_epoch(self) -> float:
        """Pass over the training rows once, and return the loss on a fixed sample of them."""
        for batch in self.batches.shuffled(self.settings.batch_size, self._steps):
            self.step(*batch)
        self._encoder.eval()
        with torch.no_grad():
            loss = self.loss(*self._sample)
        self._encoder.train()
        self._group.average([loss])
        return loss.item()

    def step(self, inputs: Tensor, targets: Tensor) -> None:
        """Take one step on a batch, without waiting for the device."""
        self.backward(inputs, targets)
        # The encoder's gradients are averaged already, by DistributedDataParallel.
        others = (*self._labels.parameters(), self._log_temperature)
        self._group.average(weight.grad for weight in others if weight.grad is not None)
        self._optimiser.step()
        self._problem.label_loss.step()

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss on a batch: its mean over the processes, if there are several."""
        problem, table = self._problem, self._labels()
        drawn = problem.label_loss.draw()
        points, targets, weights = self._share(inputs, targets)

        def membership(block: slice) -> Tensor:
            labels = table.directions[block], table.offsets[block]
            logits = signed_scores(self.settings.score, points, *labels)
            logits = logits * self._log_temperature.exp()
            if problem.path_loss is not None:
                return problem.path_loss(logits, targets, weights.of(block))
            return membership_loss(
                logits, targets[:, block], weights.of(block), self.settings.objective
            )

        # A softmax over paths needs every label at once.
        whole = [slice(problem.scored)]
        first, *rest = whole if problem.path_loss else label_blocks(points, problem.scored)
        loss = membership(first)
        for block in rest:
            # Computed again for its gradient, so that the scores of only one block are held.
            loss = loss + checkpoint(
                membership, block, use_reentrant=False, preserve_rng_state=False
            )
        return loss + table.penalty + problem.label_loss.of(*table.take(drawn))

    def backward(self, inputs: Tensor, targets: Tensor) -> None:
        """Set the gradients of :meth:`loss`, by the fused route where there is one."""
        if self._fuses and isinstance(self._labels, HalfSpaces):
            self._fused_backward(self._labels, inputs, targets)
        else:
            self.loss(inputs, targets).backward()

    def parameters(self) -> list[nn.Parameter]:
        """Return all that is trained."""
        return self._optimiser.weights

    @torch.no_grad()
    def snapshot(self) -> Network:
        """Return a copy of the model with its averaged weights."""
        places, settings = self._problem.places, self.settings
        with self._optimiser.averaged():
            labels = [part.to(places.device)[places] for part in self._labels.finished()]
            temperature = self._log_temperature.exp().item()
            encoder = copy.deepcopy(self._encoder).eval()
        geometry = LabelGeometry(
            labels[0], labels[1], temperature, settings.score, settings.label_metric
        )
        return Network(encoder, geometry)

    def state_dict(self) -> State:
        """Return all that training changes."""
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        return state | {"log_temperature": self._log_temperature.data}

    def load_state_dict(self, state: State) -> None:
        """Undo :meth:`state_dict`."""
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        self._log_temperature.data.copy_(state["log_temperature"])

    def _stateful(self) -> dict[str, Any]:
        return {
            "encoder": self._encoder,
            "labels": self._labels,
            "optimiser": self._optimiser,
            "label_loss": self._problem.label_loss,
        }

    def _share(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, RowWeights]:
        """Return the points, the targets and the weights of this process's rows of a batch."""
        rows = self._group.share(len(targets))
        with share_of(inputs.coalesce() if inputs.is_sparse else inputs, rows) as share:
            points = self._parallel(share)
        return points, *self._problem.packed.unpack(targets, rows, self._group.size / len(points))

    def _fused_backward(self, labels: HalfSpaces, inputs: Tensor, targets: Tensor) -> None:
        count, label_loss = self._problem.scored, self._problem.label_loss
        labels.offsets.detach().clamp_(-MAX_OFFSET, MAX_OFFSET)
        table, drawn = labels(), label_loss.draw()
        directions, offsets = table.directions.detach(), table.offsets.detach()
        if self._table_gradient is None:
            self._table_gradient = torch.empty_like(directions)
        by_directions, temperature = self._table_gradient, self._log_temperature.detach().exp()

        points, targets, weights = self._share(inputs, targets)
        given = (points, directions[:count], offsets[:count], temperature, targets)
        gradients = self._fused(*given, weights, by_directions[:count])
        points.backward(gradients.points)
        self._log_temperature.grad = gradients.temperature * temperature
        by_directions[count:] = 0
        by_offsets = nn.functional.pad(gradients.offsets, (0, len(offsets) - count))
        if len(drawn):
            ends = [part.index_select(0, drawn).requires_grad_() for part in (directions, offsets)]
            by_ends = torch.autograd.grad(label_loss.of(*ends), ends)
            by_directions.index_add_(0, drawn, by_ends[0])
            by_offsets.index_add_(0, drawn, by_ends[1])
        labels.directions.grad = by_directions
        (table.offsets @ by_offsets + table.penalty).backward()
