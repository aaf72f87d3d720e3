"""Train an encoder and the labels jointly on labelled instances."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hexlearn.constraints.planning import Constraints
from hexlearn.data.views import Matrix
from hexlearn.geometry.halfspaces import MAX_OFFSET, unit
from hexlearn.geometry.nesting import Nesting, inherit
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import as_pairs
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.encoders import Perceptron, build_encoder
from hexlearn.nn.fused import FusedCrossEntropy, label_blocks
from hexlearn.nn.labels import Anchors, HalfSpaces, Vectors, offsets_from_frequencies
from hexlearn.nn.layers import share_of
from hexlearn.nn.losses import RowWeights, membership_loss
from hexlearn.nn.network import LabelGeometry, Network, as_tensor, signed_scores
from hexlearn.nn.path_loss import PathLoss
from hexlearn.settings import Settings
from hexlearn.training.batches import Batches
from hexlearn.training.checkpoint import State
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup
from hexlearn.training.label_start import first_vectors, mean_instances
from hexlearn.training.optimiser import Optimiser
from hexlearn.training.supervision import PackedTargets, Supervision

_IDENTITY_SHARE, _LEAN = 0.4, 0.17
_LOSS_ROWS = 128
_SPREAD = 0.3


class InstanceLearner:
    """Minimises the membership loss of an instance, summed over labels, plus the constraint loss.

    It is given kept constraints and targets only, so withheld edges cannot reach the weights.

    Args:
        start: A network to go on from. Without one, ``settings.start`` makes the first labels.
        encoder: Makes the untrained encoder, where the settings alone do not describe it.
    """

    def __init__(
        self,
        inputs: Matrix,
        targets: sparse.csr_array,
        constraints: Constraints,
        settings: Settings,
        device: torch.device,
        start: Network | None = None,
        encoder: Callable[[], nn.Module] | None = None,
        supervision: Supervision | None = None,
    ) -> None:
        self.settings, self._group = settings, SINGLE_PROCESS
        self._parallel: nn.Module | None = None
        # A half-space that no row is in has nothing to learn from the rows: it starts small, and
        # only constraints move it. The paper's anchors start anywhere, so they all need the rows.
        scored = (label_counts(targets) > 0) | (settings.labels == "anchors")
        # In here the scored labels come first, so that they are one slice of the table.
        order = np.argsort(~scored, kind="stable")
        self._scored, supervision = int(scored.sum()), supervision or Supervision()
        self._packed = PackedTargets(
            targets, supervision, order[: self._scored], settings.row_balance, device
        )
        rows, targets = supervision.rows_per_label(targets)[order], targets[:, order]
        self._places = torch.from_numpy(np.argsort(order)).to(device)
        given = targets[:, : self._scored]
        self._constraints: ConstraintLoss | CooccurrenceLoss
        if settings.score == "dot":
            self._constraints = CooccurrenceLoss(given, settings, device)
        else:
            self._constraints = ConstraintLoss(constraints, settings, device)
            self._constraints.relabel(self._places)
        self._implications = as_pairs(
            np.argsort(order)[constraints.kept.asserted_implications.pairs]
        )
        self._nesting = None
        if settings.nested:
            self._nesting = Nesting(self._implications, len(order)).to(device)
        self._path_loss = PathLoss(given).to(device) if settings.single_path else None
        self.batches = Batches(inputs, self._packed.matrix, device)

        temperature = settings.temperature if start is None else start.geometry.temperature
        self._log_temperature = nn.Parameter(
            torch.tensor(math.log(temperature), device=device), settings.labels == "halfspaces"
        )
        self._fused, self._table_gradient = FusedCrossEntropy(), None
        if start is not None:
            self._encoder = copy.deepcopy(start.encoder)
            first = start.geometry.directions[order], start.geometry.offsets[order]
        else:
            self._encoder = encoder() if encoder else build_encoder(inputs.shape[1], settings)
            self._encoder.to(device)
            for module in self._encoder.modules():
                if isinstance(module, Perceptron):
                    module.mixed_precision = settings.mixed_precision
            first = self._first_labels(inputs, targets, torch.tensor(rows, device=device))
        if settings.score == "dot":
            # HiddeN's documents are plain vectors, and some of its variants hold the labels still.
            for name, weight in self._encoder.named_parameters():
                weight.requires_grad_(weight.requires_grad and not name.endswith("shift"))
            self._use(Vectors(first[0]).requires_grad_(settings.labels == "vectors").to(device))
        else:
            self._use((Anchors if settings.labels == "anchors" else HalfSpaces)(*first).to(device))
        fuses = (settings.labels, settings.objective) == ("halfspaces", "cross-entropy")
        if fuses and not settings.single_path:
            self._table_gradient = torch.zeros_like(first[0])

    def share_with(self, group: ProcessGroup) -> Self:
        """From now on, learn from this process's share of each batch, and average the gradients."""
        self._group, self._parallel = group, group.parallel(self._encoder)
        return self

    def run_epoch(self) -> float:
        """Pass over the training rows once, and return the loss on a sample of them."""
        self._encoder.train()
        for batch in self.batches.shuffled(self.settings.batch_size):
            self.step(*batch)
        with torch.no_grad():
            loss = self.loss(*next(self.batches.shuffled(_LOSS_ROWS)))
        self._group.average([loss])
        return loss.item()

    def step(self, inputs: Tensor, targets: Tensor) -> None:
        """Take one step on a batch, without waiting for the device."""
        self.backward(inputs, targets)
        # The encoder's gradients are averaged already, by DistributedDataParallel.
        others = (*self._labels.parameters(), self._log_temperature)
        self._group.average(weight.grad for weight in others if weight.grad is not None)
        self._optimiser.step()

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss on a batch: its mean over the processes, if there are several."""
        drawn = self._constraints.draw()
        labels = torch.cat([torch.arange(self._scored, device=drawn.device), drawn])
        balls, excess = self._balls(labels)
        directions, offsets = (part.split([self._scored, len(drawn)]) for part in balls)
        points, targets, weights = self._share(inputs, targets)

        def membership(block: slice) -> Tensor:
            labels = directions[0][block], offsets[0][block]
            logits = signed_scores(self.settings.score, points, *labels)
            logits = logits * self._log_temperature.exp()
            if self._path_loss is not None:
                return self._path_loss(logits, targets, weights.of(block))
            return membership_loss(
                logits, targets[:, block], weights.of(block), self.settings.objective
            )

        # A softmax over paths needs every label at once.
        first, *rest = [slice(None)] if self._path_loss else label_blocks(points, self._scored)
        loss = membership(first)
        for block in rest:
            # Computed again for its gradient, so that the scores of only one block are held.
            loss = loss + checkpoint(
                membership, block, use_reentrant=False, preserve_rng_state=False
            )
        return loss + excess + self._constraints.of(directions[1], offsets[1])

    def backward(self, inputs: Tensor, targets: Tensor) -> None:
        """Set the gradients of :meth:`loss`, by the fused route where there is one."""
        labels, table = self._labels, self._table_gradient
        if table is None or not isinstance(labels, HalfSpaces):
            self.loss(inputs, targets).backward()
            return
        count, drawn = self._scored, self._constraints.draw()
        labels.offsets.detach().clamp_(-MAX_OFFSET, MAX_OFFSET)
        grown = self._nesting(labels.directions, labels.offsets) if self._nesting else None
        directions = labels.directions.detach()
        offsets = (grown[0] if grown else labels.offsets).detach()
        points, targets, weights = self._share(inputs, targets)
        temperature = self._log_temperature.detach().exp()
        given = (points, directions[:count], offsets[:count], temperature, targets)
        gradients = self._fused(*given, weights, table[:count])
        points.backward(gradients.points)
        self._log_temperature.grad = gradients.temperature * temperature
        table[count:] = 0
        by_offsets = nn.functional.pad(gradients.offsets, (0, len(offsets) - count))
        if len(drawn):
            ends = [part.index_select(0, drawn).requires_grad_() for part in (directions, offsets)]
            by_ends = torch.autograd.grad(self._constraints.of(*ends), ends)
            table.index_add_(0, drawn, by_ends[0])
            by_offsets.index_add_(0, drawn, by_ends[1])
        labels.directions.grad, labels.offsets.grad = table, None if grown else by_offsets
        if grown:
            torch.autograd.backward(grown, [by_offsets, None])

    def parameters(self) -> list[nn.Parameter]:
        """Return all that is trained."""
        return self._optimiser.weights

    @torch.no_grad()
    def snapshot(self) -> Network:
        """Return a copy of the model with its averaged weights."""
        places, score = self._places, self.settings.score
        with self._optimiser.averaged():
            balls = self._labels(torch.arange(len(places), device=places.device))
            temperature = self._log_temperature.exp().item()
            encoder = copy.deepcopy(self._encoder).eval()
        if self._nesting:
            balls = self._nesting.exact(*balls)
        elif score != "dot":
            balls = unit(balls[0]), balls[1]
        directions, offsets = (part.to(places.device).index_select(0, places) for part in balls)
        geometry = LabelGeometry(
            directions, offsets, temperature, score, self.settings.label_metric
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
        parts = {"encoder": self._encoder, "labels": self._labels, "optimiser": self._optimiser}
        if isinstance(self._constraints, ConstraintLoss):
            return parts | {"constraints": self._constraints}
        return parts

    def _share(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor, RowWeights]:
        """Return the points, the targets and the weights of this process's rows of a batch."""
        rows, encoder = self._group.share(len(targets)), self._parallel or self._encoder
        with share_of(inputs.coalesce() if inputs.is_sparse else inputs, rows) as share:
            points = encoder(share)
        return points, *self._packed.unpack(targets, rows, self._group.size / len(points))

    def _balls(self, labels: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor | float]:
        """Return some labels' directions and offsets, and the loss for caps that are too wide."""
        if self._nesting is None:
            return self._labels(labels), 0.0
        directions, offsets = self._labels(torch.arange(len(self._places), device=labels.device))
        offsets, excess = self._nesting(directions, offsets)
        return (directions.index_select(0, labels), offsets.index_select(0, labels)), excess

    def _use(self, labels: nn.Module) -> None:
        self._labels = labels
        others = [*labels.parameters(), self._log_temperature]
        self._optimiser = Optimiser(self._encoder, others, self.settings)

    def _first_labels(
        self, inputs: Matrix, targets: sparse.csr_array, rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        settings, device = self.settings, rows.device
        counts = torch.from_numpy(label_counts(targets)).to(device)
        if isinstance(self._constraints, CooccurrenceLoss):
            vectors = first_vectors(len(counts), self._constraints, settings, device)
            return vectors, vectors.new_zeros(len(counts))
        directions = unit(torch.randn(len(counts), settings.dim, device=device))
        # A root is also counted in rows that say nothing else of its namespace.
        offsets = offsets_from_frequencies(counts.minimum(rows), rows, settings.temperature)
        if settings.labels == "anchors":
            offsets = torch.ones_like(offsets)
        if settings.nested:
            directions = inherit(directions, self._implications, _SPREAD)
            offsets = offsets.masked_fill(counts == 0, MAX_OFFSET)
        if settings.start == "random":
            return directions, offsets

        from hexlearn.nn.gnn import GraphEmbedder

        profiles = as_tensor(mean_instances(inputs, targets, settings.dim), device)
        features = profiles + _IDENTITY_SHARE * directions
        edges = self._constraints.implications, self._constraints.exclusions
        if settings.nested:
            features = inherit(features, self._implications, _SPREAD)
            edges = torch.from_numpy(self._implications).to(device), edges[1]
        self._use(GraphEmbedder(features, offsets, *edges, _LEAN).to(device))
        # The GNN learns with the encoder for a while. Then free labels take over from it: they
        # are more expressive, and cost far less than a pass over the graph at every step.
        batches = self._endless_batches()
        for _ in range(settings.start_steps):
            self.step(*next(batches))
        with torch.no_grad():
            return self._labels(torch.arange(len(counts), device=device))

    def _endless_batches(self) -> Iterator[tuple[Tensor, Tensor]]:
        while True:
            yield from self.batches.shuffled(self.settings.batch_size)
