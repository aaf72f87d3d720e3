"""``--encoder hf:NAME``: embeddings by a frozen, pretrained encoder, through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.encoders.embedding_cache import EmbeddingCache
from hexlearn.encoders.pretrained_files import PretrainedFiles
from hexlearn.encoders.scaling import UNSCALED, Scaler
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.nn.pretrained import Embedding, FrozenEncoder
from hexlearn.progress import Progress
from hexlearn.settings import Settings

_TOKENISED_AT_ONCE = 512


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


def embed(
    files: PretrainedFiles,
    texts: Sequence[str],
    sequences: bool,
    device: torch.device,
    progress: Progress,
) -> tuple[NDArray[np.float32], NDArray[np.bool_], list[Note]]:
    """Return a vector for each text, which texts have no known token, and the notes."""
    cache = EmbeddingCache(files)
    found = cached_embeddings(files, cache, texts, sequences, device, progress)
    rows, notes = [found[_key(text, sequences)] for text in texts], [*cache.notes]
    if files.unfollowed:
        message = (
            f"The vectors of {files.name} are taken after its pooling. Its further step(s) are not "
            f"followed: {', '.join(files.unfollowed)}. To have them, give its embeddings as .npy."
        )
        notes.append(Note("encoder_steps_skipped", len(files.unfollowed), message))
    if count := sum(row.windows > 1 for row in rows):
        message = f"Read {count:,} row(s) in several windows: {files.name} takes less at once."
        notes.append(Note("windowed", count, message))
    return np.stack([row.vector for row in rows]), ~np.array([row.known for row in rows]), notes


def cached_embeddings(
    files: PretrainedFiles,
    cache: EmbeddingCache,
    texts: Sequence[str],
    sequences: bool,
    device: torch.device,
    progress: Progress,
) -> dict[str, Embedding]:
    """Return the embeddings by their keys in the cache, and add the missing ones to it."""
    unique = {_key(text, sequences): text for text in texts}
    found = cache.read([*unique])
    if absent := [text for key, text in unique.items() if key not in found]:
        for batch, embedded in _batches(files, absent, sequences, device, progress):
            keys = [_key(text, sequences) for text in batch]
            cache.write(keys, embedded)
            found.update(zip(keys, embedded, strict=True))
    return found


def _key(text: str, sequences: bool) -> str:
    """The same letters are other tokens as a sequence than as a text."""
    return f"{'sequence' if sequences else 'text'} {text}"


def _batches(
    files: PretrainedFiles,
    texts: Sequence[str],
    sequences: bool,
    device: torch.device,
    progress: Progress,
) -> Iterator[tuple[list[str], list[Embedding]]]:
    """Tokenise a few texts at a time, the longest first: if memory is short, that shows at once."""
    texts = sorted(texts, key=len, reverse=True)
    with files.folder() as folder:
        with progress.task(f"Loading {files.name}"):
            encoder = FrozenEncoder(folder, files.name, sequences, device, files.own_pooling)
        # Counted in letters, since the long texts would make the rest look far off.
        what = f"Embedding {len(texts):,} {'sequence' if sequences else 'text'}(s)"
        with progress.task(what, sum(len(text) + 1 for text in texts)) as advance:
            for start in range(0, len(texts), _TOKENISED_AT_ONCE):
                some = texts[start : start + _TOKENISED_AT_ONCE]
                tokens = encoder.tokenise(some)
                for places in encoder.batches(tokens):
                    batch = [some[place] for place in places]
                    yield batch, encoder.embed([tokens[place] for place in places])
                    advance(sum(len(text) + 1 for text in batch), "letters")
