"""The fitted path from what a user supplies to the matrix that an encoder reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features, Matrix
from hexlearn.data.loading import read_instances
from hexlearn.data.new_terms import read_terms
from hexlearn.data.ngrams import TermVectors, Vocabulary
from hexlearn.data.scaling import Scaler
from hexlearn.nn.text import NgramEncoder
from hexlearn.progress import SILENT, Progress
from hexlearn.training.architecture import build_encoder
from hexlearn.training.devices import CPU
from hexlearn.training.settings import Settings
from hexlearn_ontologies.files import StrPath
from hexlearn_ontologies.records import Note, Term

Arrays = Mapping[str, NDArray]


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
        instances = read_instances(path, like=self.columns)
        matrix, notes = self.encode(instances.features, device, progress)
        return Rows(instances.ids, matrix, (*instances.notes, *notes))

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
class TermInputs:
    """Names, synonyms and definitions, as a bag of n-grams."""

    kind: ClassVar[str] = "terms"
    vocabulary: Vocabulary

    @classmethod
    def fit(cls, terms: Sequence[Term], settings: Settings) -> Self:
        """Choose how to read an ontology's text."""
        return cls(Vocabulary.fit(terms))

    def vectors(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> TermVectors:
        """Return the vectors of terms, known or new."""
        return self.vocabulary.vectors(terms)

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return len(self.vocabulary.ngrams)

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        return NgramEncoder(self.width, settings.dim)

    def read(self, path: StrPath, device: torch.device = CPU, progress: Progress = SILENT) -> Rows:
        """Read a file of new terms."""
        terms, notes = read_terms(path)
        matrix = self.vectors(terms, device, progress).joined()
        blank = [terms[row].id for row in np.flatnonzero(np.diff(matrix.indptr) == 0)]
        if blank:
            message = f"{len(blank):,} term(s) share no word with the ontology and are guesses."
            notes += (Note("unknown_words", len(blank), message, tuple(blank[:3])),)
        return Rows([term.id for term in terms], matrix, notes, terms)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        return {"ngrams": self.vocabulary.ngrams}, {"weights": self.vocabulary.weights}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        return cls(Vocabulary(tuple(document["ngrams"]), arrays["weights"]))


Inputs = TableInputs | TermInputs
KINDS: Mapping[str, type[Inputs]] = {TableInputs.kind: TableInputs, TermInputs.kind: TermInputs}
