"""Training and validation rows: vectorised and split."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from scipy import sparse

from hexlearn.constraints.planning import plan_for_instances
from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.views import Matrix, stack_rows, take_rows
from hexlearn.errors import HexlearnError, Note
from hexlearn.features.inputs import InstanceInputs, encoder_name
from hexlearn.graph.cooccurrence import label_counts, pair_counts
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.edges import as_pairs
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings
from hexlearn.training import defaults
from hexlearn.training.training_set import TrainingSet as TrainingSet

VALIDATION_SHARE = 0.15
_MIN_ROWS_TO_SPLIT = 20
_SHAPE_ROWS = 2_000
_SINGLE_PATH_SHARE = 0.9


@dataclass(frozen=True)
class Split:
    """Encoded, unscaled rows with their labels as annotated."""

    matrix: Matrix
    annotated: sparse.csr_array

    def take(self, rows: np.ndarray) -> Self:
        """Return the given rows."""
        return type(self)(take_rows(self.matrix, rows), self.annotated[rows])

    def joined(self, other: Self) -> Self:
        """Return these rows, then the other's."""
        matrix = stack_rows([self.matrix, other.matrix])
        return type(self)(matrix, sparse.vstack([self.annotated, other.annotated], format="csr"))


@dataclass(frozen=True)
class Splits:
    """A graph with training rows and, unless there are too few, validation rows.

    ``given`` holds the labels of both, where the validation rows were taken from the training data.
    """

    graph: HexGraph
    inputs: InstanceInputs
    train: Split
    valid: Split | None
    notes: tuple[Note, ...]
    given: sparse.csr_array | None = None

    @classmethod
    def of(
        cls,
        graph: HexGraph,
        data: LabelledInstances,
        valid: LabelledInstances | None,
        settings: Settings | None = None,
        device: torch.device = CPU,
        progress: Progress = SILENT,
    ) -> Self:
        """Encode the rows. Without ``valid``, set a share of them aside."""
        settings = Settings(**settings) if isinstance(settings, dict) else settings or Settings()
        if not data.targets.nnz:
            raise HexlearnError("No training row has a label. hexlearn check shows what was read.")
        counted = counted_labels(graph)
        if valid is not None and not valid.targets[:, np.flatnonzero(counted)].nnz:
            raise HexlearnError("No validation row has a label below the roots. Check --valid.")
        inputs, vocabulary_notes = InstanceInputs.choose(data.features, settings, progress)
        matrix, notes = inputs.extract(data.features, device, progress)
        train, notes = Split(matrix, data.targets), (*vocabulary_notes, *notes)
        if valid is not None:
            matrix, more = inputs.extract(valid.features, device, progress)
            notes += of_validation(more)
            return cls(graph, inputs, train, Split(matrix, valid.targets), notes)
        rows = len(data.ids)
        order = np.random.default_rng([settings.seed, 3]).permutation(rows)
        aside, rest = map(np.sort, np.split(order, [round(VALIDATION_SHARE * rows)]))
        usable = data.targets[aside][:, np.flatnonzero(counted)].nnz and data.targets[rest].nnz
        if rows < _MIN_ROWS_TO_SPLIT or not usable:
            message = (
                f"With {rows:,} row(s), too few labelled to set some aside, nothing stops early."
            )
            return cls(graph, inputs, train, None, (*notes, Note("no_validation", rows, message)))
        message = f"Set {len(aside):,} of {rows:,} rows aside for validation."
        notes += (Note("validation_rows", len(aside), message),)
        return cls(graph, inputs, train.take(rest), train.take(aside), notes, data.targets)

    @property
    def columns(self) -> Columns:
        """The columns of the training data."""
        return self.inputs.columns

    def all_rows(self) -> Split:
        """Return the training and the validation rows together."""
        return self.train if self.valid is None else self.train.joined(self.valid)

    def shape(self, settings: Settings, has_hex: bool = True) -> defaults.DataShape:
        """Return what the defaults may know: the training rows, and no withheld edge."""
        settings = replace(settings, min_support=1, mine_implications=False, mine_exclusions=False)
        single_path = _single_path(
            plan_for_instances(self.graph, self.train.annotated, settings)[1]
        )
        rows, columns = self.train.matrix.shape
        sample = self.train.matrix[:: 1 + rows // _SHAPE_ROWS]
        encoder, holds = encoder_name(self.columns, settings), self.columns.holds
        known = partial(defaults.DataShape, encoder=encoder, holds=holds, has_hex=has_hex)
        shape = partial(known, rows, columns, single_path)
        if not isinstance(sample, np.ndarray):
            return shape(flags=True, amounts=False)
        low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
        flags = ~((sample > low) & (sample < high)).any(axis=0)
        return shape(flags=bool(np.mean(flags) > 0.5), amounts=bool(np.mean(low >= 0) > 0.5))


def of_validation(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Mark notes as being about the validation rows."""
    return tuple(
        replace(note, code=f"validation_{note.code}", message=f"Validation: {note.message}")
        for note in notes
    )


def _single_path(targets: sparse.csr_array) -> bool:
    """Return whether, in nearly every row, the rarest label always comes with all the others."""
    counts, entries = label_counts(targets), targets.tocoo()
    order = np.lexsort((counts[entries.col], entries.row))
    rarest = entries.col[order][targets.indptr[entries.row]]
    together = pair_counts(targets, as_pairs(np.stack([rarest, entries.col], axis=1)))
    branching = np.unique(entries.row[together < counts[rarest]])
    return len(branching) <= (1 - _SINGLE_PATH_SHARE) * len(np.unique(entries.row))
