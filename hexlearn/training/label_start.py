"""Where the labels are before training on instances begins."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from hexlearn.data.views import Matrix, blocks
from hexlearn.errors import HexlearnError
from hexlearn.geometry.halfspaces import MAX_OFFSET, unit
from hexlearn.geometry.nesting import Nesting, inherit
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.labels import (
    Anchors,
    HalfSpaces,
    LabelSpace,
    LabelTable,
    NestedHalfSpaces,
    Vectors,
    offsets_from_frequencies,
)
from hexlearn.nn.network import as_tensor
from hexlearn.training.instance_learner import InstanceLearner
from hexlearn.training.problem import Problem

_SHRINKAGE_ROWS = 10
_IDENTITY_SHARE, _LEAN = 0.4, 0.17
_SPREAD = 0.3
# A small data set ends in a few hundred steps, too few for the second term to shape random vectors.
_STEPS_ALONE, _RATE_ALONE = {"vectors": 100, "cascaded": 300}, 0.01
_MOST_FLAT_LABELS = 8_192


def first_labels(problem: Problem, encoder: nn.Module) -> LabelSpace:
    """Return the labels that training starts from, in the space that the settings name."""
    settings = problem.settings
    if isinstance(problem.label_loss, CooccurrenceLoss):
        return _first_vectors(problem, problem.label_loss)
    directions, offsets = _random_balls(problem)
    if settings.start == "gnn":
        directions, offsets = _from_graph(problem, encoder, directions, offsets)
    if settings.labels == "anchors":
        return Anchors(directions, offsets).to(problem.device)
    if settings.nested:
        nesting = Nesting(problem.implications, len(offsets)).to(problem.device)
        return NestedHalfSpaces(directions, offsets, nesting)
    return HalfSpaces(directions, offsets)


def _random_balls(problem: Problem) -> tuple[Tensor, Tensor]:
    """Return random directions, and offsets at which each label scores its frequency."""
    settings, targets = problem.settings, problem.rows.targets
    counts, known = (
        torch.from_numpy(each[problem.order]).to(problem.device)
        for each in (label_counts(targets), problem.rows.supervision.rows_per_label(targets))
    )
    directions = unit(torch.randn(len(counts), settings.dim, device=problem.device))
    # A root is also counted in rows that say nothing else of its namespace.
    offsets = offsets_from_frequencies(counts.minimum(known), known, settings.temperature)
    if settings.labels == "anchors":
        offsets = torch.ones_like(offsets)
    if settings.nested:
        directions = inherit(directions, problem.implications, _SPREAD)
        offsets = offsets.masked_fill(counts == 0, MAX_OFFSET)
    return directions, offsets


class _Embedded(LabelSpace):
    """Labels that a graph network computes."""

    def __init__(self, embedder: nn.Module, labels: Tensor) -> None:
        super().__init__()
        self.embedder, self._labels = embedder, labels

    def forward(self) -> LabelTable:
        return LabelTable(*self.embedder(self._labels))


def _from_graph(
    problem: Problem, encoder: nn.Module, directions: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor]:
    """Train the GNN with the encoder for a few steps, and return its labels."""
    from hexlearn.nn.gnn import GraphEmbedder

    settings, device, rows = problem.settings, problem.device, problem.rows
    assert isinstance(problem.label_loss, ConstraintLoss)
    profiles = mean_instances(rows.matrix, rows.targets[:, problem.order], settings.dim)
    features = as_tensor(profiles, device) + _IDENTITY_SHARE * directions
    edges = problem.label_loss.implications, problem.label_loss.exclusions
    if settings.nested:
        features = inherit(features, problem.implications, _SPREAD)
        edges = torch.from_numpy(problem.implications).to(device), edges[1]
    embedder = GraphEmbedder(features, offsets, *edges, _LEAN).to(device)
    labels = _Embedded(embedder, torch.arange(len(offsets), device=device))
    learner = InstanceLearner(problem, encoder, labels)
    for batch in problem.batches.shuffled(settings.batch_size, settings.start_steps):
        learner.step(*batch)
    with torch.no_grad():
        return labels.finished()


def mean_instances(inputs: Matrix, targets: sparse.csr_array, dim: int) -> np.ndarray:
    """Return each label's mean instance in ``dim`` random directions, shrunk where rows are few."""
    projection = torch.randn(inputs.shape[1], dim).numpy()
    projected = np.vstack([block @ projection for block in blocks(inputs)])
    projected -= projected.mean(axis=0)
    counts = label_counts(targets)
    means = (targets.T.astype(np.float32) @ projected) / (counts + _SHRINKAGE_ROWS)[:, None]
    typical = np.linalg.norm(means[counts > 0], axis=1).mean()
    return means / max(typical, 1e-6)


def flat_dimension(targets: sparse.csr_array) -> int:
    """Return the dimension that gives each label with rows an axis of its own."""
    count = int(np.count_nonzero(label_counts(targets)))
    if count > _MOST_FLAT_LABELS:
        raise HexlearnError(
            f"hidden-flat needs a dimension for each of {count:,} labels, and allows "
            f"{_MOST_FLAT_LABELS:,}. Use --preset hidden, or raise min_support in a --config file."
        )
    return max(2, count)


def _first_vectors(problem: Problem, loss: CooccurrenceLoss) -> Vectors:
    """Return the identity, or vectors that are fitted to ``loss`` alone."""
    settings, shape = problem.settings, (len(problem.order), problem.settings.dim)
    if settings.labels == "identity":
        return Vectors(torch.eye(*shape, device=problem.device), trained=False)
    vectors = Vectors(torch.randn(shape, device=problem.device) * 0.1 * settings.dim**-0.5)
    optimiser = torch.optim.Adam(vectors.parameters(), _RATE_ALONE)
    for _ in range(_STEPS_ALONE[settings.labels] if settings.cooccurrence_weight else 0):
        optimiser.zero_grad()
        loss.of(*vectors().take(loss.draw())).backward()
        optimiser.step()
    return Vectors(vectors.vectors, trained=settings.labels == "vectors")
