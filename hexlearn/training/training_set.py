"""What a learner is given: scaled rows, closed labels and constraints."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hexlearn.constraints.planning import Constraints, plan_for_instances
from hexlearn.data.views import Matrix
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.graph.cooccurrence import label_counts
from hexlearn.graph.counted import known_namespaces
from hexlearn.nn.network import Network
from hexlearn.settings import Settings
from hexlearn.training.instance_learner import InstanceLearner
from hexlearn.training.label_start import first_labels, flat_dimension
from hexlearn.training.problem import Problem
from hexlearn.training.supervision import Supervision

if TYPE_CHECKING:
    from hexlearn.training.splits import Split, Splits


@dataclass(frozen=True)
class TrainingSet:
    """Rows and constraints as one set of settings wants them."""

    settings: Settings
    inputs: InstanceInputs
    matrix: Matrix
    targets: sparse.csr_array
    constraints: Constraints
    supervision: Supervision

    @classmethod
    def of(cls, splits: "Splits", split: "Split", settings: Settings) -> Self:
        """Scale the rows, and plan the constraints that agree with them."""
        constraints, targets = plan_for_instances(
            splits.graph, split.annotated, settings, splits.given
        )
        if settings.labels == "identity":
            settings = replace(settings, dim=flat_dimension(targets))
        inputs, matrix = splits.inputs.fit_transform(split.matrix, targets, settings)
        graph = splits.graph if settings.closure == "full" else constraints.kept
        namespaces = known_namespaces(splits.graph, split.annotated)
        # What is false of a label is false of its descendants. In a row that speaks of every
        # namespace and has no unknown cell, all that is absent is false already.
        negatives, unknown = split.negatives, split.unknown
        if negatives is not None and (namespaces is not None or unknown is not None):
            trained = sparse.diags_array(label_counts(targets) > 0, dtype=bool)
            negatives = sparse.csr_array(negatives @ (trained @ graph.ancestors).T)
        else:
            negatives = None
        supervision = Supervision(namespaces, unknown, negatives, split.weights)
        return cls(settings, inputs, matrix, targets, constraints, supervision)

    def learner(self, device: torch.device, steps: int | None = None) -> InstanceLearner:
        """Return an untrained model of these rows. ``steps`` makes an epoch so many steps long."""
        problem, encoder = Problem(self, device), self.inputs.encoder(self.settings).to(device)
        return InstanceLearner(problem, encoder, first_labels(problem, encoder), steps)

    def label_points(self, network: Network) -> Tensor:
        """Return the mean point of each label's rows; the origin for a label with none."""
        points = torch.cat([block.mean(0).cpu() for block in network.points(self.matrix)]).numpy()
        counts = label_counts(self.targets)
        means = (self.targets.T.astype(np.float32) @ points) / np.maximum(counts, 1)[:, None]
        means[counts == 0, -1] = 1
        return torch.from_numpy(means.astype(np.float32))
