"""The fitted path from what a user supplies to the matrix that an encoder reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy import sparse
from torch import nn

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.loading import read_instances
from hexlearn.data.new_terms import read_terms
from hexlearn.data.views import Matrix, RowView, blocks, stack_columns, take_columns
from hexlearn.errors import Note, tally
from hexlearn.features.scaling import Scaler
from hexlearn.features.terms import TermEmbedder, TermVectors, Vocabulary
from hexlearn.features.vectorisers import READINGS, Arrays, Reader, Reading
from hexlearn.io.files import StrPath
from hexlearn.nn.devices import CPU
from hexlearn.nn.encoders import build_encoder
from hexlearn.nn.text import NgramEncoder
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Settings
from hexlearn_ontologies.records import Term

_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class Rows:
    """Instances that are ready for the encoder, and the new terms that they are, if they are."""

    ids: Sequence[str]
    matrix: Matrix
    notes: tuple[Note, ...] = ()
    terms: Sequence[Term] = ()


@dataclass(frozen=True)
class TableInputs:
    """Feature columns, matched by name and scaled."""

    kind: ClassVar[str] = "table"
    columns: Columns
    scaler: Scaler

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return self.columns.width

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        return build_encoder(self.width, settings)

    def read(self, path: StrPath, device: torch.device = CPU, progress: Progress = SILENT) -> Rows:
        """Read a file of instances."""
        return _read(self, path, device, progress)

    def transform(self, matrix: Matrix) -> Matrix:
        """Return what the encoder reads, for rows of the training problem."""
        return self.scaler.transform(matrix)

    def encode(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return what the encoder reads, and count the values that it could not use."""
        return self.scaler.transform(self.columns.encode(features)), self.columns.notes(features)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        document = {"columns": self.columns.to_json(), "keeps_zeros": self.scaler.keeps_zeros}
        return document, {"knots": self.scaler.knots, "values": self.scaler.values}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        scaler = Scaler(arrays["knots"], arrays["values"], document["keeps_zeros"])
        return cls(Columns.from_json(document["columns"]), scaler)


@dataclass(frozen=True)
class TextInputs:
    """Texts or sequences, and after them any other feature columns.

    Attributes:
        table: The other columns. Its ``columns`` also names those of the texts.
        table_weight: Keeps the other columns from drowning the texts.
    """

    kind: ClassVar[str] = "text"
    reading: Reading
    table: TableInputs
    table_weight: float

    @classmethod
    def fit(
        cls,
        columns: Columns,
        reader: Reader,
        matrix: Matrix,
        targets: sparse.csr_array,
        settings: Settings,
    ) -> Self:
        """Fit on training rows that hold what ``reader`` made, then the other columns."""
        read, others = _split(matrix, columns.width)
        reading = reader.fitted(read, targets, settings)
        table = TableInputs(columns, Scaler.fit(others, columns.numeric_count, settings.scaling))
        if not columns.width:
            return cls(reading, table, 1.0)
        sample = slice(None, None, 1 + matrix.shape[0] // _SAMPLE_ROWS)
        text, rest = reading.transform(read[sample]), table.transform(others[sample])
        lengths = [float(sum((b * b).sum() for b in blocks(each))) ** 0.5 for each in (text, rest)]
        return cls(reading, table, min(1.0, lengths[0] / lengths[1]) if all(lengths) else 1.0)

    @property
    def columns(self) -> Columns:
        """The columns of the training data."""
        return self.table.columns

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return self.reading.width + self.table.width

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        return self.reading.encoder(self.width, settings)

    def read(self, path: StrPath, device: torch.device = CPU, progress: Progress = SILENT) -> Rows:
        """Read a file of instances."""
        return _read(self, path, device, progress)

    def transform(self, matrix: Matrix) -> Matrix:
        """Return what the encoder reads, for rows of the training problem."""
        read, others = _split(matrix, self.table.width)
        return self._join(self.reading.transform(read), self.table.transform(others))

    def encode(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return what the encoder reads, and count what it could not use."""
        others, notes = self.table.encode(features)
        read, more = self.reading.encode(self.columns.documents(features), device, progress)
        return self._join(read, others), (*notes, *more)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        (document, arrays), (own, own_arrays) = self.table.state(), self.reading.state()
        document |= {"table_weight": self.table_weight, "reader": self.reading.kind, "reading": own}
        return document, {**arrays, **{f"reading.{name}": a for name, a in own_arrays.items()}}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        own = {name.partition(".")[2]: a for name, a in arrays.items() if "." in name}
        reading = READINGS[document["reader"]].restore(document["reading"], own)
        return cls(reading, TableInputs.restore(document, arrays), document["table_weight"])

    def _join(self, read: Matrix, others: Matrix) -> Matrix:
        weight = np.float32(self.table_weight)
        weighted = RowView.of(others).map(lambda rows: rows * weight, others.shape[1])
        return stack_columns([read, weighted if isinstance(others, RowView) else weighted[:]])


@dataclass(frozen=True)
class TermInputs:
    """Names, synonyms and definitions, as a bag of n-grams and perhaps a pretrained embedding."""

    kind: ClassVar[str] = "terms"
    vocabulary: Vocabulary
    embedder: TermEmbedder | None = None

    @classmethod
    def fit(
        cls,
        terms: Sequence[Term],
        settings: Settings,
        device: torch.device = CPU,
        progress: Progress = SILENT,
    ) -> Self:
        """Choose how to read an ontology's text."""
        if not settings.encoder.startswith(PRETRAINED):
            return cls(Vocabulary.fit(terms))
        embedder = TermEmbedder.fit(terms, settings.encoder, device, progress)
        return cls(Vocabulary.fit(terms), embedder)

    def vectors(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> TermVectors:
        """Return the vectors of terms, known or new."""
        bags = self.vocabulary.vectors(terms)
        return self.embedder.extend(bags, terms, device, progress) if self.embedder else bags

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return len(self.vocabulary.ngrams) + (self.embedder.width if self.embedder else 0)

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        return NgramEncoder(self.width, settings.dim)

    def read(self, path: StrPath, device: torch.device = CPU, progress: Progress = SILENT) -> Rows:
        """Read a file of new terms."""
        terms, notes = read_terms(path)
        rows = self.rows(terms, device, progress)
        return replace(rows, notes=(*notes, *rows.notes))

    def rows(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> Rows:
        """Return new terms as the encoder reads them."""
        matrix = self.vectors(terms, device, progress).joined()
        blank = [term.id for term, n in zip(terms, np.diff(matrix.indptr), strict=True) if not n]
        message = "{} term(s) share no word with the ontology and are guesses."
        notes = tally("unknown_words", message, blank)
        return Rows([term.id for term in terms], matrix, (*notes,), terms)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        document, arrays = self.embedder.state() if self.embedder else (None, {})
        arrays |= {"weights": self.vocabulary.weights}
        return {"ngrams": self.vocabulary.ngrams, "pretrained": document}, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        pretrained = document["pretrained"]
        embedder = TermEmbedder.restore(pretrained, arrays) if pretrained else None
        return cls(Vocabulary(tuple(document["ngrams"]), arrays["weights"]), embedder)


InstanceInputs = TableInputs | TextInputs
Inputs = InstanceInputs | TermInputs
KINDS: Mapping[str, type[Inputs]] = {
    TableInputs.kind: TableInputs,
    TextInputs.kind: TextInputs,
    TermInputs.kind: TermInputs,
}


def _read(inputs: InstanceInputs, path: StrPath, device: torch.device, progress: Progress) -> Rows:
    instances = read_instances(path, like=inputs.columns)
    matrix, notes = inputs.encode(instances.features, device, progress)
    return Rows(instances.ids, matrix, (*instances.notes, *notes))


def _split(matrix: Matrix, others: int) -> tuple[Matrix, Matrix]:
    """Return the texts' columns and the last ``others``, which were dense before they met."""
    if not others:
        return matrix, np.zeros((matrix.shape[0], 0), np.float32)
    edge = matrix.shape[1] - others
    rest = take_columns(matrix, slice(edge, None))
    dense = rest.toarray() if isinstance(rest, sparse.csr_array) else rest
    return take_columns(matrix, slice(edge)), dense
