"""Where the labels are before training on instances begins."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from hexlearn.data.views import take_rows
from hexlearn.encoders.label_text import encoded_texts, projected_texts, space_coordinates
from hexlearn.errors import HexlearnError
from hexlearn.geometry.halfspaces import MAX_OFFSET, unit
from hexlearn.geometry.nesting import Nesting, inherit
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import Pairs, adjacency
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.gnn import BEFORE_TRAINING, EDGE_FEATURES, MOST_NEIGHBOURS, LabelGnn
from hexlearn.nn.labels import (
    Anchors,
    HalfSpaces,
    LabelSpace,
    NestedHalfSpaces,
    Vectors,
    offsets_from_frequencies,
)
from hexlearn.training.problem import Problem

_SHRINKAGE_ROWS, _MOST_ROWS = 10, 20_000
# The length of a random vector beside a label's text, so that labels with one text start apart.
_IDENTITY = 0.1
_SPREAD = 0.3
_PARTING_STEPS, _PARTING_RATE, _PULL = 100, 0.2, 0.02
# Soft, or the labels would fly much further apart than they need.
_PARTING_STIFFNESS = 0.2, 1.1
# A small data set ends in a few hundred steps, too few for the second term to shape random vectors.
_STEPS_ALONE, _RATE_ALONE = {"vectors": 100, "cascaded": 300}, 0.01
_MOST_FLAT_LABELS = 8_192


def first_labels(problem: Problem, encoder: nn.Module) -> LabelSpace:
    """Return the labels that training starts from, in the space that the settings name."""
    settings, device = problem.settings, problem.device
    if isinstance(problem.label_loss, CooccurrenceLoss):
        return _first_vectors(problem, problem.label_loss)
    directions = _first_directions(problem, encoder)
    if settings.labels == "anchors":
        return Anchors(directions, torch.ones(len(directions))).to(device)

    targets = problem.rows.targets
    counts, known = (
        torch.from_numpy(each[problem.order])
        for each in (label_counts(targets), problem.rows.supervision.rows_per_label(targets))
    )
    # A root is also counted in rows that say nothing else of its namespace.
    offsets = offsets_from_frequencies(counts.minimum(known), known, settings.temperature)
    if not settings.nested:
        return HalfSpaces(directions.to(device), offsets.to(device), problem.size)
    directions = inherit(directions, problem.implications, _SPREAD)
    nesting = Nesting(problem.implications, len(offsets))
    own = offsets.masked_fill(counts == 0, MAX_OFFSET)
    labels = NestedHalfSpaces(directions, own, nesting, problem.exclusions).to(device)
    if len(problem.exclusions):
        frequencies = torch.sigmoid(-settings.temperature * offsets[: problem.scored])
        _part(labels, problem.label_loss, frequencies.to(device), settings.temperature)
    return labels


def _part(
    labels: NestedHalfSpaces, loss: ConstraintLoss, frequencies: Tensor, temperature: float
) -> None:
    """Move exclusive labels apart, in large steps and with no rows: as if all lay at the origin.

    At the rows' pace that takes hundreds of steps, in which little else is learned.
    """
    turn = _PARTING_RATE * labels.directions.shape[1] ** -0.5
    groups = [{"params": [labels.directions], "lr": turn}, {"params": [labels.offsets]}]
    optimiser = torch.optim.Adam(groups, _PARTING_RATE, betas=(0.8, 0.9))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _PARTING_STEPS)
    for stiffness in np.geomspace(*_PARTING_STIFFNESS, _PARTING_STEPS).tolist():
        table = labels()
        logits = -temperature * table.offsets[: len(frequencies)]
        fit = binary_cross_entropy_with_logits(logits, frequencies, reduction="sum")
        directions, offsets = table.take(loss.draw())
        (_PULL * fit + table.penalty + loss.of(directions, offsets, stiffness)).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        loss.step()


@torch.no_grad()
def start_matrix(graph: HexGraph) -> sparse.csr_array:
    """Return the GNN's start as a [labels, labels] matrix, to multiply the labels' vectors by.

    Before training the GNN is linear, so this serves for sparse vectors too.
    """
    size = len(graph.labels)
    parents = _parents(graph.asserted_implications.pairs, size)
    (sources, labels), weights = LabelGnn(BEFORE_TRAINING).edges(*parents)
    heard = sparse.csr_array((weights.numpy(), (labels.numpy(), sources.numpy())), (size, size))
    return heard + BEFORE_TRAINING.text * sparse.eye_array(size, dtype=np.float32, format="csr")


@torch.no_grad()
def _first_directions(problem: Problem, encoder: nn.Module) -> Tensor:
    """Return unit directions on the CPU: random, from each label's text, or from the GNN."""
    settings, rows, scored = problem.settings, problem.rows, problem.scored
    identities = unit(torch.randn(len(problem.order), settings.dim))
    if settings.start == "random":
        return identities

    some = np.arange(0, rows.targets.shape[0], 1 + rows.targets.shape[0] // _MOST_ROWS)
    points = space_coordinates(encoder.eval(), take_rows(rows.matrix, some), problem.device)
    centre, graph = points.mean(0), rows.constraints.kept
    terms = [graph.terms[label] for label in problem.order[:scored]]
    texts = torch.zeros_like(identities)
    if rows.inputs.columns.holds == "text":
        texts[:scored] = encoded_texts(terms, rows.inputs, encoder, centre, problem.device)
    else:
        texts[:scored] = projected_texts(terms, settings.dim)
    encoder.train()
    texts = unit(texts + _IDENTITY * identities)
    if settings.start == "text":
        return texts

    own = unit(texts + _prototypes(points - centre, rows.targets[some][:, problem.order]))
    if not settings.use_implications:
        return own
    mixing = start_matrix(graph)[problem.order][:, problem.order]
    return unit(torch.from_numpy(mixing @ own.numpy()))


def _parents(implications: Pairs, size: int) -> tuple[Tensor, Tensor]:
    """Return each label's parents as the GNN's first relation, with features that favour none."""
    table = adjacency(implications, size)
    counts = np.diff(table.indptr)
    filled = np.arange(counts.max(initial=1)) < counts[:, None]
    parents = np.full(filled.shape, -1)
    parents[filled] = table.indices
    neighbours = torch.from_numpy(parents[:, None, :MOST_NEIGHBOURS])
    return neighbours, torch.zeros(*neighbours.shape, EDGE_FEATURES)


def _prototypes(points: Tensor, targets: sparse.csr_array) -> Tensor:
    """Return each label's mean point, shrunk where rows are few. A typical one has length 1."""
    counts = label_counts(targets)
    means = (targets.T.astype(np.float32) @ points.numpy()) / (counts + _SHRINKAGE_ROWS)[:, None]
    typical = np.linalg.norm(means, axis=1).sum() / max(np.count_nonzero(counts), 1)
    return torch.from_numpy(means / max(typical, 1e-6)).float()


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
