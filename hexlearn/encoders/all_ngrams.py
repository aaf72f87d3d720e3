"""``--encoder ngrams``: TF-IDF of a text's words, its pairs of words, and the runs of letters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, count, pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.encoders.tfidf import idf
from hexlearn.encoders.tokens import TOKENISERS, UNSPACED, WORDS_AND_MARKS
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.graph.closure import ranges
from hexlearn.progress import Progress
from hexlearn.settings import Settings

# Of a row's squared length: words, pairs, runs of letters.
_SHARES = (0.25, 0.1, 0.65)
# A family that is larger than the first loses what only one text has. The second is its limit.
_ALL_KEPT, _MOST_KEPT = 60_000, 200_000
_BLOCK_LETTERS = 2_000_000
# What stands between spaces and marks. Unlike a token, it keeps the vowel signs of Indic scripts.
_PIECE = re.compile(r"[^\s!-/:-@\[-`{-~\u2010-\u2027\u3001-\u3003\uff0c]+|\S")
# In these scripts a word is a letter or two.
_SHORT_WORDS = re.compile(f"[{UNSPACED}]")


def letter_runs(piece: str) -> list[str]:
    """Return the runs of 3 to 5 letters in a word, whose two edges count as letters.

    >>> letter_runs("cat")
    [' ca', 'cat', 'at ', ' cat', 'cat ', ' cat ']
    """
    lengths = (1, 2, 3) if _SHORT_WORDS.search(piece) else (3, 4, 5)
    edged = f" {piece} "
    return [edged[at : at + n] for n in lengths for at in range(len(edged) - n + 1)]


class _Counts(NamedTuple):
    """How often each of some texts has each n-gram of a family. ``places`` are in ``ngrams``."""

    ngrams: list[str]
    rows: NDArray[np.int64]
    places: NDArray[np.int64]
    counts: NDArray[np.int64]


@dataclass(frozen=True)
class AllNgrams(Vectoriser):
    """Gives each family of n-grams a fixed share of a unit row. It never sees a label.

    Unknown n-grams count towards that length, as the rarest do. So a new text is weighed as a
    training text was, and one that is mostly unknown makes a short row.

    Attributes:
        vocabularies: The words, the pairs, and the runs of letters.
        weights: Their inverse document frequencies, and last that of an unknown n-gram.
    """

    kind: ClassVar[str] = "all n-grams"
    reads = ("text",)
    vocabularies: tuple[tuple[str, ...], ...] = field(repr=False)
    weights: NDArray[np.float32]
    tokeniser: str = WORDS_AND_MARKS

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        return cls.of(texts), []

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Keep every n-gram of few or short texts, and the commoner ones of many long texts."""
        frequencies = [Counter[str]() for _ in _SHARES]
        for block in _blocks(texts):
            for total, found in zip(frequencies, _count(block, WORDS_AND_MARKS), strict=True):
                holders = np.bincount(found.places, minlength=len(found.ngrams)).tolist()
                total.update(dict(zip(found.ngrams, holders, strict=True)))
        kept = [
            [pair for pair in each.most_common(_MOST_KEPT) if pair[1] > (len(each) > _ALL_KEPT)]
            for each in frequencies
        ]
        weights = idf([*(holders for each in kept for _, holders in each), 1], len(texts))
        vocabularies = tuple(tuple(ngram for ngram, _ in each) for each in kept)
        return cls(vocabularies, weights.astype(np.float32))

    @property
    def width(self) -> int:
        return len(self.weights) - 1

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        with progress.task("Counting n-grams"):
            parts = [*map(self._rows, _blocks(texts))]
        matrix = parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")
        return matrix, unread_notes(texts, np.diff(matrix.indptr) == 0)

    @cached_property
    def _columns(self) -> list[dict[str, int]]:
        numbers = count()
        return [{ngram: next(numbers) for ngram in each} for each in self.vocabularies]

    def _rows(self, texts: Sequence[str]) -> sparse.csr_array:
        entries = []
        families = zip(_count(texts, self.tokeniser), self._columns, _SHARES, strict=True)
        for found, known, share in families:
            columns = np.array([known.get(each, -1) for each in found.ngrams], np.int32)
            columns = columns[found.places]
            values = (1 + np.log(found.counts)) * self.weights[columns]
            values *= np.sqrt(share / np.bincount(found.rows, values**2)[found.rows])
            entries.append([each[columns >= 0] for each in (values, found.rows, columns)])
        values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        cells = values.astype(np.float32), (rows.astype(np.int32), columns)
        return sparse.csr_array(cells, (len(texts), self.width))


def _blocks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield a few texts at a time, and one block even of none."""
    start = letters = 0
    for stop, text in enumerate(texts):
        if letters > _BLOCK_LETTERS:
            yield texts[start:stop]
            start, letters = stop, 0
        letters += len(text)
    yield texts[start:]


def _count(texts: Sequence[str], tokeniser: str) -> list[_Counts]:
    """Count the three families. Each distinct word is spelled out only once."""
    tokens = [*map(TOKENISERS[tokeniser], texts)]
    words, pairs = _numbered(tokens), _numbered([[*map(" ".join, pairwise(t))] for t in tokens])
    pieces, rows, places = _numbered([_PIECE.findall(text.lower()) for text in texts])
    runs, owners, of_pieces = _numbered([*map(letter_runs, pieces)])
    sizes = np.bincount(owners, minlength=len(pieces))
    spelled = of_pieces[ranges((np.cumsum(sizes) - sizes)[places], sizes[places])]
    return [_tallied(*each) for each in (words, pairs, (runs, rows.repeat(sizes[places]), spelled))]


def _numbered(lists: Sequence[Sequence[str]]) -> tuple[list[str], NDArray, NDArray]:
    """Return the distinct items, and for each occurrence its list and its place among them."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    items: Iterable[str] = chain.from_iterable(lists)
    places = np.fromiter(map(numbers.__getitem__, items), np.int64)
    return [*numbers], np.arange(len(lists)).repeat(np.array([*map(len, lists)], int)), places


def _tallied(ngrams: list[str], rows: NDArray, places: NDArray) -> _Counts:
    cells, counts = np.unique(rows * len(ngrams) + places, return_counts=True)
    return _Counts(ngrams, *np.divmod(cells, max(len(ngrams), 1)), counts)
