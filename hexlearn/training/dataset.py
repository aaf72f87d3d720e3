"""Read what a run learns from, given its paths."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features, LabelledInstances
from hexlearn.data.labels import Labels
from hexlearn.data.loading import load_labelled, read_label_sets
from hexlearn.data.taxonomy import path_ontology
from hexlearn.errors import HexlearnError
from hexlearn.graph.assembly import assemble
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Overrides, Settings
from hexlearn.training.distributed import SINGLE_PROCESS, ProcessGroup
from hexlearn.training.split_by import RANDOM, divide, group_column
from hexlearn.training.splits import Splits, of_validation

_USUAL_EPOCHS = 100


@dataclass(frozen=True)
class Sources:
    """The files to learn from. With no ``graph``, the constraints are mined from the labels.

    Attributes:
        features: More columns or vectors for the rows of ``data`` and ``valid``, joined by id.
        hits: A BLAST table of those rows against themselves.
        classify: With no ``data``, learn to classify texts, and not to place terms.
    """

    graph: StrPath | None
    data: Sequence[StrPath] = ()
    valid: StrPath | None = None
    labels: StrPath | None = None
    evidence: str = "experimental"
    features: Sequence[StrPath] = ()
    hits: StrPath | None = None
    reading: ReadOptions = NO_OPTIONS
    classify: bool = False

    def paths(self) -> list[StrPath]:
        """Return every file."""
        every = (self.graph, *self.data, self.valid, self.labels, *self.features, self.hits)
        return [path for path in every if path]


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
    hits: StrPath | None = None

    @classmethod
    def without_rows(cls, graph: HexGraph, reading: ReadOptions = NO_OPTIONS) -> Self:
        """Return no texts, which a classifier then learns from the labels' own."""
        features = Features(np.zeros((0, 0)), (), {}, {"text": np.zeros(0, object)}, reading)
        return cls(graph, LabelledInstances((), features, Labels.of((0, len(graph.labels)))))

    @property
    def annotated(self) -> sparse.csr_array:
        """The true labels of the training and the validation rows."""
        parts = [part.labels.true for part in (self.data, self.valid) if part is not None]
        return sparse.vstack(parts, format="csr")

    def work(self, overrides: Overrides) -> float:
        """Return about how many scores training computes, for the choice of a device."""
        labels = len(self.graph.labels)
        if str(overrides.get("encoder")).startswith((PRETRAINED, "textcnn")):
            return math.inf
        rows = labels if self.data is None else len(self.data.ids)
        width = 0 if self.data is None else self.data.features.numeric.shape[1]
        return float(rows * (labels + width) * overrides.get("epochs", _USUAL_EPOCHS))

    def split(
        self,
        settings: Settings,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        group: ProcessGroup = SINGLE_PROCESS,
        more_texts: Sequence[str] = (),
    ) -> Splits:
        """Vectorise the rows, set some aside for validation if need be, and say what matched."""
        assert self.data is not None
        notes = self.data.notes + of_validation(() if self.valid is None else self.valid.notes)
        given = self.graph, self.data, self.valid, settings
        # This may search for homologs, so one process does it for all.
        division = group.agree(group.led(lambda: divide(*given, self.hits, progress)))
        splits = group.together(
            lambda: Splits.of(*given, device, progress, self.hits, division, more_texts)
        )
        splits = replace(splits, notes=notes + splits.notes)
        for note in splits.notes:
            progress.say(str(note))
        return splits


def read_dataset(sources: Sources, progress: Progress = SILENT, split_by: str = RANDOM) -> Dataset:
    """Read the graph and the rows. A column that ``split_by`` names is no feature."""
    if not sources.data:
        for flag, given in (
            ("--no-hex", sources.graph is None),
            ("--valid", sources.valid),
            ("--labels", sources.labels),
            ("--features", sources.features),
            ("--hits", sources.hits),
        ):
            if given:
                raise HexlearnError(
                    f"{flag} needs instances to train on. Give them with --data FILE."
                )
        assert sources.graph is not None
        with progress.task(f"Reading {sources.graph}"):
            graph = HexGraph.load(sources.graph)
        return Dataset.without_rows(graph, sources.reading) if sources.classify else Dataset(graph)
    reading = replace(sources.reading, group_column=group_column(split_by))
    options: dict[str, Any] = {"labels": sources.labels, "evidence": sources.evidence}
    with progress.task("Reading the graph and the data"):
        if sources.graph is None:
            found = read_label_sets(sources.data, reading=reading, **options)
            graph = assemble([path_ontology(label for row in found.labels for label in row)])
        else:
            graph = HexGraph.load(sources.graph)
        options["extra"] = sources.features
        data = load_labelled(sources.data, graph, reading=reading, **options)
        valid = None
        if sources.valid is not None:
            like = Columns.fit(data.features)
            valid = load_labelled([sources.valid], graph, like=like, reading=reading, **options)
    return Dataset(graph, data, valid, sources.graph is not None, sources.hits)
