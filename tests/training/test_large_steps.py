"""Cutting a step into blocks of labels, or among processes, changes nothing but rounding."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from torch.testing import assert_close

from hexlearn.data.views import RowView
from hexlearn.nn import fused
from hexlearn.nn.devices import seeded
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.batches import Batches
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup
from hexlearn.training.training_set import TrainingSet
from synthetic import CPU, SMALL, namespaced_splits, text_splits

MODELS = [
    {"members": 2, "constraint_batch": 4},
    {"objective": "hinge", "skip": True},
    {"preset": "hmi"},
    {"preset": "hidden"},
]


class Unconnected(ProcessGroup):
    """One of several processes, whose gradients the test averages."""

    def parallel(self, module):
        return module


def gradients(overrides, group=SINGLE_PROCESS, rows=16, layout=lambda matrix: matrix, task=None):
    task = task or namespaced_splits()
    settings = defaults.for_instances(
        SMALL | {"start": "random"} | overrides, defaults.DataShape.of(task, Settings())
    )
    training_set = TrainingSet.of(task, task.train, settings)
    with seeded(0):
        learner = (
            replace(training_set, matrix=layout(training_set.matrix)).learner(CPU).share_with(group)
        )
        learner.backward(*next(learner.batches.shuffled(rows)))
    return [weight.grad for weight in learner.parameters()]


@pytest.mark.parametrize("overrides", MODELS)
def test_blocks_of_labels_give_the_gradient_of_the_whole(overrides, monkeypatch):
    whole = gradients(overrides)
    monkeypatch.setattr(fused, "_MOST_UNSPLIT", 0)
    monkeypatch.setattr(fused, "_CPU_BLOCK", 64)
    assert len(fused.label_blocks(torch.empty(1, 13, 9), 13)) > 2
    assert_close(gradients(overrides), whole, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("overrides", MODELS)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [16, 2])
def test_the_mean_gradient_of_three_processes_is_that_of_one(overrides, layout, rows):
    shares = [gradients(overrides, Unconnected(rank, 3), rows, layout) for rank in range(3)]
    mean = [sum(parts) / 3 for parts in zip(*shares, strict=True)]
    assert_close(mean, gradients(overrides, SINGLE_PROCESS, rows, layout), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("encoder", ["ngrams", "textcnn"])
def test_processes_share_batches_of_text_too(encoder):
    task = text_splits(encoder)
    shares = [gradients({}, Unconnected(rank, 2), task=task) for rank in range(2)]
    mean = [sum(parts) / 2 for parts in zip(*shares, strict=True)]
    assert_close(mean, gradients({}, task=task), atol=1e-5, rtol=1e-4)


@settings(max_examples=20)
@given(
    st.integers(1, 30),
    st.integers(1, 9),
    st.sampled_from([np.asarray, sparse.csr_array, RowView.of]),
)
def test_batches_hold_every_row_once_beside_its_labels(rows, size, layout):
    random = np.random.default_rng(rows)
    inputs = np.float32(random.random((rows, 4)) * (random.random((rows, 4)) < 0.5))
    inputs[:, 0], targets = np.arange(rows), random.random((rows, 5)) < 0.2
    batches = list(Batches(layout(inputs), sparse.csr_array(targets), CPU).shuffled(size))
    found = np.vstack([np.hstack([x.to_dense().numpy(), y.numpy()]) for x, y in batches])
    np.testing.assert_array_equal(found[found[:, 0].argsort()], np.hstack([inputs, targets]))
    assert max(len(y) for _, y in batches) <= size
