"""Untrained models over any graph: prediction and evaluation must be right for any weights."""

import numpy as np
import torch
from torch import nn

from hexlearn.constraints.planning import plan_for_instances
from hexlearn.data.columns import Columns
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.geometry.halfspaces import unit
from hexlearn.geometry.points import lift
from hexlearn.model.classifier import Classifier
from hexlearn.nn.network import LabelGeometry, Network
from hexlearn.settings import Settings

DIM = 4


class Lifting(nn.Module):
    def __init__(self, members):
        super().__init__()
        self.members = members

    def forward(self, inputs):
        return torch.stack([lift(inputs.roll(member, 1)) for member in range(self.members)])


def random_model(graph, annotated, seed=0, *, score="distance", members=1, threshold=0.4, **chosen):
    """Return a model whose encoder reads DIM columns."""
    random, size = np.random.default_rng(seed), len(graph.labels)
    temperature, settings = chosen.pop("temperature", 2.0), Settings(**chosen)
    constraints, targets = plan_for_instances(graph, annotated, settings)
    directions = unit(torch.from_numpy(random.standard_normal((size, DIM), np.float32)))
    offsets = torch.from_numpy(random.standard_normal(size, np.float32) - 0.5)
    return Classifier(
        settings=settings,
        graph=graph,
        constraints=constraints,
        inputs=InstanceInputs(Columns(DIM)),
        network=Network(Lifting(members), LabelGeometry(directions, offsets, temperature, score)),
        threshold=threshold,
        targets=targets,
        observed=graph.close(annotated),
        points=torch.zeros(size, DIM + 1),
    )


def random_rows(count, seed=0):
    return np.random.default_rng([seed, 1]).standard_normal((count, DIM), np.float32)
