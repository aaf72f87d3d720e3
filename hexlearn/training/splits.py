"""Training and validation rows: vectorised and split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.views import Matrix, stack_rows, take_rows
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.errors import HexlearnError, Note
from hexlearn.evidence.homology.database import BUILTIN, ProteinDatabase, homolog_note
from hexlearn.evidence.homology.hits import Hits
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

    The other fields are those of :class:`LabelledInstances`.
    """

    ids: Sequence[str]
    matrix: Matrix
    annotated: sparse.csr_array
    negatives: sparse.csr_array
    weights: NDArray | None = None
    unknown: sparse.csr_array | None = None

    @classmethod
    def of(cls, data: LabelledInstances, matrix: Matrix) -> Self:
        """Pair instances with their extracted rows."""
        return cls(
            data.ids, matrix, data.labels.true, data.labels.false, data.weights, data.labels.unknown
        )

    def take(self, rows: NDArray[np.integer]) -> Self:
        """Return the given rows."""
        return type(self)(
            [self.ids[row] for row in rows.tolist()],
            take_rows(self.matrix, rows),
            self.annotated[rows],
            self.negatives[rows],
            None if self.weights is None else self.weights[rows],
            None if self.unknown is None else self.unknown[rows],
        )

    def joined(self, other: Self) -> Self:
        """Return these rows, then the other's."""
        both, stack = (self, other), partial(sparse.vstack, format="csr")
        weights = unknown = None
        if any(each.weights is not None for each in both):
            weights = np.concatenate(
                [np.ones(len(s.ids), np.float32) if s.weights is None else s.weights for s in both]
            )
        if any(each.unknown is not None for each in both):
            nothing = partial(sparse.csr_array, dtype=bool)
            unknown = stack(
                [nothing(s.annotated.shape) if s.unknown is None else s.unknown for s in both]
            )
        return type(self)(
            [*self.ids, *other.ids],
            stack_rows([self.matrix, other.matrix]),
            stack([self.annotated, other.annotated]),
            stack([self.negatives, other.negatives]),
            weights,
            unknown,
        )


@dataclass(frozen=True)
class Splits:
    """A graph with training rows and, unless there are too few, validation rows.

    Attributes:
        inputs: Not yet fitted.
        given: The labels of both, where the validation rows were taken from the training data.
        database: The proteins of :meth:`all_rows`, if homology is evidence for them.
        hits: Those of the validation rows in ``database``.
    """

    graph: HexGraph
    inputs: InstanceInputs
    train: Split
    valid: Split | None
    notes: tuple[Note, ...]
    given: sparse.csr_array | None = None
    database: ProteinDatabase | None = None
    hits: Hits | None = None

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
        database = ProteinDatabase.of(inputs.columns, parts, settings, hits is not None)

        # Mistakes in the split or the search show before the rows are extracted, which may be slow.
        found = None
        if database and (hits or (valid is None and settings.split_by == split_by.HOMOLOGY)):
            found, search_notes = database.find_each(hits, progress)
            notes += search_notes
        aside, split_notes = _validation_rows(graph, data, valid, settings, found)
        order, training = np.argsort(aside, kind="stable"), int(np.count_nonzero(~aside))
        if database and settings.aligner != "none":
            database, found = _validation_hits(database, found, order, training, progress)
            split_notes += _homology_notes(database, found, training)
        else:
            database = found = None

        matrix, more = inputs.extract(data.features, device, progress)
        train, held_out, given = Split.of(data, matrix), None, None
        notes += more
        if valid is not None:
            matrix, more = inputs.extract(valid.features, device, progress)
            held_out = Split.of(valid, matrix)
            notes += of_validation(more)
        elif aside.any():
            train, held_out = map(train.take, np.split(order, [training]))
            given = data.labels.true
        return cls(graph, inputs, train, held_out, (*notes, *split_notes), given, database, found)

    def training_hits(self) -> Hits | None:
        """Return the hits of the validation rows to the training rows alone."""
        hits = self.hits
        return None if hits is None else hits.where(hits.table["subject"] < len(self.train.ids))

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
        message = f"With {rows:,} row(s), too few labelled to set some aside, nothing stops early."
        return np.zeros(rows, bool), [Note("no_validation", rows, message)]
    message = f"Set {aside.sum():,} of {rows:,} rows aside for validation{which}."
    return aside, [Note("validation_rows", int(aside.sum()), message)]


def _validation_hits(
    database: ProteinDatabase, hits: Hits | None, order: NDArray, training: int, progress: Progress
) -> tuple[ProteinDatabase, Hits]:
    """Put the proteins in ``order``, and return the hits of those after the first ``training``."""
    database = database.take(order)
    if hits is None:
        asked = database.ids[training:], database.sequences[training:]
        return database, database.find(*asked, progress=progress)[0]
    hits = hits[order[training:]]
    hits.table["subject"] = np.argsort(order)[hits.table["subject"]]
    return database, hits


def _homology_notes(database: ProteinDatabase, hits: Hits, training: int) -> list[Note]:
    notes = []
    if len(hits):
        notes.append(homolog_note(hits.where(hits.table["subject"] < training), "validation rows"))
    if database.aligner == BUILTIN:
        message = (
            "Homologs come from the built-in search. --aligner diamond uses DIAMOND instead, and "
            "--hits FILE a search of your own."
        )
        notes.append(Note("builtin_aligner", 1, message))
    return notes
