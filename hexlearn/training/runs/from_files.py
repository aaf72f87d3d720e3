"""Read what a run learns from, given its paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch

from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import load_labelled, read_label_sets
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.progress import SILENT, Progress
from hexlearn.training.stages.problem import Problem, of_validation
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


class Material(NamedTuple):
    """A graph with, unless its own text is all there is to learn from, labelled rows."""

    graph: HexGraph
    data: LabelledInstances | None = None
    valid: LabelledInstances | None = None


def read(sources: Sources, progress: Progress = SILENT) -> Material:
    """Read the graph and the rows."""
    if not sources.data:
        if sources.graph is None or sources.valid is not None or sources.labels is not None:
            given = (
                "--no-hex" if sources.graph is None else "--valid" if sources.valid else "--labels"
            )
            raise HexlearnError(f"{given} needs instances to train on. Give them with --data FILE.")
        with progress.task(f"Reading {sources.graph}"):
            return Material(HexGraph.load(sources.graph))
    options: dict[str, Any] = {"labels": sources.labels, "evidence": sources.evidence}
    with progress.task("Reading the graph and the data"):
        if sources.graph is None:
            found = read_label_sets(sources.data, **options)
            graph = HexGraph.from_edges(labels=sorted(set().union(*found.labels)))
        else:
            graph = HexGraph.load(sources.graph)
        data = load_labelled(sources.data, graph, **options)
        if sources.valid is None:
            return Material(graph, data)
        like = Columns.fit(data.features)
        return Material(graph, data, load_labelled([sources.valid], graph, like=like, **options))


def pose(
    graph: HexGraph,
    data: LabelledInstances,
    valid: LabelledInstances | None,
    chosen: Mapping[str, Any],
    device: torch.device,
    progress: Progress = SILENT,
) -> Problem:
    """Encode rows that have been read, and say what matched."""
    notes = data.notes + of_validation(() if valid is None else valid.notes)
    problem = Problem.of(graph, data, valid, chosen, device, progress)
    problem = replace(problem, notes=notes + problem.notes)
    for note in problem.notes:
        progress.say(str(note))
    return problem
