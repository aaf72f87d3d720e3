"""``--encoder ngrams`` for a network: the n-grams that tell most of the labels, by TF-IDF.

The linear solver does its own selecting, and reads ``all_ngrams``.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.texts import unread_notes
from hexlearn.data.views import Matrix
from hexlearn.encoders.all_ngrams import AllNgrams
from hexlearn.encoders.tfidf import count_ngrams, document_frequencies, idf, tfidf
from hexlearn.encoders.tokens import TOKENISERS, WORDS_AND_MARKS
from hexlearn.encoders.vectoriser import Extracted, Vectoriser
from hexlearn.errors import Note
from hexlearn.progress import Progress
from hexlearn.settings import Settings

_PREFIX_LENGTHS = (4, 6)
_MIN_TEXTS = 2
# Between these, an n-gram is kept for each training row.
_FEWEST_NGRAMS, _MOST_NGRAMS = 1_500, 20_000
_BLOCK_NGRAMS = 20_000
# Unit rows of thousands of columns would leave a freshly made layer all but silent.
_ROW_LENGTH = 3.0


def text_ngrams(text: str, tokeniser: str = WORDS_AND_MARKS) -> list[str]:
    """Return words, marks, pairs of them, and the starts of long words, which serve as stems.

    >>> text_ngrams("Don't worry!")
    ["don't", 'worry', '!', "don't worry", 'worry !', "don'-", 'worr-']
    """
    tokens = TOKENISERS[tokeniser](text)
    starts = [f"{word[:n]}-" for n in _PREFIX_LENGTHS for word in tokens if len(word) > n]
    return [*tokens, *map(" ".join, pairwise(tokens)), *starts]


@dataclass(frozen=True)
class NgramVectoriser(Vectoriser):
    """Counts n-grams. Fitting selects those that tell most of some label, and weighs them.

    Attributes:
        selected: Places in the vocabulary. Only these n-grams are stored.
        weights: One for each selected n-gram.
    """

    kind: ClassVar[str] = "bag"
    reads = ("text",)
    vocabulary: tuple[str, ...] = field(repr=False)
    selected: NDArray[np.intp]
    weights: NDArray[np.float32]
    tokeniser: str = WORDS_AND_MARKS

    @classmethod
    def prepare(
        cls, texts: Sequence[str], holds: str, settings: Settings, progress: Progress
    ) -> tuple[Vectoriser, list[Note]]:
        with progress.task("Finding the vocabulary"):
            return (AllNgrams if settings.solver == "linear" else cls).of(texts), []

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Count the n-grams that two texts share, or all of them if there are none such."""
        frequencies = document_frequencies(texts, text_ngrams)
        shared = [ngram for ngram, count in frequencies.items() if count >= _MIN_TEXTS]
        vocabulary = tuple(sorted(shared or frequencies))
        return cls(vocabulary, np.arange(len(vocabulary)), np.ones(len(vocabulary), np.float32))

    @property
    def width(self) -> int:
        return len(self.selected)

    def extract(self, texts: Sequence[str], device: torch.device, progress: Progress) -> Extracted:
        with progress.task("Counting n-grams"):
            ngrams = partial(text_ngrams, tokeniser=self.tokeniser)
            counts = count_ngrams(texts, ngrams, self.vocabulary)
        return counts, unread_notes(texts, self._select(counts).count_nonzero(axis=1) == 0)

    def fit(self, matrix: Matrix, targets: sparse.csr_array, settings: Settings) -> Self:
        counts = sparse.csr_array(matrix)
        rows, statistics = counts.shape[0], _g_statistics(counts, targets)
        most = min(max(_FEWEST_NGRAMS, rows), _MOST_NGRAMS)
        selected = np.sort(np.argsort(-statistics, kind="stable")[:most])
        weights = idf(counts.count_nonzero(axis=0), rows) * (1 + statistics) ** 0.75
        return replace(self, selected=selected, weights=weights[selected].astype(np.float32))

    def transform(self, matrix: Matrix) -> sparse.csr_array:
        return tfidf(self._select(sparse.csr_array(matrix)), self.weights) * np.float32(_ROW_LENGTH)

    def for_storage(self) -> Self:
        """Return the vectoriser without the n-grams that it does not select."""
        ngrams = tuple(self.vocabulary[place] for place in self.selected)
        return replace(self, vocabulary=ngrams, selected=np.arange(len(ngrams)))

    def _select(self, counts: sparse.csr_array) -> sparse.csr_array:
        return counts if self.width == len(self.vocabulary) else counts[:, self.selected]


def _g_statistics(counts: sparse.csr_array, targets: sparse.csr_array) -> NDArray[np.float64]:
    """Return each n-gram's largest G statistic with a label that it comes with beyond chance."""
    from scipy.stats import power_divergence  # slow to import, and only training needs it

    rows = counts.shape[0]
    present = sparse.csr_array((counts > 0).T, dtype=np.float32)
    labelled = sparse.csr_array(targets, dtype=np.float32)
    with_ngram, with_label = np.diff(present.indptr), labelled.sum(axis=0, dtype=np.float64)
    largest = np.zeros(counts.shape[1])
    for start in range(0, len(largest), _BLOCK_NGRAMS):
        found = (present[start : start + _BLOCK_NGRAMS] @ labelled).tocoo()
        both, ngram, label = found.data, with_ngram[start + found.row], with_label[found.col]
        above = both * rows > ngram * label
        both, ngram, label = both[above].astype(np.float64), ngram[above], label[above]
        observed = [both, ngram - both, label - both, rows - ngram - label + both]
        expected = [a * b / rows for a in (ngram, rows - ngram) for b in (label, rows - label)]
        statistics = power_divergence(observed, expected, lambda_="log-likelihood").statistic
        np.maximum.at(largest, start + found.row[above], statistics)
    return largest
