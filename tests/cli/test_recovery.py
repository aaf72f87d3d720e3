"""Stopped, failed and competing runs of train lose nothing, and say what to do."""

import errno
import json
import math
import os
import shutil
import signal
import socket
import subprocess
import sys
from importlib import resources
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from hexlearn.model.storage import load_model
from hexlearn.training.checkpoint import Checkpointer
from hexlearn.training.instance_learner import InstanceLearner

TRAIN = ("train", "--data", "train.csv", "--config", "small.toml", "--device", "cpu")
SMALL = 'dim = 8\nhidden_width = 16\nmembers = 1\nepochs = 3\nstart = "random"\nbatch_size = 99\n'
SMALL += "mixed_precision = false\n"  # also in the processes that a test starts
INPUTS = {"hex.json", "small.toml", "train.csv", ".hexlearn-outputs.json"}
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1"}


@pytest.fixture(autouse=True)
def inputs(hexlearn, monkeypatch):
    example = resources.files("hexlearn_ontologies") / "example"
    Path("train.csv").write_bytes((example / "train.csv").read_bytes())
    Path("small.toml").write_text(SMALL)
    hexlearn("build-hex", example / "instruments.obo")
    monkeypatch.setattr(Checkpointer, "is_due", lambda _: True)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def stop(hexlearn):
    """Run train until it meets an error just after its second checkpoint."""

    def run(*arguments, error=KeyboardInterrupt):
        epochs, run_epoch = iter(range(2)), InstanceLearner.run_epoch

        def limited(learner):
            if next(epochs, None) is None:
                raise error
            return run_epoch(learner)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(InstanceLearner, "run_epoch", limited)
            return hexlearn(*TRAIN, *arguments, fails=True)

    return run


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def made():
    return {entry.name for entry in Path().iterdir()} - INPUTS


def test_ctrl_c_leaves_the_earlier_model_and_resume_ends_as_an_unbroken_run(hexlearn, stop):
    hexlearn(*TRAIN, "-o", "unbroken")
    hexlearn(*TRAIN, "--epochs", 1)
    earlier, stopped = contents("model"), stop()
    assert stopped.exit_code == 130
    assert "Add --resume to go on after epoch 2" in stopped.stderr
    assert contents("model") == earlier
    Path("train.csv").rename("moved.csv")
    resumed = hexlearn("train", "--data", "moved.csv", *TRAIN[3:], "--resume")
    assert "Resuming after epoch 2" in resumed.stderr
    assert contents("model")["parts.safetensors"] == contents("unbroken")["parts.safetensors"]
    assert made() == {"model", "unbroken", "moved.csv"}


@pytest.mark.skipif(sys.platform == "win32", reason="it needs POSIX signals")
def test_a_run_survives_sigterm_and_then_kill(hexlearn):
    hexlearn(*TRAIN, "-o", "unbroken")
    # The child saves one epoch and then waits, so that no signal can come too late.
    script = (
        "import time; from hexlearn.training import checkpoint\n"
        "from hexlearn.training import resume; import hexlearn_cli.main\n"
        "write, checkpoint.Checkpointer.is_due = resume.write_checkpoint, lambda _: True\n"
        "resume.write_checkpoint = lambda *a: (write(*a), print(flush=True), time.sleep(300))\n"
        "hexlearn_cli.main.main()"
    )
    for number, code in ((signal.SIGTERM, 143), (signal.SIGKILL, -9)):
        command, pipe = [sys.executable, "-c", script, *TRAIN, "--resume"], subprocess.PIPE
        with subprocess.Popen(command, stdout=pipe, stderr=pipe, env=ONE_THREAD) as child:
            try:
                assert child.stdout.readline(), child.stderr.read()
                assert "another run is writing here" in hexlearn(*TRAIN, fails=True).stderr
            finally:
                child.send_signal(number)
            assert b"Traceback" not in child.stderr.read()
        assert child.returncode == code
    assert "--resume" in hexlearn("predict", "train.csv", fails=True).stderr
    assert "Resuming after epoch 2" in hexlearn(*TRAIN, "--resume").stderr
    assert contents("model") == contents("unbroken")
    assert made() == {"model", "unbroken"}


def test_resume_refuses_whatever_changed(hexlearn, stop):
    stop()
    checkpoint, rows = Path("model.checkpoint").read_bytes(), Path("train.csv").read_text()

    def refusal(*arguments):
        return hexlearn(*TRAIN, "--resume", *arguments, fails=True).stderr

    assert "dim was 8 and is now 9" in refusal("--dim", 9)
    assert "seed was not set and is now 1" in refusal("--seed", 1)
    assert "the validation rows changed" in refusal("--valid", "train.csv")
    Path("train.csv").write_text(rows.replace("34.9", "34.8"))
    assert "the training rows changed" in refusal()
    Path("train.csv").write_text(rows)
    source = resources.files("hexlearn_ontologies") / "example" / "instruments.obo"
    hexlearn("build-hex", source, "--exclusions", "none")
    assert "because the graph changed." in refusal()
    assert Path("model.checkpoint").read_bytes() == checkpoint


def test_a_forgotten_resume_keeps_the_checkpoint_until_the_new_run_ends(hexlearn, stop):
    stop()
    checkpoint = Path("model.checkpoint").read_bytes()
    assert "kept as model.checkpoint.earlier" in stop("--seed", 1).stderr
    assert Path("model.checkpoint.earlier").read_bytes() == checkpoint
    hexlearn(*TRAIN, "--seed", 1, "--resume")
    assert made() == {"model"}


def test_a_checkpoint_that_is_damaged_or_newer_is_refused(hexlearn, stop):
    stop()
    file = Path("model.checkpoint")
    whole = file.read_bytes()
    for damaged in (b"", whole[:-50], whole[:-1] + bytes([whole[-1] ^ 1]), b"text" * 9):
        file.write_bytes(damaged)
        assert "checkpoint is damaged" in hexlearn(*TRAIN, "--resume", fails=True).stderr
    save_file({}, file, {"format": "hexlearn-checkpoint", "version": "99"})
    assert "Upgrade hexlearn" in hexlearn(*TRAIN, "--resume", fails=True).stderr


@pytest.mark.parametrize("file", ["checkpoint", "parts"])
def test_a_full_disk_keeps_the_model_and_the_last_checkpoint(hexlearn, stop, monkeypatch, file):
    hexlearn(*TRAIN, "--epochs", 1)
    stop()
    earlier = contents("model")

    def full(path):
        if file in path.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr("hexlearn.io.outputs._flush", full)
        message = hexlearn(*TRAIN, "--resume", fails=True).stderr
    assert "Free some space" in message and "Add --resume" in message
    assert (contents("model"), made()) == (earlier, {"model", "model.checkpoint"})
    assert "Resuming" in hexlearn(*TRAIN, "--resume").stderr


def test_running_out_of_device_memory_names_the_way_out(stop):
    assert "batch_size" in stop(error=torch.OutOfMemoryError("CUDA out of memory.")).stderr


def test_a_loss_that_is_not_finite_keeps_the_last_good_state(hexlearn, monkeypatch):
    hexlearn(*TRAIN, "--epochs", 1)
    earlier, run_epoch, epochs = contents("model"), InstanceLearner.run_epoch, iter(range(2))

    def diverging(learner):
        if next(epochs, None) is None:
            learner.parameters()[1].data.fill_(math.inf)
        return run_epoch(learner)

    monkeypatch.setattr(InstanceLearner, "run_epoch", diverging)
    message = hexlearn(*TRAIN, fails=True).stderr
    assert "finite in epoch 3" in message and "model.last-good" in message
    assert contents("model") == earlier
    assert len(load_model("model.last-good").history) == 2
    hexlearn("predict", "train.csv", "--model", "model.last-good", "-o", "good.npz")
    assert np.isfinite(np.load("good.npz")["scores"]).all()
    assert "nothing was saved" in hexlearn(*TRAIN, fails=True).stderr


def test_any_damaged_file_of_a_model_is_named(hexlearn):
    hexlearn(*TRAIN, "--epochs", 1)
    for name, whole in contents("model").items():
        file = Path("model", name)
        file.write_bytes(whole[: len(whole) // 2])
        assert f"damaged ({name} is" in hexlearn("predict", "train.csv", fails=True).stderr
        file.unlink()
        assert f"({name} is missing)" in hexlearn("predict", "train.csv", fails=True).stderr
        file.write_bytes(whole)
    manifest = Path("model/model.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    assert "Upgrade hexlearn" in hexlearn("predict", "train.csv", fails=True).stderr


def test_a_kill_between_the_two_renames_leaves_the_earlier_model_usable(hexlearn):
    hexlearn(*TRAIN, "--epochs", 1)
    Path("model/notes.txt").write_text("mine")
    shutil.copytree("model", ".model.partial")
    Path("model").rename(".model.old")
    assert load_model("model").settings.epochs == 1
    hexlearn(*TRAIN)
    assert (made(), Path("model/notes.txt").read_text()) == ({"model"}, "mine")


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_resume_and_end_where_one_does(hexlearn, stop):
    hexlearn(*TRAIN, "-o", "alone")
    stop()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", str(port), "-m", "hexlearn_cli"]
    result = subprocess.run(
        [*torchrun, *TRAIN, "--resume", "--json"],
        env=ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["epochs"] == len(load_model("alone").history) > 3
    assert result.stderr.count("Resuming after") == 1
    together, alone = (load_file(f"{name}/parts.safetensors") for name in ("model", "alone"))
    # Rounding can swap two rows of a label's ranking, and its average precision then jumps.
    ranked = "label_counts.average_precision"
    assert_close(together.pop(ranked), alone.pop(ranked), atol=0.02, rtol=0, equal_nan=True)
    halved = "training_rows.directions"  # stored in float16
    assert_close(together.pop(halved), alone.pop(halved), atol=2e-3, rtol=0)
    assert_close(together, alone, atol=1e-4, rtol=0)
    assert made() == {"model", "alone"}
