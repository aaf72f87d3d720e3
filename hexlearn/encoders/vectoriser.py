"""The protocol that every vectoriser of texts or sequences follows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.views import Matrix
from hexlearn.errors import Note
from hexlearn.nn.encoders import build_encoder
from hexlearn.progress import Progress
from hexlearn.settings import Settings

Arrays = Mapping[str, NDArray]
Extracted = tuple[Matrix, list[Note]]


class Vectoriser(ABC):
    """Turns texts or sequences into rows of numbers: ``transform(extract(texts))``.

    :meth:`extract` is the costly step. It sees no label, so training takes it once for all rows,
    however often they are split and fitted afterwards.

    Attributes:
        kind: Its name in a stored model, which holds the fields of its dataclass.
        reads: ``text``, ``sequences``, or both.
    """

    kind: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ("text", "sequences")

    @classmethod
    @abstractmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple["Vectoriser", list[Note]]:
        """Return a vectoriser that can extract rows like these. It is shown no label.

        Args:
            holds: ``text``, ``protein sequences`` or ``nucleotide sequences``.
        """

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of columns that :meth:`transform` returns."""

    @property
    def embedding_width(self) -> int:
        """How many of those columns, from the first, are a pretrained model's vector."""
        return 0

    @abstractmethod
    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        """Return a row of counts, tokens or embeddings for each text, and what was unreadable."""

    def fit(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        """Return a copy that is fitted to extracted training rows and their closed labels."""
        return self

    def transform(self, matrix: Matrix) -> Matrix:
        """Return what the network reads, for extracted rows."""
        return matrix

    def fit_transform(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> tuple[Self, Matrix]:
        """Fit, and transform the training rows so that none holds a trace of its own labels."""
        fitted = self.fit(matrix, targets, settings)
        return fitted, fitted.transform(matrix)

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        """Return an untrained encoder for rows of ``width``: these columns, then any others."""
        return build_encoder(width, settings)
