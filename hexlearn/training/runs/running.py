"""A whole run of ``hexlearn train``: from files to a folder, with nothing lost on the way."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from hexlearn.graph.hexgraph import HexGraph
from hexlearn.model.storage import check_destination, save_model
from hexlearn.model.trained import Model
from hexlearn.nn.devices import choose_device, memory_explained
from hexlearn.outputs import beside, locked
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import check_values
from hexlearn.training.learners.journal import Journal
from hexlearn.training.learners.loop import DivergenceError
from hexlearn.training.learners.team import ALONE, Team
from hexlearn.training.runs.from_files import Material, Sources, pose, read
from hexlearn.training.runs.resuming import Checkpoints, Fingerprint
from hexlearn.training.stages import from_instances, from_ontology
from hexlearn.training.stages.problem import Problem
from hexlearn_ontologies.errors import HexlearnError
from hexlearn_ontologies.files import StrPath


def train(
    sources: Sources,
    chosen: Mapping[str, Any],
    output: StrPath,
    device: str = "auto",
    resume: bool = False,
    progress: Progress = SILENT,
) -> Model | None:
    """Train on the instances, or on the ontology's text if there are none, and write the model.

    Of the processes that torchrun starts, all but the first return None.
    """
    check_values(chosen)
    team = Team.from_environment()
    if team.size > 1 and not sources.data:
        if not team.leads:
            return None
        progress.say(
            "Learning from an ontology's text takes one process, so the others have ended."
        )
        team = ALONE
    where = choose_device(team.device_name(device))
    run = _Run(
        {**sources.defaults(), **chosen}, output, where, team, progress if team.leads else SILENT
    )
    with team.connected(where), ExitStack() as stack:
        team.led(lambda: check_destination(output))
        team.led(lambda: stack.enter_context(locked(output)))
        checkpoints = Checkpoints(output)
        try:
            with memory_explained():
                model = run.fit(sources, checkpoints, resume)
            team.led(lambda: run.write(model, checkpoints))
        except (KeyboardInterrupt, MemoryError, HexlearnError) as error:
            if checkpoints.place and not isinstance(error, DivergenceError):
                error.add_note(f"Add --resume to go on after {checkpoints.place}.")
            raise
    return model if team.leads else None


@dataclass(frozen=True)
class _Run:
    chosen: Mapping[str, Any]
    output: StrPath
    device: torch.device
    team: Team
    progress: Progress

    def fit(self, sources: Sources, checkpoints: Checkpoints, resume: bool) -> Model:
        task, journal = self._prepare(sources, checkpoints, resume)
        processes = f", in {self.team.size} processes" * (self.team.size > 1)
        self.progress.say(f"Training on {self.device}{processes}.")
        given = (self.chosen, self.device, self.progress, journal)
        try:
            if isinstance(task, HexGraph):
                return from_ontology.fit(task, *given)
            return from_instances.fit(task, *given, self.team)
        except DivergenceError as error:
            # The others wait, or torchrun would end the leader while it writes.
            self.team.led(partial(self._keep_last_good, error))
            raise

    def write(self, model: Model, checkpoints: Checkpoints) -> None:
        with self.progress.task(f"Writing {self.output}"):
            save_model(model, self.output)
        checkpoints.remove()

    def _prepare(
        self, sources: Sources, checkpoints: Checkpoints, resume: bool
    ) -> tuple[HexGraph | Problem, Journal | None]:
        team, progress = self.team, self.progress
        material = graph, data, valid = team.together(lambda: read(sources, progress))
        fingerprint = self._fingerprint(material)
        # Before the rows are encoded, which a pretrained encoder makes a long wait for a refusal.
        journal = team.led(lambda: checkpoints.journal(fingerprint, resume, progress))
        if data is None:
            return graph, journal
        problem = team.together(
            partial(pose, graph, data, valid, self.chosen, self.device, progress)
        )
        return problem, journal

    def _fingerprint(self, material: Material) -> Fingerprint:
        own = Fingerprint.of(*material, self.chosen, self.device)
        leaders = self.team.agree(own)

        def compare() -> None:
            if changes := own.changes_from(leaders):
                raise HexlearnError(
                    f"Compared with process 0, {'; '.join(changes)}. Give every machine the same "
                    "files and the same command."
                )

        self.team.together(compare)
        return own

    def _keep_last_good(self, error: DivergenceError) -> None:
        if error.model is None:
            error.add_note("No epoch had ended well, so nothing was saved.")
        else:
            path = beside(self.output, "last-good")
            save_model(error.model, path)
            error.add_note(f"The last good state is in {path}, which --model can name.")
        raise error
