"""Training as the command line asks for it: from paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import load_labelled, read_label_sets
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import SILENT, Progress
from hexlearn.training import from_instances, from_ontology
from hexlearn.training.devices import choose_device
from hexlearn.training.model import Model
from hexlearn.training.problem import Problem
from hexlearn.training.settings import check_values
from hexlearn_ontologies.errors import HexlearnError
from hexlearn_ontologies.files import StrPath


@dataclass(frozen=True)
class Sources:
    """The files to learn from. With no ``graph``, the constraints are mined from the labels."""

    graph: StrPath | None
    data: Sequence[StrPath] = ()
    valid: StrPath | None = None
    labels: StrPath | None = None
    evidence: str = "experimental"

    def paths(self) -> list[StrPath]:
        """Return every file."""
        return [path for path in (self.graph, *self.data, self.valid, self.labels) if path]

    def defaults(self) -> dict[str, Any]:
        """Return the settings that follow from the files alone."""
        return {"mine_exclusions": True} if self.graph is None else {}


def train(
    sources: Sources, chosen: Mapping[str, Any], device: str = "auto", progress: Progress = SILENT
) -> Model:
    """Train on the instances, or on the ontology's text if there are none."""
    check_values(chosen)
    chosen, where = {**sources.defaults(), **chosen}, choose_device(device)
    if sources.data:
        problem = read_problem(sources, chosen, where, progress)
        return from_instances.fit(problem, chosen, where, progress)
    if sources.graph is None or sources.valid is not None or sources.labels is not None:
        option = "--no-hex" if sources.graph is None else "--valid" if sources.valid else "--labels"
        raise HexlearnError(f"{option} needs instances to train on. Give them with --data FILE.")
    with progress.task(f"Reading {sources.graph}"):
        graph = HexGraph.load(sources.graph)
    return from_ontology.fit(graph, chosen, where, progress)


def read_problem(
    sources: Sources, chosen: Mapping[str, Any], device: torch.device, progress: Progress = SILENT
) -> Problem:
    """Read the graph and the rows, and say what matched."""
    options: dict[str, Any] = {"labels": sources.labels, "evidence": sources.evidence}
    with progress.task("Reading the graph and the data"):
        if sources.graph is None:
            found = read_label_sets(sources.data, **options)
            graph = HexGraph.from_edges(labels=sorted(set().union(*found.labels)))
        else:
            graph = HexGraph.load(sources.graph)
        data = load_labelled(sources.data, graph, **options)
        valid = None
        if sources.valid is not None:
            valid = load_labelled(
                [sources.valid], graph, like=Columns.fit(data.features), **options
            )
    return pose(graph, data, valid, chosen, device, progress)


def pose(
    graph: HexGraph,
    data: LabelledInstances,
    valid: LabelledInstances | None,
    chosen: Mapping[str, Any],
    device: torch.device,
    progress: Progress = SILENT,
) -> Problem:
    """Encode rows that have been read, and say what matched."""
    notes = data.notes + tuple(
        replace(note, code=f"validation_{note.code}", message=f"Validation: {note.message}")
        for note in (() if valid is None else valid.notes)
    )
    problem = Problem.of(graph, data, valid, chosen, device, progress)
    problem = replace(problem, notes=notes + problem.notes)
    for note in problem.notes:
        progress.say(str(note))
    return problem
