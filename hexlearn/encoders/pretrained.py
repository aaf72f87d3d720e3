"""``--encoder hf:NAME``: a frozen, pretrained model's vectors, beside the default features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import torch
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix, stack_columns, take_columns
from hexlearn.encoders.all_ngrams import AllNgrams
from hexlearn.encoders.embedder import Embedder
from hexlearn.encoders.kmers import KmerVectoriser
from hexlearn.encoders.ngrams import NgramVectoriser
from hexlearn.encoders.scaling import Scaler
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.progress import Progress
from hexlearn.settings import Settings

# As long as the rows of n-grams that a network reads.
_TEXT_LENGTH = 3.0


@dataclass(frozen=True)
class PretrainedVectoriser(Vectoriser):
    """A row is the embedding, then what the default vectoriser makes of the same text.

    Attributes:
        embedding_width: The length of the model's vectors.
        beside: The default vectoriser. Rare words and names are lost in an embedding.
        scaler: Scales each column of a sequence's embedding. A text's is given a fixed length.
    """

    kind: ClassVar[str] = "pretrained"
    embedder: Embedder
    embedding_width: int = 0
    beside: Vectoriser | None = None
    scaler: Scaler | None = None

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        embedder = Embedder.named(settings.encoder, holds, progress, settings.prompt)
        width = embedder.embed(sorted(texts, key=len)[:2], progress=progress).vectors.shape[1]
        default = NgramVectoriser if holds == "text" else KmerVectoriser
        beside, notes = default.prepare(texts, holds, settings, progress)
        return cls(embedder, width, beside), notes

    @property
    def width(self) -> int:
        return self.embedding_width + (self.beside.width if self.beside else 0)

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        vectors, unread, notes = self.embedder.embed(texts, device, progress)
        if self.embedder.recipe.holds == "text" and self.scaler is None:
            lengths = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
            vectors = np.where(unread[:, None], 0, vectors * (_TEXT_LENGTH / lengths))
        # A text that only the default vectoriser cannot read still tells the model something.
        others = [self.beside.extract(texts, device, progress)[0]] if self.beside else []
        return stack_columns([vectors, *others]), notes + unread_notes(texts, unread)

    def fit_transform(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> tuple[Self, Matrix]:
        assert self.beside is not None
        vectors, others = self._split(matrix)
        beside, others = self.beside.fit_transform(others, targets, settings)
        if self.embedder.recipe.holds == "text":
            return replace(self, beside=beside), stack_columns([vectors, others])
        scaler = Scaler.fit(vectors, self.embedding_width, settings.scaling)
        fitted = replace(self, beside=beside, scaler=scaler)
        return fitted, stack_columns([scaler.transform(vectors), others])

    def transform(self, matrix: Matrix) -> Matrix:
        if self.scaler is None and isinstance(self.beside, AllNgrams):
            return matrix  # both parts are final, and parting them takes time
        vectors, others = self._split(matrix)
        vectors = self.scaler.transform(vectors) if self.scaler else vectors
        return stack_columns([vectors, self.beside.transform(others) if self.beside else others])

    def _split(self, matrix: Matrix) -> tuple[Matrix, Matrix]:
        vectors = take_columns(matrix, slice(self.embedding_width))
        dense = vectors.toarray() if isinstance(vectors, sparse.csr_array) else vectors
        return dense, take_columns(matrix, slice(self.embedding_width, None))
