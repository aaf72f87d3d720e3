"""A run that goes on from any checkpoint ends with the weights of one that never stopped."""

import copy

import pytest
import torch
from scipy import sparse
from torch.testing import assert_close

from hexlearn.training import from_instances, from_ontology
from hexlearn.training.checkpoint import Checkpointer, read_checkpoint, write_checkpoint
from hexlearn.training.splits import Splits
from synthetic import (
    CPU,
    SMALL,
    clusters,
    instances,
    named_tree,
    namespaced_splits,
    splits,
    text_splits,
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
    geometries = [model.network.geometry, *(probe.geometry for probe in model.probes)]
    tensors = [model.network.encoder.state_dict(), model.points, model.threshold]
    return tensors + [(each.directions, each.offsets, each.temperature) for each in geometries]


def check_every_checkpoint(fit, stages):
    checkpointer = Eager()
    unbroken = fit(checkpointer)
    assert len(checkpointer.states) == len(unbroken.history)
    assert stages in unbroken.history[-1].stage
    for done, state in enumerate(checkpointer.states, 1):
        resumed = Eager(state)
        model = fit(resumed)
        assert_close(outcome(model), outcome(unbroken), atol=0, rtol=0)
        assert model.history == unbroken.history
        assert len(resumed.states) == len(unbroken.history) - done


def test_a_checkpoint_file_gives_back_tensors_of_any_kind(tmp_path):
    table = torch.arange(6).view(2, 3)
    kinds = (torch.uint8, torch.float64, torch.bool, torch.int32, torch.float32)
    state = {str(kind): table[0].to(kind) for kind in kinds}
    state |= {"table": table, "same": table, "empty": table[:0], "one": table[0, 1], "n": [2**70]}
    write_checkpoint(tmp_path / "file", state)
    found = read_checkpoint(tmp_path / "file")
    assert found.pop("n") == state.pop("n")
    assert_close(found, state, atol=0, rtol=0)


def sparse_problem():
    data = clusters(tree(), rows=60)
    features = sparse.csr_array(data.features.numeric * (data.features.numeric > 1))
    return Splits.of(tree(), instances(features, data.targets), None, {})


@pytest.mark.parametrize(
    ("task", "chosen", "last_stage"),
    [
        (lambda: splits(rows=60), {"constraint_batch": 4}, "Finishing"),
        (sparse_problem, {"refit": True, "start": "random"}, "Refitting"),
        (lambda: splits(rows=60), {"preset": "hmi", "sample_ratio": 0.5}, "Training"),
        (namespaced_splits, {"preset": "hidden", "sample_ratio": 0.5}, "Training"),
        (lambda: text_splits("textcnn"), {"epochs": 2, "refit": True}, "Refitting"),
    ],
)
def test_training_on_instances(task, chosen, last_stage):
    task, chosen = task(), SMALL | {"epochs": 3} | chosen
    check_every_checkpoint(
        lambda checkpointer: from_instances.fit(task, chosen, CPU, checkpointer=checkpointer),
        last_stage,
    )


@pytest.mark.parametrize("chosen", [{}, {"refit": True, "start": "random"}])
def test_training_on_an_ontologys_text(chosen):
    graph = named_tree()
    terms = [term._replace(name=f"kind {term.name}") for term in graph.terms]
    graph = graph.validated(terms, graph.asserted_implications, graph.asserted_exclusions)
    chosen = {"dim": 4, "epochs": 2, "batch_size": 8, "start_steps": 1} | chosen
    check_every_checkpoint(
        lambda checkpointer: from_ontology.fit(graph, chosen, CPU, checkpointer=checkpointer),
        "Finishing",
    )
