"""A model's inputs: the fitted path from instances, or terms, to what its encoder reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import nn

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.views import Matrix, RowView, blocks, stack_columns, take_columns
from hexlearn.encoders.registry import encoder_name, vectoriser_class
from hexlearn.encoders.scaling import UNSCALED, Scaler
from hexlearn.encoders.terms import TermEmbedder, TermVectors, Vocabulary
from hexlearn.encoders.vectoriser import Vectoriser
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.nn.devices import CPU
from hexlearn.nn.encoders import build_encoder
from hexlearn.nn.linear import LinearEncoder
from hexlearn.nn.text import NgramEncoder
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Settings
from hexlearn_ontologies.records import Term

_SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class Rows:
    """Instances that are ready for the encoder, and the new terms that they are, if they are.

    Attributes:
        found: What each source of evidence looked up for them, by its kind.
        unusual: Why some rows, by their number, are unlike the training rows.
    """

    ids: Sequence[str]
    matrix: Matrix
    notes: tuple[Note, ...] = ()
    terms: Sequence[Term] = ()
    found: Mapping[str, Any] = field(default_factory=dict)
    unusual: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class InstanceInputs:
    """What the vectoriser makes of the texts or sequences, if any, then the scaled columns.

    It takes the steps of a :class:`Vectoriser`: training extracts all rows once and fits on some
    of them, and :meth:`encode` is ``transform(extract(features))``.

    Attributes:
        table_weight: Keeps the other columns from drowning the texts.
    """

    columns: Columns
    vectoriser: Vectoriser | None = None
    scaler: Scaler = UNSCALED
    table_weight: float = 1.0

    @classmethod
    def choose(
        cls,
        features: Features,
        settings: Settings,
        progress: Progress = SILENT,
        label_texts: Sequence[str] = (),
    ) -> tuple[Self, list[Note]]:
        """Return unfitted inputs for these columns, if the settings' encoder suits them.

        Args:
            label_texts: More texts whose words it should know.
        """
        columns = Columns.fit(features)
        texts = columns.documents(features)
        if columns.texts and not any(map(str.strip, texts)):
            raise HexlearnError(f"No training row has any {columns.holds}. Check the data.")
        return cls.of(columns, [*texts, *label_texts], settings, progress)

    @classmethod
    def of(
        cls, columns: Columns, texts: Sequence[str], settings: Settings, progress: Progress
    ) -> tuple[Self, list[Note]]:
        """As :meth:`choose`, given the columns and the texts to prepare for."""
        name = encoder_name(columns, settings)
        if not columns.texts:
            return cls(columns), []
        vectoriser, notes = vectoriser_class(name).prepare(texts, columns.holds, settings, progress)
        return cls(columns, vectoriser), notes

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return self.columns.width + (self.vectoriser.width if self.vectoriser else 0)

    def extract(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return unscaled rows, and count what could not be used."""
        table, notes = self.columns.encode(features), self.columns.notes(features)
        if self.vectoriser is None:
            return table, notes
        texts, more = self.vectoriser.extract(self.columns.documents(features), device, progress)
        return stack_columns([texts, _dense(table)]), (*notes, *more)

    def fit_transform(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> tuple[Self, Matrix]:
        """Fit on extracted training rows and their closed labels, and transform those rows."""
        if self.vectoriser is None:
            scaler = Scaler.fit(matrix, self.columns.numeric_count, settings.scaling)
            return replace(self, scaler=scaler), scaler.transform(matrix)
        texts, table = self._split(matrix)
        vectoriser, texts = self.vectoriser.fit_transform(texts, targets, settings)
        scaler = Scaler.fit(table, self.columns.numeric_count, settings.scaling)
        table = scaler.transform(table)
        weight = _table_weight(texts, table)
        fitted = replace(self, vectoriser=vectoriser, scaler=scaler, table_weight=weight)
        return fitted, fitted._join(texts, table)

    def transform(self, matrix: Matrix) -> Matrix:
        """Return what the encoder reads, for extracted rows that it was not fitted on."""
        if self.vectoriser is None:
            return self.scaler.transform(matrix)
        texts, table = self._split(matrix)
        return self._join(self.vectoriser.transform(texts), self.scaler.transform(table))

    def encode(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return what the encoder reads, and count what it could not use."""
        matrix, notes = self.extract(features, device, progress)
        return self.transform(matrix), notes

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        if settings.solver == "linear":
            return LinearEncoder()
        build = self.vectoriser.encoder if self.vectoriser else build_encoder
        return build(self.width, settings)

    def _split(self, matrix: Matrix) -> tuple[Matrix, Matrix]:
        """Return the texts' columns, and the others, which were dense before they met."""
        if not self.columns.width:
            return matrix, np.zeros((matrix.shape[0], 0), np.float32)
        edge = matrix.shape[1] - self.columns.width
        return take_columns(matrix, slice(edge)), _dense(take_columns(matrix, slice(edge, None)))

    def _join(self, texts: Matrix, table: Matrix) -> Matrix:
        weight = np.float32(self.table_weight)
        weighted = RowView.of(table).map(lambda rows: rows * weight, table.shape[1])
        return stack_columns([texts, weighted if isinstance(table, RowView) else weighted[:]])


@dataclass(frozen=True)
class TermInputs:
    """Names, synonyms and definitions, as a bag of n-grams and perhaps a pretrained embedding."""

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
        embedder = TermEmbedder.fit(terms, settings, device, progress)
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

    def rows(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> Rows:
        """Return new terms as the encoder reads them."""
        matrix = self.vectors(terms, device, progress).joined()
        blank = [term.id for term, n in zip(terms, np.diff(matrix.indptr), strict=True) if not n]
        message = (
            "{} term[|s] share[s|] no word with the ontology, so [its|their] parents are guesses."
        )
        notes = tally("unknown_words", message, blank)
        return Rows([term.id for term in terms], matrix, (*notes,), terms)


def _table_weight(texts: Matrix, table: Matrix) -> float:
    """Return the factor that makes the other columns, together, no longer than the texts'."""
    if not table.shape[1]:
        return 1.0
    sample = slice(None, None, 1 + table.shape[0] // _SAMPLE_ROWS)
    lengths = [float(sum((b * b).sum() for b in blocks(m[sample]))) ** 0.5 for m in (texts, table)]
    return min(1.0, lengths[0] / lengths[1]) if all(lengths) else 1.0


def _dense(matrix: Matrix) -> Matrix:
    return matrix.toarray() if isinstance(matrix, sparse.csr_array) else matrix
