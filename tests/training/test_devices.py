import numpy as np
import pytest
import torch

from hexlearn.data.ngrams import Vocabulary
from hexlearn.training import from_instances, from_ontology, presets
from hexlearn.training.constraints import plan_for_ontology
from hexlearn.training.devices import choose_device
from hexlearn.training.ontology_learner import OntologyLearner
from hexlearn.training.problem import Prepared
from hexlearn.training.storage import load_model, save_model
from synthetic import SMALL, named_tree, problem

META = torch.device("meta")


@pytest.fixture
def meta_adam(monkeypatch):
    """Meta tensors hold no values and refuse to mix with the CPU's. Only fused Adam lacks them."""
    adam = torch.optim.AdamW
    monkeypatch.setattr(
        torch.optim, "AdamW", lambda *given, fused, **options: adam(*given, **options)
    )


@pytest.mark.usefixtures("meta_adam")
@pytest.mark.parametrize("chosen", [{}, {"objective": "hinge"}])
def test_a_step_stays_on_its_device_and_never_waits_for_it(chosen):
    task = problem()
    settings = presets.for_instances(SMALL | chosen, task.shape({}))[0]
    learner = Prepared.of(task, task.train, settings).learner(META)
    learner.step(*next(learner.batches.shuffled(8)))
    assert {weight.device for weight in learner.parameters()} == {META}


@pytest.mark.usefixtures("meta_adam")
def test_learning_from_text_stays_on_its_device(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "item", lambda tensor: 1.0)
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: torch.zeros_like(tensor, device="cpu"))
    graph, settings = named_tree(), presets.for_ontology({"dim": 4}, 13)
    text = Vocabulary.fit(graph.terms).vectors(graph.terms)
    learner = OntologyLearner(text, plan_for_ontology(graph, settings), settings, META)
    learner.run_epoch()
    assert learner.snapshot().geometry.directions.device == META


@pytest.mark.skipif(choose_device("auto").type == "cpu", reason="there is no GPU")
def test_models_trained_on_a_gpu_predict_the_same_on_the_cpu(tmp_path):
    device, task, graph = choose_device("auto"), problem(), named_tree()
    instances, text = from_instances.fit(task, SMALL, device), from_ontology.fit(graph, {}, device)
    for model, matrix in (
        (instances, instances.inputs.scaler.transform(task.valid.matrix)),
        (text, text.inputs.vocabulary.vectors(graph.terms).joined()),
    ):
        save_model(model, tmp_path / "model")
        on_cpu = load_model(tmp_path / "model").network.scores(matrix)
        np.testing.assert_allclose(model.network.to(device).scores(matrix), on_cpu, atol=1e-3)
