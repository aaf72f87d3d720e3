"""Texts as bags of their parts, weighted by how much each tells of the labels."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from hexlearn.features.terms import unit_rows

# Scripts that are written without spaces are read one character at a time.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]+(?:'\w+)?|\S")
_PREFIX_LENGTHS = (4, 6)
_MIN_TEXTS = 2
# Between these, a part is kept for each training row.
_FEWEST_PARTS, _MOST_PARTS = 1_500, 20_000
_BLOCK_PARTS = 20_000
# Unit rows of thousands of columns would leave a freshly made layer all but silent.
_ROW_LENGTH = 3.0


def text_parts(text: str) -> list[str]:
    """Return words, marks, pairs of them, and the starts of long words, which serve as stems.

    >>> text_parts("Don't worry!")
    ["don't", 'worry', '!', "don't worry", 'worry !', "don'-", 'worr-']
    """
    tokens = _TOKEN.findall(text.lower().replace("\u2019", "'"))
    starts = [f"{word[:n]}-" for n in _PREFIX_LENGTHS for word in tokens if len(word) > n]
    return [*tokens, *map(" ".join, pairwise(tokens)), *starts]


@dataclass(frozen=True)
class Bag:
    """The parts that are counted."""

    parts: tuple[str, ...]

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Keep the parts that two texts share, or all of them if there are none such."""
        counts = Counter(part for text in texts for part in set(text_parts(text)))
        shared = [part for part, texts_with in counts.items() if texts_with >= _MIN_TEXTS]
        return cls(tuple(sorted(shared or counts)))

    def encode(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return [texts, parts]: one more than the logarithm of each count."""
        find = self._index.get
        rows = [np.fromiter(filter(None, map(find, text_parts(text))), np.int32) for text in texts]
        columns = np.concatenate([np.empty(0, np.int32), *rows]) - 1
        entries = np.ones(len(columns), np.float32), columns, np.cumsum([0, *map(len, rows)])
        matrix = sparse.csr_array(entries, (len(texts), len(self.parts)))
        matrix.sum_duplicates()
        matrix.data = 1 + np.log(matrix.data)
        return matrix

    def weighted(self, matrix: sparse.csr_array, targets: sparse.csr_array) -> "WeightedBag":
        """Keep the parts that tell most of some label. Give it training rows only."""
        rows = matrix.shape[0]
        texts_with = np.bincount(matrix.indices, minlength=len(self.parts))
        evidence = _evidence(matrix, targets)
        most = min(max(_FEWEST_PARTS, rows), _MOST_PARTS)
        kept = np.sort(np.argsort(-evidence, kind="stable")[:most])
        rarity = 1 + np.log((1 + rows) / (1 + texts_with[kept]))
        weights = rarity * (1 + evidence[kept]) ** 0.75
        bag = Bag(tuple(self.parts[place] for place in kept))
        return WeightedBag(bag, weights.astype(np.float32), kept)

    @cached_property
    def _index(self) -> dict[str, int]:
        """Columns are counted from 1 here, so that ``filter`` can drop what is not known."""
        return dict(zip(self.parts, count(1)))


@dataclass(frozen=True)
class WeightedBag:
    """What a model reads of a text. Its rows need no further scaling.

    Attributes:
        source_columns: Where its parts are in the bag that it was chosen from. It is not stored.
    """

    bag: Bag
    weights: NDArray[np.float32]
    source_columns: NDArray[np.intp] | None = field(default=None, compare=False)

    @property
    def width(self) -> int:
        """The number of columns of a row."""
        return len(self.weights)

    def transform(self, matrix: sparse.csr_array) -> sparse.csr_array:
        """Return the rows for texts that the bag which this was chosen from has encoded."""
        assert self.source_columns is not None
        return self._weigh(matrix[:, self.source_columns])

    def encode(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return the rows for texts."""
        return self._weigh(self.bag.encode(texts))

    def state(self) -> tuple[dict[str, Any], Mapping[str, NDArray]]:
        """Return what to store, as JSON and as arrays."""
        return {"parts": self.bag.parts}, {"weights": self.weights}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        """Undo :meth:`state`."""
        return cls(Bag(tuple(document["parts"])), arrays["weights"])

    def _weigh(self, matrix: sparse.csr_array) -> sparse.csr_array:
        entries = matrix.data * self.weights[matrix.indices], matrix.indices, matrix.indptr
        return unit_rows(sparse.csr_array(entries, matrix.shape)) * np.float32(_ROW_LENGTH)


def _evidence(matrix: sparse.csr_array, targets: sparse.csr_array) -> NDArray[np.float64]:
    """Return, for each part, the largest G statistic of its coming with a label beyond chance."""
    rows = matrix.shape[0]
    present = sparse.csr_array((matrix > 0).T, dtype=np.float32)
    labelled = sparse.csr_array(targets, dtype=np.float32)
    with_part, with_label = np.diff(present.indptr), labelled.sum(axis=0, dtype=np.float64)
    evidence = np.zeros(matrix.shape[1])
    for start in range(0, len(evidence), _BLOCK_PARTS):
        found = (present[start : start + _BLOCK_PARTS] @ labelled).tocoo()
        both, part, label = found.data, with_part[start + found.row], with_label[found.col]
        above = both * rows > part * label
        both, part, label = both[above].astype(np.float64), part[above], label[above]
        cells = (both, part - both, label - both, rows - part - label + both)
        margins = (part, rows - part, label, rows - label)
        statistic = sum(map(_x_log_x, cells)) - sum(map(_x_log_x, margins)) + _x_log_x(rows)
        np.maximum.at(evidence, start + found.row[above], 2 * statistic)
    return evidence


def _x_log_x(values: NDArray | int) -> NDArray[np.float64]:
    return special.xlogy(values, values)
