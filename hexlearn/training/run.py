"""A whole run of ``hexlearn train``: from files to a folder, with nothing lost on the way."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from hexlearn.errors import HexlearnError, Note, memory_explained
from hexlearn.io.files import StrPath
from hexlearn.io.outputs import beside, locked, refuse_inside_model
from hexlearn.model.classifier import Classifier
from hexlearn.model.storage import check_destination, describe_stored, save_model
from hexlearn.model.trained import Model
from hexlearn.nn.devices import CPU, choose_device
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Overrides
from hexlearn.training import pipeline
from hexlearn.training.checkpoint import Checkpointer
from hexlearn.training.dataset import Dataset, Sources, read_dataset
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup
from hexlearn.training.loop import DivergenceError, Job
from hexlearn.training.resume import CheckpointFiles, Fingerprint
from hexlearn.training.split_by import RANDOM


def train(
    sources: Sources,
    overrides: Overrides,
    output: StrPath,
    device: str = "auto",
    resume: bool = False,
    progress: Progress = SILENT,
) -> Model | None:
    """Train on the instances, or on the ontology's text if there are none, and write the model.

    Of the processes that torchrun starts, all but the first return None.
    """
    if output == "-":
        raise HexlearnError("A model is a folder, so -o cannot be standard output. Name one.")
    group = ProcessGroup.from_environment()
    if group.size > 1 and not sources.data:
        if not group.leads:
            return None
        progress.say(
            "Learning from an ontology's text takes one process, so the others have ended."
        )
        group = SINGLE_PROCESS
    if group.size > 1 or device != "auto":
        # Processes connect through their devices. Alone, the size of the data has a say.
        device = str(choose_device(group.device_name(device)))
    run = _Run(overrides, output, device, group, progress if group.leads else SILENT)
    with group.connected(device), ExitStack() as stack:
        group.led(lambda: refuse_inside_model(output))
        group.led(lambda: check_destination(output))
        group.led(lambda: stack.enter_context(locked(output)))
        checkpoints, earlier = CheckpointFiles(output), describe_stored(output)
        if earlier:
            run.progress.say(f"{output} holds {earlier}, which this run will replace.")
        try:
            with memory_explained():
                model = run.fit(sources, checkpoints, resume)
            group.led(lambda: run.write(model, checkpoints))
        except (KeyboardInterrupt, MemoryError, HexlearnError) as error:
            if checkpoints.place and not isinstance(error, DivergenceError):
                error.add_note(f"Add --resume to go on after {checkpoints.place}.")
            raise
    notes = [Note("model_replaced", 1, f"Replaced {earlier}.")] if earlier else []
    return replace(model, notes=(*model.notes, *notes)) if group.leads else None


@dataclass(frozen=True)
class _Run:
    overrides: Overrides
    output: StrPath
    device: str
    group: ProcessGroup
    progress: Progress

    def fit(self, sources: Sources, checkpoints: CheckpointFiles, resume: bool) -> Model:
        group, progress = self.group, self.progress
        split_by = self.overrides.get("split_by", RANDOM)
        dataset = group.together(lambda: read_dataset(sources, progress, split_by))
        device = choose_device(self.device, dataset.work(self.overrides), progress.say)
        fingerprint = self._fingerprint(dataset, device)
        # Before the rows are encoded, which a pretrained encoder makes a long wait for a refusal.
        checkpointer = group.led(lambda: checkpoints.checkpointer(fingerprint, resume, progress))
        if device != CPU or group.size > 1:
            processes = f", in {group.size} processes" * (group.size > 1)
            progress.say(f"Training on {device}{processes}.")
        job = Job(checkpointer or Checkpointer(), group, device)
        try:
            model = pipeline.fit(dataset, self.overrides, job, progress)
        except DivergenceError as error:
            # The others wait, or torchrun would end the leader while it writes.
            group.led(partial(self._keep_last_good, error))
            raise
        if not (isinstance(model, Classifier) and sources.data):
            return model
        return replace(model, data_name="/".join(Path(sources.data[0]).parts[-2:]).lstrip("/"))

    def write(self, model: Model, checkpoints: CheckpointFiles) -> None:
        with self.progress.task(f"Writing {self.output}"):
            save_model(model, self.output)
        checkpoints.remove()

    def _fingerprint(self, dataset: Dataset, device: torch.device) -> Fingerprint:
        own = Fingerprint.of(dataset, self.overrides, device)
        leaders = self.group.agree(own)

        def compare() -> None:
            if changes := own.changes_from(leaders):
                raise HexlearnError(
                    f"Compared with process 0, {'; '.join(changes)}. Give every machine the same "
                    "files and the same command."
                )

        self.group.together(compare)
        return own

    def _keep_last_good(self, error: DivergenceError) -> None:
        if error.model is None:
            error.add_note("No epoch had ended well, so nothing was saved.")
        else:
            path = beside(self.output, "last-good")
            save_model(error.model, path)
            error.add_note(f"The last good state is in {path}, which --model can name.")
        raise error
