"""Fit, write and read the perceptrons that ship with hexlearn."""

import json
import re

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from hexlearn.curation.ranking.perceptron import Perceptron


def joined(examples):
    columns, right, weights = zip(*examples, strict=True)
    every = {name: np.concatenate([each[name] for each in columns]) for name in columns[0]}
    return every, np.concatenate(right), np.concatenate(weights)


def standardised(columns):
    matrix = np.array(list(columns.values()), np.float32).T
    ranges = np.stack([matrix.min(0), matrix.mean(0), matrix.max(0), matrix.std(0).clip(0.15)], 1)
    return ranges, torch.from_numpy(np.ascontiguousarray((matrix - ranges[:, 1]) / ranges[:, 3]))


def fit_perceptron(columns, right, weights, steps, disturb, penalties=(0, 0), units=48, batch=512):
    """Fit by Adam, on batches that pass through ``disturb``.

    Args:
        penalties: On the squared weights of the logistic regression, and of the hidden layer.
    """
    torch.manual_seed(0)
    ranges, matrix = standardised(columns)
    right, weights = torch.tensor(right).float(), torch.tensor(weights / weights.mean()).float()
    layer = torch.nn.Linear(len(columns), units + 1)
    outputs = torch.nn.Parameter(0.1 * torch.randn(units))
    layer.weight.data[0], layer.bias.data[0] = 0, torch.logit((right * weights).mean())
    groups = [{"params": [layer.weight, outputs]}, {"params": [layer.bias], "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, lr=0.005, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min(1, 2 - 2 * at / steps))
    decay = torch.tensor([penalties[0]] + [penalties[1]] * units)[:, None]
    for _ in range(steps):
        rows = torch.randint(len(right), (batch,))
        sums = layer(disturb(matrix[rows]))
        logits = sums[:, 0] + sums[:, 1:].relu() @ outputs
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, right[rows], weights[rows]).backward()
        layer.weight.grad += decay * layer.weight.data
        outputs.grad += penalties[1] * outputs.data
        optimiser.step()
        schedule.step()
    arrays = (each.detach().numpy() for each in (layer.weight.T, layer.bias, outputs))
    return Perceptron(list(columns), ranges, *arrays)


def read(path):
    return {name: Perceptron.read(each) for name, each in json.loads(path.read_bytes()).items()}


def write(path, rankers):
    """Write each column's numbers on one line."""
    text = json.dumps({name: each.document() for name, each in rankers.items()}, indent=1)
    path.write_text(re.sub(r"\[[^]]*]", lambda found: "".join(found[0].split()), text) + "\n")
