"""Training and validation rows: vectorised and split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.columns import Columns
from hexlearn.data.copies import Fingerprints
from hexlearn.data.instances import LabelledInstances
from hexlearn.data.labels import Labels
from hexlearn.data.views import Matrix, stack_rows, take_rows
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.errors import Note
from hexlearn.graph.hexgraph import HexGraph
from hexlearn.io.files import StrPath
from hexlearn.model.domain import Domain
from hexlearn.nn.devices import CPU
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Settings
from hexlearn.training.split_by import Division, divide


@dataclass(frozen=True)
class Split:
    """Extracted, unscaled rows with their labels as annotated.

    Attributes:
        documents: Each row's text or sequence; empty strings if the rows have none.
        copies: A number for each row, which equal and nearly equal rows share.
        groups: A number for each row, shared by all that a split must keep on one side.
        weights: How much each row counts.
    """

    ids: Sequence[str]
    matrix: Matrix
    labels: Labels
    documents: Sequence[str]
    copies: NDArray[np.intp]
    groups: NDArray[np.intp]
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
            self.copies[rows],
            self.groups[rows],
            None if self.weights is None else self.weights[rows],
        )

    def joined(self, other: Self) -> Self:
        """Return these rows, then the other's."""
        both, weights = (self, other), None
        if given := [each.weights for each in both if each.weights is not None]:
            usual = given[0].mean()  # only the ratios of weights matter
            weights = np.concatenate(
                [np.full(len(s.ids), usual) if s.weights is None else s.weights for s in both]
            )
        return type(self)(
            [*self.ids, *other.ids],
            stack_rows([self.matrix, other.matrix]),
            Labels.stack([self.labels, other.labels]),
            [*self.documents, *other.documents],
            np.concatenate([self.copies, other.copies]),
            np.concatenate([self.groups, other.groups]),
            weights,
        )


@dataclass(frozen=True)
class Splits:
    """A graph with training rows and, unless there are too few, validation rows.

    Attributes:
        inputs: Not yet fitted.
        fingerprints: Those of both kinds of row.
        overlap: How many validation rows are copies of a training row.
        hits: The user's BLAST table of the rows against themselves.
        domain: What the rows of both kinds are like.
    """

    graph: HexGraph
    inputs: InstanceInputs
    train: Split
    valid: Split | None
    notes: tuple[Note, ...]
    fingerprints: Fingerprints | None = None
    overlap: int = 0
    hits: StrPath | None = None
    domain: Domain = field(default_factory=Domain)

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
        division: Division | None = None,
        more_texts: Sequence[str] = (),
    ) -> Self:
        """Extract the rows. Without ``valid``, set some aside.

        Args:
            hits: A BLAST table of the rows against themselves, in place of a search.
            division: What :func:`divide` gives for them, if that is known.
            more_texts: Texts that will be learned beside the rows.
        """
        settings = settings or Settings()
        division = division or divide(graph, data, valid, settings, hits, progress)
        inputs, notes = InstanceInputs.choose(data.features, settings, progress, more_texts)

        def extracted(part: LabelledInstances, rows: slice) -> tuple[Split, tuple[Note, ...]]:
            matrix, unread = inputs.extract(part.features, device, progress)
            kin = division.copies[rows], division.groups[rows]
            documents = inputs.columns.documents(part.features)
            return Split(part.ids, matrix, part.labels, documents, *kin, part.weights), unread

        (train, more), held_out, aside = extracted(data, slice(len(data.ids))), None, division.aside
        notes += more
        if valid is not None:
            held_out, more = extracted(valid, slice(len(data.ids), None))
            notes += of_validation(more)
        elif aside.any():
            train, held_out = train.take(np.flatnonzero(~aside)), train.take(np.flatnonzero(aside))
        notes += division.notes
        # A pretrained encoder knows words that neither the rows nor the labels hold.
        label_texts = None if settings.encoder.startswith(PRETRAINED) else _label_texts(graph)
        seen = [part.features for part in (data, valid) if part is not None]
        domain = Domain.fit(inputs.columns, seen, division.copies, label_texts)
        known = division.fingerprints, division.overlap
        return cls(graph, inputs, train, held_out, (*notes,), *known, hits, domain)

    @property
    def given(self) -> sparse.csr_array:
        """The true labels of the training and the validation rows."""
        parts = [split.annotated for split in (self.train, self.valid) if split is not None]
        return sparse.csr_array(sparse.vstack(parts, format="csr"))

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


def _label_texts(graph: HexGraph) -> list[str]:
    return [" ".join([t.name or t.id, *t.synonyms, t.definition]) for t in graph.terms]
