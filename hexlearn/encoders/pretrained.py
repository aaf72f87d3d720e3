"""``--encoder hf:NAME``: embeddings by a frozen, pretrained encoder, through the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import torch
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.encoders.embedder import Embedder
from hexlearn.encoders.scaling import UNSCALED, Scaler
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.progress import Progress
from hexlearn.settings import Settings


@dataclass(frozen=True)
class PretrainedVectoriser(Vectoriser):
    """Extracts embeddings, and scales them as any numeric columns are."""

    kind: ClassVar[str] = "pretrained"
    embedder: Embedder
    scaler: Scaler = UNSCALED

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        return cls(Embedder.named(settings.encoder, holds, progress)), []

    @property
    def width(self) -> int:
        return len(self.scaler.knots)

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        vectors, unread, notes = self.embedder.embed(texts, device, progress)
        return vectors, notes + unread_notes(texts, unread)

    def fit(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        return replace(self, scaler=Scaler.fit(matrix, matrix.shape[1], settings.scaling))

    def transform(self, matrix: Matrix) -> Matrix:
        return self.scaler.transform(matrix)
