"""Vectors of texts or sequences by a pretrained encoder, through the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray

from hexlearn.encoders.embedding_cache import EmbeddingCache
from hexlearn.encoders.pretrained_files import PretrainedFiles
from hexlearn.errors import Note, plural
from hexlearn.nn.devices import CPU
from hexlearn.nn.pretrained import RESIDUE_MEAN, Embedding, FrozenEncoder, Recipe
from hexlearn.progress import SILENT, Progress

_TOKENISED_AT_ONCE = 512
# Attention costs the square of a window's length, and a domain fits in one of these.
_SEQUENCE_POSITIONS = 514
_MOST_LOADED = 2
_LOADED: dict[tuple[str, Recipe, torch.device], FrozenEncoder] = {}


class Embedded(NamedTuple):
    """A vector for each text, which texts have no known token, and the notes."""

    vectors: NDArray[np.float32]
    unread: NDArray[np.bool_]
    notes: list[Note]


@dataclass(frozen=True)
class Embedder:
    """A pretrained encoder and the way in which it is used."""

    files: PretrainedFiles
    recipe: Recipe

    @classmethod
    def named(
        cls, encoder: str, holds: str = "text", progress: Progress = SILENT, prompt: str = ""
    ) -> Self:
        """Find ``hf:NAME``, to read ``text`` or a kind of ``sequences``.

        Without a ``prompt``, the model's own default one is followed.
        """
        files = PretrainedFiles.find(encoder, progress)
        config = files.settings("config_sentence_transformers.json")
        prompt = prompt or config.get("prompts", {}).get(config.get("default_prompt_name")) or ""
        recipe = Recipe(holds, prompt=prompt, rounds=True)
        if holds != "text":
            poolings = () if files.settings("modules.json") else (RESIDUE_MEAN,)
            recipe = replace(recipe, poolings=poolings, positions=_SEQUENCE_POSITIONS)
        return cls(files, recipe)

    def embed(
        self, texts: Sequence[str], device: torch.device = CPU, progress: Progress = SILENT
    ) -> Embedded:
        """Return the vectors of one text or more."""
        cache = self.cache(device)
        found = self.through(cache, texts, device, progress)
        rows, notes = [found[text] for text in texts], [*cache.notes]
        if count := sum(row.windows > 1 for row in rows):
            message = plural(count, "Read {} long text[|s] in several windows of ")
            notes.append(Note("windowed", count, f"{message}{self.files.name}."))
        unread = ~np.array([row.known for row in rows])
        return Embedded(np.stack([row.vector for row in rows]), unread, notes)

    def cache(self, device: torch.device) -> EmbeddingCache:
        """Return the cache of the vectors that this device would give."""
        return EmbeddingCache(f"{self.files.digest} {self.recipe.on(device)}")

    def through(
        self, cache: EmbeddingCache, texts: Sequence[str], device: torch.device, progress: Progress
    ) -> dict[str, Embedding]:
        """Return each text's embedding, and add the missing ones to the cache."""
        unique = [*dict.fromkeys(texts)]
        found = cache.read(unique)
        if absent := [text for text in unique if text not in found]:
            for batch, embedded in self._batches(absent, device, progress):
                if len(absent) > 1:  # writing a lone text down would add a third to its cost
                    cache.write(batch, embedded)
                found.update(zip(batch, embedded, strict=True))
        return found

    def _batches(
        self, texts: Sequence[str], device: torch.device, progress: Progress
    ) -> Iterator[tuple[list[str], list[Embedding]]]:
        """Tokenise a few texts at a time, longest first: if memory is short, that shows at once."""
        texts = sorted(texts, key=len, reverse=True)
        encoder = self._loaded(device, progress)
        kind = "text" if self.recipe.holds == "text" else "sequence"
        what = plural(len(texts), f"Embedding {{}} {kind}[|s]")
        # Counted in letters, since the long texts would make the rest look far off.
        with progress.task(what, sum(len(text) + 1 for text in texts)) as advance:
            for start in range(0, len(texts), _TOKENISED_AT_ONCE):
                some = texts[start : start + _TOKENISED_AT_ONCE]
                tokens = encoder.tokenise(some)
                for places in encoder.batches(tokens):
                    batch = [some[place] for place in places]
                    yield batch, encoder.embed([tokens[place] for place in places])
                    advance(sum(len(text) + 1 for text in batch), "letters")

    def _loaded(self, device: torch.device, progress: Progress) -> FrozenEncoder:
        """The last few stay in memory, for every model of this process that uses them."""
        key = self.files.digest, self.recipe.on(device), device
        if (encoder := _LOADED.get(key)) is None:
            for oldest in [*_LOADED][: 1 - _MOST_LOADED]:
                _LOADED.pop(oldest, None)
            with self.files.folder() as folder, progress.task(f"Loading {self.files.name}"):
                encoder = _LOADED[key] = FrozenEncoder(folder, self.files.name, key[1], device)
        return encoder
