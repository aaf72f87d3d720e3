"""The ways to turn texts or sequences into numbers: one for each value of ``--encoder``.

Each has two stages. A reader runs once on every row and never sees a label. What it then fits to
the training rows is a reading, which a model stores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol, Self

import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.texts import TextKind, unread_notes
from hexlearn.data.views import Matrix
from hexlearn.errors import HexlearnError, Note
from hexlearn.features.kmers import KmerReader, KmerReading
from hexlearn.features.ngrams import Bag, WeightedBag
from hexlearn.features.pretrained import embed
from hexlearn.features.pretrained_files import PretrainedFiles
from hexlearn.features.scaling import Scaler
from hexlearn.features.textcnn import TokenReader
from hexlearn.nn.encoders import build_encoder
from hexlearn.progress import Progress
from hexlearn.settings import PRETRAINED, Settings

Arrays = Mapping[str, NDArray]
Encoded = tuple[Matrix, list[Note]]


class Reading(Protocol):
    """From texts to rows that an encoder reads."""

    kind: ClassVar[str]

    @property
    def width(self) -> int:
        """The number of columns of a row."""

    def transform(self, matrix: Matrix) -> Matrix:
        """Finish rows that the reader made."""

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        """Return finished rows for new texts."""

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        """Return an untrained encoder for rows of ``width``: these columns, then any others."""

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""


class Reader(Protocol):
    """From texts to rows that :meth:`fitted` can learn from."""

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        """Return a row for each text."""

    def fitted(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Reading:
        """Fit to the training rows and their closed labels."""


@dataclass(frozen=True)
class BagReader:
    """Counts n-grams."""

    bag: Bag

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        with progress.task("Counting n-grams"):
            matrix = self.bag.encode(texts)
        return matrix, unread_notes(texts, matrix.count_nonzero(axis=1) == 0)

    def fitted(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Reading:
        return BagReading(self.bag.weighted(matrix, targets))


@dataclass(frozen=True)
class BagReading:
    """Weighs the n-grams that told of the labels."""

    kind: ClassVar[str] = "bag"
    bag: WeightedBag

    @property
    def width(self) -> int:
        return self.bag.width

    def transform(self, matrix: Matrix) -> Matrix:
        return self.bag.transform(matrix)

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        matrix = self.bag.encode(texts)
        return matrix, unread_notes(texts, matrix.count_nonzero(axis=1) == 0)

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        return build_encoder(width, settings)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return self.bag.state()

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(WeightedBag.restore(document, arrays))


@dataclass(frozen=True)
class PretrainedReader:
    """Embeds with a frozen encoder."""

    files: PretrainedFiles
    sequences: bool

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        vectors, unread, notes = embed(self.files, texts, self.sequences, device, progress)
        return vectors, notes + unread_notes(texts, unread)

    def fitted(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Reading:
        return PretrainedReading(self, Scaler.fit(matrix, matrix.shape[1], settings.scaling))


@dataclass(frozen=True)
class PretrainedReading:
    """Scales the embeddings as any numeric columns are."""

    kind: ClassVar[str] = "pretrained"
    reader: PretrainedReader
    scaler: Scaler

    @property
    def width(self) -> int:
        return len(self.scaler.knots)

    def transform(self, matrix: Matrix) -> Matrix:
        return self.scaler.transform(matrix)

    def encode(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Encoded:
        vectors, notes = self.reader.encode(texts, device, progress)
        return self.transform(vectors), notes

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        return build_encoder(width, settings)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        document, arrays = self.reader.files.state()
        arrays |= {"knots": self.scaler.knots, "values": self.scaler.values}
        return document | {"sequences": self.reader.sequences}, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        reader = PretrainedReader(PretrainedFiles.restore(document, arrays), document["sequences"])
        return cls(reader, Scaler(arrays["knots"], arrays["values"], keeps_zeros=False))


READINGS: Mapping[str, type[Reading]] = {
    BagReading.kind: BagReading,
    KmerReading.kind: KmerReading,
    TokenReader.kind: TokenReader,
    PretrainedReading.kind: PretrainedReading,
}


def default_encoder(kind: TextKind) -> str:
    """Return the encoder that needs no download."""
    return "ngrams" if kind == "text" else "kmers"


def choose_reader(
    texts: Sequence[str], kind: TextKind, chosen: Mapping[str, Any], progress: Progress
) -> tuple[Reader, list[Note]]:
    """Return the reader that the settings name, with the vocabulary of ``texts`` if it has one."""
    default = default_encoder(kind)
    name = chosen.get("encoder", default)
    if name in ("ngrams", "kmers") and name != default:
        raise HexlearnError(
            f"The encoder '{name}' reads {'text' if name == 'ngrams' else 'sequences'}, and the "
            f"data hold {kind}. Leave --encoder out, or choose {default}, textcnn or hf:NAME."
        )
    if name.startswith(PRETRAINED):
        return PretrainedReader(PretrainedFiles.find(name, progress), kind != "text"), []
    if name == "textcnn":
        with progress.task("Finding the vocabulary"):
            return TokenReader.fit(texts, kind != "text", chosen.get("glove", ""))
    if default == "kmers":
        return KmerReader(), []
    with progress.task("Finding n-grams"):
        return BagReader(Bag.fit(texts)), []
