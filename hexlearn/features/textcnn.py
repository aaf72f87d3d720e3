"""Texts and sequences as rows of token numbers, for an encoder to which their order matters."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.errors import Note, file_error
from hexlearn.io.files import StrPath, read_lines
from hexlearn.nn.encoders import build_encoder
from hexlearn.nn.textcnn import SPANS, Convolutions
from hexlearn.progress import Progress
from hexlearn.settings import Settings

MOST_TOKENS = 65_536
"""The length of a row."""

UNKNOWN, FIRST_KNOWN = 1, 2
"""Token numbers. 0 is padding."""

_MOST_WORDS = 100_000
# Scripts that are written without spaces are read one character at a time.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
_GLOVE_ADVICE = (
    "Give a text file with a word and its numbers on each line, such as glove.6B.50d.txt."
)
_WORD_DIM, _RESIDUE_DIM = 96, 16
_WORD_DEVIATION, _RESIDUE_DEVIATION = 0.1, 1.0


@dataclass(frozen=True)
class Tokens:
    """The words and marks, or the residues, that have a number of their own.

    >>> tokens = Tokens.fit(["a cat", "a dog, a cat"], sequences=False)
    >>> tokens.known, tokens.encode(["A big cat"])[0].data.tolist()
    (('a', 'cat'), [2.0, 1.0, 3.0])
    """

    known: tuple[str, ...]
    sequences: bool

    @classmethod
    def fit(cls, texts: Sequence[str], sequences: bool, keep_rare: bool = False) -> Self:
        """Keep what comes twice, commonest first. The rest then teaches what is unknown."""
        counts = Counter(token for text in texts for token in _split(text, sequences))
        ranked = sorted(counts, key=lambda token: (-counts[token], token))[:_MOST_WORDS]
        common = [token for token in ranked if keep_rare or counts[token] > 1]
        return cls(tuple(common or ranked), sequences)

    def encode(self, texts: Sequence[str]) -> tuple[sparse.csr_array, int]:
        """Return [texts, positions] token numbers, and how many texts were too long for that."""
        numbers = dict(zip(self.known, count(FIRST_KNOWN)))
        whole = [
            np.array([numbers.get(t, UNKNOWN) for t in _split(text, self.sequences)], np.float32)
            for text in texts
        ]
        rows = [row[:MOST_TOKENS] for row in whole]
        positions = np.concatenate([np.arange(len(row), dtype=np.int32) for row in rows])
        entries = np.concatenate(rows), positions, np.cumsum([0, *map(len, rows)])
        cut = sum(len(row) > MOST_TOKENS for row in whole)
        return sparse.csr_array(entries, (len(rows), MOST_TOKENS)), cut


def read_word_vectors(path: StrPath, words: Sequence[str]) -> Mapping[str, NDArray[np.float32]]:
    """Return the vectors that a GloVe, fastText or word2vec text file has for lower-case words."""
    wanted, found, width = set(words), {}, 0
    for number, line in read_lines(path):
        word, _, rest = line.strip().replace("\t", " ").partition(" ")
        if not word or (not width and word.isdigit() and rest.isdigit()):
            continue  # word2vec starts with its counts
        key = word.lower()
        if width and (key not in wanted or (key in found and key != word)):
            continue
        cells = rest.split()
        width = width or len(cells)
        if len(cells) > width:
            continue  # a phrase that starts with the word
        try:
            vector = np.array(cells, np.float32)
        except ValueError:
            vector = np.empty(0, np.float32)
        if not 0 < len(vector) == width or not np.isfinite(vector).all():
            cause = f"this is not a word and {width or 'its'} numbers."
            raise file_error(path, f"{cause} {_GLOVE_ADVICE}", number)
        if key in wanted:
            found[key] = vector
    if not found:
        raise file_error(path, f"it has no word of the training texts. {_GLOVE_ADVICE}")
    return found


def _split(text: str, sequence: bool) -> Sequence[str]:
    return text if sequence else _WORD.findall(text.lower().replace("\u2019", "'"))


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
