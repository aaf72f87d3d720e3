"""Read what a run learns from, given its paths."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch

from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.loading import load_labelled, read_label_sets
from hexlearn.errors import HexlearnError
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Overrides, Settings
from hexlearn.training.defaults import before_data
from hexlearn.training.splits import Splits, of_validation

_USUAL_EPOCHS = 100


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


@dataclass(frozen=True)
class Dataset:
    """A graph with, unless its own text is all there is to learn from, labelled rows.

    Attributes:
        has_hex: Whether the user gave the graph. If not, it only lists the rows' labels.
    """

    graph: HexGraph
    data: LabelledInstances | None = None
    valid: LabelledInstances | None = None
    has_hex: bool = True

    def work(self, overrides: Overrides) -> float:
        """Return about how many scores training computes, for the choice of a device."""
        labels = len(self.graph.labels)
        if str(overrides.get("encoder")).startswith((PRETRAINED, "textcnn")):
            return math.inf
        rows = labels if self.data is None else len(self.data.ids)
        width = 0 if self.data is None else self.data.features.numeric.shape[1]
        return float(rows * (labels + width) * overrides.get("epochs", _USUAL_EPOCHS))

    def split(
        self, settings: Settings, device: torch.device = CPU, progress: Progress = SILENT
    ) -> Splits:
        """Vectorise the rows, set some aside for validation if need be, and say what matched."""
        assert self.data is not None
        notes = self.data.notes + of_validation(() if self.valid is None else self.valid.notes)
        splits = Splits.of(self.graph, self.data, self.valid, settings, device, progress)
        splits = replace(splits, notes=notes + splits.notes)
        for note in splits.notes:
            progress.say(str(note))
        return splits


def read_dataset(sources: Sources, progress: Progress = SILENT) -> Dataset:
    """Read the graph and the rows."""
    if not sources.data:
        if sources.graph is None or sources.valid is not None or sources.labels is not None:
            given = (
                "--no-hex" if sources.graph is None else "--valid" if sources.valid else "--labels"
            )
            raise HexlearnError(f"{given} needs instances to train on. Give them with --data FILE.")
        with progress.task(f"Reading {sources.graph}"):
            return Dataset(HexGraph.load(sources.graph))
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
            like = Columns.fit(data.features)
            valid = load_labelled([sources.valid], graph, like=like, **options)
    return Dataset(graph, data, valid, has_hex=sources.graph is not None)


def split_dataset(
    graph: HexGraph,
    data: LabelledInstances,
    valid: LabelledInstances | None,
    chosen: Mapping[str, Any],
    device: torch.device,
    progress: Progress = SILENT,
) -> Splits:
    """Encode rows that have been read, and say what matched."""
    return Dataset(graph, data, valid).split(before_data(Overrides(chosen)), device, progress)
