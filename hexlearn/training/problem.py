"""A training set as a learner reads it: on the device, with the labels that rows score first."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.edges import as_pairs
from hexlearn.nn.constraint_loss import ConstraintLoss
from hexlearn.nn.cooccurrence_loss import CooccurrenceLoss
from hexlearn.nn.path_loss import PathLoss
from hexlearn.training.batches import Batches
from hexlearn.training.supervision import PackedTargets

if TYPE_CHECKING:
    from hexlearn.training.training_set import TrainingSet


class Problem:
    """The rows and the terms of the loss.

    It holds kept constraints and targets only, so withheld edges cannot reach the weights.

    Attributes:
        order: The graph's label at each place of the learner's table.
        places: The inverse of ``order``, on the device.
        size: How many labels, from the first, are trained. The others keep their start.
        scored: How many labels, from the first, the membership loss scores. They are one slice.
        implications: The kept implications, between places.
        exclusions: Likewise, the enforced exclusions that nested balls must keep apart.
        label_loss: The term of the loss that reads only the labels.
        path_loss: Takes the place of the membership loss where each row has one path.
    """

    def __init__(self, rows: "TrainingSet", device: torch.device) -> None:
        self.rows, self.settings, self.device = rows, rows.settings, device
        settings = rows.settings
        # A half-space that no row is in has nothing to learn from the rows: it starts small, and
        # only nesting moves it. The paper's anchors start anywhere, so they all need the rows.
        scored = (label_counts(rows.targets) > 0) | (settings.labels == "anchors")
        self.order, self.scored = np.argsort(~scored, kind="stable"), int(scored.sum())
        places, first = np.argsort(self.order), self.order[: self.scored]
        self.places = torch.from_numpy(places).to(device)
        self.size = len(places) if settings.nested or settings.score == "dot" else self.scored
        self.implications = as_pairs(places[rows.constraints.kept.asserted_implications.pairs])
        used = settings.use_exclusions and settings.constraint_weight > 0
        self.exclusions = as_pairs(places[rows.constraints.enforced] if used else [])

        self.packed = PackedTargets(
            rows.targets, rows.supervision, first, settings.row_balance, device
        )
        self.batches = Batches(rows.matrix, self.packed.matrix, device)
        targets = rows.targets[:, first]
        self.path_loss = PathLoss(targets).to(device) if settings.single_path else None
        self.label_loss: ConstraintLoss | CooccurrenceLoss
        if settings.score == "dot":
            self.label_loss = CooccurrenceLoss(targets, settings, device)
        else:
            trained = np.where(places < self.size, places, -1)
            self.label_loss = ConstraintLoss(rows.constraints, settings, device, places=trained)
