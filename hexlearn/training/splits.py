"""Training and validation rows: vectorised and split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.labels import Labels
from hexlearn.data.views import Matrix, stack_rows, take_rows
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.errors import HexlearnError, Note, plural
from hexlearn.evidence.homology.database import ProteinDatabase
from hexlearn.evidence.homology.hits import Hits
from hexlearn.evidence.source import Query
from hexlearn.graph.counted import counted_labels
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import Settings
from hexlearn.training import split_by

_MIN_ROWS_TO_SPLIT = 20


@dataclass(frozen=True)
class Split:
    """Extracted, unscaled rows with their labels as annotated.

    Attributes:
        documents: Each row's text or sequence; empty strings if the rows have none.
        weights: How much each row counts.
    """

    ids: Sequence[str]
    matrix: Matrix
    labels: Labels
    documents: Sequence[str]
    weights: NDArray | None = None

    @property
    def annotated(self) -> sparse.csr_array:
        """The true labels."""
        return self.labels.true

    @property
    def negatives(self) -> sparse.csr_array:
        """The labels that are stated to be false."""
        return self.labels.false

    @property
    def unknown(self) -> sparse.csr_array | None:
        """The labels that may or may not be true."""
        return self.labels.unknown

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        return type(self)(
            [self.ids[row] for row in rows.tolist()],
            take_rows(self.matrix, rows),
            self.labels.take(rows),
            [self.documents[row] for row in rows.tolist()],
            None if self.weights is None else self.weights[rows],
        )

    def joined(self, other: Self) -> Self:
        """Return these rows, then the other's."""
        both, weights = (self, other), None
        if any(each.weights is not None for each in both):
            weights = np.concatenate(
                [np.ones(len(s.ids), np.float32) if s.weights is None else s.weights for s in both]
            )
        return type(self)(
            [*self.ids, *other.ids],
            stack_rows([self.matrix, other.matrix]),
            Labels.stack([self.labels, other.labels]),
            [*self.documents, *other.documents],
            weights,
        )


@dataclass(frozen=True)
class Splits:
    """A graph with training rows and, unless there are too few, validation rows.

    Attributes:
        inputs: Not yet fitted.
        given: The labels of both, where the validation rows were taken from the training data.
        hits: The user's BLAST table of the rows against themselves.
    """

    graph: HexGraph
    inputs: InstanceInputs
    train: Split
    valid: Split | None
    notes: tuple[Note, ...]
    given: sparse.csr_array | None = None
    hits: StrPath | None = None

    @classmethod
    def of(
        cls,
        graph: HexGraph,
        data: LabelledInstances,
        valid: LabelledInstances | None,
        settings: Settings | None = None,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        hits: StrPath | None = None,
    ) -> Self:
        """Extract the rows and search for homologs. Without ``valid``, set some rows aside.

        Args:
            hits: A BLAST table of the rows against themselves, in place of a search.
        """
        settings = settings or Settings()
        if not data.labels.true.nnz:
            raise HexlearnError("No training row has a label. hexlearn check shows what was read.")
        if valid is not None and not (valid.labels.true @ counted_labels(graph)).any():
            raise HexlearnError("No validation row has a label below the roots. Check --valid.")
        inputs, notes = InstanceInputs.choose(data.features, settings, progress)
        parts = [data] if valid is None else [data, valid]
        ids, documents = (
            [id_ for part in parts for id_ in part.ids],
            [each for part in parts for each in inputs.documents(part.features)],
        )
        database = ProteinDatabase.of(Query(ids, inputs.columns.holds, documents, hits), settings)

        # Mistakes in the split or the search show before the rows are extracted, which may be slow.
        found = None
        if database and (hits or (valid is None and settings.split_by == split_by.HOMOLOGY)):
            found, search_notes = database.find_each(hits, progress)
            notes += search_notes
        aside, split_notes = _validation_rows(graph, data, valid, settings, found)

        matrix, more = inputs.extract(data.features, device, progress)
        count, held_out, given = len(data.ids), None, None
        train = Split(data.ids, matrix, data.labels, documents[:count], data.weights)
        notes += more
        if valid is not None:
            matrix, more = inputs.extract(valid.features, device, progress)
            held_out = Split(valid.ids, matrix, valid.labels, documents[count:], valid.weights)
            notes += of_validation(more)
        elif aside.any():
            train, held_out = train.take(np.flatnonzero(~aside)), train.take(np.flatnonzero(aside))
            given = data.labels.true
        return cls(graph, inputs, train, held_out, (*notes, *split_notes), given, hits)

    @property
    def columns(self) -> Columns:
        """The columns of the training data."""
        return self.inputs.columns

    def all_rows(self) -> Split:
        """Return the training and the validation rows together."""
        return self.train if self.valid is None else self.train.joined(self.valid)


def of_validation(notes: Iterable[Note]) -> tuple[Note, ...]:
    """Mark notes as being about the validation rows."""
    return tuple(
        replace(note, code=f"validation_{note.code}", message=f"Validation: {note.message}")
        for note in notes
    )


def _validation_rows(
    graph: HexGraph,
    data: LabelledInstances,
    valid: LabelledInstances | None,
    settings: Settings,
    hits: Hits | None,
) -> tuple[NDArray[np.bool_], list[Note]]:
    """Return which rows validate, of ``data`` and then ``valid``."""
    rows, way = len(data.ids), settings.split_by
    if valid is not None:
        message = f"--split-by {way} has no effect, since the validation rows are given."
        notes = [Note("split_by_unused", 1, message)] * (way != split_by.RANDOM)
        return np.arange(rows + len(valid.ids)) >= rows, notes
    if way == split_by.RANDOM:
        aside, which = split_by.at_random(rows, settings.seed)
    elif way == split_by.DATE:
        aside, which = split_by.newest(data.dates)
    elif way == split_by.HOMOLOGY:
        aside, which = split_by.by_family(hits, settings.seed)
    else:
        aside, which = split_by.by_column(way, data.groups, settings.seed)
    true = data.labels.true
    usable = (true @ counted_labels(graph))[aside].any() and true[~aside].nnz
    if rows < _MIN_ROWS_TO_SPLIT or not usable:
        message = plural(rows, "With {} row[|s], too few are labelled to set some aside.")
        return np.zeros(rows, bool), [Note("no_validation", rows, message)]
    message = f"Set {aside.sum():,} of {rows:,} rows aside for validation{which}."
    return aside, [Note("validation_rows", int(aside.sum()), message)]
