"""``--encoder textcnn``: rows of token numbers, for convolutions to which order matters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn

from hexlearn.data.texts import unread_notes
from hexlearn.encoders.tokens import TOKENISERS, WORDS_AND_MARKS
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note, file_error, plural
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
_GLOVE_ADVICE = (
    "Give a text file with a word and its numbers on each line, such as glove.6B.50d.txt."
)
_WORD_DIM, _RESIDUE_DIM = 96, 16
_WORD_DEVIATION, _RESIDUE_DEVIATION = 0.1, 1.0


@dataclass(frozen=True)
class TokenVectoriser(Vectoriser):
    """Numbers the words and marks, or the residues: a column for each position.

    Attributes:
        known: The tokens that have a number of their own, from ``FIRST_KNOWN`` on.
        first_vectors: Where training starts some words. A stored model has no need of them.
    """

    kind: ClassVar[str] = "tokens"
    known: tuple[str, ...]
    sequences: bool
    dim: int
    first_vectors: Mapping[str, NDArray[np.float32]] = field(
        default_factory=dict, repr=False, metadata={"stored": False}
    )
    tokeniser: str = WORDS_AND_MARKS

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        with progress.task("Finding the vocabulary"):
            return cls.of(texts, holds != "text", settings.glove)

    @classmethod
    def of(cls, texts: Sequence[str], sequences: bool, glove: str = "") -> tuple[Self, list[Note]]:
        """Keep the tokens that come twice or have a word vector. The rest teach what is unknown.

        >>> TokenVectoriser.of(["a cat", "a dog, a cat"], sequences=False)[0].known
        ('a', 'cat')
        """
        counts = Counter(token for text in texts for token in _split(text, sequences))
        ranked = sorted(counts, key=lambda token: (-counts[token], token))[:_MOST_WORDS]
        common = [token for token in ranked if counts[token] > 1] or ranked
        if not glove:
            return cls(tuple(common), sequences, _RESIDUE_DIM if sequences else _WORD_DIM), []
        vectors = read_word_vectors(glove, ranked)
        known = (*common, *(word for word in ranked[len(common) :] if word in vectors))
        message = f"{glove} has vectors for {len(vectors):,} of {len(ranked):,} training words."
        dim = len(next(iter(vectors.values())))
        return cls(known, sequences, dim, vectors), [Note("word_vectors", len(vectors), message)]

    @property
    def width(self) -> int:
        return MOST_TOKENS

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        numbers = dict(zip(self.known, count(FIRST_KNOWN)))
        split = (_split(text, self.sequences, self.tokeniser) for text in texts)
        whole = [np.array([numbers.get(t, UNKNOWN) for t in each], np.float32) for each in split]
        rows = [row[:MOST_TOKENS] for row in whole]
        positions = np.concatenate([np.arange(len(row), dtype=np.int32) for row in rows])
        entries = np.concatenate(rows), positions, np.cumsum([0, *map(len, rows)])
        matrix = sparse.csr_array(entries, (len(rows), MOST_TOKENS))
        notes = unread_notes(texts, (matrix >= FIRST_KNOWN).count_nonzero(axis=1) == 0)
        if cut := sum(len(row) > MOST_TOKENS for row in whole):
            message = plural(cut, f"Read only the first {MOST_TOKENS:,} tokens of {{}} row[|s].")
            notes.append(Note("texts_cut", cut, message))
        return matrix, notes

    def encoder(self, width: int, settings: Settings) -> nn.Module:
        filters = max(1, settings.hidden_width // len(SPANS))
        convolutions = Convolutions(self._start(), filters, MOST_TOKENS, settings.input_dropout)
        last = replace(
            settings, hidden_layers=0, skip=False, input_dropout=settings.dropout, input_noise=0.0
        )
        pooled = filters * len(SPANS) + width - MOST_TOKENS
        return nn.Sequential(convolutions, build_encoder(pooled, last))

    def _start(self) -> torch.Tensor:
        deviation = _RESIDUE_DEVIATION if self.sequences else _WORD_DEVIATION
        table = deviation * torch.randn(FIRST_KNOWN + len(self.known), self.dim)
        for number, word in enumerate(self.known, FIRST_KNOWN):
            if word in self.first_vectors:
                table[number] = torch.from_numpy(self.first_vectors[word])
        table[0] = 0
        return table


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


def _split(text: str, sequence: bool, tokeniser: str = WORDS_AND_MARKS) -> Sequence[str]:
    return text if sequence else TOKENISERS[tokeniser](text)
