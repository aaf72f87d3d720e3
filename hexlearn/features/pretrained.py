"""Embed texts or sequences with a pretrained encoder, through the cache."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from hexlearn.errors import Note
from hexlearn.features.embedding_cache import EmbeddingCache
from hexlearn.features.pretrained_files import PretrainedFiles
from hexlearn.nn.pretrained import Embedding, FrozenEncoder
from hexlearn.progress import Progress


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
