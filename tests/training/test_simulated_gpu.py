"""The commands on a simulated GPU: real values, and the rules of a device."""

import json
import warnings

import pytest
import torch

import tables
from hexlearn.nn.poincare import geoopt
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.distributed import ProcessGroup
from hexlearn.training.training_set import TrainingSet
from simulated_gpu import SimulatedGpu, is_there
from synthetic import SMALL, namespaced_dataset, text_dataset


@pytest.fixture(params=["cuda", "mps"])
def gpu(request, monkeypatch):
    with warnings.catch_warnings(action="ignore"):
        import torch_geometric  # noqa: F401  it inspects torch as it loads

    with SimulatedGpu(request.param).installed(monkeypatch) as gpu:
        yield gpu


cuda_only = pytest.mark.parametrize("gpu", ["cuda"], indirect=True)


@cuda_only
def test_the_stand_in_refuses_and_records_what_a_gpu_does(gpu):
    there, here = torch.ones(3, device=gpu.device), torch.ones(3)
    assert ((there * 2).device, (there * 2).cpu().device) == (gpu.device, here.device)
    for mistake in (lambda: there + here, there.numpy, lambda: here[there.long()]):
        with pytest.raises(AssertionError):
            mistake()
    gpu.waits.clear()
    assert (there[there > 0].sum().item(), len(gpu.waits)) == (3, 2)


def scores(path):
    return {(row["id"], row["label"]): float(row["score"]) for row in tables.read(path)}


def test_the_whole_chain_runs_and_agrees_with_the_cpu(gpu, hexlearn, example, tmp_path):
    (tmp_path / "small.toml").write_text("members = 1\nhidden_width = 32\n")
    device, test = ("--device", gpu.device), example / "test.csv"
    quick = ("--epochs", 2, "--dim", 8, *device)
    hexlearn("build-hex", example / "instruments.obo")
    hexlearn("train", "--data", example / "train.csv", "--config", "small.toml", *quick, "--refit")
    assert gpu.operations > 1000
    for where in (gpu.device, "cpu"):
        hexlearn("predict", test, "--top-k", 100, "--device", where, "-o", f"{where}.tsv")
    assert scores(f"{gpu.device}.tsv") == pytest.approx(scores("cpu.tsv"), abs=1e-3)
    assert json.loads(hexlearn("evaluate", test, "--json", *device).stdout)["hcv"] == 0
    hexlearn("train", "-o", "text", *quick)
    (tmp_path / "new.tsv").write_text("name\nbaritone guitar\n")
    hexlearn("predict", "new.tsv", "--model", "text", *device)
    assert tables.read("predictions.tsv")


def learner_on(gpu, dataset, **overrides):
    overrides = SMALL | overrides
    splits = dataset.split(defaults.before_data(overrides))
    settings = defaults.for_instances(overrides, defaults.DataShape.of(splits, Settings()))
    return TrainingSet.of(splits, splits.train, settings).learner(gpu.device)


class FirstOfTwo(ProcessGroup):
    """Takes half of each batch, with no process to talk to."""

    def parallel(self, module):
        return module

    def average(self, tensors):
        pass


@cuda_only
@pytest.mark.parametrize("group", [ProcessGroup(), FirstOfTwo(size=2)], ids=["alone", "shared"])
@pytest.mark.parametrize(
    ("dataset", "overrides"),
    [
        (namespaced_dataset, {}),
        (namespaced_dataset, {"labels": "anchors"}),
        (text_dataset, {"encoder": "ngrams"}),
        (text_dataset, {"encoder": "textcnn"}),
    ],
)
def test_no_step_waits_for_the_device(gpu, dataset, overrides, group):
    learner = learner_on(gpu, dataset(), **overrides).share_with(group)
    before = [weight.detach().clone() for weight in learner.parameters()]
    batches = learner.batches.shuffled(32)
    learner.step(*next(batches))
    gpu.waits.clear()
    learner.step(*next(batches))
    assert gpu.waits == []
    assert all(map(is_there, learner.parameters()))
    # Riemannian Adam has moved the points of the ball, and left them in it.
    curved = [
        (weight, old)
        for weight, old in zip(learner.parameters(), before, strict=True)
        if isinstance(weight, geoopt.ManifoldParameter)
    ]
    assert curved
    assert all(not new.equal(old) and new.norm(dim=-1).max() < 1 for new, old in curved)
