"""Fit the GNN on the validation rows, which carry labels that training lacks."""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hexlearn.data.views import take_rows
from hexlearn.evidence.unseen import placeable, places_unseen
from hexlearn.geometry.halfspaces import signed_distances
from hexlearn.model.classifier import Classifier
from hexlearn.model.zero_shot import GnnInputs, LabelNeighbours, fill_in, trained_directions
from hexlearn.nn.devices import seeded
from hexlearn.nn.gnn import LabelGnn
from hexlearn.progress import SILENT, Progress
from hexlearn.training.splits import Splits

_MOST_ROWS, _MOST_SEEN, _MOST_UNSEEN = 1_000, 800, 400
_STEPS, _RATE = 60, 0.05
_SHARPNESS = 3.0
# A pull towards the first weights, so that a few rows cannot move them far.
_PULL = 1.0


def add_zero_shot(
    model: Classifier, held_out: Classifier, splits: Splits, progress: Progress = SILENT
) -> tuple[Classifier, Classifier]:
    """Return both models with a ball for each untrained label, where the GNN can give one.

    Args:
        held_out: The model that never saw the validation rows: ``model``, unless that is a refit.
            Both remember their rows, the training rows first.
    """
    if splits.valid is None or not places_unseen(model.settings, model.constraints):
        return model, held_out
    with progress.task("Placing the rare and unseen labels"), seeded(model.settings.seed):
        nested, rows = model.settings.nested, len(splits.train.ids)
        neighbours = LabelNeighbours(held_out, _untrained(held_out))
        weights = {name: value.numpy() for name, value in LabelGnn().state_dict().items()}
        same = held_out is model
        if len(neighbours.labels):
            inputs = neighbours.neighbourhoods(rows)
            weights = _fit(held_out, splits, neighbours.labels, inputs)
            held_out = fill_in(held_out, weights, neighbours.labels, inputs, nested)
        if not same:
            neighbours = LabelNeighbours(model, _untrained(model))
        if not len(neighbours.labels):
            # A later release of the ontology may still bring new labels.
            return (model := replace(model, label_gnn=weights)), model if same else held_out
        model = fill_in(model, weights, neighbours.labels, neighbours.neighbourhoods(), nested)
    return model, held_out


def _untrained(model: Classifier) -> NDArray[np.intp]:
    return np.flatnonzero(placeable(model.constraints, model.support))


def _fit(
    model: Classifier, splits: Splits, labels: NDArray, inputs: GnnInputs
) -> dict[str, NDArray]:
    """Directions learn to rank each label's rows first, and offsets to give true probabilities."""
    assert splits.valid is not None
    valid, random = splits.valid, np.random.default_rng(model.settings.seed)
    rows = np.sort(random.permutation(len(valid.ids))[:_MOST_ROWS])
    unknown = None if valid.unknown is None else valid.unknown[rows]
    truth = model.ground_truth(valid.annotated[rows], unknown)
    chosen, weights = _sample(truth.counted[:, labels].sum(axis=0) > 0, random)
    true = torch.from_numpy(truth.counted[:, labels[chosen]].toarray()).float()
    known = torch.from_numpy(truth.patterns[:, labels[chosen]][truth.pattern_of]).float()
    matrix = model.inputs.transform(take_rows(valid.matrix, rows))
    members = torch.cat(list(model.network.points(matrix)), dim=1)

    gnn, balls = LabelGnn(), trained_directions(model)
    some, cells = torch.from_numpy(chosen), float(true.sum())
    inputs = GnnInputs(inputs.neighbourhoods.take(some), inputs.features[some])
    temperature = model.network.geometry.temperature
    caps = _parents_logits(model, members, inputs)
    held = (gnn.attention, gnn.gates, gnn.offset.weight)
    starts = [(weight, weight.detach().clone()) for weight in held]
    optimiser = torch.optim.Adam(gnn.parameters(), _RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    seen = true.any(0)
    for step in range(_STEPS):
        points = members[step % len(members)]
        directions, offsets = inputs.balls(gnn, *balls)
        logits = temperature * signed_distances(points, directions.detach(), offsets)
        logits = -torch.logaddexp(-logits, -caps)  # as the final pass caps them, but smoothly
        loss = binary_cross_entropy_with_logits(logits, true, known * weights, reduction="sum")
        if cells:
            depths = signed_distances(points, directions[seen], offsets.detach()[seen])
            loss = loss + _misranked(depths, true[:, seen], known[:, seen])
        drift = sum((weight - start).square().sum() for weight, start in starts)
        optimiser.zero_grad()
        (loss + _PULL * drift).backward()
        optimiser.step()
        schedule.step()
    return {name: value.numpy() for name, value in gnn.state_dict().items()}


def _sample(seen: NDArray[np.bool_], random: np.random.Generator) -> tuple[NDArray, Tensor]:
    """Return some labels with a true row and some with none, and how many each stands for."""
    chosen, weights = [], []
    for group, most in ((np.flatnonzero(seen), _MOST_SEEN), (np.flatnonzero(~seen), _MOST_UNSEEN)):
        chosen.append(random.permutation(group)[:most])
        weights.append(np.full(len(chosen[-1]), max(1, len(group) / most)))
    return np.concatenate(chosen), torch.from_numpy(np.concatenate(weights)).float()


def _parents_logits(model: Classifier, members: Tensor, inputs: GnnInputs) -> Tensor:
    """Return the lowest logit among each label's nearest trained ancestors, [rows, labels]."""
    ancestors = inputs.neighbourhoods.neighbours[:, 0]
    ancestors = torch.where(ancestors >= 0, ancestors, ancestors[:, :1])
    distinct, places = ancestors.unique(return_inverse=True)
    logits = model.network.geometry.only(distinct.numpy()).logits(members).mean(0)
    return logits[:, places].amin(-1)


def _misranked(depths: Tensor, true: Tensor, known: Tensor) -> Tensor:
    """Return a smooth ``1 - AUC``, summed over the labels. One true row stands for each label."""
    first = torch.multinomial(true.T, 1).T
    gaps = (depths - depths.gather(0, first)) / depths.std(0, correction=0).clamp_min(1e-3)
    false = known * (1 - true)
    return ((_SHARPNESS * gaps).sigmoid() * false / false.sum(0).clamp_min(1)).sum()
