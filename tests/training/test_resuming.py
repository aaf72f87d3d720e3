"""A run that goes on from any checkpoint ends with the weights of one that never stopped."""

import copy

import pytest
import torch
from scipy import sparse
from torch.testing import assert_close

from hexlearn.training import pipeline
from hexlearn.training.checkpoint import Checkpointer, read_checkpoint, write_checkpoint
from hexlearn.training.dataset import Dataset
from hexlearn.training.loop import Job
from synthetic import (
    SMALL,
    clusters,
    dataset,
    instances,
    named_tree,
    namespaced_dataset,
    text_dataset,
    tree,
)


class Eager(Checkpointer):
    """Keeps the state of every epoch."""

    def __init__(self, saved=None):
        self.states = []
        super().__init__(lambda state: self.states.append(copy.deepcopy(state)), saved)

    def is_due(self):
        return True


def outcome(model):
    geometry = model.network.geometry
    tensors = [model.network.encoder.state_dict(), model.points, model.threshold]
    return [*tensors, geometry.directions, geometry.offsets, geometry.temperature]


def check_every_checkpoint(fit, stages):
    checkpointer = Eager()
    unbroken = fit(checkpointer)
    assert len(checkpointer.states) >= len(unbroken.history)  # a trial has an epoch too
    assert stages in unbroken.history[-1].stage
    for done, state in enumerate(checkpointer.states, 1):
        resumed = Eager(state)
        model = fit(resumed)
        assert_close(outcome(model), outcome(unbroken), atol=0, rtol=0)
        assert model.history == unbroken.history
        assert len(resumed.states) == len(checkpointer.states) - done


def test_a_checkpoint_file_gives_back_tensors_of_any_kind(tmp_path):
    table = torch.arange(6).view(2, 3)
    kinds = (torch.uint8, torch.float64, torch.bool, torch.int32, torch.float32)
    state = {str(kind): table[0].to(kind) for kind in kinds}
    state |= {"table": table, "same": table, "empty": table[:0], "one": table[0, 1], "n": [2**70]}
    write_checkpoint(tmp_path / "file", state)
    found = read_checkpoint(tmp_path / "file")
    assert found.pop("n") == state.pop("n")
    assert_close(found, state, atol=0, rtol=0)


def sparse_dataset():
    data = clusters(tree(), rows=60)
    features = sparse.csr_array(data.features.numeric * (data.features.numeric > 1))
    return Dataset(tree(), instances(features, data.labels.true))


@pytest.mark.parametrize(
    ("task", "overrides", "last_stage"),
    [
        (lambda: dataset(rows=60), {"constraint_batch": 4, "nested": False}, "Training"),
        (lambda: dataset(rows=60), {}, "Training"),
        (sparse_dataset, {"refit": True, "start": "random"}, "Refitting"),
        (lambda: dataset(rows=60), {"preset": "hmi", "sample_ratio": 0.5}, "Training"),
        (namespaced_dataset, {"preset": "hidden", "sample_ratio": 0.5}, "Training"),
        (text_dataset, {"encoder": "textcnn", "epochs": 2, "refit": True}, "Refitting"),
    ],
)
def test_training_on_instances(task, overrides, last_stage):
    task, overrides = task(), SMALL | {"epochs": 3} | overrides
    check_every_checkpoint(
        lambda checkpointer: pipeline.fit(task, overrides, Job(checkpointer)),
        last_stage,
    )


def test_the_trial_of_nested_and_free_balls(monkeypatch):
    monkeypatch.setattr("hexlearn.training.defaults._MANY_EDGES", 1)
    monkeypatch.setattr("hexlearn.training.from_instances._TRIAL_STEPS", 3)
    task, overrides = dataset(rows=60), SMALL | {"epochs": 1}
    check_every_checkpoint(lambda saved: pipeline.fit(task, overrides, Job(saved)), "Training")


@pytest.mark.parametrize("overrides", [{}, {"refit": True, "start": "random"}])
def test_training_on_an_ontologys_text(overrides):
    graph = named_tree()
    terms = [term._replace(name=f"kind {term.name}") for term in graph.terms]
    graph = graph.validated(terms, graph.asserted_implications, graph.asserted_exclusions)
    overrides = {"dim": 4, "epochs": 2, "batch_size": 8} | overrides
    check_every_checkpoint(
        lambda checkpointer: pipeline.fit(Dataset(graph), overrides, Job(checkpointer)),
        "Training",
    )
