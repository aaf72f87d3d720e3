"""Texts and sequences as weighted bags of their parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hexlearn.data.ngrams import unit_rows, words


@dataclass(frozen=True)
class Bag:
    """The parts that a model knows, with their weights. ``kind`` is ``ngrams`` or ``kmers``."""

    kind: str
    parts: tuple[str, ...]
    weights: NDArray[np.float32]

    @classmethod
    def fit(cls, texts: Sequence[str], kind: str) -> Self:
        """Keep the parts that two texts share."""
        counts = Counter(part for text in texts for part in dict.fromkeys(_parts(text, kind)))
        kept = {part: count for part, count in counts.items() if count > 1}
        weights = 1 + np.log((1 + len(texts)) / (1 + np.array([*kept.values()])))
        return cls(kind, tuple(kept), weights.astype(np.float32))

    @property
    def width(self) -> int:
        """The number of columns of :meth:`encode`."""
        return len(self.parts)

    def encode(self, texts: Sequence[str]) -> sparse.csr_array:
        """Return a float32 row for each text, ready for an encoder: it needs no scaling."""
        index = {part: place for place, part in enumerate(self.parts)}
        rows = [sorted({index[p] for p in _parts(text, self.kind) if p in index}) for text in texts]
        columns = np.array([column for row in rows for column in row], np.int32)
        pointers, shape = np.cumsum([0, *map(len, rows)]), (len(rows), self.width)
        return unit_rows(sparse.csr_array((self.weights[columns], columns, pointers), shape))

    def state(self) -> tuple[dict[str, Any], Mapping[str, NDArray]]:
        """Return what to store, as JSON and as arrays."""
        return {"kind": self.kind, "parts": self.parts}, {"weights": self.weights}

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Mapping[str, NDArray]) -> Self:
        """Undo :meth:`state`."""
        return cls(document["kind"], tuple(document["parts"]), arrays["weights"])


def _parts(text: str, kind: str) -> list[str]:
    return words(text) if kind == "ngrams" else [text[i : i + 3] for i in range(len(text) - 2)]
