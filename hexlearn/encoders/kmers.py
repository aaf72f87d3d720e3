"""``--encoder kmers``: a sequence's composition and character, and the labels of its relatives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.encoders.composition import Alphabet, Residues
from hexlearn.encoders.descriptors import PAIR_COLUMNS, describe
from hexlearn.encoders.relatives import Relatives
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.progress import Progress
from hexlearn.settings import Settings

_LONGEST = 2**30
_MAX_DEVIATIONS = 5.0
# Most sequences have no relative, and training adds noise: the votes of the rest must stand out.
_VOTE_DEVIATION = 2.0
_DESCRIPTOR_DEVIATION, _PAIR_DEVIATION = 0.7, 0.4
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class KmerVectoriser(Vectoriser):
    """Makes standard scores of the composition and of the relatives' votes.

    Relatives depend on the training rows, so it extracts just the residues: a column for each
    position.

    Attributes:
        describes: Whether the descriptors of proteins follow.
    """

    kind: ClassVar[str] = "kmers"
    reads = ("sequences",)
    describes: bool = False
    relatives: Relatives | None = None
    centres: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    scales: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        return cls(describes=holds == "protein sequences"), []

    @property
    def width(self) -> int:
        return len(self.centres)

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        sequences = _residues(texts)
        places = np.concatenate([np.arange(len(each), dtype=np.int32) for each in sequences])
        entries = np.concatenate(sequences), places, np.cumsum([0, *map(len, sequences)])
        matrix = sparse.csr_array(entries, (len(texts), _LONGEST))
        if self.relatives is None:
            return matrix, []
        known = set(self.relatives.alphabet.letters)
        return matrix, unread_notes(texts, np.array([*map(known.isdisjoint, texts)]))

    def fit(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        sequences = _residues_of_rows(matrix)
        relatives = Relatives.fit(Alphabet.fit(sequences), sequences, targets)
        sample = sequences[:: 1 + len(sequences) // _SAMPLE_ROWS]
        made_of, votes = relatives.alphabet.composition(sample), relatives.votes(sample, True)
        centres = np.concatenate([made_of.mean(axis=0), np.zeros(votes.shape[1], np.float32)])
        spreads = np.concatenate([made_of.std(axis=0), votes.std(axis=0) / _VOTE_DEVIATION])
        if self.describes:
            described = describe(sample)
            deviations = np.full(described.shape[1], _DESCRIPTOR_DEVIATION, np.float32)
            deviations[-PAIR_COLUMNS:] = _PAIR_DEVIATION
            centres = np.concatenate([centres, described.mean(axis=0)])
            spreads = np.concatenate([spreads, described.std(axis=0) / deviations])
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-5)
        return type(self)(self.describes, relatives, centres, scales)

    def transform(self, matrix: Matrix) -> Matrix:
        return self._rows(matrix, others_only=False)

    def fit_transform(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> tuple[Self, Matrix]:
        fitted = self.fit(matrix, targets, settings)
        return fitted, fitted._rows(matrix, others_only=True)

    def _rows(self, matrix: Matrix, others_only: bool) -> NDArray[np.float32]:
        assert self.relatives is not None
        sequences = _residues_of_rows(matrix)
        made_of = self.relatives.alphabet.composition(sequences)
        votes = self.relatives.votes(sequences, others_only)
        rows = np.hstack([made_of, votes, *([describe(sequences)] if self.describes else [])])
        limits = np.full(self.width, _MAX_DEVIATIONS, np.float32)
        limits[made_of.shape[1] :][: votes.shape[1]] *= 2 * _VOTE_DEVIATION
        return ((rows - self.centres) * self.scales).clip(-limits, limits)


def _residues(texts: Sequence[str]) -> list[Residues]:
    return [np.frombuffer(text.encode("ascii", "replace"), np.uint8) for text in texts]


def _residues_of_rows(matrix: Matrix) -> list[Residues]:
    rows = sparse.csr_array(matrix).sorted_indices()
    return np.split(rows.data.astype(np.uint8), rows.indptr[1:-1])
