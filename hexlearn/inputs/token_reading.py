"""The reader of ``--encoder textcnn``. It has nothing to fit, so it is its own reading."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.texts import unread_notes
from hexlearn.data.vectors.tokens import FIRST_KNOWN, MOST_TOKENS, Tokens, read_word_vectors
from hexlearn.data.views import Matrix
from hexlearn.inputs.architecture import build_encoder
from hexlearn.nn.textcnn import SPANS, Convolutions
from hexlearn.progress import Progress
from hexlearn.settings import Settings
from hexlearn_ontologies.records import Note

_WORD_DIM, _RESIDUE_DIM = 96, 16
_WORD_DEVIATION, _RESIDUE_DEVIATION = 0.1, 1.0


@dataclass(frozen=True)
class TokenReader:
    """Numbers the tokens.

    Attributes:
        first_vectors: Where training starts some words. A stored model has no need of them.
    """

    kind: ClassVar[str] = "tokens"
    tokens: Tokens
    dim: int
    first_vectors: Mapping[str, NDArray[np.float32]] = field(default_factory=dict, repr=False)

    @classmethod
    def fit(cls, texts: Sequence[str], sequences: bool, glove: str) -> tuple[Self, list[Note]]:
        """Find the vocabulary. With a file of word vectors, the rare words in it count too."""
        tokens = Tokens.fit(texts, sequences)
        if not glove:
            return cls(tokens, _RESIDUE_DIM if sequences else _WORD_DIM), []
        words, common = Tokens.fit(texts, sequences, keep_rare=True).known, set(tokens.known)
        vectors = read_word_vectors(glove, words)
        known = tuple(word for word in words if word in common or word in vectors)
        message = f"{glove} has vectors for {len(vectors):,} of {len(words):,} training words."
        reader = cls(Tokens(known, sequences), len(next(iter(vectors.values()))), vectors)
        return reader, [Note("word_vectors", len(vectors), message)]

    @property
    def width(self) -> int:
        return MOST_TOKENS

    def encode(
        self, texts: Sequence[str], device: torch.device, progress: Progress
    ) -> tuple[Matrix, list[Note]]:
        matrix, cut = self.tokens.encode(texts)
        notes = unread_notes(texts, (matrix >= FIRST_KNOWN).count_nonzero(axis=1) == 0)
        message = f"Read only the first {MOST_TOKENS:,} tokens of {cut:,} row(s)."
        return matrix, notes + [Note("texts_cut", cut, message)] * bool(cut)

    def fitted(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        return self

    def transform(self, matrix: Matrix) -> Matrix:
        return matrix

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        filters = max(1, settings.hidden_width // len(SPANS))
        convolutions = Convolutions(self._start(), filters, MOST_TOKENS, settings.input_dropout)
        last = replace(
            settings, hidden_layers=0, skip=False, input_dropout=settings.dropout, input_noise=0.0
        )
        pooled = filters * len(SPANS) + width - MOST_TOKENS
        return nn.Sequential(convolutions, build_encoder(pooled, last))

    def state(self) -> tuple[dict[str, Any], Mapping[str, NDArray]]:
        return {"known": self.tokens.known, "sequences": self.tokens.sequences, "dim": self.dim}, {}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        return cls(Tokens(tuple(document["known"]), document["sequences"]), document["dim"])

    def _start(self) -> torch.Tensor:
        deviation = _RESIDUE_DEVIATION if self.tokens.sequences else _WORD_DEVIATION
        table = deviation * torch.randn(FIRST_KNOWN + len(self.tokens.known), self.dim)
        for number, word in enumerate(self.tokens.known, FIRST_KNOWN):
            if word in self.first_vectors:
                table[number] = torch.from_numpy(self.first_vectors[word])
        table[0] = 0
        return table
