"""``--encoder hf:NAME``: embeddings by a frozen, pretrained encoder, through the cache."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.errors import Note
from hexlearn.features.embedding_cache import EmbeddingCache
from hexlearn.features.pretrained_files import PretrainedFiles
from hexlearn.features.scaling import UNSCALED, Scaler
from hexlearn.features.vectoriser import Arrays, Extracted, Vectoriser
from hexlearn.nn.pretrained import Embedding, FrozenEncoder
from hexlearn.progress import Progress
from hexlearn.settings import Settings


@dataclass(frozen=True)
class PretrainedVectoriser(Vectoriser):
    """Extracts embeddings, and scales them as any numeric columns are."""

    kind: ClassVar[str] = "pretrained"
    files: PretrainedFiles
    sequences: bool
    scaler: Scaler = UNSCALED

    @property
    def width(self) -> int:
        return len(self.scaler.knots)

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        vectors, unread, notes = embed(self.files, texts, self.sequences, device, progress)
        return vectors, notes + unread_notes(texts, unread)

    def fit(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        return replace(self, scaler=Scaler.fit(matrix, matrix.shape[1], settings.scaling))

    def transform(self, matrix: Matrix) -> Matrix:
        return self.scaler.transform(matrix)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        document, arrays = self.files.state()
        arrays |= {"knots": self.scaler.knots, "values": self.scaler.values}
        return document | {"sequences": self.sequences}, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        scaler = Scaler(arrays["knots"], arrays["values"], keeps_zeros=False)
        return cls(PretrainedFiles.restore(document, arrays), document["sequences"], scaler)


def embed(
    files: PretrainedFiles,
    texts: Sequence[str],
    sequences: bool,
    device: torch.device,
    progress: Progress,
) -> tuple[NDArray[np.float32], NDArray[np.bool_], list[Note]]:
    """Return a vector for each text, which texts have no known token, and the notes."""
    cache = EmbeddingCache(files.digest)
    # The same letters are other tokens as a sequence than as a text.
    keys = [f"{'sequence' if sequences else 'text'} {text}" for text in texts]
    found = cache.read([*dict.fromkeys(keys)])
    if absent := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
        order = [*absent]
        for batch, embedded in _batches(files, [*absent.values()], sequences, device, progress):
            some = [order[place] for place in batch]
            cache.write(some, embedded)
            found.update(zip(some, embedded, strict=True))
    rows, notes = [found[key] for key in keys], [*cache.notes]
    if count := sum(row.windows > 1 for row in rows):
        message = f"Read {count:,} row(s) in several windows: {files.name} takes less at once."
        notes.append(Note("windowed", count, message))
    return np.stack([row.vector for row in rows]), ~np.array([row.known for row in rows]), notes


def _batches(
    files: PretrainedFiles,
    texts: Sequence[str],
    sequences: bool,
    device: torch.device,
    progress: Progress,
) -> Iterator[tuple[list[int], list[Embedding]]]:
    with files.folder() as folder:
        with progress.task(f"Loading {files.name}"):
            encoder = FrozenEncoder(folder, files.name, sequences, device)
            tokens = encoder.tokenise(texts)
        # Counted in tokens, since the long texts go first and would make the rest look far off.
        what = f"Embedding {len(texts):,} {'sequence' if sequences else 'text'}(s)"
        with progress.task(what, sum(len(each) + 1 for each in tokens)) as advance:
            for batch in encoder.batches(tokens):
                some = [tokens[place] for place in batch]
                yield batch, encoder.embed(some)
                advance(sum(len(each) + 1 for each in some), "tokens")
