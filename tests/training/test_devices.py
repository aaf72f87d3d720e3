import copy
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import sparse
from torch.utils._python_dispatch import TorchDispatchMode

from hexlearn import HexlearnError
from hexlearn.constraints.planning import plan_for_ontology
from hexlearn.data.views import RowView
from hexlearn.encoders.terms import Vocabulary
from hexlearn.model.storage import load_model, save_model
from hexlearn.nn.devices import choose_device, larger_batch
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.batches import Batches
from hexlearn.training.checkpoint import Checkpointer
from hexlearn.training.dataset import Dataset
from hexlearn.training.distributed import ProcessGroup
from hexlearn.training.loop import Job
from hexlearn.training.ontology_learner import OntologyLearner
from hexlearn.training.pipeline import fit
from hexlearn.training.training_set import TrainingSet
from synthetic import CPU, SMALL, dataset, named_tree, namespaced_splits, splits, text_splits

META, GPU = torch.device("meta"), choose_device("auto")
needs_gpu = pytest.mark.skipif(GPU == CPU, reason="there is no GPU")


class Operations(TorchDispatchMode):
    """Records the name and the result of every tensor operation."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        result = operation(*arguments, **options or {})
        self.seen.append((operation.overloadpacket.__name__, result))
        return result


def learner_on(device, **overrides):
    task = text_splits(overrides["encoder"]) if "encoder" in overrides else namespaced_splits()
    settings = defaults.for_instances(SMALL | overrides, defaults.DataShape.of(task, Settings()))
    return TrainingSet.of(task, task.train, settings).learner(device)


def test_auto_prefers_cuda_then_mps_and_a_missing_device_is_refused(monkeypatch):
    monkeypatch.setattr("hexlearn.nn.devices._fault_of", lambda _: None)
    for gpus, mps, expected in ((2, True, "cuda:0"), (0, True, "mps"), (0, False, "cpu")):
        monkeypatch.setattr(torch.cuda, "device_count", lambda gpus=gpus: gpus)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda mps=mps: mps)
        assert choose_device("auto") == torch.device(expected)
    with pytest.raises(HexlearnError, match=r"no device 'cuda'.*auto, cpu"):
        choose_device("cuda")


@pytest.fixture
def old_driver(monkeypatch):
    """torch counts a card, and fails at its first use."""

    def start():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 9). Please")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    ones = torch.ones
    monkeypatch.setattr(
        torch, "ones", lambda *a, **k: start() if k.get("device") == "cuda:0" else ones(*a, **k)
    )


@pytest.mark.usefixtures("old_driver")
def test_a_gpu_that_cannot_run_a_kernel_is_passed_over_with_the_reason():
    said = []
    assert choose_device("auto", say=said.append) == CPU
    assert "driver on your system is too old" in said[0]
    with pytest.raises(HexlearnError, match=r"too old.*--device cpu"):
        choose_device("cuda")


@pytest.mark.usefixtures("old_driver")
def test_a_small_job_never_starts_the_gpu(hexlearn, example):
    hexlearn("build-hex", example / "instruments.obo")
    said = hexlearn("train", "--epochs", 1, "--dim", 4).stderr
    assert "small, so it stays on the CPU" in said and "driver" not in said


@pytest.mark.parametrize("command", ["predict", "evaluate", "report", "infer-relations"])
def test_running_out_of_memory_is_explained(hexlearn, monkeypatch, command):
    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    folder = Path(__file__).parents[1] / "stored" / "version-1" / "columns"
    shutil.copytree(folder / "model", "model")
    monkeypatch.setattr(torch.nn.Module, "load_state_dict", fail)
    rows = [folder / "input.tsv"] * (command in ("predict", "evaluate"))
    assert "ran out of memory" in hexlearn(command, *rows, fails=True).stderr


def test_each_process_of_a_machine_takes_its_own_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert ProcessGroup(rank=3, size=4, local_rank=1).device_name("auto") == "cuda:1"
    with pytest.raises(HexlearnError, match="--nproc-per-node 2"):
        ProcessGroup(2, 4, 2).device_name("cuda")
    with pytest.raises(HexlearnError, match="cannot share"):
        ProcessGroup(1, 2, 1).device_name("cuda:0")


def test_a_gpu_gets_larger_batches_if_there_are_rows_enough():
    sizes = [larger_batch(torch.device("cuda"), rows) for rows in (5_000, 60_000, 140_000)]
    assert (sizes, larger_batch(CPU, 140_000)) == ([None, 512, 1_024], None)


def test_rows_that_fit_are_read_once_and_the_others_a_batch_at_a_time(monkeypatch):
    read = []
    rows = RowView((50, 3), lambda some: read.extend(some) or np.zeros((len(some), 3)))
    for fits, passes in ((True, 1), (False, 2)):
        monkeypatch.setattr("hexlearn.training.batches.has_room", lambda *_, fits=fits: fits)
        batches = Batches(rows, sparse.eye_array(50, format="csr"), META)
        devices = {part.device for _ in "12" for batch in batches.shuffled(8) for part in batch}
        assert (devices, len(read)) == ({META}, 50 * passes)
        read.clear()


def test_mixed_precision_reaches_the_products_and_never_the_geometry():
    learner = learner_on(CPU, mixed_precision=True, start="random")
    with Operations() as operations:
        learner.step(*next(learner.batches.shuffled(8)))
    halved = {name for name, x in operations.seen if getattr(x, "dtype", None) == torch.bfloat16}
    whole = {name for name, _ in operations.seen} - halved
    assert {"baddbmm", "mm"} <= halved and {"cosh", "sinh", "acos", "sqrt_", "log_"} <= whole
    assert {weight.dtype for weight in learner.parameters()} == {torch.float32}


@pytest.fixture
def meta_adam(monkeypatch):
    """Meta tensors hold no values and refuse to mix with the CPU's. Only fused Adam lacks them."""
    adam = torch.optim.AdamW
    monkeypatch.setattr(
        torch.optim, "AdamW", lambda *given, fused, **options: adam(*given, **options)
    )


@pytest.mark.usefixtures("meta_adam")
@pytest.mark.parametrize(
    "overrides",
    [
        {},
        {"objective": "hinge", "members": 2, "constraint_batch": 4},
        {"labels": "anchors"},
        {"preset": "hidden"},
        {"encoder": "textcnn"},
    ],
)
def test_a_step_stays_on_its_device_and_never_waits_for_it(overrides):
    # The start is arranged before any step, and may wait.
    learner = learner_on(META, start="random", use_exclusions=False, **overrides)
    learner.step(*next(learner.batches.shuffled(8)))
    assert {weight.device for weight in learner.parameters()} == {META}


@pytest.mark.usefixtures("meta_adam")
def test_learning_from_text_stays_on_its_device(monkeypatch):
    waits = []
    monkeypatch.setattr(torch.Tensor, "item", lambda x: waits.append(x.device) or 1.0)
    graph, settings = named_tree(), defaults.for_ontology({"dim": 4, "batch_size": 4}, 13)
    text = Vocabulary.fit(graph.terms).vectors(graph.terms)
    learner = OntologyLearner(text, plan_for_ontology(graph, settings), settings, META)
    learner.run_epoch()
    assert waits.count(META) == 1, "only the epoch's loss is read"
    assert learner.snapshot().geometry.directions.device == META


@pytest.mark.skipif(GPU.type != "cuda", reason="there is no CUDA GPU")
def test_cuda_sees_no_wait_in_an_epochs_steps():
    learner = learner_on(GPU)
    torch.cuda.set_sync_debug_mode("error")
    try:
        for batch in learner.batches.shuffled(32):
            learner.step(*batch)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(weight.isfinite().all() for weight in learner.parameters())


@needs_gpu
@pytest.mark.parametrize("mixed_precision", [False, True])
def test_a_gpu_learns_clusters_and_resumes(monkeypatch, mixed_precision):
    monkeypatch.setattr(Checkpointer, "is_due", lambda _: True)
    overrides = SMALL | {"epochs": 40, "learning_rate": 0.02, "mixed_precision": mixed_precision}
    states = []
    checkpointer = Checkpointer(lambda state: states.append(copy.deepcopy(state)))
    unbroken = fit(dataset(), overrides, Job(checkpointer, device=GPU))
    resumed = fit(dataset(), overrides, Job(Checkpointer(saved=states[4]), device=GPU))
    assert min(unbroken.validation, resumed.validation) > 0.88
    assert resumed.history[:5] == unbroken.history[:5]


@needs_gpu
def test_models_trained_on_a_gpu_predict_the_same_on_the_cpu(tmp_path):
    device, task, graph = GPU, splits(), named_tree()
    instances, text = (
        fit(dataset(), SMALL, Job(device=GPU)),
        fit(Dataset(graph), {}, Job(device=GPU)),
    )
    for model, matrix in (
        (instances, instances.inputs.transform(task.valid.matrix)),
        (text, text.inputs.vectors(graph.terms).joined()),
    ):
        save_model(model, tmp_path / "model")
        on_cpu = load_model(tmp_path / "model").network.scores(matrix)
        np.testing.assert_allclose(model.network.to(device).scores(matrix), on_cpu, atol=1e-3)
