"""``--encoder kmers``: a sequence's composition, and the labels of its relatives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.errors import Note
from hexlearn.features.composition import Alphabet, Residues
from hexlearn.features.relatives import Relatives
from hexlearn.nn.encoders import build_encoder
from hexlearn.progress import Progress
from hexlearn.settings import Settings

_LONGEST = 2**30
_MAX_DEVIATIONS = 5.0
# Most sequences have no relative, and training adds noise: the votes of the rest must stand out.
_VOTE_DEVIATION = 2.0
_SAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class KmerReader:
    """Keeps the residues, a column for each position: relatives depend on the training rows."""

    def encode(
        self, texts: Sequence[str], device: torch.device, progress: Progress
    ) -> tuple[Matrix, list[Note]]:
        sequences = _residues(texts)
        places = np.concatenate([np.arange(len(each), dtype=np.int32) for each in sequences])
        pointers = np.cumsum([0, *map(len, sequences)])
        entries = np.concatenate(sequences), places, pointers
        return sparse.csr_array(entries, (len(texts), _LONGEST)), []

    def fitted(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> "KmerReading":
        sequences = _residues_of_rows(matrix)
        relatives = Relatives.fit(Alphabet.fit(sequences), sequences, targets)
        sample = sequences[:: 1 + len(sequences) // _SAMPLE_ROWS]
        made_of, votes = relatives.alphabet.composition(sample), relatives.votes(sample, True)
        centres = np.concatenate([made_of.mean(axis=0), np.zeros(votes.shape[1], np.float32)])
        spreads = np.concatenate([made_of.std(axis=0), votes.std(axis=0) / _VOTE_DEVIATION])
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-5)
        return KmerReading(relatives, centres, scales)


@dataclass(frozen=True)
class KmerReading:
    """Makes standard scores of the composition and of the relatives' votes."""

    kind: ClassVar[str] = "kmers"
    relatives: Relatives
    centres: NDArray[np.float32]
    scales: NDArray[np.float32]

    @property
    def width(self) -> int:
        return len(self.centres)

    def transform(self, matrix: Matrix) -> Matrix:
        return self._rows(_residues_of_rows(matrix), others_only=True)

    def encode(
        self, texts: Sequence[str], device: torch.device, progress: Progress
    ) -> tuple[Matrix, list[Note]]:
        with progress.task("Counting k-mers and finding relatives"):
            rows = self._rows(_residues(texts), others_only=False)
        known = set(self.relatives.alphabet.letters)
        return rows, unread_notes(texts, np.array([*map(known.isdisjoint, texts)]))

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        return build_encoder(width, settings)

    def state(self) -> tuple[dict[str, Any], Mapping[str, NDArray]]:
        relatives = self.relatives
        return {"letters": relatives.alphabet.letters}, {
            "residues": np.concatenate(relatives.sequences),
            "ends": np.cumsum([len(each) for each in relatives.sequences], dtype=np.int64),
            "profiles": relatives.profiles,
            "centres": self.centres,
            "scales": self.scales,
        }

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        sequences = np.split(arrays["residues"], arrays["ends"][:-1])
        relatives = Relatives(Alphabet(document["letters"]), sequences, arrays["profiles"])
        return cls(relatives, arrays["centres"], arrays["scales"])

    def _rows(self, sequences: Sequence[Residues], others_only: bool) -> NDArray[np.float32]:
        made_of = self.relatives.alphabet.composition(sequences)
        rows = np.hstack([made_of, self.relatives.votes(sequences, others_only)])
        limits = np.full(self.width, _MAX_DEVIATIONS, np.float32)
        limits[made_of.shape[1] :] *= 2 * _VOTE_DEVIATION
        return ((rows - self.centres) * self.scales).clip(-limits, limits)


def _residues(texts: Sequence[str]) -> list[Residues]:
    return [np.frombuffer(text.encode("ascii", "replace"), np.uint8) for text in texts]


def _residues_of_rows(matrix: Matrix) -> list[Residues]:
    rows = sparse.csr_array(matrix).sorted_indices()
    return np.split(rows.data.astype(np.uint8), rows.indptr[1:-1])
